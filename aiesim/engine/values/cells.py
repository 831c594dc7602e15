"""The cells of a buffer that BDs touch. Their addresses are written out only when somebody needs them."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from aiesim.access.descriptor import Addressing
from aiesim.engine.values.origins import PAD
from aiesim.engine.values.untimed.lap_lengths import channel_lap
from aiesim.machine.dma import Channel

PART_WORDS = 1 << 17  # a longer BD or iteration moves in parts of this size


@dataclass(frozen=True, eq=False)
class Cells:
    """The words that one access touches, in stream order."""

    start: int
    length: int
    addressing: Addressing | None = None  # None if they simply follow `start`
    skipped: int = 0  # of the BD's words

    @cached_property
    def scattered(self) -> NDArray[np.int64] | None:
        """From `start`, with -1 for a pad word."""
        if self.addressing is None:
            return None
        if self.length == self.addressing.length:
            return _offsets(self.addressing)
        return self.addressing.offsets(self.skipped, self.skipped + self.length)

    @cached_property
    def pads(self) -> NDArray[np.int64] | None:
        """Their places in the stream."""
        if self.addressing is None or not any(map(any, self.addressing.pads)) or self.scattered is None:
            return None
        return np.flatnonzero(self.scattered < 0)

    def addresses(self) -> NDArray[np.int64]:
        """-1 for a pad word."""
        addresses = self.start + (np.arange(self.length) if self.scattered is None else self.scattered)
        if self.pads is not None:
            addresses[self.pads] = PAD
        return addresses

    @property
    def where(self) -> slice | NDArray[np.int64]:
        """As an index."""
        return slice(self.start, self.start + self.length) if self.addressing is None else self.addresses()

    def parts(self) -> Iterator["Cells"]:
        if self.length <= PART_WORDS:
            yield self
        else:
            yield from (self.part(range(self.length)[n : n + PART_WORDS]) for n in range(0, self.length, PART_WORDS))

    def part(self, words: range) -> "Cells":
        if self.addressing is None:
            return Cells(self.start + words.start, len(words))
        return Cells(self.start, len(words), self.addressing, words.start)


PassCells = tuple[Cells, ...]


@lru_cache(maxsize=64)
def _offsets(addressing: Addressing) -> NDArray[np.int64]:
    return addressing.offsets()


@lru_cache(maxsize=4096)
def linear_cells(start: int, length: int) -> Cells:
    return Cells(start, length)


@lru_cache(maxsize=1024)
def bd_cells(addressing: Addressing, base: int) -> Cells:
    inner = 1
    for step, wrap, pads in zip(addressing.steps, addressing.wraps, addressing.pads, strict=True):
        if any(pads) or (step != inner and wrap != 1 and addressing.length > inner):
            return Cells(base, addressing.length, addressing)
        inner *= wrap
    return Cells(base, addressing.length)


def first_pass(channel: Channel) -> PassCells:
    """What a channel moves until it releases a lock, goes on to another copy, or is back at its start."""
    found: list[Cells] = []
    runs: Counter[int] = Counter()
    places = (place for task in channel.tasks for place in channel.chain(task))
    for place in islice(places, channel_lap(channel) or channel.runs or len(channel.bds)):
        bd, addressing = channel.bds[place], channel.bds[place].addressing
        if bd.buffer != channel.bds[channel.tasks[0].start].buffer:
            break
        if addressing.length:
            base = addressing.base + runs[place] % addressing.iteration_wrap * addressing.iteration_step
            found.append(bd_cells(addressing, base))
        if bd.release and found:
            break
        runs[place] += 1
    return tuple(found)


def in_order(accesses: PassCells, size: int) -> bool:
    """Whether they go through a whole buffer from its first cell to its last."""
    end = 0
    for cells in accesses:
        if cells.addressing is not None or cells.start != end:
            return False
        end += cells.length
    return end == size
