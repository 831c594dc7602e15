"""Checks kernels and their buffers against the compute tiles. Only pinned ones are placed."""

from collections.abc import Iterable, Iterator
from itertools import islice

from aiesim.device.dtypes import WORD_BYTES
from aiesim.errors import Problem
from aiesim.mapping.channels import channels_of
from aiesim.mapping.cores import reachable
from aiesim.mapping.netlist import Netlist
from aiesim.mapping.program import Channel, Core, Graph, KernelPort, Memory
from aiesim.scenario.model import Tile

Refusals = Iterator[tuple[str, str, str]]  # at, cause, fix
_SMALLER = "Use smaller or single buffers, or keep the data in a memory tile."


def check_compute(graphs: list[Graph], netlist: Netlist) -> None:
    cores = [core for graph in graphs for core in graph.cores]
    memories = [memory for graph in graphs for memory in graph.memories if memory.tile == "compute"]
    refusals = [refusal for core in cores for refusal in (*_buffers(core, netlist), *_streams(core, netlist))]
    refusals += [*_array(cores, memories, netlist), *_pins(netlist), *_cascades(netlist)]
    for at, cause, fix in dict.fromkeys(refusals):
        netlist.program.problems.append(Problem("resources", cause, fix, at, netlist.where(at)))


def _bytes(memory: Memory) -> int:
    return (memory.words + memory.margin_words) * WORD_BYTES


def _names(things: Iterable[Memory | Channel | KernelPort]) -> str:
    names = [thing.name for thing in islice(things, 9)]
    return ", ".join(names if len(names) <= 8 else [*names[:8], "..."])


def _array(cores: list[Core], memories: list[Memory], netlist: Netlist) -> Refusals:
    device = netlist.program.device
    tiles = device.columns * device.compute_rows
    if len(cores) > tiles:
        cause = f"the kernels need {len(cores)} cores, and {device.name} has {tiles}."
        yield cores[-1].kernels[0].name, cause, "Let kernels share a `core`, or give each more of the work."
    else:
        yield from _share(memories, tiles, "the array", netlist)


def _share(memories: list[Memory], tiles: int, holder: str, netlist: Netlist) -> Refusals:
    """Whether so many tiles have the memory, channels, BDs and locks for these buffers."""
    dma, channels = netlist.program.device.compute, channels_of(memories)
    inputs, outputs = [c for c in channels if c.writes], [c for c in channels if not c.writes]
    spread = "Use fewer ports, or spread the kernels over more cores."
    if tiles == 1:
        spread = "Pin fewer buffers there: unpinned, a kernel can use its neighbours' DMAs."
    demands: list[tuple[Iterable[Memory | Channel], int, int, str, str]] = [
        (memories, sum(_bytes(m) * m.copies for m in memories), dma.memory_bytes, "bytes", _SMALLER),
        (inputs, len(inputs), dma.channels, "input DMA channels", spread),
        (outputs, len(outputs), dma.channels, "output DMA channels", spread),
        (channels, sum(channel.bds for channel in channels), dma.bds, "BDs", "Simplify their patterns."),
        (memories, 2 * sum(memory.locked for memory in memories), dma.locks, "locks", spread),
    ]
    for users, need, each, what, fix in demands:
        if need > each * tiles:
            yield memories[-1].name, f"{_names(users)} need {need:,} {what}, and {holder} has {each * tiles:,}.", fix
            return
    if not _may_pack([size for memory in memories for size in _blocks(memory)], tiles, dma.memory_bytes):
        cause = f"{_names(memories)} cannot be packed into {holder}, since none can be split between two memories."
        yield memories[-1].name, cause, _SMALLER


def _blocks(memory: Memory) -> list[int]:
    """The bytes that must lie in one tile. A DMA reaches only its own tile, so it needs all copies there."""
    return [_bytes(memory) * memory.copies] if channels_of([memory]) else [_bytes(memory)] * memory.copies


def _may_pack(sizes: list[int], tiles: int, size: int) -> bool:
    """A necessary condition: for each n, a tile holds only n - 1 blocks of more than its n-th part."""
    return all(sum((block * n - 1) // size for block in sizes) <= (n - 1) * tiles for n in range(2, 9))


def _buffers(core: Core, netlist: Netlist) -> Refusals:
    device, dma = netlist.program.device, netlist.program.device.compute
    memories = list({port.memory: None for kernel in core.kernels for port in kernel.ports if port.memory})
    for memory in memories:
        if max(_blocks(memory)) > dma.memory_bytes:
            cause, fix = f"{memory.name} is {_bytes(memory):,} bytes", "Give the kernel smaller blocks, in more calls"
            if _bytes(memory) <= dma.memory_bytes:
                cause, fix = f"{cause}, its DMA needs both copies in one tile", f"{fix}, or set single_buffer: true"
            yield memory.name, f"{cause}, and a compute tile's memory has {dma.memory_bytes:,}.", f"{fix}."
            return
    for channel in channels_of(memories):
        if channel.bds > dma.bds:
            cause = f"{channel.name} needs {channel.bds} BDs for its copies, and a compute tile has {dma.bds}."
            yield channel.name, cause, "Simplify its pattern, or set single_buffer: true."
            return
    tile = netlist.tile_of(core.kernels[0].name) or (1, device.compute_rows // 2)  # unpinned, it gets the best place
    tiles = min(len(reachable(tile, device)), device.core_memories)
    yield from _share(memories, tiles, f"the reach of {core.name} ({tiles} tiles)", netlist)


def _streams(core: Core, netlist: Netlist) -> Refusals:
    """A stream is a circuit, so kernels that take turns on a core cannot take turns on its stream port."""
    limit = netlist.program.device.core_streams
    for kind in ("stream", "cascade"):
        for way, output in (("input", False), ("output", True)):
            ports = [p for kernel in core.kernels for p in kernel.ports if (p.kind, p.output) == (kind, output)]
            if len(ports) > limit:
                cause = f"{core.name} has {len(ports)} {kind} {way}s ({_names(ports)}), and a core has {limit}."
                own = ", or give each kernel its own core" if len(core.kernels) > 1 else ""
                yield ports[-1].name, cause, f"Make the others buffer ports{own}."


def _pins(netlist: Netlist) -> Refusals:
    device = netlist.program.device
    pinned: dict[Tile, dict[Memory, None]] = {}
    wishes = [(name, kernel.tile) for name, kernel in netlist.scenario.kernels.items() if kernel.tile]
    for ref, port in netlist.ends.items():
        if isinstance(port, KernelPort) and port.memory:
            kernel, core = netlist.scenario.kernels[ref.node], netlist.tile_of(ref.node)
            if tile := (kernel.outputs if port.output else kernel.inputs)[ref.index].tile:
                wishes.append((port.name, tile))
                pinned.setdefault(tile, {})[port.memory] = None
                if core and tile not in reachable(core, device):
                    cause = f"{port.name} is pinned to tile {list(tile)}, out of reach of its core at {list(core)}."
                    yield port.name, cause, "Use the core's own tile, or the one north, south or west of it."
    for name, (column, row) in wishes:
        if column >= device.columns or row >= device.compute_rows:
            cause = f"{name} is pinned to compute tile {[column, row]}, which {device.name} lacks."
            yield name, cause, f"Choose one from [0, 0] to [{device.columns - 1}, {device.compute_rows - 1}]."
    for tile, memories in pinned.items():
        yield from _share(list(memories), 1, f"compute tile {list(tile)}", netlist)


def _cascades(netlist: Netlist) -> Refusals:
    for edge in netlist.edges:
        if isinstance(edge.output, KernelPort) and edge.output.kind == "cascade":
            first, second = edge.producer.name, edge.consumer.name
            a, b = netlist.tile_of(first), netlist.tile_of(second)
            if netlist.seats[first] == netlist.seats[second] or (a and b and abs(a[0] - b[0]) + abs(a[1] - b[1]) != 1):
                cause = f"a cascade joins neighbouring cores, and those of {first} and {second} are not neighbours."
                yield edge.input.name, cause, "Put them on adjacent tiles, or leave them unpinned."
