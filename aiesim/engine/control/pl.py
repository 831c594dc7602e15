"""The process of a PL writer or reader."""

from dataclasses import dataclass

from aiesim.engine.control.alarms import Events
from aiesim.engine.control.process import Process
from aiesim.engine.counts import NEVER, Counts, counts
from aiesim.engine.events import Span
from aiesim.machine.delays import transfer_cycles, unhindered_cycles
from aiesim.machine.interface import PlPort


@dataclass(slots=True, eq=False)
class PlProcess(Process):
    """A job is one iteration's words."""

    actor: PlPort = counts(Counts.FIXED, kw_only=True)

    def run(self) -> Events:
        context, alarm, words = self.context, self.alarm, self.actor.words
        stepper, job = context.stepper, context.layout.pl_jobs[self.name]
        self.in_iteration, now = 1, 0
        while True:
            stepper.post(job, now)
            now = yield alarm
            if self.ahead and self.steps == 0:  # so a run ends within an iteration of each port
                yield alarm.until(now)
            if self.log_start >= 0:
                self.keep_log(words)
            if context.tracing:
                self._trace(stepper.began[self.port], now + 1, words, finished=True)
            self.steps += 1
            if self.steps == 1:
                self.first = stepper.began[self.port]
                context.counter.iteration_ends(self, now)

    def note_work(self) -> None:
        self.record.moving = transfer_cycles(self.actor.words, self.actor.pace, self.context.layout.device)

    def note_halt(self, cycle: int) -> None:
        port = self.context.layout.state.ports[self.port]
        began = cycle if port["began"] == NEVER else int(port["began"])
        self._trace(began, cycle, self.actor.words - int(port["left"]), finished=False)

    def _trace(self, began: int, end: int, words: int, finished: bool) -> None:
        own = unhindered_cycles(words, self.actor.pace, self.context.layout.device)
        self.trace(Span(0, began, began, began, end, own, 0, words, finished=finished))
