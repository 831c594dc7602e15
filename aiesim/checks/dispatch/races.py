"""Finds two accesses to a cell, one of them a write, that nothing orders."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aiesim.checks.dispatch.supply import VectorClock
from aiesim.engine.values.cells import Cells
from aiesim.machine.host import WriteWord
from aiesim.machine.program import Machine


class Access(NamedTuple):
    actor: int
    writes: bool
    cells: Cells
    stop: int  # past its highest address
    time: int  # its actor's own, once it is over
    gradual: bool  # that time moved on with each word
    certain: bool
    where: str

    def addresses(self, start: int = 0, stop: int | None = None) -> NDArray[np.int64]:
        addresses = self.cells.addresses()[start:stop]
        return addresses[addresses >= 0]


class Race(NamedTuple):
    buffer: str
    word: int
    earlier: Access
    later: Access


def exposed_buffers(machine: Machine) -> set[str]:
    """Those that two actors use, and one of them writes. A host buffer that is only written is checked as a whole."""
    users: dict[str, set[tuple[str, bool]]] = defaultdict(set)
    for channel in machine.channels:
        for bd in channel.bds:
            users[bd.buffer].add((channel.name, channel.writes))
    for core in machine.cores:
        for touch in (touch for step in core.program.written() for touch in step.touches):
            users[touch.buffer].add((core.name, touch.writes))
    for write in machine.host_writes:
        if isinstance(write, WriteWord):
            users[write.buffer].add(("", True))
    exposed = set()
    for name, uses in users.items():
        directions = {writes for _, writes in uses}
        both = len(directions) == 2 or machine.buffer[name].tile != "shim"
        if len({actor for actor, _ in uses}) > 1 and True in directions and both:
            exposed.add(name)
    return exposed


class Accesses:
    """The latest of each kind on one buffer. If that one is ordered, so are those before it."""

    def __init__(self, buffer: str) -> None:
        self.buffer = buffer
        self.latest: dict[Hashable, Access] = {}
        self.written = False
        self.early_read: Access | None = None  # the first, if it came before any write

    def note(self, access: Access) -> None:
        self.written |= access.writes
        if not (self.written or self.early_read) and access.certain:
            self.early_read = access
        self.latest[access.actor, access.writes, access.cells, access.certain] = access

    def unordered(self, access: Access, clock: VectorClock) -> list[Access]:
        return [
            other
            for other in self.latest.values()
            if other.time > clock[other.actor]
            and other.actor != access.actor
            and (other.writes or access.writes)
            and other.cells.start < access.stop
            and access.cells.start < other.stop
        ]

    def races(
        self, access: Access, others: list[Access], clock: VectorClock, start: int = 0, stop: int | None = None
    ) -> Iterator[Race]:
        """Between the `others` and the access's words from `start` to `stop`, which begin at this clock."""
        for other in others:
            if (unknown := other.time - int(clock[other.actor])) > 0:
                first = max(other.cells.length - unknown, 0) if other.gradual else 0
                if len(common := _common(other, first, access, start, stop)):
                    yield Race(self.buffer, int(common[0]), other, access)


def _common(other: Access, first: int, access: Access, start: int, stop: int | None) -> NDArray[np.int64]:
    if other.cells.scattered is None and access.cells.scattered is None:
        low = max(other.cells.start + first, access.cells.start + start)
        high = min(other.stop, access.stop if stop is None else access.cells.start + stop)
        return np.arange(low, min(high, low + 1))
    return np.intersect1d(other.addresses(first), access.addresses(start, stop))
