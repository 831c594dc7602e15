"""The parts of a machine program that belong to one graph, and the places at which its words can be observed."""

from dataclasses import replace
from functools import cached_property
from itertools import cycle, islice
from typing import Literal, NamedTuple

from aiesim.device.dtypes import DType
from aiesim.machine.core import Core, CorePort, Routine
from aiesim.machine.dma import Channel
from aiesim.machine.host import HOST
from aiesim.machine.interface import Endpoint
from aiesim.machine.memory import TileBuffer
from aiesim.machine.program import Graph, Machine
from aiesim.machine.routes import Route


class Place(NamedTuple):
    """The stream of a PL port or a DMA channel, a port of a core, or the host's side of an external buffer.

    A channel's stream lies before its write pattern, and after its read pattern. A buffer, by its label, is a
    place only on the way between others. Where packets pass, a place has their data, and only a sink's
    `packets` have their headers too.
    """

    kind: Literal["stream", "port", "host", "buffer", "packets"]
    name: str


def endpoint_place(endpoint: Endpoint) -> Place:
    return Place("host" if endpoint.buffers else "stream", endpoint.name)


def _without_headers(routine: Routine) -> Routine:
    """Its code sees only the data of the packets that it sends."""

    def port(old: CorePort) -> CorePort:
        whole = sum(packet.words for packet in old.packets)
        return replace(old, words=old.words - old.words // whole * len(old.packets), packets=()) if whole else old

    sends = any(each.packets for each in routine.ports)
    return replace(routine, ports=tuple(map(port, routine.ports))) if sends else routine


class GraphParts:
    def __init__(self, machine: Machine, graph: Graph) -> None:
        self.machine, self.graph = machine, graph
        self.actors = [machine.actor[name] for name in graph.actors if name != HOST]
        self.channels = [actor for actor in self.actors if isinstance(actor, Channel)]
        self.cores = [actor for actor in self.actors if isinstance(actor, Core)]
        self.routines = [_without_headers(routine) for core in self.cores for routine in core.routines]
        self.ports = {port.name: port for routine in self.routines for port in routine.ports}
        self.routine_of = {port.name: routine for routine in self.routines for port in routine.ports}
        self.endpoints = {endpoint_place(endpoint): endpoint for endpoint in graph.endpoints}

    @cached_property
    def buffers(self) -> list[TileBuffer]:
        names = [bd.buffer for channel in self.channels for bd in channel.bds if bd.addressing.length]
        names += [buffer for port in self.ports.values() for buffer in port.buffers]
        names += [buffer for endpoint in self.graph.endpoints for buffer in endpoint.buffers]
        return [self.machine.buffer[name] for name in dict.fromkeys(names)]

    @cached_property
    def links(self) -> list[Route]:
        actors = set(self.graph.actors)
        return [link for link in self.machine.links if self.machine.owner[link.source] in actors]

    @cached_property
    def routes(self) -> list[Route]:
        actors = set(self.graph.actors)
        return [route for route in self.machine.routes if self.machine.owner[route.source] in actors]

    @cached_property
    def places(self) -> dict[str, Place]:
        """By name. A kernel's port goes before the DMA channel that serves it."""
        streams = (Place("stream", channel.name) for channel in self.channels)
        ports = (Place("port", name) for name in self.ports)
        return {place.name: place for place in (*streams, *ports, *self.endpoints)}

    def end_place(self, end: str) -> Place:
        """That of a route's source or target."""
        return Place("port" if isinstance(self.machine.end[end], CorePort) else "stream", end)

    def dtype_at(self, place: Place) -> DType:
        if place in self.endpoints:
            return self.endpoints[place].dtype
        if place.kind == "port":
            return self.ports[place.name].dtype
        channel = self.machine.actor[place.name]
        assert isinstance(channel, Channel)
        return self.machine.buffer[channel.bds[0].buffer].dtype

    def words_at(self, place: Place) -> int:
        """In one iteration."""
        if place in self.endpoints:
            return self.endpoints[place].words
        if place.kind == "packets":
            return self.machine.words(place.name)
        if place.kind == "stream":
            return self.machine.words(place.name) - self._headers_sent(place.name)
        return self.ports[place.name].words * self.ports[place.name].uses

    def _headers_sent(self, name: str) -> int:
        """By a channel to an arbiter, in one iteration."""
        channel = self.machine.actor[name]
        if not isinstance(channel, Channel) or all(r.packet_id is None for r in self.routes if r.source == name):
            return 0
        places = (place for task in cycle(channel.tasks) for place in channel.chain(task))
        return sum(channel.bds[place].packet_id is not None for place in islice(places, channel.runs))
