"""What the processes of one island share, and what each of them has."""

from collections import deque
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from aiesim.engine.control.alarms import Alarm, Events
from aiesim.engine.control.locks import LiveLock
from aiesim.engine.counts import Counts, counts
from aiesim.engine.events import ActorRecord, Hold, Span
from aiesim.engine.options import MAX_SPANS
from aiesim.engine.stepper.driver import Stepper
from aiesim.engine.stepper.layout import StepperLayout
from aiesim.machine.memory import LockOp
from aiesim.machine.packets import Packet
from aiesim.machine.routes import Route


class IterationCounter(Protocol):
    """Keeps count of the iterations."""

    def ends_by_the_clock(self, process: "Process") -> bool:
        """Whether a process that has run ahead must let the clock catch up before it ends its iteration."""

    def iteration_ends(self, process: "Process", cycle: int) -> None: ...


@dataclass
class Context:
    layout: StepperLayout
    stepper: Stepper
    locks: dict[str, LiveLock]
    counter: IterationCounter
    tracing: bool
    spans: int = 0  # in the trace so far
    holds: dict[str, list[Hold]] = field(default_factory=dict)  # by buffer
    packets: dict[Route, deque[Packet]] = field(default_factory=dict)  # on their way to an arbiter


@dataclass(slots=True, eq=False)
class Process:
    """All that it remembers from one event to the next is in its fields, so that the fingerprint sees it."""

    alarm: Alarm
    name: str = counts(Counts.FIXED)
    context: Context = counts(Counts.FIXED)
    port: int = counts(Counts.FIXED, default=-1)  # in the stepper
    in_iteration: int = counts(Counts.FIXED, default=0)  # BD runs, a core's steps, or an arbiter's words
    iteration: int = counts(Counts.ITERATION, default=0)  # the next whose end is counted
    steps: int = 0  # finished in that iteration. Negative while it is still in earlier ones
    waiting: LockOp | None = None
    ended: bool = False
    record: ActorRecord = counts(Counts.RECORD, default_factory=ActorRecord)
    first: int = counts(Counts.RECORD, default=-1)  # the cycle in which this iteration began, once it has
    asked: int = counts(Counts.RECORD, default=0)  # when it was ready for this BD or step
    lock_cycles: int = counts(Counts.RECORD, default=0)
    log: list[NDArray[np.int64]] = counts(Counts.RECORD, default_factory=list)  # each word's cycle, in this iteration
    ahead: bool = counts(Counts.FIXED, default=False)  # it may run ahead of the clock
    log_start: int = counts(Counts.FIXED, default=-1)

    def run(self) -> Events:
        raise NotImplementedError

    def alarms(self) -> list[Alarm]:
        return [self.alarm]

    def count_next(self, iteration: int) -> None:
        """One has just ended. It goes through those before this one without telling the counter."""
        self.steps -= (iteration - self.iteration) * self.in_iteration
        self.iteration, self.first = iteration, -1

    def finished_iterations(self) -> int:
        return self.iteration + (self.steps // self.in_iteration if self.steps < 0 else 0)

    def releases(self) -> dict[str, int]:
        """How often it has released a lock, by port."""
        return {}

    def note_work(self) -> None:
        """Records what it has done so far as the work of one iteration."""

    def note_halt(self, cycle: int) -> None:
        """Adds to the trace what it was doing when its graph halted."""

    def keep_log(self, words: int) -> None:
        self.log.append(self.context.layout.state.log[self.log_start : self.log_start + words].copy())

    def trace(self, span: Span) -> None:
        self.record.trace.append(span)
        self.context.spans += 1
        self.context.tracing &= self.context.spans <= MAX_SPANS

    def hold(self, buffer: str, writes: bool, start: int) -> int:
        """Returns the hold's place among those of its buffer."""
        holds = self.context.holds.setdefault(buffer, [])
        holds.append(Hold(self.name, writes, start, None))
        return len(holds) - 1

    def let_go(self, buffer: str, place: int, end: int) -> None:
        holds = self.context.holds[buffer]
        holds[place] = holds[place]._replace(end=end)
