"""Explains, compares and draws the access patterns of one port, without a scenario."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from aiesim.access.explanation import Comparison, Explanation, compare, explain, implied_shape
from aiesim.access.legality import Port
from aiesim.access.order import element_order
from aiesim.access.spellings import Pattern, Shape
from aiesim.device.catalog import DEFAULT_DEVICE, load_device
from aiesim.device.dtypes import DTYPES
from aiesim.errors import InputError, suggest
from aiesim.formats.files import read_text
from aiesim.formats.outputs import OutputGuard
from aiesim.formats.pattern_file import MAX_BYTES, PatternFile, parse_patterns, to_patterns
from aiesim.formats.yaml.tree import shown
from aiesim.formats.yaml.validation import validate
from aiesim.scenario.fields import DTypeName

T = TypeVar("T")
PatternSource = Path | str | Pattern | Mapping[str, Any] | Sequence[Pattern | Mapping[str, Any]]
"""A file's path, such a file's text (which has a brace, a list or a line break), or patterns as objects or dicts."""


@contextmanager
def _at(where: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise error.at(error.where or where) from None


def _path(source: PatternSource) -> Path | None:
    is_path = isinstance(source, Path) or (
        isinstance(source, str) and not re.search(r"[\n{<]|=\s*[\[(]|\[[^\]]*,", source)
    )
    return Path(str(source)) if is_path else None


def _read(
    source: PatternSource, defines: Mapping[str, str | int] | None, dtype: str = "int32", write: bool | None = None
) -> PatternFile:
    macros = {name: str(value) for name, value in (defines or {}).items()}
    if not isinstance(source, Path | str):
        return to_patterns(source)
    direction = None if write is None else "write" if write else "read"
    if not _path(source):
        return parse_patterns(str(source), "<input>", macros, DTYPES[dtype], direction)
    return parse_patterns(read_text(Path(source), MAX_BYTES), str(source), macros, DTYPES[dtype], direction)


def _shape(file: PatternFile, shape: Sequence[int] | None) -> tuple[int, ...]:
    """Empty if none is stated."""
    given: tuple[int, ...] = validate(Shape, tuple(shape or ()), prefix=["shape"])
    return given or file.settings.shape or ()


def tiling_order(
    source: PatternSource, shape: Sequence[int] | None = None, defines: Mapping[str, str | int] | None = None
) -> NDArray[np.int64]:
    """Flat element indices in stream order, -1 for padding, whether or not the hardware can do it."""
    file = _read(source, defines)
    buffer, write = _shape(file, shape), file.settings.direction == "write"
    with _at(file.where):
        return element_order(file.patterns, buffer or implied_shape(file.patterns, write), write)


def explain_tiling(
    source: PatternSource,
    *,
    dtype: str | None = None,
    tile: str | None = None,
    write: bool | None = None,
    device: str | None = None,
    shape: Sequence[int] | None = None,
    defines: Mapping[str, str | int] | None = None,
) -> Explanation:
    """Arguments win over the source's own settings. The defaults are an int32 read on an xcve2802 memory tile."""
    dtype = dtype and validate(DTypeName, dtype, prefix=["dtype"])
    file = _read(source, defines, dtype or "int32", write)
    if not dtype and file.settings.dtype:
        dtype = validate(DTypeName, file.settings.dtype, file.places.get("dtype", ""), ["dtype"])

    def choice(key: str, argument: str | None, default: str, options: Mapping[str, T]) -> T:
        name = argument or getattr(file.settings, key) or default
        if name not in options:
            where = "" if argument else file.places.get(key, "")
            raise InputError(f"unknown {key} {shown(name)}.", suggest(name[:100], options), where)
        return options[name]

    with _at("" if device else file.places.get("device", "")):
        target = load_device(device or file.settings.device or DEFAULT_DEVICE)
    dma = choice("tile", tile, "memory", {dma.tile: dma for dma in (target.memory, target.compute, target.shim)})
    writes = choice("direction", None, "read", {"read": False, "write": True}) if write is None else write
    name = "the write" if writes else "the read"
    port = Port(name, _shape(file, shape), choice("dtype", dtype, "int32", DTYPES), dma, writes)
    with _at(file.where):
        return replace(explain(file.patterns, port, target, file.where), notes=file.notes, file=_path(source))


def compare_tilings(first: PatternSource, second: PatternSource, **settings: Any) -> Comparison:
    """Whether two sources give the same flat indices in the same order. `settings` are those of `explain_tiling`."""
    return compare(explain_tiling(first, **settings), explain_tiling(second, **settings))


def draw_tiling(
    explanation: Explanation, path: str | Path, *, inputs: Sequence[str | Path] = (), force: bool = False
) -> None:
    """Writes the order of access as an SVG picture of the buffer. It never replaces the pattern's file or `inputs`."""
    from aiesim.report.tiling.picture import picture

    if Path(path).suffix.lower() != ".svg":
        raise InputError(f"cannot write the picture to {path}: it is drawn as SVG.", "End the name in .svg.")
    OutputGuard(filter(None, [explanation.file, *inputs]), force).claim(path, "xml").write(picture(explanation))
