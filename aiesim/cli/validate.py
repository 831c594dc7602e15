"""`aiesim validate`."""

import json
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from aiesim.api.validate import Validation


def command(
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object, and nothing else.")] = False,
) -> None:
    """Compare the timing model with figures published from AMD's simulator and from silicon."""
    from aiesim.api.validate import validate
    from aiesim.cli.progress import showing_progress

    with showing_progress() as progress:
        validation = validate(progress)
    print(json.dumps(validation.to_dict(), indent=2) if as_json else "\n".join(_lines(validation)))
    raise typer.Exit(0 if validation.ok else 1)


_MARKS = {"test": "", "calibration": "fitted", "input": "input", "exempt": "exempt"}
_ROW = "{:21} {:19} {:>9} {:>9} {:>7}  {}"


def _lines(validation: "Validation") -> list[str]:
    from aiesim.api.validate import ERROR_LIMIT, MEAN_ERROR_LIMIT

    errors, source = validation.errors, ""
    lines = [
        f"{'PASS' if validation.ok else 'FAIL'}: the {len(errors)} figures not used for calibration have a mean error "
        f"of {validation.mean_error:.2%} (limit {MEAN_ERROR_LIMIT:.0%}),",
        f"and the largest is {max(errors):.2%} (limit {ERROR_LIMIT:.0%}).",
        "",
        _ROW.format("validation/...", "Figure", "Published", "Simulated", "Error", "").rstrip(),
    ]
    for row in validation.rows:
        if row.source != source:
            source = row.source
            lines += ["", f"{source} ({row.device})"]
        name = f"{row.scenario.removeprefix('validation/')} {row.set.removeprefix('params.')}"
        values = [value if isinstance(value, str) else f"{value:.6g}" for value in (row.published, row.simulated)]
        error = "" if row.error is None else f"{row.error:+.2%}"
        figure = ", ".join(filter(None, (row.quantity, row.unit)))
        lines.append(_ROW.format(name, figure, *values, error, _MARKS[row.role] if row.ok else "FAILS").rstrip())
    return [
        *lines,
        "",
        "fitted: timing constants were calibrated on these rows, so they are no test.",
        "input:  the scenario's kernel cycles are derived from this figure.",
        "exempt: no one constant fits both these and the FFT latencies.",
        "Nothing is claimed for devices that do not appear here.",
    ]
