"""Comparing the timing model with figures that others have published."""

import tomllib
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import Any, Literal

from aiesim.api.run import run
from aiesim.checks.result import Result
from aiesim.device.catalog import load_device
from aiesim.device.dtypes import DTYPES
from aiesim.diagnose.request import Progress
from aiesim.scenario.bundled import CONFIGS

ERROR_LIMIT = 0.05  # of each figure but the latencies
MEAN_ERROR_LIMIT = 0.02  # of those of them that were not used for calibration
LATENCY_ERROR_LIMIT = 0.10
MEAN_LATENCY_ERROR_LIMIT = 0.04  # likewise


@dataclass(frozen=True)
class PublishedFigure:
    scenario: str
    set: str
    device: str
    quantity: str
    unit: str
    published: float | str
    simulated: float | str
    error: float | None  # simulated / published - 1; None for a verdict
    role: Literal["test", "calibration", "input"]
    source: str

    @property
    def ok(self) -> bool:
        if self.error is None:
            return self.simulated == self.published
        return abs(self.error) <= (LATENCY_ERROR_LIMIT if self.quantity == "latency" else ERROR_LIMIT)


@dataclass(frozen=True)
class Validation:
    rows: tuple[PublishedFigure, ...]

    def sizes(self, role: str, latencies: bool) -> list[float]:
        """Of the errors of the latencies in that role, or of the other figures."""
        rows = [row for row in self.rows if row.role == role and (row.quantity == "latency") == latencies]
        return [abs(row.error) for row in rows if row.error is not None]

    @property
    def errors(self) -> list[float]:
        """The size of each error that calibration had no part in, but for those of latencies."""
        return self.sizes("test", latencies=False)

    @property
    def mean_error(self) -> float:
        return fmean(self.errors)

    @property
    def latency_errors(self) -> list[float]:
        return self.sizes("test", latencies=True)

    @property
    def mean_latency_error(self) -> float:
        return fmean(self.latency_errors or [0])

    @property
    def ok(self) -> bool:
        means = self.mean_error <= MEAN_ERROR_LIMIT and self.mean_latency_error <= MEAN_LATENCY_ERROR_LIMIT
        return means and all(row.ok for row in self.rows)

    def to_dict(self) -> dict[str, Any]:
        """The object that `aiesim validate --json` prints."""
        return {
            "ok": self.ok,
            "mean_error": self.mean_error,
            "largest_error": max(self.errors),
            "mean_latency_error": self.mean_latency_error,
            "largest_latency_error": max(self.latency_errors, default=0),
            "rows": [asdict(row) | {"ok": row.ok} for row in self.rows],
        }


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
