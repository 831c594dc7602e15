"""The locks and BDs of kernels' buffers and external buffers. They do not depend on where those are placed."""

from aiesim.compile.chains import STYLES, BufferProgram, Programs, program_buffer
from aiesim.compile.core_schedule import Schedules
from aiesim.compile.design import BalancedDesign
from aiesim.compile.netlist.parts import NetBuffer
from aiesim.device.model import Device


def fixed_programs(design: BalancedDesign, schedules: Schedules) -> Programs:
    device = design.netlist.device
    others = [buffer for buffer in design.buffers if buffer.tile != "memory"]
    return {buffer.name: _program(buffer, device, buffer.name not in schedules.unlocked) for buffer in others}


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
