"""A scenario as the hardware would run it. Sizes are 32-bit words and times are array cycles."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from aiesim.access.descriptor import Transfer
from aiesim.device.dtypes import DType
from aiesim.device.model import Device, TileType
from aiesim.errors import Problem
from aiesim.scenario.ports import Wiring

# Marks a field that cannot change when anything happens. Islands that differ only in these share one simulation.
UNTIMED = {"untimed": True}


@dataclass(frozen=True)
class Site:
    """Where a shared buffer lies. Its DMA channels are those of the tile at (column, row)."""

    column: int
    row: int
    address: int  # of the first copy, from the tile's start; outside the tile when it spills
    pitch: int  # from one copy to the next
    linear: bool
    spills: bool


@dataclass(frozen=True)
class Pace:
    """A port that moves at most one beat on each edge of its own clock."""

    beat_words: int
    period: Fraction
    interval: Fraction | None = None  # real-time: clock edges from one beat to the next
    fifo_beats: int = 0
    stall: tuple[int, int] = (0, 0)  # after this many beats, rest for this many edges
    pauses: tuple[tuple[int, int], ...] = ()  # (beat, edges to rest before it)

    def cycles(self, words: int) -> Fraction:
        """The least time for this many words, at the clock's rate."""
        every, edges = self.stall
        return Fraction(words, self.beat_words) * self.period * (1 + (Fraction(edges, every) if every else 0))

    def due_cycles(self, words: int) -> Fraction | None:
        """The time that a real-time port allows for this many words."""
        return self.interval and Fraction(words, self.beat_words) * self.period * self.interval


@dataclass(eq=False)
class Memory:
    """A shared, external or kernel buffer, with the ports that take its locks."""

    name: str = field(metadata=UNTIMED)
    tile: TileType
    dtype: DType = field(metadata=UNTIMED)
    words: int
    copies: int
    margin_words: int = 0
    fills: int = 0  # in one iteration
    writers: list["Channel | KernelPort"] = field(default_factory=list, repr=False)
    readers: list["Channel | KernelPort"] = field(default_factory=list, repr=False)
    site: Site | None = None
    initial: NDArray[np.uint32] | None = field(default=None, metadata=UNTIMED, repr=False)
    where: str = field(default="", metadata=UNTIMED)

    @property
    def locked(self) -> bool:
        """False for the buffer between two kernels of one core."""
        return all(isinstance(port, Channel) or port.locked for port in self.writers)

    @property
    def read_only(self) -> bool:
        return not self.writers and self.initial is not None


@dataclass(eq=False)
class Channel:
    """One DMA channel: S2MM if it writes its memory, else MM2S."""

    name: str = field(metadata=UNTIMED)
    memory: Memory
    writes: bool
    transfer: Transfer
    patterned: bool = field(default=False, metadata=UNTIMED)  # the scenario gives it a pattern
    compiler_bds: int = field(default=0, metadata=UNTIMED)
    number: int | None = None  # memory tiles only
    pace: Pace | None = None  # interface tiles only
    where: str = field(default="", metadata=UNTIMED)

    @property
    def words(self) -> int:
        return self.transfer.words * self.memory.fills

    @property
    def bds(self) -> int:
        return self.transfer.bd_count * self.memory.copies


@dataclass(eq=False)
class PlPort:
    """A PLIO or GMIO: a source if it `sends`, else a sink."""

    name: str = field(metadata=UNTIMED)
    sends: bool
    pace: Pace
    gmio: bool = False
    words: int = 0  # in one iteration


@dataclass(eq=False)
class KernelPort:
    name: str = field(metadata=UNTIMED)
    output: bool
    kind: Literal["buffer", "stream", "cascade"]
    dtype: DType = field(metadata=UNTIMED)
    words: int  # in one use
    every: int = 1
    at_call: int = 0
    hold: int = 1
    memory: Memory | None = None
    locked: bool = True  # false between two kernels of one core
    keeps_origins: bool = field(default=False, metadata=UNTIMED)
    order: NDArray[np.int64] | None = field(default=None, metadata=UNTIMED, repr=False)  # of the first input's samples

    def used_in(self, call: int) -> bool:
        return call % self.every == self.at_call

    def uses(self, calls: int) -> int:
        """How often the first `calls` calls use this port."""
        return (calls - self.at_call + self.every - 1) // self.every

    def releases(self, calls: int) -> int:
        """How often the first `calls` calls release its buffer."""
        return max(0, self.uses(calls - max(self.hold - 1, 0)))


@dataclass(eq=False)
class Kernel:
    name: str = field(metadata=UNTIMED)
    cycles: int
    ports: list[KernelPort]
    function: str | Callable[..., Any] = field(default="copy", metadata=UNTIMED)
    points: int = field(default=0, metadata=UNTIMED)
    calls: int = 0  # in one iteration
    where: str = field(default="", metadata=UNTIMED)

    @property
    def inputs(self) -> list[KernelPort]:
        return [port for port in self.ports if not port.output]

    @property
    def outputs(self) -> list[KernelPort]:
        return [port for port in self.ports if port.output]

    @property
    def round(self) -> int:
        """The calls after which the asynchronous ports have all come round."""
        return math.lcm(*(port.every for port in self.ports))

    @property
    def stream_round(self) -> range:
        """The calls after which the use of its streams and cascades repeats."""
        return range(math.lcm(*(port.every for port in self.ports if not port.memory)))

    def streams_in(self, call: int) -> tuple[KernelPort, ...]:
        """The stream and cascade ports that a call uses."""
        return tuple(port for port in self.ports if not port.memory and port.used_in(call))


@dataclass(eq=False)
class Core:
    kernels: list[Kernel]
    turns: list[int]  # the kernel of each call, in an order that repeats

    @property
    def name(self) -> str:
        return "+".join(kernel.name for kernel in self.kernels)


StreamEnd = PlPort | Channel | KernelPort
Actor = PlPort | Channel | Core


@dataclass(eq=False)
class Link:
    """A stream from a producer to one of its consumers, with all the FIFOs on the way as one."""

    producer: StreamEnd
    consumer: StreamEnd
    fifo_words: int  # what the scenario adds
    latency: int = 0
    capacity: int = 0
    where: str = field(default="", metadata=UNTIMED)

    @property
    def cascade(self) -> bool:
        return isinstance(self.producer, KernelPort) and self.producer.kind == "cascade"


@dataclass(eq=False)
class Endpoint:
    """Where data enters or leaves: a PL port, or an external buffer that the host fills or empties."""

    name: str
    sends: bool
    dtype: DType
    holder: PlPort | Memory
    width: int = 32
    instances: int = 1
    unused: int = 0
    data: str = "noise"
    values: NDArray[Any] | None = field(default=None, repr=False)  # components to send first

    @property
    def words(self) -> int:
        return self.holder.words * (self.holder.fills if isinstance(self.holder, Memory) else 1)

    @property
    def actors(self) -> list[Actor]:
        if isinstance(self.holder, PlPort):
            return [self.holder]
        return [port for port in (*self.holder.readers, *self.holder.writers) if isinstance(port, Channel)]


@dataclass(eq=False)
class Graph:
    """Nodes that are connected or share a core, and so iterate together."""

    pl_ports: list[PlPort] = field(default_factory=list)
    channels: list[Channel] = field(default_factory=list)
    cores: list[Core] = field(default_factory=list)
    memories: list[Memory] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    endpoints: list[Endpoint] = field(default_factory=list, metadata=UNTIMED)
    iterations: int = 0

    @property
    def actors(self) -> list[Actor]:
        return [*self.pl_ports, *self.channels, *self.cores]

    @property
    def kernels(self) -> list[Kernel]:
        return [kernel for core in self.cores for kernel in core.kernels]

    @property
    def stream_words(self) -> int:
        """Words that the streams deliver in one iteration."""
        words = self.port_words()
        return sum(words[link.consumer] for link in self.links)

    def owners(self) -> dict[StreamEnd, Actor]:
        """What moves the words of each port."""
        owners: dict[StreamEnd, Actor] = {end: end for end in self.actors if not isinstance(end, Core)}
        return owners | {port: core for core in self.cores for kernel in core.kernels for port in kernel.ports}

    def port_words(self) -> dict[StreamEnd, int]:
        """Words through each port in one iteration."""
        words: dict[StreamEnd, int] = {port: port.words for port in self.pl_ports}
        words |= {channel: channel.words for channel in self.channels}
        return words | {port: port.words * port.uses(kernel.calls) for kernel in self.kernels for port in kernel.ports}


@dataclass(eq=False)
class Island:
    """Graphs that share memory tiles. Nothing in one island can delay another."""

    graphs: list[Graph]


@dataclass(frozen=True)
class TileUse:
    column: int
    row: int
    buffers: tuple[str, ...]
    bytes: int
    s2mm: int
    mm2s: int
    bds: tuple[int, ...]  # of each pool
    locks: int


@dataclass(eq=False)
class Program:
    """With `problems`, the hardware cannot run the design, and the rest may be incomplete."""

    device: Device
    clock: Fraction
    wiring: Wiring
    islands: list[Island] = field(default_factory=list)
    ports: dict[str, StreamEnd] = field(default_factory=dict)  # by the user's names
    tiles: list[TileUse] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)

    def graphs(self) -> Iterator[Graph]:
        for island in self.islands:
            yield from island.graphs
