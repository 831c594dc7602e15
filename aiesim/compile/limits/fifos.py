"""Finds memory for deep FIFOs. AMD's compiler builds each in a tile, with a DMA channel each way and two locks."""

from collections.abc import Iterable
from dataclasses import dataclass

from aiesim.compile.usage import tile_uses
from aiesim.device.dtypes import WORD_BYTES
from aiesim.device.model import Dma
from aiesim.errors import Problem
from aiesim.machine.memory import Site
from aiesim.machine.program import Machine
from aiesim.machine.routes import Route
from aiesim.phrases import listed

_LOCKS = _BDS = 2


@dataclass
class _Spare:
    """What the machine program leaves of one tile."""

    words: int
    s2mm: int
    mm2s: int
    bds: int
    locks: int

    def take(self, words: int) -> bool:
        if words > self.words or min(self.s2mm, self.mm2s) < 1 or self.bds < _BDS or self.locks < _LOCKS:
            return False
        self.words, self.s2mm, self.mm2s = self.words - words, self.s2mm - 1, self.mm2s - 1
        self.bds, self.locks = self.bds - _BDS, self.locks - _LOCKS
        return True


@dataclass(frozen=True)
class FifoFit:
    problems: tuple[Problem, ...] = ()
    caveats: tuple[str, ...] = ()


def fit_fifos(machine: Machine) -> FifoFit:
    device = machine.device
    deep = [route for route in machine.routes if route.fifo_words >= device.switches.dma_fifo_words]
    if not deep:
        return FifoFit()
    compute, memory = _compute_tiles(machine), _memory_tiles(machine)
    problems, moved = [], []
    for route in sorted(deep, key=lambda route: -route.fifo_words):
        if any(tile.take(route.fifo_words) for tile in compute):
            continue
        if any(tile.take(route.fifo_words) for tile in memory):
            moved.append(route.target)
        else:
            problems.append(_problem(route, machine))
    caveat = (
        f"The FIFO into {listed(moved, 2)} fits only a memory tile, where AMD's compiler needs a location constraint."
    )
    return FifoFit(tuple(problems), (caveat,) if moved else ())


def _problem(route: Route, machine: Machine) -> Problem:
    device = machine.device
    cause = f"the fifo_depth of {route.fifo_words:,} words into {route.target} takes {route.fifo_words * WORD_BYTES:,} "
    cause += f"bytes of one tile, as any of {device.switches.dma_fifo_words} words or more does, and "
    if route.fifo_words > device.memory.memory_words:
        cause += f"a memory tile has {device.memory.memory_bytes:,}."
    else:
        cause += "no tile has that much left, with a DMA channel each way."
    return Problem("resources", cause, "Lower it, or hold the data in shared buffers.", route.target, route.where)


def _empty_tiles(dma: Dma, columns: int, rows: Iterable[int]) -> dict[Site, _Spare]:
    sites = [Site(column, row) for row in rows for column in range(columns)]
    return {site: _Spare(dma.memory_words, dma.channels, dma.channels, dma.bds, dma.locks) for site in sites}


def _memory_tiles(machine: Machine) -> list[_Spare]:
    device = machine.device
    tiles = _empty_tiles(device.memory, device.columns, range(1, 1 + device.memory_rows))
    for use in tile_uses(machine):
        spare = tiles[use.site]
        words, bds = spare.words - use.bytes // WORD_BYTES, spare.bds - sum(use.bds)
        tiles[use.site] = _Spare(words, spare.s2mm - use.s2mm, spare.mm2s - use.mm2s, bds, spare.locks - use.locks)
    return list(tiles.values())


def _compute_tiles(machine: Machine) -> list[_Spare]:
    device, first = machine.device, 1 + machine.device.memory_rows
    tiles = _empty_tiles(device.compute, device.columns, range(first, first + device.compute_rows))
    margins = {name: port.margin_words for core in machine.cores for port in core.ports for name in port.buffers}
    for buffer in machine.buffers:
        if buffer.site in tiles:
            tiles[buffer.site].words -= buffer.words + margins.get(buffer.name, 0)
    for channel in machine.channels:
        if channel.site in tiles:
            spare = tiles[channel.site]
            spare.s2mm, spare.mm2s = spare.s2mm - channel.writes, spare.mm2s - (not channel.writes)
            spare.bds -= len(channel.bds)
    for lock in machine.locks:
        if lock.site in tiles:
            tiles[lock.site].locks -= 1
    return list(tiles.values())
