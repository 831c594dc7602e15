"""`aiesim machine`."""

import json

import typer

from aiesim.cli.options import AsJson, DesignName, OverlayFiles, SetValues


def command(
    scenario: DesignName,
    overlays: OverlayFiles = None,
    settings: SetValues = None,
    as_json: AsJson = False,
) -> None:
    """Print the machine program: tiles, buffers, locks, BDs and routes."""
    from aiesim.api.machine import machine_program

    program = machine_program(scenario, overlays or (), set=settings or ())
    typer.echo(json.dumps(program.to_dict(), indent=2) if as_json else str(program).rstrip("\n"))
    raise typer.Exit(0 if program.ok else 1)
