"""The memory accesses of one run of a BD: which bank each needs, and how many words it moves."""

from collections import Counter, defaultdict
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from aiesim.access.descriptor import Addressing
from aiesim.engine.stepper.records import ACCESS
from aiesim.engine.stepper.tiles import TileArbiters
from aiesim.machine.dma import Bd, Channel
from aiesim.machine.program import Machine


class _BdRun(NamedTuple):
    """All that decides its accesses."""

    addressing: Addressing
    origin: int  # counted from the western neighbour, so that no address is negative
    header: bool
    bank_words: int
    banks: int
    tile_words: int
    linear: bool


class _Banking(NamedTuple):
    """The arbiters of a channel. The first two are by side: west, its own tile, and east."""

    first_banks: tuple[int, ...]
    interfaces: tuple[int, ...]
    no_bank: int


class AccessTables:
    def __init__(self, machine: Machine, tiles: TileArbiters) -> None:
        self._machine, self._tiles = machine, tiles
        self._tables: list[NDArray[Any]] = []
        self._rows: dict[tuple[_BdRun, _Banking | None], tuple[int, int]] = {}
        self._row_count = 0
        self._bankings = {channel.name: self._banking(channel) for channel in tiles.channels}
        self._banks: dict[str, set[int]] = defaultdict(set)  # that each channel uses

    def rows(self, channel: Channel, bd: Bd, counter: int) -> tuple[int, int]:
        """The first and the end, for this value of the BD's iteration counter."""
        device, buffer, addressing = self._machine.device, self._machine.buffer[bd.buffer], bd.addressing
        size, banking = device.memory.memory_words, self._bankings.get(channel.name)
        origin = buffer.address + addressing.base + counter * addressing.iteration_step
        if banking:
            assert channel.site and buffer.site
            origin += (buffer.site.column - channel.site.column) * size
        if banking is None or not (buffer.linear or self._tiles.sides[channel.name]):
            origin %= device.banks * device.bank_words  # the banks repeat, so such runs share a table
        addressing, header = replace(addressing, base=0) if addressing.base else addressing, bd.packet_id is not None
        run = _BdRun(addressing, origin + size, header, device.bank_words, device.banks, size, buffer.linear)
        if (rows := self._rows.get((run, banking))) is None:
            table, banks = _table(run, banking)
            rows = self._rows[run, banking] = self._row_count, self._row_count + len(table)
            self._tables.append(table)
            self._banks[channel.name] |= banks
            self._row_count += len(table)
        return rows

    def joined(self) -> NDArray[Any]:
        """As plain numbers, which NumPy joins far quicker than records."""
        return np.concatenate([table.view(np.uint16) for table in (*self._tables, np.zeros(0, ACCESS))]).view(ACCESS)

    def longest_waits(self) -> list[int]:
        """For each memory-tile channel, the cycles that its rivals can make an access wait."""
        tiles = self._tiles
        at_bank = Counter(bank for used in self._banks.values() for bank in used)
        crossing = Counter((c.site, c.writes) for c in tiles.channels if tiles.sides[c.name])
        return [
            max(map(at_bank.__getitem__, self._banks[c.name]), default=1)
            * (crossing[c.site, c.writes] if tiles.sides[c.name] else 1)
            - 1
            for c in tiles.channels
        ]

    def _banking(self, channel: Channel) -> _Banking:
        tiles = self._tiles
        sides = [side if side in tiles.sides[channel.name] else 0 for side in (-1, 0, 1)]
        first_banks = tuple(tiles.first_bank(channel, side) for side in sides)
        return _Banking(first_banks, tuple(tiles.interface(channel, side) for side in sides), tiles.no_bank(channel))


@lru_cache(maxsize=256)
def _table(run: _BdRun, banking: _Banking | None) -> tuple[NDArray[Any], frozenset[int]]:
    """With the banks that it uses. Successive words at consecutive addresses within one bank word share an access."""
    offsets = run.addressing.offsets() if run.addressing.length else np.zeros(0, np.int64)
    pad = offsets < 0
    # A run of pad words reads nothing, and goes in bank words as well.
    addresses = np.where(pad, np.arange(len(offsets)), offsets + run.origin)
    first = np.ones(len(offsets), bool)
    first[1:] = (np.diff(addresses) != 1) | (addresses[1:] % run.bank_words == 0) | (pad[1:] != pad[:-1])
    starts = np.flatnonzero(first)
    table = np.zeros(run.header + len(starts), ACCESS)
    table["words"][: run.header], table["words"][run.header :] = 1, np.diff(starts, append=len(offsets))
    table["alike"][:-1] = np.where(table["words"][:-1] == table["words"][1:], table["words"][1:], 0)
    if banking is None:
        return table, frozenset()
    table["arbiter"] = table["bank"] = banking.no_bank
    real = np.flatnonzero(~pad[starts])
    side, address = np.divmod(addresses[starts[real]], run.tile_words)
    bank = address // (run.tile_words // run.banks) if run.linear else address // run.bank_words % run.banks
    bank += np.take(banking.first_banks, side)
    table["bank"][run.header + real] = bank
    table["arbiter"][run.header + real] = np.where(side == 1, bank, np.take(banking.interfaces, side))
    return table, frozenset(np.flatnonzero(np.bincount(bank)).tolist())
