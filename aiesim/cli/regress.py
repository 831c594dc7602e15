"""`aiesim regress`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from aiesim.cli.failures import BAD_INPUT, FAILED
from aiesim.cli.options import AsJson, Force, Jobs
from aiesim.cli.printing import show


def command(
    folder: Annotated[Path, typer.Argument(help="Scenarios, each with its NAME.baseline.json.")],
    update: Annotated[bool, typer.Option("--update", help="Store the new figures as the baselines.")] = False,
    strict: Annotated[bool, typer.Option("--strict", help="Make improvements fail too.")] = False,
    junit: Annotated[Path | None, typer.Option(metavar="F", help="Write a JUnit XML report.")] = None,
    jobs: Jobs = None,
    as_json: AsJson = False,
    force: Force = False,
) -> None:
    """Compare a folder of scenarios with their stored baselines."""
    from aiesim.cli.progress import showing_progress
    from aiesim.explore.regression.regress import regress

    with showing_progress() as progress:
        found = regress(folder, update=update, strict=strict, junit=junit, jobs=jobs, force=force, progress=progress)
    show(found, as_json)
    if errors := [case for case in found.cases if case.status == "error"]:
        worst = max(errors, key=lambda case: case.crashed)
        print(worst.message, file=sys.stderr)
        raise typer.Exit(FAILED if worst.crashed else BAD_INPUT)
    raise typer.Exit(0 if found.ok else 1)
