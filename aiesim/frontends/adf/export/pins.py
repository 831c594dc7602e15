"""The places that aiesim simulated, as ADF's location constraints. An illegal design has only those that it states."""

from collections import defaultdict
from collections.abc import Iterator

from aiesim.compile.compiled import Compiled
from aiesim.compile.netlist.cores import choose_cores
from aiesim.device.dtypes import WORD_BYTES
from aiesim.formats.cpp.write import braced
from aiesim.frontends.adf.export.members import Members
from aiesim.machine.core import Core
from aiesim.machine.dma import Channel
from aiesim.machine.interface import PlPort
from aiesim.machine.memory import Site, TileBuffer
from aiesim.machine.program import Actor
from aiesim.scenario.model import Sink, Source, Tile
from aiesim.scenario.ports import PortRef

Lines = Iterator[str]


class Pins:
    def __init__(self, members: Members, compiled: Compiled) -> None:
        self.members, self.scenario, self.device = members, members.scenario, compiled.device
        self.machine = compiled.machine
        self.copies: dict[str, list[TileBuffer]] = defaultdict(list)
        for copy in self.machine.buffers if self.machine else ():
            self.copies[copy.label].append(copy)
        self._buffer_sites: dict[str, set[Site | None]] = {}  # by a kernel's port
        if machine := self.machine:
            ports = (port for core in machine.cores for port in core.ports)
            self._buffer_sites = {port.name: {machine.buffer[name].site for name in port.buffers} for port in ports}
        self.cores = choose_cores(self.scenario)
        self.sharing: dict[str, list[str]] = defaultdict(list)  # the kernels of each core
        for kernel in self.scenario.kernels:
            self.sharing[self.cores[kernel].name].append(kernel)

    def _actor(self, name: str) -> Actor | None:
        return self.machine.actor.get(name) if self.machine else None

    def _site(self, name: str) -> Site | None:
        actor = self._actor(name)
        return actor.site if isinstance(actor, Channel | Core | PlPort) else None

    def _compute_tile(self, site: Site) -> Tile:
        return site.column, site.row - 1 - self.device.memory_rows

    def _on_one_column(self, buffer: str) -> bool:
        """A scenario can pin an external buffer's channels only together."""
        wiring = self.members.wiring
        return (
            len({self._site(wiring.name(ref)) for ref in wiring.ports(buffer, "in") + wiring.ports(buffer, "out")}) == 1
        )

    def terminal(self, name: str, terminal: Source | Sink) -> Lines:
        column = site.column if (site := self._site(name)) else terminal.column
        if column is not None:
            kind = terminal.interface.upper()
            yield f"adf::location<adf::{kind}>({self.members.names[name]}) = adf::shim({column});"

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
        channel, buffer = self._actor(self.members.wiring.name(ref)), self.scenario.buffers.get(ref.node)
        if buffer and buffer.external and isinstance(channel, Channel) and channel.site:
            place = f"adf::dma_channel(adf::shim_tile, {channel.site.column}, 0, {channel.number})"
            if self._on_one_column(ref.node):
                yield f"adf::location<adf::dma>({self.members.port(ref)}) = {place};"
        if not buffer or not (tile := self._memory_tile(ref.node)):
            return
        if isinstance(channel, Channel):
            stated = channel.number if channel.site and channel.site.column == tile[0] else None
        if stated is not None:
            place = f"adf::dma_channel(adf::memory_tile, {tile[0]}, {tile[1]}, {stated})"
            yield f"adf::location<adf::dma>({self.members.port(ref)}) = {place};"

    def kernel(self, name: str) -> Lines:
        core, member = self.cores[name], self.members.names[name]
        first = self.sharing[core.name][0]
        if tile := self._compute_tile(site) if (site := self._site(core.name)) else core.pin:
            yield f"adf::location<adf::kernel>({member}) = adf::tile{tile};"
        elif first != name:
            yield f"adf::location<adf::kernel>({member}) = adf::location<adf::kernel>({self.members.names[first]});"

    def kernel_buffer(self, ref: PortRef, stated: Tile | None) -> Lines:
        """One whose copies lie in different tiles is left to the compiler."""
        sites = self._buffer_sites.get(self.members.wiring.name(ref), set())
        site = next(iter(sites)) if len(sites) == 1 else None
        if tile := self._compute_tile(site) if site else stated:
            yield f"adf::location<adf::buffer>({self.members.port(ref)}) = adf::tile{tile};"
