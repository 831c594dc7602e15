"""How much faster a real-time graph could go, if the PL kept up."""

from dataclasses import dataclass, replace
from fractions import Fraction

from aiesim.analysis.bottleneck import saturated
from aiesim.analysis.experiments import Change, what_if
from aiesim.device.model import Device
from aiesim.engine.observation import GraphTiming, IslandTiming
from aiesim.engine.steady import due_period
from aiesim.mapping.pacing import exact
from aiesim.mapping.program import Graph, Island

_REFINEMENTS = 6  # further runs at most; two or three are usual
_CLOSE = Fraction(1, 500)


@dataclass(frozen=True)
class Headroom:
    margin: float
    timing: IslandTiming  # of the run that shows what would limit first
    changes: list[Change]  # that made that run


def _fastest(graph: Graph, device: Device) -> Fraction:
    """The factor on the PL clocks at which none of them holds back its stream."""
    plios = [port.pace for port in graph.pl_ports if not port.gmio]
    return max([Fraction(1), *(pace.period * device.stream_words / pace.beat_words for pace in plios)])


def _unpaced(factors: dict[Graph, Fraction]) -> list[Change]:
    """Each graph's ports send as fast as they may, with its PL clocks raised by a factor."""
    changes: list[Change] = []
    for graph, factor in factors.items():
        for port in graph.pl_ports:
            period = port.pace.period if port.gmio else exact(port.pace.period / factor)
            changes.append((port, "pace", replace(port.pace, period=period, interval=None)))
    return changes


def keeps_pace(graph: Graph, timing: GraphTiming) -> bool:
    """Whether a real-time port sets the graph's rate."""
    return timing.period <= (due_period(graph) or 0)


def find_headroom(timings: dict[Island, IslandTiming], device: Device) -> dict[Graph, Headroom]:
    """The PL's rates are exact, and only the array's timing is modelled, so this is the margin that can be wrong."""
    islands = [island for island, timing in timings.items() if any(map(keeps_pace, island.graphs, timing.graphs))]
    fastest = {graph: _fastest(graph, device) for island in islands for graph in island.graphs if due_period(graph)}
    found = {}
    speeds: dict[tuple[int, int], dict[int, Fraction]] = {}
    for island, timing in zip(islands, what_if(islands, device, _unpaced(fastest)), strict=True):
        own = {graph: fastest[graph] for graph in island.graphs if graph in fastest}
        alike = id(timing), id(timings[island])  # like islands share both timings, and so their speeds
        if alike not in speeds:
            speeds[alike] = _speeds(island, timing, own, device)
        for number, speed in speeds[alike].items():
            found[island.graphs[number]] = Headroom(float(speed - 1), timing, _unpaced(own))
    return found


def _speeds(
    island: Island, timing: IslandTiming, fastest: dict[Graph, Fraction], device: Device
) -> dict[int, Fraction]:
    """By graph: how many times as fast the samples could come, with the PL clocks just as many times as high."""
    dues = {number: due for number, graph in enumerate(island.graphs) if (due := due_period(graph))}
    speeds = {number: due / timing.graphs[number].period for number, due in dues.items()}
    # Where stages take turns, the much faster PL has shortened one of the turns, and the speed is too high.
    graphs = island.graphs
    unsure = [n for n in dues if speeds[n] < fastest[graphs[n]] and _may_take_turns(graphs[n], timing.graphs[n])]
    earlier = {n: (fastest[graphs[n]], timing.graphs[n].period) for n in unsure}
    for _ in range(_REFINEMENTS):
        if not unsure:
            break
        again = what_if([island], device, _unpaced(fastest | {graphs[n]: speeds[n] for n in earlier}))[0]
        for number in unsure.copy():
            latest = speeds[number], again.graphs[number].period
            if dues[number] / latest[1] >= speeds[number] * (1 - _CLOSE):
                unsure.remove(number)
                speeds[number] = min(speeds[number], dues[number] / latest[1])
            else:
                speeds[number], earlier[number] = _solve(earlier[number], latest, dues[number]), latest
    return speeds


def _may_take_turns(graph: Graph, timing: GraphTiming) -> bool:
    return not saturated(timing) or any(m.copies == 1 and m.locked and m.writers and m.readers for m in graph.memories)


def _solve(earlier: tuple[Fraction, Fraction], latest: tuple[Fraction, Fraction], due: Fraction) -> Fraction:
    """Fits period = array + pl / factor to two runs' (factor, period), and finds the factor that just keeps up."""
    pl = max(Fraction(0), (latest[1] - earlier[1]) / (1 / latest[0] - 1 / earlier[0]))
    array, reached = latest[1] - pl / latest[0], due / latest[1]
    return exact(min(reached, max(Fraction(1), (due - pl) / array)) if array > 0 else reached)
