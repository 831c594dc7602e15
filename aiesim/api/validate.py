"""Comparing the timing model with figures that others have published."""

import tomllib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from aiesim.api.run import run
from aiesim.checks.result import Result
from aiesim.device.catalog import load_device
from aiesim.device.dtypes import DTYPES
from aiesim.diagnose.request import Progress
from aiesim.report.validation import PublishedFigure, Validation
from aiesim.scenario.bundled import CONFIGS


def _latency_ns(result: Result) -> float:
    """At the first sink."""
    return next(port.latency_ns.last for name, port in result.ports.items() if "dout" in name and port.latency_ns)


def _sample_rate(result: Result) -> float:
    """Of all the kernels together."""
    assert result.scenario
    sinks = {name: DTYPES[sink.dtype].bytes for name, sink in result.scenario.sinks.items() if "dout" in name}
    return sum(result.ports[name].mb_per_s / size for name, size in sinks.items())


def _bd_time(result: Result) -> float:
    """From the lock's grant to the end of the first BD. That lock is as if released in cycle 0."""
    assert result.timeline
    track = next(track for track in result.timeline.tracks if track.kind == "channel")
    done = next(interval.end for interval in track.intervals if interval.state == "transferring")
    return done - 2 * load_device(result.device).timing.lock_cycles


_QUANTITIES: dict[str, tuple[str, Callable[[Result], float | str]]] = {
    "verdict": ("", lambda result: result.verdict),
    "average rate": ("MB/s", lambda result: result.ports["dout"].average_mb_per_s),
    "steady rate": ("MB/s", lambda result: result.ports["dout"].mb_per_s),
    "interval": ("cycles", lambda result: result.periods[0].cycles),
    "sample rate": ("MSa/s", _sample_rate),
    "latency": ("cycles", lambda result: _latency_ns(result) * result.aie_clock_mhz / 1000),
    "latency in ns": ("ns", _latency_ns),
    "BD time": ("cycles", _bd_time),
}


def validate(progress: Progress | None = None) -> Validation:
    """Simulates each design for which a figure has been published, with the devices' own timing constants."""

    @cache
    def simulate(scenario: str, setting: str, trace: bool) -> Result:
        path = CONFIGS / "validation" / f"{scenario}.yaml"
        settings = [f"params.{each}" for each in setting.split(", ") if each]
        return run(path, set=settings, nominal=True, trace=trace, progress=progress)

    def compare(source: str, scenario: str, quantity: str, published: Any, role: Any, set: str = "") -> PublishedFigure:
        unit, measure = _QUANTITIES[quantity]
        result = simulate(scenario, set, measure is _bd_time)
        simulated = measure(result)
        error = None if isinstance(simulated, str) else simulated / published - 1
        name, quantity = f"validation/{scenario}", quantity.removesuffix(" in ns")
        return PublishedFigure(name, set, result.device, quantity, unit, published, simulated, error, role, source)

    sources = tomllib.loads(Path(__file__).with_name("published.toml").read_text(encoding="utf-8"))["source"]
    return Validation(tuple(compare(source["name"], **figure) for source in sources for figure in source["figures"]))
