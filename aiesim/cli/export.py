"""`aiesim export`."""

from pathlib import Path
from typing import Annotated

import typer

from aiesim.cli.options import Force, OverlayFiles, ScenarioName, SetValues
from aiesim.phrases import listed


def command(
    scenario: ScenarioName,
    output: Annotated[Path, typer.Option("-o", "--output", metavar="FILE", help="The header to write.")],
    overlays: OverlayFiles = None,
    settings: SetValues = None,
    force: Force = False,
) -> None:
    """Write a scenario as an ADF graph header, with aiesim's placement, ready for your kernels.

    What C++ cannot hold goes in an overlay beside the header. The header has been checked against aiesim import only,
    not against Vitis.
    """
    from aiesim.api.export import export_graph

    exported = export_graph(scenario, output, overlays or (), set=settings or (), force=force)
    print(f"Wrote {output}, with the class {exported.graph}. What C++ cannot hold belongs in {exported.overlay}.")
    if exported.files:
        print(f"For AMD's simulators: {listed(exported.files, 2)}.")
    for warning in exported.warnings:
        print(warning)
