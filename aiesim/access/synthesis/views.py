"""Writes loops as tilings: chooses the shape through which the buffer is seen, and a dimension for each loop."""

from collections.abc import Iterator, Sequence
from itertools import combinations, islice, pairwise, product
from math import prod

import numpy as np

from aiesim.access.fitting import divisors
from aiesim.access.nest import Loop, pitches
from aiesim.access.respell import tiling_of
from aiesim.access.spellings import Tiling, Traversal
from aiesim.access.synthesis.loops import FlatLoop, Indices, Outline

BufferView = tuple[int, ...]

_MAX_PITCHES = 12
_MAX_VIEWS = 48  # of those that are tried only because there is padding to explain
_MAX_PLACINGS = 64  # in one view, of the loops that have no stride
_UNPLACED = -1


def _view(chain: Sequence[int], outline: Outline, size: int | None, per_word: int) -> BufferView:
    """The shape with these pitches. A buffer of unknown `size` is as large as the data needs."""
    pitch = chain[-1] if chain else per_word
    rows = size // pitch if size else int(outline.indices.max()) // pitch + 1
    return (*(high // low for low, high in pairwise((1, *chain))), rows) if chain else (rows * per_word,)


def views(
    outline: Outline, hints: Sequence[BufferView], size: int | None, per_word: int, rank: int
) -> Iterator[BufferView]:
    """Shapes of up to `rank` dimensions, the most natural first."""
    yield from (hint for hint in hints if 1 < len(hint) <= rank)
    # The rows of the matrix that the inner loops take a tile from. Further loops add a dimension only for padding.
    chain: list[int] = []
    for loop in outline.loops[: rank if outline.padded else 2]:
        if not loop.stride or loop.stride % max(chain, default=1) or len(chain) == rank - 1:
            break
        if loop.stride > max(chain, default=1):
            chain.append(loop.stride)
    for used in range(len(chain), -1, -1):
        view = _view(chain[:used], outline, size, per_word)
        if outline.padded or not size or not used or prod(view) == size:
            yield view
    if not outline.padded:
        return
    strides = {loop.stride for loop in outline.loops if loop.stride}
    spans = {loop.stride * loop.run for loop in outline.loops if loop.stride}
    spans.add(int(outline.indices.min()) or 1)  # data with padding before it must start a row
    candidates = {pitch for each in strides | spans for pitch in divisors(each)[1:] if pitch % per_word == 0}
    ranked = sorted(candidates, key=lambda pitch: (pitch not in strides, -pitch))
    usable = (pitch for pitch in ranked if _placed(outline, _view([pitch], outline, size, per_word)))
    best = list(islice(usable, _MAX_PITCHES))
    chains = (sorted(chosen) for length in range(rank) for chosen in combinations(best, length))
    nested = (chain for chain in chains if all(high % low == 0 for low, high in pairwise(chain)))
    for chain in islice(nested, _MAX_VIEWS):
        view = _view(chain, outline, size, per_word)
        yield view
        if len(view) < rank and any(loop.stride is None for loop in outline.loops):
            yield from ((*view[:place], 1, *view[place:]) for place in range(len(view), -1, -1))


def _split(loop: FlatLoop, view: BufferView) -> list[Loop] | None:
    """One loop along one dimension, or several where its data runs on into the next row."""
    wrap, stride, run = loop
    if not stride:
        return [Loop(wrap, 0 if stride == 0 else _UNPLACED, 0)]
    loops, steps = list[Loop](), list(pitches(view))
    while True:
        fitting = [axis for axis, pitch in enumerate(steps) if stride % pitch == 0 and view[axis] > 1]
        axis = max(fitting, default=0)
        if axis == len(view) - 1 or (run - 1) * stride < steps[axis + 1]:
            return [*loops, Loop(wrap, axis, stride // steps[axis])]
        turns, rest = divmod(steps[axis + 1], stride)
        if rest or turns < 2 or wrap % turns:
            return None
        loops.append(Loop(turns, axis, stride // steps[axis]))
        wrap, stride, run = wrap // turns, steps[axis + 1], -(-run // turns)


def _placed(outline: Outline, view: BufferView) -> tuple[list[Loop], list[int], Indices] | None:
    """The loops, the first tile's origin and the data's coordinates; None if the loops do not fit this view."""
    parts = [_split(loop, view) for loop in outline.loops]
    if None in parts or outline.indices.max() >= prod(view):
        return None
    loops = [loop for part in parts for loop in part or ()]
    coordinates = np.array(np.unravel_index(outline.indices, view, order="F"))
    origins, outer = coordinates.copy(), outline.positions
    for loop in loops:
        outer, counters = np.divmod(outer, loop.wrap)
        origins[loop.axis] -= counters * loop.stride
    return (loops, origins[:, 0].tolist(), coordinates) if (origins == origins[:, :1]).all() else None


def _last(loops: list[Loop], starts: list[int], axis: int) -> int:
    return starts[axis] + sum(loop.span for loop in loops if loop.axis == axis)


def tilings_in(outline: Outline, view: BufferView) -> Iterator[Tiling]:
    """Tilings that agree with the outline's data. Their padding may yet be wrong."""
    if not (placed := _placed(outline, view)):
        return
    known, origin, coordinates = placed
    lows, extents = coordinates.min(axis=1).tolist(), (coordinates.max(axis=1) + 1).tolist()
    unplaced = [number for number, loop in enumerate(known) if loop.axis == _UNPLACED]
    ways = list(product(range(len(view)), (False, True)))
    for placing in islice(product(ways, repeat=len(unplaced)), _MAX_PLACINGS):
        loops, starts = list(known), list(origin)
        for number, (axis, far) in zip(unplaced, placing, strict=True):
            # One step must leave the data: just, or so far that no other loop can lead back into it.
            counter = int(outline.positions[0]) // prod(loop.wrap for loop in loops[:number]) % loops[number].wrap
            low = min(starts[axis], lows[axis]) if far else lows[axis]
            high = max(_last(loops, starts, axis) + 1, extents[axis]) if far else extents[axis]
            stride = max(high if counter else 0, extents[axis] - low, high - low)
            loops[number] = Loop(loops[number].wrap, axis, stride)
            starts[axis] -= counter * stride
        boundary = [
            extent if _last(loops, starts, axis) >= extent else view[axis] for axis, extent in enumerate(extents)
        ]
        if tiling := tiling_of(view, starts, boundary, loops):
            yield tiling


def smaller_tiles(tiling: Tiling) -> Iterator[Tiling]:
    """The same order with less padding in each tile, for when a pad field overflows."""
    tile, loops = list(tiling.tiling_dimension), tiling.tile_traversal
    for axis in reversed(range(len(tile))):
        whole, outer = tile[axis], loops
        for part in reversed(divisors(whole)[:-1]):
            tile[axis] = part
            loops = (Traversal.model_construct(dimension=axis, stride=part, wrap=whole // part), *outer)
            yield tiling.model_copy(update={"tiling_dimension": tuple(tile), "tile_traversal": loops})
