"""A memref in a core: the part of a buffer that it stands for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import prod

from aiesim.device.dtypes import WORD_BYTES
from aiesim.formats.mlir.types import Memref
from aiesim.frontends.mlir_aie.arithmetic import Bounds, bounds_of
from aiesim.machine.core import Touch


@dataclass(frozen=True)
class View:
    """It counts elements. `strides` is None where subscripts cannot be followed, and any of its cells may be meant."""

    buffer: str
    element_bytes: int
    cells: Bounds
    origin: Bounds
    strides: tuple[int, ...] | None
    written: bool | None = None  # by a kernel that is given it; None if the program does not tell
    certain: bool = True

    @staticmethod
    def whole(buffer: str, memref: Memref, written: bool | None) -> "View":
        return View(buffer, memref.dtype.bytes, Bounds(0, memref.elements - 1), Bounds(0, 0), memref.strides, written)

    def blurred(self) -> "View":
        return replace(self, strides=None, certain=False)

    def reshaped(self, memref: Memref) -> "View":
        """The same cells, as a dense array of another shape."""
        same = memref.dtype.bytes == self.element_bytes and memref.elements == self.cells.high - self.cells.low + 1
        return replace(self, strides=memref.strides if same else None)

    def part(self, offsets: Sequence[object], sizes: Sequence[object] = (), steps: Sequence[object] = ()) -> "View":
        """One cell, or a subview."""
        starts = [bounds for bounds in map(bounds_of, offsets) if bounds]
        counts = [value for value in (*sizes, *steps) if isinstance(value, int)]
        if self.strides is None or len(starts) != len(self.strides) or len(counts) not in (0, 2 * len(starts)):
            return self.blurred()
        low = self.origin.low + sum(start.low * stride for start, stride in zip(starts, self.strides, strict=True))
        high = self.origin.high + sum(start.high * stride for start, stride in zip(starts, self.strides, strict=True))
        strides = tuple(stride * step for stride, step in zip(self.strides, counts[len(starts) :], strict=False))
        span = sum((size - 1) * stride for size, stride in zip(counts, strides, strict=False))
        dense = span + 1 == prod(counts[: len(starts)])
        cells = Bounds(max(low, self.cells.low), min(high + span, self.cells.high))
        return replace(self, cells=cells, origin=Bounds(low, high), strides=strides, certain=self.certain and dense)

    def touch(self, writes: bool, where: str, certain: bool = True) -> Touch:
        start, stop = self.cells.low * self.element_bytes, (self.cells.high + 1) * self.element_bytes
        return Touch(self.buffer, writes, start // WORD_BYTES, -(-stop // WORD_BYTES), self.certain and certain, where)
