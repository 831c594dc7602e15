"""The verdict, its reasons, and the figures that go with it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from aiesim.checks.result import Check, Result
from aiesim.formats.yaml.write import to_text
from aiesim.phrases import duration, listed, plural, rate
from aiesim.report.alike import alike_messages
from aiesim.report.findings import plio_remark, witness_options
from aiesim.report.html.tables import shared_cores
from aiesim.scenario.documents import UNNAMED
from aiesim.scenario.model import GRAPH_SECTIONS


class Figure(NamedTuple):
    label: str
    value: str
    note: str
    bad: bool = False


class Remedy(NamedTuple):
    why: str
    overlay: str  # as YAML


@dataclass(frozen=True)
class Summary:
    title: str  # of what was run
    given: tuple[str, ...]  # the scenario, its overlays and each --set
    sentence: str
    failures: list[list[Check]]  # like messages together
    passes: list[list[Check]]
    warnings: list[list[str]]
    conditions: str
    witness: str  # the options with which a run shows the worst case; empty if this one does
    fixes: list[Remedy]
    figures: list[Figure]
    tone: str


def summarise(result: Result) -> Summary:
    sentence = result.headline.removeprefix(f"{result.verdict.upper()}: ")
    sentence = sentence.removesuffix(f" Not checked: {', '.join(result.unchecked)}.")
    checks = [check for check in result.checks if check.kind != "warning"]
    given = result.scenario.given if result.scenario and result.scenario.given != (UNNAMED,) else ()
    return Summary(
        title=_title(result, given),
        given=given,
        # A sentence that begins with a name keeps the name's case.
        sentence=sentence[:1].upper() + sentence[1:] if result.verdict in ("pass", "fail") else sentence,
        failures=alike_messages((check for check in checks if not check.ok), lambda check: check.message),
        passes=alike_messages((check for check in checks if check.ok), lambda check: check.message),
        warnings=alike_messages(result.warnings),
        conditions=_conditions(result),
        witness=witness_options(result),
        fixes=[Remedy(fix.why, to_text(fix.overlay, block=GRAPH_SECTIONS)) for fix in result.fixes],
        figures=list(_figures(result)),
        tone={"pass": "good", "unknown": "limit"}.get(result.verdict, "bad"),
    )


def _conditions(result: Result) -> str:
    tried, failed = result.conditions.tried, result.conditions.failed
    if tried <= 1:
        return ""
    text = f"{tried:,} were tried: the stated values, and others that the hardware may bring, such as a later start."
    text += f" {failed:,} failed." if failed else " None failed."
    needs = {name: budget.fifo_depth_needed for name, budget in result.budgets.items()}
    if known := {name: beats for name, beats in needs.items() if beats is not None and None not in needs.values()}:
        name = max(known, key=known.__getitem__)
        worst = f"{name} needs a PL FIFO of {plural(known[name], 'beat')}" if known[name] else "no PL FIFO is needed"
        text += f" In the worst case, {worst}."
    return text


def _title(result: Result, given: tuple[str, ...]) -> str:
    """A description may tell of the design as it was before some change, so a name is safer."""
    if given:
        return " ".join(given)
    return (result.scenario and result.scenario.description) or "aiesim report"


def _figures(result: Result) -> Iterator[Figure]:
    instances, used = result.instances, result.resources
    failed = {check.kind for check in result.checks if not check.ok and check.decided}
    if result.steady_state and instances.required_msps is not None:
        note = f"the worst gets {rate((instances.slowest_msps or 0) * 1e6)} of {rate(instances.required_msps * 1e6)}"
        yield Figure(
            "Instances met", f"{instances.met:,} of {instances.count:,}", note, instances.met != instances.count
        )
    if result.dispatch:
        yield Figure("Dispatch", duration(result.dispatch.ns / 1e9), plural(result.dispatch.cycles, "cycle"))
    if result.budgets:
        name, worst = min(result.budgets.items(), key=lambda item: item[1].margin)
        lossy = "budget" in failed and worst.margin >= 0
        note = "on average, but samples are lost" if lossy else f"at {name}"
        if not lossy and (remark := plio_remark(result)):
            note = f"of the array, {note}; {remark}"
        yield Figure("Margin", f"{worst.margin:+.1%}", note, "budget" in failed)
    sinks = [port for port in result.ports.values() if port.direction == "out"]
    if result.steady_state and sinks:
        total = sum(port.mb_per_s for port in sinks)
        yield Figure("Steady output", f"{total:,.1f}", f"MB/s, at {plural(len(sinks), 'sink')}", "rate" in failed)
    if latencies := [max(port.latency_ns.first, port.latency_ns.last) for port in sinks if port.latency_ns]:
        note = "in these iterations; see below" if "latency" in failed else "at the latest sink"
        yield Figure("Latency", duration(max(latencies) / 1e9), note, "latency" in failed)
    if result.kernels:
        name, busiest = max(result.kernels.items(), key=lambda item: item[1].busy)
        core = next(iter(shared_cores(result)), None)
        if core and core.busy > busiest.busy:
            yield Figure("Busiest core", f"{core.busy:.1%}", listed(core.kernels, 3))
        else:
            yield Figure("Busiest kernel", f"{busiest.busy:.1%}", name)
    if result.steady_state:
        note = f"and {plural(used.memory_tiles, 'memory tile')}"
        yield Figure("Uses", plural(used.kernels, "kernel"), note)
