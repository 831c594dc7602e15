"""Runs variations on one island, and keeps the one that is worst for each of its timed figures."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import NamedTuple

from aiesim.checks.endless import run_for_ever
from aiesim.checks.endless.bursts import burst_length
from aiesim.diagnose.conditions.limits import TimedLimit
from aiesim.diagnose.conditions.variation import Variation
from aiesim.engine.events import ActorRecord, Recording
from aiesim.engine.options import Bound, Options
from aiesim.engine.simulate import simulate
from aiesim.machine.conditions import Conditions
from aiesim.machine.program import Machine, uses_external_memory

_ITERATIONS, _MOST_ITERATIONS, _WORDS = 7, 32, 1 << 16  # of a trial
_MOST_IN_A_BURST = 512  # iterations
_STRIDED = 0.4  # bank accesses for each cycle of transfer; a contiguous channel makes 0.25

LimitValues = tuple[float | Fraction, ...]  # one for each limit


class Trial(NamedTuple):
    variation: Variation
    figures: LimitValues
    loads: tuple[float, ...]  # the cycles of each memory-tile channel's worst iteration
    certain: bool  # the timing repeated, so that its periods are those of an unending run
    words: int


class Finding(NamedTuple):
    """An unending run under a variation."""

    variation: Variation
    recording: Recording


def _load(seen: ActorRecord) -> float:
    """A contiguous channel's FIFO hides most stalls. Those of a strided one are an early sign, even while it does."""
    memory_side = float(seen.accessing) + seen.peak_memory_stall
    return memory_side if seen.accessing >= _STRIDED * seen.moving else max(memory_side, float(seen.moving))


Memo = dict[Hashable, Trial]


@dataclass
class Trials:
    island: Machine
    stated: Conditions
    limits: list[TimedLimit]
    nominal: Recording
    memo: Memo  # of short trials, which a PL FIFO's depth does not change
    done: list[Trial] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)  # each was worse in something than those before it
    worst: LimitValues = ()  # of the nominal run and the findings
    tried: int = 0
    failed: int = 0
    settles: bool = False  # a latency that still grew in a short run has come to rest in an unending one

    def __post_init__(self) -> None:
        self.worst = self.figures(self.nominal)
        self._confirmed: set[Hashable] = {Variation().key}
        longest_burst = max(map(burst_length, self.island.pl_ports), default=0)
        fewest = _ITERATIONS + min(math.ceil(longest_burst), _MOST_IN_A_BURST)
        bound = Bound(_WORDS, fewest, max(fewest, _MOST_ITERATIONS), patience=1)
        self._short = Options(
            rates_only=True, delays=any(each.figure == "latency" for each in self.limits), bound=bound
        )

    def figures(self, recording: Recording, drifting: tuple[str, ...] = ()) -> LimitValues:
        return tuple(limit.seen(recording, drifting) for limit in self.limits)

    def banked(self, recording: Recording) -> list[ActorRecord]:
        return [
            recording.graphs[self.island.graph_of[channel.name].name].actors[channel.name]
            for channel in self.island.channels
            if channel.tile == "memory"
        ]

    def loads(self, recording: Recording) -> tuple[float, ...]:
        return tuple(map(_load, self.banked(recording)))

    def breaks(self, figures: LimitValues, certain: bool = True) -> bool:
        pairs = zip(self.limits, figures, strict=True)
        return any(seen > limit.most for limit, seen in pairs if certain or limit.figure != "period")

    @property
    def fails(self) -> bool:
        return self.breaks(self.worst) or any(g.undecided for f in self.findings for g in f.recording.graphs.values())

    @property
    def too_slow(self) -> bool:
        """Then backlogs have no end, and there is no worst one to look for."""
        pairs = zip(self.limits, self.worst, strict=True)
        return any(seen > limit.most for limit, seen in pairs if limit.figure == "period" and limit.ports)

    def for_ever(self, variation: Variation) -> Recording:
        options = Options(rates_only=True, may_repeat=not variation.drifting)
        return run_for_ever(variation.machine(self.island), variation.conditions(self.stated), options)

    def briefly(self, variation: Variation) -> Recording:
        return simulate(variation.machine(self.island), variation.conditions(self.stated), self._short)

    def corner(self, variation: Variation) -> None:
        if variation.key not in self._confirmed:
            self.tried += 1
            self.failed += self.breaks(self.confirm(variation))

    def confirm(self, variation: Variation) -> LimitValues:
        self._confirmed.add(variation.key)
        recording = self.for_ever(variation)
        figures = self.figures(recording, variation.drifting)
        undecided = any(record.undecided for record in recording.graphs.values())
        if undecided or any(new > old for new, old in zip(figures, self.worst, strict=True)):
            self.findings.append(Finding(variation, recording))
            self.worst = tuple(map(max, figures, self.worst))
        return figures

    def short(self, variation: Variation) -> Trial:
        if (trial := self.memo.get(variation.key)) is None:
            recording = self.briefly(variation)
            certain = all(record.outcome == "proved" for record in recording.graphs.values())
            figures = tuple(limit.seen(recording, variation.drifting, self.settles) for limit in self.limits)
            if math.inf in figures and math.inf not in self.worst:
                figures = self.confirm(variation)
                self.settles = math.inf not in figures
            trial = self.memo[variation.key] = Trial(
                variation, figures, self.loads(recording), certain, recording.words
            )
        self.done.append(trial)
        self.tried += 1
        self.failed += self.breaks(trial.figures, trial.certain)
        return trial

    def confirm_worst(self) -> None:
        """A short run only suggests a figure. The verdict rests on unending runs of the worst."""
        periods = [place for place, limit in enumerate(self.limits) if limit.figure == "period"]
        others = [place for place in range(len(self.limits)) if place not in periods]
        # One run that is too slow decides the verdict, so the likeliest is enough.
        slowest = sorted(periods, key=lambda at: max(t.figures[at] for t in self.done) / self.limits[at].most)[-1:]
        for place in (*slowest, *others):
            worst = max(self.done, key=lambda trial: trial.figures[place])
            if worst.figures[place] > self.worst[place] and worst.variation.key not in self._confirmed:
                breaks = self.breaks(self.confirm(worst.variation))
                self.failed += breaks and not self.breaks(worst.figures, worst.certain)

    def is_bounded(self, corners: list[Variation]) -> bool:
        """Whether it does no worse than it has, or than it may, even if every access waits as long as it can.

        Without arbitration, nothing comes earlier because something else comes later. So that run bounds every phase.
        """
        if not self._is_monotonic():
            return False
        # A source's start also moves it against the edges of the other PL clocks.
        edge = max((math.ceil(port.pace.period) for port in self.island.pl_ports), default=0)
        for corner in corners:
            harsh = corner.conditions(self.stated)
            timing = replace(harsh.timing, crossing_cycles=harsh.timing.crossing_cycles + edge)
            slowest = replace(harsh, timing=timing, slowest_banks=True)
            recording = simulate(self.island, slowest, self._short)
            if self._within(recording) and any(record.outcome != "proved" for record in recording.graphs.values()):
                recording = run_for_ever(self.island, slowest, Options(rates_only=True))
            if not self._within(recording):
                return False
        return True

    def _within(self, recording: Recording) -> bool:
        if any(record.halt or record.undecided for record in recording.graphs.values()):
            return False
        triples = zip(self.limits, self.figures(recording), self.worst, strict=True)
        return all(seen <= (worst if limit.figure == "backlog" else limit.most) for limit, seen, worst in triples)

    def _is_monotonic(self) -> bool:
        """A real-time sink counts from its first beat, and a latency from a word that can itself be held up."""
        island = self.island
        if island.arbiters or self.nominal.grants or any(map(uses_external_memory, island.actor.values())):
            return False
        punctual = {
            limit.ports[0]
            for limit, worst in zip(self.limits, self.worst, strict=True)
            if limit.figure == "backlog" and not worst
        }
        sinks = any(port.pace.interval and not port.sends for port in island.pl_ports)
        return not sinks and all(punctual.issuperset(limit.sources) for limit in self.limits)
