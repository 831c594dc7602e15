"""Keeps a clock for every actor of an untimed run, and so finds what happens before what in every timing."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache

import numpy as np

from aiesim.checks.dispatch.findings import Findings, line_of
from aiesim.checks.dispatch.locks import FollowedLock, lock_parties
from aiesim.checks.dispatch.races import Access, Accesses, Race, exposed_buffers
from aiesim.checks.dispatch.supply import Gift, Needs, Part, Supply, VectorClock
from aiesim.checks.dispatch.tasks import Tasks
from aiesim.engine.values.cells import Cells, bd_cells, linear_cells
from aiesim.engine.values.untimed.bounded import StreamMonitor
from aiesim.errors import Problem
from aiesim.machine.core import Core, Step
from aiesim.machine.dma import Channel, Task
from aiesim.machine.host import HOST, HostOp, HostWrite, Push, SetLock, WriteBd
from aiesim.machine.memory import LockOp
from aiesim.machine.program import Machine
from aiesim.phrases import listed

SupplyName = tuple[str, str]  # "lock" or "stream", and the lock's or the receiving channel's name


class Ordering(StreamMonitor):
    """An actor's own time counts its acquires, its steps of work, and its words."""

    def __init__(
        self, machine: Machine, dispatch_ops: int, waits_for_queue: bool, needs: Mapping[SupplyName, Needs]
    ) -> None:
        """The machine's host sequence is one of `dispatch_ops` operations, again and again."""
        self.machine, self.dispatch_ops, self.findings = machine, dispatch_ops, Findings()
        self.names = [HOST, *machine.actor]
        self.index = {name: number for number, name in enumerate(self.names)}
        self.clocks = {name: np.zeros(len(self.names), np.int64) for name in self.names}
        self.tasks = Tasks(machine, self.index, self.findings, waits_for_queue)
        self.locks = {
            name: FollowedLock(machine.lock[name], users, needs.get(("lock", name)), self.findings, len(self.names))
            for name, users in lock_parties(machine).items()
        }
        senders = defaultdict[str, set[str]](set)
        for route in machine.routes:
            senders[route.target].add(route.source)
        self.inlets = {name: Supply(0, len(own) > 1, needs.get(("stream", name))) for name, own in senders.items()}
        self.asking: dict[str, tuple[str, VectorClock]] = {}  # by actor: the shared lock awaited, and since when
        self._accesses = {name: Accesses(name) for name in exposed_buffers(machine)}
        self._writes = defaultdict[int, list[HostWrite]](list)
        for write in machine.host_writes:
            self._writes[write.before].append(write)
        self._words: dict[tuple[str, int], int | None] = {}

    @property
    def supplies(self) -> dict[SupplyName, Supply]:
        """Those that several actors give to, or take from."""
        every = {("lock", name): lock.supply for name, lock in self.locks.items()}
        every |= {("stream", name): supply for name, supply in self.inlets.items()}
        return {name: supply for name, supply in every.items() if supply.shared}

    def contested(self) -> dict[str, tuple[str, str]]:
        """The locks for which timing decides which taker is served, each with two such takers."""
        found = {}
        for name, lock in self.locks.items():
            waiting = [(self.index[actor], asked) for actor, (awaited, asked) in self.asking.items() if awaited == name]
            if lock.supply.shared and (rivals := lock.supply.rivals(waiting)):
                found[name] = self.names[rivals[0]], self.names[rivals[1]]
        return found

    def early_reads(self) -> Iterator[Problem]:
        """The locks may order everything, while a DMA and a core disagree on which buffer comes first."""
        moved = {buffer for channel in self.machine.channels for buffer in channel.buffers}
        for name, accesses in self._accesses.items():
            buffer, read = self.machine.buffer[name], accesses.early_read
            if read and name in moved and buffer.tile != "shim" and buffer.initial is None:
                cause = f"{self.names[read.actor]} reads {name} before anything has written it."
                fix = "Check that the writer and the reader begin with the same buffer, and the locks' initial values."
                yield Problem("hazard", cause, fix, name, read.where)

    def asked(self, actor: str, op: LockOp) -> None:
        if op.value < 0 and self.locks[op.lock].supply.shared:
            self.asking[actor] = op.lock, self.clocks[actor].copy()

    def acquired(self, actor: str, op: LockOp) -> None:
        own, clock = self.index[actor], self.clocks[actor]
        clock[own] += 1
        self.locks[op.lock].acquire(own, op, clock, self.asking.pop(actor)[1] if actor in self.asking else clock)

    def released(self, actor: str, op: LockOp) -> None:
        self.locks[op.lock].release(self.index[actor], op, self.clocks[actor])

    def entered(self, core: Core, step: Step) -> None:
        self.clocks[core.name][self.index[core.name]] += 1

    def touched(self, core: Core, step: Step) -> None:
        own, clock = self.index[core.name], self.clocks[core.name]
        clock[own] += 1
        for touch in step.touches:
            if accesses := self._accesses.get(touch.buffer):
                cells = linear_cells(touch.start, touch.stop - touch.start)
                access = Access(
                    own, touch.writes, cells, touch.stop, int(clock[own]), False, touch.certain, touch.where
                )
                self._access(accesses, access, clock)

    def streamed(self, sender: str, targets: list[str], words: int, data: bool) -> None:
        own, clock = self.index[sender], self.clocks[sender]
        clock[own] += words if data else 0
        gift = Gift(own, words, clock.copy(), gradual=data)
        for target in targets:
            self.inlets[target].give(gift)

    def transferred(self, channel: Channel, place: int, base: int) -> None:
        bd, own, clock = channel.bds[place], self.index[channel.name], self.clocks[channel.name]
        if not (words := bd.addressing.length):
            return
        inlet = self.inlets.get(channel.name) if channel.writes else None
        parts = inlet.take(words) if inlet else []
        if accesses := self._accesses.get(bd.buffer):
            cells = bd_cells(bd.addressing, base)
            access = Access(own, channel.writes, cells, _stop(cells), int(clock[own]) + words, True, True, bd.where)
            self._access(accesses, access, clock, parts if inlet and not inlet.shared else [])
        if inlet:
            clock[own] += words
            last = [parts[-1].gift.after(parts[-1].stop)]
            for given in inlet.must_follow(parts, own, int(clock[own]), clock) if inlet.shared else last:
                np.maximum(clock, given, out=clock)

    def task_begun(self, channel: Channel, task: Task, pushed_at: int | None) -> None:
        clock, pushed = self.clocks[channel.name], self.tasks.waiting[channel.name][0].pushed
        if pushed is not None:
            np.maximum(clock, pushed, out=clock)

    def task_ended(self, channel: Channel, task: Task) -> None:
        self.tasks.end(channel, self.clocks[channel.name].copy())

    def host_did(self, place: int, op: HostOp) -> None:
        clock, at = self.clocks[HOST], place % self.dispatch_ops
        clock[0] += 1
        for write in self._writes[at]:
            self._write(write, clock)
        if isinstance(op, SetLock):
            self.locks[op.lock].overwrite(0, op, clock)
        elif isinstance(op, Push):
            if self.tasks.waits_for_queue and (older := self.tasks.room_made(op)) and older.ended is not None:
                np.maximum(clock, older.ended, out=clock)
            self.tasks.push(op, clock.copy())
        else:
            np.maximum(clock, self.tasks.tokens[op.channel].popleft(), out=clock)
            for lock in (lock for lock in self.locks.values() if lock.missable):
                lock.check_missed(clock)
        if at == self.dispatch_ops - 1:
            clock[0] += 1
            for write in self._writes[self.dispatch_ops]:
                self._write(write, clock)
            self.tasks.returned(clock)

    def _write(self, write: HostWrite, clock: VectorClock) -> None:
        if isinstance(write, WriteBd):
            self.tasks.write(write, clock)
            return
        same = write.value is not None and self._words.get((write.buffer, write.word)) == write.value
        self._words[write.buffer, write.word] = write.value
        if not same and (accesses := self._accesses.get(write.buffer)):
            access = Access(
                0, True, linear_cells(write.word, 1), write.word + 1, int(clock[0]), False, True, write.where
            )
            # What a core stores before its first lock is a default, which is there long before any dispatch.
            others = [other for other in accesses.unordered(access, clock) if not (other.writes and other.time == 1)]
            for race in accesses.races(access, others, clock):
                self._report(race)
            accesses.note(access)

    def _access(self, accesses: Accesses, access: Access, clock: VectorClock, parts: list[Part] | None = None) -> None:
        """A word that is received is written only after it was sent."""
        if others := accesses.unordered(access, clock):
            start = 0
            for part in parts or ():
                since, stop = np.maximum(clock, part.gift.after(part.start + 1)), start + part.stop - part.start
                for race in accesses.races(access, others, since, start, stop):
                    self._report(race)
                start = stop
            for race in () if parts else accesses.races(access, others, clock):
                self._report(race)
        accesses.note(access)

    def _report(self, race: Race) -> None:
        buffer, (earlier, later) = self.machine.buffer[race.buffer], (race.earlier, race.later)
        first, second = self.names[earlier.actor], self.names[later.actor]
        verbs, still = ("reads", "writes"), "" if first == HOST else "still "
        cause = (
            f"{second} {verbs[later.writes]} element {buffer.dtype.samples_in(race.word):,} of {buffer.name} "
            f"while {first} {still}{verbs[earlier.writes]} it ({line_of(earlier.where)}), in some "
            "timings: no lock, stream or token orders the two."
        )
        certain = earlier.certain and later.certain
        fix = self._advice(first, second, buffer.tile == "shim")
        if not certain:
            fix = f"The file does not say which cells are meant, or whether a kernel writes them. {fix}"
        self.findings.add(Problem("race", cause, fix, buffer.label, later.where), certain)

    def _advice(self, first: str, second: str, external: bool) -> str:
        if external:
            return "Await the first transfer before the second starts, or use separate buffers."
        if HOST in (first, second):
            return "Read the parameter after an acquire that follows the write, or behind a barrier (aiex.set_lock)."
        pair = {first, second}
        between = [each for each in self.locks.values() if each.users.givers & pair and each.users.takers & pair]
        if not between:
            return "No lock lies between them. Give the buffer a pair: one counts it free, and one full."
        starts = listed([f"{each.lock.name} starts at {each.lock.initial}" for each in between])
        if crowded := [each.lock.name for each in between if each.supply.shared]:
            return (
                f"Several actors share {listed(crowded)}, so a fast one can stand in for a slow one. Give each its own."
            )
        return f"Check the locks between them: {starts}. Each buffer counts once, as free or as full."


@lru_cache(maxsize=1024)
def _stop(cells: Cells) -> int:
    return cells.start + (cells.length if cells.scattered is None else int(cells.scattered.max()) + 1)
