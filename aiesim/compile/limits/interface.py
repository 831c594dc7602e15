"""Checks the array clock and the interface row against the device."""

from collections.abc import Iterator

from aiesim.compile.clocks import MEGA, highest_clocks
from aiesim.compile.design import Design
from aiesim.compile.netlist.parts import Netlist, NetTerminal
from aiesim.compile.placement import Placement
from aiesim.errors import Problem


def check_clock(netlist: Netlist) -> Iterator[Problem]:
    grade = highest_clocks(netlist.scenario, netlist.device)
    if netlist.clock > grade.array:
        cause = f"the array runs at {float(netlist.clock / MEGA):g} MHz, "
        cause += f"but grade {grade.name} allows {grade.array // MEGA} MHz."
        fix = "Lower aie_clock, or choose a faster speed_grade."
        yield Problem("resources", cause, fix, "aie_clock", netlist.scenario.where("aie_clock"))


def check_interface(design: Design, placement: Placement) -> Iterator[Problem]:
    netlist, device = design.netlist, design.netlist.device
    channels = [port for buffer in design.buffers if buffer.tile == "shim" for port in buffer.dma_ports]
    for port in channels:
        if (bds := len(placement.programs[port.buffer].chains[port].bds)) > device.shim.bds:
            cause = f"{port.name} needs {bds} BDs for its copies, and an interface tile has {device.shim.bds}."
            yield Problem("resources", cause, "Simplify its pattern, or lower num_buffers.", port.name, port.where)
    for sends, way in ((True, "into"), (False, "out of")):
        ports = [port for graph in design.graphs for port in graph.terminals if port.sends == sends]
        external = [port.name for port in ports if port.gmio] + [c.name for c in channels if c.writes != sends]
        if len(external) > (limit := device.shim.channels * device.shim_dma_columns):
            cause = f"{len(external)} ports lead {way} the array through interface DMAs, and {device.name} has {limit}."
            fix = "Use fewer, and split or join their streams in a memory tile."
            yield Problem("resources", cause, fix, external[-1], netlist.where(external[-1]))
        if plios := [port for port in ports if not port.gmio]:
            yield from _plios(plios, way, netlist)


def _plios(plios: list[NetTerminal], way: str, netlist: Netlist) -> Iterator[Problem]:
    device, last = netlist.device, plios[-1]
    if not device.max_pl_columns:
        cause = f"{last.name} is a PLIO, but {device.name} has no programmable logic."
        yield Problem("resources", cause, "Give it interface: gmio.", last.name, last.where)
        return
    # A 128-bit PLIO takes two interface ports, and only so many streams leave the interface row.
    interface = device.plio_in_per_column if last.sends else device.plio_out_per_column
    vertical = device.streams_up if last.sends else device.streams_down
    columns = max(-(-sum(max(1, p.pace.beat_words // 2) for p in plios) // interface), -(-len(plios) // vertical))
    if columns > device.max_pl_columns:
        cause = f"the {len(plios)} PLIOs {way} the array need {columns} columns, "
        cause += f"and {device.name} has {device.max_pl_columns}."
        yield Problem("resources", cause, "Use fewer, faster PLIOs.", last.name, last.where)
