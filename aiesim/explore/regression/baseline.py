"""A scenario's stored figures: simulated ones only, never wall time."""

import json
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from aiesim.access.spellings import Record
from aiesim.checks.result import Result, Verdict
from aiesim.errors import InputError
from aiesim.formats.files import read_text
from aiesim.formats.outputs import OutputFile
from aiesim.formats.yaml.validation import validate

FORMAT = 1
SUFFIX = ".baseline.json"
MAX_BYTES = 16 << 20
Finite = Annotated[float, Field(strict=True, allow_inf_nan=False)]
Tolerance = Annotated[Finite, Field(ge=0, lt=1)]


class Tolerances(Record):
    """How far a figure may move unremarked. Counts may not move at all."""

    rate: Tolerance = 0.001
    """A fraction of the stored rate."""
    latency: Tolerance = 0.01
    """A fraction of the stored latency."""
    margin: Tolerance = 0.005
    """A difference: 0.005 lets 5% fall to 4.5%."""


class Baseline(Record):
    format: Literal[1]
    tolerances: Tolerances = Field(default_factory=Tolerances)
    verdict: Verdict
    passed: list[str]
    """Each check as its kind and place."""
    failed: list[str]
    figures: dict[str, Finite]
    """By their paths in `aiesim run --json`."""


def baseline_of(result: Result) -> Baseline:
    figures: dict[str, float | None] = {f"resources.{name}": used for name, used in vars(result.resources).items()}
    figures |= {"instances.met": result.instances.met, "warnings": len(result.warnings)}
    for name, port in result.ports.items():
        figures[f"ports.{name}.mb_per_s"] = port.mb_per_s
        if port.latency_ns:
            figures |= {f"ports.{name}.latency_ns.{which}": ns for which, ns in vars(port.latency_ns).items()}
    for name, budget in result.budgets.items():
        figures[f"budgets.{name}.margin"] = budget.margin
        figures[f"budgets.{name}.fifo_depth_needed"] = budget.fifo_depth_needed
    passed, failed = ({f"{c.kind} {c.at}".strip() for c in result.checks if c.ok == ok} for ok in (True, False))
    return Baseline(
        format=1,
        verdict=result.verdict,
        passed=sorted(passed),
        failed=sorted(failed),
        figures={name: float(f"{value:.9g}") for name, value in figures.items() if value is not None},
    )


def read_baseline(path: Path) -> Baseline:
    fix = "Mend it, or delete it and run with --update."
    try:
        tree = json.loads(read_text(path, MAX_BYTES))
    except json.JSONDecodeError as error:
        raise InputError(f"the baseline is not JSON: {error.msg}.", fix, f"{path}:{error.lineno}") from None
    except (ValueError, RecursionError):
        raise InputError("the baseline holds a number or a nesting that is far too large.", fix, str(path)) from None
    if not isinstance(tree, dict):
        raise InputError("the baseline is not a JSON object.", fix, str(path))
    if type(stored := tree.get("format")) is int and stored > FORMAT:
        cause = f"the baseline is in format {stored}, and this release reads format {FORMAT}."
        raise InputError(cause, "Upgrade aiesim.", str(path))
    return validate(Baseline, tree, str(path))


def write_baseline(baseline: Baseline, file: OutputFile) -> None:
    tree = baseline.model_dump()
    tree["figures"] = {name: int(value) if value % 1 == 0 else value for name, value in baseline.figures.items()}
    file.write(f"{json.dumps(tree, indent=2)}\n")
