"""The process of a DMA channel: it takes tasks from its queue, and walks their chains of BDs."""

from collections import deque
from dataclasses import dataclass, field
from fractions import Fraction

from aiesim.engine.control.alarms import Alarm, Events
from aiesim.engine.control.locks import LiveLock
from aiesim.engine.control.process import Process
from aiesim.engine.counts import NEVER, Counts, counts
from aiesim.engine.events import Span
from aiesim.machine.delays import transfer_cycles, unhindered_cycles
from aiesim.machine.dma import Bd, Channel, Task
from aiesim.machine.packets import Packet


@dataclass(slots=True, eq=False)
class _LoadedBd:
    """A BD, with its locks, its jobs and its successor looked up."""

    bd: Bd
    place: int
    words: int
    jobs: list[int]  # by the value of its iteration counter
    acquire: LiveLock | None
    acquire_value: int
    release: LiveLock | None
    release_value: int
    next: "_LoadedBd | None" = None
    kind: int = 0  # equal for BDs from which the channel goes on alike, such as those of like copies
    runs: int = 0


@dataclass(slots=True, eq=False)
class ChannelProcess(Process):
    actor: Channel = counts(Counts.FIXED, kw_only=True)
    queue: deque[Task] = field(default_factory=deque)
    pushed: deque[int] = counts(Counts.NOT_BEFORE, default_factory=deque)  # from when each of those can start
    task: Task | None = None
    repeats: int = 0  # of the task, still to begin
    bd: _LoadedBd | None = counts(Counts.KIND, default=None)  # that it stands at
    counters: dict[int, int] = field(default_factory=dict)  # the iteration counters, by BD
    start: int = counts(Counts.NOT_BEFORE, default=0)  # of that BD, as far as is known
    tokens: int = 0
    host: Alarm | None = counts(Counts.SCRATCH, default=None)  # while it waits for a token, or for room in the queue
    bds: list[_LoadedBd] = counts(Counts.FIXED, default_factory=list)
    lost: int = counts(Counts.RECORD, default=0)  # up to the last span
    held: list[tuple[str, int]] = counts(Counts.RECORD, default_factory=list)

    @property
    def place(self) -> int:
        return self.bd.place if self.bd else 0

    def push(self, task: Task, usable: int) -> None:
        self.queue.append(task)
        self.pushed.append(usable)

    def run(self) -> Events:
        channel, context, alarm = self.actor, self.context, self.alarm
        stepper, chain_cycles = context.stepper, context.layout.conditions.timing.chain_cycles
        self.in_iteration = runs = channel.runs
        ahead, post = self.ahead, stepper.post
        bds, now, self.start = self._load(), 0, chain_cycles
        arbiters = [coming for route, coming in context.packets.items() if route.source == channel.name]
        plain = not (arbiters or self.counters or self.log_start >= 0 or context.tracing)
        while True:
            if not self.queue:
                self.task = None
                now = yield alarm
            self.task = task = self.queue.popleft()
            self.start, self.repeats = max(self.start, self.pushed.popleft()), task.repeat - 1
            self._tell_host(now)
            loaded = bds[task.start]
            while True:
                self.bd = loaded
                self.asked = start = self.start
                if (lock := loaded.acquire) is not None:
                    if (usable := lock.ask(loaded.acquire_value, alarm)) is None:
                        self.waiting = loaded.bd.acquire
                        usable = yield alarm
                        self.waiting = None
                    if usable > start:
                        self.lock_cycles += usable - start
                        self.start = start = usable
                if loaded.words == 0:
                    now = yield alarm.until(start + 1)
                else:
                    post(loaded.jobs[0] if plain else self._begin(loaded, arbiters), start)
                    now = yield alarm
                    if self.first < 0:
                        self.first = stepper.began[self.port]
                if not plain:
                    self._note(loaded, now)
                if (lock := loaded.release) is not None:
                    lock.release(loaded.release_value, now)
                self.start = now + chain_cycles
                self.steps += 1
                loaded.runs += 1
                if self.steps == runs:
                    if ahead and context.counter.ends_by_the_clock(self):
                        yield alarm.until(now)
                    context.counter.iteration_ends(self, now)
                if (following := loaded.next) is None:
                    if not self.repeats:
                        break
                    self.repeats, following = self.repeats - 1, bds[task.start]
                loaded = following
            self.tokens += task.token
            self._tell_host(now)
            if channel.requeued:
                self.push(task, 0)

    def releases(self) -> dict[str, int]:
        return {"": sum(loaded.runs for loaded in self.bds if loaded.release)}

    def note_work(self) -> None:
        layout, pace = self.context.layout, self.actor.pace
        words = sum(loaded.runs * loaded.words for loaded in self.bds)
        if pace:
            self.record.moving = transfer_cycles(words, pace, layout.device)
            return
        gaps = int(layout.state.ports["gap"][self.port]) * sum(loaded.runs for loaded in self.bds if loaded.words)
        self.record.accessing = Fraction(0)
        for loaded in self.bds:
            job = layout.jobs[loaded.jobs[0]]
            cycles = max(1, job.end_row - job.first_row) + layout.conditions.timing.chain_cycles
            self.record.accessing += loaded.runs * cycles
        self.record.moving = max(self.record.accessing, transfer_cycles(words + gaps, None, layout.device))

    def note_halt(self, cycle: int) -> None:
        if self.waiting:
            asked = min(self.asked, cycle)
            self.trace(Span(self.place, asked, cycle, cycle, cycle, 0, 0, 0, finished=False))
        elif self.task:
            loaded, left = self.bds[self.place], int(self.context.layout.state.ports["left"][self.port])
            self._trace(loaded, max(cycle, self.start), loaded.words - left, finished=False)

    def _begin(self, loaded: _LoadedBd, arbiters: list[deque[Packet]]) -> int:
        """Announces the BD's packet, and moves its iteration counter on. Returns the job for this run of it."""
        if loaded.bd.packet_id is not None:
            for coming in arbiters:
                coming.append(Packet(loaded.bd.packet_id, loaded.words))
        if not self.counters:
            return loaded.jobs[0]
        counter = self.counters[loaded.place]
        self.counters[loaded.place] = (counter + 1) % len(loaded.jobs)
        return loaded.jobs[counter]

    def _note(self, loaded: _LoadedBd, end: int) -> None:
        if loaded.words and self.log_start >= 0:
            self.keep_log(loaded.words)
        if self.context.tracing:
            self._trace(loaded, end, loaded.words, finished=True)

    def _tell_host(self, now: int) -> None:
        if self.host:
            self.host.ring(now)
            self.host = None

    def _load(self) -> list[_LoadedBd]:
        locks, jobs = self.context.locks, self.context.layout.bd_jobs[self.name]
        for place, bd in enumerate(self.actor.bds):
            acquire = (locks[bd.acquire.lock], bd.acquire.value) if bd.acquire else (None, 0)
            release = (locks[bd.release.lock], bd.release.value) if bd.release else (None, 0)
            self.bds.append(_LoadedBd(bd, place, bd.words, jobs[place], *acquire, *release))
        for loaded in self.bds:
            loaded.next = None if loaded.bd.next is None else self.bds[loaded.bd.next]
        if any(len(loaded.jobs) > 1 for loaded in self.bds):
            self.counters = dict.fromkeys(range(len(self.bds)), 0)
            for loaded in self.bds:
                loaded.kind = loaded.place  # each has a counter of its own
        else:
            _find_kinds(self.bds)
        return self.bds

    def _trace(self, loaded: _LoadedBd, end: int, words: int, finished: bool) -> None:
        stepper, channel, bd = self.context.stepper, self.actor, loaded.bd
        began = stepper.began[self.port] if loaded.words else self.start
        lost, self.lost = stepper.lost[self.port] - self.lost, stepper.lost[self.port]
        own = unhindered_cycles(words, channel.pace, self.context.layout.device)
        began = end if began == NEVER else began
        self.trace(Span(loaded.place, self.asked, self.start, began, end, own, lost, words, finished=finished))
        if bd.acquire and all(buffer != bd.buffer for buffer, _ in self.held):
            self.held.append((bd.buffer, self.hold(bd.buffer, channel.writes, self.start)))
        while bd.release and finished and self.held:
            self.let_go(*self.held.pop(), end)


def _find_kinds(bds: list[_LoadedBd]) -> None:
    """BDs are told apart by what they do, and then by the kinds of their successors, until nothing changes."""
    count = 0
    while True:
        keys = [(b.kind, b.jobs[0], b.bd.acquire, b.bd.release, b.bd.packet_id, b.next and b.next.kind) for b in bds]
        kinds = {key: kind for kind, key in enumerate(dict.fromkeys(keys))}
        for loaded, key in zip(bds, keys, strict=True):
            loaded.kind = kinds[key]
        if len(kinds) == count:
            return
        count = len(kinds)
