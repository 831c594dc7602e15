"""The states of one copy of a buffer, from the holds that were recorded of it."""

from dataclasses import dataclass
from itertools import pairwise

from aiesim.checks.buffers import BufferUse
from aiesim.checks.tracks import Interval, TrackState
from aiesim.engine.events import Hold


@dataclass
class _Phase:
    """From the first writer's or reader's acquisition to the last one's release."""

    writes: bool
    start: int
    end: int
    actors: set[str]


def copy_intervals(use: BufferUse, holds: list[Hold], until: int) -> tuple[Interval, ...]:
    phases: list[_Phase] = []
    for hold in sorted(holds, key=lambda hold: hold.start):
        end = until if hold.end is None else hold.end
        if phases and phases[-1].writes == hold.writes and hold.actor not in phases[-1].actors:
            phases[-1].end = max(phases[-1].end, end)
            phases[-1].actors.add(hold.actor)
        else:
            phases.append(_Phase(hold.writes, hold.start, end, {hold.actor}))
    # A side that has no ports never holds up the other.
    written: TrackState = "full" if use.readers else "free"
    read: TrackState = "free" if use.writers else "full"
    changes: dict[int, TrackState] = {0: "full" if phases and not phases[0].writes else read}
    for phase in phases:
        changes[phase.start] = "writing" if phase.writes else "reading"
        changes[phase.end] = written if phase.writes else read
    cycles = sorted(cycle for cycle in changes if cycle < until)
    return tuple(Interval(start, end, changes[start]) for start, end in pairwise([*cycles, until]))
