"""Tiles, the buffers in their memories, and their locks."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aiesim.device.dtypes import DTYPES, DType
from aiesim.device.model import TileType
from aiesim.machine.marks import NAME, untimed


class Site(NamedTuple):
    """A tile. Row 0 is the interface row; the memory rows follow, and then the compute rows."""

    column: int
    row: int


@dataclass(frozen=True)
class TileBuffer:
    """One copy of a buffer. That of an interface tile lies in external memory."""

    name: str = field(metadata=NAME)
    tile: TileType
    words: int
    site: Site | None = None  # a memory tile's buffer always has one
    address: int = 0  # from the start of that tile. The buffer may lie in or run on into a neighbour
    linear: bool = False  # the tile's bank mode
    label: str = untimed("")  # the user's name for all its copies; its own name by default
    copy: int = untimed(0)
    dtype: DType = untimed(DTYPES["int32"])
    shape: tuple[int, ...] = untimed(())  # in elements, fastest first
    initial: NDArray[np.uint32] | None = untimed(None)  # repeated to fill it
    where: str = untimed("")

    def __post_init__(self) -> None:
        if not self.label:
            object.__setattr__(self, "label", self.name)


@dataclass(frozen=True)
class Lock:
    """A counter from 0 to 63."""

    name: str = field(metadata=NAME)
    initial: int = 0
    tile: TileType = untimed("memory")
    site: Site | None = untimed(None)
    label: str = untimed("")  # of the buffer that it guards
    where: str = untimed("")


@dataclass(frozen=True)
class LockOp:
    """An acquire or a release, with the value that a BD would hold.

    An acquire of -n waits for at least n and subtracts n. One of n >= 0 waits for exactly n and changes nothing.
    A release adds its value, which may be negative.
    """

    lock: str = field(metadata=NAME)
    value: int
    port: str = field(default="", metadata=NAME)  # in a core: the port whose next buffers it takes or gives up
    where: str = untimed("")
