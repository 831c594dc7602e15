"""The switches of a device as a graph. Ports are numbered, so that a search works on plain integers."""

from collections.abc import Iterable
from typing import NamedTuple, cast

from aiesim.compile.route.flows import Bundle, InterfacePort, SwitchPort
from aiesim.device.model import Device, TileType
from aiesim.machine.memory import Site

SIDES: dict[str, tuple[int, int, Bundle]] = {  # the step in column and row, and the neighbour's facing side
    "north": (0, 1, "south"),
    "south": (0, -1, "north"),
    "east": (1, 0, "west"),
    "west": (-1, 0, "east"),
}
_LINKS: dict[str, tuple[int, int, Bundle]] = SIDES | {"fifo": (0, 0, "fifo")}  # a FIFO leads back into its own switch
PORTS = 64  # numbers for each switch: its masters, and then its slaves
_FIRST_SLAVE = 32


class Exit(NamedTuple):
    """The masters on one side, or the FIFO's, that a slave may drive, each with the slave that it leads to."""

    site: Site
    lanes: tuple[tuple[int, int], ...]
    fifo: bool
    keeps_lane: bool  # it leads into a memory tile, so the choice of lane matters further on


def tile_type(device: Device, row: int) -> TileType:
    if row == 0:
        return "shim"
    return "memory" if row <= device.memory_rows else "compute"


def row_name(device: Device, row: int) -> str:
    """Scenarios count the rows of each kind of tile from 0."""
    if row > device.memory_rows:
        return f"compute row {row - 1 - device.memory_rows}"
    return f"memory row {row - 1}" if row else "the interface row"


def rows_of(device: Device) -> int:
    return 1 + device.memory_rows + device.compute_rows


def rows_between(device: Device, first: int, second: int, sideways: bool) -> int:
    """The least hops north and south. A stream that goes `sideways` must do so outside the memory rows."""
    low, high = sorted((first, second))
    if sideways and low > 0 and high <= device.memory_rows:
        return min(low + high, 2 * (device.memory_rows + 1) - low - high)
    return high - low


def hops_between(device: Device, first: Site, second: Site) -> int:
    columns = abs(first.column - second.column)
    return columns + rows_between(device, first.row, second.row, columns > 0)


def south_ports(device: Device, end: InterfacePort, sends: bool) -> list[tuple[int, ...]]:
    """The ways to connect it in one column: a port, or a pair. Those that others need least come first."""
    switches = device.switches
    if end.dma:
        return [(port,) for port in (switches.dma_slaves if sends else switches.dma_masters)]
    count = (switches.slaves if sends else switches.masters)["shim"]["south"]
    usable = set(switches.fast_slaves if sends and end.fast else range(count))
    if end.wide:
        return [(port, port + 1) for port in range(0, count, 2) if {port, port + 1} <= usable]
    if not sends:
        return [(port,) for port in sorted(usable, key=lambda port: (port in switches.dma_masters, port))]
    fast = set(switches.fast_slaves)
    return [(port,) for port in sorted(usable, key=lambda port: (port in fast, port ^ 1 in fast, port))]


class SwitchGraph:
    def __init__(self, device: Device) -> None:
        self.device, self.columns, self.rows = device, device.columns, rows_of(device)
        self.size = self.columns * self.rows * PORTS
        self._sites = [Site(column, row) for column in range(self.columns) for row in range(self.rows)]
        self._names: dict[TileType, dict[int, tuple[Bundle, int]]] = {}
        self._places: dict[tuple[TileType, bool, str, int], int] = {}
        for tile in device.switches.slaves:
            self._names[tile] = {}
            for slave, counts in (False, device.switches.masters[tile]), (True, device.switches.slaves[tile]):
                names = [(cast(Bundle, bundle), number) for bundle, count in counts.items() for number in range(count)]
                for place, name in enumerate(names, _FIRST_SLAVE if slave else 0):
                    self._names[tile][place] = name
                    self._places[tile, slave, *name] = place
        self._driven: dict[tuple[TileType, int], list[int]] = {}
        self._exits: dict[int, list[Exit]] = {}
        self._wires: dict[int, dict[int, tuple[Site, tuple[int, int]]]] = {}

    def number(self, port: SwitchPort, slave: bool) -> int | None:
        """None if the device has no such port."""
        column, row, bundle, number = port
        if not (0 <= column < self.columns and 0 <= row < self.rows):
            return None
        if row == 0 and bundle == "dma":
            ports = self.device.switches.dma_slaves if slave else self.device.switches.dma_masters
            if not 0 <= number < len(ports):
                return None
            bundle, number = "south", ports[number]
        place = self._places.get((tile_type(self.device, row), slave, bundle, number))
        return None if place is None else (column * self.rows + row) * PORTS + place

    def site(self, port: int) -> Site:
        return self._sites[port // PORTS]

    def port(self, number: int) -> SwitchPort:
        column, row = divmod(number // PORTS, self.rows)
        return SwitchPort(column, row, *self._names[tile_type(self.device, row)][number % PORTS])

    def across(self, number: int) -> int | None:
        """The port at the other end of a wire or of a switch's FIFO."""
        column, row, bundle, lane = self.port(number)
        if bundle not in _LINKS:
            return None
        east, north, facing = _LINKS[bundle]
        return self.number(SwitchPort(column + east, row + north, facing, lane), slave=number % PORTS < _FIRST_SLAVE)

    def lanes_beside(self, master: int) -> range:
        """All the masters of its bundle."""
        _, row, bundle, lane = self.port(master)
        return range(master - lane, master - lane + self.device.switches.masters[tile_type(self.device, row)][bundle])

    def drives(self, slave: int, master: int) -> bool:
        return slave // PORTS == master // PORTS and master % PORTS in self._masters_of(slave)

    def exits(self, slave: int) -> list[Exit]:
        if slave not in self._exits:
            sides: dict[Site, list[tuple[int, int]]] = {}
            wires, here = self._wires_from(slave // PORTS), self.site(slave)
            for place in self._masters_of(slave):
                if place in wires:
                    site, wire = wires[place]
                    sides.setdefault(site, []).append(wire)
            self._exits[slave] = [
                Exit(site, tuple(lanes), site == here, tile_type(self.device, site.row) == "memory")
                for site, lanes in sides.items()
            ]
        return self._exits[slave]

    def _wires_from(self, switch: int) -> dict[int, tuple[Site, tuple[int, int]]]:
        """By a master's place in the switch: the tile that it leads to, and the master and slave at its ends."""
        if switch not in self._wires:
            (column, row), wires = divmod(switch, self.rows), {}
            tile = tile_type(self.device, row)
            for bundle, (east, north, facing) in _LINKS.items():
                site = Site(column + east, row + north)
                first = self.number(SwitchPort(*site, facing), slave=True)
                if first is not None and (start := self._places.get((tile, False, bundle, 0))) is not None:
                    slaves = self.device.switches.slaves[tile_type(self.device, site.row)][facing]
                    for lane in range(min(self.device.switches.masters[tile][bundle], slaves)):
                        wires[start + lane] = site, (switch * PORTS + start + lane, first + lane)
            self._wires[switch] = wires
        return self._wires[switch]

    def _masters_of(self, slave: int) -> list[int]:
        tile = tile_type(self.device, slave // PORTS % self.rows)
        key = tile, slave % PORTS
        if key not in self._driven:
            bundle, own = self._names[tile][slave % PORTS]
            self._driven[key] = []
            for rule in self.device.switches.crossings[tile][bundle].split():
                to, _, which = rule.partition(":")
                numbers: Iterable[int] = range(self.device.switches.masters[tile][to])
                if which:
                    numbers = [own if which == "n" else int(which)]
                places = (self._places.get((tile, False, to, number)) for number in numbers)
                self._driven[key] += [place for place in places if place is not None]
        return self._driven[key]
