"""Finds the ports that a scenario's expectations name, and refuses those that cannot be checked."""

from dataclasses import dataclass

from aiesim.checks.order_paths import OrderPath, contiguous_path, same_as_path
from aiesim.checks.upstream import Feeding, Upstream
from aiesim.device.dtypes import DType
from aiesim.engine.values.parts import Place
from aiesim.errors import InputError, suggest
from aiesim.machine.interface import Endpoint
from aiesim.machine.program import Machine
from aiesim.scenario.model import Expectation, Scenario
from aiesim.scenario.ports import Wiring


@dataclass(frozen=True, eq=False)
class Expected:
    stated: Expectation
    where: str
    place: Place
    dtype: DType
    words: int  # in one iteration
    sink: Endpoint | None
    timed_from: tuple[Endpoint, ...]  # the sources from which max_latency counts
    contiguous: OrderPath | None
    same_as: OrderPath | None

    @property
    def at(self) -> str:
        return self.place.name


class _PlaceNames:
    """The graph and place of each name."""

    def __init__(self, scenario: Scenario, upstream: Upstream) -> None:
        self.wiring = Wiring(scenario) if scenario.connections else None
        self.places: dict[str, tuple[str, Place]] = {}
        for graph, parts in upstream.parts.items():
            self.places |= {name: (graph, place) for name, place in parts.places.items()}

    def find(self, text: str, where: str) -> tuple[str, Place]:
        if text not in self.places and self.wiring:
            text = self.wiring.name(self.wiring.port(text, where))
        if text not in self.places:
            raise InputError(f"there is no port {text}.", suggest(text, self.places), where)
        return self.places[text]


def resolve(scenario: Scenario, machine: Machine) -> dict[str, list[Expected]]:
    """By the name of the graph."""
    expected: dict[str, list[Expected]] = {graph.name: [] for graph in machine.graphs}
    if not scenario.expect:
        return expected
    upstream = Upstream(machine)
    names = _PlaceNames(scenario, upstream)
    for number, stated in enumerate(scenario.expect):
        where = scenario.where("expect", number)
        graph, place = names.find(stated.at, where)
        feeding = upstream.feeding(graph)
        endpoint = feeding.parts.endpoints.get(place)
        reference = names.find(stated.same_as, where)[1] if stated.same_as else None
        one = Expected(
            stated,
            where,
            place,
            feeding.parts.dtype_at(place),
            feeding.parts.words_at(place),
            sink=None if endpoint is None or endpoint.sends else endpoint,
            timed_from=() if stated.max_latency is None else _timed_from(stated, place, feeding, where),
            contiguous=contiguous_path(stated, place, feeding, where) if stated.contiguous else None,
            same_as=same_as_path(stated, place, reference, feeding, where) if reference else None,
        )
        expected[graph].append(one)
    return expected


def _timed_from(stated: Expectation, sink: Place, feeding: Feeding, where: str) -> tuple[Endpoint, ...]:
    sources = {source.name: source for source in feeding.sources(sink)}
    if not sources:
        raise InputError(f"no source feeds {sink.name}, so it has no latency.", "Remove max_latency.", where)
    if stated.latency_from is None:
        return tuple(sources.values())
    if stated.latency_from not in sources:
        cause = f"{stated.latency_from} is not a source that feeds {sink.name}."
        raise InputError(cause, suggest(stated.latency_from, sources), where)
    return (sources[stated.latency_from],)
