"""The parts of a netlist. Sizes count 32-bit words, and pinned tiles are as the scenario gives them."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from aiesim.access.descriptor import Transfer
from aiesim.device.dtypes import DType
from aiesim.device.model import Device, TileType
from aiesim.formats.plio.packets import PacketFile
from aiesim.machine.interface import Pace
from aiesim.scenario.model import NODE_SECTIONS, Scenario, Tile
from aiesim.scenario.ports import PORT


@dataclass(frozen=True, eq=False)
class NetTerminal:
    """A PLIO or GMIO: a source if it `sends`, else a sink."""

    name: str
    sends: bool
    dtype: DType
    pace: Pace
    gmio: bool
    fast: bool  # a PLIO that needs an interface port with a boundary register
    where: str


@dataclass(frozen=True, eq=False)
class DmaPort:
    """A port of a buffer that needs a DMA channel. That of a kernel's buffer has the name of the kernel's port."""

    name: str
    node: str
    buffer: str
    tile: TileType
    dtype: DType
    writes: bool
    transfer: Transfer
    split_ids: tuple[int, ...]  # the packet id of each BD, if the branches of a split have patterns of their own
    patterned: bool
    compiler_bds: int  # what AMD's compiler will probably take for two copies
    number: int | None  # of a memory tile's channel, if it is pinned
    pace: Pace | None  # in an interface tile
    where: str


@dataclass(frozen=True, eq=False)
class NetPort:
    """A port of a kernel."""

    name: str
    node: str
    output: bool
    kind: Literal["buffer", "stream", "cascade"]
    dtype: DType
    words: int  # in one block
    every: int
    at_call: int
    hold: int
    window: int
    steps: tuple[int, ...]  # of a call. A stream moves an equal share in each; a buffer is held from first to last
    margin_words: int
    copies: int | None  # if the scenario states them
    pin: Tile | None
    where: str
    keeps_origins: bool = False
    order: NDArray[np.int64] | None = field(default=None, repr=False)  # of the first input's samples

    @property
    def samples(self) -> int:
        return self.dtype.samples_in(self.words)

    @property
    def dma_copies(self) -> int:
        """Of its buffer, if a DMA fills or empties that."""
        return self.copies or self.window + 1

    @property
    def moving_steps(self) -> tuple[int, ...]:
        """A buffer is read as soon as it is acquired, and written just before it is released."""
        if self.kind != "buffer":
            return self.steps
        return self.steps[-1:] if self.output else self.steps[:1]

    def used_in(self, call: int) -> bool:
        return call % self.every == self.at_call

    def uses(self, calls: int) -> int:
        """How often the first `calls` calls use this port."""
        return (calls - self.at_call + self.every - 1) // self.every

    def releases(self, calls: int) -> int:
        """How often the first `calls` calls release its buffer."""
        return max(0, self.uses(calls - max(self.hold - 1, 0)))

    def released_in(self, call: int) -> bool:
        return self.releases(call + 1) > self.releases(call)


BufferPort = DmaPort | NetPort


@dataclass(frozen=True, eq=False)
class NetBuffer:
    """A shared, external or kernel buffer, with all its copies and the ports that take its locks."""

    name: str
    tile: TileType
    dtype: DType
    shape: tuple[int, ...]
    words: int
    copies: int
    writers: tuple[BufferPort, ...]
    readers: tuple[BufferPort, ...]
    where: str
    margin_words: int = 0
    initial: NDArray[np.uint32] | None = field(default=None, repr=False)
    initial_fills: int = 0
    pin: Tile | None = None
    address: int | None = None  # in bytes, if it is pinned
    linear: bool = False

    @property
    def ports(self) -> tuple[BufferPort, ...]:
        return *self.writers, *self.readers

    @cached_property
    def dma_ports(self) -> tuple[DmaPort, ...]:
        return tuple(port for port in self.ports if isinstance(port, DmaPort))

    @property
    def read_only(self) -> bool:
        return not self.writers and self.initial is not None

    @property
    def hosted(self) -> bool:
        """The host fills or empties it."""
        return not (self.read_only or (self.writers and self.readers))

    def copy_name(self, copy: int) -> str:
        return f"{self.name}#{copy}"

    @property
    def copy_names(self) -> tuple[str, ...]:
        return tuple(map(self.copy_name, range(self.copies)))


@dataclass(frozen=True)
class NetStep:
    cycles: int
    where: str


@dataclass(frozen=True, eq=False)
class NetKernel:
    name: str
    steps: tuple[NetStep, ...]  # of one call
    ports: tuple[NetPort, ...]
    function: str | Callable[..., Any]
    points: int
    core: str  # its name, which is those of all its kernels
    pin: Tile | None  # of that core
    where: str

    @property
    def cycles(self) -> int:
        return sum(step.cycles for step in self.steps)

    @property
    def round(self) -> int:
        """The calls after which the asynchronous ports have all come round."""
        return math.lcm(*(port.every for port in self.ports))


NetNode = NetTerminal | NetBuffer | NetKernel
NetEnd = NetTerminal | DmaPort | NetPort


class NetPacket(NamedTuple):
    id: int
    words: int  # without its header


@dataclass(frozen=True, eq=False)
class NetStream:
    """A stream or cascade, from a producer to one of its consumers."""

    source: NetEnd
    target: NetEnd
    fifo_words: int
    where: str
    connection: int  # its place in the scenario
    packet_id: int | None
    merge_order: int | None
    shared_stream: str

    @property
    def cascade(self) -> bool:
        return isinstance(self.source, NetPort) and self.source.kind == "cascade"


@dataclass(frozen=True, eq=False)
class NetEdge:
    """A connection between two nodes, by a stream or through a buffer that two kernels share."""

    producer: str
    consumer: str
    output: NetEnd  # as the user sees it: a kernel's port, and not its DMA channel
    input: NetEnd
    # Words for each firing. A terminal fires once a word, a buffer once a fill, and a kernel once a call.
    supplied: Fraction
    needed: Fraction
    where: str


@dataclass(frozen=True)
class Netlist:
    scenario: Scenario
    device: Device
    clock: Fraction
    nodes: Mapping[str, NetNode]  # in the order of their names
    buffers: Mapping[str, NetBuffer]  # those that are nodes, and the kernels'
    streams: tuple[NetStream, ...]  # those of one producer are together
    edges: tuple[NetEdge, ...]
    packets: Mapping[str, tuple[NetPacket, ...]]  # that a port sends, round and round
    packet_files: Mapping[str, PacketFile]  # by source
    ties: tuple[NetEdge, ...]  # between the senders of a shared stream, which no data joins

    @cached_property
    def kernels(self) -> dict[str, NetKernel]:
        return {name: node for name, node in self.nodes.items() if isinstance(node, NetKernel)}

    @cached_property
    def cores(self) -> dict[str, list[NetKernel]]:
        cores: dict[str, list[NetKernel]] = {}
        for kernel in self.kernels.values():
            cores.setdefault(kernel.core, []).append(kernel)
        return cores

    @cached_property
    def core_pins(self) -> dict[str, Tile]:
        return {kernel.core: kernel.pin for kernel in self.kernels.values() if kernel.pin}

    @cached_property
    def buffer_of(self) -> dict[BufferPort, NetBuffer]:
        return {port: buffer for buffer in self.buffers.values() for port in buffer.ports}

    @cached_property
    def edges_at(self) -> dict[str, list[NetEdge]]:
        edges: dict[str, list[NetEdge]] = {name: [] for name in self.nodes}
        for edge in self.edges:
            for node in dict.fromkeys((edge.producer, edge.consumer)):
                edges[node].append(edge)
        return edges

    def kernel_buffers(self, kernel: NetKernel) -> list[NetBuffer]:
        return [self.buffer_of[port] for port in kernel.ports if port.kind == "buffer"]

    def core_buffers(self, core: str) -> list[NetBuffer]:
        """One that two of its kernels share is listed once."""
        return list(dict.fromkeys(buffer for kernel in self.cores[core] for buffer in self.kernel_buffers(kernel)))

    def actor(self, end: NetEnd) -> str:
        """The name of what moves a port's words in the machine program."""
        return self.kernels[end.node].core if isinstance(end, NetPort) else end.name

    def where(self, name: str, *keys: str) -> str:
        """The line of a kernel's port, or else of the node."""
        port = PORT.fullmatch(name)
        assert port
        node, direction, index = port.groups()
        section = next(section for section in NODE_SECTIONS if node in getattr(self.scenario, section))
        within = (f"{direction}puts", int(index)) if index and section == "kernels" else ()
        return self.scenario.where(section, node, *within, *keys)
