"""Finds a shared buffer an address in its tile, or across the border with a neighbour."""

from collections.abc import Mapping
from typing import NamedTuple

from aiesim.device.dtypes import WORD_BYTES
from aiesim.mapping.program import Memory
from aiesim.scenario.model import Buffer

ALIGNMENT = 64  # words: 256 bytes, the period of the bank interleave

Span = tuple[int, int]
Around = dict[int, dict[Memory, Span]]  # what a tile (0) and those west (-1) and east (1) of it hold


class Obstacle(NamedTuple):
    cause: str
    fix: str


def aligned(words: int) -> int:
    return -(-words // ALIGNMENT) * ALIGNMENT


def footprint(memory: Memory) -> int:
    """Words from the first copy's start to the last one's end."""
    return aligned(memory.words) * (memory.copies - 1) + memory.words


def pieces(start: int, words: int, size: int) -> dict[int, Span]:
    """A span cut at the borders of tiles of `size` words, by each tile's distance to the east."""
    sides = range(start // size, (start + words - 1) // size + 1)
    return {side: (max(start - side * size, 0), min(start + words - side * size, size)) for side in sides}


def find_address(memory: Memory, around: Around, buffers: Mapping[str, Buffer], size: int) -> int | Obstacle:
    """The lowest word address that is free. Only a buffer that is too large, or is told to, crosses a border."""
    stated, words = buffers[memory.name], footprint(memory)
    needs, tile_bytes = f"it needs {words * WORD_BYTES:,} bytes", size * WORD_BYTES
    if words > 2 * size:
        return Obstacle(
            f"{needs}, and a tile with a neighbour has {2 * tile_bytes:,}", "Split it, or use fewer copies."
        )
    if stated.address is None:
        starts = [0, *sorted(aligned(end) for _, end in around[0].values())]
        starts = [*starts, size - aligned(words)] if words > size else [s for s in starts if s + words <= size]
    elif stated.address % WORD_BYTES or stated.address >= tile_bytes:
        cause = f"its address {stated.address} is not that of a word in the tile"
        return Obstacle(cause, f"Use a multiple of {WORD_BYTES} below {tile_bytes}.")
    else:
        starts = [stated.address // WORD_BYTES]

    def free(side: int, span: Span) -> bool:
        return side in around and all(
            (end <= span[0] or span[1] <= begin) and buffers[other.name].banks == stated.banks
            for other, (begin, end) in around[side].items()
        )

    for start in starts:
        if start < size and all(free(*piece) for piece in pieces(start, words, size).items()):
            return start
    if others := [other.name for other in around[0] if buffers[other.name].banks != stated.banks]:
        return Obstacle(
            f"{others[0]} is there, with the other bank mode", "Give all buffers of a tile the same `banks`."
        )
    cause = f"{needs}{'' if stated.address is None else f' from address {stated.address:,}'}"
    cause += f", and the tile has {tile_bytes:,}"
    if around[0]:
        held = (f"{m.name} at {a * WORD_BYTES:,} to {b * WORD_BYTES:,}" for m, (a, b) in around[0].items())
        cause += f" and holds {', '.join(held)}"
    if words > size or not around[0]:
        cause += "; no neighbour has room for the rest"
    return Obstacle(cause, "Move or shrink one of the buffers.")
