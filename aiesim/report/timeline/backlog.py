"""How many beats wait in front of a real-time source, over time."""

import numpy as np
from numpy.typing import NDArray

from aiesim.engine.events import ActorRecord
from aiesim.machine.interface import Pace, PlPort
from aiesim.machine.program import Machine

_POINTS = 512  # of one source


def real_time_sources(machine: Machine) -> frozenset[str]:
    """A run must log these, for their backlog to be drawn."""
    return frozenset(port.name for port in machine.pl_ports if port.sends and port.pace.interval)


def backlog_points(port: PlPort, seen: ActorRecord, start: int, end: int, stuck: bool) -> tuple[tuple[int, int], ...]:
    """Each is a cycle, and the most beats that waited from then until the next. `start` is the port's own."""
    pace, logs = port.pace, seen.logs
    if stuck and len(logs) < len(seen.trace):  # the engine kept the first iterations' logs, and the unfinished one's
        logs, stuck = logs[:-1], False
    moved = np.concatenate([np.zeros(0, np.int64), *logs])[pace.beat_words - 1 :: pace.beat_words]
    moved = moved[moved <= end]
    if stuck:  # samples keep coming, and the next beat still waits at the end
        moved = np.append(moved, end)
    edges = np.floor((moved - start) / float(pace.period) + 1e-9)
    waiting = np.maximum(_latest_due(edges, pace) - np.arange(len(moved)), 0)
    # Even steps of time, so that a long stall shows.
    firsts = np.flatnonzero(np.diff(moved * _POINTS // moved.max(initial=1), prepend=-1))
    peaks = np.maximum.reduceat(waiting, firsts) if len(firsts) else firsts
    return tuple(zip(moved[firsts].tolist(), peaks.astype(int).tolist(), strict=True))


def _latest_due(edges: NDArray[np.float64], pace: Pace) -> NDArray[np.float64]:
    """The number of the last beat that has fallen due by each edge of the port's clock."""
    assert pace.interval
    beats, gap = (pace.bursts.beats, pace.bursts.gap) if pace.bursts else (1, 0)
    bursts, within = np.divmod(edges + 1e-6, float(beats * pace.interval + gap))
    due: NDArray[np.float64] = bursts * beats + np.minimum(within // float(pace.interval), beats - 1)
    return due
