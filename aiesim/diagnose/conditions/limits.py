"""The figures that an island's timed checks put limits on."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Literal

from aiesim.checks.expectations import Expected
from aiesim.checks.figures import actors_of, mb_per_s
from aiesim.diagnose.conditions.variation import DRIFT
from aiesim.diagnose.rate_margin import pl_ports
from aiesim.engine.events import Recording
from aiesim.machine.program import Machine

_SETTLED = 16  # iterations. In fewer, a latency may grow just because the buffers are still filling


@dataclass(frozen=True)
class TimedLimit:
    """A figure must not be higher than `most`. Backlogs count beats, and the others cycles."""

    figure: Literal["backlog", "period", "latency"]
    graph: str
    most: Fraction
    ports: tuple[str, ...] = ()  # the real-time port that sets it; or those at which a latency ends
    sources: tuple[str, ...] = ()  # at which a latency begins

    def renamed(self, names: Mapping[str, str]) -> "TimedLimit":
        ports, sources = (tuple(map(names.__getitem__, own)) for own in (self.ports, self.sources))
        return replace(self, graph=names[self.graph], ports=ports, sources=sources)

    def seen(self, recording: Recording, drifting: Sequence[str] = (), settles: bool = False) -> float | Fraction:
        """With `settles`, a latency that still grows is taken as it stands."""
        record = recording.graphs[self.graph]
        if not record.runs_for_ever:
            return 0  # a deadlock is looked for apart
        if self.figure == "period":
            return record.period * (DRIFT if self.ports and self.ports[0] in drifting else 1)
        if self.figure == "latency":
            delay = record.delay(self.sources, self.ports)
            return math.inf if delay.grows and record.judged >= _SETTLED and not settles else delay.cycles
        backlog = record.actors[self.ports[0]].backlog
        return backlog.beats if backlog else 0


def timed_limits(island: Machine, expected: Mapping[str, Sequence[Expected]]) -> Iterator[TimedLimit]:
    for graph in island.graphs:
        for port in pl_ports(island, graph):
            if due := port.pace.due_cycles(port.words):
                yield TimedLimit("period", graph.name, due, (port.name,))
                yield TimedLimit("backlog", graph.name, Fraction(port.pace.fifo_beats), (port.name,))
        for one in expected[graph.name]:
            if least := one.stated.min_mb_per_s:
                yield TimedLimit("period", graph.name, mb_per_s(one.words, Fraction(1), island.clock) / Fraction(least))
            if one.stated.max_latency is not None and one.sink:
                sources = actors_of(one.timed_from)
                yield TimedLimit("latency", graph.name, one.stated.max_latency * island.clock, one.sink.actors, sources)
