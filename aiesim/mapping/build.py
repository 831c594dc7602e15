"""The mapping, step by step."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import chain

from numpy.typing import ArrayLike

from aiesim.device.catalog import load_device
from aiesim.errors import InputError
from aiesim.mapping.compute import check_compute
from aiesim.mapping.feeds import feed
from aiesim.mapping.graphs import connected, find_graphs
from aiesim.mapping.netlist import Netlist, Node
from aiesim.mapping.pacing import array_clock
from aiesim.mapping.parts import independent_parts
from aiesim.mapping.placement import place
from aiesim.mapping.program import Island, Program
from aiesim.mapping.resources import check_clock, check_columns, check_interface, check_rows
from aiesim.mapping.streams import size_link
from aiesim.scenario.model import Scenario
from aiesim.scenario.ports import resolve_ports


def map_scenario(scenario: Scenario, inputs: Mapping[str, ArrayLike] | None = None) -> Program:
    """The program for a scenario. `inputs` stands in for sources' files."""
    device = load_device(scenario.device)
    device = replace(device, timing=replace(device.timing, **scenario.timing))
    program = Program(device, array_clock(scenario, device), resolve_ports(scenario))
    netlist = Netlist(scenario, program)
    program.ports = {netlist.wiring.name(ref): end for ref, end in netlist.ends.items()}
    _require_cycles(netlist)
    check_clock(netlist)
    graphs = [] if program.problems else find_graphs(netlist)
    if program.problems:
        return program
    place(graphs, netlist)
    check_columns(graphs, netlist)
    check_interface(graphs, netlist)
    check_compute(graphs, netlist)
    if not program.problems:  # too many PLIOs or kernels would show here a second time
        check_rows(graphs, netlist)
    if program.problems:
        return program
    feed(graphs, netlist, inputs or {})
    for graph in graphs:
        for link in graph.links:
            size_link(link, netlist)
    graph_of = {memory.name: graph for graph in graphs for memory in graph.memories}
    sharing = [(graph_of[tile.buffers[0]], graph_of[name]) for tile in program.tiles for name in tile.buffers]
    program.islands = [Island([*chain(*map(independent_parts, group))]) for group in connected(graphs, sharing)]
    return program


def _require_cycles(netlist: Netlist) -> None:
    """A budget that counted a kernel as free would pass designs that fail."""
    scenario = netlist.scenario
    consumers: dict[Node, list[Node]] = {}
    for edge in netlist.edges:
        consumers.setdefault(edge.producer, []).append(edge.consumer)
    stack = [(netlist.nodes[name], name) for name, source in scenario.sources.items() if source.sample_rate]
    while stack:
        node, source = stack.pop()
        if node.name in scenario.kernels and scenario.kernels[node.name].cycles is None:
            cause = f"{node.name} has no cycles, but it lies downstream of the real-time source {source}."
            raise InputError(cause, "Give the cycles of one call, such as cycles: 1200.", netlist.where(node.name))
        stack += [(consumer, source) for consumer in consumers.pop(node, [])]
