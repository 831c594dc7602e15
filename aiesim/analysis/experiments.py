"""What-if runs: the timing of an island with something changed for the while."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from aiesim.device.model import Device
from aiesim.engine.observation import IslandTiming
from aiesim.engine.old_islands import time_islands
from aiesim.engine.simulation import Options
from aiesim.engine.steady import Bound
from aiesim.mapping.program import Island, Memory

Change = tuple[object, str, Any]  # a part of the program, one of its fields, and the value to try
BRIEF = Bound(words=1 << 20, fewest=12, most=128, patience=1)


@contextmanager
def changed(changes: Iterable[Change]) -> Iterator[None]:
    before = [(part, name, getattr(part, name), value) for part, name, value in changes]
    try:
        for part, name, _, value in before:
            setattr(part, name, value)
        yield
    finally:
        for part, name, value, _ in before:
            setattr(part, name, value)


def what_if(
    islands: list[Island], device: Device, changes: Iterable[Change], bound: Bound = BRIEF
) -> list[IslandTiming]:
    with changed(changes):
        return time_islands(islands, device, Options(rates_only=True, bound=bound))


def with_copies(memory: Memory, copies: int) -> list[Change]:
    """The copies lie on top of each other, so that they need no room. Timing does not look at values."""
    return [(memory, "copies", copies), (memory, "site", memory.site and replace(memory.site, pitch=0))]
