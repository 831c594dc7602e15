"""How much faster a real-time graph could go, if the PL kept up."""

from dataclasses import dataclass, replace
from fractions import Fraction

from aiesim.analysis.bottleneck import saturated
from aiesim.analysis.experiments import Change, what_if
from aiesim.device.model import Device
from aiesim.engine.observation import IslandTiming
from aiesim.engine.steady import due_period
from aiesim.mapping.pacing import exact
from aiesim.mapping.program import Graph, Island


@dataclass(frozen=True)
class Headroom:
    margin: float
    timing: IslandTiming  # of the run that shows what would limit first
    changes: list[Change]  # that made that run


def _fastest(graph: Graph, device: Device) -> Fraction:
    """The factor on the PL clocks at which none of them holds back its stream."""
    plios = [port.pace for port in graph.pl_ports if not port.gmio]
    return max([Fraction(1), *(pace.period * device.stream_words / pace.beat_words for pace in plios)])


def _unpaced(islands: list[Island], device: Device, faster: bool) -> list[Change]:
    changes: list[Change] = []
    for graph in (graph for island in islands for graph in island.graphs if due_period(graph)):
        factor = _fastest(graph, device) if faster else 1
        for port in graph.pl_ports:
            period = port.pace.period if port.gmio else exact(port.pace.period / factor)
            changes.append((port, "pace", replace(port.pace, period=period, interval=None)))
    return changes


def find_headroom(islands: list[Island], device: Device) -> dict[Graph, Headroom]:
    """The PL's rates are exact, and only the array's timing is modelled, so this is the margin that can be wrong."""
    islands = [island for island in islands if any(map(due_period, island.graphs))]
    found = {}
    slower: dict[int, IslandTiming] = {}
    for island, timing in zip(islands, what_if(islands, device, _unpaced(islands, device, True)), strict=True):
        for number, graph in enumerate(island.graphs):
            if not (due := due_period(graph)):
                continue
            fast, factor = timing.graphs[number].period, _fastest(graph, device)
            speed = due / fast
            if factor > 1 and not saturated(timing.graphs[number]):
                # Stages take turns, and the faster PL has shortened one of the turns. Take the period to be
                # array + pl / factor, and find the factor at which the samples come just as much faster.
                if id(timing) not in slower:
                    slower[id(timing)] = what_if([island], device, _unpaced([island], device, False))[0]
                pl = max(Fraction(0), (slower[id(timing)].graphs[number].period - fast) / (1 - 1 / factor))
                speed = min(speed, (due - pl) / (fast - pl / factor)) if fast > pl / factor else speed
            found[graph] = Headroom(float(speed - 1), timing, _unpaced([island], device, True))
    return found
