"""Explains a deadlock as a chain of waits, and finds the room that clears it."""

from bisect import bisect_left
from dataclasses import dataclass

from aiesim.analysis.experiments import Change, what_if, with_copies
from aiesim.analysis.phrases import plural
from aiesim.analysis.result import Check
from aiesim.device.dtypes import WORD_BYTES
from aiesim.device.model import Device
from aiesim.engine.observation import Stuck
from aiesim.engine.steady import Bound
from aiesim.mapping.program import Actor, Channel, Core, Graph, Island, KernelPort, Link, Memory, StreamEnd
from aiesim.mapping.streams import MAX_FIFO_WORDS

Room = Link | Memory  # a stream, or the buffer between two kernels
_FEW = Bound(words=0, fewest=4, most=4, patience=1)  # a balanced graph that gets this far has come round to its start
_MAX_COPIES = 4096


@dataclass(frozen=True)
class _Wait:
    name: str
    because: str
    blocker: Actor
    room: Room | None = None  # what would end the wait, if it were larger


class _Waits:
    def __init__(self, graph: Graph, stuck: Stuck) -> None:
        self.graph, self.stuck = graph, stuck
        self.place = {actor: number for number, actor in enumerate(graph.actors)}
        self.owner: dict[StreamEnd, Actor] = {end: end for end in [*graph.pl_ports, *graph.channels]}
        self.released: dict[StreamEnd, int] = {c: stuck.released[self.place[c]] for c in graph.channels}
        self.calling: dict[Actor, str] = {}
        for core in graph.cores:
            iterations, steps = stuck.steps[self.place[core]]
            for number, kernel in enumerate(core.kernels):
                calls = iterations * kernel.calls + (
                    core.turns[:steps].count(number) if len(core.kernels) > 1 else steps
                )
                self.owner |= dict.fromkeys(kernel.ports, core)
                self.released |= {port: max(0, port.uses(calls - port.hold + 1)) for port in kernel.ports}
                if core.turns[steps % len(core.turns)] == number:
                    self.calling[core] = f"{kernel.name}, in call {calls + 1},"

    def cycle(self) -> list[_Wait]:
        """Every actor waits for another, so following the waits from anywhere leads into a circle."""
        actor: Actor = (self.graph.cores or self.graph.actors)[0]
        waits: dict[Actor, _Wait] = {}
        while actor not in waits:
            waits[actor] = self._wait(actor)
            actor = waits[actor].blocker
        return list(waits.values())[list(waits).index(actor) :]

    def _wait(self, actor: Actor) -> _Wait:
        stuck, waiting = self.stuck, self.stuck.waiting[self.place[actor]]
        if waiting is not None:
            ports = [p for kernel in actor.kernels for p in kernel.ports] if isinstance(actor, Core) else [actor]
            return self._lock_wait(actor, ports[waiting])
        name = self.calling.get(actor, actor.name)
        for number in stuck.full:
            if self.owner[(link := self.graph.links[number]).producer] is actor:
                words = f"{stuck.sent[number] - stuck.taken[number]:,} of {link.capacity:,} words"
                because = f"the stream from {link.producer.name} to {link.consumer.name} is full ({words})"
                return _Wait(name, because, self.owner[link.consumer], link)
        number = next(n for n in stuck.starved if self.owner[self.graph.links[n].consumer] is actor)
        link = self.graph.links[number]
        words = plural(stuck.sent[number], "word")
        because = f"the stream from {link.producer.name} to {link.consumer.name} is empty, after {words}"
        return _Wait(name, because, self.owner[link.producer])

    def _lock_wait(self, actor: Actor, port: StreamEnd) -> _Wait:
        assert isinstance(port, Channel | KernelPort) and port.memory
        memory, name = port.memory, self.calling.get(actor, actor.name)
        writes = port in memory.writers
        other = min(memory.readers if writes else memory.writers, key=self.released.__getitem__)
        blocker = self.owner[other]
        who = other.name.partition(".")[0] if isinstance(other, KernelPort) else other.name
        if isinstance(blocker, Core) and not self.calling[blocker].startswith(f"{who},"):
            who += ", which waits for its turn on the core,"
        if isinstance(other, Channel) and other.name == memory.name:
            who = "its DMA channel"
        if not writes:
            filled = plural(self.released[other], "block")
            return _Wait(name, f"{port.name} has no block to read: {who} has written {filled}", blocker)
        full = f"{self.released[port] - self.released[other]} of {plural(memory.copies, 'block')}"
        because = f"the buffer of {port.name} is full ({full}), and {who} has not released it"
        between_kernels = isinstance(port, KernelPort) and isinstance(other, KernelPort)
        return _Wait(name, because, blocker, memory if between_kernels else None)


def _enlarged(extras: dict[Room, int]) -> list[Change]:
    changes: list[Change] = []
    for room, extra in extras.items():
        changes += (
            [(room, "capacity", room.capacity + extra)]
            if isinstance(room, Link)
            else with_copies(room, room.copies + extra)
        )
    return changes


def clearing_room(graph: Graph, stuck: Stuck, device: Device) -> dict[Room, int]:
    """The fewest extra words or copies with which the graph runs. Empty if no room is enough."""

    def stuck_with(extras: dict[Room, int]) -> Stuck | None:
        return what_if([Island([graph])], device, _enlarged(extras), _FEW)[0].graphs[0].stuck

    words = graph.port_words()
    extras: dict[Room, int] = {}
    still: Stuck | None = stuck
    while still:
        rooms = [wait.room for wait in _Waits(graph, still).cycle() if wait.room and wait.room not in extras]
        if not rooms:
            return {}
        for room in rooms:
            if isinstance(room, Link):
                extras[room] = min(2 * words[room.consumer], MAX_FIFO_WORDS - room.capacity)
            else:
                extras[room] = min(2 * room.fills, _MAX_COPIES)
        still = stuck_with(extras)
    for room in extras:
        extras[room] = bisect_left(range(extras[room]), True, key=lambda n: not stuck_with(extras | {room: n}))
    return {room: extra for room, extra in extras.items() if extra}


def explain(graph: Graph, stuck: Stuck, extras: dict[Room, int]) -> tuple[Check, list[str]]:
    """The failed check, and the names on its chain."""
    chain = _Waits(graph, stuck).cycle()
    lines = [f"deadlock: no word moves after cycle {stuck.cycle:,}."]
    lines += [f"{step}. {wait.name} is blocked because {wait.because}." for step, wait in enumerate(chain, 1)]
    lines += [_shortage(room, extra) for room, extra in extras.items()]
    lines.append(_fix(graph, extras, any(wait.room for wait in chain)))
    names = list(dict.fromkeys(wait.name.partition(",")[0] for wait in chain))
    return Check("deadlock", names[0], False, "\n".join(lines)), names


def _shortage(room: Room, extra: int) -> str:
    if isinstance(room, Memory):
        memory, name, block, more = room, room.readers[0].name, room.words, extra
    elif isinstance(room.consumer, Channel):
        memory, name, block = room.consumer.memory, room.consumer.name, room.consumer.transfer.words
        more = max(1, round((room.capacity + extra) / block))
    else:
        return f"{room.consumer.name} needs {room.capacity + extra:,}, holds {room.capacity:,} (words)."
    samples = block * WORD_BYTES // memory.dtype.bytes
    return f"{name} needs {memory.copies + more}, holds {memory.copies} (blocks of {samples:,} samples)."


def _fix(graph: Graph, extras: dict[Room, int], anything_full: bool) -> str:
    if not extras and anything_full:
        return "No FIFO within the limit clears it. Let the waiting port be used at a later call, or add a buffer."
    if not extras:
        return "No FIFO clears it, because the loop has no data to start with. Give its input a later at_call."
    depths = [
        f"fifo_depth: {room.fifo_words + extra} from {room.producer.name} to {room.consumer.name}"
        if isinstance(room, Link)
        else f"fifo_depth: {extra * room.words} from {room.writers[0].name} to {room.readers[0].name}"
        for room, extra in extras.items()
    ]
    producers = [link.producer for link in graph.links]
    for room in extras:
        if isinstance(room, Link) and isinstance(port := room.producer, Channel):
            if port.memory.tile != "compute" and producers.count(port) > 1:
                fix = f"Give each kernel its own read port of {port.memory.name}, instead of the broadcast"
                return f"{fix} from {port.name}; or set {' and '.join(depths)}."
    return f"Set {' and '.join(depths)}."
