"""`aiesim schema`."""

import json
from typing import Annotated

import typer


def command(
    overlay: Annotated[bool, typer.Option("--overlay", help="For overlays, in which entries may be partial.")] = False,
) -> None:
    """Print the JSON Schema of a scenario file, for editors."""
    from aiesim.api.schema import schema

    typer.echo(json.dumps(schema(overlay), indent=2))
