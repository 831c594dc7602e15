"""A netlist whose rates balance, as graphs: nodes that are connected or share a core, and so iterate together."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from aiesim.compile.netlist.parts import (
    DmaPort,
    NetBuffer,
    NetEnd,
    NetKernel,
    Netlist,
    NetNode,
    NetPort,
    NetStream,
    NetTerminal,
)
from aiesim.connectivity import connected


@dataclass(frozen=True, eq=False)
class NetGraph:
    """Its parts are in the direction of the data."""

    nodes: tuple[NetNode, ...]
    buffers: tuple[NetBuffer, ...]  # the kernels' too
    cores: tuple[str, ...]
    streams: tuple[NetStream, ...]

    @property
    def terminals(self) -> list[NetTerminal]:
        return [node for node in self.nodes if isinstance(node, NetTerminal)]

    @property
    def kernels(self) -> list[NetKernel]:
        return [node for node in self.nodes if isinstance(node, NetKernel)]

    @property
    def dma_ports(self) -> list[DmaPort]:
        return [port for buffer in self.buffers for port in buffer.dma_ports]


@dataclass(frozen=True)
class BalancedDesign:
    netlist: Netlist
    counts: Mapping[str, int]  # in one iteration: a terminal's words, a buffer's fills or a kernel's calls

    @cached_property
    def graphs(self) -> tuple[NetGraph, ...]:
        return _find_graphs(self.netlist)

    @cached_property
    def buffers(self) -> list[NetBuffer]:
        return [buffer for graph in self.graphs for buffer in graph.buffers]

    @cached_property
    def streams(self) -> list[NetStream]:
        return [stream for graph in self.graphs for stream in graph.streams]

    def fills(self, buffer: NetBuffer) -> int:
        """In one iteration."""
        own = next((port for port in buffer.ports if isinstance(port, NetPort)), None)
        return own.uses(self.counts[own.node]) if own else self.counts[buffer.name]

    def words(self, end: NetEnd) -> int:
        """Through a port, in one iteration."""
        if isinstance(end, DmaPort):
            return end.transfer.words * self.fills(self.netlist.buffer_of[end])
        return end.words * end.uses(self.counts[end.node]) if isinstance(end, NetPort) else self.counts[end.name]


def _find_graphs(netlist: Netlist) -> tuple[NetGraph, ...]:
    joins = [(edge.producer, edge.consumer) for edge in (*netlist.edges, *netlist.ties)]
    joins += [(kernels[0].name, kernel.name) for kernels in netlist.cores.values() for kernel in kernels]
    groups = connected(netlist.nodes, joins)
    group_of = {name: number for number, names in enumerate(groups) for name in names}
    streams: list[list[NetStream]] = [[] for _ in groups]
    for stream in netlist.streams:
        source = stream.source
        streams[group_of[source.name if isinstance(source, NetTerminal) else source.node]].append(stream)
    return tuple(_graph(names, own, netlist) for names, own in zip(groups, streams, strict=True))


def _graph(names: list[str], streams: list[NetStream], netlist: Netlist) -> NetGraph:
    nodes = [netlist.nodes[name] for name in _along_the_data(names, netlist)]
    buffers: list[NetBuffer] = []
    for node in nodes:
        if isinstance(node, NetBuffer):
            buffers.append(node)
        elif isinstance(node, NetKernel):
            buffers += netlist.kernel_buffers(node)
    cores = [node.core for node in nodes if isinstance(node, NetKernel) and netlist.cores[node.core][0] is node]
    return NetGraph(tuple(nodes), tuple(dict.fromkeys(buffers)), tuple(cores), tuple(streams))


def _along_the_data(names: list[str], netlist: Netlist) -> list[str]:
    """Each node after its producers, with each path kept together. A loop is cut where it is first entered.

    Placement follows this order, so it must follow the edges' own, which a library's search does not promise.
    """
    edges = netlist.edges_at
    order: dict[str, None] = {}
    entered: set[str] = set()
    for last in sorted(names, key=lambda name: any(edge.producer == name for edge in edges[name])):
        stack = [last]
        while stack:
            name = stack[-1]
            if name in entered:
                order[stack.pop()] = None
                continue
            entered.add(name)
            stack += [e.producer for e in reversed(edges[name]) if e.consumer == name and e.producer not in entered]
    return list(order)
