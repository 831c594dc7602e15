"""Brings forward what bursts do only late in a run: they meet each other, or end within an iteration."""

import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from aiesim.checks.endless.probes import beats, probe
from aiesim.engine.events import Recording
from aiesim.engine.options import Options
from aiesim.engine.simulate import simulate
from aiesim.machine.conditions import Conditions
from aiesim.machine.interface import PlPort
from aiesim.machine.program import Machine, with_paces

BURSTS = 8  # that a run must hold, to tell whether their backlog grows
_EARLY_BURST = 8  # iterations of the burst whose rest is brought forward


def burst_length(port: PlPort) -> Fraction:
    """In iterations, and 0 without bursts."""
    return port.iterations(port.pace.bursts.beats) if port.pace.bursts else Fraction(0)


def burst_period(port: PlPort) -> Fraction:
    """The cycles from one burst to the next, and 0 without bursts."""
    pace = port.pace
    return (pace.bursts and pace.due_cycles(pace.bursts.beats * pace.beat_words)) or Fraction(0)


def rest_together(ports: Sequence[PlPort]) -> bool:
    """Whether all real-time ports of a graph rest after the same iterations, and for as long."""
    shapes = {
        (
            burst_length(port),
            port.pace.due_cycles(port.words),
            port.pace.bursts and port.pace.bursts.gap * port.pace.period,
        )
        for port in ports
        if port.pace.interval
    }
    return len(shapes) == 1


def at_their_closest(island: Machine, conditions: Conditions) -> Conditions:
    """Bursts of unlike periods slip past each other until they meet, wherever they start. Then they start together."""
    bursty = [port for port in island.pl_ports if port.pace.bursts]
    periods = [period for period in map(burst_period, bursty) if period]
    if all((max(periods) / period).denominator <= BURSTS // 2 for period in periods):
        return conditions
    starts = dict(conditions.starts)
    for graph in island.graphs:
        first = min((starts.get(port.name, 0) for port in bursty if port.name in graph.actors), default=0)
        starts |= {name: max(0, start - first) for name, start in starts.items() if name in graph.actors}
    return replace(conditions, starts=starts)


def phase_cycle(ports: Sequence[PlPort]) -> int:
    """The iterations after which every burst starts with an iteration again."""
    return math.lcm(*(burst_length(port).numerator for port in ports if port.pace.bursts))


def without_rests(island: Machine, conditions: Conditions) -> Recording | None:
    """A run of bursts that never end, if it holds them. It then holds any, where its ports rest together."""
    steady = with_paces(island, {port.name: replace(port.pace, bursts=None) for port in island.pl_ports})
    recording = simulate(steady, conditions, Options(rates_only=True))
    backlogs = [seen.backlog for record in recording.graphs.values() for seen in record.actors.values()]
    # Between graphs, a backlog may come of bursts that do not really meet.
    shared = len(island.graphs) > 1
    return None if any(each and (each.grows or (each.beats and shared)) for each in backlogs) else recording


def probe_early_rest(island: Machine, conditions: Conditions, ports: Sequence[PlPort]) -> Recording:
    """For ports that rest together. An early burst ends as soon after the start of an iteration as any ever does.

    That iteration then holds the most rests, which is the worst for its latency.
    """
    end = _EARLY_BURST + Fraction(1, max(map(burst_length, ports)).denominator) % 1
    paces = {
        port.name: replace(port.pace, bursts=replace(bursts, skipped=-math.ceil(end * beats(port)) % bursts.beats))
        for port in ports
        if (bursts := port.pace.bursts)
    }
    return probe(with_paces(island, paces), conditions, 3 * _EARLY_BURST)
