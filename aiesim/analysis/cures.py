"""Finds, by experiment, what clears a deadlock."""

from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass, replace

from aiesim.analysis.experiments import Change, what_if, with_copies
from aiesim.analysis.waits import Room, circle
from aiesim.device.model import Device
from aiesim.engine.observation import Stuck
from aiesim.engine.steady import Bound
from aiesim.mapping.program import Channel, Graph, Island, Link, Memory
from aiesim.mapping.streams import MAX_FIFO_WORDS

_FEW = Bound(words=0, fewest=4, most=4, patience=1)  # a balanced graph that gets this far has come round to its start
_MAX_COPIES = 4096
_MOST_SUGGESTED = 16  # copies of a shared buffer: more would take most of a pool of BDs


@dataclass(frozen=True)
class Cure:
    """Each part of it has been tried. Rooms are given by their place in `rooms(graph)`, so like graphs can share it."""

    places: dict[int, int]  # the fewest extra words or copies with which the graph runs; empty if no room is enough
    own_ports: bool = False  # it also runs with a read port for each consumer of the broadcasts among them
    more_copies: bool = False  # it also runs with more copies of the buffers that those streams lead into

    def extras(self, graph: Graph) -> dict[Room, int]:
        rooms = _rooms(graph)
        return {rooms[place]: extra for place, extra in self.places.items()}


def _rooms(graph: Graph) -> list[Room]:
    return [*graph.links, *graph.memories]


def find_cure(graph: Graph, stuck: Stuck, device: Device) -> Cure:
    extras = _clearing_room(graph, stuck, device)
    if not extras:
        return Cure({})
    places = {place: extras[room] for place, room in enumerate(_rooms(graph)) if room in extras}
    ports, copies = _own_ports(graph, extras, device), _more_copies(extras)
    return Cure(places, *(bool(changes) and not _stuck_with(graph, device, changes) for changes in (ports, copies)))


def _stuck_with(graph: Graph, device: Device, changes: list[Change]) -> Stuck | None:
    return what_if([Island([graph])], device, changes, _FEW)[0].graphs[0].stuck


def _clearing_room(graph: Graph, stuck: Stuck, device: Device) -> dict[Room, int]:
    def stuck_with(extras: dict[Room, int]) -> Stuck | None:
        return _stuck_with(graph, device, [change for entry in extras.items() for change in _enlarged(*entry)])

    words, siblings = graph.port_words(), dict[object, list[Link]]()
    for link in graph.links:
        siblings.setdefault(link.producer, []).append(link)
    extras: dict[Room, int] = {}
    still: Stuck | None = stuck
    while still:
        rooms = [wait.room for wait in circle(graph, still) if wait.room and wait.room not in extras]
        if not rooms:
            return {}
        for room in rooms:
            if isinstance(room, Memory):
                extras[room] = min(2 * room.fills, _MAX_COPIES)
                continue
            for link in siblings[room.producer]:  # where one branch of a broadcast is full, the next often is too
                extras[link] = min(2 * words[link.consumer], MAX_FIFO_WORDS - link.capacity)
        still = stuck_with(extras)
    last = 0
    # The last to be shrunk keeps what is needed, so that is a shared buffer's stream where there is a choice.
    for room, most in sorted(extras.items(), key=lambda entry: _into_shared_buffer(entry[0])):

        def runs(extra: int, room: Room = room) -> bool:
            return not stuck_with(extras | {room: extra})

        if runs(0):
            extras[room] = 0
        elif 0 < last <= most and runs(last) and not runs(last - 1):  # branches are often alike
            extras[room] = last
        else:
            extras[room] = last = bisect_left(range(most), True, 1, key=runs)
    return {room: extra for room, extra in extras.items() if extra}


def _into_shared_buffer(room: Room) -> bool:
    return isinstance(room, Link) and isinstance(room.consumer, Channel) and room.consumer.memory.tile != "compute"


def _enlarged(room: Room, extra: int) -> list[Change]:
    if isinstance(room, Link):
        return [(room, "capacity", room.capacity + extra)]
    return with_copies(room, room.copies + extra)


def blocks_needed(room: Room, extra: int) -> tuple[Memory, int] | None:
    """The buffer that a stream leads into, and the copies with which it would hold what the FIFO must."""
    if isinstance(room, Memory):
        return room, room.copies + extra
    if not isinstance(channel := room.consumer, Channel):
        return None
    return channel.memory, channel.memory.copies + -(-(room.fifo_words + extra) // channel.transfer.words)


def _more_copies(extras: dict[Room, int]) -> list[Change]:
    """A kernel's buffer has two copies at most."""
    changes = []
    for room, extra in extras.items():
        memory, copies = blocks_needed(room, extra) or (None, 0)
        if not memory or not memory.locked or copies > (2 if memory.tile == "compute" else _MOST_SUGGESTED):
            return []
        changes += with_copies(memory, copies)
    return changes


def broadcasts(graph: Graph, extras: dict[Room, int]) -> list[Channel]:
    """The read ports of shared buffers that feed these streams and others too."""
    branches = Counter(link.producer for link in graph.links)
    ports = dict.fromkeys(room.producer for room in extras if isinstance(room, Link))
    return [port for port in ports if isinstance(port, Channel) and port.memory.tile == "memory" and branches[port] > 1]


def _own_ports(graph: Graph, extras: dict[Room, int], device: Device) -> list[Change]:
    changes: list[Change] = []
    added: list[Channel] = []
    for port in broadcasts(graph, extras):
        for link in [link for link in graph.links if link.producer is port][1:]:
            added.append(replace(port))
            changes.append((link, "producer", added[-1]))
    for memory in dict.fromkeys(channel.memory for channel in added):
        readers = [*memory.readers, *(channel for channel in added if channel.memory is memory)]
        if len(readers) > device.memory.channels:
            return []
        changes.append((memory, "readers", readers))
    return changes and [*changes, (graph, "channels", [*graph.channels, *added])]
