"""How much faster a real-time graph could go, if the PL kept up.

The PL's rates are exact, and only the array's timing is modelled, so this is the margin that can be wrong.
"""

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from aiesim.checks.buffers import buffer_uses
from aiesim.diagnose.bottleneck.search import saturated
from aiesim.diagnose.what_if import BRIEF
from aiesim.engine.events import GraphRecord, Recording
from aiesim.engine.simulate import simulate
from aiesim.engine.steady_state import due_period
from aiesim.machine.conditions import Conditions
from aiesim.machine.interface import Pace, PlPort
from aiesim.machine.program import Graph, Machine, with_paces

_REFINEMENTS = 6  # further runs at most; two or three are usual
_CLOSE = Fraction(1, 500)
_JUST_BELOW = (Fraction(991, 1000), Fraction(971, 1000))  # shares of the speed that was found
_COARSE = 500  # the largest denominator of a factor on a sample rate
_FINEST = 1 << 22  # the largest denominator; the engine's integers must not overflow

_ByGraph = dict[str, Fraction]


class _Trial(NamedTuple):
    factor: Fraction  # on the PL clocks
    period: Fraction


def pl_ports(machine: Machine, graph: Graph) -> list[PlPort]:
    return [port for name in graph.actors if isinstance(port := machine.actor.get(name), PlPort)]


def keeps_pace(machine: Machine, graph: Graph, record: GraphRecord) -> bool:
    """Whether a real-time port sets the graph's rate."""
    return 0 < record.period <= (due_period(machine, graph) or 0)


def _fastest(machine: Machine) -> dict[str, Fraction]:
    """By real-time graph: the factor on its PL clocks at which none of them holds back its stream."""
    factors = {}
    for graph in machine.graphs:
        if due_period(machine, graph):
            paces = [port.pace for port in pl_ports(machine, graph) if not port.gmio]
            factors[graph.name] = max(
                [Fraction(1), *(p.period * machine.device.stream_words / p.beat_words for p in paces)]
            )
    return factors


def at_full_speed(machine: Machine, factors: Mapping[str, Fraction] | None = None) -> Machine:
    """The ports of real-time graphs send as fast as they may, with their clocks raised by these factors or the most."""
    factors = _fastest(machine) | dict(factors or {})

    def raised(port: PlPort) -> Pace:
        if not (factor := factors.get(machine.graph_of[port.name].name)):
            return port.pace
        period = port.pace.period if port.gmio else (port.pace.period / factor).limit_denominator(_FINEST)
        return replace(port.pace, period=period, interval=None, bursts=None)

    return with_paces(machine, {port.name: raised(port) for port in machine.pl_ports})


def _hastened(machine: Machine, factors: Mapping[str, Fraction]) -> Machine:
    """The samples of these graphs come faster by their factors, and so do the edges of their PL clocks."""

    def raised(port: PlPort) -> Pace:
        pace, factor = port.pace, factors.get(machine.graph_of[port.name].name, 1)
        if not port.gmio:
            return replace(pace, period=(pace.period / factor).limit_denominator(_FINEST))
        bursts = pace.bursts and replace(pace.bursts, gap=pace.bursts.gap / factor)
        return replace(pace, interval=pace.interval and pace.interval / factor, bursts=bursts)

    return with_paces(machine, {port.name: raised(port) for port in machine.pl_ports})


def flat_out(island: Machine, conditions: Conditions) -> Recording:
    return simulate(at_full_speed(island), conditions, BRIEF)


def rate_margins(island: Machine, conditions: Conditions, recording: Recording) -> list[float]:
    """For each graph: how much faster the samples could come, with the PL clocks just as much higher.

    `recording` is that of the island `flat_out`.
    """
    dues = {graph.name: due for graph in island.graphs if (due := due_period(island, graph))}
    speeds = {name: due / recording.graphs[name].period for name, due in dues.items()}
    speeds = _refined(island, conditions, recording, dues, speeds)
    speeds = _paced(island, conditions, recording, dues, speeds)
    return [float(speeds.get(graph.name, 1) - 1) for graph in island.graphs]


def _refined(
    island: Machine, conditions: Conditions, recording: Recording, dues: _ByGraph, found: _ByGraph
) -> _ByGraph:
    """Where stages follow one another, the much faster PL has shortened one of them, and the speed is too high."""
    fastest, speeds = _fastest(island), dict(found)
    alternating = [g.name for g in island.graphs if g.name in dues and _may_alternate(island, g, recording)]
    unsure = [name for name in alternating if speeds[name] < fastest[name]]
    earlier = {name: _Trial(fastest[name], recording.graphs[name].period) for name in unsure}
    for _ in range(_REFINEMENTS):
        if not unsure:
            break
        again = simulate(at_full_speed(island, {name: speeds[name] for name in earlier}), conditions, BRIEF)
        for name in unsure.copy():
            latest = _Trial(speeds[name], again.graphs[name].period)
            if dues[name] / latest.period >= speeds[name] * (1 - _CLOSE):
                unsure.remove(name)
                speeds[name] = min(speeds[name], dues[name] / latest.period)
            else:
                speeds[name], earlier[name] = _solve(earlier[name], latest, dues[name]), latest
    return speeds


def _paced(island: Machine, conditions: Conditions, recording: Recording, dues: _ByGraph, found: _ByGraph) -> _ByGraph:
    """Flat out, channels may fall into a rhythm without bank conflicts, which samples at their own rate break."""
    speeds = dict(found)
    banked = {island.graph_of[channel.name].name for channel in island.channels if channel.tile == "memory"}
    doubtful = [name for name in dues if name in banked and not _computes_all_the_time(recording.graphs[name])]
    for share in _JUST_BELOW if doubtful else ():
        factors = {name: (speed * share).limit_denominator(_COARSE) for name, speed in speeds.items()}
        again = simulate(_hastened(island, factors), conditions, BRIEF)
        for name in doubtful:
            if (reached := dues[name] / again.graphs[name].period) < factors[name] * (1 - _CLOSE):
                speeds[name] = reached
    return speeds


def _computes_all_the_time(record: GraphRecord) -> bool:
    return any(seen.computing and seen.moving >= record.period * (1 - 5 * _CLOSE) for seen in record.actors.values())


def _may_alternate(machine: Machine, graph: Graph, recording: Recording) -> bool:
    single = any(use.alternates for use in buffer_uses(machine, graph).values())
    return single or not saturated(recording.graphs[graph.name])


def _solve(earlier: _Trial, latest: _Trial, due: Fraction) -> Fraction:
    """Fits period = array + pl / factor to two runs, and finds the factor that just keeps up."""
    pl = max(Fraction(0), (latest.period - earlier.period) / (1 / latest.factor - 1 / earlier.factor))
    array, reached = latest.period - pl / latest.factor, due / latest.period
    factor = min(reached, max(Fraction(1), (due - pl) / array)) if array > 0 else reached
    return factor.limit_denominator(_FINEST)
