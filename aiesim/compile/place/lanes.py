"""An estimate, while nodes are placed, of how many more streams can run straight up or down each column."""

from collections.abc import Iterable, Sequence
from copy import copy
from typing import NamedTuple

from aiesim.compile.route.flows import InterfacePort
from aiesim.compile.route.switches import south_ports
from aiesim.device.model import Device

_WHOLE = 24  # the shares into which a column's lanes are divided, so that 2, 3, 4, 6 or 8 streams fill them


class Climb(NamedTuple):
    """A stream that crosses the lower or the upper edge of the memory rows, in one of these columns."""

    upper: bool
    upward: bool
    columns: Sequence[int]
    share: int
    port: str = ""  # the PLIO or interface DMA channel that it begins or ends at
    beside: Sequence[int] = ()  # columns that it can reach through the interface row once its own are full


def interface_climb(port: InterfacePort, upward: bool, device: Device) -> Climb:
    most = min(len(south_ports(device, port, upward)), device.streams_up if upward else device.streams_down)
    free = len(port.columns) > 1 and not (port.dma or port.wide)
    beside = [column for column in (port.columns[0] - 1, port.columns[-1] + 1) if free and 0 <= column < device.columns]
    return Climb(False, upward, port.columns, _WHOLE // most, port.name, beside)


def compute_climb(upward: bool, device: Device) -> Climb:
    return Climb(True, upward, range(device.columns), _WHOLE // (device.streams_up if upward else device.streams_down))


class Lanes:
    """With a `fill` below 1, that part of a column's lanes counts as all, which spreads a design out."""

    def __init__(self, device: Device, fill: float) -> None:
        self.limit = _WHOLE * fill
        self.used = {(upper, upward): [0] * device.columns for upper in (False, True) for upward in (False, True)}
        lanes = device.switches.masters["shim"]["east"]
        self.sideways_limit = {True: _WHOLE * lanes / device.streams_up, False: _WHOLE * lanes / device.streams_down}
        self.ports: dict[str, int] = {}  # the column of each interface port so far

    def nearest(self, climb: Climb, column: int) -> int:
        """The column in which the stream would climb."""
        if climb.port in self.ports:
            return self.ports[climb.port]
        used = self.used[climb.upper, climb.upward]
        room = max(self.limit - climb.share, 0)
        if used[column] <= room and column in climb.columns:
            return column
        least = min(used[other] for other in climb.columns)
        beside = [other for other in climb.beside if used[other] < self.sideways_limit[climb.upward]]
        if least > room and beside:
            return min(beside, key=lambda other: abs(other - column))
        room = max(room, least)
        return min((other for other in climb.columns if used[other] <= room), key=lambda other: abs(other - column))

    def take(self, climbs: Iterable[Climb], column: int) -> int:
        """Returns the hops that they must run sideways."""
        hops = 0
        for climb in climbs:
            chosen = self.nearest(climb, column)
            hops += abs(chosen - column)
            if climb.port not in self.ports:
                self.used[climb.upper, climb.upward][chosen] += climb.share
            if climb.port:
                self.ports[climb.port] = chosen
        return hops

    def sideways(self, climbs: Sequence[Climb], column: int) -> int:
        """The same, without taking anything."""
        trial = copy(self)
        trial.used = {edge: list(used) for edge, used in self.used.items()}
        trial.ports = {climb.port: self.ports[climb.port] for climb in climbs if climb.port in self.ports}
        return trial.take(climbs, column)
