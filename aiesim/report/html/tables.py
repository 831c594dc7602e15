"""The rows of the page's charts: budgets, ports, loads and tiles. Like lanes share a row."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from itertools import groupby
from math import prod
from typing import Generic, NamedTuple, TypeVar

from aiesim.checks.result import Budget, ChannelFigures, KernelFigures, PortFigures, Result, TileFigures
from aiesim.device.dtypes import DTYPES
from aiesim.device.model import Device
from aiesim.report.alike import gathered, masked

T = TypeVar("T")
_MOST_BARS = 256  # beyond this, neighbours that get the same rate are one bar
_LIKE = 0.05  # of the time: loads that round to the same multiple share a row


@dataclass(frozen=True)
class Row(Generic[T]):
    names: list[str]
    figures: T  # of the first name


class Bar(NamedTuple):
    """Successive instances of one source."""

    first: int
    instances: int
    msps: float
    share: float  # of the required rate
    met: bool


class Extent(NamedTuple):
    """The part of a tile's memory that a buffer takes, as fractions."""

    name: str
    start: float
    size: float


def bars(result: Result) -> dict[str, list[Bar]]:
    merge = sum(len(budget.msps) for budget in result.budgets.values()) > _MOST_BARS
    found: dict[str, list[Bar]] = {name: [] for name in result.budgets}
    for name, budget in result.budgets.items():
        for _, run in groupby(enumerate(budget.msps), lambda item: item[merge]):
            (first, msps), *rest = run
            share = msps / budget.required_msps
            found[name].append(Bar(first, 1 + len(rest), msps, share, budget.met > 0 and share > 1 - 1e-9))
    return found


def budgets(result: Result) -> list[Row[Budget]]:
    """The row shows the worst margin of those that it stands for."""
    worst_first = dict(sorted(result.budgets.items(), key=lambda item: round(item[1].margin, 3)))
    keys = {n: (b.met, b.msps, b.fifo_depth_needed, round(b.margin, 2)) for n, b in worst_first.items()}
    return _rows(worst_first, keys)


def ports(result: Result) -> list[Row[PortFigures]]:
    keys = {
        name: (p.direction, p.samples, f"{p.mb_per_s:.1f}", f"{p.latency_ns.last if p.latency_ns else 0:.1e}")
        for name, p in result.ports.items()
    }
    return _rows(result.ports, keys)


def kernels(result: Result) -> list[Row[KernelFigures]]:
    return _rows(result.kernels, {name: (k.calls, round(k.busy, 3)) for name, k in result.kernels.items()})


def channel_states(channel: ChannelFigures) -> dict[str, float]:
    return {
        "transferring": channel.transferring,
        "memory stall": channel.memory_stall,
        "starvation": channel.starvation,
        "backpressure": channel.backpressure,
        "lock stall": channel.lock_stall,
    }


def channels(result: Result) -> list[Row[ChannelFigures]]:
    keys = {n: tuple(round(s / _LIKE) for s in channel_states(c).values()) for n, c in result.channels.items()}
    rows = _rows(result.channels, keys)
    return [row for alike in gathered(rows, lambda row: masked(row.names[0])) for row in alike]


def _rows(figures: dict[str, T], keys: Mapping[str, Hashable]) -> list[Row[T]]:
    return [Row(names, figures[names[0]]) for names in gathered(figures, lambda name: (masked(name), keys[name]))]


def floor(result: Result, device: Device) -> list[TileFigures | None]:
    """Every memory tile of the device, top row first; None where it is unused."""
    used = {(tile.column, tile.row): tile for tile in result.tiles}
    return [used.get((column, row)) for row in reversed(range(device.memory_rows)) for column in range(device.columns)]


def extents(tile: TileFigures, result: Result, device: Device) -> list[Extent]:
    assert result.scenario
    found, whole = [], device.memory.memory_bytes
    for name, address in tile.buffers.items():
        buffer = result.scenario.buffers[name]
        end = min(address + prod(buffer.shape) * DTYPES[buffer.dtype].bytes * buffer.num_buffers, whole)
        found.append(Extent(name, max(address, 0) / whole, max(end - max(address, 0), 0) / whole))
    return found
