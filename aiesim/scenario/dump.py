"""A scenario -> compact YAML that loads back equal."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from aiesim.errors import InputError
from aiesim.formats.yaml.parse import scalar
from aiesim.scenario.model import GRAPH_SECTIONS, Scenario

_WIDTH = 120
_PLAIN = re.compile(r"(\w|-\w|\.*/)[\w./+-]*( [\w./+-]+)*")
_OLD_BOOLEANS = ("y", "n", "yes", "no", "on", "off")  # for other tools, which may read YAML 1.1


def to_yaml(scenario: Scenario, relative_to: Path | None = None) -> str:
    """The plain graph, without defaults. Files are named relative to the folder `relative_to`, or else in full."""
    for name, kernel in scenario.kernels.items():
        if callable(kernel.function):
            cause = f"kernel {name} runs a Python function, which YAML cannot hold."
            raise InputError(cause, "Set its function to copy or fft.", scenario.where("kernels", name, "function"))
    tree: dict[str, Any] = {"format": scenario.format} | scenario.model_dump(by_alias=True, exclude_defaults=True)
    for section in GRAPH_SECTIONS:
        entries = tree.get(section, ())
        for entry in entries.values() if isinstance(entries, dict) else entries:
            _tidy(entry, relative_to)
    lines: list[str] = []
    for key, value in tree.items():
        lines += [f"{key}:", *_block(value, "  ")] if key in GRAPH_SECTIONS else _entry(f"{key}:", value, "")
    return "\n".join(lines) + "\n"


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


def _block(value: Any, indent: str) -> Iterator[str]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _entry(f"{_flow(key)}:", item, indent)
    else:
        for item in value:
            yield from _entry("-", item, indent)


def _entry(lead: str, value: Any, indent: str) -> Iterator[str]:
    """On one line where that fits."""
    line = f"{indent}{lead} {_flow(value)}"
    if len(line) <= _WIDTH or not value or not isinstance(value, dict | tuple):
        yield line
    elif isinstance(value, tuple) and not isinstance(value[0], dict):
        yield f"{indent}{lead} ["
        yield from (f"{indent}  {_flow(value[at : at + 16])[1:-1]}," for at in range(0, len(value), 16))
        yield f"{indent}  ]"
    elif lead == "-":
        first, *rest = _block(value, f"{indent}  ")
        yield from (f"{indent}- {first.lstrip()}", *rest)
    else:
        yield from (f"{indent}{lead}", *_block(value, f"{indent}  "))


def _flow(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_flow(key)}: {_flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, tuple):
        return f"[{', '.join(map(_flow, value))}]"
    if not isinstance(value, str):
        return repr(value).lower()
    if _PLAIN.fullmatch(value) and scalar(value) == value and value.lower() not in _OLD_BOOLEANS:
        return value
    text = value.replace("\\", "\\\\").replace('"', '\\"').replace("$", "$$")
    return '"' + "".join(char if char.isprintable() else f"\\U{ord(char):08x}" for char in text) + '"'
