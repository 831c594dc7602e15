"""Packs shared buffers into memory tiles: a graph's buffers together, where their streams can run straight."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from aiesim.compile.chains import Programs
from aiesim.compile.netlist.parts import NetBuffer
from aiesim.compile.place.addresses import aligned, footprint
from aiesim.compile.place.channels import pool_use
from aiesim.compile.place.lanes import Lanes
from aiesim.compile.place.ties import Attempt, Ties
from aiesim.compile.place.tile_order import TileOrder
from aiesim.compile.place.tiles import MemoryTile, MemoryTiles, compiler_bds
from aiesim.compile.placement import ChannelSlot, Location, Placement, memory_site
from aiesim.compile.refusal import NoProgram, refuse_if_any
from aiesim.compile.scheduled import Scheduled
from aiesim.device.dtypes import WORD_BYTES
from aiesim.device.model import Device
from aiesim.errors import Problem
from aiesim.phrases import listed

_FEWER = "Use fewer or smaller buffers, fewer ports, or a larger device."


class PlacedBuffers(NamedTuple):
    placement: Placement
    lanes: Lanes  # with what these buffers' streams take


def place_buffers(scheduled: Scheduled, ties: Ties, attempt: Attempt) -> PlacedBuffers:
    """Raises NoProgram."""
    design, device = scheduled.design, scheduled.design.netlist.device
    groups = [[buffer for buffer in graph.buffers if buffer.tile == "memory"] for graph in design.graphs]
    buffers = [buffer for group in groups for buffer in group]
    most = design.netlist.scenario.buffers_per_tile
    packer = _Packer(device, buffers, most, TileOrder(design, ties, attempt))
    if homeless := packer.pack(groups):
        if _misfit(homeless, device):
            raise NoProgram(*filter(None, (_misfit(buffer, device) for buffer in buffers)))
        # Small buffers may have taken a corner of every tile, so try again with the large ones first.
        packer = _Packer(device, buffers, most, TileOrder(design, ties, attempt))
        if packer.pack([[buffer] for buffer in sorted(buffers, key=_bulk, reverse=True)]):
            raise _no_room(homeless, buffers, most, device)
    return PlacedBuffers(_placement(packer.tiles, scheduled.programs), packer.order.lanes)


def _problem(buffer: NetBuffer, cause: str, fix: str, others: tuple[str, ...] = ()) -> Problem:
    return Problem("resources", f"{buffer.name} {cause}.", fix, buffer.name, buffer.where, others)


def _misfit(buffer: NetBuffer, device: Device) -> Problem | None:
    """Why it would not fit even an empty device."""
    empty = MemoryTiles(device, [buffer])
    obstacle = empty.add(empty.at[min(1, device.columns - 1), 0], [buffer], cautious=False)
    return obstacle and _problem(buffer, f"fits no memory tile: {obstacle.cause}", obstacle.fix)


def _bulk(buffer: NetBuffer) -> tuple[int, int]:
    return footprint(buffer), max(len(buffer.writers), len(buffer.readers))


def _no_room(homeless: NetBuffer, buffers: list[NetBuffer], most: int | None, device: Device) -> NoProgram:
    """Only the totals prove anything. The packer does not try every way, and a pinned buffer may cross a border."""
    tiles = device.columns * device.memory_rows
    cause = f"finds no room in the {tiles} memory tiles of {device.name}"
    if most and len(buffers) > most * tiles:
        return NoProgram(_problem(homeless, f"{cause} at {most} to a tile", "Raise buffers_per_tile, or remove it."))
    needed, size = sum(map(footprint, buffers)) * WORD_BYTES, tiles * device.memory.memory_bytes
    inputs, outputs = sum(len(b.writers) for b in buffers), sum(len(b.readers) for b in buffers)
    ports = device.columns * min(device.memory_rows * device.memory.channels, device.streams_per_column)
    totals = (
        f"all buffers need {needed // 1024:,} of {size // 1024:,} KiB, "
        f"{inputs} of {ports} input ports and {outputs} of {ports} output ports"
    )
    everyone = tuple(buffer.name for buffer in buffers)
    if needed > size or max(inputs, outputs) > ports:
        return NoProgram(_problem(homeless, f"{cause}: {totals}", _FEWER, everyone))
    fix = f"{_FEWER} Or pin them with `tile` and `address`, which lets one run on into the next tile."
    return NoProgram(_problem(homeless, f"{cause}, though a packing may exist: {totals}", fix, everyone), proved=False)


class _Packer:
    """It begins with the pinned buffers, and raises NoProgram if they do not fit."""

    def __init__(self, device: Device, buffers: list[NetBuffer], most: int | None, order: TileOrder) -> None:
        self.order = order
        self.tiles, self.most = MemoryTiles(device, buffers), most or len(buffers)
        pinned = sorted((buffer for buffer in buffers if buffer.pin), key=lambda buffer: buffer.address is None)
        refuse_if_any(*filter(None, map(self._pin, pinned)))

    def _pin(self, buffer: NetBuffer) -> Problem | None:
        device = self.tiles.device
        assert buffer.pin
        if buffer.pin not in self.tiles.at:
            fix = f"Choose one from [0, 0] to [{device.columns - 1}, {device.memory_rows - 1}]."
            return _problem(buffer, f"is pinned to memory tile {list(buffer.pin)}, which {device.name} lacks", fix)
        tile = self.tiles.at[buffer.pin]
        obstacle = self.tiles.add(tile, [buffer], cautious=False)
        self.order.placed(tile, [buffer])
        others = tuple(other.name for other in tile.extents)
        return obstacle and _problem(buffer, f"does not fit {tile}: {obstacle.cause}", obstacle.fix, others)

    def pack(self, groups: list[list[NetBuffer]]) -> NetBuffer | None:
        """Returns the first buffer that finds no room."""
        return next(filter(None, map(self._pack_group, groups)), None)

    def _pack_group(self, group: list[NetBuffer]) -> NetBuffer | None:
        """All in one tile if that can be, and else in tiles of their own."""
        homes = self.tiles.homes
        own = {homes[buffer.name].tile: None for buffer in group if buffer.name in homes}
        free = [buffer for buffer in group if buffer.name not in homes]
        if not free or self._first_fit(chain(own, self._ranked(free)), free, cautious=True):
            return None
        for buffer in free:
            ranked = [*self._ranked([buffer])]
            order = own | {tile: None for tile in ranked if not tile.extents} | dict.fromkeys(ranked)
            tile = self._first_fit(order, [buffer], cautious=True) or self._first_fit(order, [buffer], cautious=False)
            if not tile:
                return buffer
            own[tile] = None
        return None

    def _ranked(self, buffers: list[NetBuffer]) -> Iterator[MemoryTile]:
        tiles = self.tiles.with_room(buffers)
        return self.order.ranked(tiles, buffers, lambda tile: self.tiles.has_streams(tile, buffers))

    def _first_fit(self, order: Iterable[MemoryTile], buffers: list[NetBuffer], cautious: bool) -> MemoryTile | None:
        tiles = self.tiles
        order = (tile for tile in order if len(tile.buffers) + len(buffers) <= self.most)
        tile = next((t for t in order if tiles.has_streams(t, buffers) and not tiles.add(t, buffers, cautious)), None)
        if tile:
            self.order.placed(tile, buffers)
        return tile


def _placement(tiles: MemoryTiles, others: Programs) -> Placement:
    used = [tile for tile in tiles.at.values() if tile.ports]
    programs, locations, channels = dict(others), {}, dict[str, ChannelSlot]()
    borrowers: dict[str, None] = {}
    for tile in used:
        site, choice = memory_site((tile.column, tile.row)), tiles.choices[tile]
        for buffer in tile.buffers:
            first, pitch = tiles.homes[buffer.name].address, aligned(buffer.words)
            locations[buffer.name] = tuple(Location(site, first + copy * pitch) for copy in range(buffer.copies))
            programs[buffer.name] = tiles.program(buffer.name, choice.style)
        channels |= {port.name: ChannelSlot(site, choice.numbers[port]) for port in tile.ports}
        borrowers |= {port.buffer: None for port in tile.ports if tiles.homes[port.buffer].tile is not tile}
    warnings = tuple(warning for tile in used for warning in _warnings(tile, tiles))
    caveats = []
    if borrowers:
        caveats.append(
            f"AMD's compiler may refuse {listed([*borrowers], 1)}, whose ports also take the channels of a "
            "neighbouring memory tile."
        )
    return Placement(programs, locations, channels, warnings=warnings, caveats=tuple(caveats))


def _warnings(tile: MemoryTile, tiles: MemoryTiles) -> Iterator[Problem]:
    if not tiles.compiler_fits(tile):
        bds = {port: compiler_bds(port, tiles.buffers[port.buffer]) for port in tile.ports}
        numbers = {port: number for port, number in tiles.choices[tile].numbers.items() if port in bds}
        cause = f"AMD's compiler will probably run out of BDs in {tile}: {pool_use(numbers, bds, tiles.device)}."
        first = tiles.buffers[tile.ports[0].buffer]
        yield Problem("bds", cause, "Simplify a pattern, or spread the ports over more tiles.", first.name, first.where)
    for buffer in tile.buffers:
        if tiles.homes[buffer.name].spills and not buffer.pin:
            cause = f"{buffer.name} spills into a neighbour of {tile}, which ADF allows only at a fixed location."
            fix = f"Pin it with tile: [{tile.column}, {tile.row}]."
            yield Problem("placement", cause, fix, buffer.name, buffer.where)
