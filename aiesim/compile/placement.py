"""Where the parts of a design lie. Shared buffers are placed first, then cores, and the interface row last."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from aiesim.compile.chains import Programs
from aiesim.device.model import Device
from aiesim.errors import Problem
from aiesim.machine.memory import Site
from aiesim.scenario.model import Tile


class Location(NamedTuple):
    """Of one copy of a buffer. The word address counts from that tile's start, and may lie in a neighbour."""

    site: Site
    address: int = 0


class ChannelSlot(NamedTuple):
    site: Site
    number: int


class DmaFifo(NamedTuple):
    site: Site
    s2mm: int  # the numbers of its channels
    mm2s: int


@dataclass(frozen=True)
class Placement:
    """All by name. What is missing has no place yet."""

    programs: Programs  # each buffer's locks and BDs
    buffers: Mapping[str, tuple[Location, ...]]  # by copy; its locks are with the first
    channels: Mapping[str, ChannelSlot]
    cores: Mapping[str, Site] = field(default_factory=dict)
    ports: Mapping[str, Site] = field(default_factory=dict)  # PLIOs and GMIOs
    fifos: Mapping[str, DmaFifo] = field(default_factory=dict)
    warnings: tuple[Problem, ...] = ()
    caveats: tuple[str, ...] = ()


def memory_site(tile: Tile) -> Site:
    """A scenario counts rows from 0 among the memory rows."""
    return Site(tile[0], 1 + tile[1])


def compute_site(tile: Tile, device: Device) -> Site:
    """A scenario counts rows from 0 among the compute rows."""
    return Site(tile[0], 1 + device.memory_rows + tile[1])


def compute_tile(site: Site, device: Device) -> Tile:
    """The reverse."""
    return site.column, site.row - 1 - device.memory_rows
