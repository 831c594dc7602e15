"""What one copy of a buffer holds, as BDs and cores write and read it."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from aiesim.engine.values.cells import Cells
from aiesim.engine.values.origins import UNWRITTEN, Makers
from aiesim.engine.values.packed import PackedWords
from aiesim.engine.values.parts import Place
from aiesim.engine.values.words import Words
from aiesim.errors import InputError
from aiesim.machine.memory import TileBuffer
from aiesim.machine.program import Machine

MAX_HELD_WORDS = 1 << 24  # in a buffer whose every word must be kept
MAX_PACKED_WORDS = 1 << 27
_MOST_GATHERED = 1 << 20  # words in a buffer whose writes are kept until it is read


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
        if cells.addressing is None and cells.length == self.size:
            self.replace(words)
            return
        self._writes.append((cells, words))
        self._written += cells.length
        if self._written >= self.size or self.size > _MOST_GATHERED:
            self._settle()

    def whole(self) -> Words:
        if self._writes:
            self._settle()
        self._private = False
        return self._words

    def read(self, cells: Cells) -> Words:
        if cells.addressing is None and cells.length == self.size:
            return self.whole()
        if self._writes:
            self._settle()
        if cells.scattered is None:
            words = self._words.part(cells.start, cells.start + cells.length)
        else:
            words = self._words.part(cells.start).picked(cells.scattered, cells.pads)
        return words.detached() if self._private else words

    def _settle(self) -> None:
        writes, covering = self._writes, self.size <= min(self._written, _MOST_GATHERED)
        self._writes, self._written = [], 0
        if covering and (places := _last_writes(tuple(cells for cells, _ in writes), self.size)) is not None:
            self.replace(Words.joined([words for _, words in writes]).picked(places))
            return
        if not self._private:
            self._words, self._private = Words(self._words.values.copy(), self._words.origins.copy()), True
        for cells, words in writes:
            where = cells.where
            self._words.values[:, where], self._words.origins[:, where] = words.values, words.origins


class Memories(dict[str, BufferWords]):
    """The buffers of one graph, by name. Each is made when it is first used."""

    def __init__(self, machine: Machine, makers: Makers, in_word: int, with_values: bool) -> None:
        self.machine, self.makers, self.in_word, self.with_values = machine, makers, in_word, with_values
        self._packed: dict[str, PackedWords] = {}

    def __missing__(self, name: str) -> BufferWords:
        return self.setdefault(name, BufferWords(self.at_first(name)))

    def packed(self, name: str) -> PackedWords | None:
        """For a buffer that is too large to be held in any other way."""
        buffer = self.machine.buffer[name]
        if name not in self._packed and buffer.words > MAX_HELD_WORDS:
            unpackable = self.with_values or self.in_word > 1 or buffer.initial is not None
            if unpackable or buffer.words > MAX_PACKED_WORDS:
                raise _too_large(buffer)
            self._packed[name] = PackedWords(buffer.words, _too_large(buffer))
        return self._packed.get(name)

    def at_first(self, name: str) -> Words:
        buffer = self.machine.buffer[name]
        if buffer.words > MAX_HELD_WORDS:
            raise _too_large(buffer)
        if buffer.initial is None:
            return Words.constant(buffer.words, self.in_word, UNWRITTEN)
        first = self.makers.first_origin(Place("buffer", buffer.label))
        return Words.numbered(np.resize(buffer.initial, buffer.words), buffer.words, self.in_word, first)


def _too_large(buffer: TileBuffer) -> InputError:
    cause = (
        f"to follow its data, aiesim must hold the {buffer.words:,} words of {buffer.label}. "
        f"The limit is {MAX_HELD_WORDS:,}, or {MAX_PACKED_WORDS:,} for the order alone of whole words "
        "from one source or kernel."
    )
    fix = "Use a smaller buffer, or leave out the outputs and checks that need its data."
    return InputError(cause, fix, buffer.where)
