"""Where the host moves too much or too little, the fault may as well be in the counts of a core's loops."""

from collections import Counter, defaultdict
from fractions import Fraction
from typing import NamedTuple

from aiesim.checks.dispatch.findings import line_of
from aiesim.checks.dispatch.loop_counts import Work, main_loop_work
from aiesim.machine.core import Core
from aiesim.machine.program import Machine


class _Counts(NamedTuple):
    """Of the two ports that a core uses most and least."""

    core: Core
    most: Work
    least: Work
    ratio: Fraction

    def __str__(self) -> str:
        where = next(op.where for _, op in self.core.lock_operations() if op.port == self.least.name)
        most, least = self.most.counted(self.ratio.numerator), self.least.counted(self.ratio.denominator)
        return f"uses {most} for {least} ({line_of(where)})"


def _counts(machine: Machine) -> list[_Counts]:
    found = []
    for core in machine.cores:
        work = main_loop_work(core)
        if ports := [each for each in work if each.kind == "object"]:
            most, least = max(ports, key=work.__getitem__), min(ports, key=work.__getitem__)
            found.append(_Counts(core, most, least, Fraction(work[most], work[least])))
    return found


def odd_loop(machine: Machine) -> str:
    """A sentence on a core whose counts differ from those of the others that call the same functions, if one does."""
    alike = defaultdict[tuple[str, ...], list[_Counts]](list)
    for each in _counts(machine):
        alike[tuple(routine.name.partition(".")[2] for routine in each.core.routines)].append(each)
    for cores in alike.values():
        votes = Counter(each.ratio for each in cores)
        if len(votes) > 1:
            odd, *_, usual = sorted(cores, key=lambda each: votes[each.ratio])
            theirs = f"{usual.core.name} uses {usual.ratio.numerator:,} for {usual.ratio.denominator:,}"
            return f"Check the loop counts of {odd.core.name}: it {odd}, but {theirs}."
    return ""


def with_loop_counts(advice: str, machine: Machine) -> str:
    """For advice on how much the host moves."""
    if odd := odd_loop(machine):
        return f"{odd} If that is meant:\n{advice}"
    uneven = next((each for each in _counts(machine) if each.ratio > 1), None)
    return f"{advice}\nOr correct the loop counts of {uneven.core.name}, which {uneven}." if uneven else advice
