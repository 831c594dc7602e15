"""Gives packet routes their arbiters: where they part, where they join, and on a stream that they share.

A real route has one in every switch. Those in between pass on what they get in the same order, and are left out.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise, takewhile
from typing import NamedTuple

from aiesim.machine.packets import Arbiter, Branch
from aiesim.machine.program import Graph, Machine, packets_sent
from aiesim.machine.routes import Route, Wire


class Sharing(NamedTuple):
    """What the user says of a packet route."""

    merge_order: int | None = None
    shared_stream: str = ""


class _Stop(NamedTuple):
    name: str
    hops: int  # from the route's source


def add_arbiters(machine: Machine, sharing: Mapping[Route, Sharing] | None = None) -> Machine:
    """The routes of one shared stream must be in one graph."""
    routes = [route for route in machine.routes if route.packet_id is not None]
    said = {route: (sharing or {}).get(route, Sharing()) for route in routes}
    paths = _paths(routes, said)
    pieces: dict[tuple[str, str], list[Route]] = defaultdict(list)  # the routes between two successive stops
    hops: dict[tuple[str, str], int] = defaultdict(int)
    for route, path in paths.items():
        for first, second in pairwise(path):
            ends = first.name, second.name
            pieces[ends].append(route)
            hops[ends] = max(hops[ends], second.hops - first.hops)

    inputs: dict[str, list[Route]] = {stop.name: [] for path in paths.values() for stop in path[1:-1]}
    outputs: dict[str, list[Branch]] = defaultdict(list)
    passing: dict[str, list[Route]] = defaultdict(list)
    for (start, end), users in sorted(pieces.items(), key=lambda piece: said[piece[1][0]].merge_order or 0):
        # A FIFO lies on the last piece that its route has to itself.
        depth = max((r.fifo_words for r in users if _own_piece(paths[r], pieces) == (start, end)), default=0)
        piece = Route(start, end, hops[start, end], depth, packet_id=users[0].packet_id, where=users[0].where)
        if end in inputs:
            inputs[end].append(piece)
            passing[end] += users
        if start in inputs:
            ids = tuple(sorted({route.packet_id or 0 for route in users}))
            outputs[start].append(Branch(piece, ids, drop_header=end not in inputs and not users[0].keeps_header))
    arbiters = tuple(
        Arbiter(
            name,
            tuple(own),
            tuple(outputs[name]),
            ordered=len(own) > 1 and said[passing[name][0]].merge_order is not None,
            words=_words(passing[name], machine),
            input_words=tuple(_words(pieces[piece.source, name], machine) for piece in own),
            where=own[0].where,
        )
        for name, own in inputs.items()
    )
    senders = {stop.name: machine.owner[route.source] for route, path in paths.items() for stop in path[1:-1]}
    return replace(machine, arbiters=arbiters, graphs=tuple(_with_arbiters(graph, senders) for graph in machine.graphs))


def _paths(routes: list[Route], said: Mapping[Route, Sharing]) -> dict[Route, list[_Stop]]:
    """Each route's source, its arbiters and its target."""
    of_source: dict[str, list[Route]] = defaultdict(list)
    of_target: dict[str, list[Route]] = defaultdict(list)
    shared: dict[str, str] = {}
    for route in routes:
        of_source[route.source].append(route)
        of_target[route.target].append(route)
        if name := said[route].shared_stream:
            shared.setdefault(name, f"{route.source}.{name}")

    def stream(route: Route) -> str:
        """The arbiter of its shared stream, if it has one."""
        return shared.get(said[route].shared_stream, "")

    trunks = {name: _common(each.wires for each in own) for name, own in of_source.items()}
    tails = {name: _common(each.wires[::-1] for each in own) for name, own in of_target.items()}
    splits = {name for name, own in of_source.items() if len({stream(each) or each.target for each in own}) > 1}
    merges = {name for name, own in of_target.items() if len({stream(each) or each.source for each in own}) > 1}
    paths = {}
    for route in routes:
        splitting = route.source in splits or not (stream(route) or route.target in merges)
        trunk = trunks[route.source] if splitting else 0
        joins = max(trunk, route.hops - tails[route.target]) if route.target in merges else route.hops
        path = [_Stop(route.source, 0)]
        if splitting:
            path.append(_Stop(f"{route.source}.split", trunk))
        if stream(route):
            path.append(_Stop(stream(route), joins))
        if route.target in merges:
            path.append(_Stop(f"{route.target}.merge", joins))
        paths[route] = [*path, _Stop(route.target, route.hops)]
    return paths


def _common(ways: Iterable[Sequence[Wire]]) -> int:
    """How many wires they all begin with."""
    return sum(1 for _ in takewhile(lambda wires: len(set(wires)) == 1, zip(*ways, strict=False)))


def _own_piece(path: list[_Stop], pieces: Mapping[tuple[str, str], list[Route]]) -> tuple[str, str]:
    return min(reversed(list(pairwise(stop.name for stop in path))), key=lambda ends: len(pieces[ends]))


def _words(routes: list[Route], machine: Machine) -> int:
    """In one iteration. A packet that is broadcast counts once."""
    ids: dict[str, set[int | None]] = defaultdict(set)
    for route in routes:
        ids[route.source].add(route.packet_id)
    words = 0
    for source, own in ids.items():
        if packets := packets_sent(machine.end[source]):
            taken = sum(packet.words for packet in packets if packet.id in own)
            words += machine.words(source) * taken // sum(packet.words for packet in packets)
    return words


def _with_arbiters(graph: Graph, senders: Mapping[str, str]) -> Graph:
    """Each stands after an actor that sends to it."""
    after: dict[str, list[str]] = defaultdict(list)
    for arbiter, sender in senders.items():
        after[sender].append(arbiter)
    return replace(graph, actors=tuple(name for actor in graph.actors for name in (actor, *after.get(actor, ()))))
