"""Finds the ports that a scenario's expectations name, and refuses those that cannot be checked."""

from dataclasses import dataclass, field

from aiesim.analysis.upstream import Upstream
from aiesim.device.dtypes import DType
from aiesim.engine.data.flow import Place
from aiesim.errors import InputError
from aiesim.mapping.program import Channel, Endpoint, Graph, KernelPort, Memory, PlPort, Program
from aiesim.scenario.model import Expectation, Scenario


@dataclass
class Expected:
    stated: Expectation
    where: str
    place: Place
    dtype: DType
    sink: Endpoint | None
    reference: Place | None = None  # of same_as
    reference_dtype: DType | None = None
    sources: list[Endpoint] = field(default_factory=list)  # whose samples an order check can see
    channels: list[Channel] = field(default_factory=list)  # that those samples cross, within the check's reach
    reordering: list[KernelPort] = field(default_factory=list)  # outputs there whose `origins` are a pattern


def resolve(scenario: Scenario, program: Program) -> dict[Graph, list[Expected]]:
    expected: dict[Graph, list[Expected]] = {graph: [] for graph in program.graphs()}
    if not scenario.expect:
        return expected
    wiring = program.wiring
    graph_of: dict[Place, Graph] = {p: graph for graph in expected for p in (*graph.port_words(), *graph.memories)}
    endpoints = {endpoint.holder: endpoint for graph in expected for endpoint in graph.endpoints}
    named = {endpoint.name: endpoint.holder for endpoint in endpoints.values()}
    upstreams = {graph: Upstream(graph) for graph in expected}

    def find(text: str, where: str) -> tuple[Place, DType]:
        place = named.get(text) or program.ports[wiring.name(wiring.port(text, where))]
        holder = (
            endpoints[place] if isinstance(place, PlPort) else place.memory if isinstance(place, Channel) else place
        )
        return place, holder.dtype

    for number, stated in enumerate(scenario.expect):
        where = scenario.where("expect", number)
        place, dtype = find(stated.at, where)
        endpoint = endpoints.get(place) if isinstance(place, PlPort | Memory) else None
        one = Expected(stated, where, place, dtype, None if endpoint is None or endpoint.sends else endpoint)
        if stated.same_as:
            one.reference, one.reference_dtype = find(stated.same_as, where)
        if stated.same_as or stated.contiguous:
            _trace_origins(one, graph_of[place], upstreams[graph_of[place]])
        expected[graph_of[place]].append(one)
    return expected


def _trace_origins(one: Expected, graph: Graph, upstream: Upstream) -> None:
    at, feeding = one.place.name, upstream.of(one.place, "origins")
    for port in feeding:
        if isinstance(port, KernelPort) and port.output and not port.keeps_origins:
            cause = f"the order at {at} cannot be checked, because {port.name} makes new data."
            raise InputError(cause, "Check before that kernel, or state the output's `origins`.", one.where)
    if one.reference and one.reference not in feeding[1:]:
        cause = f"the samples at {at} do not come from {one.reference.name}."
        raise InputError(cause, "same_as takes a port upstream; a kernel passes on its first input.", one.where)
    places = set(feeding)
    one.sources = [endpoint for endpoint in graph.endpoints if endpoint.sends and endpoint.holder in places]
    if not one.sources:
        raise InputError(f"no source's samples reach {at}, so they have no order.", "Remove the check.", one.where)
    covered = feeding if one.stated.contiguous else upstream.of(one.place, "origins", stop_at=one.reference)
    # A port is tapped on its stream: before a write pattern, and after a read pattern.
    one.channels = [
        c for c in covered if isinstance(c, Channel) and c is not (one.place if c.writes else one.reference)
    ]
    one.reordering = [
        p for p in covered if isinstance(p, KernelPort) and p.order is not None and p is not one.reference
    ]
    sizes = {source.dtype.bytes for source in one.sources}
    if one.stated.contiguous and (len(sizes) > 1 or one.stated.contiguous * one.dtype.bytes % max(sizes)):
        cause = f"runs of {one.stated.contiguous} {one.dtype.name} at {at} are not whole samples of one size."
        raise InputError(cause, "Use same_as here, or check where the sources' own type is in use.", one.where)
