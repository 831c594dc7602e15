"""Cuts an order that is not one nest of loops into a list of tilings."""

from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple

import numpy as np

from aiesim.access.compiler import PHASES
from aiesim.access.legality import Port
from aiesim.access.spellings import Tiling
from aiesim.access.synthesis.loops import Indices
from aiesim.access.synthesis.single import Candidate, tiling_for_order

MAX_COUNTED = 4096  # pieces
_MAX_TRIALS = 80  # of pieces, once a first list has been found
_MAX_TRIED_ELEMENTS = 1 << 24  # likewise


class _Level(NamedTuple):
    """Nested loops so far: their elements of data, and the outermost loop's turn in data and in stream positions."""

    size: int
    inner: int
    period: int


class Pieces:
    """The data of an order, as boxes: nested loops in both the buffer and the stream, as one BD has them."""

    def __init__(self, order: Indices) -> None:
        self.length = len(order)
        self.positions = np.flatnonzero(order >= 0) if order.min() < 0 else None
        self.indices = order if self.positions is None else order[self.positions]

    def position(self, number: int) -> int:
        """Of an element of data. The one after the last is the stream's end."""
        if number == len(self.indices):
            return self.length
        return number if self.positions is None else int(self.positions[number])

    def levels(self, first: int, backwards: bool = False) -> list[_Level]:
        """The box that starts at an element of data, as it grows loop by loop."""
        direction = -1 if backwards else 1
        series = [each[::direction][first:] for each in (self.indices, self.positions) if each is not None]
        levels = [_Level(1, 1, 1)]
        while 2 * (size := levels[-1].size) <= len(series[0]) and (series[0][size] - series[0][0]) * direction >= 0:
            wrap = min(_turns(each, size) for each in series)
            if wrap == 1:
                break
            levels.append(_Level(size * wrap, size, abs(int(series[1][size] - series[1][0])) if series[1:] else size))
        return levels

    def ends(self, backwards: bool = False) -> Iterator[int]:
        """The elements of data up to the end of each box, when each is made as large as it can be."""
        done = 0
        while done < len(self.indices):
            done += self.levels(done, backwards)[-1].size
            yield done

    def count(self) -> int:
        """The boxes. Past a limit they are not looked for, and the rest is counted in contiguous runs."""
        ends = list(islice(self.ends(), MAX_COUNTED))
        rest = self.indices[ends[-1] if ends else 0 :]
        return len(ends) + (int(np.count_nonzero(np.diff(rest) != 1)) + 1 if len(rest) else 0)


def _turns(values: Indices, size: int) -> int:
    """How many blocks of `size` in a row are the first one, moved on by the same step each time."""
    step, done, chunk = values[size] - values[0], size, 64
    while done < len(values):
        stop = min(done + chunk, len(values))
        differs = values[done:stop] - values[done - size : stop - size] != step
        if differs.any():
            return (done + int(differs.argmax())) // size
        done, chunk = stop, min(4 * chunk, 1 << 16)
    return len(values) // size


def _cuts(pieces: Pieces, start: int, from_behind: list[int], per_word: int) -> list[int]:
    """Where a tiling that starts at a position of the stream might end, the furthest first."""
    first = start if pieces.positions is None else int(np.searchsorted(pieces.positions, start))
    if first == len(pieces.indices):
        return [pieces.length]
    levels = pieces.levels(first)
    boxes = [*levels, levels[-1]._replace(size=levels[-1].size - levels[-1].inner), _Level(per_word, 1, 1)]
    boxes += [_Level(end - first, 1, levels[-1].period) for end in from_behind if end > first][:3]
    cuts = {pieces.length, pieces.position(first)}
    for box in boxes:
        if box.size:
            # The padding between two boxes may belong to either: try whole turns of the outermost loop.
            low, high = pieces.position(first + box.size - 1) + 1, pieces.position(first + box.size)
            turns = range(low + (start - low) % box.period, high + 1, box.period)
            cuts.update((low, high, *turns[:3], *turns[-1:]))
    return sorted((cut for cut in cuts if cut > start and cut % per_word == 0), reverse=True)


def list_for_order(order: Indices, pieces: Pieces, port: Port, to_beat: int | None) -> Candidate | None:
    """The list with the fewest BDs in AMD's compiler that a bounded search finds, if that is less than `to_beat`."""
    most = 4 * port.dma.pool_bds
    from_behind = sorted(len(pieces.indices) - end for end in islice(pieces.ends(backwards=True), most))
    cheapest_to: dict[int, int] = {}
    best: tuple[Tiling, ...] = ()
    trials = elements = 0

    @cache
    def piece(start: int, end: int) -> Candidate | None:
        nonlocal trials, elements
        if to_beat is not None:
            trials, elements = trials + 1, elements + end - start
        return tiling_for_order(order[start:end], port, quick=True)

    def extend(start: int, tilings: tuple[Tiling, ...], cost: int) -> None:
        nonlocal best, to_beat
        if start == len(order):
            if not best or Candidate(tilings, port).fits or not Candidate(best, port).fits:
                best, to_beat = tilings, cost
            return
        if len(tilings) == most:
            to_beat = to_beat or cost
            return
        for end in _cuts(pieces, start, from_behind, port.per_word):
            to_come = PHASES if end < len(order) else 0
            if to_beat is not None and cost + PHASES + to_come >= to_beat:
                continue
            if trials > _MAX_TRIALS or elements > _MAX_TRIED_ELEMENTS:
                return
            found = piece(start, end) if end - start < len(order) else None
            if found and (total := cost + found.compiler_bds) < cheapest_to.get(end, total + 1):
                cheapest_to[end] = total
                if to_beat is None or total + to_come < to_beat:
                    extend(end, tilings + found.tilings, total)

    extend(0, (), 0)
    return Candidate(best, port) if best else None
