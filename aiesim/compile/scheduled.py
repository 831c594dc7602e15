"""A design with all that does not depend on its placement: its cores' schedules, and most buffers' locks and BDs."""

from typing import NamedTuple

from aiesim.compile.chains import STYLES, BufferProgram, Programs, program_buffer
from aiesim.compile.core_schedule import Schedules, schedule_cores
from aiesim.compile.design import BalancedDesign
from aiesim.compile.netlist.parts import NetBuffer
from aiesim.device.model import Device


class Scheduled(NamedTuple):
    design: BalancedDesign
    schedules: Schedules
    programs: Programs  # of all but the memory tiles' buffers, whose style depends on what else their tile holds


def schedule(design: BalancedDesign) -> Scheduled:
    device, schedules = design.netlist.device, schedule_cores(design)
    buffers = [buffer for buffer in design.buffers if buffer.tile != "memory"]
    programs = {buffer.name: _program(buffer, device, buffer.name not in schedules.unlocked) for buffer in buffers}
    return Scheduled(design, schedules, programs)


def _program(buffer: NetBuffer, device: Device, locked: bool) -> BufferProgram:
    """The first style that leaves a tile's other channels of that direction their BDs, or else the smallest."""
    dma = device.dma(buffer.tile)
    programs = []
    for style in STYLES:
        programs.append(program := program_buffer(buffer, style, device, locked))
        fits = all(len(chains.bds) <= dma.bds // dma.channels for chains in program.chains.values())
        if fits and len(program.locking.locks) <= dma.locks:
            return program
    return min(programs, key=lambda program: program.bds)
