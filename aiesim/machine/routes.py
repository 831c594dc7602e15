"""Streams through the switches, and cascades."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from aiesim.machine.marks import NAME, untimed

Side = Literal["north", "south", "east", "west"]


class Wire(NamedTuple):
    """It leaves the switch of this tile by this side."""

    column: int
    row: int
    side: Side
    lane: int


@dataclass(frozen=True)
class Route:
    """From a PL port, a channel or a core's port to one consumer. Routes with one source are a broadcast."""

    source: str = field(metadata=NAME)
    target: str = field(metadata=NAME)
    hops: int = 0  # from one tile to the next
    fifo_words: int = 0  # added on the way
    cascade: bool = False
    packet_id: int | None = None
    keeps_header: bool = field(default=False, kw_only=True)  # the consumer gets each packet's header as a word of data
    forked: bool = field(default=False, kw_only=True)  # only the FIFOs after a broadcast's fork count
    wires: tuple[Wire, ...] = untimed(())
    where: str = untimed("")
