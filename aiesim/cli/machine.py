"""`aiesim machine`."""

import json
from typing import Annotated

import typer


def command(
    scenario: Annotated[str, typer.Argument(help="A YAML file, or a bundled name such as fft128_4d.")],
    overlays: Annotated[list[str] | None, typer.Argument(help="Files that change the scenario, in order.")] = None,
    set_: Annotated[list[str] | None, typer.Option("--set", metavar="A.B=V", help="Change one value.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object, and nothing else.")] = False,
) -> None:
    """Print the machine program: tiles, buffers, locks, BDs and routes."""
    from aiesim.api.machine import machine_program

    program = machine_program(scenario, overlays or (), set=set_ or ())
    typer.echo(json.dumps(program.to_dict(), indent=2) if as_json else str(program).rstrip("\n"))
    raise typer.Exit(0 if program.ok else 1)
