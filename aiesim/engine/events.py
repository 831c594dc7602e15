"""What a simulation recorded. Times are array cycles, and parts go by their names in the machine program."""

from dataclasses import dataclass, field
from fractions import Fraction
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from aiesim.machine.host import HOST, Push, Sync
from aiesim.machine.memory import LockOp, Site


class Span(NamedTuple):
    """One run of a BD, one step of a core, or one iteration of a PL port."""

    part: int  # the BD's place in its channel, or the routine's in its core; -1 for a step of locks alone
    asked: int  # from here until `start` it waited for a lock
    start: int
    began: int  # its first word moved, or a step's overhead was over
    end: int
    unhindered: int  # the cycles that it takes when it waits for nothing
    lost: int  # cycles of memory stall
    words: int  # that a BD or a PL port moved
    call: int = 0  # of a step's routine, from 1
    finished: bool = True  # else the machine halted in it; `start` is `end` if it never got its locks


class Hold(NamedTuple):
    """A buffer, from a lock's acquisition to its release."""

    actor: str
    writes: bool
    start: int
    end: int | None  # None if it was still held when the trace ended


@dataclass(frozen=True)
class Wait:
    """Why an actor of a halted graph cannot go on, and who could let it."""

    actor: str
    reason: Literal["lock", "full", "empty", "token", "queue"]  # the last two are the host's
    blockers: tuple[str, ...]  # the one that is furthest behind comes first; empty if nobody could
    acquire: LockOp | None = None
    value: int = 0  # of that lock; or the words in the stream
    route: tuple[str, str] | None = None  # the stream's source and target
    capacity: int = 0
    sent: int = 0  # on that stream, in all
    routine: str = ""  # where a core stands
    call: int = 0  # of that routine, from 1
    place: int = 0  # of a channel's BD, or of the host's operation


def host_wait(command: Push | Sync, place: int) -> Wait:
    return Wait(HOST, "queue" if isinstance(command, Push) else "token", (command.channel,), place=place)


@dataclass(frozen=True)
class Halt:
    """Nothing in a graph can move any more. An actor without a wait has ended, or has no task."""

    cycle: int  # of the last word's move
    waits: dict[str, Wait]
    iterations: dict[str, int]  # that each actor finished
    moved: dict[str, int]  # words, by the end of a route
    releases: dict[tuple[str, str], int]  # by actor and port; the port of a channel is empty
    locks: dict[str, int]  # their values


@dataclass(frozen=True)
class Repetition:
    """From iteration `first` on, everything happens again after `iterations` iterations and `cycles` cycles."""

    first: int
    iterations: int
    cycles: int


@dataclass(frozen=True)
class Backlog:
    """How far a real-time port falls behind, in a run that never ends."""

    beats: int  # at most; if it `grows`, the most that was simulated
    grows: bool
    overrun_at: int | None  # when it passes the declared FIFO; an estimate if that lies beyond the simulated cycles


@dataclass(frozen=True)
class Delay:
    """The longest time from an iteration's first word at one place to its first word at another, for ever."""

    cycles: int
    grows: bool


@dataclass
class ActorRecord:
    """Like islands share these, so they hold no names."""

    iterations: dict[int, tuple[int, int]] = field(default_factory=dict)  # first and last cycle, of some
    logs: list[NDArray[np.int64]] = field(default_factory=list)  # each word's cycle, by iteration, if it is `logged`
    trace: list[Span] = field(default_factory=list)
    # Cycles in one steady iteration; in a graph that does not iterate, in the whole run.
    moving: Fraction = Fraction(0)  # transferring or computing
    accessing: Fraction = Fraction(0)  # how long the memory side of a channel takes, if it loses no bank
    demand: Fraction = Fraction(0)  # that, and the memory stalls that its FIFO cannot hide
    lock_stall: Fraction = Fraction(0)
    memory_stall: Fraction = Fraction(0)
    peak_memory_stall: float = field(default=0, compare=False)  # in the worst iteration, steady or not
    computing: tuple[Fraction, ...] = ()  # a core's `moving`, by routine
    overhead: tuple[Fraction, ...] = ()  # how much of that is entering calls and taking locks
    backlog: Backlog | None = None
    later_backlog: Backlog | None = field(default=None, compare=False)  # with the iterations past the judged ones


@dataclass
class GraphRecord:
    actors: dict[str, ActorRecord]
    # `unjudged`: the run ended because a graph that shares its tiles halted, or at the cycle that was asked for.
    outcome: Literal["proved", "measured", "halted", "unjudged"] = "unjudged"
    period: Fraction = Fraction(0)  # cycles in one steady iteration; in a graph that does not iterate, until it halts
    judged: int = 0  # iterations that the verdict rests on, whatever number was asked for
    repeat: Repetition | None = None
    halt: Halt | None = None
    cut: bool = False  # more was simulated than a trace may hold
    probes: list["GraphRecord"] = field(default_factory=list)  # runs that bring rare events forward; the first is calm
    jitter: int = 0  # cycles that clock edges can add, at phases that a run which never repeated may have missed
    undecided: str = ""  # why its backlogs and delays may get worse than was seen, and what would decide it

    @property
    def runs_for_ever(self) -> bool:
        return self.outcome in ("proved", "measured")

    def _earlier(self, iteration: int, known: bool) -> tuple[int, int]:
        """A simulated iteration that this one repeats, and how many cycles later."""
        if known or self.repeat is None:
            return iteration, 0
        laps, place = divmod(iteration - self.repeat.first, self.repeat.iterations)
        return self.repeat.first + place, laps * self.repeat.cycles

    def span(self, actors: tuple[str, ...], iteration: int) -> tuple[int, int]:
        """The first and last cycle of a judged iteration, or of the last one that was asked for."""
        firsts, lasts = [], []
        for actor in actors:
            known = self.actors[actor].iterations
            earlier, later = self._earlier(iteration, iteration in known)
            firsts.append(known[earlier][0] + later)
            lasts.append(known[earlier][1] + later)
        return min(firsts), max(lasts)

    def log(self, actor: str, iteration: int) -> NDArray[np.int64]:
        logs = self.actors[actor].logs
        earlier, later = self._earlier(iteration, iteration < len(logs))
        return logs[earlier] + later

    def delay(self, sources: tuple[str, ...], targets: tuple[str, ...]) -> Delay:
        delays = [self.span(targets, n)[0] - self.span(sources, n)[0] for n in range(self.judged)]
        if self.probes:
            probed = [probe.delay(sources, targets) for probe in self.probes]
            return Delay(max(*delays, *(delay.cycles for delay in probed)) + self.jitter, probed[0].grows)
        quarter = self.judged // 4
        grows = not self.repeat and quarter > 0 and min(delays[-quarter:]) > max(delays[: 2 * quarter])
        return Delay(max(delays) + self.jitter, grows)


@dataclass
class Recording:
    graphs: dict[str, GraphRecord] = field(default_factory=dict)
    # In a thousand steady cycles.
    conflicts: dict[Site, list[float]] = field(default_factory=dict)  # by bank
    collisions: dict[tuple[str, str], float] = field(default_factory=dict)  # by the loser and the winner
    grants: dict[str, list[str]] = field(default_factory=dict)  # by lock or arbiter that several want: who got it
    holds: dict[str, list[Hold]] = field(default_factory=dict)  # by buffer, with a trace
    # What was really simulated.
    cycles: int = 0
    words: int = 0  # that streams delivered
