"""Everything that can be decided of a program's dispatches without knowing how long its kernels take."""

from dataclasses import dataclass, field
from functools import partial

from aiesim.checks.dispatch.findings import Findings
from aiesim.checks.dispatch.host_buffers import MAX_WORDS, check_host_buffers
from aiesim.checks.dispatch.ordering import Ordering, SupplyName
from aiesim.checks.dispatch.runs import MAX_STEPS, Dispatches, Dispatching, Hang, least_words, most_words
from aiesim.checks.dispatch.state import Succession, follow_dispatches, used_up
from aiesim.checks.dispatch.supply import Needs
from aiesim.checks.dispatch.tasks import QueuedTask
from aiesim.engine.values.untimed.bounded import OutOfSteps
from aiesim.errors import Problem
from aiesim.machine.host import HOST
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
    examiner = _Examiner(machine, how)
    try:
        examiner.examine()
    except OutOfSteps as error:
        examiner.found.findings.add(_too_long(*error.args), certain=False)
    return examiner.found


def _too_long(steps: int) -> Problem:
    if steps < MAX_STEPS:
        cause = f"the array takes over {steps:,} steps before the host does anything: part of it never waits."
        return Problem("unknown", cause, "Look for a BD ring or an endless loop that takes no lock.")
    cause = f"the dispatches take over the {steps:,} steps that aiesim follows."
    return Problem("unknown", cause, "Check the same design with smaller sizes.")


class _Examiner:
    def __init__(self, machine: Machine, how: Dispatching) -> None:
        self.machine, self.how, self.found = machine, how, Examination()
        self.count = 1  # of the dispatches whose order of events is followed
        self.awaited: set[str] = set()
        self.contested: dict[str, tuple[str, str]] = {}  # by lock: two takers, between which timing decides

    def examine(self) -> None:
        machine, found = self.machine, self.found
        reordering = (bd for channel in machine.channels for bd in channel.bds if bd.addressing.steps != (1,))
        if too_long := next((bd for bd in reordering if bd.words > MAX_WORDS), None):
            cause = f"this BD reorders more than the {MAX_WORDS:,} words that aiesim follows."
            problem = Problem("unknown", cause, "Check the design with smaller sizes.", where=too_long.where)
            found.findings.add(problem, certain=False)
            return
        if machine.host:
            found.succession = follow_dispatches(machine, self.how)
        succession = found.succession
        self.count = max(succession.repeats or (min(succession.done, 2) if succession.hang else succession.done), 1)
        ordering, hang = self._first_run()
        if hang:
            found.hang = hang
            self._keep(ordering)
            return
        if succession.hang and succession.hang.dispatch == 1:
            found.tight = succession.hang
        ordering = self._narrowed(ordering)
        found.outlasting = ordering.tasks.outlasting
        self._keep(ordering)
        if machine.host and not found.findings.failed:
            for problem in ordering.early_reads():
                found.findings.add(problem)
        found.warnings = check_host_buffers(machine, self.how.partly_written, found.findings)
        if not found.findings.failed and not found.tight:
            self._try_laggards()
        settled = succession.hang or succession.repeats or succession.midway
        if machine.host and not (settled or self.how.dispatches or found.outlasting):
            cause = f"no state comes back in {succession.done} dispatches: {listed(succession.drift, 3)}."
            problem = Problem("unfinished", cause, "Say how many must work: --set host.dispatches=N.")
            found.findings.add(problem, certain=False)

    def _ordered(self, needs: dict[SupplyName, Needs], laggard: str = "") -> tuple[Ordering, Dispatches]:
        ordering = Ordering(self.machine, len(self.machine.host), self.how.waits_for_queue, needs)
        holds = partial(most_words, awaited=self.awaited)
        return ordering, Dispatches(self.machine, self.count, self.how, holds, ordering, laggard)

    def _first_run(self) -> tuple[Ordering, Hang | None]:
        while True:
            ordering, run = self._ordered({})
            if not (hang := run.run(self.count)):
                self.found.rest = Hang(run.machine, run.execution.halt(), self.count, run.ops, self.how)
                return ordering, None
            (channel,) = hang.halt.waits[HOST].blockers
            if channel in self.awaited or sum(route.source == channel for route in self.machine.routes) < 2:
                return ordering, hang
            self.awaited.add(channel)

    def _keep(self, ordering: Ordering) -> None:
        for check in ordering.findings.checks:
            self.found.findings.keep(check)

    def _narrowed(self, ordering: Ordering) -> Ordering:
        """Drops each order that rests on who happened to give first, until all that are left imply each other."""
        found = self.found
        for _ in range(_ROUNDS):
            self.contested |= ordering.contested()
            supplies = {
                key: each for key, each in ordering.supplies.items() if key[0] != "lock" or key[1] not in self.contested
            }
            needs = {key: supply.least_needs() for key, supply in supplies.items()}
            changed = [key for key in needs if needs[key] != supplies[key].followed]
            found.merged += [name for kind, name in changed if kind == "stream" and name not in found.merged]
            if not changed or ordering.findings.failed:
                return ordering
            ordering, run = self._ordered(needs)
            run.run(self.count)
        names = [name for _, name in changed]
        cause = f"several actors give to {listed(names)}, in an order that aiesim could not settle."
        found.findings.add(Problem("race", cause, "Give each its own lock or channel.", names[0]), certain=False)
        return ordering

    def _try_laggards(self) -> None:
        """Where timing picks an order, looks for one that goes wrong."""
        machine, found = self.machine, self.found
        senders = [route.source for route in machine.routes if route.target in found.merged]
        cores = [core.name for core in machine.cores if self.contested]
        for laggard in list(dict.fromkeys([*senders, *cores]))[:_LAGGARDS]:
            ordering, run = self._ordered({}, laggard)
            if (hang := run.run(self.count)) and (hang.dispatch == 1 or not used_up(hang)):
                found.hang, found.laggard = hang, laggard
                return
            self._keep(ordering)
            found.tight = found.tight or Dispatches(machine, 1, self.how, least_words, laggard=laggard).run(1)
        for lock, (first, second) in self.contested.items() if not found.findings.failed else ():
            cause = f"{first} and {second} both count down lock {lock}, and which of them gets it depends on timing."
            fix = "No timing that was tried goes wrong. Give each its own lock to be sure."
            found.findings.add(Problem("race", cause, fix, lock, machine.lock[lock].where), certain=False)
