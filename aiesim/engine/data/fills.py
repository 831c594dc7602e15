"""What a buffer holds once its writers' BDs have run, and what its readers' BDs then send."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from aiesim.access.descriptor import Transfer
from aiesim.engine.data.words import INITIAL, PAD, UNWRITTEN, Words
from aiesim.mapping.program import Channel, KernelPort, Memory

Writer = Channel | KernelPort | Memory  # a memory stands for the host, which fills it in order


@lru_cache(maxsize=64)
def addresses(transfer: Transfer, words: int) -> NDArray[np.int64] | None:
    """The cells of one pass in stream order, or None if that is simply all of them."""
    cells = transfer.addresses()
    return None if len(cells) == words and np.array_equal(cells, np.arange(words)) else cells


@lru_cache(maxsize=64)
def _last_writes(transfers: tuple[Transfer, ...], words: int) -> NDArray[np.int64] | None:
    """For each cell, the place of its word in the writers' streams, laid end to end; -1 if it gets none."""
    if len(transfers) == 1 and addresses(transfers[0], words) is None:
        return None
    cells = np.concatenate([transfer.addresses() for transfer in transfers])
    places = np.full(words, -1)
    np.maximum.at(places, cells, np.arange(len(cells)))
    return places


def pass_words(port: Writer) -> int:
    return port.transfer.words if isinstance(port, Channel) else port.words


class _Selection:
    """Picks words from each row, since NumPy gathers much faster than it scatters."""

    def __init__(
        self, places: NDArray[np.int64] | None, gap_origin: int, gap_values: NDArray[np.uint32] | None = None
    ) -> None:
        self.places, self.gap_origin = places, gap_origin
        self.gaps = np.flatnonzero(places < 0) if places is not None else np.zeros(0, np.int64)
        self.gap_values = 0 if gap_values is None else gap_values[self.gaps % len(gap_values)]

    def of(self, rows: Words) -> Words:
        if self.places is None:
            return rows
        picked = Words(rows.values.take(self.places, axis=1), rows.origins.take(self.places, axis=1))
        if len(self.gaps):
            picked.values[:, self.gaps], picked.origins[:, self.gaps] = self.gap_values, self.gap_origin
        return picked


class Fills:
    """Many fills of one buffer at once, one to a row."""

    def __init__(self, memory: Memory, parts: int) -> None:
        self.parts = parts
        self.writers: list[Writer] = [*memory.writers] or [memory] * (memory.initial is None)
        transfers = tuple(port.transfer for port in self.writers if isinstance(port, Channel))
        places = _last_writes(transfers, memory.words) if transfers else None
        if not self.writers:
            places = np.full(memory.words, -1)
        self._written = _Selection(places, UNWRITTEN if memory.initial is None else INITIAL, memory.initial)
        self._reads = {
            port: _Selection(addresses(port.transfer, memory.words) if isinstance(port, Channel) else None, PAD)
            for port in memory.readers
        }

    def write(self, streams: list[Words], fills: int) -> Words:
        rows = [stream.shaped(fills, -1) for stream in streams] or [Words.filled((fills, 1), self.parts, INITIAL)]
        return self._written.of(Words.joined(rows, axis=1))

    def read(self, reader: Channel | KernelPort, contents: Words) -> Words:
        return self._reads[reader].of(contents).shaped(-1)
