"""Reads a device's objectFIFOs, with the ops that add to them."""

from collections.abc import Sequence

from aiesim.errors import suggest
from aiesim.formats.mlir.syntax import Op, symbols
from aiesim.frontends.mlir_aie.design import DeclaredBuffer, ProgramDesign
from aiesim.frontends.mlir_aie.fifos.declared import ObjectFifo, decode_fifo
from aiesim.frontends.mlir_aie.fifos.links import add_link, reorder_parts
from aiesim.frontends.mlir_aie.overlay import ProgramOverlay


def read_fifos(design: ProgramDesign, ops: Sequence[Op], overlay: ProgramOverlay) -> list[ObjectFifo]:
    fifos: dict[str, ObjectFifo] = {}

    def named(op: Op, name: str) -> ObjectFifo:
        if name not in fifos:
            raise op.error(f"names @{name}, which is not an objectFIFO.", suggest(name, fifos))
        return fifos[name]

    for op in (op for op in ops if op.name == "aie.objectfifo"):
        if op.symbol() in fifos:
            raise op.error(f"declares @{op.symbol()} a second time.", "Rename one of them.")
        fifos[op.symbol()] = decode_fifo(design, op, overlay)
    for op in ops:
        if op.name == "aie.objectfifo.link":
            sides = [[named(op, name) for name in symbols(group.items)] for group in op.groups("[")]
            if len(sides) != 2 or not all(sides):
                raise op.error("needs [inputs] -> [outputs].")
            add_link(op, *sides)
        elif op.name == "aie.objectfifo.allocate":
            fifo = named(op, op.symbol())
            if fifo.delegate or fifo.needs_dma:
                cause = "is allocated twice." if fifo.delegate else "is allocated to a tile, but it needs a DMA."
                raise fifo.illegal(cause, "Remove this aie.objectfifo.allocate.", op.where)
            fifo.delegate = design.tile(op, op.operand())
        elif op.name == "aie.objectfifo.register_external_buffers":
            buffers = [design.values.get(name) for name in op.operands[1:]]
            external = [buffer for buffer in buffers if isinstance(buffer, DeclaredBuffer) and not buffer.tile]
            if len(external) < len(buffers):
                raise op.error("names something that is not an aie.external_buffer.")
            named(op, op.symbol()).external[design.tile(op, op.operand())] = external
    for name, facts in overlay.objectfifos.items():
        if facts.parts and name in fifos:
            reorder_parts(fifos[name], facts.parts, overlay.where("objectfifos", name, "parts"))
    return list(fifos.values())
