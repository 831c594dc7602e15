"""Packs shared buffers into memory tiles: a graph's buffers together, and one tile in each column before a second."""

from collections.abc import Iterable

from aiesim.device.dtypes import WORD_BYTES
from aiesim.errors import Problem
from aiesim.mapping.addresses import footprint
from aiesim.mapping.channels import cautious_bds, channels_of, compiler_bds, number_channels, our_bds, pool_use
from aiesim.mapping.netlist import Netlist
from aiesim.mapping.program import Graph, Memory, Program, TileUse
from aiesim.mapping.tiles import MemoryTiles, Tile, locks


def place(graphs: list[Graph], netlist: Netlist) -> None:
    program, stated = netlist.program, netlist.scenario.buffers
    groups = [[memory for memory in graph.memories if memory.tile == "memory"] for graph in graphs]
    memories = [memory for group in groups for memory in group]
    pinned = sorted((m for m in memories if stated[m.name].tile), key=lambda m: stated[m.name].address is None)

    def attempt(placer: _Placer, groups: list[list[Memory]]) -> Memory | None:
        """The first buffer that finds no room."""
        return next(filter(None, map(placer.place_group, groups)), None)

    placer = _Placer(netlist, pinned)
    if placer.problems:
        program.problems += placer.problems
        return
    if homeless := attempt(placer, groups):
        if obstacle := placer.tiles.obstacle_anywhere(homeless):
            program.problems.append(_problem(homeless, f"fits no memory tile: {obstacle.cause}", obstacle.fix))
            return
        # Small buffers may have taken a corner of every tile, so try again with the large ones first.
        placer = _Placer(netlist, pinned)
        if attempt(placer, [[memory] for memory in sorted(memories, key=_bulk, reverse=True)]):
            cause = f"finds no room in the {len(placer.tiles.at)} memory tiles of {program.device.name}"
            program.problems.append(_problem(homeless, f"{cause}: {_totals(memories, program)}", _FEWER))
            return
    for memory, site in placer.tiles.sites.items():
        memory.site = site
    for tile in placer.tiles.at.values():
        if tile.spans:
            _finish(tile, netlist)


_FEWER = "Use fewer or smaller buffers, fewer ports, or a larger device."


def _problem(memory: Memory, cause: str, fix: str) -> Problem:
    return Problem("resources", f"{memory.name} {cause}.", fix, memory.name, memory.where)


def _bulk(memory: Memory) -> tuple[int, int]:
    return footprint(memory), max(len(memory.writers), len(memory.readers))


def _totals(memories: list[Memory], program: Program) -> str:
    device = program.device
    size = device.columns * device.memory_rows * device.memory.memory_bytes
    ports = device.columns * min(device.memory_rows * device.memory.channels, device.streams_per_column)
    return (
        f"all buffers need {sum(map(footprint, memories)) * WORD_BYTES // 1024:,} of {size // 1024:,} KiB, "
        f"{sum(len(m.writers) for m in memories)} of {ports} input ports "
        f"and {sum(len(m.readers) for m in memories)} of {ports} output ports"
    )


class _Placer:
    def __init__(self, netlist: Netlist, pinned: list[Memory]) -> None:
        self.tiles = MemoryTiles(netlist.program.device, netlist.scenario.buffers)
        self.problems = [problem for memory in pinned if (problem := self._pin(memory))]

    def _pin(self, memory: Memory) -> Problem | None:
        device, position = self.tiles.device, self.tiles.stated[memory.name].tile
        assert position
        if position not in self.tiles.at:
            fix = f"Choose one from [0, 0] to [{device.columns - 1}, {device.memory_rows - 1}]."
            return _problem(memory, f"is pinned to memory tile {list(position)}, which {device.name} lacks", fix)
        tile = self.tiles.at[position]
        obstacle = self.tiles.add(tile, [memory], cautious=False)
        return obstacle and _problem(memory, f"does not fit {tile}: {obstacle.cause}", obstacle.fix)

    def place_group(self, group: list[Memory]) -> Memory | None:
        """All in one tile if that can be, and else in tiles of their own. Returns a buffer that finds no room."""
        sites, tiles = self.tiles.sites, self.tiles.at
        own = {tiles[sites[m].column, sites[m].row]: None for m in group if m in sites}
        free = [memory for memory in group if memory not in sites]
        if not free or self._first_fit([*own, *tiles.values()], free, cautious=True):
            return None
        for memory in free:
            order = own | {tile: None for tile in tiles.values() if not tile.spans} | dict.fromkeys(tiles.values())
            tile = self._first_fit(order, [memory], cautious=True) or self._first_fit(order, [memory], cautious=False)
            if not tile:
                return memory
            own[tile] = None
        return None

    def _first_fit(self, order: Iterable[Tile], memories: list[Memory], cautious: bool) -> Tile | None:
        tiles = self.tiles
        return next((t for t in order if tiles.has_streams(t, memories) and not tiles.add(t, memories, cautious)), None)


def _finish(tile: Tile, netlist: Netlist) -> None:
    """Numbers the tile's channels, and records its use."""
    program, device, channels = netlist.program, netlist.program.device, channels_of(tile.buffers)
    spilling = [memory for memory in tile.buffers if memory.site and memory.site.spills]
    numbers = number_channels(channels, spilling, device, cautious_bds(device))
    if numbers is None:
        numbers = number_channels(channels, spilling, device, our_bds) or {}
        cause = f"AMD's compiler will probably run out of BDs in {tile}: {pool_use(numbers, device, compiler_bds)}."
        fix = "Simplify a pattern, or spread the ports over more tiles."
        program.warnings.append(Problem("bds", cause, fix, tile.buffers[0].name, tile.buffers[0].where))
    for memory in spilling:
        if not netlist.scenario.buffers[memory.name].tile:
            cause = f"{memory.name} spills into a neighbour of {tile}, which ADF allows only at a fixed location."
            fix = f"Pin it with tile: [{tile.column}, {tile.row}]."
            program.warnings.append(Problem("placement", cause, fix, memory.name, memory.where))
    pools = [0] * device.memory.bd_pools
    for channel, number in numbers.items():
        channel.number = number
        pools[number % len(pools)] += channel.bds
    used = sum(end - start for start, end in tile.spans.values()) * WORD_BYTES
    s2mm, names = sum(channel.writes for channel in channels), tuple(memory.name for memory in tile.spans)
    program.tiles.append(
        TileUse(tile.column, tile.row, names, used, s2mm, len(channels) - s2mm, tuple(pools), locks(tile.buffers))
    )
