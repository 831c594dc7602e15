"""Everything that can be decided of a program's dispatches without knowing how long its kernels take."""

from dataclasses import dataclass, field

from aiesim.checks.dispatch.findings import Findings
from aiesim.checks.dispatch.host_buffers import check_host_buffers
from aiesim.checks.dispatch.ordering import Ordering, SupplyName
from aiesim.checks.dispatch.runs import MAX_STEPS, Dispatches, Dispatching, Hang, least_words, most_words
from aiesim.checks.dispatch.state import PATIENCE, Succession, follow_dispatches, used_up
from aiesim.checks.dispatch.supply import Needs
from aiesim.checks.dispatch.tasks import QueuedTask
from aiesim.engine.values.bounded import OutOfSteps
from aiesim.errors import Problem
from aiesim.machine.program import Machine
from aiesim.phrases import listed

_ROUNDS = 12  # in which what acquires must follow is narrowed down
_LAGGARDS = 32  # actors that are each made the slowest, where timing picks an order


@dataclass
class Examination:
    findings: Findings = field(default_factory=Findings)
    succession: Succession = field(default_factory=Succession)
    hang: Hang | None = None  # of the first dispatch
    laggard: str = ""  # it hangs only when this actor is slow
    tight: Hang | None = None  # it hangs if streams hold nothing, but not if they hold the most
    outlasting: list[QueuedTask] = field(default_factory=list)
    rest: Hang | None = None  # where everything stands after the last dispatch that was followed
    merged: list[str] = field(default_factory=list)  # channels at which packets may come in several orders
    warnings: list[Problem] = field(default_factory=list)


def examine(machine: Machine, how: Dispatching) -> Examination:
    found = Examination()
    try:
        _examine(machine, how, found)
    except OutOfSteps as error:
        found.findings.add(_too_long(*error.args), certain=False)
    return found


def _too_long(steps: int) -> Problem:
    if steps < MAX_STEPS:
        cause = f"the array takes over {steps:,} steps before the host does anything: part of it never waits."
        return Problem("unknown", cause, "Look for a BD ring or an endless loop that takes no lock.")
    cause = f"the dispatches take over the {steps:,} steps that aiesim follows."
    return Problem("unknown", cause, "Check the same design with smaller sizes.")


def _examine(machine: Machine, how: Dispatching, found: Examination) -> None:
    if machine.host:
        found.succession = follow_dispatches(machine, how)
    succession = found.succession
    whole = succession.stranded or (succession.repeats and not how.dispatches)
    count = max(succession.done if whole else min(succession.done, 2), 1)
    ordering, run = _ordered(machine, count, how, {})
    if hang := run.run(count):
        found.hang = hang
        for check in ordering.findings.checks:
            found.findings.keep(check)
        return
    found.rest = Hang(run.machine, run.execution.halt(), count, run.ops)
    if succession.hang and succession.hang.dispatch == 1:
        found.tight = succession.hang
    contested = _contested(ordering)
    ordering = _narrowed(machine, count, how, ordering, contested, found)
    found.outlasting = ordering.tasks.outlasting
    for check in ordering.findings.checks:
        found.findings.keep(check)
    found.warnings = check_host_buffers(machine, how.partly_written, found.findings)
    if not found.findings.failed and not found.tight:
        _try_laggards(machine, count, how, contested, found)
    if machine.host and not (succession.hang or succession.repeats or succession.stranded or how.dispatches):
        cause = f"the array's state has not come round after {PATIENCE} dispatches: {listed(succession.drift, 3)}."
        found.findings.add(Problem("unfinished", cause, "Say how many must work: --set host.dispatches=N."), False)


def _ordered(
    machine: Machine, count: int, how: Dispatching, needs: dict[SupplyName, Needs], laggard: str = ""
) -> tuple[Ordering, Dispatches]:
    ordering = Ordering(machine, len(machine.host), how.waits_for_queue, needs)
    return ordering, Dispatches(machine, count, how, most_words, ordering, laggard)


def _contested(ordering: Ordering) -> dict[str, tuple[str, str]]:
    """The locks for which timing decides which taker is served, each with two such takers."""
    found = {}
    for (kind, name), supply in ordering.supplies.items():
        waiting = [(ordering.index[actor], asked) for actor, (lock, asked) in ordering.asking.items() if lock == name]
        if kind == "lock" and (rivals := supply.rivals(waiting)):
            found[name] = ordering.names[rivals[0]], ordering.names[rivals[1]]
    return found


def _narrowed(
    machine: Machine,
    count: int,
    how: Dispatching,
    ordering: Ordering,
    contested: dict[str, tuple[str, str]],
    found: Examination,
) -> Ordering:
    """Drops each order that rests on who happened to give first, until all that are left imply each other."""
    for _ in range(_ROUNDS):
        supplies = {
            name: each for name, each in ordering.supplies.items() if name[0] != "lock" or name[1] not in contested
        }
        needs = {name: supply.least_needs() for name, supply in supplies.items()}
        changed = [name for name in needs if needs[name] != supplies[name].followed]
        found.merged += [name for kind, name in changed if kind == "stream" and name not in found.merged]
        if not changed or ordering.findings.failed:
            return ordering
        ordering, run = _ordered(machine, count, how, needs)
        run.run(count)
        contested |= _contested(ordering)
    cause = f"several actors give to {listed([name for _, name in changed])}, in an order that aiesim could not settle."
    found.findings.add(Problem("race", cause, "Give each its own lock or channel.", changed[0][1]), certain=False)
    return ordering


def _try_laggards(
    machine: Machine, count: int, how: Dispatching, contested: dict[str, tuple[str, str]], found: Examination
) -> None:
    """Where timing picks an order, looks for one that goes wrong."""
    senders = [route.source for route in machine.routes if route.target in found.merged]
    cores = [core.name for core in machine.cores if contested]
    for laggard in list(dict.fromkeys([*senders, *cores]))[:_LAGGARDS]:
        ordering, run = _ordered(machine, count, how, {}, laggard)
        if (hang := run.run(count)) and not used_up(hang):
            found.hang, found.laggard = hang, laggard
            return
        for check in ordering.findings.checks:
            found.findings.keep(check)
        found.tight = found.tight or Dispatches(machine, 1, how, least_words, laggard=laggard).run(1)
    for lock, (first, second) in contested.items() if not found.findings.failed else ():
        cause = f"{first} and {second} both count down lock {lock}, and which of them gets it depends on timing."
        fix = "No timing that was tried goes wrong. Give each its own lock to be sure."
        found.findings.add(Problem("race", cause, fix, lock, machine.lock[lock].where), certain=False)
