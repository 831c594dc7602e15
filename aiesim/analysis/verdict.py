"""The verdict's one line: what holds or does not, how sure that is, and what was not checked."""

import math
from collections.abc import Iterator

from aiesim.analysis.expectations import Expected
from aiesim.analysis.upstream import Upstream
from aiesim.checks.result import Result
from aiesim.device.model import Device
from aiesim.engine.data.fills import addresses
from aiesim.mapping.program import Endpoint, Graph
from aiesim.phrases import listed, plural, rate, rates_apart
from aiesim.scenario.model import Scenario

_FAILURES = {
    "order": "samples arrive out of order",
    "budget": "the budget is missed",
    "hazard": "a buffer is misused",
    "values": "values differ from the reference",
    "rate": "a rate is too low",
    "latency": "a latency is too long",
    "warning": "there are warnings, and the run is strict",
}
_SUCCESSES = {
    "order": "samples arrive in order",
    "values": "values match the reference",
    "rate": "the expected rates are reached",
    "latency": "latency is within its limit",
}


def unchecked(
    scenario: Scenario,
    graphs: list[Graph],
    ordered: set[Endpoint],
    rated: set[Graph],
    expected: dict[Graph, list[Expected]],
) -> list[str]:
    """`ordered` has the sources that an order check has seen, and `rated` the graphs with a rate to hold."""
    found = []
    if not ordered:
        found.append("order")
    elif unordered := [e.name for graph in graphs for e in graph.endpoints if e.sends and e not in ordered]:
        found.append(f"order of {listed(unordered, 3)}")
    checked = [graph for graph in graphs if ordered.intersection(graph.endpoints)]
    if loose := [name for graph in checked for name in _unchecked_patterns(graph, expected[graph])]:
        found.append(f"order through {listed(loose, 3)}")
    if not rated:
        found.append("rate")
    elif unrated := [(graph.endpoints or graph.kernels)[0].name for graph in graphs if graph not in rated]:
        found.append(f"rate of {listed(unrated, 3)}")
    if free := [name for name, kernel in scenario.kernels.items() if kernel.cycles is None]:
        found.append(f"kernel time (cycles is 0 by default for {listed(sorted(free), 3)})")
    if assumed := _assumed_ports(scenario):
        found.append(f"port rates (assumed for {listed(assumed, 3)})")
    return [*found, "routing"]


def _assumed_ports(scenario: Scenario) -> list[str]:
    return [
        f"{name}.{side}[{index}]"
        for name, kernel in scenario.kernels.items()
        for side, ports in (("in", kernel.inputs), ("out", kernel.outputs))
        for index, port in enumerate(ports)
        if port.assumed
    ]


def _unchecked_patterns(graph: Graph, expected: list[Expected]) -> list[str]:
    """The ports that reorder samples where neither an order check nor a reference file would notice."""
    covered: set[object] = {channel for one in expected for channel in one.channels}
    for one in expected:
        if one.stated.file:
            covered.update(Upstream(graph).of(one.place, "all"))
    loose = [c for c in graph.channels if c.patterned and c not in covered and not c.memory.read_only]
    return [channel.name for channel in loose if addresses(channel.transfer, channel.memory.words) is not None]


def headline(result: Result, device: Device) -> str:
    if result.verdict == "illegal":
        text = f"{device.name} cannot run this design"
    elif result.verdict == "deadlock":
        waits = "wait for each other" if len(result.deadlock) > 1 else "waits for itself"
        text = f"{listed(result.deadlock, 4)} {waits}"
    else:
        text = "; ".join(_successes(result) if result.ok else _failures(result)) or "the graph runs without deadlock"
    return f"{result.verdict.upper()}: {text}.{_doubt(result, device)} Not checked: {', '.join(result.unchecked)}."


def _rates(result: Result) -> tuple[str, str]:
    """What the slowest instance gets, and what it needs."""
    return rates_apart((result.instances.slowest_msps or 0) * 1e6, (result.instances.required_msps or 0) * 1e6)


def _held(result: Result) -> str:
    instances = result.instances
    rates = {budget.required_msps for name, budget in result.budgets.items() if result.ports[name].direction == "in"}
    held = f"{instances.met} of {plural(instances.count, 'instance')} {'holds' if instances.count == 1 else 'hold'}"
    return f"{held} {_rates(result)[1] if len(rates) == 1 else 'their rates'}"


def _successes(result: Result) -> Iterator[str]:
    instances = result.instances
    if instances.required_msps and instances.total_msps:
        yield _held(result) + (f" ({rate(instances.total_msps * 1e6)} in all)" if instances.count > 1 else "")
    if sinks := [name for name in result.budgets if result.ports[name].direction == "out"]:
        yield f"{listed(sinks, 3)} never {'underrun' if sinks[1:] else 'underruns'}"
    kinds = {check.kind for check in result.checks}
    yield from (text for kind, text in _SUCCESSES.items() if kind in kinds)


def _failures(result: Result) -> Iterator[str]:
    instances = result.instances
    for kind in dict.fromkeys(check.kind for check in result.checks if not check.ok):
        text = _FAILURES[kind]
        if kind == "budget" and instances.required_msps and instances.met != instances.count:
            text += f": {_held(result)}"
            if instances.slowest_msps != instances.required_msps:
                text += f", and the slowest gets {_rates(result)[0]}"
        yield text


def _doubt(result: Result, device: Device) -> str:
    margins = [budget.margin for budget in result.budgets.values()]
    for one in result.scenario.expect if result.scenario else ():
        if one.min_mb_per_s and one.at in result.ports:
            margins.append(result.ports[one.at].mb_per_s / one.min_mb_per_s - 1)
    # A source's or sink's own rate is stated, not modelled, so a shortfall there is no matter of doubt.
    if (
        not margins
        or result.verdict in ("illegal", "deadlock")
        or (min(margins) < 0 and result.bottleneck in result.ports)
    ):
        return ""
    margin, error = min(margins), device.validated_error
    shown = f"{margin:.{max(1, -math.floor(math.log10(abs(margin) * 100 or 1)))}%}"  # a shortfall never reads as 0.0%
    if not error:
        return f" The margin is {shown}, but the timing of {device.name} has not been validated."
    if abs(margin) < error:
        return f" The margin, {shown}, is smaller than the model's validated error of {error:.0%}."
    return ""
