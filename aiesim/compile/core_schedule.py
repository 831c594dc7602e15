"""The fixed order in which each core calls its kernels, and the buffers that this order alone keeps safe."""

import heapq
from dataclasses import dataclass
from fractions import Fraction

from aiesim.compile.design import BalancedDesign, NetGraph
from aiesim.compile.netlist.parts import NetBuffer, NetEdge, NetKernel, Netlist, NetPort, NetTerminal
from aiesim.connectivity import descendants
from aiesim.errors import InputError


@dataclass(frozen=True)
class Schedules:
    calls: dict[str, tuple[NetKernel, ...]]  # by core: an order that repeats, with whole rounds of each kernel
    unlocked: frozenset[str]  # buffers between kernels of one core that need no locks


def schedule_cores(design: BalancedDesign) -> Schedules:
    netlist = design.netlist
    calls: dict[str, tuple[NetKernel, ...]] = {}
    for graph in design.graphs:
        if all(len(netlist.cores[core]) == 1 for core in graph.cores):
            calls |= {kernel.core: (kernel,) * kernel.round for kernel in graph.kernels}
        else:
            _refuse_windows(graph, netlist)
            calls |= _play(graph, design)
    return Schedules(calls, frozenset(name for order in calls.values() for name in _safe_buffers(order, netlist)))


def _refuse_windows(graph: NetGraph, netlist: Netlist) -> None:
    """The kernel upstream would need calls of its own before the order begins to repeat."""
    for kernel in graph.kernels:
        others = [other.name for other in netlist.cores[kernel.core] if other is not kernel]
        for port in (port for port in kernel.ports if port.window > 1 and others):
            producer = next(edge.producer for edge in netlist.edges_at[kernel.name] if edge.input is port)
            backwards = [(edge.consumer, edge.producer) for edge in netlist.edges]
            upstream = {producer, *descendants(backwards, [producer])[producer]}
            if other := next((name for name in others if name in upstream), None):
                cause = (
                    f"{port.name} has a window, and its data comes from {other} on the same core: that is not modelled."
                )
                raise InputError(cause, "Give the two kernels different cores.", port.where)


def _play(graph: NetGraph, design: BalancedDesign) -> dict[str, tuple[NetKernel, ...]]:
    """Plays one iteration without time: of the nodes whose inputs are there, the least advanced fires next.

    The direction of the data breaks ties.
    """
    netlist, totals = design.netlist, design.counts
    rank = {node.name: place for place, node in enumerate(graph.nodes)}
    fired = dict.fromkeys(rank, 0)

    def has_data(edge: NetEdge) -> bool:
        producer, given, asked = netlist.nodes[edge.producer], fired[edge.producer], fired[edge.consumer] + 1
        if isinstance(producer, NetBuffer):
            given += producer.initial_fills
        if isinstance(edge.output, NetPort):
            given = edge.output.releases(given) * edge.output.every
        if isinstance(edge.input, NetPort):
            asked = edge.input.uses(asked) * edge.input.every
        return isinstance(producer, NetTerminal) or given * edge.supplied >= asked * edge.needed

    calls: dict[str, list[NetKernel]] = {core: [] for core in graph.cores}
    candidates = [(Fraction(0), rank[node.name]) for node in graph.nodes if not isinstance(node, NetTerminal)]
    starved: dict[str, tuple[Fraction, int]] = {}
    while candidates or starved:
        # With only starved nodes left the graph may deadlock; the engine will find and explain that.
        stuck = not candidates
        entry = starved.pop(next(iter(starved))) if stuck else heapq.heappop(candidates)
        node = graph.nodes[entry[1]]
        edges = netlist.edges_at[node.name]
        if not stuck and not all(has_data(edge) for edge in edges if edge.consumer == node.name):
            starved[node.name] = entry
            continue
        fired[node.name] += 1
        if isinstance(node, NetKernel):
            calls[node.core].append(node)
        if fired[node.name] < totals[node.name]:
            heapq.heappush(candidates, (Fraction(fired[node.name], totals[node.name]), rank[node.name]))
        for edge in edges:
            if edge.consumer in starved:
                heapq.heappush(candidates, starved.pop(edge.consumer))
    return {core: tuple(order) for core, order in calls.items()}


def _safe_buffers(order: tuple[NetKernel, ...], netlist: Netlist) -> set[str]:
    """Of the buffers that only this core uses, those for whose locks it would never wait."""
    kernels = {kernel.name: kernel for kernel in order}
    local = {
        port: buffer
        for kernel in kernels.values()
        for buffer in netlist.kernel_buffers(kernel)
        if all(isinstance(port, NetPort) and port.node in kernels for port in buffer.ports)
        for port in buffer.ports
        if isinstance(port, NetPort)
    }
    safe = {buffer.name for buffer in local.values()}
    available = {port: buffer.copies if port.output else 1 - port.window for port, buffer in local.items()}
    called = dict.fromkeys(kernels, 0)
    for kernel in order * 2 if local else ():  # a buffer may be held from one lap into the next
        ports, call = [port for port in kernel.ports if port in local], called[kernel.name]
        called[kernel.name] += 1
        for step in range(len(kernel.steps)):
            for port in ports:
                if port.steps[0] == step and port.used_in(call):
                    available[port] -= 1
                    if available[port] < 0:
                        safe.discard(local[port].name)
            for port in ports:
                if port.steps[-1] == step and port.released_in(call):
                    (other,) = local[port].readers if port.output else local[port].writers
                    assert isinstance(other, NetPort)
                    available[other] += 1
    return safe
