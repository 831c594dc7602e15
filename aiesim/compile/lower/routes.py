"""Routes that run straight up or down."""

from aiesim.compile.design import Design
from aiesim.compile.netlist.parts import DmaPort, NetEnd, NetTerminal
from aiesim.compile.placement import Placement
from aiesim.machine.routes import Route


def straight_routes(design: Design, placement: Placement) -> tuple[Route, ...]:
    netlist = design.netlist

    def row(end: NetEnd) -> int:
        if isinstance(end, NetTerminal) or (isinstance(end, DmaPort) and end.tile == "shim"):
            return 0
        if isinstance(end, DmaPort) and end.tile == "memory":
            return placement.channels[end.name].site.row
        site = placement.cores.get(netlist.kernels[end.node].core)
        return site.row if site else 1 + netlist.device.memory_rows

    return tuple(
        Route(
            stream.source.name,
            stream.target.name,
            hops=max(1, abs(row(stream.source) - row(stream.target))),
            fifo_words=stream.fifo_words,
            cascade=stream.cascade,
            where=stream.where,
        )
        for stream in design.streams
    )
