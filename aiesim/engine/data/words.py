"""Words with their origins, and a queue of them."""

from collections import deque
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# An origin is a source's number and a byte position in its stream, or one of the negative codes.
POSITION_BITS = 48
PAD, NEW, INITIAL, UNWRITTEN = -1, -2, -3, -4


class Words(NamedTuple):
    """`origins` has one more axis than `values`: a word has several where a kernel reorders smaller samples."""

    values: NDArray[np.uint32]
    origins: NDArray[np.int64]

    @staticmethod
    def filled(shape: tuple[int, ...], parts: int, origin: int) -> "Words":
        return Words(np.zeros(shape, np.uint32), np.full((*shape, parts), origin, np.int64))

    @staticmethod
    def joined(pieces: "list[Words]", axis: int = 0) -> "Words":
        if len(pieces) == 1:
            return pieces[0]
        return Words(
            np.concatenate([p.values for p in pieces], axis), np.concatenate([p.origins for p in pieces], axis)
        )

    def rows(self, index: slice | NDArray[np.int64]) -> "Words":
        return Words(self.values[index], self.origins[index])

    def shaped(self, *shape: int) -> "Words":
        values = self.values.reshape(shape)
        return Words(values, self.origins.reshape(*values.shape, self.origins.shape[-1]))


def split_origins(origins: NDArray[np.int64], part_bytes: int, into_bytes: int) -> NDArray[np.int64]:
    """One origin for each `into_bytes`, flat, from one for each `part_bytes`."""
    flat = origins.reshape(-1)
    if into_bytes >= part_bytes:
        return flat
    return (flat[:, None] + np.arange(0, part_bytes, into_bytes) * (flat >= 0)[:, None]).reshape(-1)


class Queue:
    def __init__(self) -> None:
        self._pieces: deque[Words] = deque()
        self.words = 0

    def put(self, piece: Words) -> None:
        self._pieces.append(piece)
        self.words += len(piece.values)

    def take(self, words: int) -> Words:
        self.words -= words
        taken = []
        while words:
            piece = self._pieces.popleft()
            if len(piece.values) > words:
                self._pieces.appendleft(piece.rows(slice(words, None)))
                piece = piece.rows(slice(words))
            taken.append(piece)
            words -= len(piece.values)
        return Words.joined(taken)
