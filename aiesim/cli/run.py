"""`aiesim run`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from aiesim.cli.options import AsJson, DesignName, Force, OverlayFiles, SetValues, Strict
from aiesim.cli.printing import open_console, print_json


def command(
    scenario: DesignName,
    overlays: OverlayFiles = None,
    settings: SetValues = None,
    iterations: Annotated[int | None, typer.Option(help="Iterations that the figures and files cover.")] = None,
    full: Annotated[bool, typer.Option("--full", help="Simulate every cycle of every lane.")] = False,
    strict: Strict = False,
    nominal: Annotated[bool, typer.Option("--nominal", help="Judge one run, under the stated values alone.")] = False,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Write DIR/<sink>.txt as aiesimulator would.")] = None,
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a report for a browser.")] = None,
    trace: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a trace for Perfetto.")] = None,
    vcd: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a trace for GTKWave.")] = None,
    fix: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the first fix as an overlay.")] = None,
    as_json: AsJson = False,
    force: Force = False,
) -> None:
    """Simulate a design: do the samples arrive in order, and does every instance hold its rate?"""
    from aiesim.api.run import run
    from aiesim.cli.progress import showing_progress

    with showing_progress() as progress:
        result = run(
            scenario, overlays or (), set=settings or (), iterations=iterations, full=full, strict=strict, out=out,
            nominal=nominal, html=html, perfetto=trace, vcd=vcd, fix=fix, force=force, progress=progress,
        )  # fmt: skip
    if as_json:
        print_json(result.to_dict())
    else:
        from aiesim.report.terminal import print_result
        from aiesim.report.timeline.coverage import coverage

        with open_console() as console:  # in one write, so that `| head` is no failure
            print_result(result, console)
        if reports := [str(path) for path in (html, trace, vcd) if path]:
            print(f"\nWrote {', '.join(reports)}. {coverage(result)}")
        if fix and result.fixes:
            print(f"\nWrote {fix}. Give it after the scenario.")
    if fix and not result.fixes:
        why = "the design passes as it is" if result.ok else "no change that aiesim tried makes the whole design pass"
        print(f"\nThere is no fix to write to {fix}: {why}.", file=sys.stderr if as_json else sys.stdout)
    raise typer.Exit(0 if result.ok else 1)
