"""Where each objectFIFO keeps its objects: the pools of buffers and locks, as mlir-aie's lowering makes them."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from aiesim.formats.mlir.patterns import Dimension
from aiesim.formats.mlir.types import Memref
from aiesim.frontends.mlir_aie.design import DeclaredBuffer, DeclaredLock, PoolDepth, ProgramDesign, ProgramTile
from aiesim.frontends.mlir_aie.fifos.declared import FifoLink, ObjectFifo, links_of, numbers_in
from aiesim.machine.memory import Site

# Between cores that are not placed yet: as aiesim placed them, or whichever way holds the least or the most.
MemorySharing = Literal["placed", "least", "most"]
Acquires = Mapping[tuple[str, Site], int]  # the most that a core acquires at once, by objectFIFO and core


@dataclass(frozen=True)
class Segment:
    """Part of every buffer of a pool, with its own pair of locks. Their names are empty without synchronisation."""

    offset: int
    length: int
    free: str
    full: str


@dataclass(frozen=True)
class Pool:
    buffers: list[DeclaredBuffer]
    segments: list[Segment]
    repeat: int


@dataclass(eq=False)
class FifoEnd:
    """The producer's or one consumer's. A FIFO in shared memory has only the producer's, which both sides use."""

    fifo: ObjectFifo
    stem: str  # of the names of its buffers and locks
    name: str  # of its channel
    tile: ProgramTile
    produces: bool
    depth: int
    type: Memref
    dimensions: tuple[Dimension, ...] = ()
    pinned: int = -1  # a channel number
    shared: bool = False
    pool: Pool | None = None
    segment: int | None = None  # the only one that it moves, in a join or distribute
    borrowers: list["FifoEnd"] = field(default_factory=list)  # the other ends of a link, which use its pool

    @property
    def streamed(self) -> bool:
        """Whether it is a core's stream port or a PLIO, and so has no DMA."""
        op = self.fifo.op
        return op.number("aie_stream", -1) in (2, int(not self.produces)) or (
            op.flag("plio") and self.tile.kind == "shim"
        )


def make_ends(
    design: ProgramDesign, fifos: list[ObjectFifo], acquires: Acquires, sharing: MemorySharing
) -> dict[ObjectFifo, list[FifoEnd]]:
    """The ends of each FIFO, the producer's first, with their pools."""
    ends = {fifo: _ends(fifo, acquires, sharing) for fifo in fifos}
    borrowers = set()
    for link in links_of(fifos):
        borrowers.update(_join_ends(link, ends))
    owners = [end for each in ends.values() for end in each if end not in borrowers and not end.streamed]
    used = Counter[Site]()
    # A memory tile's largest objects are laid down first, so that it is the small ones that go to a neighbour.
    for end in sorted(owners, key=lambda end: -end.type.bytes if end.tile.kind == "memory" else 0):
        end.pool = _pool(design, end, used)
        for borrower in end.borrowers:
            borrower.pool = end.pool
        own = ends[end.fifo]
        depths = tuple(each.depth for each in (own * 2 if end.shared else own))
        for segment in end.pool.segments if end.pool and not end.fifo.initial and end.tile.kind != "shim" else ():
            design.pools[segment.free] = PoolDepth(end.fifo.name, depths, own.index(end), end.shared)
    return ends


def unplaced_between_cores(fifo: ObjectFifo) -> bool:
    """Whether it is left to the placer if this FIFO is in shared memory."""
    tiles = (fifo.producer, fifo.consumers[0].tile)
    fixed = fifo.needs_dma or fifo.link or fifo.delegate or tiles[0] is tiles[1]
    return not fixed and all(tile.kind == "compute" for tile in tiles) and any(tile.logical for tile in tiles)


def _ends(fifo: ObjectFifo, acquires: Acquires, sharing: MemorySharing) -> list[FifoEnd]:
    def depth(place: int, tile: ProgramTile) -> int:
        declared, most = fifo.depths[0], acquires.get((fifo.name, tile.site), 0)
        if len(fifo.depths) > 1:
            return fifo.depths[place]
        if not most or not declared or (place == 0 and fifo.initial):
            return declared
        return 1 if most == declared == 1 else most + 1

    name, producer, first = fifo.name, fifo.producer, fifo.consumers[0].tile
    home = _shared_tile(fifo)
    if sharing != "placed" and unplaced_between_cores(fifo):
        holds_less = fifo.depths[0] <= depth(0, producer) + depth(1, first)
        home = producer if holds_less == (sharing == "least") else None
    if home:
        return [FifoEnd(fifo, name, name, home, True, fifo.depths[0], fifo.type, shared=True)]
    pinned = fifo.op.number("prod_dma_channel", -1)
    ends = [FifoEnd(fifo, name, f"{name}.prod", producer, True, depth(0, producer), fifo.type, fifo.dimensions, pinned)]
    pins = numbers_in(fifo.op.attributes.get("cons_dma_channels", ()))
    for place, each in enumerate(fifo.consumers):
        stem = f"{name}_{place}_cons" if fifo.consumers[1:] else f"{name}_cons"
        end = f"{name}.{fifo.consumer_ends[place]}"
        pinned = pins[place] if place < len(pins) else -1
        objects = depth(place + 1, each.tile)
        ends.append(FifoEnd(fifo, stem, end, each.tile, False, objects, fifo.consumer_type, each.dimensions, pinned))
    return ends


def _shared_tile(fifo: ObjectFifo) -> ProgramTile | None:
    producer, consumer, link = fifo.producer, fifo.consumers[0].tile, fifo.link
    if fifo.delegate:
        if not (producer.sees(fifo.delegate) and consumer.sees(fifo.delegate)):
            if link:
                return None
            cause = f"is allocated to {fifo.delegate}, whose memory {producer} and {consumer} cannot both address."
            raise fifo.illegal(cause, "A core addresses its own memory, and that north, south and west of it.")
        return None if link and len(link.offsets) > 1 else fifo.delegate
    if fifo.needs_dma or link or producer.kind == "shim":
        return None
    if "via_shared_mem" in fifo.op.attributes and producer.sees(consumer) and consumer.sees(producer):
        return consumer if fifo.op.number("via_shared_mem") else producer
    return producer if consumer.sees(producer) else consumer if producer.sees(consumer) else None


def _join_ends(link: FifoLink, ends: Mapping[ObjectFifo, list[FifoEnd]]) -> list[FifoEnd]:
    """Chooses the end whose pool the link's other ends use, and gives those."""
    site = link.tile.site
    inputs = [
        end for fifo in link.inputs for end in ends[fifo] if end.shared or (not end.produces and end.tile.site == site)
    ]
    outputs = [ends[fifo][0] for fifo in link.outputs]
    if len(inputs) != len(link.inputs) or any(fifo.producer.site != site for fifo in link.outputs):
        fix = "Let the inputs end on the tile where the outputs begin."
        raise link.inputs[0].illegal("is linked to FIFOs that do not all meet on one tile.", fix, link.op.where)
    first, last = inputs[0], outputs[0]
    larger = last.type.elements > first.type.elements and not last.fifo.pads
    owner = last if len(inputs) > 1 or (len(outputs) == 1 and (last.fifo.initial or larger)) else first
    owner.borrowers = [end for end in (*inputs, *outputs) if end is not owner]
    if len(link.offsets) > 1:
        for place, end in enumerate(owner.borrowers):
            end.segment = place
    return owner.borrowers


def _pool(design: ProgramDesign, end: FifoEnd, used: Counter[Site]) -> Pool | None:
    fifo, where = end.fifo, end.fifo.op.where
    initial = fifo.initial if end.produces else []
    label = design.symbol(fifo.name) if end.borrowers or end.shared else end.name
    if end.tile.kind == "shim":
        buffers = fifo.external.get(end.tile, [])
    else:
        buffers = []
        for copy in range(end.depth):
            tile = _tile_with_room(design, end, used)
            used[tile.site] += end.type.bytes
            values = initial[copy] if initial else ""
            buffer = DeclaredBuffer(f"{end.stem}_buff_{copy}", tile, end.type, where, label, copy, values)
            buffers.append(design.add_buffer(buffer))
    if not buffers:
        return None
    link = fifo.link if end.borrowers else None
    repeat = link.repeat if link else fifo.repeat if end.produces else 1
    replayed = initial and fifo.op.number("iter_count", 1) > 1 and not link
    offsets, segments = link.offsets if link else [0], []
    for number, (start, stop) in enumerate(zip(offsets, [*offsets[1:], end.type.elements], strict=True)):
        names = ["", ""]
        if not replayed and not fifo.op.flag("disable_synchronization"):
            counts = {"prod": len(buffers) - len(initial), "cons": len(initial)}
            locks = [
                DeclaredLock(f"{end.stem}_{side}_lock_{number}", end.tile, count * repeat, where, label)
                for side, count in counts.items()
            ]
            names = [design.add_lock(lock).name for lock in locks]
        segments.append(Segment(start, stop - start, *names))
    return Pool(buffers, segments, repeat)


def _tile_with_room(design: ProgramDesign, end: FifoEnd, used: Counter[Site]) -> ProgramTile:
    """A full memory tile's buffers go to its emptier neighbour."""
    own, capacity = end.tile, design.device.memory.memory_bytes
    columns = [column for column in (own.site.column - 1, own.site.column + 1) if 0 <= column < design.device.columns]
    beside = [ProgramTile("memory", column, own.row, own.where) for column in columns if own.kind == "memory"]
    tiles = [own, *sorted(beside, key=lambda tile: used[tile.site])]
    return next((tile for tile in tiles if used[tile.site] + end.type.bytes <= capacity), own)
