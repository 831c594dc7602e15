"""Turns what the examination of a program's dispatches found into checks, and into the words of the verdict line."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from aiesim.checks.dispatch.examination import Examination
from aiesim.checks.dispatch.runs import Hang
from aiesim.checks.dispatch.state import used_up
from aiesim.checks.dispatch.tasks import unfinished
from aiesim.checks.result import Check
from aiesim.diagnose.dispatch.advice import unfinished_advice
from aiesim.diagnose.dispatch.hang import hang_check
from aiesim.diagnose.dispatch.loop_advice import with_loop_counts
from aiesim.errors import Problem
from aiesim.machine.program import Machine
from aiesim.phrases import listed

HELD = {
    "deadlock": "the dispatch finishes, even if its streams hold nothing",
    "race": "a lock, stream or token orders every two accesses to a cell",
    "queue": "no task queue can overflow",
    "descriptor": "no BD is rewritten while a task may use it",
    "unfinished": "no transfer is in flight when the host returns",
}


@dataclass
class Wording:
    """For the verdict line."""

    claims: list[str] = field(default_factory=list)  # of a pass
    remarks: list[str] = field(default_factory=list)  # whole sentences


def first_hang(found: Examination) -> tuple[Check, Hang] | None:
    """Of the first dispatch. It is undecided if it rests on what the streams hold."""
    if found.hang and found.hang.dispatch == 1:
        when = f"if {found.laggard} is slow" if found.laggard else "whatever the kernels' times"
        return hang_check(found.hang, f"deadlock: the dispatch hangs, {when}."), found.hang
    if found.tight and not found.hang:
        opening = "the dispatch finishes only if words can wait in its streams, and how many can is not certain."
        check = hang_check(found.tight, opening, advice="Give the data a buffer to wait in, or reorder the transfers.")
        return replace(check, decided=False), found.tight
    return None


def in_flight(found: Examination) -> Iterator[Check]:
    firsts = {task.channel.name: task for task in reversed(found.outlasting)}
    for name, task in sorted(firsts.items()):
        problem = unfinished(task)
        if task.ended is None and found.rest and name in found.rest.halt.waits:
            advice = unfinished_advice(found.rest, found.rest.halt.waits[name])
            yield hang_check(found.rest, str(problem), "unfinished", name, advice)
        elif found.rest and not any(each.channel.writes for each in firsts.values()):  # an input is left over
            yield Check.failed(replace(problem, fix=with_loop_counts(problem.fix, found.rest.machine)))
        else:
            yield Check.failed(problem)


def later_dispatches(found: Examination, demanded: bool, wording: Wording) -> Iterator[Check]:
    """Unless a number of them is `demanded`, a program that is made to end may do so."""
    succession = found.succession
    hang = found.hang or succession.hang
    if hang and (demanded or not used_up(hang)):
        drift = f" After the first, {listed(succession.drift, 3)}." if succession.drift else ""
        why = used_up(hang) or "the array is not left as it was found"
        yield hang_check(hang, f"dispatch {hang.dispatch} hangs, since {why}.{drift}", "unfinished")
        return
    yield from map(Check.failed, succession.midway)
    which = "the" if hang or succession.done == 1 else "each"
    wording.claims.append(f"{which} dispatch finishes for any kernel times, with no race and nothing in flight")
    if hang:
        served = "one dispatch" if hang.dispatch == 2 else f"{hang.dispatch - 1} dispatches"
        wording.remarks.append(f"It serves only {served} for each load: by then {used_up(hang)}.")
    elif succession.lasts:
        wording.remarks.append(f"{succession.lasts[1]} ends after about {succession.lasts[0]:,} dispatches.")


def without_host(machine: Machine, found: Examination, where: str, wording: Wording) -> Iterator[Check]:
    if not found.rest:
        return
    if machine.cores and not any(core.name in found.rest.halt.waits for core in machine.cores):
        wording.claims.append("every core comes to its end, with no race")
    else:
        cause = "the program fits and can be routed, but no runtime sequence starts anything, so there is no dispatch."
        yield Check.undecided(Problem("unknown", cause, "Add the host's transfers.", where=where))
