"""The control plane: a SimPy process for each PL port, DMA channel and core."""

from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from itertools import chain, count, cycle

import numpy as np
import simpy
from numpy.typing import NDArray

from aiesim.engine.datapath.driver import Datapath
from aiesim.engine.datapath.layout import Job, Layout
from aiesim.engine.locks import Alarm, Lock, Locks
from aiesim.engine.observation import Span
from aiesim.mapping.program import Actor, Channel, Core, Kernel, KernelPort, Memory, PlPort

Steps = Generator[simpy.Event, None, None]


@dataclass
class Machine:
    """What the processes of one island share."""

    env: simpy.Environment
    layout: Layout
    datapath: Datapath
    locks: dict[Memory, Locks]
    spans: list[Span] | None  # the trace, while one is being taken


class Process:
    def __init__(self, actor: Actor, machine: Machine, report: Callable[["Process", int], None]) -> None:
        self.actor, self.machine = actor, machine
        self.report = report  # called at the end of each iteration, with the cycle of its first move
        self.port = machine.layout.port[actor]
        self.sends = isinstance(actor, PlPort) and actor.sends
        self.alarm = Alarm(machine.env)
        self.iteration = 0
        self.steps = 0  # jobs or calls finished in this iteration
        self.lock_cycles = 0
        self.waiting: Channel | KernelPort | None = None  # for the lock of this port
        self.log: list[NDArray[np.int64]] = []  # the cycle of each word of this iteration, if they are logged
        self.log_start = int(machine.layout.state.ports["log_start"][self.port])

    def run(self) -> Steps:
        raise NotImplementedError

    def position(self) -> int:
        """Equal when the process has the same work before it, whole iterations apart."""
        return self.steps

    def keep_log(self, words: int) -> None:
        self.log.append(self.machine.layout.state.log[self.log_start : self.log_start + words].copy())


class PlEnd(Process):
    """A PL writer or reader. A job is one iteration's words, or those up to a pause in the data file."""

    actor: PlPort

    def run(self) -> Steps:
        datapath, pace, words = self.machine.datapath, self.actor.pace, self.actor.words
        self.pauses = [(beat * pace.beat_words, edges) for beat, edges in reversed(pace.pauses)]
        now = moved = first = 0
        for end in count(words, words):
            while moved < end:
                pause = self.pauses.pop()[1] if self.pauses and self.pauses[-1][0] == moved else 0
                size = (min(end, self.pauses[-1][0]) if self.pauses else end) - moved
                datapath.post(self.port, now, (0, pause, size))
                yield self.alarm.wait()
                now, moved = self.alarm.at, moved + size
                if not self.steps:
                    first = datapath.began[self.port]
                self.steps += 1
                if self.log_start >= 0:
                    self.keep_log(size)
            if self.machine.spans is not None:
                self.machine.spans.append(Span(self.port, 0, first, now + 1, 0))
            self.report(self, first)

    def position(self) -> int:
        return -1 - self.iteration * len(self.actor.pace.pauses) - self.steps if self.pauses else self.steps


class DmaChannel(Process):
    """Acquires a copy of its buffer, runs its BDs over it, releases it, and goes on to the next copy."""

    actor: Channel

    def run(self) -> Steps:
        channel, machine, port, alarm = self.actor, self.machine, self.port, self.alarm
        datapath, timing = machine.datapath, machine.layout.device.timing
        idle, hand_over = timing.chain_cycles, timing.start_cycles + 2 * timing.lock_cycles
        copies = list(zip(*machine.locks[channel.memory].of(channel.writes), machine.layout.runs[channel], strict=True))
        steps = channel.memory.fills * len(copies[0][2])
        now = first = lost = 0
        for turn in count():
            for acquire, release, jobs in copies:
                start = now + idle
                if acquire.value <= turn:
                    self.waiting = channel
                    yield acquire.wait(alarm)
                    self.waiting = None
                if (stall := acquire.opened + hand_over - start) > 0:
                    self.lock_cycles += stall
                    start += stall
                for job in jobs:
                    datapath.post(port, start, job)
                    yield alarm.wait()
                    now = alarm.at
                    if not self.steps:
                        first = datapath.began[port]
                    self.steps += 1
                    if self.log_start >= 0:
                        self.keep_log(job[2])
                    if machine.spans is not None:
                        machine.spans.append(
                            Span(port, 0, start, now, datapath.lost[port] - lost, datapath.began[port])
                        )
                        lost = datapath.lost[port]
                    start = now + idle
                release.release(now)
                if self.steps == steps:
                    self.report(self, first)


@dataclass(slots=True)
class _Buffer:
    port: KernelPort
    acquire: Iterator[tuple[Lock, int]]  # the next lock, and the value that it must exceed
    release: Iterator[Lock]
    hand_over: int


@dataclass(slots=True)
class _Call:
    acquires: list[_Buffer]
    overhead: int
    streams: Job | None
    cycles: int  # with the overhead, if it has no streams to wait for
    early: list[_Buffer]  # released as the body begins
    releases: list[_Buffer]


class KernelCore(Process):
    """Calls its kernels in turn. A call acquires its buffers, computes while it moves its streams, and releases."""

    actor: Core
    in_body = False  # of a call that has released some buffers already

    def run(self) -> Steps:
        core, machine, alarm = self.actor, self.machine, self.alarm
        calls = [self._calls(kernel) for kernel in core.kernels]
        steps = sum(kernel.calls for kernel in core.kernels)
        now = first = 0
        for turn in cycle(core.turns):
            call, start = next(calls[turn]), now
            for buffer in call.acquires:
                lock, passes = next(buffer.acquire)
                if lock.value <= passes:
                    self.waiting = buffer.port
                    yield lock.wait(alarm)
                    self.waiting, now = None, alarm.at
                if lock.opened + buffer.hand_over > start:
                    start = lock.opened + buffer.hand_over
            if call.early:
                yield alarm.wait().ring(start + call.overhead, now)
                now, self.in_body = alarm.at, True
                for buffer in call.early:
                    next(buffer.release).release(now)
            if call.streams:
                machine.datapath.post(self.port, start + call.overhead, call.streams)
                yield alarm.wait()
            else:
                yield alarm.wait().ring(start + call.cycles, now)
            now, self.in_body = alarm.at, False
            for buffer in call.releases:
                next(buffer.release).release(now)
            if machine.spans is not None:
                machine.spans.append(Span(self.port, turn, start, now, 0, start + call.overhead))
            if not self.steps:
                first = start
            self.steps += 1
            if self.steps == steps:
                self.report(self, first)

    def position(self) -> int:
        return 2 * self.steps + self.in_body

    def _calls(self, kernel: Kernel) -> Iterator[_Call]:
        """What each call does. That repeats once the asynchronous ports have all come round."""
        machine, timing = self.machine, self.machine.layout.device.timing
        buffers = []
        for port in kernel.ports:
            if port.memory:
                acquire, release = machine.locks[port.memory].of(port.output)
                buffers.append(_Buffer(port, _in_turn(acquire), cycle(release), timing.lock_cycles * port.locked))

        def plan(call: int) -> _Call:
            acquires = [b for b in buffers if b.port.used_in(call)]
            early = [b for b in acquires if not b.port.hold]
            releases = [b for b in buffers if b.port.hold and b.port.releases(call + 1) > b.port.releases(call)]
            overhead = timing.call_cycles + timing.port_cycles * sum(b.port.locked for b in acquires)
            job = machine.layout.calls[kernel].get(kernel.streams_in(call))
            return _Call(acquires, overhead, job, max(1, overhead + kernel.cycles), early, releases)

        # The first round differs where a buffer is held from one round into the next.
        calls = kernel.round
        return chain(map(plan, range(calls)), cycle(map(plan, range(calls, 2 * calls))))


def _in_turn(locks: list[Lock]) -> Iterator[tuple[Lock, int]]:
    return ((lock, passes) for passes in count() for lock in locks)


def process_for(actor: Actor, machine: Machine, report: Callable[[Process, int], None]) -> Process:
    kind = PlEnd if isinstance(actor, PlPort) else DmaChannel if isinstance(actor, Channel) else KernelCore
    return kind(actor, machine, report)
