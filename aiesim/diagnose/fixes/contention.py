"""Changes that ease the bank conflicts of a design that fails."""

from collections.abc import Iterator
from typing import Any

from aiesim.checks.result import Fix
from aiesim.device.dtypes import WORD_BYTES
from aiesim.diagnose.design import Design
from aiesim.diagnose.fixes.fold import regrouping
from aiesim.diagnose.placement import Timed, buffers_by_tile, looser_packings
from aiesim.machine.memory import TileBuffer
from aiesim.phrases import listed, plural

_GROUPS = (2, 4)


def contention_fixes(timed: Timed) -> Iterator[list[Fix]]:
    """In kinds. Within a kind, the smallest change comes first."""
    design, islands = timed.design, timed.crowded()
    tiles = [tile for island in islands for tile in buffers_by_tile(island).values()]
    stated = {label: design.scenario.buffers[label] for tile in tiles for label in tile}
    if not stated:
        return
    pinned = [label for label, buffer in stated.items() if buffer.tile]
    if pinned or design.scenario.buffers_per_tile:
        unpin = {"buffers": {label: {"tile": None, "address": None} for label in pinned}} if pinned else {}
        first = f"unpin {listed(pinned, 4)}, and " if pinned else ""
        yield [
            Fix(f"{first}put at most {plural(most, 'buffer')} on a memory tile", unpin | {"buffers_per_tile": most})
            for most in looser_packings(islands)
        ]
    if any(len(tile) > 1 for tile in tiles):
        yield [_staggered(tiles, design)]
    mode = "linear" if any(buffer.banks == "interleaved" for buffer in stated.values()) else "interleaved"
    why = f"use {mode} banks for {listed(list(stated), 4)}"
    yield [Fix(why, {"buffers": {label: {"banks": mode} for label in stated}})]
    if block := design.interleave:
        yield [regrouping(block, group) for group in _GROUPS if group > block.group]


def _staggered(tiles: list[dict[str, TileBuffer]], design: Design) -> Fix:
    """Each buffer of a tile starts one bank further on than the one before it."""
    bank, changes = design.machine.device.bank_words, dict[str, Any]()
    for tile in tiles:
        for place, buffer in enumerate(sorted(tile.values(), key=lambda buffer: buffer.address)):
            assert buffer.site
            address = (buffer.address + place * bank) * WORD_BYTES
            changes[buffer.label] = {"tile": [buffer.site.column, buffer.site.row - 1], "address": address}
    return Fix(f"move {listed(list(changes), 4)} so that each starts in another bank", {"buffers": changes})
