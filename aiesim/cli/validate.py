"""`aiesim validate`."""

import json
from typing import TYPE_CHECKING

import typer

from aiesim.cli.options import AsJson

if TYPE_CHECKING:
    from aiesim.api.validate import Validation


def command(
    as_json: AsJson = False,
) -> None:
    """Compare the timing model with figures published from AMD's simulator and from silicon."""
    from aiesim.api.validate import validate
    from aiesim.cli.progress import showing_progress

    with showing_progress() as progress:
        validation = validate(progress)
    print(json.dumps(validation.to_dict(), indent=2) if as_json else "\n".join(_lines(validation)))
    raise typer.Exit(0 if validation.ok else 1)


_MARKS = {"test": "", "calibration": "fitted", "input": "input"}
_ROW = "{:31} {:19} {:>9} {:>9} {:>7}  {}"


def _lines(validation: "Validation") -> list[str]:
    from aiesim.api.validate import ERROR_LIMIT, LATENCY_ERROR_LIMIT, MEAN_ERROR_LIMIT, MEAN_LATENCY_ERROR_LIMIT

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
