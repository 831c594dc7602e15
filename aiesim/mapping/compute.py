"""Checks kernels and their buffers against the compute tiles. Only pinned ones are placed."""

from collections.abc import Callable, Iterable

from aiesim.device.dtypes import WORD_BYTES
from aiesim.errors import Problem
from aiesim.mapping.kernels import reachable
from aiesim.mapping.netlist import Netlist
from aiesim.mapping.program import Channel, Core, Graph, KernelPort, Memory

Refuse = Callable[[str, str, str], None]


def check_compute(graphs: list[Graph], netlist: Netlist) -> None:
    device = netlist.program.device

    def refuse(at: str, cause: str, fix: str) -> None:
        netlist.program.problems.append(Problem("resources", cause, fix, at, netlist.where(at)))

    cores = [core for graph in graphs for core in graph.cores]
    memories = [memory for graph in graphs for memory in graph.memories if memory.tile == "compute"]
    tiles = device.columns * device.compute_rows
    if len(cores) > tiles:
        cause = f"the kernels need {len(cores)} cores, and {device.name} has {tiles}."
        refuse(cores[-1].kernels[0].name, cause, "Let kernels share a `core`, or give each more of the work.")
    elif memories:
        _check_share(memories, tiles, "the array", netlist, refuse)
    for core in cores:
        _check_core(core, netlist, refuse)
    _check_pins(netlist, refuse)


def _bytes(memory: Memory) -> int:
    return (memory.words + memory.margin_words) * WORD_BYTES


def _names(things: Iterable[Memory | Channel]) -> str:
    names = [thing.name for thing in things]
    return ", ".join(names if len(names) <= 12 else [*names[:12], "..."])


def _check_share(memories: list[Memory], tiles: int, holder: str, netlist: Netlist, refuse: Refuse) -> None:
    """Whether so many tiles have the memory, channels, BDs and locks for these buffers."""
    dma, at = netlist.program.device.compute, memories[-1].name
    channels = [port for m in memories for port in (*m.writers, *m.readers) if isinstance(port, Channel)]
    inputs, outputs = [c for c in channels if c.writes], [c for c in channels if not c.writes]
    smaller = "Use smaller or single buffers, or keep the data in a memory tile."
    spread = "Spread the buffers over more tiles: unpinned, a kernel can use its neighbours' DMAs."
    demands: list[tuple[Iterable[Memory | Channel], int, int, str, str]] = [
        (memories, sum(_bytes(m) * m.copies for m in memories), dma.memory_bytes, "bytes", smaller),
        (inputs, len(inputs), dma.channels, "input DMA channels", spread),
        (outputs, len(outputs), dma.channels, "output DMA channels", spread),
        (channels, sum(channel.bds for channel in channels), dma.bds, "BDs", "Simplify their patterns."),
        (memories, 2 * len(memories), dma.locks, "locks", spread),
    ]
    for users, need, each, what, fix in demands:
        if need > each * tiles:
            refuse(at, f"{_names(users)} need {need:,} {what}, and {holder} has {each * tiles:,}.", fix)
            return


def _check_core(core: Core, netlist: Netlist, refuse: Refuse) -> None:
    device = netlist.program.device
    memories = list({port.memory: None for kernel in core.kernels for port in kernel.ports if port.memory})
    size = device.compute.memory_bytes
    for memory in memories:
        if _bytes(memory) > size:
            cause = f"{memory.name} is {_bytes(memory):,} bytes, and a compute tile's memory has {size:,}."
            return refuse(memory.name, cause, "Give the kernel smaller blocks, in more calls.")
        for port in (*memory.writers, *memory.readers):
            if isinstance(port, Channel) and port.bds > device.compute.bds:
                cause = f"{port.name} needs {port.bds} BDs for its copies, and a compute tile has {device.compute.bds}."
                return refuse(port.name, cause, "Simplify its pattern, or make it a single buffer.")
    if memories:
        holder = f"what the core of {core.name} reaches ({device.core_memories} tiles)"
        _check_share(memories, device.core_memories, holder, netlist, refuse)
    for kernel in core.kernels:
        for way, ports in (("input", kernel.inputs), ("output", kernel.outputs)):
            for kind in ("stream", "cascade"):
                if (count := sum(port.kind == kind for port in ports)) > device.core_streams:
                    cause = f"{kernel.name} has {count} {kind} {way}s, and an AIE-ML core has {device.core_streams}."
                    refuse(kernel.name, cause, "Make the others buffer ports.")
    return None


def _check_pins(netlist: Netlist, refuse: Refuse) -> None:
    device = netlist.program.device
    pinned: dict[tuple[int, int], dict[Memory, None]] = {}
    wishes = [(name, kernel.tile) for name, kernel in netlist.scenario.kernels.items() if kernel.tile]
    for ref, port in netlist.ends.items():
        if isinstance(port, KernelPort) and port.memory:
            kernel = netlist.scenario.kernels[ref.node]
            if tile := (kernel.outputs if port.output else kernel.inputs)[ref.index].tile:
                wishes.append((port.name, tile))
                pinned.setdefault(tile, {})[port.memory] = None
                if kernel.tile and tile not in reachable(kernel.tile):
                    cause = (
                        f"{port.name} is pinned to tile {list(tile)}, out of reach of its core at {list(kernel.tile)}."
                    )
                    refuse(port.name, cause, "Use the core's own tile, or the one north, south or west of it.")
    for name, (column, row) in wishes:
        if column >= device.columns or row >= device.compute_rows:
            cause = f"{name} is pinned to compute tile {[column, row]}, which {device.name} lacks."
            refuse(name, cause, f"Choose one from [0, 0] to [{device.columns - 1}, {device.compute_rows - 1}].")
    for tile, memories in pinned.items():
        _check_share(list(memories), 1, f"compute tile {list(tile)}", netlist, refuse)
