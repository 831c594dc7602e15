"""`aiesim margins`."""

from typing import Annotated

import typer


def command(
    scenario: Annotated[str, typer.Argument(help="A YAML file, or a bundled name such as fft128_4d.")],
    overlays: Annotated[list[str] | None, typer.Argument(help="Files that change the scenario, in order.")] = None,
    set_: Annotated[list[str] | None, typer.Option("--set", metavar="A.B=V", help="Change one value.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object, and nothing else.")] = False,
) -> None:
    """Find the most cycles that each kernel may take, and the lowest array clock."""
    from aiesim.cli.printing import show
    from aiesim.cli.progress import showing_progress
    from aiesim.explore.margins.margins import margins

    with showing_progress() as progress:
        found = margins(scenario, overlays or (), set=set_ or (), progress=progress)
    show(found, as_json)
    raise typer.Exit(0 if found.ok else 1)
