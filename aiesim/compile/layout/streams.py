"""A design's streams as flows for the router, and the router's answer as the machine program's routes."""

from collections.abc import Iterator
from dataclasses import replace

from aiesim.compile.design import BalancedDesign
from aiesim.compile.netlist.parts import DmaPort, NetEnd, NetStream
from aiesim.compile.place.fifos import fifo_name
from aiesim.compile.place.interface import Interface
from aiesim.compile.placement import ChannelSlot, Location, Placement
from aiesim.compile.route.flows import Flow, FlowEnd, FlowPath, Routing, SwitchPort
from aiesim.machine.routes import Route


def stream_flows(design: BalancedDesign, placement: Placement, interface: Interface) -> dict[NetStream, list[Flow]]:
    """One flow for each stream, or two where it passes through a DMA FIFO. Each has the name of its producer."""
    netlist = design.netlist

    def end_of(end: NetEnd) -> FlowEnd:
        if end.name in interface:
            return interface[end.name]
        if isinstance(end, DmaPort):
            site, number = placement.channels[end.name]
            return SwitchPort(*site, "dma", number)
        return SwitchPort(*placement.cores[netlist.actor(end)], "core")

    def flows(stream: NetStream) -> Iterator[Flow]:
        ends = end_of(stream.source), (end_of(stream.target),)
        flow = Flow(stream.source.name, *ends, stream.packet_id, shared_stream=stream.shared_stream, where=stream.where)
        if stream.fifo_words and (fifo := placement.fifos.get(fifo_name(stream))):
            yield replace(flow, targets=(SwitchPort(*fifo.site, "dma", fifo.s2mm),))
            yield replace(flow, source=SwitchPort(*fifo.site, "dma", fifo.mm2s))
        else:
            yield replace(flow, fifos=(-(-stream.fifo_words // netlist.device.switches.fifo_words),))

    return {stream: [] if stream.cascade else list(flows(stream)) for stream in design.streams}


def stream_branches(flows: dict[NetStream, list[Flow]], routing: Routing) -> dict[NetStream, list[FlowPath]]:
    branches = iter(routing.branches)
    return {stream: [next(branches)[0] for _ in own] for stream, own in flows.items()}


def stream_route(stream: NetStream, branches: list[FlowPath]) -> Route:
    wires = tuple(wire for branch in branches for wire in branch.wires)
    ends = stream.source.name, stream.target.name
    return Route(
        *ends, len(wires), stream.fifo_words, stream.cascade, stream.packet_id, wires=wires, where=stream.where
    )


def with_interface(
    design: BalancedDesign, placement: Placement, interface: Interface, branches: dict[NetStream, list[FlowPath]]
) -> Placement:
    """Adds the columns that the router chose. An external buffer's locks are in the tile of its first channel."""
    switches = design.netlist.device.switches
    ports, channels, buffers = {}, {}, dict[str, tuple[Location, ...]]()
    for stream, own in branches.items():
        if own:
            first, last = own[0].crossings[0].slave, own[-1].crossings[-1].master
            for end, port, numbers in (
                (stream.source, first, switches.dma_slaves),
                (stream.target, last, switches.dma_masters),
            ):
                if end.name in interface and isinstance(end, DmaPort):
                    channels[end.name] = ChannelSlot(port.site, numbers.index(port.number))
                    buffers.setdefault(end.buffer, (Location(port.site),) * design.netlist.buffers[end.buffer].copies)
                elif end.name in interface:
                    ports[end.name] = port.site
    return replace(
        placement, ports=ports, channels={**placement.channels, **channels}, buffers={**placement.buffers, **buffers}
    )
