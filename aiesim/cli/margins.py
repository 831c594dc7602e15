"""`aiesim margins`."""

import typer

from aiesim.cli.options import AsJson, OverlayFiles, ScenarioName, SetValues
from aiesim.cli.printing import show


def command(
    scenario: ScenarioName,
    overlays: OverlayFiles = None,
    settings: SetValues = None,
    as_json: AsJson = False,
) -> None:
    """Find the most cycles that each kernel may take, and the lowest array clock."""
    from aiesim.cli.progress import showing_progress
    from aiesim.explore.margins.margins import margins

    with showing_progress() as progress:
        found = margins(scenario, overlays or (), set=settings or (), progress=progress)
    show(found, as_json)
    raise typer.Exit(0 if found.ok else 1)
