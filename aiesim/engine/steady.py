"""Finds the steady state: proved when the timing state repeats, else measured over a bounded run."""

import hashlib
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from aiesim.engine.observation import ActorTiming
from aiesim.mapping.program import Graph


@dataclass(frozen=True)
class Bound:
    """The search ends after `words` stream words, but takes at least `fewest` and at most `most` iterations."""

    words: int = 1 << 24
    fewest: int = 16
    most: int = 1024
    patience: int = 4  # times as far, while a growing lag has yet to lose a sample

    def reached(self, slowest: int, fastest: int, words: int, times: int = 1) -> bool:
        """`slowest` and `fastest` are the iterations of the graphs that have done the fewest and the most."""
        return slowest >= self.fewest and (fastest >= self.most * times or words >= self.words * times)


@dataclass
class Snapshot:
    """The counters at a moment when every graph has just got one iteration further."""

    cycle: int
    completed: list[int]  # by graph
    iterations: list[int]  # by port
    lock_cycles: NDArray[np.int64]
    lost: NDArray[np.int64]
    lag: NDArray[np.int64]
    max_lag: NDArray[np.int64]
    overrun_at: NDArray[np.int64]
    waits: NDArray[np.int64]
    conflicts: NDArray[np.int64]
    collisions: NDArray[np.int64]


class History:
    def __init__(self) -> None:
        self.snapshots: list[Snapshot] = []
        self._by_state: dict[bytes, list[Snapshot]] = {}

    def repeats(self, state: NDArray[np.int64], snapshot: Snapshot) -> Snapshot | None:
        """Adds a snapshot, and returns the earlier one that it repeats, if any."""
        self.snapshots.append(snapshot)
        alike = self._by_state.setdefault(hashlib.blake2b(state.data, digest_size=16).digest(), [])
        for earlier in reversed(alike):
            # A backlog that has never been empty since, and is no smaller now, makes no difference to anything.
            unchanged = snapshot.lag == earlier.lag
            if (unchanged | ((snapshot.lag > earlier.lag) & (snapshot.waits == earlier.waits))).all():
                return earlier
        alike.append(snapshot)
        return None


def due_period(graph: Graph) -> Fraction | None:
    """The cycles that the slowest real-time port gives an iteration."""
    return max(filter(None, (port.pace.due_cycles(port.words) for port in graph.pl_ports)), default=None)


def measured_period(actors: list[ActorTiming], iterations: int, due: Fraction | None) -> Fraction:
    """The slowest stage's cycles an iteration, over the later half of a run that never repeated.

    A real-time graph has its due period unless some stage falls further and further behind.
    """
    half, quarter = iterations // 2, iterations // 4
    ends = np.array([[actor.spans[i][1] for i in range(iterations)] for actor in actors], np.int64)
    slowest = Fraction(int((ends[:, -1] - ends[:, half - 1]).max()), iterations - half)
    if due is None:
        return slowest
    lags = ends - np.arange(iterations) * float(due)
    growing = lags[:, -quarter:].min(axis=1) > lags[:, quarter:half].max(axis=1) + 1
    if not growing.any():
        return due
    # A stage's latest rate is the truest, but over so few iterations its jitter could hide a slow drift.
    return max(slowest, due + Fraction(1, iterations))
