"""Cuts a nest where its padding changes, into blocks that each have one set of padding amounts, as a BD does."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count
from math import prod
from typing import NamedTuple

from aiesim.access.nest import Loop, Nest, position_runs
from aiesim.device.dtypes import WORD_BYTES

MAX_CUTS = 512


class TooManyCutsError(Exception):
    """The padding changes so often that no pool of BDs could follow it."""


class Dim(NamedTuple):
    """`size` items of data, `step` apart, between padding. An item is a whole block of the dimensions inside."""

    size: int
    step: int
    before: int = 0
    after: int = 0

    @property
    def extent(self) -> int:
        return self.before + self.size + self.after

    @property
    def padded(self) -> bool:
        return bool(self.before or self.after)


@dataclass(frozen=True)
class Block:
    """Plain nested loops from `base`, fastest first."""

    base: int
    dims: tuple[Dim, ...]


@dataclass(frozen=True)
class Zeros:
    length: int


@dataclass(frozen=True)
class Repeat:
    """`body`, played `times` times, `step` further on each time."""

    times: int
    step: int
    body: "tuple[Node, ...]"


Node = Block | Zeros | Repeat


def volume(dims: Iterable[Dim]) -> int:
    return prod(dim.extent for dim in dims)


def merged(dims: Iterable[Dim]) -> tuple[Dim, ...]:
    """The same order in the fewest dimensions."""
    result: list[Dim] = []
    for dim in dims:
        if dim.extent == 1:
            continue
        inner = result[-1] if result else None
        if inner and not inner.padded and (dim.size == 1 or dim.step == inner.size * inner.step):
            result[-1] = Dim(dim.size * inner.size, inner.step, dim.before * inner.size, dim.after * inner.size)
        else:
            result.append(dim._replace(step=1) if dim.size == 1 else dim)
    return tuple(result)


def shifted(nodes: Iterable[Node], distance: int) -> tuple[Node, ...]:
    def shift(node: Node) -> Node:
        if isinstance(node, Block):
            return Block(node.base + distance, node.dims)
        return Repeat(node.times, node.step, shifted(node.body, distance)) if isinstance(node, Repeat) else node

    return tuple(map(shift, nodes))


def looped(times: int, step: int, body: Sequence[Node]) -> tuple[Node, ...]:
    if times <= 1:
        return tuple(body) * times
    return (Repeat(times, step, tuple(body)),)


def joined(nodes: Iterable[Node]) -> tuple[Node, ...]:
    """Joins neighbours: zeros with zeros, and a block with one that continues it."""
    result: list[Node] = []
    for node in nodes:
        last = result[-1] if result else None
        if isinstance(node, Zeros) and isinstance(last, Zeros):
            result[-1] = Zeros(last.length + node.length)
        elif isinstance(node, Block) and isinstance(last, Block) and (both := _continued(last, node)):
            result[-1] = both
        else:
            result.append(node)
    return tuple(result)


def _continued(first: Block, second: Block) -> Block | None:
    distance = second.base - first.base
    if first.dims == second.dims and distance >= 0:
        return Block(first.base, merged((*first.dims, Dim(2, distance))))
    if not first.dims:
        return None
    *inner, outer = first.dims
    if outer.padded or distance != outer.size * outer.step:
        return None
    for more in (Dim(1, outer.step), *second.dims[-1:]):
        if more.step == outer.step and not more.padded and merged((*inner, more)) == second.dims:
            return Block(first.base, (*inner, Dim(outer.size + more.size, outer.step)))
    return None


def merged_loops(loops: Iterable[Loop]) -> list[Loop]:
    """Joins each loop with the next if that goes on along the same axis where it ends."""
    result: list[Loop] = []
    for loop in loops:
        inner = result[-1] if result else None
        if inner and loop.stride == inner.wrap * inner.stride and (loop.axis == inner.axis or not loop.stride):
            result[-1] = inner._replace(wrap=inner.wrap * loop.wrap)
        elif loop.wrap > 1:
            result.append(loop)
    return result


def _block(nest: Nest, loops: list[Loop], starts: list[int]) -> Block | Zeros:
    """For loops of which at most one moves along each axis that leaves the data."""
    base = nest.base + sum(start * axis.pitch for start, axis in zip(starts, nest.axes, strict=True))
    dims = []
    for loop in loops:
        axis, start = nest.axes[loop.axis], starts[loop.axis]
        before, end = 0, loop.wrap
        if loop.stride:
            before, end = max(-(start // loop.stride), 0), min(-((start - axis.extent) // loop.stride), loop.wrap)
        if end <= before:
            return Zeros(prod(loop.wrap for loop in loops))
        dims.append(Dim(end - before, loop.stride * axis.pitch, before, loop.wrap - end))
        base += before * loop.stride * axis.pitch
    return Block(base, merged(dims))


def to_blocks(nest: Nest) -> tuple[Node, ...]:
    cuts = count()

    def cut(loops: list[Loop], starts: list[int]) -> tuple[Node, ...]:
        if next(cuts) > MAX_CUTS:
            raise TooManyCutsError
        spans = [[loop.span for loop in loops if loop.axis == i and loop.stride] for i in range(len(starts))]
        tangled = False
        for start, span, axis in zip(starts, spans, nest.axes, strict=True):
            if start >= axis.extent or start + sum(span) < 0:
                return (Zeros(prod(loop.wrap for loop in loops)),)
            tangled |= len(span) > 1 and (start < 0 or start + sum(span) >= axis.extent)
        if not tangled:
            return (_block(nest, loops, starts),)
        *inner, outer = loops
        axis, nodes = nest.axes[outer.axis], list[Node]()
        width = sum(spans[outer.axis]) - outer.span + 1
        for first, times in position_runs(outer, starts[outer.axis], width, axis.extent):
            moved = starts.copy()
            moved[outer.axis] += first * outer.stride
            match cut(inner, moved):
                case (Zeros(length),):
                    nodes.append(Zeros(length * times))
                case (Block(base, dims),):
                    nodes.append(Block(base, merged((*dims, Dim(times, outer.stride * axis.pitch)))))
                case body:
                    nodes += looped(times, outer.stride * axis.pitch, body)
        return joined(nodes)

    return cut(merged_loops(nest.loops), [axis.start for axis in nest.axes])


def in_words(node: Node, element_bytes: int) -> Node:
    """A node that counts elements, counted in words. Its legality has shown that every quantity divides."""

    def words(elements: int) -> int:
        return elements * element_bytes // WORD_BYTES

    if element_bytes == WORD_BYTES:
        return node
    if isinstance(node, Zeros):
        return Zeros(words(node.length))
    if isinstance(node, Repeat):
        return Repeat(node.times, words(node.step), tuple(in_words(inner, element_bytes) for inner in node.body))
    first, *rest = node.dims if node.dims and node.dims[0].step == 1 else (Dim(1, 1), *node.dims)
    run = Dim(words(first.size), 1, words(first.before), words(first.after))
    return Block(words(node.base), merged((run, *(dim._replace(step=words(dim.step)) for dim in rest))))
