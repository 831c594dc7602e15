"""`aiesim sweep`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from aiesim.cli.failures import BAD_INPUT
from aiesim.cli.options import AsJson, Force, Jobs, OverlayFiles, ScenarioName, SetValues, Strict
from aiesim.cli.printing import show

_INTERRUPTED = 130
_VARY = "Values for one key: v1,v2 or first..last:step. Give it once for each axis."
_RESUME = "Add each row to this journal as it ends, and skip those that it has."


def command(
    scenario: ScenarioName,
    overlays: OverlayFiles = None,
    vary: Annotated[list[str] | None, typer.Option(metavar="A.B=V1,V2", help=_VARY)] = None,
    settings: SetValues = None,
    strict: Strict = False,
    nominal: Annotated[bool, typer.Option("--nominal", help="Judge one run a point, under its stated values.")] = False,
    jobs: Jobs = None,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")] = None,
    out: Annotated[Path | None, typer.Option("-o", "--out", metavar="F", help="Write a .csv or .json file.")] = None,
    plot: Annotated[Path | None, typer.Option(metavar="F", help="Write a plot, as an .html file.")] = None,
    resume: Annotated[Path | None, typer.Option(metavar="F", help=_RESUME)] = None,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV, and nothing else.")] = False,
    as_json: AsJson = False,
    force: Force = False,
) -> None:
    """Simulate a design over a grid of values."""
    from aiesim.cli.progress import showing_progress
    from aiesim.errors import InputError, SystemFailure
    from aiesim.explore.sweeping.sweep import sweep
    from aiesim.explore.sweeping.view import SweepInterrupted

    if as_csv and as_json:
        raise InputError("--csv and --json both print to stdout.", "Give one, and write the other with -o.")
    try:
        with showing_progress() as progress:
            found = sweep(
                scenario, overlays or (), vary=vary or (), set=settings or (), strict=strict, nominal=nominal,
                jobs=jobs, scheduler=scheduler, out=out, plot=plot, resume=resume, force=force, progress=progress,
            )  # fmt: skip
    except SweepInterrupted as interrupted:
        found = interrupted.sweep
        how = "Run the same command again to resume." if out or resume else "With -o or --resume, a sweep can resume."
        print(f"Interrupted. {how}", file=sys.stderr)
    if as_csv:
        print(found.to_csv(), end="")
    else:
        show(found, as_json)
    if found.missing:
        raise typer.Exit(_INTERRUPTED)
    if crashed := next((row for row in found.runs if row.crashed), None):
        raise SystemFailure(f"at a point of the sweep, {crashed.message}")
    if all(row.verdict == "error" for row in found.runs):
        print(found.runs[0].message, file=sys.stderr)
        raise typer.Exit(BAD_INPUT)
