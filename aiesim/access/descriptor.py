"""Buffer descriptors (BDs), and the tasks that run them. Everything counts 32-bit words from the buffer's start."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from aiesim.access.nest import Axis, Nest
from aiesim.access.spellings import PAD


@dataclass(frozen=True)
class Addressing:
    """`steps`, `wraps` and `pads` (before, after) list the dimensions in use, D0 first.

    The last has wrap 0, "never wraps": the length, which includes pad words, ends it.
    """

    base: int
    length: int
    steps: tuple[int, ...] = (1,)
    wraps: tuple[int, ...] = (0,)
    pads: tuple[tuple[int, int], ...] = ((0, 0),)
    iteration_step: int = 1
    iteration_wrap: int = 1

    def offsets(self, start: int = 0, stop: int | None = None) -> NDArray[np.int64]:
        """Word offsets from a run's origin in stream order, -1 for a pad word. Only the slice asked for is made."""
        axes, inner = [], 1
        for step, wrap, (before, after) in zip(self.steps, self.wraps, self.pads, strict=True):
            needed = -(-self.length // inner)
            extent = min(before + wrap + after, needed) if wrap else needed
            axes.append(Axis(-before, extent, wrap or extent, step))
            inner *= extent
        return Nest(tuple(axes)).section(start, self.length if stop is None else min(stop, self.length))


@dataclass(frozen=True)
class RepeatedChain:
    """A chain of BDs, run `repeat` times: a multiple of each BD's iteration wrap, so its counter ends at 0."""

    chain: tuple[Addressing, ...]
    repeat: int = 1


@dataclass(frozen=True)
class Transfer:
    """The tasks of one pass of a port. They fit the channel's queue together."""

    tasks: tuple[RepeatedChain, ...]

    @property
    def chains(self) -> list[tuple[Addressing, ...]]:
        """The distinct chains: tasks that run the same one share its BDs."""
        return list(dict.fromkeys(task.chain for task in self.tasks))

    @property
    def bd_count(self) -> int:
        return sum(map(len, self.chains))

    def bd_numbers(self, task: RepeatedChain) -> range:
        """A task's BDs, counted through the distinct chains in order."""
        first = sum(map(len, self.chains[: self.chains.index(task.chain)]))
        return range(first, first + len(task.chain))

    @property
    def words(self) -> int:
        """Stream words, pads included."""
        return sum(task.repeat * bd.length for task in self.tasks for bd in task.chain)

    def runs(self) -> Iterator[tuple[Addressing, int]]:
        """Each execution of a BD in order, with its origin."""
        for task in self.tasks:
            for turn in range(task.repeat):
                for bd in task.chain:
                    yield bd, bd.base + turn % bd.iteration_wrap * bd.iteration_step

    def addresses(self) -> NDArray[np.int64]:
        """The word addresses of the whole pass, -1 for a pad word."""
        offsets = cache(Addressing.offsets)
        return np.concatenate([np.where(offsets(bd) == PAD, PAD, offsets(bd) + origin) for bd, origin in self.runs()])


@lru_cache(maxsize=256)  # lanes repeat their patterns
def written_out(transfer: Transfer) -> tuple[Addressing, ...]:
    """One BD for each run of a BD, so that none repeats or iterates."""
    return tuple(replace(bd, base=base, iteration_step=1, iteration_wrap=1) for bd, base in transfer.runs())
