"""Who waits for whom in a deadlocked graph."""

from dataclasses import dataclass

from aiesim.engine.observation import Stuck
from aiesim.mapping.program import Actor, Channel, Core, Graph, KernelPort, Link, Memory, StreamEnd
from aiesim.phrases import plural
from aiesim.scenario.ports import node_of

Room = Link | Memory  # a stream, or the buffer between two kernels


@dataclass(frozen=True)
class Wait:
    name: str
    because: str
    blocker: Actor
    room: Room | None = None  # what would end the wait, if it were larger
    full_cascade: bool = False


def _named(link: Link) -> str:
    return f"the {'cascade' if link.cascade else 'stream'} from {link.producer.name} to {link.consumer.name}"


class _Waits:
    def __init__(self, graph: Graph, stuck: Stuck) -> None:
        self.graph, self.stuck = graph, stuck
        self.place = {actor: number for number, actor in enumerate(graph.actors)}
        self.owner = graph.owners()
        self.released: dict[StreamEnd, int] = {c: stuck.released[self.place[c]] for c in graph.channels}
        self.calling: dict[Actor, str] = {}
        for core in graph.cores:
            iterations, steps = stuck.steps[self.place[core]]
            for number, kernel in enumerate(core.kernels):
                calls = iterations * kernel.calls + (
                    core.turns[:steps].count(number) if len(core.kernels) > 1 else steps
                )
                its_turn = core.turns[steps % len(core.turns)] == number
                in_body = its_turn and stuck.waiting[self.place[core]] is None
                self.released |= {port: port.releases(calls + (in_body and not port.hold)) for port in kernel.ports}
                if its_turn:
                    self.calling[core] = f"{kernel.name}, in call {calls + 1},"

    def cycle(self) -> list[Wait]:
        """Every actor waits for another, so following the waits from anywhere leads into a circle."""
        actor: Actor = (self.graph.cores or self.graph.actors)[0]
        waits: dict[Actor, Wait] = {}
        while actor not in waits:
            waits[actor] = self._wait(actor)
            actor = waits[actor].blocker
        return list(waits.values())[list(waits).index(actor) :]

    def _wait(self, actor: Actor) -> Wait:
        stuck, waiting = self.stuck, self.stuck.waiting[self.place[actor]]
        if waiting is not None:
            ports = [p for kernel in actor.kernels for p in kernel.ports] if isinstance(actor, Core) else [actor]
            return self._lock_wait(actor, ports[waiting])
        name = self.calling.get(actor, actor.name)
        for number in stuck.full:
            if self.owner[(link := self.graph.links[number]).producer] is actor:
                words = f"{stuck.sent[number] - stuck.taken[number]:,} of {link.capacity:,} words"
                because = f"{_named(link)} is full ({words})"
                return Wait(name, because, self.owner[link.consumer], None if link.cascade else link, link.cascade)
        number = next(n for n in stuck.starved if self.owner[self.graph.links[n].consumer] is actor)
        link = self.graph.links[number]
        words = plural(stuck.sent[number], "word")
        because = f"{_named(link)} is empty, after {words}"
        return Wait(name, because, self.owner[link.producer])

    def _lock_wait(self, actor: Actor, port: StreamEnd) -> Wait:
        assert isinstance(port, Channel | KernelPort) and port.memory
        memory, name = port.memory, self.calling.get(actor, actor.name)
        writes = port in memory.writers
        opposite = memory.readers if writes else memory.writers
        other = min(opposite or memory.readers or memory.writers, key=self.released.__getitem__)
        blocker = self.owner[other]
        if not opposite:
            because = f"the host cannot {'empty' if writes else 'refill'} {memory.name} until {other.name} is done"
            return Wait(name, because, blocker)
        who = node_of(other.name) if isinstance(other, KernelPort) else other.name
        if isinstance(blocker, Core) and not self.calling[blocker].startswith(f"{who},"):
            who += ", which waits for its turn on the core,"
        if isinstance(other, Channel) and other.name == memory.name:
            who = "its DMA channel"
        if not writes:
            filled = plural(self.released[other], "block")
            return Wait(name, f"{port.name} has no block to read: {who} has written {filled}", blocker)
        full = f"{self.released[port] - self.released[other]} of {plural(memory.copies, 'block')}"
        buffer = f"the buffer of {port.name}" if memory.tile == "compute" else memory.name
        because = f"{buffer} is full ({full}), and {who} has not released it"
        between_kernels = isinstance(port, KernelPort) and isinstance(other, KernelPort)
        return Wait(name, because, blocker, memory if between_kernels else None)


def circle(graph: Graph, stuck: Stuck) -> list[Wait]:
    return _Waits(graph, stuck).cycle()
