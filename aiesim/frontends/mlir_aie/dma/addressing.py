"""A pattern in elements -> a BD's fields in words, or the field that cannot hold it."""

from dataclasses import dataclass, replace
from math import prod

from aiesim.access.descriptor import Addressing
from aiesim.access.fitting import largest_divisor, pad_limit
from aiesim.access.legality import TILE_NAMES
from aiesim.device.dtypes import WORD_BYTES
from aiesim.device.model import Dma
from aiesim.formats.mlir.patterns import Dimension, WrittenBd
from aiesim.frontends.mlir_aie.refusals import Illegal
from aiesim.phrases import plural

_NO_PAD = (0, 0)


@dataclass(frozen=True)
class Encoder:
    """`subject` begins its messages. They count dimensions from the innermost, which mlir-aie writes last."""

    subject: str
    where: str
    written: WrittenBd
    dma: Dma
    writes: bool

    def illegal(self, predicate: str, fix: str) -> Illegal:
        return Illegal("tiling", f"{self.subject} {predicate}", fix, self.where)

    def words(self, elements: int, what: str) -> int:
        dtype = self.written.type.dtype
        if elements * dtype.bytes % WORD_BYTES:
            raise self.illegal(
                f"has {what} of {plural(elements, f'{dtype.name} element')}, which is "
                f"{plural(elements * dtype.bytes, 'byte')}, but the DMA moves whole 32-bit words.",
                f"Make it a multiple of {WORD_BYTES} bytes.",
            )
        return elements * dtype.bytes // WORD_BYTES

    def within(self, value: int, least: int, most: int, what: str, fix: str) -> int:
        if not least <= value <= most:
            raise self.illegal(
                f"has {what} of {value:,}, but {TILE_NAMES[self.dma.tile]} allows {least} to {most:,}.", fix
            )
        return value

    def encode(self, iteration: Dimension | None = None, may_replay: bool = False) -> Addressing:
        """Where it `may_replay`, an iteration with the stride 0 only runs the BD again."""
        written = self.written
        elements = written.type.elements if written.length is None else written.length
        length = self.words(elements, "a length")
        self.within(length, 1, self.dma.max_length, "a length in words", "Split it among several BDs.")
        if written.offset < 0:
            raise self.illegal(f"has the offset {written.offset}, before its buffer.", "Make it 0 or more.")
        addressing = Addressing(self.words(written.offset, "an offset"), length)
        self._check_padding(elements)
        if written.dimensions:
            addressing = self._with_dimensions(addressing)
        if iteration and self._iterations(iteration.size) > 1 and not (iteration.stride == 0 and may_replay):
            step = self._step(iteration.stride, "the iteration")
            addressing = replace(addressing, iteration_step=step, iteration_wrap=iteration.size)
        return addressing

    def _iterations(self, size: int) -> int:
        fix = "Split the outermost dimension among several transfers."
        return self.within(size, 1, self.dma.max_iteration_wrap, "an iteration size", fix)

    def _step(self, stride: int, of: str) -> int:
        fix = "To send data again, use a repeat count." if stride < 1 else "Split it among several BDs."
        step = self.words(stride, f"a stride for {of}")
        return self.within(step, 1, self.dma.max_step, f"a stride for {of}, in words,", fix)

    def _check_padding(self, elements: int) -> None:
        pads, dimensions = self.written.pads, self.written.dimensions
        if pads and (self.writes or not self.dma.max_pad):
            raise self.illegal("has padding, but only a memory tile's MM2S can pad.", "Pad in a memory tile.")
        if pads and len(pads) != len(dimensions):
            cause = f"has padding for {len(pads)} dimensions, but sizes and strides for {len(dimensions)}."
            raise self.illegal(cause, "Give both for each dimension.")
        if pads and (padded := prod(d.size + sum(pad) for d, pad in zip(dimensions, pads, strict=True))) > elements:
            cause = f"has {padded:,} elements with its padding, but a length of {elements:,}."
            raise self.illegal(cause, "The length includes the padding.")

    def _with_dimensions(self, linear: Addressing) -> Addressing:
        written, dma = self.written, self.dma
        if len(written.dimensions) > dma.dimensions:
            cause = f"has {len(written.dimensions)} dimensions, but {TILE_NAMES[dma.tile]} has {dma.dimensions}."
            raise self.illegal(cause, "Merge two of them, or do part of the reordering in another tile.")
        if (least := min(dimension.size for dimension in written.dimensions)) < 1:
            raise self.illegal(f"has a size of {least}.", "Make every size 1 or more.")
        inner, *outer = reversed(written.dimensions)
        pads = list(reversed(written.pads)) or [_NO_PAD] * len(written.dimensions)
        dtype = written.type.dtype
        if dtype.bytes != WORD_BYTES and inner.stride != 1 and (inner.size > 1 or dtype.bytes < WORD_BYTES):
            raise self.illegal(
                f"has an innermost stride of {inner.stride} on {dtype.name}, but the DMA moves whole 32-bit words.",
                "Make the innermost stride 1, and finish the reordering in the kernel.",
            )
        pads[0] = (self.words(pads[0][0], "padding"), self.words(pads[0][1], "padding"))
        wraps = [self.words(inner.size, "an innermost size"), *(dimension.size for dimension in outer)]
        steps = [self._step(inner.stride, "dimension 0") if dtype.bytes == WORD_BYTES and inner.size > 1 else 1]
        steps += [self._step(d.stride, f"dimension {n}") if d.size > 1 else 1 for n, d in enumerate(outer, 1)]
        if dma.tile == "shim" and all(wraps[n] == 1 or steps[n] == prod(wraps[:n]) for n in range(len(wraps))):
            return linear  # as the compiler makes it, so that a long row needs no wrap
        for number, pad in enumerate(pads):
            most = pad_limit(dma, number)
            for amount in pad:
                self.within(amount, 0, most, f"padding in dimension {number}", "Pad less, or in two steps.")
        for number, wrap in enumerate(wraps[: dma.dimensions - 1]):
            if number < len(wraps) - 1 or wrap != dma.max_wrap + 1:  # which is stored as 0, and never wraps
                what = f"a size for dimension {number}{'' if number else ', in words,'}"
                self.within(wrap, 1, dma.max_wrap, what, _split(wrap, dma.max_wrap))
        # Past the pattern's end the next dimension takes over, with the step that it has after reset.
        if len(wraps) < dma.dimensions and (pads[-1] != _NO_PAD or linear.length > _extent(wraps, pads)):
            steps, wraps, pads = [*steps, 1], [*wraps, 0], [*pads, _NO_PAD]
        return replace(linear, steps=tuple(steps), wraps=(*wraps[:-1], 0), pads=tuple(pads))


def _extent(wraps: list[int], pads: list[tuple[int, int]]) -> int:
    return prod(wrap + sum(pad) for wrap, pad in zip(wraps, pads, strict=True))


def _split(wrap: int, most: int) -> str:
    factor = largest_divisor(wrap, most)
    into = f"into two dimensions, of {wrap // factor:,} and {factor}, or " if factor > 1 else ""
    return f"Split it {into}among several BDs."


def last_word(addressing: Addressing, runs: int = 1) -> int:
    """The highest address in so many runs of a BD, without listing them all."""
    iteration = (min(runs, addressing.iteration_wrap) - 1) * addressing.iteration_step
    dimensions = list(zip(addressing.steps, addressing.wraps, addressing.pads, strict=True))

    def highest(top: int, length: int) -> int:
        """Among the first `length` words, in the dimensions up to `top`."""
        if top < 0:
            return 0
        step, wrap, (before, _) = dimensions[top]
        inner = prod(size + sum(pad) for _, size, pad in dimensions[:top])
        whole, rest = divmod(length, inner)
        ends = [(digit, words) for digit, words in ((whole - 1, inner), (whole, rest)) if digit >= 0 and words]
        last = wrap - 1 if wrap else length
        return max(min(max(digit - before, 0), last) * step + highest(top - 1, words) for digit, words in ends)

    return addressing.base + iteration + highest(len(dimensions) - 1, addressing.length)
