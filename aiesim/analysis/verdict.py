"""The verdict's one line: what holds or does not, how sure that is, and what was not checked."""

from aiesim.analysis.phrases import listed, plural, rate
from aiesim.analysis.result import Result
from aiesim.device.model import Device
from aiesim.mapping.program import Endpoint, Graph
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


def unchecked(scenario: Scenario, graphs: list[Graph], ordered: set[Endpoint], rated: set[Graph]) -> list[str]:
    sources = [endpoint for graph in graphs for endpoint in graph.endpoints if endpoint.sends]
    unrated = [
        (graph.endpoints or graph.kernels)[0].name
        for graph in graphs
        if graph not in rated and (graph.endpoints or graph.kernels)
    ]
    found = []
    if not ordered or (unordered := [source.name for source in sources if source not in ordered]):
        found.append(f"order of {listed(unordered, 3)}" if ordered else "order")
    if not rated or unrated:
        found.append(f"rate of {listed(unrated, 3)}" if rated else "rate")
    if free := [name for name, kernel in scenario.kernels.items() if kernel.cycles is None]:
        found.append(f"kernel time (cycles is 0 by default for {listed(sorted(free), 3)})")
    return [*found, "routing"]


def headline(result: Result, device: Device) -> str:
    instances, failed = result.instances, list(dict.fromkeys(c.kind for c in result.checks if not c.ok))
    held = ""
    if instances.required_msps is not None and result.steady_state:
        rates = {
            result.budgets[name].required_msps
            for name, p in result.ports.items()
            if p.direction == "in" and name in result.budgets
        }
        held = (
            f"{instances.met} of {plural(instances.count, 'instance')} {'holds' if instances.count == 1 else 'hold'} "
        )
        held += rate(instances.required_msps * 1e6) if len(rates) == 1 else "their rates"
    if result.verdict == "illegal":
        text = f"{device.name} cannot run this design."
    elif result.verdict == "deadlock":
        text = (
            f"{listed(result.deadlock, 4)} {'wait for each other' if len(result.deadlock) > 1 else 'waits for itself'}."
        )
    elif result.verdict == "fail":
        text = "; ".join(_FAILURES[kind] for kind in failed)
        if "budget" in failed and held and instances.met != instances.count:
            text += f": {held}"
            if instances.slowest_msps is not None and instances.slowest_msps != instances.required_msps:
                text += f", and the slowest gets {rate(instances.slowest_msps * 1e6)}"
        text += "."
    else:
        parts = [f"{held} ({rate((instances.total_msps or 0) * 1e6)} in all)" if instances.count > 1 else held] * bool(
            held
        )
        parts += ["samples arrive in order"] * any(check.kind == "order" for check in result.checks)
        parts += ["values match the reference"] * any(check.kind == "values" for check in result.checks)
        text = f"{'; '.join(parts) or 'the graph runs for ever'}."
    return f"{result.verdict.upper()}: {text}{_doubt(result, device)} Not checked: {', '.join(result.unchecked)}."


def _doubt(result: Result, device: Device) -> str:
    margins = [budget.margin for budget in result.budgets.values()]
    if not margins or result.verdict in ("illegal", "deadlock"):
        return ""
    if not device.validated_error:
        return f" The margin is {min(margins):.1%}, but the timing of {device.name} has not been validated."
    if abs(min(margins)) < device.validated_error:
        return f" The margin, {min(margins):.1%}, is smaller than the model's validated error of {device.validated_error:.0%}."
    return ""
