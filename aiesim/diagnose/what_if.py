"""The machines that an experiment simulates: one island, with a part of it changed."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from aiesim.engine.islands import islands, signature
from aiesim.engine.options import Bound, Options
from aiesim.machine.conditions import Conditions
from aiesim.machine.program import Graph, Machine
from aiesim.machine.routes import Route

BRIEF = Options(rates_only=True, bound=Bound(words=1 << 20, fewest=12, most=128, patience=1))


def alike_islands(machine: Machine, conditions: Conditions) -> list[list[Machine]]:
    """The islands in groups whose timing is the same. Within a group, parts correspond by their places."""
    groups: dict[object, list[Machine]] = {}
    for island in islands(machine):
        groups.setdefault(signature(island, conditions), []).append(island)
    return list(groups.values())


def island_with(machine: Machine, actor: str) -> Machine:
    return next(island for island in islands(machine) if actor in island.actor)


def with_fifos(machine: Machine, extra_words: Mapping[str, int]) -> Machine:
    """With so many more words of FIFO in the streams to these targets, whether or not the device has room for them."""
    return with_routes(
        machine, lambda route: replace(route, fifo_words=route.fifo_words + extra_words.get(route.target, 0))
    )


def with_routes(machine: Machine, changed: Callable[[Route], Route]) -> Machine:
    """Each route is changed, and so is each piece of a packet route between its arbiters."""
    arbiters = (
        replace(
            arbiter,
            inputs=tuple(map(changed, arbiter.inputs)),
            outputs=tuple(replace(branch, route=changed(branch.route)) for branch in arbiter.outputs),
        )
        for arbiter in machine.arbiters
    )
    return replace(machine, routes=tuple(map(changed, machine.routes)), arbiters=tuple(arbiters))


def graph_alone(machine: Machine, graph: Graph) -> Machine:
    """Without the graphs that share its tiles, which can delay it but never stop it."""
    actors = set(graph.actors)
    channels = tuple(channel for channel in machine.channels if channel.name in actors)
    cores = tuple(core for core in machine.cores if core.name in actors)
    buffers = {name for actor in channels + cores for name in actor.buffers}
    locks = {op.lock for actor in channels + cores for _, op in actor.lock_operations()}
    return replace(
        machine,
        graphs=(graph,),
        buffers=tuple(buffer for buffer in machine.buffers if buffer.name in buffers),
        locks=tuple(lock for lock in machine.locks if lock.name in locks),
        channels=channels,
        cores=cores,
        pl_ports=tuple(port for port in machine.pl_ports if port.name in actors),
        arbiters=tuple(arbiter for arbiter in machine.arbiters if arbiter.name in actors),
        routes=tuple(route for route in machine.routes if machine.owner[route.target] in actors),
    )
