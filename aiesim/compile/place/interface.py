"""The columns that each PLIO, GMIO and channel of an external buffer may use. The router chooses among them."""

from collections.abc import Iterator, Mapping

from aiesim.compile.design import BalancedDesign
from aiesim.compile.netlist.parts import DmaPort, Netlist, NetTerminal
from aiesim.compile.placement import Placement
from aiesim.compile.refusal import NoProgram
from aiesim.compile.route.flows import InterfacePort
from aiesim.errors import Problem
from aiesim.phrases import listed

Interface = Mapping[str, InterfacePort]


def _ends(design: BalancedDesign) -> Iterator[tuple[NetTerminal | DmaPort, str]]:
    """With the node that may state its column."""
    for graph in design.graphs:
        yield from ((terminal, terminal.name) for terminal in graph.terminals)
        yield from ((port, port.node) for port in graph.dma_ports if port.tile == "shim")


def _pin(node: str, netlist: Netlist) -> int | None:
    scenario = netlist.scenario
    return (scenario.sources.get(node) or scenario.sinks.get(node) or scenario.buffers[node]).column


def possible_pl_columns(netlist: Netlist) -> tuple[int, ...]:
    """On some devices, more columns might reach the PL than are known to."""
    device = netlist.device
    known = netlist.scenario.pl_columns or device.pl_columns == device.max_pl_columns
    return device.plio_columns if known else tuple(range(device.columns))


def interface_ports(design: BalancedDesign, pl_columns: tuple[int, ...]) -> Interface:
    netlist, ports = design.netlist, {}
    for end, node in _ends(design):
        if isinstance(end, NetTerminal) and not end.gmio:
            wide, fast = end.pace.beat_words == 4, end.sends and end.fast
            port = InterfacePort(end.name, pl_columns, wide=wide, fast=fast)
        else:
            port = InterfacePort(end.name, netlist.device.dma_columns, dma=True)
        pin = _pin(node, netlist)
        ports[end.name] = port if pin is None else port._replace(columns=(pin,))
    return ports


def check_pinned_columns(design: BalancedDesign, pl_columns: tuple[int, ...]) -> Iterator[Problem]:
    netlist, device = design.netlist, design.netlist.device
    for node, plio in {node: isinstance(end, NetTerminal) and not end.gmio for end, node in _ends(design)}.items():
        pin, columns = _pin(node, netlist), pl_columns if plio else device.dma_columns
        if not columns:
            cause = f"{node} is a PLIO, but {device.name} has no programmable logic."
            yield Problem("resources", cause, "Give it interface: gmio.", node, netlist.where(node))
        elif pin is not None and pin not in columns:
            if plio:
                cause = f"{node} is pinned to column {pin}, which is not one of the PL columns of {device.name}."
                fix = f"Choose one from {columns[0]} to {columns[-1]}, or state others as pl_columns: [first, last]."
            else:
                cause = f"{node} is pinned to column {pin}, which has no interface DMA on {device.name}."
                fix = f"Choose from {listed(columns, 12)}."
            yield Problem("routing", cause, fix, node, netlist.where(node, "column"))


def share_out_bds(
    design: BalancedDesign, placement: Placement, ports: Interface, wishes: Mapping[str, int]
) -> Interface:
    """Where some channel needs more than its share of a tile's BDs, every interface DMA channel gets its column here.

    `wishes` has the column that each would best be near.
    """
    shim = design.netlist.device.shim
    ends = [end for end, _ in _ends(design) if ports[end.name].dma]
    bds = {e: len(placement.programs[e.buffer].chains[e].bds) if isinstance(e, DmaPort) else 1 for e in ends}
    if max(bds.values(), default=0) <= shim.bds // (2 * shim.channels):
        return ports
    tiles: dict[int, list[NetTerminal | DmaPort]] = {column: [] for column in design.netlist.device.dma_columns}
    chosen = dict(ports)
    for end in sorted(ends, key=lambda end: (len(ports[end.name].columns), -bds[end])):
        columns = sorted(ports[end.name].columns, key=lambda column: abs(column - wishes[end.name]))
        for column in columns:
            channels = sum(_sends(other) == _sends(end) for other in tiles[column])
            if channels < shim.channels and sum(bds[other] for other in (*tiles[column], end)) <= shim.bds:
                tiles[column].append(end)
                chosen[end.name] = ports[end.name]._replace(columns=(column,))
                break
        else:
            pinned = len(columns) == 1
            crowd = [*tiles[columns[0]], end] if pinned else ends
            total = sum(bds[other] for other in crowd)
            holder = f"column {columns[0]}" if pinned else "each interface tile"
            cause = f"{end.name} finds no interface tile: {listed([other.name for other in crowd])} need {total} BDs, "
            cause += f"and {holder} has {shim.bds}."
            problem = Problem("resources", cause, "Simplify a pattern, or lower num_buffers.", end.name, end.where)
            large = sum(2 * count > shim.bds for count in bds.values())
            raise NoProgram(problem, proved=pinned or total > shim.bds * len(tiles) or large > len(tiles))
    return chosen


def _sends(end: NetTerminal | DmaPort) -> bool:
    return end.sends if isinstance(end, NetTerminal) else not end.writes
