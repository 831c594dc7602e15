"""What one copy of a buffer holds, as BDs and cores write and read it."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from aiesim.access.descriptor import Addressing
from aiesim.engine.values.origins import PAD
from aiesim.engine.values.words import Words


@dataclass(frozen=True, eq=False)
class Cells:
    """The words that one access touches, in stream order."""

    start: int
    length: int
    scattered: NDArray[np.int64] | None = None  # from `start`, unless they simply follow it
    pads: NDArray[np.int64] | None = None  # places in the stream

    def addresses(self) -> NDArray[np.int64]:
        """-1 for a pad word."""
        addresses = self.start + (np.arange(self.length) if self.scattered is None else self.scattered)
        if self.pads is not None:
            addresses[self.pads] = PAD
        return addresses


@lru_cache(maxsize=4096)
def linear_cells(start: int, length: int) -> Cells:
    return Cells(start, length)


@lru_cache(maxsize=1024)
def bd_cells(addressing: Addressing, base: int) -> Cells:
    first = _first_run(addressing)
    return Cells(base, first.length, first.scattered, first.pads)


@lru_cache(maxsize=64)
def _first_run(addressing: Addressing) -> Cells:
    length = addressing.length
    if not length or (addressing.steps, addressing.pads) == ((1,), ((0, 0),)):
        return Cells(0, length)
    offsets = addressing.offsets()
    if np.array_equal(offsets, np.arange(length)):
        return Cells(0, length)
    pads = np.flatnonzero(offsets < 0)
    return Cells(0, length, np.maximum(offsets, 0), pads if len(pads) else None)


@lru_cache(maxsize=16)
def _last_writes(writes: tuple[Cells, ...], size: int) -> NDArray[np.int64] | None:
    """For each cell, the place of its word in these writes laid end to end. None unless every cell gets one."""
    addresses = np.concatenate([cells.addresses() for cells in writes])
    places = np.full(size, -1)
    np.maximum.at(places, addresses, np.arange(len(addresses)))
    return places if places.min() >= 0 else None


class BufferWords:
    """Writes wait until somebody reads. If they then cover the buffer, one gather does them all, which is fastest."""

    def __init__(self, words: Words) -> None:
        self.size = words.length
        self.replace(words)

    def replace(self, words: Words) -> None:
        self._words = words
        self._private = False  # nobody else refers to the arrays, so they may be changed
        self._writes: list[tuple[Cells, Words]] = []
        self._written = 0

    def write(self, cells: Cells, words: Words) -> None:
        if cells.scattered is None and cells.length == self.size:
            self.replace(words)
            return
        self._writes.append((cells, words))
        self._written += cells.length
        if self._written >= self.size:
            self._settle()

    def whole(self) -> Words:
        if self._writes:
            self._settle()
        self._private = False
        return self._words

    def read(self, cells: Cells) -> Words:
        if cells.scattered is None and cells.length == self.size:
            return self.whole()
        if self._writes:
            self._settle()
        if cells.scattered is None:
            part = self._words.part(cells.start, cells.start + cells.length)
            return Words(part.values.copy(), part.origins.copy()) if self._private else part
        values, origins = self._words
        addresses = cells.scattered + cells.start if cells.start else cells.scattered
        picked = Words(values.take(addresses, axis=1, mode="clip"), origins.take(addresses, axis=1, mode="clip"))
        if cells.pads is not None:
            picked.values[:, cells.pads], picked.origins[:, cells.pads] = 0, PAD
        return picked

    def _settle(self) -> None:
        writes, covering = self._writes, self._written >= self.size
        self._writes, self._written = [], 0
        if covering and (places := _last_writes(tuple(cells for cells, _ in writes), self.size)) is not None:
            values, origins = Words.joined([words for _, words in writes])
            self.replace(Words(values.take(places, axis=1), origins.take(places, axis=1)))
            return
        if not self._private:
            self._words, self._private = Words(self._words.values.copy(), self._words.origins.copy()), True
        for cells, words in writes:
            where = slice(cells.start, cells.start + cells.length) if cells.scattered is None else cells.addresses()
            self._words.values[:, where], self._words.origins[:, where] = words
