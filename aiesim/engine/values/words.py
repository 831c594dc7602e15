"""Words with their origins, and the streams that carry them."""

from collections import deque
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aiesim.device.dtypes import WORD_BYTES
from aiesim.engine.values.origins import PAD, Origins

Values = NDArray[np.uint32]

_ZERO = np.zeros(1, np.uint32)
_LONG_PIECE = 1024  # words. Joining longer ones costs more than handling them one by one


class Words:
    """They are never changed, so they pass by reference.

    `values` has a row for each lap that moves at once, and may be given as None for zeros. `origins` has a third axis,
    for the parts of a word that a kernel may take apart.

    Taking a part, picking and joining only note which columns of the arrays are meant. So a word is copied once on its
    way through a buffer, when somebody looks at it.
    """

    __slots__ = ("_columns", "_origins", "_values", "length", "rows")

    def __init__(
        self, values: Values | None, origins: Origins, columns: range | NDArray[np.int64] | None = None, rows: int = 0
    ) -> None:
        """With `rows`, the arrays' one row stands for so many."""
        self._values, self._origins = values, origins
        self._columns = range(origins.shape[1]) if columns is None else columns
        self.rows, self.length = rows or len(origins), len(self._columns)

    @staticmethod
    def constant(words: int, parts: int, origin: int) -> "Words":
        """One row that takes no memory."""
        return Words(None, np.broadcast_to(np.int64(origin), (1, words, parts)))

    @staticmethod
    def numbered(values: Values | None, words: int, parts: int, first: int) -> "Words":
        """One row, whose origins count up from `first`."""
        origins = np.arange(first, first + words * WORD_BYTES, WORD_BYTES // parts)
        return Words(None if values is None else values.reshape(1, -1), origins.reshape(1, -1, parts))

    @staticmethod
    def joined(pieces: "list[Words]") -> "Words":
        first = pieces[0]
        if len(pieces) == 1:
            return first
        if all(piece._origins is first._origins and piece._values is first._values for piece in pieces):
            spans = [piece._columns for piece in pieces if isinstance(piece._columns, range)]
            if not spans:
                return first._at(np.concatenate([piece._columns for piece in pieces]))
            if len(spans) == len(pieces) and all(one.stop == other.start for one, other in pairwise(spans)):
                return first._at(range(spans[0].start, spans[-1].stop))
        blank = all(piece._values is None for piece in pieces)
        values = None if blank else np.concatenate([piece.values for piece in pieces], 1)
        return Words(values, np.concatenate([piece.origins for piece in pieces], 1))

    @property
    def values(self) -> Values:
        if (values := self._arrays()[0]) is None:
            return np.ndarray((self.rows, self.length), np.uint32, _ZERO, 0, (0, 0))
        return values

    @property
    def origins(self) -> Origins:
        return self._arrays()[1]

    def part(self, start: int, stop: int | None = None) -> "Words":
        return Words(self._values, self._origins, self._columns[start:stop], self.rows)

    def picked(self, places: NDArray[np.int64], pads: NDArray[np.int64] | None = None) -> "Words":
        """The words at these places, and padding at those of the result."""
        columns = self._columns
        if isinstance(columns, range):
            words = self._at(places + columns.start if columns.start else places)
        else:
            words = self._at(columns.take(places, mode="clip"))
        if pads is not None:
            words = words.detached()
            values, origins = words._arrays()
            origins[:, pads] = PAD
            if values is not None:
                values[:, pads] = 0
        return words

    def detached(self) -> "Words":
        """In arrays of their own, which nothing else refers to."""
        values, origins = self._at(self._columns)._arrays()
        if isinstance(self._columns, range) or self.rows != len(self._origins):
            return Words(None if values is None else values.copy(), origins.copy())
        return Words(values, origins)

    def without_values(self) -> "Words":
        return Words(None, self._origins, self._columns, self.rows)

    def renumbered(self, first: int) -> "Words":
        """As one row."""
        return Words.numbered(self._arrays()[0], self.rows * self.length, self._origins.shape[2], first)

    def in_rows(self, rows: int) -> "Words":
        values, origins = self._arrays()
        return Words(None if values is None else values.reshape(rows, -1), origins.reshape(rows, -1, origins.shape[2]))

    def last_row(self, rows: int) -> "Words":
        """That row alone, so many times."""
        return Words(None if self._values is None else self._values[-1:], self._origins[-1:], self._columns, rows)

    def below(self, first: "Words") -> "Words":
        """Each row moved down by one, with the row `first` on top."""
        blank = self._values is None and first._values is None
        values = None if blank else np.concatenate([first.values, self.values[:-1]])
        return Words(values, np.concatenate([first.origins, self.origins[:-1]]))

    def equals(self, other: "Words") -> bool:
        blank = self._values is None and other._values is None
        return np.array_equal(self.origins, other.origins) and (blank or np.array_equal(self.values, other.values))

    def _at(self, columns: range | NDArray[np.int64]) -> "Words":
        return Words(self._values, self._origins, columns, self.rows)

    def _arrays(self) -> tuple[Values | None, Origins]:
        """With just the columns that are meant, and kept for the next look."""
        columns = self._columns
        if not (isinstance(columns, range) and (self.rows, self.length) == self._origins.shape[:2]):
            self._values = None if self._values is None else _taken(self._values, columns, self.rows)
            self._origins, self._columns = _taken(self._origins, columns, self.rows), range(self.length)
        return self._values, self._origins


def _taken(array: NDArray[Any], columns: range | NDArray[np.int64], rows: int) -> NDArray[Any]:
    if isinstance(columns, range):
        array = array[:, columns.start : columns.stop]
    else:
        array = array.take(columns, axis=1, mode="clip")
    return array if len(array) == rows else np.broadcast_to(array, (rows, *array.shape[1:]))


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
        apart = pieces[0].rows == 1 and pieces[0].length >= _LONG_PIECE and self.next_origin is None
        if self.observers or not apart:
            pieces = [Words.joined(pieces)]
            if self.next_origin is not None:
                pieces = [pieces[0].renumbered(self.next_origin)]
                self.next_origin += pieces[0].length * WORD_BYTES
        pieces = [piece.in_rows(1) for piece in pieces]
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
        self.words += piece.length

    def take(self, words: int) -> Words:
        while self.words < words:
            before = self.words
            self._refill()
            assert self.words > before
        self.words -= words
        taken = []
        while words:
            piece = self._pieces[0]
            start, stop = self._start, min(self._start + words, piece.length)
            taken.append(piece.part(start, stop))
            words -= stop - start
            self._start = stop % piece.length
            if not self._start:
                self._pieces.popleft()
        return Words.joined(taken)

    def give_back(self, words: Words) -> None:
        """They are taken next. With a row for each lap, each `take` of them gets such rows."""
        if self._start:
            self._pieces[0], self._start = self._pieces[0].part(self._start), 0
        self._pieces.appendleft(words)
        self.words += words.length
