"""The memory tiles of a device: what each holds, and whether its memory, channels, BDs and locks can take more."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from aiesim.device.dtypes import WORD_BYTES
from aiesim.device.model import Device
from aiesim.mapping.addresses import Around, Obstacle, Span, aligned, find_address, footprint, pieces
from aiesim.mapping.channels import cautious_bds, channels_of, number_channels, our_bds, pool_use
from aiesim.mapping.program import Memory, Site
from aiesim.scenario.model import Buffer

LOCKS_PER_COPY = 2  # an estimate: ADF's assignment is not published


@dataclass(eq=False)
class Tile:
    column: int
    row: int
    buffers: list[Memory] = field(default_factory=list)  # those that use its DMA
    spans: dict[Memory, Span] = field(default_factory=dict)  # what lies in it, spills included

    def __str__(self) -> str:
        return f"memory tile [{self.column}, {self.row}]"


def locks(memories: list[Memory]) -> int:
    return LOCKS_PER_COPY * sum(memory.copies for memory in memories)


class MemoryTiles:
    """`cautious` counts BDs as AMD's compiler probably does."""

    def __init__(self, device: Device, stated: Mapping[str, Buffer]) -> None:
        self.device, self.stated = device, stated
        self.size = device.memory.memory_bytes // WORD_BYTES
        rows, columns = range(device.memory_rows), range(device.columns)
        self.at = {(column, row): Tile(column, row) for row in rows for column in columns}
        self.sites: dict[Memory, Site] = {}

    def has_streams(self, tile: Tile, memories: list[Memory]) -> bool:
        """Also the quick test that turns most full tiles away."""
        column = [m for row in range(self.device.memory_rows) for m in self.at[tile.column, row].buffers]
        return all(
            sum(len(m.writers if writes else m.readers) for m in (*held, *memories)) <= limit
            for held, limit in ((tile.buffers, self.device.memory.channels), (column, self.device.streams_per_column))
            for writes in (True, False)
        )

    def add(self, tile: Tile, memories: list[Memory], cautious: bool) -> Obstacle | None:
        """Puts the buffers there, or says why not."""
        sides = {side: self.at.get((tile.column + side, tile.row)) for side in (-1, 0, 1)}
        around = {side: dict(other.spans) for side, other in sides.items() if other}
        sites = self._fit(tile, around, memories, cautious)
        if isinstance(sites, Obstacle):
            return sites
        tile.buffers += memories
        self.sites |= sites
        for side, spans in around.items():
            self.at[tile.column + side, tile.row].spans = spans
        return None

    def obstacle_anywhere(self, memory: Memory) -> Obstacle | None:
        """What would keep a buffer out even of an empty array."""
        sites = self._fit(Tile(0, 0), {0: {}, 1: {}}, [memory], cautious=False)
        return sites if isinstance(sites, Obstacle) else None

    def _fit(self, tile: Tile, around: Around, memories: list[Memory], cautious: bool) -> dict[Memory, Site] | Obstacle:
        sites: dict[Memory, Site] = {}
        for memory in memories:
            address = find_address(memory, around, self.stated, self.size)
            if isinstance(address, Obstacle):
                return address
            parts = pieces(address, footprint(memory), self.size)
            for side, span in parts.items():
                around[side][memory] = span
            linear = self.stated[memory.name].banks == "linear"
            sites[memory] = Site(tile.column, tile.row, address, aligned(memory.words), linear, len(parts) > 1)
        together = [*tile.buffers, *memories]
        spilling = [memory for memory in together if (sites.get(memory) or self.sites[memory]).spills]
        return self._dma_obstacle(together, spilling, cautious) or sites

    def _dma_obstacle(self, memories: list[Memory], spilling: Collection[Memory], cautious: bool) -> Obstacle | None:
        device, dma, channels = self.device, self.device.memory, channels_of(memories)
        for writes, kind in ((True, "S2MM"), (False, "MM2S")):
            if len(names := [channel.name for channel in channels if channel.writes == writes]) > dma.channels:
                cause = f"{len(names)} ports need {kind} channels ({', '.join(names)}), and a tile has {dma.channels}"
                broadcast = "" if writes else ", or broadcast one port to several kernels"
                return Obstacle(cause, f"Spread the ports over more buffers and tiles{broadcast}.")
        if locks(memories) > dma.locks:
            return Obstacle(f"that takes {locks(memories)} locks, and a tile has {dma.locks}", "Lower num_buffers.")
        if number_channels(channels, spilling, device, cautious_bds(device) if cautious else our_bds) is not None:
            return None
        pinned = [channel for channel in channels if channel.number is not None]
        if numbers := number_channels(channels, spilling, device, None):
            choice = "on these channels" if pinned else "whichever channels are chosen"
            cause = f"a pool runs out of BDs {choice}: {pool_use(numbers, device, our_bds)}"
            move = "a channel of the other parity or to another tile" if pinned else "a buffer in another tile"
            return Obstacle(cause, f"Move a port to {move}, simplify its pattern, or lower num_buffers.")
        wishes = f" ({', '.join(f'{channel.name} on {channel.number}' for channel in pinned)})" if pinned else ""
        rule = f"each direction has channels 0 to {dma.channels - 1}, one for each port"
        if spilling:
            rule += (
                f", and only 0 to {device.neighbour_channels - 1} reach the neighbour tile that a buffer spills into"
            )
        fix = "Change the channels, or leave them unpinned." if pinned else "Use fewer ports, or a smaller buffer."
        return Obstacle(f"its ports find no channels{wishes}: {rule}", fix)
