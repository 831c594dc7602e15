"""The machine's graphs. Parts that meet only at a read-only buffer take no lock there, so each has its own rate."""

from itertools import pairwise

from aiesim.compile.design import NetGraph
from aiesim.compile.feeds import Feed
from aiesim.compile.netlist.parts import NetBuffer, NetKernel, Netlist
from aiesim.connectivity import connected
from aiesim.machine.program import Graph


def lower_graphs(graph: NetGraph, feed: Feed, netlist: Netlist) -> list[Graph]:
    joins = [(stream.source, stream.target) for stream in graph.streams]
    joins += [pair for buffer in graph.buffers if not buffer.read_only for pair in pairwise(buffer.ports)]
    shared = {stream.shared_stream: stream.source for stream in graph.streams}
    joins += [(stream.source, shared[stream.shared_stream]) for stream in graph.streams if stream.shared_stream]
    pairs = [(netlist.actor(first), netlist.actor(second)) for first, second in joins]
    parts: dict[str, Graph] = {}
    for actors in connected(_actors(graph, netlist), pairs):
        members = set(actors)
        endpoints = tuple(endpoint for endpoint in feed.endpoints if endpoint.actors[0] in members)
        names = [endpoint.name for endpoint in endpoints[:1]] or [
            buffer.name for buffer in graph.buffers if any(netlist.actor(port) in members for port in buffer.ports)
        ]
        name = next(name for name in (*names, *actors) if name not in parts)
        parts[name] = Graph(name, tuple(actors), feed.iterations, endpoints)
    return list(parts.values())


def _actors(graph: NetGraph, netlist: Netlist) -> list[str]:
    """In the direction of the data. A shared core is listed for each of its kernels."""
    actors = []
    for node in graph.nodes:
        if isinstance(node, NetKernel):
            channels = [port for buffer in netlist.kernel_buffers(node) for port in buffer.dma_ports]
            actors += [*(c.name for c in channels if c.writes), node.core, *(c.name for c in channels if not c.writes)]
        elif isinstance(node, NetBuffer):
            actors += [port.name for port in node.ports]
        else:
            actors.append(node.name)
    return actors
