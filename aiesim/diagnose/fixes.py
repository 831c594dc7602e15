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
            fixes.append(Fix(f"{fix.why[0].upper()}{fix.why[1:].removesuffix('.')}.", fix.overlay))
    return fixes
