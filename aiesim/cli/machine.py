"""`aiesim machine`."""

import typer

from aiesim.cli.options import AsJson, DesignName, OverlayFiles, SetValues
from aiesim.cli.printing import print_json


def command(
    scenario: DesignName,
    overlays: OverlayFiles = None,
    settings: SetValues = None,
    as_json: AsJson = False,
) -> None:
    """Print the machine program: tiles, buffers, locks, BDs and routes."""
    from aiesim.api.machine import machine_program

    program = machine_program(scenario, overlays or (), set=settings or ())
    if as_json:
        print_json(program.to_dict())
    else:
        print(program, end="")
    raise typer.Exit(0 if program.ok else 1)
