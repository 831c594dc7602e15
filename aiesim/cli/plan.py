"""`aiesim plan`."""

from pathlib import Path
from typing import Annotated

import typer

from aiesim.cli.options import AsJson, Force, SetValues
from aiesim.cli.printing import show


def command(
    file: Annotated[str, typer.Argument(help="A requirement, or a bundled name such as requirements/fft128.")],
    overlays: Annotated[list[str] | None, typer.Argument(help="Files that change the requirement, in order.")] = None,
    out: Annotated[Path | None, typer.Option("-o", "--out", metavar="F", help="Write the winner, a scenario.")] = None,
    settings: SetValues = None,
    min_margin: Annotated[str, typer.Option(metavar="M", help="The least margin to accept: 2% or 0.02.")] = "2%",
    strict: Annotated[bool, typer.Option("--strict", help="Pass over designs with warnings.")] = False,
    as_json: AsJson = False,
    force: Force = False,
) -> None:
    """Complete an interleave block with the cheapest choices that pass."""
    from aiesim.cli.progress import showing_progress
    from aiesim.explore.planning.plan import plan

    with showing_progress() as progress:
        found = plan(
            file,
            overlays or (),
            set=settings or (),
            min_margin=min_margin,
            strict=strict,
            out=out,
            force=force,
            progress=progress,
        )
    show(found, as_json)
    if out and found.ok and not as_json:
        print(f"\nWrote {out}.")
    raise typer.Exit(0 if found.ok else 1)
