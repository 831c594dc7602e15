"""The verdict, its reasons, and the figures that go with it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from aiesim.checks.result import Check, Result
from aiesim.phrases import duration, plural, rate
from aiesim.report.alike import gathered, masked


class Figure(NamedTuple):
    label: str
    value: str
    note: str
    bad: bool = False


@dataclass(frozen=True)
class Summary:
    sentence: str
    failures: list[list[Check]]  # like messages together
    passes: list[list[Check]]
    warnings: list[list[str]]
    figures: list[Figure]
    paced: bool  # the sources set the rate, so the bottleneck is only what would limit it first


def summarise(result: Result) -> Summary:
    sentence = result.headline.partition(": ")[2].rpartition(" Not checked:")[0] or result.headline
    checks = gathered((c for c in result.checks if c.kind != "warning"), lambda c: (c.ok, masked(c.message)))
    return Summary(
        # A sentence that begins with a name keeps the name's case.
        sentence if result.verdict in ("deadlock", "illegal") else sentence[:1].upper() + sentence[1:],
        [alike for alike in checks if not alike[0].ok],
        [alike for alike in checks if alike[0].ok],
        gathered(result.warnings, masked),
        list(_figures(result)),
        result.paced,
    )


def _figures(result: Result) -> Iterator[Figure]:
    instances, used = result.instances, result.resources
    if result.steady_state and instances.required_msps is not None:
        note = f"slowest: {rate((instances.slowest_msps or 0) * 1e6)}"
        yield Figure(
            "Instances met", f"{instances.met:,} of {instances.count:,}", note, instances.met != instances.count
        )
    if result.budgets:
        name, worst = min(result.budgets.items(), key=lambda item: item[1].margin)
        yield Figure("Margin", f"{worst.margin:+.1%}", f"at {name}", worst.margin < 0)
    sinks = [port for port in result.ports.values() if port.direction == "out"]
    if result.steady_state and sinks:
        total = sum(port.mb_per_s for port in sinks)
        yield Figure("Steady output", f"{total:,.{0 if total >= 100 else 2}f} MB/s", f"at {plural(len(sinks), 'sink')}")
    if latencies := [max(port.latency_ns.first, port.latency_ns.last) for port in sinks if port.latency_ns]:
        yield Figure("Latency", duration(max(latencies) / 1e9), "at the latest sink")
    if result.kernels:
        name, busiest = max(result.kernels.items(), key=lambda item: item[1].busy)
        yield Figure("Busiest kernel", f"{busiest.busy:.1%}", name)
    if result.steady_state:
        note = f"and {plural(used.memory_tiles, 'memory tile')}"
        yield Figure("Uses", plural(used.kernels, "kernel"), note)
