"""Where a machine program lies in the array: what each tile holds, and how many lanes each boundary has in use."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from aiesim.compile.route.switches import SIDES, rows_of, tile_type
from aiesim.machine.dma import Channel
from aiesim.machine.interface import PlPort
from aiesim.machine.memory import Site
from aiesim.machine.program import Machine
from aiesim.machine.routes import Side


@dataclass
class TileContents:
    cores: list[str] = field(default_factory=list)
    buffers: dict[str, None] = field(default_factory=dict)
    ports: list[str] = field(default_factory=list)  # PLIOs, GMIOs and the channels of an interface tile


class Boundary(NamedTuple):
    """The wires that leave a tile by one side."""

    site: Site
    side: Side
    used: int
    lanes: int
    sources: tuple[str, ...]

    @property
    def full(self) -> bool:
        return self.used == self.lanes


class Floorplan:
    def __init__(self, machine: Machine) -> None:
        self.machine, device = machine, machine.device
        self.tiles = _contents(machine)
        lanes: dict[tuple[Site, Side], set[int]] = defaultdict(set)
        sources: dict[tuple[Site, Side], dict[str, None]] = defaultdict(dict)
        for route in machine.routes:
            for column, row, side, lane in route.wires:
                lanes[Site(column, row), side].add(lane)
                sources[Site(column, row), side][route.source] = None
        self.boundaries: dict[tuple[Site, Side], Boundary] = {}
        for (site, side), used in sorted(lanes.items()):
            available = device.switches.masters[tile_type(device, site.row)][side]
            self.boundaries[site, side] = Boundary(site, side, len(used), available, tuple(sources[site, side]))
        ends = [end for site, side in lanes for end in (site, beyond(site, side))]
        sites = [*self.tiles, *ends] or [Site(0, 0)]
        self.columns = range(max(min(sites).column, 0), min(max(sites).column + 1, device.columns))
        self.rows = range(min(max(site.row for site in sites) + 1, rows_of(device)))

    def used(self, site: Site, side: Side) -> int:
        return self.boundaries[site, side].used if (site, side) in self.boundaries else 0

    @property
    def full(self) -> list[Boundary]:
        return [boundary for boundary in self.boundaries.values() if boundary.full]


def beyond(site: Site, side: Side) -> Site:
    east, north, _ = SIDES[side]
    return Site(site.column + east, site.row + north)


def _contents(machine: Machine) -> dict[Site, TileContents]:
    tiles: dict[Site, TileContents] = defaultdict(TileContents)
    for core in machine.cores:
        if core.site:
            tiles[core.site].cores.append(core.name)
    for buffer in machine.buffers:
        if buffer.site and buffer.tile != "shim":
            size = machine.device.dma(buffer.tile).memory_words
            for side in range(buffer.address // size, (buffer.address + buffer.words - 1) // size + 1):
                tiles[Site(buffer.site.column + side, buffer.site.row)].buffers[buffer.label] = None
    ports: list[PlPort | Channel] = [*machine.pl_ports, *(each for each in machine.channels if each.tile == "shim")]
    for port in ports:
        if port.site:
            tiles[port.site].ports.append(port.name)
    return dict(tiles)
