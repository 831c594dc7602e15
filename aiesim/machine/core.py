"""A core's program: loops of steps, each of which acquires, moves and computes, and releases."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from aiesim.device.dtypes import DTYPES, DType
from aiesim.machine.marks import NAME, untimed
from aiesim.machine.memory import LockOp, Site
from aiesim.machine.packets import Packet


@dataclass(frozen=True)
class CorePort:
    """An argument of a routine. A buffer port has the name of the DMA channel that fills or empties it, if any."""

    name: str = field(metadata=NAME)
    output: bool
    kind: Literal["buffer", "stream", "cascade"]
    words: int  # in one block
    buffers: tuple[str, ...] = field(default=(), metadata=NAME)  # each use takes the next, round and round
    window: int = 1  # a use sees that buffer and so many in all; the next use begins one further on
    uses: int = 0  # in one iteration of its graph
    packets: tuple[Packet, ...] = ()  # that a stream sends, round and round; its `words` include their headers
    dtype: DType = untimed(DTYPES["int32"])
    margin_words: int = untimed(0)
    keeps_origins: bool = untimed(False)  # an output holds the samples of the routine's first input
    order: NDArray[np.int64] | None = untimed(None)  # in this order, where -1 is padding
    where: str = untimed("")

    @property
    def samples(self) -> int:
        """In one block."""
        return self.dtype.samples_in(self.words)


@dataclass(frozen=True)
class Routine:
    """The code of one kernel."""

    name: str = field(metadata=NAME)
    ports: tuple[CorePort, ...]
    calls: int = 0  # in one iteration of its graph
    function: str | Callable[..., Any] = untimed("copy")
    points: int = untimed(0)
    where: str = untimed("")

    @property
    def inputs(self) -> list[CorePort]:
        return [port for port in self.ports if not port.output]

    @property
    def outputs(self) -> list[CorePort]:
        return [port for port in self.ports if port.output]


@dataclass(frozen=True)
class Move:
    """Words through a stream or cascade, spread over the step; or one use of a buffer port, which takes no time."""

    port: str = field(metadata=NAME)
    words: int


@dataclass(frozen=True)
class Touch:
    """Words `start` up to `stop` of a buffer, which a step reads or writes at some time while it runs."""

    buffer: str
    writes: bool
    start: int
    stop: int
    certain: bool = True  # else the program does not say which of them, or whether they are written
    where: str = ""


@dataclass(frozen=True)
class Step:
    """Its inputs are read before its outputs are written."""

    routine: str = field(metadata=NAME)  # empty for a step of locks alone
    enters: bool = False  # it begins a call, and pays for entering it
    acquires: tuple[LockOp, ...] = ()
    cycles: int = 0
    moves: tuple[Move, ...] = ()
    releases: tuple[LockOp, ...] = ()
    touches: tuple[Touch, ...] = untimed(())  # given where locks are the user's own, to look for races
    where: str = untimed("")


@dataclass(frozen=True)
class StepLoop:
    body: tuple["Step | StepLoop", ...]
    times: int | None = 1  # None: for ever

    def steps(self) -> Iterator[Step]:
        """Every step as it is run."""
        for _ in count() if self.times is None else range(self.times):
            for item in self.body:
                if isinstance(item, Step):
                    yield item
                else:
                    yield from item.steps()

    def written(self) -> Iterator[Step]:
        """Every step once, as it stands in the program."""
        for item in self.body:
            yield from (item,) if isinstance(item, Step) else item.written()


@dataclass(frozen=True)
class Core:
    name: str = field(metadata=NAME)
    routines: tuple[Routine, ...]
    program: StepLoop
    steps: int = 0  # in one iteration of its graph
    site: Site | None = untimed(None)

    @property
    def ports(self) -> list[CorePort]:
        return [port for routine in self.routines for port in routine.ports]

    @property
    def buffers(self) -> list[str]:
        return [buffer for port in self.ports for buffer in port.buffers]

    def lock_operations(self) -> Iterator[tuple[bool, LockOp]]:
        """As (whether it is an acquire, the operation)."""
        for step in self.program.written():
            yield from ((True, acquire) for acquire in step.acquires)
            yield from ((False, release) for release in step.releases)
