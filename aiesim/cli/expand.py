"""`aiesim expand`."""

from pathlib import Path
from typing import Annotated

import typer

from aiesim.cli.options import Force


def command(
    scenario: Annotated[str, typer.Argument(help="A scenario file, or a bundled name such as fft128_4d.")],
    overlays: Annotated[list[str] | None, typer.Argument(help="Files laid over the scenario, in order.")] = None,
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="A.B=V", help="Change one value, after the overlays.")
    ] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Write to this file instead.")] = None,
    force: Force = False,
) -> None:
    """Print the plain graph, as a scenario that runs."""
    from aiesim.api.expand import expand

    text = expand(scenario, overlays or (), settings or (), output, force=force)
    if output is None:
        typer.echo(text.encode(), nl=False)  # UTF-8 whatever the console's encoding, since it is redirected to a file
