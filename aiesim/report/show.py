"""A data file's numbers, cut into tiles and laid out as AMD's GetTiles.py does."""

from collections.abc import Iterator
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

SHORTENED = {"o": (50, 20), "O": (30, 10)}  # a mode's suffix: rows longer than this keep that many at each end
_NAMES = ("columns", "rows", "layers", "images")


def tile_lines(samples: NDArray[Any], sizes: tuple[int, ...], tiles: range, suffix: str) -> Iterator[str]:
    """`samples` has a row of components for each sample."""
    volume = prod(sizes)
    count = -(-len(samples) // volume)
    yield f"{len(sizes)}D tiles: " + ", ".join(f"{name} = {size}" for name, size in zip(_NAMES, sizes, strict=False))
    if tiles.start >= count:
        yield f"The file ends before tile {tiles.start}: it has {len(samples)} values, and a tile takes {volume}."
    for number in range(tiles.start, min(tiles.stop, count)):
        texts = _texts(samples[number * volume : (number + 1) * volume])
        yield f"Tile: {number}" + (f" (only {len(texts)} of {volume} values)" if len(texts) < volume else "")
        rows = [_row(texts[start : start + sizes[0]], suffix) for start in range(0, len(texts), sizes[0])]
        yield from _side_by_side(rows, *sizes[1:3]) if len(sizes) == 4 else _in_turn(rows, sizes)


def _texts(samples: NDArray[Any]) -> list[str]:
    if samples.dtype.kind in "iu":
        texts = list(map(str, samples.ravel().tolist()))
    else:
        texts = list(map(str, samples.ravel().astype(np.float32)))
    if samples.shape[1] == 2:
        texts = [f"{re}{'' if im[0] == '-' else '+'}{im}j" for re, im in zip(texts[::2], texts[1::2], strict=True)]
    width = max(map(len, texts))
    return [text.rjust(width) for text in texts]


def _row(texts: list[str], suffix: str) -> str:
    longest, kept = SHORTENED.get(suffix, (len(texts), 0))
    return " ".join([*texts[:kept], "...", *texts[-kept:]] if len(texts) > longest else texts)


def _in_turn(rows: list[str], sizes: tuple[int, ...]) -> Iterator[str]:
    if len(sizes) < 3:
        yield from rows
    else:
        for layer, start in enumerate(range(0, len(rows), sizes[1])):
            indent = "\t" * (layer % 16)  # starts again, so that the output grows no faster than the data
            yield from (indent + line for line in (f"Layer = {layer}", *rows[start : start + sizes[1]]))
    yield "-" * 40


def _side_by_side(rows: list[str], height: int, layers: int) -> Iterator[str]:
    """A paragraph for each image, whose lines hold one row of every layer."""
    for start in range(0, len(rows), height * layers):
        image = rows[start : start + height * layers]
        yield from ("    ".join(image[row::height]) for row in range(min(height, len(image))))
        yield ""
