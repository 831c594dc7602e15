"""How far the model is from the published figures, whether that is near enough, and the table that shows it."""

from dataclasses import asdict, dataclass
from statistics import fmean
from typing import Any, Literal

ERROR_LIMIT = 0.05  # of each figure but the latencies
MEAN_ERROR_LIMIT = 0.02  # of those of them that were not used for calibration
LATENCY_ERROR_LIMIT = 0.10
MEAN_LATENCY_ERROR_LIMIT = 0.04  # likewise
_MARKS = {"test": "", "calibration": "fitted", "input": "input"}
_ROW = "{:31} {:19} {:>9} {:>9} {:>7}  {}"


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

    def __str__(self) -> str:
        return "\n".join(_lines(self))


def _lines(validation: Validation) -> list[str]:
    errors, source = validation.errors, ""
    lines = [
        f"{'PASS' if validation.ok else 'FAIL'}: the {len(errors)} rates and times not used for calibration have a "
        f"mean error of {validation.mean_error:.2%} (limit {MEAN_ERROR_LIMIT:.0%}),",
        f"and the largest is {max(errors):.2%} (limit {ERROR_LIMIT:.0%}).",
        f"The {len(validation.latency_errors)} latencies not used for it have a mean error of "
        f"{validation.mean_latency_error:.2%} (limit {MEAN_LATENCY_ERROR_LIMIT:.0%}), and the largest is "
        f"{max(validation.latency_errors, default=0):.2%} (limit {LATENCY_ERROR_LIMIT:.0%}).",
        "",
        _ROW.format("validation/...", "Figure", "Published", "Simulated", "Error", "").rstrip(),
    ]
    for row in validation.rows:
        if (title := f"{row.source} ({row.device})") != source:
            source = title
            lines += ["", title]
        settings = [each for each in row.set.split(", ") if not each.startswith(("device=", "clock="))]
        name = " ".join([row.scenario.removeprefix("validation/"), *settings])
        values = [value if isinstance(value, str) else f"{value:.6g}" for value in (row.published, row.simulated)]
        error = "" if row.error is None else f"{row.error:+.2%}"
        figure = ", ".join(filter(None, (row.quantity, row.unit)))
        lines.append(_ROW.format(name, figure, *values, error, _MARKS[row.role] if row.ok else "FAILS").rstrip())
    return [
        *lines,
        "",
        "fitted: timing constants were calibrated on these rows, so they are no test.",
        "input:  the scenario's kernel cycles are derived from this figure.",
        "Nothing is claimed for devices that do not appear here.",
    ]
