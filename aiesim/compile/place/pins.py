"""What is settled outside the memory tiles before kernels and ports are placed: pinned sites, locks and BDs."""

from dataclasses import replace

from aiesim.compile.chains import STYLES, BufferProgram, program_buffer
from aiesim.compile.core_schedule import Schedules
from aiesim.compile.design import Design
from aiesim.compile.netlist.parts import NetBuffer
from aiesim.compile.placement import Location, Placement, compute_site
from aiesim.device.model import Device


def place_pinned(design: Design, schedules: Schedules, placement: Placement) -> Placement:
    device = design.netlist.device
    others = [buffer for buffer in design.buffers if buffer.tile != "memory"]
    programs = {buffer.name: _program(buffer, device, buffer.name not in schedules.unlocked) for buffer in others}
    pinned = {b.name: (Location(compute_site(b.pin, device)),) * b.copies for b in others if b.pin}
    cores = {kernel.core: compute_site(kernel.pin, device) for kernel in design.netlist.kernels.values() if kernel.pin}
    return replace(
        placement, programs={**placement.programs, **programs}, buffers={**placement.buffers, **pinned}, cores=cores
    )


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
