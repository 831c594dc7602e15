"""Finds nested loops in a list of indices.

A loop of `wrap` positions around blocks of `block` elements draws lines through the stream. If the loop is real, the
data on each line is unbroken, and has one stride. That test does not depend on the loops inside, so the loops of an
order are a path from 1 to its length through its divisors. Only a sample of lines is tested: callers check the result.
"""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aiesim.access.fitting import divisors

Indices = NDArray[np.int64]

_ANCHORS = 256  # elements of data through which lines are drawn
_PROBES = 16  # on each line
_MAX_STEPS = 2000  # of the search for paths


class FlatLoop(NamedTuple):
    wrap: int
    stride: int | None
    """In flat indices. None if only one position holds data, so that any stride which leaves the data will do."""
    run: int
    """The most positions in a row that hold data."""


@dataclass(frozen=True)
class Outline:
    """Loops, fastest first, and some of the data: its positions in the stream, and its indices in the buffer."""

    loops: tuple[FlatLoop, ...]
    positions: Indices
    indices: Indices
    padded: bool = False


class _Lines(NamedTuple):
    loop: FlatLoop
    ends: Indices  # the positions of the first and the last data on each line
    padded: bool


def sample(length: int, most: int) -> Indices:
    """Positions below `length`, always the same ones, with the first and the last."""
    if length <= most:
        return np.arange(length)
    return np.append(np.random.default_rng(0).integers(length, size=most - 2), [0, length - 1])


def _anchors(order: Indices) -> Indices:
    positions = sample(len(order), 16 * _ANCHORS)
    data = positions[order[positions] >= 0]
    if len(data) < _ANCHORS:
        data = np.flatnonzero(order >= 0)
    return data[sample(len(data), _ANCHORS)]


def _edge(order: Indices, starts: Indices, block: int, inside: Indices, end: int) -> Indices:
    """On each line, the last position with data on the way from `inside` to `end`, by bisection."""
    inside, outside = np.where(order[starts + end * block] >= 0, end, inside), np.full(len(starts), end)
    while (abs(outside - inside) > 1).any():
        middle = (inside + outside) // 2
        data = order[starts + middle * block] >= 0
        inside, outside = np.where(data, middle, inside), np.where(data, outside, middle)
    return inside


def _lines(order: Indices, anchors: Indices, block: int, wrap: int) -> _Lines | None:
    counters = anchors // block % wrap
    starts = anchors - counters * block
    first, last = (_edge(order, starts, block, counters, end) for end in (0, wrap - 1))
    ends = starts + np.array([first, last]) * block
    low, high = order[ends]
    longest = int((last - first).argmax())
    run = int(last[longest] - first[longest]) + 1
    stride = int(high[longest] - low[longest]) // max(run - 1, 1)
    if stride < 0 or (high - low != (last - first) * stride).any():
        return None
    probes = sample(wrap, _PROBES)[:, None]
    predicted = np.where((probes >= first) & (probes <= last), low + (probes - first) * stride, -1)
    if (order[starts + probes * block] != predicted).any():
        return None
    return _Lines(FlatLoop(wrap, stride if run > 1 else None, run), ends.ravel(), bool((last - first).min() + 1 < wrap))


def _outline(order: Indices, anchors: Indices, path: tuple[_Lines, ...]) -> Outline | None:
    """A loop with one element on each line still has a stride, if that element's place differs from line to line."""
    positions = np.unique(np.concatenate([anchors, *(lines.ends for lines in path)]))
    loops, rest, outer = [lines.loop for lines in path], order[positions], positions
    unknown = {}
    for number, loop in enumerate(loops):
        outer, counters = np.divmod(outer, loop.wrap)
        if loop.stride is not None:
            rest = rest - counters * loop.stride
        elif counters.min() < counters.max():
            unknown[number] = counters - counters[0]
    rest = rest - rest[0]
    if unknown:
        matrix = np.array(list(unknown.values())).T
        strides = np.rint(np.linalg.lstsq(matrix, rest)[0]).astype(np.int64)
        if strides.min() <= 0:
            return None
        rest -= matrix @ strides
        for number, stride in zip(unknown, strides.tolist(), strict=True):
            loops[number] = loops[number]._replace(stride=stride)
    padded = any(lines.padded for lines in path)
    return None if rest.any() else Outline(tuple(loops), positions, order[positions], padded)


class _FittingLoops:
    """The loops that fit around each size of block in an order."""

    def __init__(self, order: Indices, anchors: Indices) -> None:
        self.order, self.anchors, self.factors = order, anchors, divisors(len(order))
        self.around: dict[int, dict[int, _Lines]] = {}  # by the block's size, and then by their wraps
        self.left = {len(order): 0}  # the fewest loops from a block to the whole order, where there are any
        self._explore(1)

    def _explore(self, block: int) -> None:
        length, left, broken = len(self.order), self.left, list[int]()
        loops = self.around[block] = {}
        for wrap in self.factors[1:]:
            if length // block % wrap == 0 and all(wrap % each for each in broken):
                if lines := _lines(self.order, self.anchors, block, wrap):
                    loops[wrap] = lines
                else:
                    broken.append(wrap)
        padded = any(lines.padded for lines in loops.values())
        for wrap in loops:
            # Without padding, a part of a longer loop leads nowhere else.
            if not padded and any(other > wrap and other % wrap == 0 for other in loops):
                continue
            if block * wrap not in self.around:
                self._explore(block * wrap)
            if block * wrap in left:
                left[block] = min(left.get(block, length), left[block * wrap] + 1)


def outlines(order: Indices) -> Iterator[Outline]:
    """The loops that may give an order with some data in it, the fewest first."""
    anchors, length = _anchors(order), len(order)
    fitting = _FittingLoops(order, anchors)
    around, left = fitting.around, fitting.left
    ticket = count()
    queue: list[tuple[int, int, int, tuple[_Lines, ...]]] = [(left[1], next(ticket), 1, ())] if 1 in left else []
    while queue and next(ticket) < _MAX_STEPS:
        _, _, block, path = heapq.heappop(queue)
        if block == length and (outline := _outline(order, anchors, path)):
            yield outline
        for wrap, lines in reversed(around[block].items()):
            if block * wrap in left and not (path and _continues(path[-1].loop, lines.loop, block, around)):
                heapq.heappush(queue, (len(path) + 1 + left[block * wrap], -next(ticket), block * wrap, (*path, lines)))


def _continues(inner: FlatLoop, outer: FlatLoop, block: int, around: dict[int, dict[int, _Lines]]) -> bool:
    """Whether two loops are only the parts of one, which the search also tries."""
    whole = around[block // inner.wrap].get(inner.wrap * outer.wrap)
    return bool(whole and inner.stride is not None and outer.stride is not None)
