"""Exporting a scenario with the placement that its verdict rests on."""

from collections.abc import Sequence
from pathlib import Path

from aiesim.diagnose.placement import as_placed
from aiesim.frontends.adf.exporting import Exported, write_graph
from aiesim.scenario.load import Overlay, Settings, load
from aiesim.scenario.model import Scenario


def export_graph(
    scenario: Overlay | Scenario,
    output: str | Path,
    overlays: Sequence[Overlay] = (),
    *,
    set: Settings = (),
    force: bool = False,
) -> Exported:
    """Writes a scenario as an ADF graph header, and the rest of it as an overlay beside that, unless there is one."""
    return write_graph(load(scenario, overlays, set), Path(output), force, as_placed)
