"""Which actors of a graph are tied by locks, by buffers, by the host, or by streams that form a loop."""

from collections.abc import Iterator

import rustworkx

from aiesim.engine.values.parts import GraphParts
from aiesim.machine.core import Core
from aiesim.machine.dma import Channel
from aiesim.machine.host import HOST, SetLock
from aiesim.machine.lock_users import users_among


def contested_locks(parts: GraphParts) -> dict[str, list[str]]:
    """The locks that several actors count down, so that timing decides who goes first; with those actors."""
    users = users_among([*parts.channels, *parts.cores])
    return {lock: list(own.subtracters) for lock, own in users.items() if len(own.subtracters) > 1}


def tied_actors(parts: GraphParts) -> list[list[str]]:
    """The graph's actors in groups, in the graph's order."""
    ties: rustworkx.PyDiGraph[str, None] = rustworkx.PyDiGraph()
    number = dict(zip(parts.graph.actors, ties.add_nodes_from(parts.graph.actors), strict=True))
    first_user: dict[tuple[str, str], int] = {}
    for name, actor in number.items():
        for user in {first_user.setdefault(used, actor) for used in _used(parts, name)}:
            ties.add_edges_from_no_data([(user, actor), (actor, user)])
    owner = parts.machine.owner
    ties.add_edges_from_no_data([(number[owner[link.source]], number[owner[link.target]]) for link in parts.links])
    groups = sorted(map(sorted, rustworkx.strongly_connected_components(ties)))
    return [[ties[actor] for actor in group] for group in groups]


def _used(parts: GraphParts, name: str) -> Iterator[tuple[str, str]]:
    """The kind and name of all that an actor uses."""
    if name == HOST:
        for op in parts.machine.host:
            yield ("lock", op.lock) if isinstance(op, SetLock) else ("queue", op.channel)
        return
    actor = parts.machine.actor[name]
    if isinstance(actor, Channel | Core):
        yield from (("lock", op.lock) for _, op in actor.lock_operations())
        yield from (("buffer", buffer) for buffer in actor.buffers)
    if isinstance(actor, Channel):
        yield "queue", name
