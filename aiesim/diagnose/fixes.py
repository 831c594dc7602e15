"""Keeps those of the proposed changes with which the whole design passes."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from aiesim.checks.result import Check, Fix
from aiesim.diagnose.design import Design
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


def after_mending_order(design: Design, checks: Sequence[Check], fixes_of: Callable[[Design], list[Fix]]) -> list[Fix]:
    """Where a design is also too slow, say: the patterns that mend its order, and then each fix of what is left."""
    orders = [check for check in checks if check.kind == "order" and not check.ok]
    if not orders or not all(check.proposals for check in orders):
        return []
    first = together(check.proposals[0] for check in orders)
    if not (mended := design.amended(first.overlay)):
        return []
    rest = [Fix(f"{fix.why[0].lower()}{fix.why[1:]}", fix.overlay) for fix in fixes_of(mended)]
    return [_as_sentence(together([first, fix])) for fix in rest]


def _as_sentence(fix: Fix) -> Fix:
    return Fix(f"{fix.why[0].upper()}{fix.why[1:].removesuffix('.')}.", fix.overlay)
