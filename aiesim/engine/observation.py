"""What the engine saw. Actors and links are given by their place in their graph, so like islands can share it."""

from dataclasses import dataclass, field
from fractions import Fraction
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Span(NamedTuple):
    """A BD, a kernel's call, or a PL port's iteration."""

    actor: int
    kernel: int  # which of the core's
    start: int
    end: int
    lost: int  # cycles of memory stall
    began: int = 0  # a BD's first access, or the start of a call's body


@dataclass(frozen=True)
class Repeat:
    """From iteration `first` on, everything happens again after `iterations` iterations and `cycles` cycles."""

    first: int
    iterations: int
    cycles: int


@dataclass
class Backlog:
    """How far a real-time port fell behind."""

    beats: int  # at most, in the cycles that were judged
    grows: bool
    overrun_at: int | None  # when it passed the declared FIFO; an estimate if that lies beyond the simulated cycles


@dataclass
class ActorTiming:
    spans: dict[int, tuple[int, int]] = field(default_factory=dict)  # first and last cycle, of some iterations
    logs: list[NDArray[np.int64]] = field(default_factory=list)  # each word's cycle, by iteration
    # Cycles in one steady iteration.
    moving: Fraction = Fraction(0)  # transferring or computing
    demand: Fraction = Fraction(0)  # that, and the memory stalls that its FIFO cannot hide
    lock_stall: Fraction = Fraction(0)
    memory_stall: Fraction = Fraction(0)
    backlog: Backlog | None = None
    trace: list[Span] = field(default_factory=list)


@dataclass
class Stuck:
    """Where a deadlocked graph stands."""

    cycle: int  # of the last word's move
    steps: list[tuple[int, int]]  # by actor: iterations finished, and jobs or calls since
    released: list[int]  # by actor, for channels: passes over the buffer
    waiting: list[int | None]  # by actor: the port whose lock it waits for, among a core's ports; 0 for a channel
    sent: list[int]  # by link
    taken: list[int]
    starved: list[int]  # links whose consumer waits for words
    full: list[int]  # links whose producer waits for room


@dataclass
class GraphTiming:
    actors: list[ActorTiming]
    period: Fraction = Fraction(0)  # cycles in one steady iteration
    judged: int = 0  # iterations that the verdict rests on
    repeat: Repeat | None = None
    stuck: Stuck | None = None

    def _earlier(self, iteration: int, known: int) -> tuple[int, int]:
        """A simulated iteration that this one repeats, and how many cycles later."""
        if iteration < known or self.repeat is None:
            return iteration, 0
        laps, place = divmod(iteration - self.repeat.first, self.repeat.iterations)
        return self.repeat.first + place, laps * self.repeat.cycles

    def span(self, actor: int, iteration: int) -> tuple[int, int]:
        spans = self.actors[actor].spans
        earlier, later = (iteration, 0) if iteration in spans else self._earlier(iteration, 0)
        return spans[earlier][0] + later, spans[earlier][1] + later

    def log(self, actor: int, iteration: int) -> NDArray[np.int64]:
        logs = self.actors[actor].logs
        earlier, later = self._earlier(iteration, len(logs))
        return logs[earlier] + later


@dataclass
class IslandTiming:
    graphs: list[GraphTiming]
    outcome: Literal["proved", "measured", "deadlock"]
    # In a thousand steady cycles. Columns count from the island's first; a channel is (graph, actor).
    conflicts: dict[tuple[int, int], list[float]] = field(default_factory=dict)  # (column, row): by bank
    collisions: dict[tuple[tuple[int, int], tuple[int, int]], float] = field(default_factory=dict)  # loser, winner
    cycles: int = 0  # simulated
    words: int = 0  # that streams delivered in those cycles
