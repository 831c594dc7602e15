"""Finds the steady state: proved when the timing state repeats, else measured over a bounded run."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aiesim.engine.events import ActorRecord
from aiesim.engine.stepper.paces import edges_of
from aiesim.machine.interface import PlPort
from aiesim.machine.program import Graph, Machine

_MOST_ALIKE = 64  # moments that differ only in their lags; looking further back would take the square of the run


@dataclass
class Snapshot:
    """The counters at a moment when every graph has just got one iteration further."""

    cycle: int
    completed: list[int]  # by graph
    iterations: dict[str, int]  # by actor
    lock_cycles: dict[str, int]
    ports: NDArray[Any]  # the stepper's records
    conflicts: NDArray[np.int64]
    collisions: NDArray[np.int64]


class History:
    def __init__(self) -> None:
        self.snapshots: list[Snapshot] = []
        self._by_state: dict[Hashable, list[Snapshot]] = {}

    def repeats(self, state: Hashable, snapshot: Snapshot) -> Snapshot | None:
        """The earlier snapshot that this one repeats, if any."""
        alike = self._by_state.setdefault(state, [])
        real_time = np.flatnonzero(snapshot.ports["interval_den"])
        for earlier in reversed(alike[-_MOST_ALIKE:]):
            if all(_lags_alike(earlier.ports[port], snapshot.ports[port]) for port in real_time):
                return earlier
        alike.append(snapshot)
        return None

    def kept_pace(self, ports: Iterable[int]) -> bool:
        """Whether one of these real-time ports has fallen no further behind between the last two snapshots."""
        pairs = [(a.ports[port], b.ports[port]) for a, b in pairwise(self.snapshots[-2:]) for port in ports]
        return any(later["waits"] > earlier["waits"] or _lag(later) <= _lag(earlier) for earlier, later in pairs)


def _lag(port: Any) -> tuple[int, int]:
    return port["lag"], port["lag_part"]


def _lags_alike(earlier: Any, later: Any) -> bool:
    """A backlog that has never been empty since, and is no smaller now, makes no difference to anything."""
    before, after = _lag(earlier), _lag(later)
    return bool(after == before or (after > before and later["waits"] == earlier["waits"]))


def lag_growth(earlier: Any, later: Any) -> Fraction:
    return edges_of(later, "lag") - edges_of(earlier, "lag")


def shortest_repeat(machine: Machine) -> int:
    """No state comes again in fewer iterations than it takes for every port's rests and bursts to come round."""
    rests = [port.iterations(port.pace.rests.every) for port in machine.pl_ports if port.pace.rests]
    bursts = [port.iterations(port.pace.bursts.beats) for port in machine.pl_ports if port.pace.bursts]
    return max((stretch.numerator for stretch in (*rests, *bursts)), default=1)


def shortest_paced_repeat(port: PlPort) -> int:
    """While a real-time port keeps its pace, no state comes again until its iterations add up to whole cycles."""
    return (port.pace.due_cycles(port.words) or Fraction(1)).denominator


def due_period(machine: Machine, graph: Graph) -> Fraction | None:
    """The cycles that the slowest real-time port gives an iteration."""
    ports = [port for port in map(machine.actor.get, graph.actors) if isinstance(port, PlPort)]
    return max(filter(None, (port.pace.due_cycles(port.words) for port in ports)), default=None)


def measured_period(actors: Iterable[ActorRecord], iterations: int, due: Fraction | None) -> Fraction:
    """The slowest stage's cycles an iteration, over the later half of a run that never repeated.

    A real-time graph has its due period unless some stage falls further and further behind.
    """
    half, quarter = iterations // 2, iterations // 4
    ends = np.array([[actor.iterations[n][1] for n in range(iterations)] for actor in actors], np.int64)
    slowest = Fraction(int((ends[:, -1] - ends[:, half - 1]).max()), iterations - half)
    if due is None:
        return slowest
    lags = ends - np.arange(iterations) * float(due)
    growing = lags[:, -quarter:].min(axis=1) > lags[:, quarter:half].max(axis=1) + 1
    if not growing.any():
        return due
    # A stage's latest rate is the truest, but over so few iterations its jitter could hide a slow drift.
    return max(slowest, due + Fraction(1, iterations))
