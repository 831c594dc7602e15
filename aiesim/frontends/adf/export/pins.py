"""The places that aiesim simulated, as ADF's location constraints. An illegal design has only those that it states."""

from collections import defaultdict
from collections.abc import Iterator

from aiesim.compile.compiled import Compiled
from aiesim.compile.netlist.cores import choose_cores
from aiesim.device.dtypes import WORD_BYTES
from aiesim.formats.cpp.write import braced
from aiesim.frontends.adf.export.members import Members
from aiesim.machine.dma import Channel
from aiesim.machine.memory import TileBuffer
from aiesim.scenario.model import Tile
from aiesim.scenario.ports import PortRef

Lines = Iterator[str]


class Pins:
    def __init__(self, members: Members, compiled: Compiled) -> None:
        self.members, self.scenario, self.device = members, members.scenario, compiled.device
        self.machine = compiled.machine
        self.copies: dict[str, list[TileBuffer]] = defaultdict(list)
        for copy in self.machine.buffers if self.machine else ():
            self.copies[copy.label].append(copy)
        self.cores = choose_cores(self.scenario)
        self.sharing: dict[str, list[str]] = defaultdict(list)  # the kernels of each core
        for kernel in self.scenario.kernels:
            self.sharing[self.cores[kernel].name].append(kernel)

    def _memory_tile(self, name: str) -> Tile | None:
        site = self.copies[name][0].site if self.copies[name] and not self.scenario.buffers[name].external else None
        return (site.column, site.row - 1) if site else self.scenario.buffers[name].tile

    def buffer(self, name: str) -> Lines:
        if not (tile := self._memory_tile(name)):
            return
        stated, (column, row) = self.scenario.buffers[name].address, tile
        starts = [copy.address * WORD_BYTES for copy in self.copies[name]] or ([] if stated is None else [stated])
        # A later copy may begin in the neighbour.
        places = (divmod(start, self.device.memory.memory_bytes) for start in starts)
        addresses = [f"adf::address({column + east}, {row}, {address:#x})" for east, address in places]
        # One that begins in the west neighbour gets only its tile, since an address would name the wrong one.
        value = braced(addresses) if starts and starts[0] >= 0 else f"adf::tile{tile}"
        yield f"adf::location<adf::buffer>({self.members.names[name]}) = {value};"

    def channel(self, ref: PortRef, stated: int | None) -> Lines:
        """A channel that is borrowed from a neighbouring tile is left to the compiler."""
        if ref.node not in self.scenario.buffers or not (tile := self._memory_tile(ref.node)):
            return
        channel = self.machine.actor.get(self.members.wiring.name(ref)) if self.machine else None
        if isinstance(channel, Channel):
            stated = channel.number if channel.site and channel.site.column == tile[0] else None
        if stated is not None:
            place = f"adf::dma_channel(adf::memory_tile, {tile[0]}, {tile[1]}, {stated})"
            yield f"adf::location<adf::dma>({self.members.port(ref)}) = {place};"

    def kernel(self, name: str) -> Lines:
        core, member = self.cores[name], self.members.names[name]
        first = self.sharing[core.name][0]
        if core.pin:
            yield f"adf::location<adf::kernel>({member}) = adf::tile{core.pin};"
        elif first != name:
            yield f"adf::location<adf::kernel>({member}) = adf::location<adf::kernel>({self.members.names[first]});"

    def kernel_buffer(self, ref: PortRef, stated: Tile | None) -> Lines:
        if stated:
            yield f"adf::location<adf::buffer>({self.members.port(ref)}) = adf::tile{stated};"
