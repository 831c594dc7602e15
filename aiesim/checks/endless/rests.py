"""Brings a sink's stalls and a data file's pauses forward, to the phases at which they do most harm.

Delays only add up along a chain of waits. So if the array catches up between two rests, one rest is the worst that can
happen, and rests of several ports are no worse than one rest as long as all of them together.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from itertools import pairwise

from aiesim.checks.endless.probes import beats, iteration_words, pace_in, probe, unpaced
from aiesim.checks.figures import actors_of
from aiesim.engine.events import GraphRecord, Recording
from aiesim.machine.conditions import Conditions
from aiesim.machine.interface import PlPort, Rests
from aiesim.machine.program import Graph, Machine, with_paces

_COMMON = 16  # times that a rest comes round in the judged run, for that to show what it does to the rates
_SETTLING = 6  # iterations before and after a rest that is brought forward, beside those that the buffers hold
_PHASES = 32  # that are tried before the search closes in
_FEW_PHASES, _MANY_WORDS = 8, 1 << 17  # where an iteration is long
_CATCH_UP, _CATCH_UP_WORDS = 96, 1 << 21  # iterations, as far as they are cheap
_QUIET = 32  # iterations between a file's pauses that are kept, at the least


def is_rare(port: PlPort, record: GraphRecord) -> bool:
    rests = port.pace.rests
    return rests is not None and _COMMON * rests.every > record.judged * beats(port)


def is_sparse(port: PlPort) -> bool:
    """Whether a probe of another port's rests is too short to meet this port's at every distance."""
    return port.pace.rests is not None and port.pace.rests.every > 2 * _SETTLING * beats(port)


def misses_phases(port: PlPort, record: GraphRecord) -> bool:
    """Whether there are places in an iteration at which it will rest, and has not in the judged run."""
    rests = port.pace.rests
    return rests is not None and 2 * math.lcm(rests.every, beats(port).numerator) > record.judged * beats(port)


def _backlog_beats(port: str, record: GraphRecord) -> int:
    backlog = record.actors[port].backlog
    assert backlog
    return backlog.beats


def _delay_cycles(sources: tuple[str, ...], sinks: tuple[str, ...], record: GraphRecord) -> int:
    return record.delay(sources, sinks).cycles


@dataclass(frozen=True)
class Probed:
    recording: Recording
    early: Fraction  # by how many iterations the rest came before its time


@dataclass(frozen=True)
class RestSearch:
    """For one port. `calm` is its island without any rare rests."""

    calm: Machine
    conditions: Conditions
    graph: Graph
    port: PlPort
    rests: Rests
    in_flight: int  # iterations that the graph holds at once

    def lost_cycles(self) -> Fraction:
        """What the rests add to an iteration in the long run, when everything goes as fast as it may."""
        flat_out, rests = unpaced(self.calm), self._shortened(_QUIET)
        # Stages that are late at first may catch up, and only what is never caught up counts.
        iterations = self._iterations(rests) + min(_CATCH_UP, _CATCH_UP_WORDS // iteration_words(self.calm))
        without = probe(flat_out, self.conditions, iterations).graphs[self.graph.name]
        lost, last = 0, math.ceil(iterations) - 1
        for phase in self._phases(_FEW_PHASES):
            rested = probe(self._resting(flat_out, rests, phase), self.conditions, iterations).graphs[self.graph.name]
            ends = [(r.span((name,), last)[1] for r in (rested, without)) for name in self.graph.actors]
            lost = max(lost, *(late - early for late, early in ends))
        return min(Fraction(lost), self.rests.edges * self.port.pace.period) * beats(self.port) / self.rests.every

    def worst_phases(self, spare: Fraction | None, others: Fraction) -> Iterator[Probed]:
        """`spare` is the cycles by which an iteration can catch up, and `others` those to add to the longest rest."""
        period = self.port.pace.period
        rests = self._shortened(_QUIET + (math.ceil(2 * self.rests.edges * period / spare) if spare else 0))
        longest = max(range(len(rests.after)), key=lambda place: rests.after[place][1])
        after = list(rests.after)
        after[longest] = after[longest][0], after[longest][1] + math.ceil(others / period)
        rests, runs = Rests(rests.every, tuple(after)), dict[int, Recording]()

        alone = {p.name: replace(p.pace, rests=None) for p in self.calm.pl_ports if is_sparse(p)}
        island = with_paces(self.calm, {name: pace for name, pace in alone.items() if name != self.port.name})

        def run(phase: int) -> GraphRecord:
            if phase not in runs:
                runs[phase] = probe(self._resting(island, rests, phase), self.conditions, self._iterations(rests))
            return runs[phase].graphs[self.graph.name]

        grid = self._phases(_PHASES if iteration_words(self.calm) < _MANY_WORDS else _FEW_PHASES)
        run(grid[0])
        for harm in self._harms():
            worst, step = max(grid, key=lambda phase: harm(run(phase))), grid.step
            while step > 1 and len(grid) > 1:
                step = -(-step // 2)
                nearby = (worst, (worst - step) % grid.stop, (worst + step) % grid.stop)
                worst = max(nearby, key=lambda phase: harm(run(phase)))
        for phase, recording in runs.items():
            yield Probed(recording, (self.rests.after[0][0] - self._first_beat(phase)) / beats(self.port))

    def _harms(self) -> Iterator[Callable[[GraphRecord], int]]:
        for name in self.graph.actors:
            if isinstance(port := self.calm.actor[name], PlPort) and port.pace.interval:
                yield partial(_backlog_beats, name)
        sources = actors_of(end for end in self.graph.endpoints if end.sends)
        for sink in self.graph.endpoints:
            if sources and not sink.sends:
                yield partial(_delay_cycles, sources, sink.actors)

    def _phases(self, most: int) -> range:
        """Beats into an iteration, counted from the first rest's own place."""
        places = beats(self.port).numerator
        return range(0, places, -(-places // most)) if self.rests.every % places else range(1)

    def _first_beat(self, phase: int) -> int:
        places = beats(self.port).numerator
        return (
            places * math.ceil((_SETTLING + self.in_flight) / beats(self.port).denominator)
            + (self.rests.after[0][0] + phase) % places
        )

    def _iterations(self, rests: Rests) -> Fraction:
        span = self._first_beat(0) + beats(self.port).numerator + rests.after[-1][0] - rests.after[0][0]
        return span / beats(self.port) + _SETTLING + self.in_flight

    def _shortened(self, quiet: int) -> Rests:
        """With the stretches between rests cut to about so many iterations, each rest at its own phase."""
        places, after = beats(self.port).numerator, [self.rests.after[0]]
        for (before, _), (beat, edges) in pairwise(self.rests.after):
            after.append((after[-1][0] + min(beat - before, quiet * places + (beat - before) % places), edges))
        return Rests(self.rests.every - self.rests.after[-1][0] + after[-1][0], tuple(after))

    def _resting(self, island: Machine, rests: Rests, phase: int) -> Machine:
        """Rare rests come just once, after the warm-up. Common ones keep coming, at another phase."""
        shift, pace = self._first_beat(phase) - rests.after[0][0], pace_in(island, self.port)
        every = rests.every if pace.rests else 1 << 60
        after = sorted(((beat + shift) % every, edges) for beat, edges in rests.after)
        return with_paces(island, {self.port.name: replace(pace, rests=Rests(every, tuple(after)))})
