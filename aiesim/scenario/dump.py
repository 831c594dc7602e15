"""A scenario -> compact YAML that loads back equal."""

import os
from pathlib import Path
from typing import Any

from aiesim.errors import InputError
from aiesim.formats.yaml.write import to_text
from aiesim.scenario.model import GRAPH_SECTIONS, Scenario

_SECTIONS = (*GRAPH_SECTIONS, "imported_from")


def to_yaml(scenario: Scenario, relative_to: Path | None = None) -> str:
    return to_text(to_tree(scenario, relative_to), block=_SECTIONS)


def to_tree(scenario: Scenario, relative_to: Path | None = None) -> dict[str, Any]:
    """The plain graph, without defaults. Files are named relative to the folder `relative_to`, or else in full."""
    for name, kernel in scenario.kernels.items():
        if callable(kernel.function):
            cause = f"kernel {name} runs a Python function, which YAML cannot hold."
            raise InputError(cause, "Set its function to copy or fft.", scenario.where("kernels", name, "function"))
    tree: dict[str, Any] = {"format": scenario.format} | scenario.model_dump(by_alias=True, exclude_defaults=True)
    for section in _SECTIONS:
        entries = tree.get(section, ())
        for entry in entries.values() if isinstance(entries, dict) else entries:
            _tidy(entry, relative_to)
    return tree


def _tidy(entry: dict[str, Any], relative_to: Path | None) -> None:
    for key in ("read", "write"):
        if len(entry.get(key, ())) == 1:
            entry[key] = entry[key][0]
    if "file" in entry:
        path = os.path.relpath(entry["file"], relative_to.resolve()) if relative_to else entry["file"]
        entry["file"] = Path(path).as_posix()
    for key in ("bandwidth", "latency", "declared_at"):  # inherited, so first in the model, but least to the point
        if key in entry:
            entry[key] = entry.pop(key)
