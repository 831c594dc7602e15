"""`aiesim schema`."""

from typing import Annotated

import typer

from aiesim.cli.printing import print_json


def command(
    overlay: Annotated[bool, typer.Option("--overlay", help="For overlays, in which entries may be partial.")] = False,
) -> None:
    """Print the JSON Schema of a scenario file, for editors."""
    from aiesim.api.schema import schema

    print_json(schema(overlay))
