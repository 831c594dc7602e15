"""Finds the graphs of a netlist, and balances each."""

from collections.abc import Hashable, Iterable
from typing import TypeVar

from aiesim.errors import InputError
from aiesim.mapping.channels import channels_of
from aiesim.mapping.netlist import Edge, Netlist, Node
from aiesim.mapping.program import Core, Graph, Kernel, Memory, PlPort
from aiesim.mapping.rates import balance
from aiesim.mapping.turns import order_turns

MAX_ITERATION_WORDS = 1 << 24  # through one port, or in one buffer
MAX_ITERATION_CALLS = 1 << 20
MAX_ITERATION_CYCLES = 1 << 36  # most of a minute; the stepper's products of times and clock ratios must fit 64 bits

T = TypeVar("T", bound=Hashable)


def connected(items: Iterable[T], pairs: Iterable[tuple[T, T]]) -> list[list[T]]:
    """Groups of items joined by pairs. Groups and their members keep the order of `items`."""
    leader = {item: item for item in items}

    def find(item: T) -> T:
        while leader[item] != item:
            leader[item] = leader[leader[item]]
            item = leader[item]
        return item

    for first, second in pairs:
        leader[find(first)] = find(second)
    groups: dict[T, list[T]] = {}
    for item in leader:
        groups.setdefault(find(item), []).append(item)
    return list(groups.values())


def find_graphs(netlist: Netlist) -> list[Graph]:
    edges: dict[Node, list[Edge]] = {node: [] for node in netlist.nodes.values()}
    for edge in netlist.edges:
        for node in {edge.producer: None, edge.consumer: None}:
            edges[node].append(edge)
    joins = [(edge.producer, edge.consumer) for edge in netlist.edges]
    for nodes in connected(edges, joins):
        if problem := balance(nodes, edges, netlist):
            netlist.program.problems.append(problem)
    if netlist.program.problems:
        return []

    cores: dict[object, Core] = {}
    for kernel in edges:
        if isinstance(kernel, Kernel):
            core = cores.setdefault(netlist.seats[kernel.name], Core([], [0]))
            core.kernels.append(kernel)
            joins.append((core.kernels[0], kernel))
    led_by = {core.kernels[0]: core for core in cores.values()}
    graphs = [_graph(_downstream(nodes, edges), led_by, edges, netlist) for nodes in connected(edges, joins)]
    graph_of = {end: graph for graph in graphs for end in graph.port_words()}
    for link in netlist.links:
        graph_of[link.producer].links.append(link)
    return graphs


def _downstream(nodes: list[Node], edges: dict[Node, list[Edge]]) -> list[Node]:
    """Nodes in the direction of the data, each path kept together. A loop is cut where it is first entered."""
    order: dict[Node, None] = {}
    entered: set[Node] = set()
    for last in sorted(nodes, key=lambda node: any(edge.producer is node for edge in edges[node])):
        stack = [last]
        while stack:
            node = stack[-1]
            if node in entered:
                order[stack.pop()] = None
                continue
            entered.add(node)
            stack += [e.producer for e in reversed(edges[node]) if e.consumer is node and e.producer not in entered]
    return list(order)


def _graph(nodes: list[Node], led_by: dict[Kernel, Core], edges: dict[Node, list[Edge]], netlist: Netlist) -> Graph:
    graph = Graph(endpoints=[netlist.endpoints[node] for node in nodes if node in netlist.endpoints])
    memories: dict[Memory, None] = {}
    for node in nodes:
        if isinstance(node, PlPort):
            graph.pl_ports.append(node)
        elif isinstance(node, Memory):
            memories[node] = None
        else:
            memories |= {port.memory: None for port in node.ports if port.memory}
            graph.cores += [led_by[node]] if node in led_by else []
    graph.memories = list(memories)
    graph.channels = channels_of(memories)
    _check_size(graph, netlist)
    if any(len(core.kernels) > 1 for core in graph.cores):
        order_turns(graph.cores, nodes, edges)
    return graph


def _check_size(graph: Graph, netlist: Netlist) -> None:
    sizes = [(port.name, words, "words", MAX_ITERATION_WORDS) for port, words in graph.port_words().items()]
    sizes += [(m.name, m.words, "words", MAX_ITERATION_WORDS) for m in graph.memories if m.tile == "shim"]
    sizes += [(kernel.name, kernel.calls, "calls", MAX_ITERATION_CALLS) for kernel in graph.kernels]
    cycles = {kernel.name: kernel.calls * kernel.cycles for kernel in graph.kernels}
    for port in graph.actors:
        if not isinstance(port, Core) and port.pace:
            cycles[port.name] = int(max(port.pace.cycles(port.words), port.pace.due_cycles(port.words) or 0))
    sizes += [(name, count, "cycles", MAX_ITERATION_CYCLES) for name, count in cycles.items()]
    for name, size, unit, limit in sizes:
        if size > limit:
            cause = f"one iteration is {size:,} {unit} at {name}, past the limit of {limit:,}."
            fix = "Lower repetition_count, or choose sizes with a smaller common multiple."
            fix = "Check its rate, clock or cycles, or use smaller blocks." if unit == "cycles" else fix
            raise InputError(cause, fix, netlist.where(name))
