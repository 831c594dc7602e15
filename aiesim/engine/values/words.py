"""Words with their origins, and the streams that carry them."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aiesim.device.dtypes import WORD_BYTES
from aiesim.engine.values.origins import PAD, Origins

_ZERO = np.zeros(1, np.uint32)
_LONG_PIECE = 1024  # words. Joining longer ones costs more than handling them one by one


def no_values(rows: int, words: int) -> NDArray[np.uint32]:
    """Zeros that take no memory, and that `Words` does not copy."""
    return np.ndarray((rows, words), np.uint32, _ZERO, 0, (0, 0))


class Words(NamedTuple):
    """They are never changed, so they pass by reference.

    `values` has a row for each lap that moves at once. `origins` has a third axis, for the parts of a word that a
    kernel may take apart.
    """

    values: NDArray[np.uint32]
    origins: Origins

    @staticmethod
    def constant(words: int, parts: int, origin: int) -> "Words":
        """One row that takes no memory."""
        return Words(no_values(1, words), np.broadcast_to(np.int64(origin), (1, words, parts)))

    @staticmethod
    def numbered(values: NDArray[np.uint32], parts: int, first: int) -> "Words":
        """One row, whose origins count up from `first`."""
        origins = np.arange(first, first + values.size * WORD_BYTES, WORD_BYTES // parts)
        return Words(values.reshape(1, -1), origins.reshape(1, -1, parts))

    @staticmethod
    def joined(pieces: "list[Words]") -> "Words":
        if len(pieces) == 1:
            return pieces[0]
        origins = np.concatenate([piece.origins for piece in pieces], 1)
        if all(piece.values.base is _ZERO for piece in pieces):
            return Words(no_values(*origins.shape[:2]), origins)
        return Words(np.concatenate([piece.values for piece in pieces], 1), origins)

    @property
    def length(self) -> int:
        return int(self.values.shape[1])

    def part(self, start: int, stop: int | None = None) -> "Words":
        return Words(self.values[:, start:stop], self.origins[:, start:stop])

    def picked(self, places: NDArray[np.int64], pads: NDArray[np.int64] | None = None) -> "Words":
        """The words at these places, and padding at those of the result."""
        origins, blank = self.origins.take(places, axis=1, mode="clip"), self.values.base is _ZERO
        values = no_values(*origins.shape[:2]) if blank else self.values.take(places, axis=1, mode="clip")
        if pads is not None:
            values[:, pads], origins[:, pads] = 0, PAD
        return Words(values, origins)

    def in_rows(self, rows: int) -> "Words":
        return Words(self.values.reshape(rows, -1), self.origins.reshape(rows, -1, self.origins.shape[2]))

    def last_row(self, rows: int) -> "Words":
        """That row alone, so many times."""
        if rows == 1:
            return Words(self.values[-1:], self.origins[-1:])
        values, origins = self.values[-1], self.origins[-1]
        return Words(np.broadcast_to(values, (rows, *values.shape)), np.broadcast_to(origins, (rows, *origins.shape)))


Observer = Callable[[Words], None]  # it gets one row


class Outlet:
    """Gathers what one port puts out, and hands it on in one piece."""

    def __init__(self) -> None:
        self.pieces: list[Words] = []
        self.observers: list[Observer] = []
        self.queues: list[Queue] = []
        self.next_origin: int | None = None  # if the words are numbered afresh here

    def flush(self) -> None:
        if not self.pieces:
            return
        pieces, self.pieces = self.pieces, []
        rows, length = pieces[0].values.shape
        apart = rows == 1 and length >= _LONG_PIECE and self.next_origin is None
        if self.observers or not apart:
            words = Words.joined(pieces).in_rows(1)
            if self.next_origin is not None:
                words = Words.numbered(words.values, words.origins.shape[2], self.next_origin)
                self.next_origin += words.length * WORD_BYTES
            pieces = [words]
        for queue in self.queues:
            for piece in pieces:
                queue.put(piece)
        for observer in self.observers:
            observer(pieces[0])


class Queue:
    """The words that have come to the end of a stream. `refill` is called while they are too few."""

    def __init__(self, refill: Callable[[], object]) -> None:
        self._refill = refill
        self._pieces: deque[Words] = deque()
        self._start = 0  # in the first piece
        self.words = 0

    def put(self, piece: Words) -> None:
        self._pieces.append(piece)
        self.words += piece.values.shape[1]

    def take(self, words: int) -> Words:
        while self.words < words:
            before = self.words
            self._refill()
            assert self.words > before
        self.words -= words
        taken = []
        while words:
            values, origins = self._pieces[0]
            start, stop = self._start, min(self._start + words, values.shape[1])
            taken.append(Words(values[:, start:stop], origins[:, start:stop]))
            words -= stop - start
            self._start = stop % values.shape[1]
            if not self._start:
                self._pieces.popleft()
        return Words.joined(taken)

    def fold(self, laps: int, words: int) -> None:
        """Lays the words of the next laps side by side, so that each `take` gets a row for every lap."""
        folded = self.take(laps * words).in_rows(laps)
        if self._start:
            self._pieces[0], self._start = self._pieces[0].part(self._start), 0
        self._pieces.appendleft(folded)
        self.words += words
