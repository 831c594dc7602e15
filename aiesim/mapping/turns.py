"""The fixed order in which kernels that share a core take their turns."""

import heapq
from fractions import Fraction

from aiesim.mapping.netlist import Edge, Node
from aiesim.mapping.program import Core, Kernel, KernelPort, PlPort, StreamEnd
from aiesim.mapping.rates import words_per_firing


def order_turns(cores: list[Core], nodes: list[Node], edges: dict[Node, list[Edge]]) -> None:
    """Plays one iteration without time: of the nodes whose inputs are there, the least advanced fires next.

    `nodes` is in the direction of the data, which breaks ties.
    """
    totals = {
        node: node.calls if isinstance(node, Kernel) else node.fills for node in nodes if not isinstance(node, PlPort)
    }
    rank = {node: place for place, node in enumerate(nodes)}
    seats = {kernel: (core, place) for core in cores for place, kernel in enumerate(core.kernels)}
    fired = dict.fromkeys(nodes, 0)

    def ready(node: Node) -> bool:
        return all(
            isinstance(edge.producer, PlPort)
            or _words(edge.output, fired[edge.producer]) >= _words(edge.input, fired[node] + 1)
            for edge in edges[node]
            if edge.consumer is node
        )

    for core in cores:
        core.turns = []
    candidates = [(Fraction(0), rank[node]) for node in totals]
    starved: dict[Node, tuple[Fraction, int]] = {}
    while candidates or starved:
        # With only starved nodes left the graph deadlocks; the engine will find and explain that.
        stuck = not candidates
        entry = starved.pop(next(iter(starved))) if stuck else heapq.heappop(candidates)
        node = nodes[entry[1]]
        assert not isinstance(node, PlPort)
        if not stuck and not ready(node):
            starved[node] = entry
            continue
        fired[node] += 1
        if isinstance(node, Kernel):
            seats[node][0].turns.append(seats[node][1])
        if fired[node] < totals[node]:
            heapq.heappush(candidates, (Fraction(fired[node], totals[node]), rank[node]))
        for edge in edges[node]:
            if edge.consumer in starved:
                heapq.heappush(candidates, starved.pop(edge.consumer))


def _words(end: StreamEnd, firings: int) -> Fraction:
    """What so many firings need of an input, or have released of an output."""
    if isinstance(end, KernelPort):
        firings = (end.releases(firings) if end.output else end.uses(firings)) * end.every
    return words_per_firing(end) * firings
