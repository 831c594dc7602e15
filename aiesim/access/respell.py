"""The same order in another spelling."""

from collections.abc import Iterator
from math import prod
from typing import Any

from aiesim.access.blocks import Block, Dim, TooManyCutsError, merged_loops, to_blocks, volume
from aiesim.access.descriptor import Addressing
from aiesim.access.nest import Axis, Loop, Nest, to_nest, view_of
from aiesim.access.spellings import MAX_LOOPS, MAX_RANK, Addressed, Domain, Strided, Tiling, Traversal
from aiesim.device.dtypes import WORD_BYTES


def tiling_of(view: tuple[int, ...], starts: list[int], extents: list[int], loops: list[Loop]) -> Tiling | None:
    """The tiling whose tile takes in as many of the loops as it can."""
    loops, tile, filled = merged_loops(loops), [1] * len(view), -1
    while loops and loops[0].stride == 1 and loops[0].axis > filled:
        filled, tile[loops[0].axis] = loops[0].axis, loops[0].wrap
        del loops[0]
    repetition = loops.pop().wrap if loops and not loops[-1].stride else 1
    if len(loops) > MAX_LOOPS or len(view) > MAX_RANK or prod(view) > 1 << 40:
        return None
    return Tiling.model_construct(
        buffer_dimension=view,
        tiling_dimension=tuple(tile),
        offset=tuple(starts),
        tile_traversal=tuple(Traversal.model_construct(dimension=a, stride=s, wrap=w) for w, a, s in loops),
        repetition=repetition,
        boundary_dimension=None if tuple(extents) == view else tuple(extents),
    )


def _strided_tiling(nest: Nest, size: int) -> Tiling | None:
    axes = [
        axis if axis.extent > 1 or axis.pitch > 0 else axis._replace(pitch=1) for axis in nest.axes if axis.tile > 1
    ]
    if any(axis.pitch < 0 for axis in axes):
        return None
    size = max(size, (nest.index_range() or (0, 0))[1] + 1)  # so that an index past the end does not turn into padding
    if all(axis.tile == axis.extent for axis in axes):
        return tiling_of((size,), [nest.base], [size], [Loop(axis.tile, 0, axis.pitch) for axis in axes])
    # ADF pads only at the edges of a buffer dimension, so each stride has to be the pitch of one.
    moving: dict[int, Axis] = {axis.pitch: axis for axis in axes if axis.pitch}
    if len(moving) != sum(axis.tile > axis.extent or axis.pitch > 0 for axis in axes):
        return None
    pitches = sorted({1, *moving})
    view, starts, extents = [], [], []
    for pitch, above in zip(pitches, [*pitches[1:], 0], strict=True):
        axis = moving.get(pitch, Axis(0, 1, 1, pitch))
        first = (nest.base % above if above else nest.base) // pitch
        view.append(above // pitch if above else max(size // pitch, first + axis.extent))
        if above % pitch or first + axis.extent > view[-1] or (axis.start and first):
            return None
        starts.append(first + axis.start)
        extents.append(first + axis.extent if axis.start + axis.tile > axis.extent else view[-1])
    loops = [Loop(axis.tile, pitches.index(axis.pitch or 1), int(axis.pitch > 0)) for axis in axes]
    return tiling_of(tuple(view), starts, extents, loops)


def as_tilings(pattern: Addressed, shape: tuple[int, ...]) -> tuple[Tiling, ...] | None:
    """ADF tilings with the same order and every shape filled in; None where ADF has no spelling for it."""
    nest = to_nest(pattern, shape)
    if isinstance(pattern, Strided):
        tiling = _strided_tiling(nest, pattern.buffer_length or prod(shape))
        return (tiling,) if tiling else None
    if not nest.length:
        return None
    fields: dict[str, Any] = {
        "buffer_dimension": view_of(pattern, shape),
        "tiling_dimension": tuple(axis.tile for axis in nest.axes),
        "offset": tuple(axis.start for axis in nest.axes),
    }
    return (pattern.model_copy(update=fields) if isinstance(pattern, Tiling) else Tiling(**fields),)


def as_strided(pattern: Addressed, shape: tuple[int, ...]) -> tuple[Strided, ...] | None:
    """mlir-aie patterns with the same order; None where that takes a loop around several, or a BD of only zeros."""
    if isinstance(pattern, Strided):
        return (pattern,)
    nest = to_nest(pattern, shape)
    try:
        nodes = to_blocks(nest) if nest.length else ()
    except TooManyCutsError:
        return None
    blocks = [node for node in nodes if isinstance(node, Block) and len(node.dims) <= MAX_RANK]
    if not blocks or len(blocks) < len(nodes):
        return None
    return tuple(_strided(block, prod(shape)) for block in blocks)


def _strided(block: Block, buffer_length: int) -> Strided:
    dims = block.dims[::-1] or (Dim(1, 1),)
    return Strided.model_construct(
        offset=block.base,
        sizes=tuple(dim.size for dim in dims),
        strides=tuple(dim.step for dim in dims),
        pad=tuple((dim.before, dim.after) for dim in dims) if any(dim.padded for dim in dims) else None,
        buffer_length=buffer_length,
    )


def bd_as_strided(bd: Addressing, element_bytes: int, buffer_length: int) -> Strided | None:
    """None for a BD that iterates, or that its length ends in the middle of a loop."""
    dims = [Dim(wrap, step, *pad) for wrap, step, pad in zip(bd.wraps, bd.steps, bd.pads, strict=True)]
    turns, rest = divmod(bd.length, volume(dims[:-1]))
    if rest or turns <= dims[-1].before or bd.iteration_wrap > 1 or dims[-1].after:
        return None
    dims[-1] = dims[-1]._replace(size=turns - dims[-1].before)
    dims = [dim for dim in dims if dim.extent > 1] or [Dim(1, 1)]
    if element_bytes != WORD_BYTES:
        first, *outer = dims if dims[0].step == 1 else [Dim(1, 1), *dims]
        size, before, after = (words * WORD_BYTES // element_bytes for words in (first.size, first.before, first.after))
        dims = [Dim(size, 1, before, after), *(d._replace(step=d.step * WORD_BYTES // element_bytes) for d in outer)]
    return _strided(Block(bd.base * WORD_BYTES // element_bytes, tuple(dims)), buffer_length)


def as_domain(pattern: Addressed, shape: tuple[int, ...]) -> Domain | None:
    """The box with the same order, if the pattern is one unpadded tile."""
    if isinstance(pattern, Domain):
        return pattern
    for tiling in as_tilings(pattern, shape) or ():
        nest, view = to_nest(tiling, shape), view_of(tiling, shape)
        box = next(reshapings(nest, view), None)
        if box and not box.tile_traversal and box.repetition == 1 and not nest.padded:
            return Domain(buffer_dimension=view, domain_offset=box.offset, domain_size=box.tiling_dimension)
    return None


def reshapings(nest: Nest, view: tuple[int, ...]) -> Iterator[Tiling]:
    """Tilings with a nest's order and its loops merged: in the same view, then with more and more dimensions joined."""
    rank = len(view)
    joinable = sum(1 << index for index in range(rank - 1) if not nest.leaves_data(index))
    for joins in sorted((bits for bits in range(1 << (rank - 1)) if not bits & ~joinable), key=int.bit_count):
        sizes: list[int] = []
        starts: list[int] = []
        extents: list[int] = []
        places = []  # of each old dimension: the new one, and its pitch there
        for index, axis in enumerate(nest.axes):
            if not index or not joins >> (index - 1) & 1:
                sizes, starts, extents = [*sizes, 1], [*starts, 0], [*extents, 1]
            places.append((len(sizes) - 1, sizes[-1]))
            starts[-1] += axis.start * sizes[-1]
            extents[-1] = axis.extent * sizes[-1]
            sizes[-1] *= view[index]
        loops = [Loop(wrap, places[axis][0], stride * places[axis][1]) for wrap, axis, stride in nest.loops]
        if tiling := tiling_of(tuple(sizes), starts, extents, loops):
            yield tiling
