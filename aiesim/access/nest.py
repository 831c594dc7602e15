"""The one loop nest that tilings, strides and domains become, and the order of elements that it gives."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate
from math import prod
from operator import mul
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aiesim.access.spellings import PAD, Addressed, Domain, Strided, Tiling
from aiesim.errors import InputError

MAX_PASS = 1 << 32  # elements in one pass of a port: loops are lowered without making their order
MAX_ELEMENTS = 1 << 26  # where the order is made, or has padding
PART_ELEMENTS = 1 << 16  # few enough to stay in the processor's cache
_SHORT = 16  # elements of a nest that is not worth cutting
_OUTSIDE = -(1 << 58)  # stays negative whatever index is added, and cannot overflow when every axis adds it


class Axis(NamedTuple):
    """One coordinate. A tile covers `tile` values from `start`; those outside 0 .. extent-1 are padding."""

    start: int
    tile: int
    extent: int
    pitch: int


class Loop(NamedTuple):
    wrap: int
    axis: int
    stride: int

    @property
    def span(self) -> int:
        return (self.wrap - 1) * self.stride


@dataclass(frozen=True)
class Nest:
    """A tile, and the loops that move it, innermost first. Flat index = base + the sum of coordinate x pitch."""

    axes: tuple[Axis, ...]
    traversal: tuple[Loop, ...] = ()
    base: int = 0
    repetition: int = 1

    @property
    def loops(self) -> list[Loop]:
        """Every loop that turns, the tile's own included, fastest first."""
        inside = (Loop(axis.tile, index, 1) for index, axis in enumerate(self.axes))
        return [loop for loop in (*inside, *self.traversal, Loop(self.repetition, 0, 0)) if loop.wrap > 1]

    @property
    def length(self) -> int:
        return prod(axis.tile for axis in self.axes) * prod(loop.wrap for loop in self.traversal) * self.repetition

    def last_start(self, index: int) -> int:
        return self.axes[index].start + sum(loop.span for loop in self.traversal if loop.axis == index)

    def leaves_data(self, index: int) -> bool:
        axis = self.axes[index]
        return axis.start < 0 or self.last_start(index) + axis.tile > axis.extent

    @property
    def padded(self) -> bool:
        return any(map(self.leaves_data, range(len(self.axes))))

    def data_starts(self, index: int) -> tuple[int, int] | None:
        """Along one axis, the lowest and the highest start of a tile that holds data."""
        axis, last = self.axes[index], self.last_start(index)
        if axis.start > -axis.tile and last < axis.extent:
            return axis.start, last
        loops = [loop for loop in self.traversal if loop.axis == index and loop.stride]
        starts = _sums(axis.start, [np.arange(loop.wrap) * loop.stride for loop in loops])
        starts = starts[(starts > -axis.tile) & (starts < axis.extent)]
        return (int(starts.min()), int(starts.max())) if starts.size else None

    def index_range(self) -> tuple[int, int] | None:
        """The lowest and the highest flat index; None if there is nothing but padding."""
        low = high = self.base
        for index, axis in enumerate(self.axes):
            if not axis.tile or not (starts := self.data_starts(index)):
                return None
            ends = max(starts[0], 0) * axis.pitch, (min(starts[1] + axis.tile, axis.extent) - 1) * axis.pitch
            low, high = low + min(ends), high + max(ends)
        return low, high

    def order(self) -> NDArray[np.int64]:
        if not self.length:
            return np.empty(0, np.int64)
        loops = self.loops
        terms = [np.array(self.base)]
        for index, axis in enumerate(self.axes):
            # One array dimension per loop, so that an axis costs only the product of its own wraps.
            coordinate = np.array(axis.start)
            for depth, loop in enumerate(loops):
                if loop.axis == index:
                    coordinate = coordinate + (np.arange(loop.wrap) * loop.stride).reshape(-1, *[1] * depth)
            term = coordinate if axis.pitch == 1 else coordinate * axis.pitch
            if self.leaves_data(index):
                term = np.where((coordinate >= 0) & (coordinate < axis.extent), term, _OUTSIDE)
            terms.append(term)
        order: NDArray[np.int64] = np.ravel(sum(sorted(terms, key=np.size)))
        if self.padded:
            np.maximum(order, PAD, out=order)
        return order

    def _turns(self, first: int, count: int) -> "Nest":
        """Some turns of the outermost loop."""
        *inner, outer = self.loops
        axes = [axis._replace(tile=1) for axis in self.axes]
        axes[outer.axis] = axes[outer.axis]._replace(start=axes[outer.axis].start + first * outer.stride)
        return Nest(tuple(axes), (*inner, outer._replace(wrap=count)), self.base)

    def section(self, start: int, stop: int) -> NDArray[np.int64]:
        """order()[start:stop], at a cost that does not depend on the rest."""
        stop = min(stop, self.length)
        if stop <= start:
            return np.empty(0, np.int64)
        if self.length <= max(2 * (stop - start), _SHORT):
            return self.order()[start:stop]
        turn = self.length // self.loops[-1].wrap
        first, end = start // turn, -(-stop // turn)
        if end - first == 2:  # the ends of two turns, which may be long
            return np.concatenate([self.section(start, (first + 1) * turn), self.section((first + 1) * turn, stop)])
        around, start, stop = self._turns(first, end - first), start - first * turn, stop - first * turn
        return around.section(start, stop) if end - first == 1 else around.order()[start:stop]

    def first_difference(self, order: NDArray[np.int64]) -> int | None:
        """From an order of the same length. It makes no array of that length."""
        for start in range(0, len(order), PART_ELEMENTS):
            differs = self.section(start, start + PART_ELEMENTS) != order[start : start + PART_ELEMENTS]
            if differs.any():
                return start + int(differs.argmax())
        return None

    def at(self, positions: NDArray[np.int64]) -> NDArray[np.int64]:
        """The order at some positions of the stream, at a cost that does not depend on its length."""
        coordinates = [np.full(positions.shape, axis.start) for axis in self.axes]
        for loop in self.loops:
            positions, counter = np.divmod(positions, loop.wrap)
            coordinates[loop.axis] += counter * loop.stride
        indices = np.full(positions.shape, self.base)
        for axis, coordinate in zip(self.axes, coordinates, strict=True):
            indices += np.where((coordinate >= 0) & (coordinate < axis.extent), coordinate * axis.pitch, _OUTSIDE)
        indices[indices < PAD] = PAD
        return indices


def _sums(start: int, terms: list[NDArray[np.int64]]) -> NDArray[np.int64]:
    total = np.array([start])
    for term in terms:
        total = np.add.outer(term, total).ravel()
    return total


def position_runs(loop: Loop, start: int, width: int, extent: int) -> Iterator[tuple[int, int]]:
    """The runs (first position, count) of a loop over which a window of `width` keeps the same padding."""
    position = 0
    while position < loop.wrap:
        low = start + position * loop.stride
        if not loop.stride or low >= extent:
            count = loop.wrap
        elif low + width <= 0:
            count = -(low + width) // loop.stride + 1
        elif low >= 0 and low + width <= extent:
            count = (extent - low - width) // loop.stride + 1
        else:
            count = 1
        yield position, min(count, loop.wrap - position)
        position += count


def view_of(pattern: Tiling | Domain, shape: tuple[int, ...]) -> tuple[int, ...]:
    """The shape through which a pattern sees its buffer."""
    return pattern.buffer_dimension or shape


def _per_dimension(name: str, values: tuple[int, ...], view: tuple[int, ...], neutral: int | None) -> tuple[int, ...]:
    """One entry for each dimension. Surplus entries that change nothing occur in AMD's own graphs."""
    rank = len(view)
    if len(values) < rank or any(value != neutral for value in values[rank:] if neutral is not None):
        raise InputError(
            f"{name} {list(values)} has rank {len(values)}, but the buffer {list(view)} has rank {rank}.",
            "Give one entry for each dimension, or set buffer_dimension to the shape that this port should see.",
        )
    return values[:rank]


def pitches(view: tuple[int, ...]) -> Iterator[int]:
    return accumulate(view[:-1], mul, initial=1)


def _tiling_nest(tiling: Tiling, view: tuple[int, ...]) -> Nest:
    tile = _per_dimension("tiling_dimension", tiling.tiling_dimension or view, view, 1)
    offset = _per_dimension("offset", tiling.offset if any(tiling.offset) else (0,) * len(view), view, 0)
    boundary = _per_dimension("boundary_dimension", tiling.boundary_dimension or view, view, 1)
    if any(valid > size for valid, size in zip(boundary, view, strict=True)):
        raise InputError(
            f"boundary_dimension {list(boundary)} is larger than the buffer {list(view)}.",
            "It marks where valid data ends inside the buffer: make it no larger in any dimension.",
        )
    loops = []
    for number, loop in enumerate(tiling.tile_traversal):
        if loop.dimension < len(view):
            loops.append(Loop(loop.wrap, loop.dimension, loop.stride))
        elif loop.wrap > 1:
            raise InputError(
                f"tile_traversal[{number}] moves along dimension {loop.dimension}, "
                f"but the buffer {list(view)} has rank {len(view)}.",
                "Dimensions count from 0.",
            )
    return Nest(tuple(map(Axis, offset, tile, boundary, pitches(view))), tuple(loops), repetition=tiling.repetition)


def _domain_nest(domain: Domain, view: tuple[int, ...]) -> Nest:
    sizes = _per_dimension("domain_size", domain.domain_size, view, None)
    if min(sizes) < 1:
        field = f"domain_size[{sizes.index(min(sizes))}]"
        cause = f"{field} is {min(sizes)}, but the buffer {list(view)} has that dimension."
        raise InputError(cause, f"Make {field} at least 1.")
    offsets = _per_dimension("domain_offset", domain.domain_offset or (0,) * len(view), view, None)
    return Nest(
        tuple(
            Axis(max(offset, 0), max(min(offset + size, extent) - max(offset, 0), 0), extent, pitch)
            for offset, size, extent, pitch in zip(offsets, sizes, view, pitches(view), strict=True)
        )
    )


def _strided_nest(strided: Strided) -> Nest:
    pads = strided.pad or ((0, 0),) * len(strided.sizes)
    axes = [
        Axis(-before, before + size + after, size, stride)
        for size, stride, (before, after) in zip(strided.sizes, strided.strides, pads, strict=True)
    ]
    return Nest(tuple(reversed(axes)), base=strided.offset)


def to_nest(pattern: Addressed, shape: tuple[int, ...]) -> Nest:
    if isinstance(pattern, Strided):
        return _strided_nest(pattern)
    view = view_of(pattern, shape)
    return _tiling_nest(pattern, view) if isinstance(pattern, Tiling) else _domain_nest(pattern, view)


def check_length(length: int, limit: int) -> None:
    if length > limit:
        raise InputError(
            f"the pattern moves {length:,} elements, more than the limit of {limit:,}.",
            "Use a smaller buffer, fewer positions or a lower repetition.",
        )


def to_nests(patterns: tuple[Addressed, ...], shape: tuple[int, ...]) -> list[Nest]:
    """The nests of one port, checked against the limits. No pattern means the whole buffer in order."""
    size = prod(shape)
    nests = [to_nest(pattern, shape) for pattern in patterns] or [Nest((Axis(0, size, size, 1),))]
    check_length(sum(nest.length for nest in nests), MAX_ELEMENTS if any(nest.padded for nest in nests) else MAX_PASS)
    for nest in nests:
        ends = (max(axis.extent, nest.last_start(index)) * abs(axis.pitch) for index, axis in enumerate(nest.axes))
        if sum(ends) >= 1 << 56:
            raise InputError("the pattern's indices pass the limit of 2^56.", "Check its sizes and strides.")
    return nests
