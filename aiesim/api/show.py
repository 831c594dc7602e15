"""Shows a data file as tiles."""

import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from aiesim.device.dtypes import DTYPES
from aiesim.errors import InputError
from aiesim.formats.plio.read import read_plio
from aiesim.formats.yaml.tree import shown
from aiesim.formats.yaml.validation import validate
from aiesim.report.show import tile_lines
from aiesim.scenario.fields import DTypeName

_USAGE = "Give a size for each dimension, columns first, and then a tile's number, a first and a last, or '*'."


def show_tiles(
    path: Path | str, mode: str, arguments: Sequence[int | str], dtype: str | None = None, hex: bool = False
) -> Iterator[str]:
    """The lines that show a PLIO data file as tiles. `mode` and `arguments` are those of AMD's GetTiles.py."""
    if not (parts := re.fullmatch(r"([1-4])[dD]([oO]?)", mode)):
        raise InputError(f"unknown mode {shown(mode)}.", "Use 1D, 2D, 3D or 4D; add o or O to shorten long rows.")
    rank, words = int(parts[1]), [str(each) for each in arguments]
    if words[rank:] == ["*"]:
        words.pop()
    if not rank <= len(words) <= rank + 2:
        raise InputError(f"{mode} takes {rank} to {rank + 2} numbers, not {len(words)}.", f"{_USAGE} Quote the *.")
    for index, word in enumerate(words):
        if not re.fullmatch(r"[0-9]{1,15}", word) or (index < rank and not int(word)):
            raise InputError(f"{shown(word)} is not {'a size' if index < rank else 'the number of a tile'}.", _USAGE)
    sizes, chosen = tuple(map(int, words[:rank])), list(map(int, words[rank:]))
    if chosen != sorted(chosen):
        raise InputError(f"the last tile, {chosen[1]}, comes before the first, {chosen[0]}.", "Swap them.")
    tiles = range(chosen[0], chosen[-1] + 1) if chosen else range(sys.maxsize)
    return tile_lines(_samples(Path(path), dtype, hex), sizes, tiles, parts[2])


def _samples(path: Path, dtype: str | None, hex: bool) -> NDArray[Any]:
    if dtype:
        known = DTYPES[validate(DTypeName, dtype, prefix=["dtype"])]
        return read_plio(path, known, None, hex).values.reshape(-1, known.components)
    if hex:
        raise InputError("hexadecimal values have no meaning without their type.", "Give --dtype.")
    try:
        data = read_plio(path, DTYPES["int64"], None, guessed=True)
    except InputError:
        data = read_plio(path, DTYPES["float"], None, guessed=True)
    return data.values.reshape(-1, 1)
