"""`aiesim expand`."""

from pathlib import Path
from typing import Annotated

import typer

from aiesim.cli.options import Force, OverlayFiles, ScenarioName, SetValues


def command(
    scenario: ScenarioName,
    overlays: OverlayFiles = None,
    settings: SetValues = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Write to this file instead.")] = None,
    force: Force = False,
) -> None:
    """Print the plain graph, as a scenario that runs."""
    from aiesim.api.expand import expand

    text = expand(scenario, overlays or (), settings or (), output, force=force)
    if output is None:
        typer.echo(text.encode(), nl=False)  # UTF-8 whatever the console's encoding, since it is redirected to a file
