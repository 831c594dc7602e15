"""Numbers an island's memory tiles, with their arbiters and the requesters of their round robins."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from aiesim.engine.stepper.records import ARBITER, REQUESTERS, TAGS
from aiesim.machine.delays import columns_reached
from aiesim.machine.dma import Channel
from aiesim.machine.memory import Site
from aiesim.machine.program import Machine

_INTERFACES = 4  # of a tile: reads and writes, to the west and to the east


class TileArbiters:
    """The arbiters are the banks of all tiles, then their interfaces, and then one for each channel alone."""

    def __init__(self, machine: Machine) -> None:
        self.device = machine.device
        self.channels = [channel for channel in machine.channels if channel.tile == "memory"]  # the first ports
        self._port = {channel.name: port for port, channel in enumerate(self.channels)}
        self.sides: dict[str, set[int]] = {}  # by channel: -1 if it reaches the western neighbour, and 1 the eastern
        sites = set()
        for channel in self.channels:
            column, row = _site(channel)
            self.sides[channel.name] = {other - column for other in columns_reached(channel, machine)} - {0}
            sites |= {Site(column + side, row) for side in (0, *self.sides[channel.name])}
        self.sites = sorted(sites)
        self._tile = {site: tile for tile, site in enumerate(self.sites)}
        self.spills = any(self.sides.values())

    def tile(self, channel: Channel, side: int = 0) -> int:
        column, row = _site(channel)
        return self._tile[Site(column + side, row)]

    def requester(self, channel: Channel) -> int:
        assert channel.number is not None
        return channel.writes * self.device.memory.channels + channel.number

    def tag(self, channel: Channel) -> int:
        return (_site(channel).column * 2 * self.device.memory.channels + self.requester(channel)) % TAGS

    def can_meet(self, one: Channel, other: Channel) -> bool:
        """At a tile between them at the furthest. All that one channel can meet have different tags."""
        return _site(one).row == _site(other).row and abs(_site(one).column - _site(other).column) <= 2

    def first_bank(self, channel: Channel, side: int) -> int:
        return self.tile(channel, side) * self.device.banks

    def interface(self, channel: Channel, side: int) -> int:
        return len(self.sites) * self.device.banks + self.tile(channel) * _INTERFACES + _way(channel, side)

    def no_bank(self, channel: Channel) -> int:
        """The arbiter for its accesses that need no bank, where it has no rivals."""
        return len(self.sites) * (self.device.banks + _INTERFACES) + self._port[channel.name]

    def arbiters(self) -> NDArray[Any]:
        arbiters = np.zeros(len(self.sites) * (self.device.banks + _INTERFACES) + len(self.channels), ARBITER)
        arbiters["last"], arbiters["claimed_in"] = REQUESTERS - 1, -1
        for channel in self.channels:
            for side in self.sides[channel.name]:
                arbiters["beyond"][self.interface(channel, side)] = REQUESTERS - _INTERFACES + _way(channel, side)
        return arbiters


def _way(channel: Channel, side: int) -> int:
    """Which of its tile's interfaces it crosses by. A neighbour's round robin has them in the same order."""
    return 2 * channel.writes + (side > 0)


def _site(channel: Channel) -> Site:
    assert channel.site
    return channel.site
