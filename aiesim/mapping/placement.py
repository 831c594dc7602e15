"""Packs shared buffers into memory tiles: a graph's buffers together, and one tile in each column before a second."""

from dataclasses import dataclass, field

from aiesim.device.dtypes import WORD_BYTES
from aiesim.errors import Problem
from aiesim.mapping.channels import compiler_bds, number_channels, our_bds, pool_use
from aiesim.mapping.netlist import Netlist
from aiesim.mapping.program import Channel, Graph, Memory, Site, TileUse

ALIGNMENT = 64  # words: 256 bytes, the period of the bank interleave
LOCKS_PER_COPY = 2  # an estimate: ADF's assignment is not published


@dataclass(eq=False)
class _Tile:
    column: int
    row: int
    buffers: list[Memory] = field(default_factory=list)  # those that use its DMA
    spans: dict[Memory, tuple[int, int]] = field(default_factory=dict)  # what lies in it, spills included

    def __str__(self) -> str:
        return f"memory tile [{self.column}, {self.row}]"


def _channels(memories: list[Memory], writes: bool | None = None) -> list[Channel]:
    ports = [port for memory in memories for port in (*memory.writers, *memory.readers)]
    return [port for port in ports if isinstance(port, Channel) and writes in (None, port.writes)]


def _aligned(words: int) -> int:
    return -(-words // ALIGNMENT) * ALIGNMENT


def footprint(memory: Memory) -> int:
    """Words from the first copy's start to the last one's end."""
    return _aligned(memory.words) * (memory.copies - 1) + memory.words


class Placer:
    def __init__(self, netlist: Netlist) -> None:
        self.stated, self.program, self.device = netlist.scenario.buffers, netlist.program, netlist.program.device
        self.tile_words = self.device.memory.memory_bytes // WORD_BYTES
        rows, columns = range(self.device.memory_rows), range(self.device.columns)
        self.tiles = {(column, row): _Tile(column, row) for row in rows for column in columns}

    def place(self, graphs: list[Graph]) -> None:
        groups = [[memory for memory in graph.memories if memory.tile == "memory"] for graph in graphs]
        pinned = [memory for group in groups for memory in group if self.stated[memory.name].tile]
        for memory in sorted(pinned, key=lambda memory: self.stated[memory.name].address is None):
            self._place_pinned(memory)
        for group in groups:
            if not self.program.problems:
                self._place_group(group)
        for tile in self.tiles.values():
            if tile.spans and not self.program.problems:
                self._finish(tile)

    def _refuse(self, memory: Memory, cause: str, fix: str) -> None:
        self.program.problems.append(Problem("resources", cause, fix, memory.name, memory.where))

    def _place_pinned(self, memory: Memory) -> None:
        position = self.stated[memory.name].tile
        if position not in self.tiles:
            cause = f"{memory.name} is pinned to memory tile {list(position or ())}, which {self.device.name} lacks."
            last = f"[{self.device.columns - 1}, {self.device.memory_rows - 1}]"
            self._refuse(memory, cause, f"Choose one from [0, 0] to {last}.")
        elif obstacle := self._add(self.tiles[position], [memory], cautious=False):
            self._refuse(memory, f"{memory.name} does not fit {self.tiles[position]}: {obstacle[0]}.", obstacle[1])

    def _place_group(self, group: list[Memory]) -> None:
        def own() -> list[_Tile]:
            return [self.tiles[site.column, site.row] for memory in group if (site := memory.site)]

        def first_fit(tiles: list[_Tile], memories: list[Memory], cautious: bool) -> bool:
            return any(self._has_streams(t, memories) and not self._add(t, memories, cautious) for t in tiles)

        free = [memory for memory in group if not memory.site]
        if not free or first_fit([*own(), *self.tiles.values()], free, cautious=True):
            return
        for memory in free:
            empty = [tile for tile in self.tiles.values() if not tile.spans]
            tiles = list(dict.fromkeys([*own(), *empty, *self.tiles.values()]))
            if first_fit(tiles, [memory], cautious=True) or first_fit(tiles, [memory], cautious=False):
                continue
            if obstacle := self._fit(_Tile(0, 0), [memory], cautious=False, alone=True)[0]:
                self._refuse(memory, f"{memory.name} fits no memory tile: {obstacle[0]}.", obstacle[1])
            else:
                cause = f"none of the {len(self.tiles)} memory tiles of {self.device.name} has room for {memory.name}."
                self._refuse(memory, cause, "Use fewer or smaller buffers, fewer ports, or a larger device.")
            return

    def _has_streams(self, tile: _Tile, memories: list[Memory]) -> bool:
        """Also the quick test that turns most full tiles away."""
        column = [m for row in range(self.device.memory_rows) for m in self.tiles[tile.column, row].buffers]
        return all(
            sum(len(m.writers if writes else m.readers) for m in (*held, *memories)) <= limit
            for held, limit in ((tile.buffers, self.device.memory.channels), (column, self.device.streams_per_column))
            for writes in (True, False)
        )

    def _add(self, tile: _Tile, memories: list[Memory], cautious: bool) -> tuple[str, str] | None:
        """Puts the buffers there, or says why not and what to do."""
        obstacle, sites = self._fit(tile, memories, cautious)
        if not obstacle:
            tile.buffers += memories
            for memory, site in sites.items():
                memory.site = site
                for side, span in self._pieces(site.address, footprint(memory)).items():
                    self.tiles[tile.column + side, tile.row].spans[memory] = span
        return obstacle

    def _pieces(self, start: int, words: int) -> dict[int, tuple[int, int]]:
        """A span cut at the borders of tiles, by each tile's distance to the east."""
        size = self.tile_words
        sides = range(start // size, (start + words - 1) // size + 1)
        return {side: (max(start - side * size, 0), min(start + words - side * size, size)) for side in sides}

    def _fit(
        self, tile: _Tile, memories: list[Memory], cautious: bool, alone: bool = False
    ) -> tuple[tuple[str, str] | None, dict[Memory, Site]]:
        """`cautious` counts BDs as AMD's compiler probably does. `alone` takes the neighbours to be empty."""
        around = {0: dict(tile.spans)}
        for side in (-1, 1):
            if neighbour := self.tiles.get((tile.column + side, tile.row)):
                around[side] = {} if alone else dict(neighbour.spans)
        sites: dict[Memory, Site] = {}
        for memory in memories:
            address = self._address(memory, around)
            if isinstance(address, tuple):
                return address, {}
            pieces = self._pieces(address, footprint(memory))
            for side, span in pieces.items():
                around[side][memory] = span
            linear = self.stated[memory.name].banks == "linear"
            sites[memory] = Site(tile.column, tile.row, address, _aligned(memory.words), linear, list(pieces) != [0])
        spilling = {m for m in (*tile.buffers, *memories) if (site := m.site or sites[m]) and site.spills}
        return self._dma_obstacle([*tile.buffers, *memories], spilling, cautious), sites

    def _address(self, memory: Memory, around: dict[int, dict[Memory, tuple[int, int]]]) -> int | tuple[str, str]:
        stated, words, size = self.stated[memory.name], footprint(memory), self.tile_words
        needs = f"it needs {words * WORD_BYTES:,} bytes"
        if words > 2 * size:
            return (
                f"{needs}, and a tile with a neighbour has {2 * size * WORD_BYTES:,}",
                "Split it into smaller buffers.",
            )
        if stated.address is not None and (stated.address % WORD_BYTES or stated.address >= size * WORD_BYTES):
            return (
                f"its address {stated.address} is not that of a word in the tile",
                "Use a multiple of 4 within 512 KiB.",
            )
        starts = [0, *sorted(_aligned(end) for _, end in around[0].values())]
        if stated.address is not None:
            starts = [stated.address // WORD_BYTES]
        elif words > size:
            starts.append(size - _aligned(words))
        for start in starts:
            pieces = self._pieces(start, words)
            if 0 not in pieces or (len(pieces) > 1 and words <= size and stated.address is None):
                continue
            if all(
                side in around
                and all(
                    (end <= span[0] or span[1] <= begin) and self.stated[other.name].banks == stated.banks
                    for other, (begin, end) in around[side].items()
                )
                for side, span in pieces.items()
            ):
                return start
        if any(self.stated[other.name].banks != stated.banks for other in around[0]):
            return "the buffers there use the other bank mode", "Give all buffers of a tile the same `banks`."
        held = ", ".join(f"{m.name} at {a * WORD_BYTES:,} to {b * WORD_BYTES:,}" for m, (a, b) in around[0].items())
        cause = f"{needs} of the tile's {size * WORD_BYTES:,}, " + (
            f"which holds {held}" if held else "and no neighbour has room"
        )
        return cause, "Move or shrink one of the buffers."

    def _dma_obstacle(self, memories: list[Memory], spilling: set[Memory], cautious: bool) -> tuple[str, str] | None:
        device, dma = self.device, self.device.memory
        for writes, kind in ((True, "S2MM"), (False, "MM2S")):
            if len(users := _channels(memories, writes)) > dma.channels:
                names = ", ".join(channel.name for channel in users)
                cause = f"{len(users)} ports need {kind} channels ({names}), and a tile has {dma.channels}"
                return cause, "Spread the ports over more buffers and tiles, or broadcast one port to several kernels."
        if (locks := LOCKS_PER_COPY * sum(memory.copies for memory in memories)) > dma.locks:
            return f"that takes {locks} locks, and a tile has {dma.locks}", "Lower num_buffers."
        channels = _channels(memories)
        if number_channels(channels, spilling, device, self._cautious_bds if cautious else our_bds):
            return None
        if numbers := number_channels(channels, spilling, device, None):
            cause = f"a pool runs out of BDs, whichever channels are chosen: {pool_use(numbers, device, our_bds)}"
            return cause, "Move a port to a channel of the other parity or to another tile, or simplify its pattern."
        wishes = ", ".join(f"{c.name} on {c.number}" for c in channels if c.number is not None)
        rule = f"each direction has channels 0 to {dma.channels - 1}, one for each port"
        rule += f", and only 0 to {device.neighbour_channels - 1} reach a neighbour tile" if spilling else ""
        return (
            f"its ports find no channels{f' ({wishes})' if wishes else ''}: {rule}",
            "Change the channels, or use fewer ports.",
        )

    def _cautious_bds(self, channel: Channel) -> int:
        return max(channel.bds, min(compiler_bds(channel), self.device.memory.pool_bds))  # more has its own warning

    def _finish(self, tile: _Tile) -> None:
        channels, device = _channels(tile.buffers), self.device
        spilling = [memory for memory in tile.buffers if memory.site and memory.site.spills]
        numbers = number_channels(channels, spilling, device, self._cautious_bds)
        if numbers is None:
            numbers = number_channels(channels, spilling, device, our_bds) or {}
            cause = f"AMD's compiler will probably run out of BDs in {tile}: {pool_use(numbers, device, compiler_bds)}."
            fix = "Simplify a pattern, or spread the ports over more tiles."
            self.program.warnings.append(Problem("bds", cause, fix, tile.buffers[0].name, tile.buffers[0].where))
        for memory in spilling:
            if not self.stated[memory.name].tile:
                cause = f"{memory.name} spills into a neighbour of {tile}, which ADF allows only at a fixed location."
                fix = f"Pin it with tile: [{tile.column}, {tile.row}]."
                self.program.warnings.append(Problem("placement", cause, fix, memory.name, memory.where))
        pools = [0] * device.memory.bd_pools
        for channel, number in numbers.items():
            channel.number = number
            pools[number % len(pools)] += channel.bds
        used = sum(end - start for start, end in tile.spans.values()) * WORD_BYTES
        s2mm, locks = len(_channels(tile.buffers, True)), LOCKS_PER_COPY * sum(m.copies for m in tile.buffers)
        names = tuple(memory.name for memory in tile.spans)
        self.program.tiles.append(
            TileUse(tile.column, tile.row, names, used, s2mm, len(channels) - s2mm, tuple(pools), locks)
        )
