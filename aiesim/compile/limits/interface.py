"""Checks the array clock and the interface row against the device."""

from collections.abc import Iterator

from aiesim.compile.chains import Programs
from aiesim.compile.clocks import MEGA, array_clock, highest_clocks
from aiesim.compile.design import BalancedDesign
from aiesim.compile.place.interface import check_pinned_columns, possible_pl_columns
from aiesim.device.model import Device
from aiesim.errors import Problem
from aiesim.scenario.model import Scenario


def check_clock(scenario: Scenario, device: Device) -> Iterator[Problem]:
    clock, grade = array_clock(scenario, device), highest_clocks(scenario, device)
    if clock > grade.array:
        cause = (
            f"the array runs at {float(clock / MEGA):g} MHz, but grade {grade.name} allows {grade.array // MEGA} MHz."
        )
        fix = "Lower aie_clock, or choose a faster speed_grade."
        yield Problem("resources", cause, fix, "aie_clock", scenario.where("aie_clock"))


def check_interface(design: BalancedDesign, programs: Programs) -> Iterator[Problem]:
    netlist, device = design.netlist, design.netlist.device
    channels = [port for buffer in design.buffers if buffer.tile == "shim" for port in buffer.dma_ports]
    for port in channels:
        if (bds := len(programs[port.buffer].chains[port].bds)) > device.shim.bds:
            cause = f"{port.name} needs {bds} BDs for its copies, and an interface tile has {device.shim.bds}."
            yield Problem("resources", cause, "Simplify its pattern, or lower num_buffers.", port.name, port.where)
    yield from check_pinned_columns(design, possible_pl_columns(netlist))
