"""Chooses the variations to try on an island.

Strided channels that start within a few cycles of each other move through the banks as a convoy, and a stall of one
then runs through them all. So most trials bring such channels into step, which a random phase all but never does.
"""

import math
import random
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from typing import Literal

from aiesim.checks.endless.bursts import burst_period
from aiesim.diagnose.conditions.variation import FASTEST, Variation
from aiesim.diagnose.rate_margin import pl_ports
from aiesim.engine.events import Recording
from aiesim.machine.conditions import Conditions
from aiesim.machine.delays import reaches_neighbour
from aiesim.machine.interface import PlPort
from aiesim.machine.program import Graph, Machine, uses_external_memory
from aiesim.scenario.model import Scenario

_GOLDEN = (math.sqrt(5) - 1) / 2  # its multiples cover a range evenly, however many are taken
_SPEED_STEPS = 10_000
_JITTERS = (0, 0, 4, 0, 8, 2, 16)  # cycles
_DENSE = Fraction(3, 5)  # of the bank accesses of its graph's busiest channel
_SLOWEST = 500  # cycles in a PL clock's period: a scenario cannot state a much slower clock

# How the graphs of an island start: as the user's sources would, or with their first or any dense channels in step.
_Alignment = Literal["together", "first", "any"]
_ALIGNMENTS: tuple[_Alignment, ...] = ("together", "first", "together", "any", "together", "together", "first")


def open_ranges(island: Machine, scenario: Scenario) -> dict[str, tuple[int, int]]:
    """Of the constants that the scenario does not state, and that some part of this island has."""
    plio = any(not port.gmio for port in island.pl_ports)
    has = {
        "compute_gap_cycles": any(channel.tile == "compute" for channel in island.channels),
        "neighbour_cycles": any(reaches_neighbour(channel, island) for channel in island.channels),
        "crossing_cycles": plio,
        "crossing_beats": plio,
        "call_cycles": bool(island.cores),
        "port_cycles": bool(island.cores),
        "shared_call_cycles": any(len(core.routines) > 1 for core in island.cores),
        "cascade_cycles": any(route.cascade for route in island.routes),
        "external_ahead_cycles": any(map(uses_external_memory, island.actor.values())),
        "packet_cycles": bool(island.arbiters),
    }
    ranges = island.device.timing_ranges
    return {name: ends for name, ends in ranges.items() if has.get(name, True) and name not in scenario.timing}


class Sampler:
    """The same island and seed always give the same variations."""

    def __init__(self, island: Machine, scenario: Scenario, stated: Conditions, nominal: Recording, seed: int) -> None:
        self.island, self.stated, self.nominal = island, stated, nominal
        self.random, self.ranges = random.Random(seed), open_ranges(island, scenario)
        self.harshest = Variation({name: harsh for name, (_, harsh) in self.ranges.items()})
        sources = {graph.name: [port for port in pl_ports(island, graph) if port.sends] for graph in island.graphs}
        # Sources whose start is open, and graphs that can be moved as a whole.
        self.open = {graph: [p for p in ports if p.name not in stated.starts] for graph, ports in sources.items()}
        self.movable = [g for g in island.graphs if sources[g.name] and self.open[g.name] == sources[g.name]]
        # Those of them that are real-time, and share their graph with another that is.
        self.joined = [
            port
            for graph, ports in sources.items()
            for port in self.open[graph]
            if port.pace.interval and sum(bool(other.pace.interval) for other in ports) > 1
        ]

    @property
    def has_phases(self) -> bool:
        return bool(self.joined or (self.movable and len(self.island.graphs) > 1))

    def _period(self, source: str) -> int:
        return math.ceil(self.nominal.graphs[self.island.graph_of[source].name].period)

    def _phases(self, source: PlPort) -> int:
        """The cycles after which a source is back in the same phase: an iteration, or its burst and its rest."""
        return max(self._period(source.name), math.ceil(burst_period(source)))

    def corners(self) -> Iterator[Variation]:
        """Where the banks do not matter, a source's backlog and a rate are worst in one of these."""
        yield self.harshest
        for graph in self.island.graphs:
            late = {port.name: self._phases(port) - 1 for port in self.joined if port.name in graph.actors}
            for first in late if len(late) > 1 else ():
                yield replace(self.harshest, starts={name: start for name, start in late.items() if name != first})
            if late and any(name in self.stated.starts for name in graph.actors):
                yield replace(self.harshest, starts=late)  # a source with a stated start comes first

    def trial(self, number: int, may_drift: bool) -> Variation:
        pick = self.random
        if number % 3 == 2:
            timing = {name: pick.randint(min(ends), max(ends)) for name, ends in self.ranges.items()}
        else:
            timing = dict(self.harshest.timing) if number % 3 else {}
        speed = 1 - (1 - FASTEST) * Fraction(round(number * _GOLDEN % 1 * _SPEED_STEPS), _SPEED_STEPS)
        speeds, starts = dict.fromkeys(self.island.routine, speed), {}
        if len(self.island.graphs) > 1 and number % 8 != 7:
            starts = self._in_step(_ALIGNMENTS[number % 8], _JITTERS[number % len(_JITTERS)])
            speeds |= self._evened(speed) if number % 8 in (4, 6) else {}
        else:
            for graph in self.movable:
                start = pick.randrange(max(map(self._phases, self.open[graph.name])))
                starts |= {port.name: start for port in self.open[graph.name]}
        if number % 2:
            starts |= {port.name: pick.randrange(self._phases(port)) for port in self.joined}
        return Variation(timing, starts, speeds, self._drifting() if may_drift and number % 8 == 5 else ())

    def near(self, variation: Variation) -> Variation:
        """A small step from a variation that came close to failing."""
        pick, part = self.random, self.random.randrange(3)
        if part == 0 and self.ranges:
            name, ends = pick.choice(list(self.ranges.items()))
            return replace(variation, timing={**variation.timing, name: pick.randint(min(ends), max(ends))})
        if part == 1 and self.movable:
            moved, shift = self.open[pick.choice(self.movable).name], pick.choice((-3, -2, -1, 1, 2, 3))
            starts = {port.name: max(0, variation.starts.get(port.name, 0) + shift) for port in moved}
            return replace(variation, starts={**variation.starts, **starts})
        step = Fraction(pick.randint(-30, 30), _SPEED_STEPS)
        speeds = {name: min(Fraction(1), max(FASTEST, speed + step)) for name, speed in variation.speeds.items()}
        return replace(variation, speeds=speeds)

    def _dense_starts(self, graph: Graph) -> list[int]:
        """When the channels that use the banks most made their first access, under the stated conditions."""
        actors = self.nominal.graphs[graph.name].actors
        own = [actors[c.name] for c in self.island.channels if c.tile == "memory" and c.name in actors]
        most = max((seen.accessing for seen in own), default=0)
        return sorted(seen.iterations[0][0] for seen in own if seen.accessing >= _DENSE * most) or [0]

    def _in_step(self, alignment: _Alignment, jitter: int) -> dict[str, int]:
        def anchor(graph: Graph) -> int:
            starts = self._dense_starts(graph)
            return self.random.choice(starts) if alignment == "any" else starts[0]

        fixed = [graph for graph in self.island.graphs if graph not in self.movable]
        if alignment == "together":
            stated = [start for name, start in self.stated.starts.items() if name in self.island.actor]
            offsets = {graph.name: min(stated, default=0) for graph in self.movable}
        else:
            anchors = {graph.name: anchor(graph) for graph in self.movable}
            aim = anchor(self.random.choice(fixed)) if fixed else max(anchors.values())
            offsets = {g.name: (aim - anchors[g.name]) % self._period(g.actors[0]) for g in self.movable}
        starts: dict[str, int] = {}
        for graph, offset in offsets.items():
            offset += self.random.randint(0, jitter)
            starts |= {port.name: offset for port in self.open[graph]}
        return starts

    def _evened(self, speed: Fraction) -> dict[str, Fraction]:
        """Kernels a little faster still, where that makes up for a longer route to the graph's last dense channel."""
        spans = {graph.name: (starts := self._dense_starts(graph))[-1] - starts[0] for graph in self.island.graphs}
        speeds = {}
        for core in self.island.cores:
            graph = self.island.graph_of[core.name].name
            for routine, cycles in zip(
                core.routines, self.nominal.graphs[graph].actors[core.name].computing, strict=True
            ):
                faster = speed - (spans[graph] - min(spans.values())) * routine.calls / max(cycles, Fraction(1))
                speeds[routine.name] = faster if faster >= FASTEST else speed
        return speeds

    def _drifting(self) -> tuple[str, ...]:
        """The ports of one real-time graph, which then slips past the others."""
        ports = [pl_ports(self.island, graph) for graph in self.movable]
        ports = [own for own in ports if any(p.pace.interval for p in own)]
        ports = [own for own in ports if not any(p.gmio or p.pace.bursts or p.pace.period > _SLOWEST for p in own)]
        return tuple(port.name for port in self.random.choice(ports)) if ports and len(self.island.graphs) > 1 else ()
