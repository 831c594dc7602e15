"""The words on a graph's streams, and the observers that watch them pass."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import partial

from aiesim.engine.values.parts import GraphParts, Place
from aiesim.engine.values.words import Observer, Outlet, Queue, Words
from aiesim.machine.interface import PlPort
from aiesim.machine.packets import Arbiter


class Streams:
    def __init__(self, parts: GraphParts, observers: Mapping[Place, Sequence[Observer]]) -> None:
        self.outlets: dict[Place, Outlet] = defaultdict(Outlet)
        self.sending: dict[str, Outlet] = defaultdict(Outlet)  # by a route's source
        self.arriving: dict[str, Queue] = {}  # by its target
        self.branches: dict[tuple[str, str], Outlet] = {}  # by an arbiter and the target
        self.arbitrated: dict[tuple[str, str], Queue] = {}  # by the source and an arbiter
        self.observed: Counter[Place] = Counter(dict.fromkeys(observers, 0))  # words
        for link in parts.links:
            source, target = parts.machine.end[link.source], parts.machine.end[link.target]
            if isinstance(source, Arbiter):
                outlet = self.branches[link.source, link.target] = Outlet()
            else:
                outlet = self.outlets[parts.end_place(link.source)] = self.sending[link.source]
            if isinstance(target, Arbiter):
                self.arbitrated[link.source, link.target] = _queue(outlet)
                continue
            self.outlets[parts.end_place(link.target)] = outlet
            if not isinstance(target, PlPort):
                self.arriving[link.target] = _queue(outlet)
        self.switched = {source for source, _ in self.arbitrated}  # all that send to an arbiter
        for place, own in observers.items():
            self.outlets[place].observers += [*own, partial(self._count, place)]

    def _all(self) -> list[Outlet]:
        return [*self.sending.values(), *self.branches.values(), *self.outlets.values()]

    def flush(self) -> None:
        for outlet in self._all():
            outlet.flush()

    def discard(self) -> None:
        """Of all that has been sent since the last flush."""
        for outlet in self._all():
            outlet.pieces = []

    def _count(self, place: Place, words: Words) -> None:
        self.observed[place] += words.length


def _queue(outlet: Outlet) -> Queue:
    queue = Queue(outlet.flush)
    outlet.queues.append(queue)
    return queue
