"""The process of a core: each step acquires its locks, computes while it moves its streams, and releases."""

from collections import Counter, defaultdict, deque
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

from aiesim.engine.control.alarms import Events
from aiesim.engine.control.locks import LiveLock
from aiesim.engine.control.process import Process
from aiesim.engine.counts import Counts, counts
from aiesim.engine.events import Span
from aiesim.machine.core import Core, Step, StepLoop
from aiesim.machine.memory import LockOp

_MOST_UNROLLED = 256  # steps of a loop, which then needs no branch


@dataclass(slots=True)
class _LoadedStep:
    """A step, with its locks, its cost and its job looked up."""

    step: Step
    routine: int
    acquires: list[tuple[LiveLock, int, LockOp]]
    releases: list[tuple[LiveLock, int]]
    overhead: int
    cycles: int  # with the overhead, if no stream holds it up
    job: int | None
    runs: int = 0


class _Branch(NamedTuple):
    """The end of a loop."""

    target: int
    times: int | None
    counter: int


@dataclass(slots=True, eq=False)
class CoreProcess(Process):
    actor: Core = counts(Counts.FIXED, kw_only=True)
    place: int = 0  # in `code`
    counters: list[int] = field(default_factory=list)  # by loop: the passes that it has made
    acquired: int = 0  # of this step's locks
    start: int = counts(Counts.NOT_BEFORE, default=0)  # of this step, as far as is known
    code: list[_LoadedStep | _Branch] = counts(Counts.FIXED, default_factory=list)
    loaded: dict[Step, _LoadedStep] = counts(Counts.FIXED, default_factory=dict)
    calls: Counter[str] = counts(Counts.RECORD, default_factory=Counter)  # in the trace, by routine
    taken: Counter[str] = counts(Counts.RECORD, default_factory=Counter)  # buffers, by port
    held: dict[str, deque[tuple[str, int]]] = counts(Counts.RECORD, default_factory=lambda: defaultdict(deque))

    def run(self) -> Events:
        context, alarm, code, counters = self.context, self.alarm, self.code, self.counters
        self.in_iteration = steps = self.actor.steps
        self._load(self.actor.program)
        # The branch of an endless loop is taken at once, with the step before it.
        following = [b.target if isinstance(b, _Branch) and b.times is None else n for n, b in enumerate(code[1:], 1)]
        following.append(len(code))
        now, length, ahead = 0, len(code), self.ahead
        while (place := self.place) < length:
            loaded = code[place]
            if isinstance(loaded, _Branch):
                target, times, counter = loaded
                if times is not None:
                    counters[counter] = (counters[counter] + 1) % times
                self.place = target if times is None or counters[counter] else place + 1
                continue
            self.asked = self.start = now
            self.acquired = 0
            for lock, value, acquire in loaded.acquires:
                if (usable := lock.ask(value, alarm)) is None:
                    self.waiting = acquire
                    usable = yield alarm
                    self.waiting = None
                if usable > now:
                    self.start = now = usable
                self.acquired += 1
            if self.steps == 0:
                self.first = now
            if loaded.job is not None:
                context.stepper.post(loaded.job, now + loaded.overhead)
                now = yield alarm
            else:
                now += loaded.cycles
                if not ahead:
                    yield alarm.until(now)
            if context.tracing:
                self._trace(loaded, now, finished=True)
            for lock, value in loaded.releases:
                lock.release(value, now)
            loaded.runs += 1
            self.place = following[place]
            self.steps += 1
            if self.steps == steps:
                if ahead and context.counter.ends_by_the_clock(self):
                    yield alarm.until(now)
                context.counter.iteration_ends(self, now)
        self.ended = True
        yield alarm  # for ever

    def standing(self) -> tuple[str, int]:
        """The routine that it is in, and which of its calls that is, from 1."""
        loaded = self.code[self.place]
        assert isinstance(loaded, _LoadedStep)
        routine = loaded.step.routine
        calls = sum(each.runs for step, each in self.loaded.items() if step.enters and step.routine == routine)
        return routine, calls + loaded.step.enters

    def releases(self) -> dict[str, int]:
        released = dict.fromkeys((port.name for port in self.actor.ports if port.buffers), 0)
        for step, loaded in self.loaded.items():
            for release in step.releases:
                released[release.port] = released.get(release.port, 0) + loaded.runs
        return released

    def note_work(self) -> None:
        routines = range(len(self.actor.routines))
        own = [[each for each in self.loaded.values() if each.routine == routine] for routine in routines]
        self.record.computing = tuple(Fraction(sum(each.runs * each.cycles for each in steps)) for steps in own)
        self.record.overhead = tuple(Fraction(sum(each.runs * each.overhead for each in steps)) for steps in own)
        self.record.moving = Fraction(sum(each.runs * each.cycles for each in self.loaded.values()))

    def note_halt(self, cycle: int) -> None:
        if not self.ended:
            loaded = self.code[self.place]
            assert isinstance(loaded, _LoadedStep)
            self._trace(loaded, max(cycle, self.start), finished=False)

    def _load(self, loop: StepLoop) -> None:
        if loop.times == 0:
            return
        first = len(self.code)
        for item in loop.body:
            if isinstance(item, StepLoop):
                self._load(item)
            else:
                self.code.append(self.loaded.get(item) or self.loaded.setdefault(item, self._load_step(item)))
        body = self.code[first:]
        if loop.times and loop.times * len(body) <= _MOST_UNROLLED and _Branch not in map(type, body):
            self.code += body * (loop.times - 1)
        elif body and loop.times != 1:
            self.code.append(_Branch(first, loop.times, len(self.counters)))
            self.counters.append(0)

    def _load_step(self, step: Step) -> _LoadedStep:
        locks, layout = self.context.locks, self.context.layout
        routines, cost = [routine.name for routine in self.actor.routines], layout.costs[step]
        return _LoadedStep(
            step,
            routine=routines.index(step.routine) if step.routine else -1,
            acquires=[(locks[acquire.lock], acquire.value, acquire) for acquire in step.acquires],
            releases=[(locks[release.lock], release.value) for release in step.releases],
            overhead=cost.overhead,
            cycles=cost.cycles,
            job=layout.step_jobs.get(step),
        )

    def _trace(self, loaded: _LoadedStep, end: int, finished: bool) -> None:
        step, start = loaded.step, end if self.waiting else self.start
        self.calls[step.routine] += step.enters
        began, call = min(start + loaded.overhead, end), self.calls[step.routine]
        self.trace(Span(loaded.routine, self.asked, start, began, end, loaded.cycles, 0, 0, call, finished))
        if not self.waiting:
            self._begin_holds(step, start)
        if finished:
            self._end_holds(step, end)

    def _begin_holds(self, step: Step, start: int) -> None:
        ports = {port.name: port for port in self.actor.ports if port.buffers}
        for acquire in step.acquires:
            if port := ports.get(acquire.port):
                for _ in range(abs(acquire.value)):
                    buffer = port.buffers[self.taken[port.name] % len(port.buffers)]
                    self.taken[port.name] += 1
                    self.held[port.name].append((buffer, self.hold(buffer, port.output, start)))

    def _end_holds(self, step: Step, end: int) -> None:
        for release in step.releases:
            held = self.held[release.port]
            for _ in range(min(abs(release.value), len(held))):
                self.let_go(*held.popleft(), end)
