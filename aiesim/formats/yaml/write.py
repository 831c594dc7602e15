"""Values -> compact YAML that loads back equal."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from pydantic import BaseModel

from aiesim.formats.yaml.parse import scalar

_WIDTH = 120
_PER_LINE = 16  # of a long list of numbers
_PLAIN = re.compile(r"(\w|-\w|\.*/)[\w./+-]*( [\w./+-]+)*")
_OLD_BOOLEANS = ("y", "n", "yes", "no", "on", "off")  # for other tools, which may read YAML 1.1


def to_text(tree: Mapping[str, Any], block: Collection[str] = ()) -> str:
    """A document. Each entry is on one line where that fits, except that those in `block` have a line for each item."""
    lines: list[str] = []
    for key, value in tree.items():
        lead = f"{flow(key)}:"
        lines += [lead, *_block(value, "  ")] if key in block and value else _entry(lead, value, "")
    return "".join(f"{line}\n" for line in lines)


def flow(value: Any) -> str:
    """A value on one line. A dollar is doubled, since a scenario would take it for a parameter."""
    if isinstance(value, BaseModel):
        return flow(value.model_dump(by_alias=True, exclude_defaults=True))
    if isinstance(value, Mapping):
        keys = (key if key in ("n", "y") else flow(key) for key in value)  # usual names of axes, clearer unquoted
        return "{" + ", ".join(f"{key}: {flow(item)}" for key, item in zip(keys, value.values(), strict=True)) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(flow, value))}]"
    if not isinstance(value, str):
        return "null" if value is None else str(value).lower()
    if _PLAIN.fullmatch(value) and scalar(value) == value and value.lower() not in _OLD_BOOLEANS:
        return value
    text = value.replace("\\", "\\\\").replace('"', '\\"').replace("$", "$$")
    return '"' + "".join(char if char.isprintable() else f"\\U{ord(char):08x}" for char in text) + '"'


def flow_patterns(patterns: Sequence[BaseModel]) -> str:
    """The value of a `read` or `write`, where one pattern needs no list."""
    return flow(patterns[0] if len(patterns) == 1 else patterns)


def _block(value: Any, indent: str) -> Iterator[str]:
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield from _entry(f"{flow(key)}:", item, indent)
    else:
        for item in value:
            yield from _entry("-", item, indent)


def _entry(lead: str, value: Any, indent: str) -> Iterator[str]:
    line = f"{indent}{lead} {flow(value)}"
    if len(line) <= _WIDTH or not value or not isinstance(value, Mapping | list | tuple):
        yield line
    elif not isinstance(value, Mapping) and not isinstance(value[0], Mapping | BaseModel):
        yield f"{indent}{lead} ["
        yield from (f"{indent}  {flow(value[at : at + _PER_LINE])[1:-1]}," for at in range(0, len(value), _PER_LINE))
        yield f"{indent}  ]"
    elif lead == "-":
        first, *rest = _block(value, f"{indent}  ")
        yield from (f"{indent}- {first.lstrip()}", *rest)
    else:
        yield from (f"{indent}{lead}", *_block(value, f"{indent}  "))
