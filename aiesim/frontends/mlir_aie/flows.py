"""`aie.flow` and `aie.packet_flow`, and their routes."""

from collections.abc import Iterator, Sequence
from typing import cast

from aiesim.compile.route.flows import Bundle, Flow, Routing, SwitchPort
from aiesim.compile.route.switches import hops_between
from aiesim.errors import Problem
from aiesim.formats.mlir.syntax import Items, Op, unquoted
from aiesim.frontends.mlir_aie.design import DeclaredFlow, FlowPort, ProgramDesign
from aiesim.frontends.mlir_aie.operands import checked_packet_id
from aiesim.frontends.mlir_aie.refusals import Illegal, control_packets, not_modelled
from aiesim.machine.routes import Route

_BUNDLES = {name: name.lower() for name in ("DMA", "Core", "FIFO", "Trace", "North", "South", "East", "West")}
_BUNDLES |= {"TileControl": "control", "Ctrl": "control"}


def read_flows(design: ProgramDesign, op: Op) -> list[DeclaredFlow]:
    """One for each source."""
    if op.name == "aie.flow":
        source, target = (_port(design, op, op.argument(at), op.argument(at + 1)) for at in (0, 2))
        return [DeclaredFlow(source, (target,), op.where)]
    ends: dict[str, list[FlowPort]] = {"aie.packet_source": [], "aie.packet_dest": []}
    for end in (each for each in op.body if each.name != "aie.end"):
        entries = [entry for group in end.groups("<") for entry in group.entries]
        if end.name not in ends or len(entries) != 2:
            raise end.error(
                "cannot stand here.", "A packet flow holds aie.packet_source<%tile, DMA : 0> and aie.packet_dest."
            )
        ends[end.name].append(_port(design, end, *entries))
    sources, targets = ends.values()
    if not sources or not targets:
        raise op.error("needs a source and a destination.")
    number = checked_packet_id(op, op.integer(op.argument(0)))
    return [DeclaredFlow(source, tuple(targets), op.where, number, op.flag("keep_pkt_header")) for source in sources]


def _port(design: ProgramDesign, op: Op, tile: Items, port: Items) -> FlowPort:
    if (bundle := unquoted(port[0])) not in _BUNDLES:
        raise not_modelled(op, f"ports of the kind {bundle}", f"It knows {', '.join(_BUNDLES)}.")
    return FlowPort(design.tile(op, unquoted(tile[0])), _BUNDLES[bundle], op.integer(port[2:]))


def refuse_control_packets(design: ProgramDesign) -> None:
    for flow in design.flows:
        if {"control", "dma"} <= {port.bundle for port in (flow.source, *flow.targets)}:
            raise control_packets("a flow between a DMA and a control port", flow.where)


def refuse_unrouted_packets(design: ProgramDesign) -> None:
    """The compiler routes those itself, to the tiles' control ports."""
    sources = {flow.source.key for flow in design.flows}
    for channel in design.channels.values():
        unrouted = channel.tile.kind == "shim" and (channel.tile.site, "dma", channel.number) not in sources
        for bd in (bd for bd in channel.bds if unrouted and bd.packet_id is not None):
            raise control_packets(f"a packet from {channel.name}, which has no flow,", bd.where)


def port_name(design: ProgramDesign, port: FlowPort, writes: bool) -> str:
    if port.bundle == "dma":
        return design.channel(port.tile, writes, port.number, port.tile.where).name
    return f"{port.tile}.{port.bundle}{port.number}"


def route_flows(design: ProgramDesign) -> Routing:
    from aiesim.compile.route.router import route

    def switch_port(port: FlowPort) -> SwitchPort:
        return SwitchPort(*port.tile.site, cast(Bundle, port.bundle), port.number)

    flows = [
        Flow(
            port_name(design, flow.source, False),
            switch_port(flow.source),
            tuple(map(switch_port, flow.targets)),
            flow.packet_id,
            where=flow.where,
        )
        for flow in design.flows
    ]
    return route(flows, design.device)


def routes_of(design: ProgramDesign, routing: Routing | None) -> Iterator[tuple[DeclaredFlow, FlowPort, Route]]:
    """For each flow and target. Without a routing they are as short as can be, and have no wires."""
    for number, flow in enumerate(design.flows):
        for place, target in enumerate(flow.targets):
            wires = routing.branches[number][place].wires if routing else ()
            hops = len(wires) if routing else hops_between(design.device, flow.source.tile.site, target.tile.site)
            names = port_name(design, flow.source, False), port_name(design, target, True)
            route = Route(
                *names, hops, packet_id=flow.packet_id, keeps_header=flow.keeps_header, wires=wires, where=flow.where
            )
            yield flow, target, route


def data_routes(design: ProgramDesign, routes: Sequence[tuple[DeclaredFlow, FlowPort, Route]]) -> list[Route]:
    """Those from one DMA channel to another. Trace, and the tokens' way to the host, are passed over."""
    found = []
    for flow, target, route in routes:
        bundles = flow.source.bundle, target.bundle
        if bundles == ("dma", "dma"):
            found.append(route)
        elif bundles[0] not in ("trace", "control") or bundles == ("control", "dma"):
            cause = f"the flow from {route.source} to {route.target} has an end whose use is not in the file."
            design.undecided.append(Problem("unknown", cause, "Check it with a DMA at both ends.", where=flow.where))
    if not design.undecided:
        _check_packet_ids(design, found)
    return list(dict.fromkeys(found))


def _check_packet_ids(design: ProgramDesign, routes: list[Route]) -> None:
    for channel in design.channels.values():
        routed = {route.packet_id for route in routes if route.source == channel.name}
        for bd in channel.bds if routed and None not in routed else ():
            if bd.packet_id is None:
                cause = f"{channel.name} feeds packet flows, but this BD adds no header, so its data holds the id."
                design.undecided.append(Problem("unknown", cause, "Give the BD a packet id.", channel.name, bd.where))
                return
            if bd.packet_id not in routed:
                cause = f"{channel.name} sends packets with the id {bd.packet_id}, which no flow from it has."
                raise Illegal("routing", cause, "Add that aie.packet_flow, or correct the id.", bd.where, channel.name)
