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
from aiesim.diagnose.request import Progress
from aiesim.scenario.bundled import CONFIGS

ERROR_LIMIT = 0.05  # of each figure that is not exempt
MEAN_ERROR_LIMIT = 0.02  # of the figures that were not used for calibration


@dataclass(frozen=True)
class Comparison:
    scenario: str
    set: str
    device: str
    quantity: str
    unit: str
    published: float | str
    simulated: float | str
    error: float | None  # simulated / published - 1; None for a verdict
    role: Literal["test", "calibration", "input", "exempt"]
    source: str

    @property
    def ok(self) -> bool:
        if self.error is None:
            return self.simulated == self.published
        return self.role == "exempt" or abs(self.error) <= ERROR_LIMIT


@dataclass(frozen=True)
class Validation:
    rows: tuple[Comparison, ...]

    @property
    def errors(self) -> list[float]:
        """The size of each error that calibration had no part in."""
        return [abs(row.error) for row in self.rows if row.role == "test" and row.error is not None]

    @property
    def mean_error(self) -> float:
        return fmean(self.errors)

    @property
    def ok(self) -> bool:
        return all(row.ok for row in self.rows) and self.mean_error <= MEAN_ERROR_LIMIT

    def to_dict(self) -> dict[str, Any]:
        """The object that `aiesim validate --json` prints."""
        rows = [asdict(row) | {"ok": row.ok} for row in self.rows]
        return {"ok": self.ok, "mean_error": self.mean_error, "largest_error": max(self.errors), "rows": rows}


def _latency(result: Result) -> float:
    latency = result.ports["dout"].latency_ns
    assert latency
    return latency.last * result.aie_clock_mhz / 1000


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
    "latency": ("cycles", _latency),
    "BD time": ("cycles", _bd_time),
}


def validate(progress: Progress | None = None) -> Validation:
    """Simulates each design for which a figure has been published, with the devices' own timing constants."""

    @cache
    def simulate(scenario: str, setting: str, trace: bool) -> Result:
        path = CONFIGS / "validation" / f"{scenario}.yaml"
        return run(path, set=[setting] if setting else [], trace=trace, progress=progress)

    def compare(source: str, scenario: str, quantity: str, published: Any, role: Any, set: str = "") -> Comparison:
        unit, measure = _QUANTITIES[quantity]
        result = simulate(scenario, set, measure is _bd_time)
        simulated = measure(result)
        error = None if isinstance(simulated, str) else simulated / published - 1
        name = f"validation/{scenario}"
        return Comparison(name, set, result.device, quantity, unit, published, simulated, error, role, source)

    sources = tomllib.loads(Path(__file__).with_name("published.toml").read_text(encoding="utf-8"))["source"]
    return Validation(tuple(compare(source["name"], **figure) for source in sources for figure in source["figures"]))
