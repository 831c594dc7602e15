"""The actors of an untimed run. Each is a generator, which goes on until it must wait."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction

from aiesim.engine.values.monitor import Monitor
from aiesim.machine.core import Core, CorePort, Step
from aiesim.machine.dma import Channel, Task
from aiesim.machine.host import HOST, HostOp, Push, SetLock
from aiesim.machine.interface import PlPort
from aiesim.machine.memory import LockOp
from aiesim.machine.packets import Packet


@dataclass(slots=True, eq=False)
class Receiver:
    """The end of a stream. It holds any number of words."""

    name: str
    words: int = 0
    packets: deque[Packet] | None = None  # at an arbiter: those that have begun to come

    def announce(self, packet: Packet) -> None:
        if self.packets is not None:
            self.packets.append(packet)


@dataclass(slots=True, eq=False)
class Sender:
    receivers: list[Receiver] = field(default_factory=list)
    left: float = math.inf  # words after which it begins no more moves

    def send(self, words: int) -> None:
        self.left -= words
        for receiver in self.receivers:
            receiver.words += words


@dataclass(slots=True)
class Shared:
    """All that the actors have in common."""

    monitor: Monitor
    locks: dict[str, int]
    grants: dict[str, deque[str]]  # those that are still to be replayed
    senders: dict[str, Sender]
    receivers: dict[str, Receiver]
    progress: int = 0  # grows with everything that anybody does

    def acquire(self, actor: str, op: LockOp) -> bool:
        value = self.locks[op.lock]
        if op.value >= 0:
            if value != op.value:
                return False
        elif value + op.value < 0:
            return False
        else:
            if grants := self.grants.get(op.lock):
                if grants[0] != actor:
                    return False
                grants.popleft()
            self.locks[op.lock] = value + op.value
        self.progress += 1
        self.monitor.acquired(actor, op)
        return True

    def release(self, actor: str, op: LockOp) -> None:
        self.locks[op.lock] += op.value
        self.monitor.released(actor, op)


class Untimed:
    """It counts BD runs, steps or iterations, and pauses when it has `done` as many as its `limit`."""

    def __init__(self, name: str, shared: Shared, in_iteration: int) -> None:
        self.name, self.shared, self.in_iteration = name, shared, in_iteration
        self.done = 0
        self.limit: float = 0
        self.starved: list[Receiver] = []  # the streams that it waits for
        self.running = self._run()

    def _run(self) -> Iterator[None]:
        raise NotImplementedError


class UntimedSource(Untimed):
    def __init__(self, port: PlPort, shared: Shared) -> None:
        super().__init__(port.name, shared, 1)
        self.port = port

    def _run(self) -> Iterator[None]:
        port, sender = self.port, self.shared.senders[self.name]
        while port.words and self.done != port.limit and sender.left > 0:
            wanted = sender.left if math.isinf(sender.left) else -(-sender.left // port.words)
            goal = min(self.limit, self.done + wanted, math.inf if port.limit is None else port.limit)
            if iterations := int(goal) - self.done:
                self.shared.monitor.sent(port, iterations * port.words)
                sender.send(iterations * port.words)
                self.done += iterations
                self.shared.progress += 1
            yield


class UntimedChannel(Untimed):
    def __init__(self, channel: Channel, shared: Shared) -> None:
        super().__init__(channel.name, shared, channel.runs)
        self.channel = channel
        self.queue: deque[tuple[Task, int | None]] = deque((task, None) for task in channel.tasks)
        self.tokens = 0
        self._counters = [0] * len(channel.bds)

    def _run(self) -> Iterator[None]:
        channel, shared = self.channel, self.shared
        while True:
            while not self.queue:
                yield
            task, pushed_at = self.queue.popleft()
            shared.progress += 1
            shared.monitor.task_begun(channel, task, pushed_at)
            yield from self._chain(task)
            self.tokens += task.token
            shared.monitor.task_ended(channel, task)
            if channel.requeued:
                self.queue.append((task, None))

    def _chain(self, task: Task) -> Iterator[None]:
        channel, shared, name, counters = self.channel, self.shared, self.name, self._counters
        receiver, sender = shared.receivers[name], shared.senders[name]
        for place in channel.chain(task):
            bd = channel.bds[place]
            addressing, words = bd.addressing, bd.words
            while self.done >= self.limit:
                yield
            while bd.acquire and not shared.acquire(name, bd.acquire):
                yield
            if channel.writes:
                while receiver.words < words:
                    self.starved = [receiver]
                    yield
                    self.starved = []
                receiver.words -= words
            else:
                while words and sender.left <= 0:
                    yield
                sender.send(words)
                if bd.packet_id is not None:
                    for each in sender.receivers:
                        each.announce(Packet(bd.packet_id, words))
            counter = counters[place]
            counters[place] = (counter + 1) % addressing.iteration_wrap
            shared.monitor.transferred(channel, place, addressing.base + counter * addressing.iteration_step)
            if bd.release:
                shared.release(name, bd.release)
            self.done += 1
            shared.progress += 1


class UntimedCore(Untimed):
    """A step moves its words at once, when all that it reads has come. If it is `hurried`, it moves what it can."""

    def __init__(self, core: Core, shared: Shared) -> None:
        super().__init__(core.name, shared, core.steps)
        self.core, self.hurried = core, False
        self._ports = {port.name: port for port in core.ports}
        self._uses = dict.fromkeys(self._ports, 0)

    def _run(self) -> Iterator[None]:
        core, shared, name = self.core, self.shared, self.name
        for step in core.program.steps():
            while self.done >= self.limit:
                yield
            for acquire in step.acquires:
                while not shared.acquire(name, acquire):
                    yield
            if step.enters:
                shared.monitor.entered(core, step)
            if step.touches:
                shared.monitor.touched(core, step)
            streams, written = [], []
            for move in step.moves:
                port = self._ports[move.port]
                if port.kind != "buffer":
                    streams.append((port, move.words))
                elif port.output:
                    written.append(port)
                else:
                    self._use(step, port)
            if streams:
                yield from self._stream(step, [(port, words) for port, words in streams if words])
            for port in written:
                self._use(step, port)
            for release in step.releases:
                shared.release(name, release)
            self.done += 1
            shared.progress += 1

    def _use(self, step: Step, port: CorePort) -> None:
        first, copies = self._uses[port.name], len(port.buffers)
        self._uses[port.name] = (first + 1) % copies
        seen = (port.buffers * 2)[first : first + port.window]
        self.shared.monitor.moved(self.core, step, port, port.words, seen)

    def _stream(self, step: Step, moves: list[tuple[CorePort, int]]) -> Iterator[None]:
        shared = self.shared
        reads = [(port, words, shared.receivers[port.name]) for port, words in moves if not port.output]
        writes = [(port, words, shared.senders[port.name]) for port, words in moves if port.output]
        while writes and all(sender.left <= 0 for _, _, sender in writes):
            yield
        moved = {port.name: 0 for port, _ in moves}
        while True:
            self.starved = [end for port, words, end in reads if moved[port.name] + end.words < words]
            if self.hurried or not self.starved:
                self.hurried, share = False, Fraction(1) if self.starved else 1
                for port, words, receiver in reads:
                    receiver.words -= self._move(step, port, min(words, moved[port.name] + receiver.words), moved)
                    if self.starved:
                        share = min(share, Fraction(moved[port.name], words))
                for port, words, sender in writes:
                    sender.send(self._move(step, port, int(words * share), moved))
                if not self.starved:
                    return
            yield

    def _move(self, step: Step, port: CorePort, goal: int, moved: dict[str, int]) -> int:
        words, moved[port.name] = goal - moved[port.name], goal
        if words:
            self.shared.progress += 1
            self.shared.monitor.moved(self.core, step, port, words, ())
        return words


class UntimedHost(Untimed):
    def __init__(
        self, sequence: tuple[HostOp, ...], channels: dict[str, UntimedChannel], depth: int, shared: Shared
    ) -> None:
        super().__init__(HOST, shared, 0)
        self.sequence, self.channels, self.depth = sequence, channels, depth

    def _run(self) -> Iterator[None]:
        for place, op in enumerate(self.sequence):
            yield from self._do(place, op)

    def _do(self, place: int, op: HostOp) -> Iterator[None]:
        if isinstance(op, SetLock):
            self.shared.locks[op.lock] = op.value
        elif isinstance(op, Push):
            while len(self.channels[op.channel].queue) >= self.depth:
                yield
            self.channels[op.channel].queue.append((op.task, place))
        else:
            while not self.channels[op.channel].tokens:
                yield
            self.channels[op.channel].tokens -= 1
        self.shared.monitor.host_did(place, op)
        self.shared.progress += 1
