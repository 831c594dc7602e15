"""What the router is asked for, and what it answers. Rows are absolute: row 0 is the interface row."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from aiesim.errors import Problem
from aiesim.machine.memory import Site
from aiesim.machine.routes import Wire

Bundle = Literal["north", "south", "east", "west", "dma", "core", "fifo", "control", "trace"]


class SwitchPort(NamedTuple):
    """A slave port where a flow begins, or a master port where it ends. In row 0, `dma` stands for its south port."""

    column: int
    row: int
    bundle: Bundle
    number: int = 0

    @property
    def site(self) -> Site:
        return Site(self.column, self.row)

    def __str__(self) -> str:
        return f"{self.bundle} port {self.number} of the switch in column {self.column}, row {self.row}"


class InterfacePort(NamedTuple):
    """A PLIO or an interface DMA channel, for which the router chooses one of these columns and a south port."""

    name: str
    columns: tuple[int, ...]
    dma: bool = False
    wide: bool = False  # 128 bits, on a pair of ports
    fast: bool = False  # an input that needs boundary registers


FlowEnd = SwitchPort | InterfacePort


@dataclass(frozen=True)
class Flow:
    """A circuit, or the packets of one id. Several targets are a broadcast, and so are flows of one source and id."""

    name: str
    source: FlowEnd
    targets: tuple[FlowEnd, ...]
    packet_id: int | None = None
    fifos: tuple[int, ...] = ()  # for each target, if any has one: the switch FIFOs on its own branch
    shared_stream: str = ""  # packet flows that name the same one belong together, like those of one source or target
    where: str = ""


class SwitchArbiter(NamedTuple):
    column: int
    row: int
    number: int


class Crossing(NamedTuple):
    """From a slave to a master of one switch."""

    slave: SwitchPort
    master: SwitchPort


@dataclass(frozen=True)
class FlowPath:
    """The way from a flow's source to one of its targets."""

    crossings: tuple[Crossing, ...]
    wires: tuple[Wire, ...]
    arbiters: tuple[SwitchArbiter, ...] = ()  # of a packet flow: one for each crossing


class Slot(NamedTuple):
    """A slave port's rule. The first one whose `id` equals a header's in the bits of `mask` applies."""

    id: int
    mask: int
    arbiter: int
    msel: int


class Listener(NamedTuple):
    """A master port in packet mode."""

    arbiter: int
    msels: frozenset[int]


@dataclass(frozen=True)
class Routing:
    """Either `branches`, or the `problem` that stands in their way."""

    branches: tuple[tuple[FlowPath, ...], ...] = ()  # for each flow, in the order given, and each of its targets
    slots: Mapping[SwitchPort, tuple[Slot, ...]] = field(default_factory=dict)  # by slave
    listeners: Mapping[SwitchPort, Listener] = field(default_factory=dict)  # by master
    problem: Problem | None = None
    proved: bool = False  # no routing exists. Otherwise the search gave up
    crowded: tuple[str, ...] = ()  # the flows that the problem is about
