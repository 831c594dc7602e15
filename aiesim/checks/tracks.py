"""What `run(..., trace=True)` records. Times are array cycles."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

TrackState = Literal[
    "transferring", "running", "lock stall", "starvation", "backpressure", "memory stall", "stream stall", "idle",
    "writing", "full", "reading", "free", "deadlock",
]  # fmt: skip
TrackKind = Literal["source", "channel", "lock", "kernel", "sink", "host", "port"]


class Interval(NamedTuple):
    """Stalls within a BD or a call are counted, not timed: `mix` has the cycles of each state, `state` the largest."""

    start: int
    end: int
    state: TrackState
    detail: str = ""
    mix: tuple[tuple[TrackState, int], ...] = ()


@dataclass(frozen=True)
class Track:
    name: str
    kind: TrackKind
    group: str  # the graph that it belongs to, named after its first port
    intervals: tuple[Interval, ...]  # from cycle 0, without gaps
    actor: str = ""  # in the machine program; the kernels of one core have the same
    waits_for: dict[TrackState, str] = field(default_factory=dict)  # what ends each kind of wait
    buffer: str = ""  # that a lock's track is a copy of


@dataclass(frozen=True)
class TraceCoverage:
    """How much of one graph's run is in the trace."""

    cycles: int
    iterations: int | None  # that every track has finished; None for a program that runs to its end
    cut: bool  # more was simulated than a trace may hold
    deadlock_at: int | None = None


@dataclass(frozen=True)
class Arrivals:
    """The origin of each sample that one port writes into a shared buffer, the first time that it is filled."""

    endpoints: tuple[str, ...]  # that the origins number
    origins: NDArray[np.int64]


@dataclass(frozen=True)
class Timeline:
    tracks: tuple[Track, ...] = ()
    backlog: dict[str, tuple[tuple[int, int], ...]] = field(default_factory=dict)  # (cycle, most beats until the next)
    coverage: dict[str, TraceCoverage] = field(default_factory=dict)  # by group
    arrivals: dict[str, Arrivals] = field(default_factory=dict)  # by port
