"""What a program declares, gathered while it is lowered. Names are those that the machine program will have."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from aiesim.device.model import Device, Dma, TileType
from aiesim.errors import InputError, Problem
from aiesim.formats.mlir.syntax import Op
from aiesim.formats.mlir.types import Memref
from aiesim.machine.core import CorePort
from aiesim.machine.dma import Bd, Task
from aiesim.machine.memory import Site

MAX_BUFFERS = 4096


@dataclass(eq=False)
class ProgramTile:
    """A logical tile lacks its column, its row or both until it is placed."""

    kind: TileType
    column: int | None
    row: int | None
    where: str
    logical: bool = False

    @property
    def site(self) -> Site:
        assert self.column is not None and self.row is not None
        return Site(self.column, self.row)

    def __str__(self) -> str:
        return f"tile({self.column},{self.row})"

    def sees(self, other: "ProgramTile") -> bool:
        """Whether its core, or a memory tile's DMA, can address the other's memory and locks."""
        step = (other.site.column - self.site.column, other.site.row - self.site.row)
        steps = {"compute": ((-1, 0), (0, 1), (0, -1)), "memory": ((-1, 0), (1, 0)), "shim": ()}[self.kind]
        return self.kind == other.kind and (step == (0, 0) or step in steps)


@dataclass(eq=False)
class DeclaredBuffer:
    name: str
    tile: ProgramTile | None  # None in external memory
    type: Memref
    where: str
    label: str = ""
    copy: int = 0
    initial: str = ""  # a `dense<...>`
    address: int | None = None  # in bytes
    bank: int | None = None


class BufferPart(NamedTuple):
    """A view of a host buffer, from one of its words on."""

    buffer: DeclaredBuffer
    start: int


@dataclass(eq=False)
class DeclaredLock:
    name: str
    tile: ProgramTile
    initial: int
    where: str
    label: str = ""
    number: int | None = None


@dataclass(eq=False)
class DmaChannel:
    name: str
    tile: ProgramTile
    writes: bool
    number: int
    where: str
    bds: list[Bd] = field(default_factory=list)
    tasks: list[Task] = field(default_factory=list)
    loaded_bds: int = 0  # that the configuration sets, before the host writes any
    patterned: bool = False

    @property
    def direction(self) -> str:
        return "S2MM" if self.writes else "MM2S"


@dataclass(frozen=True)
class FlowPort:
    tile: ProgramTile
    bundle: str
    number: int

    @property
    def key(self) -> tuple[Site, str, int]:
        return self.tile.site, self.bundle, self.number


@dataclass(frozen=True)
class DeclaredFlow:
    source: FlowPort
    targets: tuple[FlowPort, ...]
    where: str
    packet_id: int | None = None
    keeps_header: bool = False


@dataclass(frozen=True)
class Allocation:
    """The interface channel that the runtime sequence means by a symbol."""

    channel: DmaChannel
    packet_id: int | None = None


@dataclass(frozen=True, eq=False)
class FifoPort:
    """A core's side of an objectFIFO. `port` has the buffers, in the order of their use."""

    port: CorePort
    acquires: str  # a lock; both are empty without synchronisation
    releases: str
    scale: int  # the lock's counts for one object


@dataclass(frozen=True)
class PoolDepth:
    """The depth that sets how many buffers a pool has."""

    fifo: str
    depths: tuple[int, ...]  # as they were lowered: the producer's, and then each consumer's
    place: int  # among those
    shared: bool  # both sides use the one pool


@dataclass(frozen=True)
class LinkSite:
    """A join or a distribute, whose parts may be put in another order."""

    whole: str  # the objectFIFO that is joined or distributed
    words: int  # of its objects
    parts: tuple[str, ...]
    lengths: tuple[int, ...]  # of the parts, in the whole one's elements
    joins: bool
    where: str


@dataclass(frozen=True)
class PatternSite:
    """An end of an objectFIFO whose DMA may be given dimensions."""

    fifo: str
    end: str  # `prod`, `cons` or `cons[2]`
    link: LinkSite | None  # of which it moves one part


@dataclass
class ProgramDesign:
    device: Device
    placement_counts: bool = True  # else it is lowered only to see whether another placement could hang
    spelt_as_of_2024: bool = False  # links were lowered differently then
    values: dict[str, object] = field(default_factory=dict)  # by `%name`: tiles, buffers, locks and constants
    tiles: list[ProgramTile] = field(default_factory=list)
    buffers: dict[str, DeclaredBuffer] = field(default_factory=dict)
    locks: dict[str, DeclaredLock] = field(default_factory=dict)
    channels: dict[tuple[Site, bool, int], DmaChannel] = field(default_factory=dict)
    flows: list[DeclaredFlow] = field(default_factory=list)
    allocations: dict[str, Allocation] = field(default_factory=dict)
    fifo_ports: dict[tuple[str, bool, Site], FifoPort] = field(default_factory=dict)  # by FIFO, producing, and core
    pools: dict[str, PoolDepth] = field(default_factory=dict)  # by the lock that counts their free buffers
    pattern_sites: dict[str, PatternSite] = field(default_factory=dict)  # by channel
    calls: dict[tuple[str, str], int] = field(default_factory=dict)  # in one step, by its routine and line
    declared_in_cores: dict[Op, list[object]] = field(default_factory=dict)  # buffers and locks
    arguments: set[str] = field(default_factory=set)  # of the runtime sequence
    functions: dict[str, Op] = field(default_factory=dict)
    undecided: list[Problem] = field(default_factory=list)
    interpreted: int = 0  # ops, in all its code
    _names: Counter[str] = field(default_factory=Counter)

    def dma(self, tile: ProgramTile) -> Dma:
        return self.device.dma(tile.kind)

    def unique(self, name: str) -> str:
        self._names[name] += 1
        return name if self._names[name] == 1 else self.unique(f"{name}_{self._names[name] - 1}")

    def symbol(self, name: str) -> str:
        """A @symbol goes without its mark, unless an argument or a buffer has that name too."""
        return f"@{name}" if name in self.arguments or name in self.buffers else name

    def add_buffer(self, buffer: DeclaredBuffer) -> DeclaredBuffer:
        if len(self.buffers) == MAX_BUFFERS:
            raise InputError(f"this is one more than the limit of {MAX_BUFFERS:,} buffers.", "Use fewer.", buffer.where)
        buffer.name = self.unique(buffer.name)
        self.buffers[buffer.name] = buffer
        return buffer

    def add_lock(self, lock: DeclaredLock) -> DeclaredLock:
        lock.name = self.unique(lock.name)
        self.locks[lock.name] = lock
        return lock

    def channel(self, tile: ProgramTile, writes: bool, number: int, where: str, name: str = "") -> DmaChannel:
        """The first mention of a channel makes it, and names it."""
        if (key := (tile.site, writes, number)) not in self.channels:
            name = self.unique(name or f"{tile}.{'S2MM' if writes else 'MM2S'}{number}")
            self.channels[key] = DmaChannel(name, tile, writes, number, where)
        return self.channels[key]

    def tile(self, op: Op, name: str) -> ProgramTile:
        if not isinstance(tile := self.values.get(name), ProgramTile):
            raise op.error(f"names {name}, which is not a tile.", "Declare it first, with aie.tile.")
        return tile
