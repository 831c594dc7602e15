"""What lies upstream of a port."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Literal

import rustworkx

from aiesim.engine.values.parts import GraphParts, Place, endpoint_place
from aiesim.machine.interface import Endpoint
from aiesim.machine.program import Machine

Through = Literal["none", "origins", "all"]  # which of a kernel's inputs count as feeding its outputs
_CROSSED: dict[Through, tuple[Through, ...]] = {
    "none": ("none",),
    "origins": ("none", "origins"),
    "all": ("none", "origins", "all"),
}


class Feeding:
    """Which place of one graph feeds which. All the copies of a buffer are one place."""

    def __init__(self, parts: GraphParts) -> None:
        self.parts = parts
        self._graph: rustworkx.PyDiGraph[Place, tuple[Place, Through]] = rustworkx.PyDiGraph()
        self._nodes: dict[Place, int] = {}
        for earlier, later, through in dict.fromkeys(self._edges()):
            self._graph.add_edge(self._node(later), self._node(earlier), (later, through))

    def of(self, place: Place, through: Through, stop_at: Place | None = None) -> list[Place]:
        """The place itself and all that feeds it, the nearest first."""

        def length(edge: tuple[Place, Through]) -> float:
            return 1 if edge[1] in _CROSSED[through] and edge[0] != stop_at else math.inf

        lengths = rustworkx.dijkstra_shortest_path_lengths(self._graph, self._node(place), length)
        nearest = sorted((length, node) for node, length in lengths.items() if length < math.inf)
        return [place, *(self._graph[node] for _, node in nearest)]

    def before(self, place: Place, through: Through) -> list[Place]:
        edges = self._graph.out_edges(self._node(place))
        return [self._graph[node] for _, node, (_, kind) in edges if kind in _CROSSED[through]]

    def after(self, place: Place, through: Through) -> list[Place]:
        edges = self._graph.in_edges(self._node(place))
        return [later for _, _, (later, kind) in edges if kind in _CROSSED[through]]

    def sources(self, place: Place, through: Through = "all") -> list[Endpoint]:
        feeding = set(self.of(place, through))
        return [end for at, end in self.parts.endpoints.items() if end.sends and at in feeding]

    def _node(self, place: Place) -> int:
        if place not in self._nodes:
            self._nodes[place] = self._graph.add_node(place)
        return self._nodes[place]

    def _edges(self) -> Iterator[tuple[Place, Place, Through]]:
        parts = self.parts

        def stored(place: Place, buffer: str, writes: bool) -> tuple[Place, Place, Through]:
            memory = Place("buffer", parts.machine.buffer[buffer].label)
            return (place, memory, "none") if writes else (memory, place, "none")

        yield from ((parts.end_place(route.source), parts.end_place(route.target), "none") for route in parts.routes)
        for channel in parts.channels:
            buffers = dict.fromkeys(bd.buffer for bd in channel.bds if bd.addressing.length)
            yield from (stored(Place("stream", channel.name), buffer, channel.writes) for buffer in buffers)
        for place, endpoint in parts.endpoints.items():
            yield from (stored(place, buffer, endpoint.sends) for buffer in endpoint.buffers)
        for name, port in parts.ports.items():
            yield from (stored(Place("port", name), buffer, port.output) for buffer in port.buffers)
            for number, fed in enumerate(parts.routine_of[name].inputs if port.output else ()):
                kept = port.keeps_origins and number == 0
                yield Place("port", fed.name), Place("port", name), "origins" if kept else "all"


class Upstream:
    """The same for a whole machine."""

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self._feeding: dict[str, Feeding] = {}

    def feeding(self, graph: str) -> Feeding:
        if graph not in self._feeding:
            self._feeding[graph] = Feeding(self.parts[graph])
        return self._feeding[graph]

    def sources(self, sink: Endpoint) -> list[Endpoint]:
        graph = next(graph for graph in self.machine.graphs if sink in graph.endpoints)
        return self.feeding(graph.name).sources(endpoint_place(sink))

    @cached_property
    def parts(self) -> dict[str, GraphParts]:
        return {graph.name: GraphParts(self.machine, graph) for graph in self.machine.graphs}
