"""A scenario as the plain graph that is simulated."""

from collections.abc import Sequence
from pathlib import Path

from aiesim.formats.outputs import OutputGuard
from aiesim.scenario.dump import to_yaml
from aiesim.scenario.load import Overlay, Settings, load
from aiesim.scenario.model import Scenario


def expand(
    scenario: Overlay | Scenario,
    overlays: Sequence[Overlay] = (),
    set: Settings = (),
    output: str | Path | None = None,
    *,
    force: bool = False,
) -> str:
    """YAML with short forms, parameters and overlays worked out.

    With `output` it is also written to that file, and names data files relative to it.
    """
    loaded = load(scenario, overlays, set)
    if output is None:
        return to_yaml(loaded)
    file = OutputGuard(loaded.files, force).claim(output, "yaml")
    text = to_yaml(loaded, file.path.parent)
    file.write(text)
    return text
