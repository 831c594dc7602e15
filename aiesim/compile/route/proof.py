"""Proves that no routing exists: more streams must cross the edge of some block of tiles than it has wires."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aiesim.compile.route.flows import Flow, InterfacePort
from aiesim.compile.route.switches import row_name, rows_of, south_ports, tile_type
from aiesim.device.model import Device
from aiesim.machine.memory import Site
from aiesim.phrases import listed, plural


class Rectangle(NamedTuple):
    """A rectangle of tiles, both corners included."""

    first: Site
    last: Site


class StreamDemand(NamedTuple):
    """A stream, each of whose ends lies somewhere in a block. Demands of one `group` might all share a wire."""

    flow: Flow
    source: Rectangle
    targets: tuple[Rectangle, ...]
    group: int


class Proof(NamedTuple):
    cause: str
    fix: str
    flows: list[Flow]
    ports: tuple[str, ...] = ()  # the interface ports, if it is about those


class _Spans:
    """Every run of consecutive columns, or of rows."""

    def __init__(self, count: int) -> None:
        self.low, self.high = np.triu_indices(count)

    def hold(self, first: int, last: int) -> NDArray[np.bool_]:
        return (self.low <= first) & (last <= self.high)

    def touch(self, first: int, last: int) -> NDArray[np.bool_]:
        return (self.low <= last) & (first <= self.high)


class _Blocks:
    """Every block of a device. An array over them has a span of columns on one axis, and one of rows on the other."""

    def __init__(self, device: Device) -> None:
        self.device, self.columns, self.rows = device, _Spans(device.columns), _Spans(rows_of(device))

    def hold(self, block: Rectangle) -> NDArray[np.bool_]:
        first, last = block
        return np.outer(self.columns.hold(first.column, last.column), self.rows.hold(first.row, last.row))

    def miss(self, block: Rectangle) -> NDArray[np.bool_]:
        first, last = block
        return ~np.outer(self.columns.touch(first.column, last.column), self.rows.touch(first.row, last.row))

    def crossed(self, demand: StreamDemand, inward: bool) -> NDArray[np.bool_]:
        at_source, at_target = (self.miss, self.hold) if inward else (self.hold, self.miss)
        found = np.zeros((len(self.columns.low), len(self.rows.low)), np.bool_)
        for target in set(demand.targets):
            found |= at_target(target)
        return found & at_source(demand.source)

    def wires(self, inward: bool) -> NDArray[np.int64]:
        device, columns, rows = self.device, self.columns, self.rows
        ports = device.switches.slaves if inward else device.switches.masters
        south, north, east, west = (
            np.array([ports[tile_type(device, row)].get(side, 0) for row in range(rows_of(device))])
            for side in ("south", "north", "east", "west")
        )
        south[0] = north[-1] = 0
        total = np.outer(columns.high - columns.low + 1, south[rows.low] + north[rows.high])
        for lanes, has_neighbour in (west, columns.low > 0), (east, columns.high < device.columns - 1):
            below = np.concatenate([[0], np.cumsum(lanes)])
            total += np.outer(has_neighbour, below[rows.high + 1] - below[rows.low])
        return total

    def at(self, place: tuple[int, int]) -> Rectangle:
        across, up = place
        first = Site(int(self.columns.low[across]), int(self.rows.low[up]))
        return Rectangle(first, Site(int(self.columns.high[across]), int(self.rows.high[up])))


def crowded_boundary(demands: Sequence[StreamDemand], device: Device) -> Proof | None:
    """The block whose edge is most over-subscribed, and of those the smallest."""
    blocks = _Blocks(device)
    groups: dict[int, list[StreamDemand]] = {}
    for demand in demands:
        groups.setdefault(demand.group, []).append(demand)
    keys = [frozenset((demand.source, demand.targets) for demand in members) for members in groups.values()]
    alike, examples = Counter(keys), dict(zip(keys, groups.values(), strict=True))  # unpinned streams are mostly alike
    area = np.outer(blocks.columns.high - blocks.columns.low + 1, blocks.rows.high - blocks.rows.low + 1)
    found = []
    for inward in (True, False):
        wires = blocks.wires(inward)
        streams = np.zeros(wires.shape, np.int64)
        for key, count in alike.items():
            streams += count * np.any([blocks.crossed(each, inward) for each in examples[key]], axis=0)
        across, up = np.unravel_index(np.argmax((streams - wires) * (area.max() + 1) - area), wires.shape)
        place = int(across), int(up)
        found.append((int(wires[place] - streams[place]), int(area[place]), not inward, place))
    spare, _, outward, place = min(found)
    if spare >= 0:
        return None
    crossing = [demand.flow for demand in demands if blocks.crossed(demand, not outward)[place]]
    wires_there = int(blocks.wires(not outward)[place])
    cause = (
        f"{wires_there - spare} streams must {'leave' if outward else 'enter'} {_tiles(blocks.at(place), device)}, "
        f"and only {wires_there} wires lead {'out' if outward else 'in'}: {_names(crossing)}."
    )
    fix = (
        f"Take {plural(-spare, 'stream')} off that boundary: move or remove the pins of their ends, join them in a "
        "memory tile, or let them share a wire as packets."
    )
    return Proof(cause, fix, crossing)


def crowded_interface(flows: Iterable[Flow], device: Device) -> Proof | None:
    """PLIOs and interface DMA channels that outnumber the south ports of the columns that they may use."""
    users: dict[bool, dict[InterfacePort, Flow]] = {True: {}, False: {}}
    for flow in flows:
        for sends, end in (True, flow.source), *((False, target) for target in flow.targets):
            if isinstance(end, InterfacePort):
                users[sends][end] = flow
    for sends, ends in users.items():
        kinds: dict[InterfacePort, list[InterfacePort]] = {}
        for end in ends:
            kinds.setdefault(end._replace(name=""), []).append(end)
        ways = {kind: south_ports(device, kind, sends) for kind in kinds}
        port_sets = {frozenset(port for way in own for port in way) for own in ways.values()}
        for columns in sorted({kind.columns for kind in kinds}, key=lambda columns: (len(columns), columns)):
            within = [kind for kind in kinds if set(kind.columns) <= set(columns)]
            for ports in sorted(port_sets, key=lambda ports: (len(ports), sorted(ports))):
                least = {kind: min(len(ports.intersection(way)) for way in ways[kind]) for kind in within}
                crowd = {end: least[kind] for kind in within if least[kind] for end in kinds[kind]}
                if sum(crowd.values()) > len(ports) * len(columns):
                    cause, fix = _too_few_ports(crowd, columns, len(ports), sends, device)
                    return Proof(cause, fix, [ends[end] for end in crowd], tuple(end.name for end in crowd))
    return None


def _too_few_ports(
    crowd: dict[InterfacePort, int], columns: tuple[int, ...], each: int, sends: bool, device: Device
) -> tuple[str, str]:
    dma, wide = all(end.dma for end in crowd), any(end.wide for end in crowd)
    noun = "interface DMA channels" if dma else "streams" if any(end.dma for end in crowd) else "PLIOs"
    registers = any(end.fast for end in crowd) and each <= len(device.switches.fast_slaves)
    holder = f"column {columns[0]} has" if len(columns) == 1 else f"the {len(columns)} columns that they can use have"
    cause = f"{len(crowd)} {noun} lead {'into' if sends else 'out of'} the array"
    if wide:
        cause += f" and need {sum(crowd.values())} ports (a pair for each of 128 bits)"
    cause += f", and {holder} {each * len(columns)}{' with registers for a fast clock' if registers else ''}"
    fix = "Use fewer, and split or join their streams in a memory tile."
    if len(columns) == 1:
        fix = "Pin some to other columns, or leave them unpinned."
    if registers:
        fix += " Or raise the compiler's --pl-register-threshold, and state it as pl_register_threshold."
    return f"{cause}: {listed([end.name for end in crowd])}.", fix


def _names(flows: Iterable[Flow]) -> str:
    return listed([*dict.fromkeys(flow.name for flow in flows)])


def _tiles(block: Rectangle, device: Device) -> str:
    (west, south), (east, north) = block
    columns = f"column {west}" if west == east else f"columns {west} to {east}"
    if south == north:
        return f"the tiles of {columns} in {row_name(device, south)}"
    return f"the tiles of {columns} from {row_name(device, south)} to {row_name(device, north)}"
