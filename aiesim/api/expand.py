"""A scenario as the plain graph that is simulated."""

from collections.abc import Sequence
from pathlib import Path

from aiesim.errors import InputError
from aiesim.formats.files import replacing
from aiesim.scenario.dump import to_yaml
from aiesim.scenario.load import Overlay, Settings, load
from aiesim.scenario.model import Scenario


def expand(
    scenario: Overlay | Scenario, overlays: Sequence[Overlay] = (), set: Settings = (), output: str | Path | None = None
) -> str:
    """YAML with short forms, parameters and overlays worked out.

    With `output` it is also written to that file, and names data files relative to it.
    """
    if output is None:
        return to_yaml(load(scenario, overlays, set))
    path = Path(output)
    if any(isinstance(each, str | Path) and Path(each).resolve() == path.resolve() for each in (scenario, *overlays)):
        raise InputError(f"{path} is an input, and its short forms and comments would be lost.", "Choose another path.")
    text = to_yaml(load(scenario, overlays, set), path.parent)
    with replacing(path) as file:
        file.write(text)
    return text
