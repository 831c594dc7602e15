"""The actors of an untimed run. Each is a generator, which goes on until it must wait."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field

from aiesim.engine.values.untimed.monitor import Monitor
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
    sent: int = 0

    def send(self, words: int) -> None:
        self.sent += words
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
    ends: list[Receiver] = field(default_factory=list)  # those, and the inputs of arbiters
    progress: int = 0  # grows with everything that anybody does
    most_words: float = math.inf  # of a BD that move at once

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
        self.within_step = False  # it waits, and has moved some of the next step's words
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
        unit = port.words if port.packets else 1  # what it sends whole
        while port.words:
            if (words := min(self.limit * port.words - sender.sent, sender.left)) > 0:
                words = math.ceil(words / unit) * unit
                self.shared.monitor.sent(port, words)
                sender.send(words)
                self.done = sender.sent // port.words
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
        channel, shared, name = self.channel, self.shared, self.name
        for place in channel.chain(task):
            bd = channel.bds[place]
            words = bd.words
            while self.done >= self.limit:
                yield
            while bd.acquire and not shared.acquire(name, bd.acquire):
                yield
            base = self._next_base(place)
            if words > shared.most_words and bd.packet_id is None:
                yield from self._in_parts(place, base, words)
            else:
                while words and not self._try_move(words):
                    yield
                if bd.packet_id is not None:
                    for each in shared.senders[name].receivers:
                        each.announce(Packet(bd.packet_id, words))
                shared.monitor.transferred(channel, place, base)
            if bd.release:
                shared.release(name, bd.release)
            self.done += 1
            shared.progress += 1

    def _next_base(self, place: int) -> int:
        """The first address of a BD's next run. Its iteration counter moves on."""
        addressing, counter = self.channel.bds[place].addressing, self._counters[place]
        self._counters[place] = (counter + 1) % addressing.iteration_wrap
        return addressing.base + counter * addressing.iteration_step

    def _in_parts(self, place: int, base: int, words: int) -> Iterator[None]:
        channel, shared = self.channel, self.shared
        for start in range(0, words, int(shared.most_words)):
            part = range(start, min(words, start + int(shared.most_words)))
            while not self._try_move(len(part)):
                yield
            shared.monitor.transferred_part(channel, place, base, part)
            shared.progress += 1

    def _try_move(self, words: int) -> bool:
        """Moves all the words if it can, and else none."""
        if self.channel.writes:
            receiver = self.shared.receivers[self.name]
            if receiver.words < words:
                self.starved = [receiver]
                return False
            receiver.words, self.starved = receiver.words - words, []
        elif (sender := self.shared.senders[self.name]).left > 0:
            sender.send(words)
        else:
            return False
        return True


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
