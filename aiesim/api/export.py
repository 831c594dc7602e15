"""Exporting a scenario with the placement that its verdict rests on."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from aiesim.diagnose.placement import as_placed
from aiesim.engine.values.signals import Signal
from aiesim.frontends.adf.exporting import Exported, write_graph
from aiesim.machine.interface import Endpoint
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
    """Writes a scenario as an ADF graph header, and the rest of it as an overlay beside that, unless there is one.

    A program with main() goes beside them, and a data file for each PLIO source that has none.
    """
    return write_graph(load(scenario, overlays, set), Path(output), force, as_placed, _stimulus)


def _stimulus(source: Endpoint, words: int) -> NDArray[np.uint32]:
    return Signal(source).next_words(words)
