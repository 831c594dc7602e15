"""The input of `aiesim tiling`: the patterns of one port, in YAML or JSON, or pasted from C++, MLIR or Python."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from aiesim.access.spellings import Pattern, Record, Shape
from aiesim.device.dtypes import DTYPES, DType
from aiesim.errors import InputError
from aiesim.formats.arithmetic import evaluate, evaluate_c
from aiesim.formats.cpp.names import CPP_SUFFIXES
from aiesim.formats.pasted.patterns import pasted_tree
from aiesim.formats.yaml.tree import Map, Seq, locate
from aiesim.formats.yaml.validation import validate

MAX_BYTES = 1 << 20
MAX_PATTERNS = 256
_LIST_KEYS = ("tiling", "tilings", "pattern", "patterns", "read", "write")
_CPP = re.compile(r"\.\s*(?:buffer|tiling)_dimension\s*[={]|\b(?:tiling|buffer_descriptor)\s*\(|\btiling_parameters\b")
_MLIR = re.compile(r"\[\s*<|\baiex?\.\w+\s*[(@]|%\w+\s*\[|\(\s*%\w|\d\]\s*\[\s*\d[\d,\s]*\]\s*\[")
_PYTHON = re.compile(r"\b(?:sizes|strides|dim(?:s|ensions)\w*)\s*=|\b(?:Tensor\w+|object_fifo)[(.]|\A\s*\[\s*\(")


class PortSettings(Record):
    """What a file may say about its port. Arguments win over these."""

    dtype: str | None = None
    tile: str | None = None
    direction: str | None = None
    device: str | None = None
    shape: Shape | None = None
    """The buffer's own shape, dimension 0 first."""


@dataclass(frozen=True)
class PatternFile:
    patterns: tuple[Pattern, ...]
    settings: PortSettings
    where: str = ""
    """`file:line` of the first pattern."""
    places: dict[str, str] = field(default_factory=dict)
    """`file:line` of each setting."""
    notes: tuple[str, ...] = ()
    """How pasted text was read, where that is not plain."""


def parse_patterns(
    text: str, filename: str, defines: Mapping[str, str], dtype: DType = DTYPES["int32"], direction: str | None = None
) -> PatternFile:
    """`dtype` is that of a buffer_descriptor's samples. `direction` chooses an end of an objectFIFO."""
    if len(text) > MAX_BYTES:
        raise InputError(f"the text is larger than the limit of {MAX_BYTES:,} bytes.", "Make it smaller.", filename)
    code, name = re.sub(r"#.*", "", text), filename.lower()
    if name.endswith(CPP_SUFFIXES) or _CPP.search(code):
        from aiesim.formats.cpp.tiling import parse_cpp

        return to_patterns(parse_cpp(text, filename, defines, dtype), filename)
    is_mlir = name.endswith(".mlir") or (not name.endswith(".py") and bool(_MLIR.search(code)))
    if is_mlir or name.endswith(".py") or _PYTHON.search(code):
        if is_mlir:
            from aiesim.formats.pasted.mlir import mlir_patterns as find_patterns
        else:
            from aiesim.formats.pasted.python import python_patterns as find_patterns
        pasted, notes = pasted_tree(find_patterns(text, filename, defines), direction)
        return replace(to_patterns(pasted, filename), notes=notes)
    from aiesim.formats.yaml.parse import parse_yaml

    tree = parse_yaml(text, filename)
    return to_patterns(_with_macros(tree, defines, filename) if defines else tree, filename)


def _with_macros(tree: Any, defines: Mapping[str, str], where: str) -> Any:
    """Works out each value that uses a macro: N, N / 2, or as in a scenario, $N and $(N / 2)."""
    if isinstance(tree, Seq):
        return Seq(tree.where, ((_with_macros(item, defines, place), place) for item, place in tree.entries()))
    if isinstance(tree, Map):
        entries = tree.copy()
        entries.update({key: _with_macros(value, defines, tree.places[key]) for key, value in tree.items()})
        return entries
    if not isinstance(tree, str) or "->" in tree or not (used := defines.keys() & re.findall(r"\w+", tree)):
        return tree
    if (text := tree.replace("$", "")) in defines and defines[text].isidentifier():
        return defines[text]
    value = evaluate(text, {name: evaluate_c(defines[name], {}, f"-D {name}") for name in used}, where)
    return value if isinstance(value, int) else float(value)


def to_patterns(tree: Any, filename: str = "") -> PatternFile:
    """From a pattern, a list of them, or either of them under a key; a mapping may also hold the port's settings."""
    keys = [key for key in _LIST_KEYS if isinstance(tree, dict) and key in tree]
    if len(keys) > 1:
        cause = f"'{keys[0]}' and '{keys[1]}' are both given, but this describes one port."
        raise InputError(cause, "Keep one; it may be a list.", locate(tree, keys[1]) or filename)
    listed, given = tree, Map()
    if isinstance(tree, dict):
        listed = tree.copy()
        for key in [key for key in tree if key not in keys and (keys or key in PortSettings.model_fields)]:
            given.put(key, listed.pop(key), locate(tree, key))
        listed = listed[keys[0]] if keys else listed
    if keys in (["read"], ["write"]) and given.setdefault("direction", keys[0]) != keys[0]:
        cause = f"direction contradicts the key '{keys[0]}'."
        raise InputError(cause, "Remove direction.", locate(tree, "direction") or filename)
    settings = validate(PortSettings, given, filename)
    where = locate(tree, *keys, 0) or filename
    if not isinstance(listed, dict | list | tuple | Record) or listed in ([], (), {}):
        fix = "Write one, such as {buffer_dimension: [8, 8], tiling_dimension: [4, 4]}, or paste it from your program."
        raise InputError("there is no pattern here.", fix, where)
    patterns: tuple[Pattern, ...]
    if not isinstance(listed, list | tuple):
        patterns = (validate(Pattern, listed, where, keys),)
    elif len(listed) > MAX_PATTERNS:
        raise InputError(f"the list has more than the limit of {MAX_PATTERNS:,} patterns.", "Shorten it.", where)
    else:
        patterns = validate(tuple[Pattern, ...], listed, where, keys or ["patterns"])
    return PatternFile(patterns, settings, where, given.places)
