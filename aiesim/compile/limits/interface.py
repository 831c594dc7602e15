"""Checks the array clock and the interface row against the device."""

from collections.abc import Iterator
from dataclasses import replace

from aiesim.compile.clocks import MEGA, highest_clocks
from aiesim.compile.design import Design
from aiesim.compile.netlist.parts import Netlist, NetTerminal
from aiesim.compile.placement import Placement
from aiesim.device.model import Device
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
        if len(external) > (limit := device.shim.channels * len(device.dma_columns)):
            cause = f"{len(external)} ports lead {way} the array through interface DMAs, and {device.name} has {limit}."
            fix = "Use fewer, and split or join their streams in a memory tile."
            yield Problem("resources", cause, fix, external[-1], netlist.where(external[-1]))
        if plios := [port for port in ports if not port.gmio]:
            yield from _too_many_plios(plios, _widest(netlist))


def unknown_pl_columns(design: Design) -> Iterator[Problem]:
    """PLIOs that fit only if more columns reach the PL than are known to."""
    device = design.netlist.device
    for sends in (True, False):
        plios = [port for graph in design.graphs for port in graph.terminals if port.sends == sends and not port.gmio]
        for problem in _too_many_plios(plios, device) if plios else ():
            cause = f"{problem.cause[:-1]} in the {device.pl_columns} columns that are known to reach the PL."
            yield replace(problem, cause=cause, fix="State those that do, as pl_columns: [first, last].")


def _widest(netlist: Netlist) -> Device:
    """The device with all the columns that might reach the PL."""
    device = netlist.device
    if netlist.scenario.pl_columns or device.pl_columns == device.max_pl_columns:
        return device
    return replace(device, pl_columns=device.max_pl_columns, first_pl_column=0)


def _too_many_plios(plios: list[NetTerminal], device: Device) -> Iterator[Problem]:
    last, columns = plios[-1], device.pl_columns
    way, fix = "into" if last.sends else "out of", "Use fewer, faster PLIOs."
    wide = [port for port in plios if port.pace.beat_words == 4]  # 128 bits take two interface ports
    ports = columns * (device.plio_in_per_column if last.sends else device.plio_out_per_column)
    # Only some ports have the registers that a fast input needs. Every pair of ports has at least one of those.
    registered = device.switches.fast_slaves
    pairs = sum(number % 2 == 0 and number + 1 in registered for number in registered)
    fast = [port for port in plios if port.fast and port.sends]
    fast_wide = sum(port.pace.beat_words == 4 for port in fast)
    slower = "Use fewer, or raise the compiler's --pl-register-threshold and state it as pl_register_threshold."
    if not columns:
        cause, fix = f"{last.name} is a PLIO, but {device.name} has no programmable logic.", "Give it interface: gmio."
    elif len(plios) > device.most_plios(last.sends):
        cause = f"{len(plios)} PLIOs lead {way} the array, and {device.name} has streams for "
        cause += f"{device.most_plios(last.sends)}."
    elif len(plios) + len(wide) > ports:
        cause = f"the {len(plios)} PLIOs {way} the array need {len(plios) + len(wide)} interface ports, two for each "
        cause += f"of 128 bits, and {device.name} has {ports}."
    elif fast_wide > columns * pairs:
        cause = f"{fast_wide} PLIO inputs of 128 bits run above the register threshold, and {device.name} has ports "
        cause, fix = f"{cause}with registers for {columns * pairs}.", slower
    elif fast and len(fast) + len(wide) > columns * len(registered):
        cause = f"the PLIO inputs need {len(fast) + len(wide)} interface ports with registers, since {len(fast)} run "
        cause, fix = f"{cause}above the register threshold, and {device.name} has {columns * len(registered)}.", slower
    else:
        return
    yield Problem("resources", cause, fix, last.name, last.where)
