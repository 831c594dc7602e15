"""Keeps those of the checks' proposals with which the whole design passes."""

from collections.abc import Callable, Iterator, Sequence

from aiesim.checks.result import Check, Fix
from aiesim.diagnose.design import Design
from aiesim.diagnose.overlays import together


def proposed(checks: Sequence[Check]) -> Iterator[Fix]:
    """The first proposal of every failed check at once, then the second, and so on."""
    lists = [check.proposals for check in checks if not check.ok and check.proposals]
    for rank in range(max(map(len, lists), default=0)):
        yield together(proposals[min(rank, len(proposals) - 1)] for proposals in lists)


def passing(design: Design, proposals: Iterator[Fix], passes: Callable[[Design], bool]) -> list[Fix]:
    fixes = []
    for fix in proposals:
        if (amended := design.amended(fix.overlay)) and passes(amended):
            fixes.append(Fix(f"{fix.why[0].upper()}{fix.why[1:].removesuffix('.')}.", fix.overlay))
    return fixes
