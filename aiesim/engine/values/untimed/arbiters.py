"""The arbiters of packet routes, in an untimed run."""

from collections import deque
from collections.abc import Iterator
from itertools import cycle

from aiesim.engine.values.untimed.actors import Receiver, Shared, Untimed
from aiesim.engine.values.untimed.lap_lengths import arbiter_lap
from aiesim.machine.core import CorePort
from aiesim.machine.interface import PlPort
from aiesim.machine.packets import Arbiter, Packet
from aiesim.machine.program import Machine


class UntimedArbiter(Untimed):
    """It grants as was recorded, and after that round robin. It counts packets.

    An input may run ahead of the others. What it sends after the iterations that were asked for waits until they have
    all come that far, so that those iterations' output is made of their own input.
    """

    def __init__(self, arbiter: Arbiter, machine: Machine, shared: Shared) -> None:
        super().__init__(arbiter.name, shared, len(arbiter_lap(arbiter, machine) or ()))
        self.arbiter, self.machine = arbiter, machine
        self.inputs = {route.source: Receiver(arbiter.name, packets=deque()) for route in arbiter.inputs}
        self.branches: list[Receiver] = []

    def _run(self) -> Iterator[None]:
        arbiter, shared, sources = self.arbiter, self.shared, deque(self.inputs)
        coming = {source: self._packets(source) for source in sources}
        grants = shared.grants.get(self.name, deque()) if arbiter.chooses else deque()
        iterations = self.machine.graph_of[self.name].iterations if arbiter.chooses else 0
        due = {source: words * iterations for source, words in zip(sources, arbiter.input_words, strict=False)}
        while True:
            while self.done >= self.limit:
                yield
            due = {source: words for source, words in due.items() if words > 0}
            while due and grants and grants[0] not in due:
                grants.popleft()
            waiting = [source for source in sources if source in due or not due]
            allowed = [grants[0]] if grants else [sources[0]] if arbiter.ordered else waiting
            source = next((source for source in allowed if self.inputs[source].words), None)
            if source is None:
                self.starved = [self.inputs[source] for source in allowed]
                yield
                continue
            if grants:
                grants.popleft()
            sources.rotate(-1 - sources.index(source))
            packet = next(coming[source])
            self.within_step = True
            yield from self._forward(source, packet)
            self.within_step = False
            due[source] = due.get(source, 0) - packet.words
            self.done += 1

    def _packets(self, source: str) -> Iterator[Packet]:
        end, announced = self.machine.end[source], self.inputs[source].packets
        assert announced is not None
        return cycle(end.packets) if isinstance(end, PlPort | CorePort) else iter(announced.popleft, None)

    def _forward(self, source: str, packet: Packet) -> Iterator[None]:
        receiver, moved = self.inputs[source], 0
        outputs = zip(self.arbiter.outputs, self.branches, strict=True)
        taking = [(branch, target) for branch, target in outputs if packet.id in branch.ids]
        for _, target in taking:
            target.announce(packet)
        while moved < packet.words:
            while not receiver.words:
                self.starved = [receiver]
                yield
            words = min(receiver.words, packet.words - moved)
            receiver.words -= words
            for branch, target in taking:
                target.words += words - (branch.drop_header and not moved)
            branches = [branch for branch, _ in taking]
            self.shared.monitor.forwarded(self.arbiter, source, words, branches, None if moved else packet)
            self.shared.progress += 1
            moved += words
