"""Finds a shared buffer an address in its tile, or across the border with a neighbour."""

from typing import NamedTuple

from aiesim.compile.netlist.parts import NetBuffer
from aiesim.device.dtypes import WORD_BYTES

ALIGNMENT = 64  # words: 256 bytes, the period of the bank interleave


class Extent(NamedTuple):
    start: int
    end: int


Around = dict[int, dict[NetBuffer, Extent]]  # what a tile (0) and those west (-1) and east (1) of it hold


class Obstacle(NamedTuple):
    cause: str
    fix: str


def aligned(words: int) -> int:
    return -(-words // ALIGNMENT) * ALIGNMENT


def footprint(buffer: NetBuffer) -> int:
    """Words from the first copy's start to the last one's end."""
    return aligned(buffer.words) * (buffer.copies - 1) + buffer.words


def pieces(start: int, words: int, size: int) -> dict[int, Extent]:
    """So many words cut at the borders of tiles of `size` words, by each tile's distance to the east."""
    sides = range(start // size, (start + words - 1) // size + 1)
    return {side: Extent(max(start - side * size, 0), min(start + words - side * size, size)) for side in sides}


def find_address(buffer: NetBuffer, around: Around, size: int) -> int | Obstacle:
    """The lowest word address that is free. Only a buffer that is too large, or is told to, crosses a border."""
    words, tile_bytes = footprint(buffer), size * WORD_BYTES
    needs = f"it needs {words * WORD_BYTES:,} bytes"
    if words > 2 * size:
        cause = f"{needs}, and a tile with a neighbour has {2 * tile_bytes:,}"
        return Obstacle(cause, "Split it, or use fewer copies.")
    if buffer.address is None:
        starts = [0, *sorted(aligned(extent.end) for extent in around[0].values())]
        starts = [*starts, size - aligned(words)] if words > size else [s for s in starts if s + words <= size]
    elif buffer.address % WORD_BYTES or buffer.address >= tile_bytes:
        cause = f"its address {buffer.address} is not that of a word in the tile"
        return Obstacle(cause, f"Use a multiple of {WORD_BYTES} below {tile_bytes}.")
    else:
        starts = [buffer.address // WORD_BYTES]

    def free(side: int, wanted: Extent) -> bool:
        return side in around and all(
            (held.end <= wanted.start or wanted.end <= held.start) and other.linear == buffer.linear
            for other, held in around[side].items()
        )

    for start in starts:
        if start < size and all(free(*piece) for piece in pieces(start, words, size).items()):
            return start
    if others := [other.name for other in around[0] if other.linear != buffer.linear]:
        cause = f"{others[0]} is there, with the other bank mode"
        return Obstacle(cause, "Give all buffers of a tile the same `banks`.")
    cause = f"{needs}{'' if buffer.address is None else f' from address {buffer.address:,}'}"
    cause += f", and the tile has {tile_bytes:,}"
    if around[0]:
        held = (f"{m.name} at {a * WORD_BYTES:,} to {b * WORD_BYTES:,}" for m, (a, b) in around[0].items())
        cause += f" and holds {', '.join(held)}"
    if words > size or not around[0]:
        cause += "; no neighbour has room for the rest"
    return Obstacle(cause, "Move or shrink one of the buffers.")
