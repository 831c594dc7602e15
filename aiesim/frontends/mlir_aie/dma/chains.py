"""BD chains as they are written, in a tile's DMA or in a task of the runtime sequence."""

from collections.abc import MutableMapping, Sequence
from dataclasses import dataclass, replace
from math import prod

from aiesim.access.descriptor import Addressing
from aiesim.device.dtypes import WORD_BYTES
from aiesim.formats.mlir.patterns import Dimension, Resolve, WrittenBd, decode_bd
from aiesim.formats.mlir.syntax import Group, Op
from aiesim.frontends.mlir_aie.arithmetic import evaluate
from aiesim.frontends.mlir_aie.blocks import Blocks, block_named
from aiesim.frontends.mlir_aie.design import (
    BufferPart,
    DeclaredBuffer,
    DmaChannel,
    ProgramDesign,
    ProgramTile,
)
from aiesim.frontends.mlir_aie.dma.addressing import Encoder, last_word
from aiesim.frontends.mlir_aie.operands import checked_packet_id, decode_use_lock, packet_id_in
from aiesim.frontends.mlir_aie.refusals import Illegal, not_modelled
from aiesim.machine.dma import Bd
from aiesim.machine.memory import LockOp

_PASSED_OVER = ("aie.end", "aie.next_bd", "aie.buffer", "aie.lock", "aie.external_buffer")


@dataclass(frozen=True)
class ChainReader:
    """Adds BDs to one channel."""

    design: ProgramDesign
    channel: DmaChannel
    values: MutableMapping[str, object]
    resolve: Resolve
    in_task: bool = False
    packet_id: int | None = None  # of BDs that state none

    def follow(self, blocks: Blocks, label: str, places: dict[str, int]) -> list[Op]:
        """Adds the chain from a block, but for the blocks that have `places` already. Gives the new `dma_bd` ops."""
        bds, added = self.channel.bds, list[Op]()
        previous = None
        while any(each.name in ("aie.dma_bd", "aie.use_lock", "aie.next_bd") for each in blocks[label]):
            known = label in places
            if not known:
                places[label] = len(bds)
                added.append(self.add(blocks[label]))
            if previous is not None:
                bds[previous] = replace(bds[previous], next=places[label])
            last = blocks[label][-1]
            if known or last.name != "aie.next_bd":
                break
            previous, label = places[label], block_named(last, blocks, last.items[0] if last.items else "")
        return added

    def add(self, ops: Sequence[Op]) -> Op:
        transfers, acquires, releases = list[Op](), list[LockOp](), list[LockOp]()
        packet_id = self.packet_id
        for op in ops:
            if op.name == "aie.dma_bd":
                transfers.append(op)
            elif op.name.startswith("arith."):  # the regions of an aie.dma may each use one name
                self.values.update(dict.fromkeys(op.results, evaluate(op, [*map(self.values.get, op.operands)])))
            elif op.name == "aie.use_lock":
                acquiring, operation = decode_use_lock(op, self.values.get(op.operand()), self.resolve)
                self._check_sees(op, operation.lock, self.design.locks[operation.lock].tile)
                if acquiring or operation.value:
                    (acquires if acquiring else releases).append(operation)
            elif op.name == "aie.dma_bd_packet":
                packet_id = checked_packet_id(op, op.integer(op.argument(1)))
            elif op.name.startswith("aie") and op.name not in _PASSED_OVER:
                raise not_modelled(op)
        if len(transfers) != 1 or len(acquires) > 1 or len(releases) > 1:
            raise Illegal(
                "resources",
                f"this block has {len(transfers)} dma_bd, {len(acquires)} acquires and {len(releases)} releases, but a "
                "BD is one transfer with at most one acquire and one release.",
                "Give each its own block, joined by aie.next_bd.",
                ops[0].where,
            )
        op = transfers[0]
        if (stated := packet_id_in(op, op.items)) is not None:
            packet_id = stated
        for key in op.attributes.keys() & {"bd_id", "next_bd_id"}:
            check_bd_number(op, self.design, self.channel, op.number(key))
        written, iteration = decode_bd(op, self.resolve), self._iteration(op)
        if self.in_task:
            written, iteration = split_iteration(op, written, iteration)
        buffer, addressing = self.encode(op, written, iteration)
        acquire, release = next(iter(acquires), None), next(iter(releases), None)
        packet_id = None if self.channel.writes else packet_id
        self.channel.bds.append(Bd(buffer, addressing, acquire, release, packet_id=packet_id, where=op.where))
        return op

    def encode(self, op: Op, written: WrittenBd, iteration: Dimension | None) -> tuple[str, Addressing]:
        buffer = self.values.get(written.buffer)
        buffer, start = buffer if isinstance(buffer, BufferPart) else (buffer, 0)
        if not isinstance(buffer, DeclaredBuffer):
            raise op.error(f"names {written.buffer}, which is not a buffer.", "Name a buffer, or a host argument.")
        channel = self.channel
        self._check_sees(op, buffer.name, buffer.tile)
        encoder = Encoder(f"a BD of {channel.name}", op.where, written, self.design.dma(channel.tile), channel.writes)
        addressing = encoder.encode(iteration, self.in_task)
        addressing = replace(addressing, base=addressing.base + start)
        if not self.in_task:  # a task's is checked when it starts, for as many runs as it makes
            check_bounds(encoder.subject, op.where, buffer, addressing, addressing.iteration_wrap)
        channel.patterned |= bool(written.dimensions)
        return buffer.name, addressing

    def _iteration(self, op: Op) -> Dimension | None:
        stated = [item for item in op.attributes.get("iteration", ()) if isinstance(item, Group)]
        if not stated:
            return None
        size, stride, current = (op.integer(stated[0].fields.get(key, (0,))) for key in ("size", "stride", "current"))
        if current and current < size:
            raise not_modelled(op, "an iteration that starts at a `current` other than 0", "Start it at 0.")
        if current:
            cause = f"a BD's iteration starts at {current}, but has the size {size}."
            raise Illegal("tiling", cause, "Make `current` less than `size`.", op.where)
        return Dimension(size, stride)

    def _check_sees(self, op: Op, name: str, tile: ProgramTile | None) -> None:
        own = self.channel.tile
        if tile is None or tile.site == own.site:
            seen = tile is not None or own.kind == "shim"
        else:
            seen = (
                own.kind == "memory" and own.sees(tile) and self.channel.number < self.design.device.neighbour_channels
            )
        if not seen:
            raise Illegal(
                "placement",
                f"{self.channel.name} cannot address {name}, which is in {tile or 'external memory'}.",
                "A DMA addresses its own tile. A memory tile's channels 0 to 3 also address the tiles east and west.",
                op.where,
            )


def split_iteration(op: Op, written: WrittenBd, iteration: Dimension | None) -> tuple[WrittenBd, Dimension | None]:
    """In the runtime sequence, a fourth dimension moves the base from one run to the next."""
    dimensions = written.dimensions
    if len(dimensions) > 4:
        cause = f"a task's BD has {len(dimensions)} dimensions, but it can have 3 and the iteration."
        raise Illegal("tiling", cause, "Merge two of them, or use several tasks.", op.where)
    if len(dimensions) == 4:
        outermost, dimensions = dimensions[0], dimensions[1:]
        iteration = outermost if outermost.size != 1 else iteration
    length = prod(dimension.size for dimension in dimensions)
    stated = written.type.elements if written.length is None else written.length
    if dimensions and not written.pads and op.name == "aie.dma_bd" and stated != length:
        cause = f"a BD has the length {stated:,}, but its inner three sizes make {length:,}."
        raise Illegal("tiling", cause, "Leave the fourth size out of the length: repeat_count runs it.", op.where)
    length = stated if op.name == "aie.dma_bd" else length
    pads = ((0, 0),) * (len(dimensions) - len(written.pads)) + written.pads[-3:] if written.pads else ()
    return replace(written, dimensions=dimensions, length=length, pads=pads), iteration


def check_bounds(subject: str, where: str, buffer: DeclaredBuffer, addressing: Addressing, runs: int) -> None:
    if (last := last_word(addressing, runs)) >= buffer.type.words:
        element = ((last + 1) * WORD_BYTES - 1) // buffer.type.dtype.bytes
        cause = f"{subject} goes up to element {element:,} of {buffer.name}, which has {buffer.type.elements:,}."
        raise Illegal("tiling", cause, "Correct the offset, sizes or strides, or make the buffer larger.", where)


def bd_numbers(design: ProgramDesign, channel: DmaChannel) -> range:
    """A memory tile's even and odd channels each have half of its BDs."""
    dma = design.dma(channel.tile)
    first = channel.number % dma.bd_pools * dma.pool_bds
    return range(first, first + dma.pool_bds)


def check_bd_number(op: Op, design: ProgramDesign, channel: DmaChannel, number: int) -> int:
    if number not in (numbers := bd_numbers(design, channel)):
        fix = f"Use an id from {numbers[0]} to {numbers[-1]}."
        raise Illegal("resources", f"{channel.name} has no BD {number}.", fix, op.where)
    return number


def checked_repeat(where: str, design: ProgramDesign, channel: DmaChannel, runs: int) -> int:
    most = design.dma(channel.tile).max_repeat
    if not 1 <= runs <= most:
        cause = f"a task of {channel.name} runs {runs:,} times, but a task can run 1 to {most} times."
        raise Illegal("resources", cause, "Split it into several tasks.", where)
    return runs
