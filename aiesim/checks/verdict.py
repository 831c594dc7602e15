"""The verdict and its one line: what holds or does not, how sure that is, and what was not checked."""

import math
from collections.abc import Iterator, Sequence

from aiesim.checks.result import Check, Result, Verdict
from aiesim.device.model import Device
from aiesim.machine.program import Graph, Machine
from aiesim.phrases import listed, plural, rate, rates_apart
from aiesim.scenario.model import Scenario

_FAILURES = {
    "order": "samples arrive out of order",
    "budget": "the budget is missed",
    "hazard": "a buffer is misused",
    "race": "accesses to a buffer race",
    "unfinished": "work is left unfinished",
    "queue": "a task queue can overflow",
    "descriptor": "a BD is rewritten while it may be in use",
    "values": "values differ from the reference",
    "rate": "a rate is too low",
    "latency": "a latency is too long",
    "warning": "there are warnings, and the run is strict",
}
_SUCCESSES = {
    "values": "values match the reference",
    "rate": "the expected rates are reached",
    "latency": "latency is within its limit",
}


def verdict_of(checks: Sequence[Check]) -> Verdict:
    """Of a design that the hardware can run. A failure is certain whatever else is undecided."""
    failed = {check.kind for check in checks if not check.ok and check.decided}
    if failed:
        return "deadlock" if "deadlock" in failed else "fail"
    return "pass" if all(check.ok for check in checks) else "unknown"


def as_failures(warnings: Sequence[str]) -> list[Check]:
    """For a strict run."""
    return [Check("warning", "", False, warning) for warning in warnings]


def worst_first(checks: Sequence[Check]) -> list[Check]:
    """Deadlocks, other failures, what is undecided, and what holds. Failures of one kind go by their slack."""
    kinds = list(dict.fromkeys(["deadlock", *(check.kind for check in checks if not check.ok)]))
    failed = [check for check in checks if not check.ok]
    failed.sort(key=lambda check: (not check.decided, kinds.index(check.kind), check.slack))
    return [*failed, *(check for check in checks if check.ok)]


def unchecked_timing(scenario: Scenario, machine: Machine, rated: set[str]) -> list[str]:
    """`rated` names the graphs with a rate to hold."""
    found = []
    if not rated:
        found.append("rate")
    elif unrated := [_graph_name(graph) for graph in machine.graphs if graph.name not in rated]:
        found.append(f"rate of {listed(unrated, 3)}")
    if free := [name for name, kernel in scenario.kernels.items() if kernel.call_cycles is None]:
        found.append(f"kernel time (cycles is 0 by default for {listed(sorted(free), 3)})")
    if assumed := assumed_ports(scenario):
        found.append(f"port rates (assumed for {listed(assumed, 3)})")
    if guessed := [name for name, kernel in scenario.kernels.items() if kernel.assumed_order]:
        found.append(f"order within a call (assumed for {listed(guessed, 3)})")
    return found


def _graph_name(graph: Graph) -> str:
    return graph.endpoints[0].name if graph.endpoints else graph.name


def assumed_ports(scenario: Scenario) -> list[str]:
    return [
        f"{name}.{side}[{index}]"
        for name, kernel in scenario.kernels.items()
        for side, ports in (("in", kernel.inputs), ("out", kernel.outputs))
        for index, port in enumerate(ports)
        if port.assumed
    ]


def headline(result: Result, device: Device, order_claim: str = "", remarks: Sequence[str] = ()) -> str:
    """`order_claim` is what the order checks have earned, and `remarks` are sentences that qualify the verdict."""
    if result.verdict == "illegal":
        text = f"{device.name} cannot run this design"
    elif result.verdict == "deadlock":
        text = _deadlock(result)
    elif result.verdict == "unknown":
        text = _undecided(result)
    else:
        found = _successes(result, order_claim) if result.ok else _failures(result)
        text = "; ".join(found) or "the graph runs without deadlock"
    unchecked = f"Not checked: {', '.join(result.unchecked)}." if result.unchecked else ""
    sentences = [_doubt(result, device), _need(result), *remarks, _worst_cases(result), unchecked]
    return " ".join([f"{result.verdict.upper()}: {text}.", *filter(None, sentences)])


def _undecided(result: Result) -> str:
    """The cause, and what would decide it."""
    lines = next(check for check in result.checks if not check.ok).message.splitlines()
    return " ".join(lines[:2]).removesuffix(".")


def _need(result: Result) -> str:
    """Tells a rate that is too low from a FIFO that is too short."""
    missed = [check.at for check in result.checks if not check.ok and check.kind == "budget"]
    budgets = {name: result.budgets[name] for name in missed if name in result.budgets}
    if any(budget.fifo_depth_needed is None for budget in budgets.values()):
        return "No FIFO would be deep enough."
    depths = {
        name: budget.fifo_depth_needed or 0 for name, budget in budgets.items() if budget.first_loss_ns is not None
    }
    if not depths:
        return ""
    worst = max(depths, key=depths.__getitem__)
    return f"It is fast enough, but {worst} needs a FIFO of {plural(depths[worst], 'beat')}."


def _worst_cases(result: Result) -> str:
    """Where the count of instances may come from several runs."""
    missed = [
        name
        for name, budget in result.budgets.items()
        if result.ports[name].direction == "in" and budget.met < len(budget.msps)
    ]
    varied = result.conditions.witness or result.conditions.failed > 1
    if result.verdict == "fail" and len(missed) > 1 and varied:
        return "Each source is counted in its own worst condition, so in any one run more instances may hold."
    return ""


def _deadlock(result: Result) -> str:
    names = listed(result.deadlock, 4)
    if not all(check.waits[-1].waits_for for check in result.checks if check.waits):
        return f"{names} {'wait' if len(result.deadlock) > 1 else 'waits'} for ever"
    return f"{names} {'wait for each other' if len(result.deadlock) > 1 else 'waits for itself'}"


def _rates(result: Result) -> tuple[str, str]:
    """What the slowest instance gets, and what it needs."""
    return rates_apart((result.instances.slowest_msps or 0) * 1e6, (result.instances.required_msps or 0) * 1e6)


def _held(result: Result) -> str:
    instances = result.instances
    rates = {budget.required_msps for name, budget in result.budgets.items() if result.ports[name].direction == "in"}
    held = f"{instances.met} of {plural(instances.count, 'instance')} {'holds' if instances.count == 1 else 'hold'}"
    return f"{held} {_rates(result)[1] if len(rates) == 1 else 'their rates'}"


def _successes(result: Result, order_claim: str) -> Iterator[str]:
    instances = result.instances
    if instances.required_msps and instances.total_msps:
        yield _held(result) + (f" ({rate(instances.total_msps * 1e6)} in all)" if instances.count > 1 else "")
    if sinks := [name for name in result.budgets if result.ports[name].direction == "out"]:
        yield f"{listed(sinks, 3)} never {'underrun' if sinks[1:] else 'underruns'}"
    if order_claim:
        yield order_claim
    kinds = {check.kind for check in result.checks}
    yield from (text for kind, text in _SUCCESSES.items() if kind in kinds)


def _failures(result: Result) -> Iterator[str]:
    instances = result.instances
    for kind in dict.fromkeys(check.kind for check in result.checks if not check.ok and check.decided):
        text = _FAILURES[kind]
        if kind == "budget" and instances.required_msps and instances.met != instances.count:
            text += f": {_held(result)}"
            if instances.slowest_msps != instances.required_msps:
                text += f", and the slowest gets {_rates(result)[0]}"
        yield text


def _margins(result: Result) -> list[tuple[float, str]]:
    """Each with the port of its expected rate, or with none if it is a budget's."""
    margins = [(budget.margin, "") for budget in result.budgets.values()]
    # Where a real-time port sets the pace, the rates are exact, and only its budget can be in doubt.
    held = {name for name, budget in result.budgets.items() if budget.margin >= 0}
    modelled = {port for period in result.periods if held.isdisjoint(period.ports) for port in period.ports}
    for one in result.scenario.expect if result.scenario else ():
        if one.min_mb_per_s and one.at in modelled:
            margins.append((result.ports[one.at].mb_per_s / one.min_mb_per_s - 1, one.at))
    # The figures have no rate for a port inside the graph. A failure without slack is that of a shared core.
    inner = [check for check in result.checks if check.kind == "rate" and check.at not in result.ports]
    return margins + [(check.slack, check.at) for check in inner if check.ok or check.slack]


def _doubt(result: Result, device: Device) -> str:
    if result.verdict not in ("pass", "fail") or not (margins := _margins(result)):
        return ""
    (margin, at), error = min(margins), device.validated_error
    # A source's or sink's own rate is stated, not modelled, so a shortfall there is no matter of doubt.
    if margin < 0 and result.bottleneck in result.ports:
        return ""
    named = f"The margin at {at}" if at else "The margin"
    shown = f"{margin:.{max(1, -math.floor(math.log10(abs(margin) * 100 or 1)))}%}"  # a shortfall never reads as 0.0%
    if not error and result.verdict == "fail" and margin > 0:
        timed = any(not check.ok and check.kind in ("budget", "rate", "latency") for check in result.checks)
        return f"The timing of {device.name} has not been validated." if timed else ""
    if not error:
        return f"{named} is {shown}, but the timing of {device.name} has not been validated."
    if abs(margin) < error:
        return f"{named}, {shown}, is smaller than the model's validated error of {error:.0%}."
    return ""
