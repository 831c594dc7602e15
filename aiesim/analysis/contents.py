"""Moves a graph's data past every check on what arrives."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from aiesim.analysis.expectations import Expected
from aiesim.analysis.hazards import find_hazards, never_read
from aiesim.analysis.order import Contiguous, SameAs, coverage
from aiesim.analysis.upstream import Upstream
from aiesim.analysis.values import Reach, Reference
from aiesim.checks.result import Check
from aiesim.device.dtypes import WORD_BYTES
from aiesim.engine.data.flow import Dataflow, Place, Tap, part_bytes
from aiesim.engine.data.words import POSITION_BITS
from aiesim.errors import InputError
from aiesim.mapping.program import Endpoint, Graph, PlPort
from aiesim.scenario.model import Scenario

MAX_PROOF_WORDS = 1 << 28


@dataclass
class Contents:
    checks: list[Check]
    reach: dict[Endpoint, list[float]]  # of each real-time source: the share of each instance that gets anywhere
    ordered: set[Endpoint]  # the sources that an order check has seen


def check_contents(
    graph: Graph,
    expectations: list[Expected],
    scenario: Scenario,
    listeners: dict[Place, Tap],
    everything: bool,
    progress: Callable[[float], None],
) -> Contents:
    """Moves enough iterations to prove the order for ever, and all that were asked for if anything needs them."""
    part = part_bytes(graph)
    runs = [Contiguous(e, graph, part) for e in expectations if e.stated.contiguous]
    copies = [SameAs(e, graph, part) for e in expectations if e.stated.same_as]
    whole = not scenario.iterations and any(endpoint.values is not None for endpoint in graph.endpoints)
    references = [Reference(e, graph, whole) for e in expectations if e.stated.file]
    taps: dict[Place, list[Tap]] = {place: [listener] for place, listener in listeners.items()}
    orders: list[Contiguous | SameAs] = [*runs, *copies]
    for place, tap in [
        *((c.expected.place, c.arrive) for c in orders),
        *((r.expected.place, r.arrive) for r in references),
    ]:
        taps.setdefault(place, []).append(tap)
    for copy in copies:
        assert copy.expected.reference
        taps.setdefault(copy.expected.reference, []).append(copy.leave)
    reaches, reach_taps = _reaches(graph, part)
    flow = Dataflow(graph, {place: [*taps.get(place, ()), *reach_taps.get(place, ())] for place in taps | reach_taps})
    for _ in flow.run(1):
        flow.taps = taps
    if starved := flow.starved():
        kernel = max(starved, key=lambda kernel: any(not port.hold for port in kernel.outputs))
        cause = (
            f"an input of {kernel.name} depends on a buffer that the same call releases early, which is not modelled."
        )
        raise InputError(cause, "Split the call in two, with `every` and `at_call`.", kernel.where)

    iterations = max((_proof_iterations(check, graph) for check in orders), default=1)
    if everything or listeners or references or any(callable(kernel.function) for kernel in graph.kernels):
        iterations = max(iterations, graph.iterations)
    for done in flow.run(iterations):
        progress(done / iterations)

    checks = [*(check.result() for check in orders), *coverage(runs, graph)]
    ordered = {graph.endpoints[origin >> POSITION_BITS] for check in runs for origin in check.runs}
    ordered |= {source for check in copies for source in check.expected.sources}
    # Checks that pass have seen every sample of their sources, so only the rest can have left some behind.
    suspects = [check for check in orders if check.failure]
    if not suspects:
        complete = all(check.ok for check in checks)
        suspects = [check for check in runs if not (complete and set(check.expected.sources) <= ordered)]
    for memory in dict.fromkeys(channel.memory for check in suspects for channel in check.expected.channels):
        if memory.readers and (hazards := find_hazards(memory)).unread:
            checks.append(Check.failed(never_read(memory, hazards, scenario)))
    return Contents([*checks, *(r.result() for r in references)], {r.source: r.shares() for r in reaches}, ordered)


def _reaches(graph: Graph, part: int) -> tuple[list[Reach], dict[Place, list[Tap]]]:
    reaches: dict[Place, Reach] = {
        source.holder: Reach(source, number, part)
        for number, source in enumerate(graph.endpoints)
        if source.sends and isinstance(source.holder, PlPort) and source.holder.pace.interval
    }
    taps: dict[Place, list[Tap]] = {}
    if reaches:
        upstream = Upstream(graph)
        for place in [
            *(p for k in graph.kernels for p in k.inputs),
            *(e.holder for e in graph.endpoints if not e.sends),
        ]:
            taps[place] = [reaches[p].arrive for p in upstream.of(place, "none") if p in reaches]
    return list(reaches.values()), taps


def _proof_iterations(check: Contiguous | SameAs, graph: Graph) -> int:
    """Each iteration's origins are those of the one before, moved on by an iteration.

    So a check that holds through two of its own periods holds for ever. Asynchronous ports can lag by one more.
    """
    sources = check.expected.sources if isinstance(check, Contiguous) else []
    rounds = [s.instances // math.gcd(s.instances, s.words * WORD_BYTES // s.dtype.bytes) for s in sources]
    lagging = sum(any(port.every > 1 for port in kernel.inputs[:1]) for kernel in graph.kernels)
    iterations = 2 * math.lcm(check.period(), *rounds) + lagging
    if iterations > 2 + lagging and iterations * max(e.words for e in graph.endpoints) > MAX_PROOF_WORDS:
        cause = f"this check and the graph's iterations line up only after {iterations // 2:,} iterations."
        raise InputError(cause, "Use a run or block length that divides the port's samples.", check.expected.where)
    return iterations
