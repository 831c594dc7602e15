"""An `aie.objectfifo`, decoded and checked."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise

from aiesim.errors import InputError, suggest
from aiesim.formats.mlir import patterns
from aiesim.formats.mlir.patterns import Dimension
from aiesim.formats.mlir.syntax import Group, Items, Op, after, groups, tokens
from aiesim.formats.mlir.types import Memref, dense_literals, memrefs
from aiesim.frontends.mlir_aie.design import DeclaredBuffer, LinkSite, ProgramDesign, ProgramTile
from aiesim.frontends.mlir_aie.overlay import ProgramOverlay
from aiesim.frontends.mlir_aie.refusals import Illegal
from aiesim.scenario.limits import MAX_LOCK_VALUE


@dataclass(frozen=True)
class Consumer:
    tile: ProgramTile
    dimensions: tuple[Dimension, ...]


@dataclass(eq=False)
class ObjectFifo:
    op: Op
    name: str
    producer: ProgramTile
    consumers: list[Consumer]
    depths: list[int]  # one for all, or the producer's and then each consumer's
    type: Memref
    consumer_type: Memref
    dimensions: tuple[Dimension, ...]
    pads: tuple[tuple[int, int], ...]
    initial: list[str]
    repeat: int
    link: "FifoLink | None" = None
    delegate: ProgramTile | None = None  # where `objectfifo.allocate` puts its buffers
    external: dict[ProgramTile, list[DeclaredBuffer]] = field(default_factory=dict)

    def illegal(self, predicate: str, fix: str, where: str = "") -> Illegal:
        return Illegal("resources", f"objectFIFO {self.name} {predicate}", fix, where or self.op.where, self.name)

    @property
    def consumer_ends(self) -> list[str]:
        """Their names, after the FIFO's own and a dot."""
        return [f"cons[{place}]" for place in range(len(self.consumers))] if self.consumers[1:] else ["cons"]

    @property
    def needs_dma(self) -> bool:
        """Wherever its tiles are."""
        stated = self.op.flag("via_DMA") or any(key in self.op.attributes for key in ("repeat_count", "aie_stream"))
        reorders = self.dimensions or any(consumer.dimensions for consumer in self.consumers)
        return bool(stated or reorders or len(self.consumers) > 1 or self.consumer_type != self.type)


@dataclass(frozen=True, eq=False)
class FifoLink:
    op: Op
    inputs: list[ObjectFifo]
    outputs: list[ObjectFifo]
    offsets: list[int]  # of the segments of a join or distribute, in elements

    @property
    def tile(self) -> ProgramTile:
        return self.outputs[0].producer

    @property
    def repeat(self) -> int:
        return self.outputs[0].repeat

    @property
    def joins(self) -> bool:
        return len(self.inputs) > 1

    @property
    def parts(self) -> list[ObjectFifo]:
        return self.inputs if self.joins else self.outputs

    @property
    def whole(self) -> ObjectFifo:
        return self.outputs[0] if self.joins else self.inputs[0]

    @property
    def lengths(self) -> list[int]:
        """From each offset to the next."""
        return [stop - start for start, stop in pairwise([*self.offsets, self.whole.type.elements])]

    @property
    def site(self) -> LinkSite:
        parts = tuple(part.name for part in self.parts)
        return LinkSite(self.whole.name, self.whole.type.words, parts, tuple(self.lengths), self.joins, self.op.where)


def links_of(fifos: Iterable[ObjectFifo]) -> list[FifoLink]:
    return list(dict.fromkeys(fifo.link for fifo in fifos if fifo.link))


def numbers_in(items: Items) -> list[int]:
    return [token for token in tokens(items) if isinstance(token, int)]


def decode_fifo(design: ProgramDesign, op: Op, overlay: ProgramOverlay) -> ObjectFifo:
    ends = [entry for group in groups(op.argument(1), "{") for entry in group.entries]
    consumers = [Consumer(design.tile(op, str(entry[0])), patterns.dimensions(op, entry)) for entry in ends]
    depths, types = numbers_in(op.argument(2)), memrefs(op, op.items[: -len(after(op.items, "=")) or None])
    if not consumers or not types or not depths:
        raise op.error("needs (producer, {consumers}, depth) and a memref type.")
    producer, listed = op.argument(0), isinstance(op.argument(2)[0], Group)
    facts = overlay.objectfifos.get(op.symbol())
    if facts and facts.depth:
        depths, listed = ([facts.depth], False) if isinstance(facts.depth, int) else (list(facts.depth), True)
    fifo = ObjectFifo(
        op,
        op.symbol(),
        design.tile(op, str(producer[0])),
        consumers,
        depths,
        types[0],
        types[-1],
        patterns.dimensions(op, producer),
        patterns.pads(op, op.attributes.get("padDimensions", ())),
        [each for group in groups(after(op.items, "="), "[") for each in dense_literals(group.items)],
        op.number("repeat_count", op.number("memtile_repeat", 0) + 1),
    )
    if listed and len(depths) != len(consumers) + 1:
        raise fifo.illegal(f"has {len(depths)} depths.", "Give the producer's, and then one for each consumer.")
    for end, pairs in facts.dimensions.items() if facts else ():
        where = overlay.where("objectfifos", fifo.name, "dimensions", end)
        _set_dimensions(fifo, end, tuple(Dimension(*pair) for pair in pairs), where)
    _check(fifo)
    return fifo


def _set_dimensions(fifo: ObjectFifo, end: str, dimensions: tuple[Dimension, ...], where: str) -> None:
    if end == "prod":
        fifo.dimensions = dimensions
    elif end in fifo.consumer_ends:
        place = fifo.consumer_ends.index(end)
        fifo.consumers[place] = Consumer(fifo.consumers[place].tile, dimensions)
    else:
        raise InputError(f"{fifo.name} has no end {end}.", suggest(end, ["prod", *fifo.consumer_ends]), where)


def _check(fifo: ObjectFifo) -> None:
    if not all(0 <= depth <= MAX_LOCK_VALUE for depth in fifo.depths) or not 1 <= fifo.repeat <= MAX_LOCK_VALUE:
        raise fifo.illegal("has a depth or repeat_count that its locks cannot count.", f"Use 1 to {MAX_LOCK_VALUE}.")
    reordered = [fifo.producer] if fifo.dimensions else []
    if any(tile.kind == "shim" for tile in (*reordered, *(each.tile for each in fifo.consumers if each.dimensions))):
        raise fifo.illegal("has dimensions at an interface tile.", "Give that pattern in the runtime sequence.")
    if fifo.producer.kind == "shim" and (fifo.initial or fifo.repeat > 1):
        cause = "has initial values or a repeat_count, but its producer is an interface tile."
        raise fifo.illegal(cause, "Let a memory tile produce it.")
    if fifo.initial and len(fifo.initial) != fifo.depths[0]:
        raise fifo.illegal(f"has initial values for {len(fifo.initial)} objects.", f"Give all {fifo.depths[0]}.")
    if fifo.op.number("padValue", 0) and not fifo.pads:
        raise fifo.illegal("has a padValue, but no padDimensions.", "Give both, or neither.")
    if fifo.type.dtype != fifo.consumer_type.dtype or fifo.type.elements % fifo.consumer_type.elements:
        raise fifo.illegal("has a consumer type that does not divide the producer's.", "Make it a whole part of it.")
    if Counter(consumer.tile for consumer in fifo.consumers).most_common(1)[0][1] > 1:
        raise fifo.illegal("names one consumer twice.", "Name it once.")
