"""The channels that a tile's own DMA program starts."""

from collections.abc import MutableMapping
from dataclasses import replace

from aiesim.formats.mlir.patterns import Resolve
from aiesim.formats.mlir.syntax import Op
from aiesim.frontends.mlir_aie.blocks import block_named, blocks_of
from aiesim.frontends.mlir_aie.design import (
    ProgramDesign,
)
from aiesim.frontends.mlir_aie.dma.chains import ChainReader, checked_repeat
from aiesim.frontends.mlir_aie.operands import is_s2mm
from aiesim.frontends.mlir_aie.refusals import Illegal
from aiesim.machine.dma import Task


def read_tile_dma(design: ProgramDesign, op: Op, values: MutableMapping[str, object], resolve: Resolve) -> None:
    """The body of an `aie.mem`, `aie.memtile_dma` or `aie.shim_dma`."""
    tile, blocks = design.tile(op, op.operand()), blocks_of(op.body)
    if tile.kind != {"aie.mem": "compute", "aie.memtile_dma": "memory", "aie.shim_dma": "shim"}[op.name]:
        raise op.error(f"stands on {tile}, which is a {tile.kind} tile.", "Use the op for that kind of tile.")
    places: dict[str, dict[str, int]] = {}
    for start in (each for each in op.body if each.name in ("aie.dma_start", "aie.dma")):
        channel = design.channel(tile, is_s2mm(start, start.argument(0)), start.integer(start.argument(1)), start.where)
        if start.number("pad_value", 0) and (tile.kind != "memory" or channel.writes):
            cause = f"{channel.name} has a pad_value, but only a memory tile's MM2S can pad."
            raise Illegal("tiling", cause, "Remove it.", start.where)
        reader, first = ChainReader(design, channel, values, resolve), len(channel.bds)
        if start.name == "aie.dma":
            for region in start.regions:
                reader.add(region)
            order = [*range(first + 1, len(channel.bds)), first if start.flag("loop", True) else None]
            channel.bds[first:] = [replace(bd, next=n) for bd, n in zip(channel.bds[first:], order, strict=False)]
        else:
            label, own = block_named(start, blocks, start.argument(2)[0]), places.setdefault(channel.name, {})
            reader.follow(blocks, label, own)
            first = own.get(label, first)
        if first < len(channel.bds):
            runs = start.number("repeat_count", 0)
            channel.tasks.append(Task(first, checked_repeat(start.where, design, channel, runs + 1)))
        channel.loaded_bds = len(channel.bds)
