"""Keeps those of the proposed changes with which the whole design passes."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from aiesim.checks.result import Check, Fix
from aiesim.diagnose.design import Design
from aiesim.diagnose.fixes.plios import plio_fixes
from aiesim.diagnose.overlays import together


def proposed(checks: Sequence[Check]) -> Iterator[list[Fix]]:
    """The first proposal of every failed check at once, then the second, and so on."""
    lists = [check.proposals for check in checks if not check.ok and check.proposals]
    for rank in range(max(map(len, lists), default=0)):
        yield [together(proposals[min(rank, len(proposals) - 1)] for proposals in lists)]


def passing(design: Design, kinds: Iterable[list[Fix]], passes: Callable[[Design], bool]) -> list[Fix]:
    """The first of each kind that does."""
    fixes = []
    for kind in kinds:
        if fix := next((fix for fix in kind if (amended := design.amended(fix.overlay)) and passes(amended)), None):
            fixes.append(_as_sentence(fix))
    return fixes


def in_two_steps(design: Design, checks: Sequence[Check], fixes_of: Callable[[Design], list[Fix]]) -> list[Fix]:
    """Where no one change is enough: the patterns, or else the PL clocks, and then each fix of the rest."""
    orders = [check for check in checks if check.kind == "order" and not check.ok]
    needed = [check.proposals[0] for check in orders if check.proposals]
    if len(needed) < len(orders):
        return []
    if not needed:
        needed = next(plio_fixes(design), [])[:1]
    if not needed or not (mended := design.amended((first := together(needed)).overlay)):
        return []
    rest = [Fix(f"{fix.why[0].lower()}{fix.why[1:]}", fix.overlay) for fix in fixes_of(mended)]
    return [_as_sentence(together([first, fix])) for fix in rest]


def _as_sentence(fix: Fix) -> Fix:
    return Fix(f"{fix.why[0].upper()}{fix.why[1:].removesuffix('.')}.", fix.overlay)
