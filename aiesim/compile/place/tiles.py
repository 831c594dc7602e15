"""The memory tiles of a device while they are packed: whether their memory, channels, BDs and locks can take more."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from aiesim.compile.chains import QUEUE_STYLES, RING_STYLES, STYLES, BufferProgram, Style, program_buffer
from aiesim.compile.netlist.parts import DmaPort, NetBuffer
from aiesim.compile.place.addresses import Extent, Obstacle, find_address, footprint, pieces
from aiesim.compile.place.channels import number_channels, why_no_numbers
from aiesim.device.model import Device


@dataclass(eq=False)
class MemoryTile:
    column: int
    row: int  # among the memory rows
    buffers: list[NetBuffer] = field(default_factory=list)  # those that have their locks here
    ports: list[DmaPort] = field(default_factory=list)  # those that use its DMA
    extents: dict[NetBuffer, Extent] = field(default_factory=dict)  # what lies in it, spills included
    words: int = 0  # of all its extents

    def __str__(self) -> str:
        return f"memory tile [{self.column}, {self.row}]"


class Home(NamedTuple):
    tile: MemoryTile
    address: int
    spills: bool


class DmaChoice(NamedTuple):
    """For tiles that serve each other's buffers."""

    style: Style
    numbers: dict[DmaPort, int]


TilePorts = dict[MemoryTile, list[DmaPort]]


def compiler_bds(port: DmaPort, buffer: NetBuffer) -> int:
    """What AMD's compiler will probably use. Its count is for two copies, even of a single buffer."""
    return max(port.transfer.bd_count * buffer.copies, port.compiler_bds * max(2, buffer.copies) // 2)


class MemoryTiles:
    """A `cautious` packing leaves the BDs that AMD's compiler probably takes, and those that spare a host."""

    def __init__(self, device: Device, buffers: Iterable[NetBuffer]) -> None:
        self.device, self.buffers = device, {buffer.name: buffer for buffer in buffers}
        rows, columns = range(device.memory_rows), range(device.columns)
        self.at = {(column, row): MemoryTile(column, row) for row in rows for column in columns}
        self.homes: dict[str, Home] = {}
        self.choices: dict[MemoryTile, DmaChoice] = {}
        self._programs: dict[tuple[str, Style], BufferProgram] = {}

    def program(self, buffer: str, style: Style) -> BufferProgram:
        if (buffer, style) not in self._programs:
            self._programs[buffer, style] = program_buffer(self.buffers[buffer], style, self.device)
        return self._programs[buffer, style]

    def with_room(self, buffers: list[NetBuffer]) -> list[MemoryTile]:
        """A quick test, which turns away the tiles that are too full for these whatever their addresses."""
        dma = self.device.memory
        needed = sum(footprint(b) for b in buffers if b.address is None and footprint(b) <= dma.memory_words)
        most = dma.memory_words - needed
        return [tile for tile in self.at.values() if tile.words <= most and len(tile.ports) < 2 * dma.channels]

    def has_streams(self, tile: MemoryTile, buffers: list[NetBuffer]) -> bool:
        """Whether the tile has channels left for them, and its column has streams."""
        device = self.device
        column = [port for row in range(device.memory_rows) for port in self.at[tile.column, row].ports]
        return all(
            sum(port.writes == writes for port in held)
            + sum(min(len(b.writers if writes else b.readers), device.memory.channels) for b in buffers)
            <= limit
            for held, limit in ((tile.ports, device.memory.channels), (column, device.streams_per_column))
            for writes in (True, False)
        )

    def add(self, tile: MemoryTile, buffers: list[NetBuffer], cautious: bool) -> Obstacle | None:
        """Puts the buffers there, or says why not."""
        size = self.device.memory.memory_words
        sides = {side: other for side in (-1, 0, 1) if (other := self.at.get((tile.column + side, tile.row)))}
        around = {side: dict(other.extents) for side, other in sides.items()}
        homes = {}
        for buffer in buffers:
            address = find_address(buffer, around, size)
            if isinstance(address, Obstacle):
                return address
            parts = pieces(address, footprint(buffer), size)
            for side, extent in parts.items():
                around[side][buffer] = extent
            homes[buffer.name] = Home(tile, address, len(parts) > 1)
        ports = self._share_out(tile, buffers, homes)
        if isinstance(ports, Obstacle):
            return ports
        choice = self._choose(ports, self.homes | homes, cautious)
        if isinstance(choice, Obstacle):
            return choice
        tile.buffers += buffers
        self.homes |= homes
        for other, own in ports.items():
            other.ports, self.choices[other] = own, choice
        for side, other in sides.items():
            other.extents = around[side]
            other.words = sum(end - start for start, end in other.extents.values())
        return None

    def _share_out(self, tile: MemoryTile, buffers: list[NetBuffer], homes: dict[str, Home]) -> TilePorts | Obstacle:
        """The ports of each tile that this touches. A buffer with more than a tile has channels borrows neighbours'."""
        device, channels = self.device, self.device.memory.channels
        ports = {tile: [*tile.ports, *(port for buffer in buffers for port in buffer.dma_ports)]}
        neighbours = [other for side in (1, -1) if (other := self.at.get((tile.column + side, tile.row)))]
        for writes, kind in ((True, "S2MM"), (False, "MM2S")):
            wanted = [port for port in ports[tile] if port.writes == writes]
            crowded = {b.name for b in buffers if len(b.writers if writes else b.readers) > channels}
            movable = [p for p in wanted if p.buffer in crowded and p.number is None and not homes[p.buffer].spills]
            excess = len(wanted) - channels
            for other in neighbours:
                used = [port for port in other.ports if port.writes == writes]
                abroad = sum(self._abroad(port, other, self.homes) for port in used)
                for _ in range(min(excess, len(movable), channels - len(used), device.neighbour_channels - abroad)):
                    moved = movable.pop()
                    ports[tile].remove(moved)
                    ports.setdefault(other, list(other.ports)).insert(len(other.ports), moved)  # after its own
                    excess -= 1
            if excess > 0:
                names = ", ".join(port.name for port in wanted)
                cause = f"{len(wanted)} ports need {kind} channels ({names}), and a tile has {channels}"
                if crowded:
                    cause += f" and can borrow {len(wanted) - channels - excess} from its neighbours"
                broadcast = "" if writes else ", or broadcast one port to several kernels"
                return Obstacle(cause, f"Spread the ports over more buffers and tiles{broadcast}.")
        # Tiles that share a buffer already must change their style together.
        earlier = [self.choices[other] for other in ports if other in self.choices]
        sharing = [other for other, choice in self.choices.items() if any(choice is each for each in earlier)]
        return {other: other.ports for other in sharing} | ports

    @staticmethod
    def _abroad(port: DmaPort, tile: MemoryTile, homes: dict[str, Home]) -> bool:
        """Whether the port, on this tile's DMA, addresses a neighbour's memory."""
        return homes[port.buffer].spills or homes[port.buffer].tile is not tile

    def compiler_fits(self, tile: MemoryTile) -> bool:
        """A port that needs more than a whole pool has a warning of its own."""
        abroad = {port for port in tile.ports if self._abroad(port, tile, self.homes)}
        return number_channels({port: self._reserved(port) for port in tile.ports}, abroad, self.device) is not None

    def _reserved(self, port: DmaPort) -> int:
        return min(compiler_bds(port, self.buffers[port.buffer]), self.device.memory.pool_bds)

    def _choose(self, ports: TilePorts, homes: dict[str, Home], cautious: bool) -> DmaChoice | Obstacle:
        abroad = {port for tile, own in ports.items() for port in own if self._abroad(port, tile, homes)}
        names = list(dict.fromkeys(port.buffer for own in ports.values() for port in own))

        def attempt(style: Style, reserve: bool) -> DmaChoice | Obstacle:
            programs = {name: self.program(name, style) for name in names}
            numbers: dict[DmaPort, int] = {}
            for tile, own in ports.items():
                locks = sum(len(programs[name].locking.locks) for name in names if homes[name].tile is tile)
                if locks > self.device.memory.locks:
                    cause = f"that takes {locks} locks, and a tile has {self.device.memory.locks}"
                    return Obstacle(cause, "Lower num_buffers.")
                bds = {port: len(programs[port.buffer].chains[port].bds) for port in own}
                if reserve:
                    bds = {port: max(count, self._reserved(port)) for port, count in bds.items()}
                found = number_channels(bds, abroad, self.device)
                if found is None:
                    return why_no_numbers(bds, abroad, self.device)
                numbers |= found
            return DmaChoice(style, numbers)

        # With `reserve`, each port also leaves free the BDs that AMD's compiler would probably take for it.
        rounds = [(RING_STYLES, True), (RING_STYLES, False), (QUEUE_STYLES, True), (QUEUE_STYLES, False)]
        for styles, reserve in rounds[:1] if cautious else rounds:
            for style in styles:
                if isinstance(choice := attempt(style, reserve), DmaChoice):
                    return choice
        if cautious:
            return choice
        # No style fits. The obstacle to report is that of the smallest.
        return attempt(min(STYLES, key=lambda style: sum(self.program(name, style).bds for name in names)), False)
