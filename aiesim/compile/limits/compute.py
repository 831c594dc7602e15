"""Checks kernels and their buffers against the compute tiles, wherever the unpinned ones may go."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from aiesim.compile.chains import Programs
from aiesim.compile.design import BalancedDesign
from aiesim.compile.netlist.cores import addressable, inner_tile
from aiesim.compile.netlist.parts import DmaPort, NetBuffer, NetKernel, Netlist, NetPort
from aiesim.device.dtypes import WORD_BYTES
from aiesim.errors import Problem
from aiesim.phrases import listed
from aiesim.scenario.model import Tile

_SMALLER = "Use smaller or single buffers, or keep the data in a memory tile."


class _Refusal(NamedTuple):
    at: str
    cause: str
    fix: str
    others: tuple[str, ...] = ()


def check_compute(design: BalancedDesign, programs: Programs) -> list[Problem]:
    netlist, tiles = design.netlist, _ComputeTiles(design.netlist, programs)
    cores = [netlist.cores[core] for graph in design.graphs for core in graph.cores]
    refusals = [refusal for core in cores for refusal in (*tiles.around(core), *_streams(core, netlist))]
    refusals += tiles.array(cores, [buffer for buffer in design.buffers if buffer.tile == "compute"])
    refusals += [*tiles.pins(), *_cascades(netlist)]
    return [Problem("resources", r.cause, r.fix, r.at, netlist.where(r.at), r.others) for r in dict.fromkeys(refusals)]


def _bytes(buffer: NetBuffer) -> int:
    return (buffer.words + buffer.margin_words) * WORD_BYTES


def _blocks(buffer: NetBuffer) -> list[int]:
    """The bytes that must lie in one tile. A DMA reaches only its own tile, so it needs all copies there."""
    return [_bytes(buffer) * buffer.copies] if buffer.dma_ports else [_bytes(buffer)] * buffer.copies


def _may_pack(sizes: list[int], tiles: int, size: int) -> bool:
    """A necessary condition: for each n, a tile holds only n - 1 blocks of more than its n-th part."""
    return all(sum((block * n - 1) // size for block in sizes) <= (n - 1) * tiles for n in range(2, 9))


def _names(things: Iterable[NetBuffer | DmaPort | NetPort]) -> str:
    return listed([thing.name for thing in things])


class _ComputeTiles:
    def __init__(self, netlist: Netlist, programs: Programs) -> None:
        self.netlist, self.device, self.programs = netlist, netlist.device, programs

    def array(self, cores: list[list[NetKernel]], buffers: list[NetBuffer]) -> Iterator[_Refusal]:
        tiles = self.device.columns * self.device.compute_rows
        if len(cores) > tiles:
            cause = f"the kernels need {len(cores)} cores, and {self.device.name} has {tiles}."
            yield _Refusal(cores[-1][0].name, cause, "Let kernels share a `core`, or give each more of the work.")
        else:
            yield from self._share(buffers, tiles, "the array")

    def _share(self, buffers: list[NetBuffer], tiles: int, holder: str, has: str = "has") -> Iterator[_Refusal]:
        """Whether so many tiles have the memory, channels, BDs and locks for these buffers."""
        dma, channels = self.device.compute, [port for buffer in buffers for port in buffer.dma_ports]
        programs = [self.programs[buffer.name] for buffer in buffers]
        inputs, outputs = [c for c in channels if c.writes], [c for c in channels if not c.writes]
        spread = "Use fewer ports, or spread the kernels over more cores."
        if tiles == 1:
            spread = "Pin fewer buffers there: unpinned, a kernel can use its neighbours' DMAs."
        demands: list[tuple[Iterable[NetBuffer | DmaPort], int, int, str, str]] = [
            (buffers, sum(_bytes(b) * b.copies for b in buffers), dma.memory_bytes, "bytes", _SMALLER),
            (inputs, len(inputs), dma.channels, "input DMA channels", spread),
            (outputs, len(outputs), dma.channels, "output DMA channels", spread),
            (channels, sum(program.bds for program in programs), dma.bds, "BDs", "Simplify their patterns."),
            (buffers, sum(len(program.locking.locks) for program in programs), dma.locks, "locks", spread),
        ]
        for users, need, each, what, fix in demands:
            if need > each * tiles:
                cause = f"{_names(users)} need {need:,} {what}, and {holder} {has} {each * tiles:,}."
                yield _Refusal(buffers[-1].name, cause, fix)
                return
        if not _may_pack([size for buffer in buffers for size in _blocks(buffer)], tiles, dma.memory_bytes):
            cause = f"{_names(buffers)} cannot be packed into {holder}, since none can be split between two memories."
            yield _Refusal(buffers[-1].name, cause, _SMALLER)

    def around(self, core: list[NetKernel]) -> Iterator[_Refusal]:
        device, dma = self.device, self.device.compute
        buffers = self.netlist.core_buffers(core[0].core)
        for buffer in buffers:
            fewer = "lower num_buffers" if buffer.copies > 2 else "set single_buffer: true"
            if max(_blocks(buffer)) > dma.memory_bytes:
                cause = f"{buffer.name} is {_bytes(buffer):,} bytes"
                fix = "Give the kernel smaller blocks, in more calls"
                if _bytes(buffer) <= dma.memory_bytes:
                    copies = "both" if buffer.copies == 2 else f"all {buffer.copies}"
                    cause, fix = f"{cause}, its DMA needs {copies} copies in one tile", f"{fix}, or {fewer}"
                cause += f", and a compute tile's memory has {dma.memory_bytes:,}."
                yield _Refusal(buffer.name, cause, f"{fix}.")
                return
            for port, chains in self.programs[buffer.name].chains.items():
                if len(chains.bds) > dma.bds:
                    cause = f"{port.name} needs {len(chains.bds)} BDs for its copies, and a compute tile has {dma.bds}."
                    yield _Refusal(port.name, cause, f"Simplify its pattern, or {fewer}.")
                    return
        tile = core[0].pin or inner_tile(device)  # unpinned, it gets the best place
        tiles = len(addressable(tile, device))
        yield from self._share(buffers, tiles, f"the {tiles} tiles that {core[0].core} addresses", "have")

    def pins(self) -> Iterator[_Refusal]:
        netlist, device = self.netlist, self.device
        pinned: dict[Tile, dict[NetBuffer, None]] = {}
        wishes = [(name, kernel.tile) for name, kernel in netlist.scenario.kernels.items() if kernel.tile]
        for kernel in netlist.kernels.values():
            for port in kernel.ports:
                if tile := port.pin:
                    wishes.append((port.name, tile))
                    pinned.setdefault(tile, {})[netlist.buffer_of[port]] = None
                    if kernel.pin and tile not in addressable(kernel.pin, device):
                        cause = f"{port.name} is pinned to tile {list(tile)}, "
                        cause += f"out of reach of its core at {list(kernel.pin)}."
                        fix = "Use the core's own tile, or the one north, south or west of it."
                        yield _Refusal(port.name, cause, fix)
        for name, (column, row) in wishes:
            if column >= device.columns or row >= device.compute_rows:
                cause = f"{name} is pinned to compute tile {[column, row]}, which {device.name} lacks."
                fix = f"Choose one from [0, 0] to [{device.columns - 1}, {device.compute_rows - 1}]."
                yield _Refusal(name, cause, fix)
        for tile, buffers in pinned.items():
            yield from self._share(list(buffers), 1, f"compute tile {list(tile)}")


def _streams(core: list[NetKernel], netlist: Netlist) -> Iterator[_Refusal]:
    """A stream is a circuit, so kernels that share a core cannot share its stream port."""
    limit = netlist.device.core_streams
    for kind in ("stream", "cascade"):
        for way, output in (("input", False), ("output", True)):
            ports = [port for kernel in core for port in kernel.ports if (port.kind, port.output) == (kind, output)]
            if len(ports) > limit:
                cause = f"{core[0].core} has {len(ports)} {kind} {way}s ({_names(ports)}), and a core has {limit}."
                own = ", or give each kernel its own core" if len(core) > 1 else ""
                yield _Refusal(
                    ports[-1].name, cause, f"Make the others buffer ports{own}.", tuple(p.node for p in ports)
                )


def _cascades(netlist: Netlist) -> Iterator[_Refusal]:
    for edge in netlist.edges:
        if isinstance(edge.output, NetPort) and edge.output.kind == "cascade":
            first, second = netlist.kernels[edge.producer], netlist.kernels[edge.consumer]
            step = first.pin and second.pin and (second.pin[0] - first.pin[0], second.pin[1] - first.pin[1])
            if first.core == second.core or (step and abs(step[0]) + abs(step[1]) != 1):
                cause = f"a cascade joins neighbouring cores, and those of {first.name} and {second.name} are not "
                fix = "Put them on adjacent tiles, or leave them unpinned."
                yield _Refusal(edge.input.name, f"{cause}neighbours.", fix, (first.name,))
            elif step in ((-1, 0), (0, 1)):
                way = "west" if step == (-1, 0) else "north"
                cause = (
                    f"a cascade leaves a core only to the south or east, and {second.name} is {way} of {first.name}."
                )
                yield _Refusal(edge.input.name, cause, "Swap their tiles, or leave them unpinned.", (first.name,))
