"""The rows of the page's charts: budgets, ports, loads and tiles. Like lanes share a row."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from typing import Generic, NamedTuple, TypeVar

from aiesim.checks.result import Budget, ChannelFigures, KernelFigures, PortFigures, Result, TileFigures
from aiesim.device.dtypes import WORD_BYTES
from aiesim.device.model import Device
from aiesim.report.alike import gathered, masked

T = TypeVar("T")
_MOST_BARS = 256  # beyond this, neighbours that get the same rate are one bar
_NOT_OF_RATES = ("order", "values", "hazard", "latency", "warning")  # kinds of check
_LIKE = 0.05  # of the time: loads that round to the same multiple share a row


@dataclass(frozen=True)
class TableRow(Generic[T]):
    names: list[str]
    figures: T  # of the first name


class Bar(NamedTuple):
    """Successive instances of one source or sink."""

    name: str
    first: int
    instances: int
    left: float  # of the chart's width
    width: float
    msps: float
    share: float  # of the required rate
    margin: float
    tone: str


class MapSegment(NamedTuple):
    """The part of a tile's memory that a buffer takes, as fractions."""

    name: str
    start: float
    size: float


class SharedCore(NamedTuple):
    kernels: tuple[str, ...]
    busy: float  # with all of them


def budget_tones(result: Result) -> dict[str, str]:
    """No port is `good` unless its check passed, whatever its figures are."""
    failed = [
        check for check in result.checks if check.kind == "budget" and not check.ok and check.at in result.budgets
    ]
    # What is undecided, or fails under other conditions without naming a budget, casts doubt on them all.
    others = [c for c in result.checks if not c.ok and c.at not in result.budgets and c.kind not in _NOT_OF_RATES]
    doubtful = any(not check.decided for check in others) or bool(others and result.conditions.witness and not failed)
    tones = dict.fromkeys(result.budgets, "limit" if doubtful else "good")
    tones |= {check.at: "limit" for check in failed}
    return tones | {check.at: "bad" for check in failed if check.decided}


def bars(result: Result) -> list[Bar]:
    """Those that fail come last, so that they are drawn over the others."""
    total, tones = sum(len(budget.msps) for budget in result.budgets.values()), budget_tones(result)
    found, before, by_instance, by_rate = [], 0, itemgetter(0), itemgetter(1)
    for name, budget in result.budgets.items():
        for _, run in groupby(enumerate(budget.msps), by_rate if total > _MOST_BARS else by_instance):
            (first, msps), *rest = run
            count, share = 1 + len(rest), msps / budget.required_msps
            others_fail = 0 < budget.met < len(budget.msps) and share > 1 - 1e-9
            tone = "good" if others_fail else tones[name]
            found.append(Bar(name, first, count, before / total, count / total, msps, share, budget.margin, tone))
            before += count
    return sorted(found, key=lambda bar: bar.tone == "bad")


def budgets(result: Result) -> list[TableRow[Budget]]:
    """The worst come first, and a row shows the worst of those that it stands for."""
    tones = budget_tones(result)

    def merit(name: str) -> tuple[bool, float, int]:
        budget = result.budgets[name]
        return tones[name] != "bad", round(budget.margin, 3), -(budget.fifo_depth_needed or 0)

    worst_first = {name: result.budgets[name] for name in sorted(result.budgets, key=merit)}
    keys = {n: (tones[n], b.met, b.msps, b.fifo_depth_needed, round(b.margin, 2)) for n, b in worst_first.items()}
    return _rows(worst_first, keys)


def ports(result: Result) -> list[TableRow[PortFigures]]:
    keys = {
        name: (p.direction, p.samples, f"{p.mb_per_s:.1f}", f"{p.latency_ns.last if p.latency_ns else 0:.1e}")
        for name, p in result.ports.items()
    }
    failing = {check.at for check in result.checks if not check.ok}
    return _rows(result.ports, {name: (key, name in failing) for name, key in keys.items()})


def kernels(result: Result) -> list[TableRow[KernelFigures]]:
    rows = _rows(result.kernels, {name: (k.calls, round(k.busy, 3)) for name, k in result.kernels.items()})
    return sorted(rows, key=lambda row: -row.figures.busy)


def shared_cores(result: Result) -> list[SharedCore]:
    """The busiest first. Without figures, as in a deadlock, their load is 0."""
    cores = (
        [tuple(routine.name for routine in core.routines) for core in result.machine.cores] if result.machine else []
    )
    loads = {name: kernel.busy for name, kernel in result.kernels.items()}
    shared = [SharedCore(names, sum(loads.get(name, 0) for name in names)) for names in cores if len(names) > 1]
    return sorted(shared, key=lambda core: -core.busy)


def core_rows(result: Result) -> list[TableRow[SharedCore]]:
    cores = {" + ".join(core.kernels): core for core in shared_cores(result) if core.busy}
    return _rows(cores, {name: round(core.busy, 3) for name, core in cores.items()})


def channel_states(channel: ChannelFigures) -> dict[str, float]:
    return {
        "transferring": channel.transferring,
        "memory stall": channel.memory_stall,
        "starvation": channel.starvation,
        "backpressure": channel.backpressure,
        "lock stall": channel.lock_stall,
    }


def channels(result: Result) -> list[TableRow[ChannelFigures]]:
    keys = {n: tuple(round(s / _LIKE) for s in channel_states(c).values()) for n, c in result.channels.items()}
    rows = _rows(result.channels, keys)
    return [row for alike in gathered(rows, lambda row: masked(row.names[0])) for row in alike]


def _rows(figures: dict[str, T], keys: Mapping[str, Hashable]) -> list[TableRow[T]]:
    return [TableRow(names, figures[names[0]]) for names in gathered(figures, lambda name: (masked(name), keys[name]))]


def floor(result: Result, device: Device) -> list[TileFigures | None]:
    """Every memory tile of the device, top row first; None where it is unused."""
    used = {(tile.column, tile.row): tile for tile in result.tiles}
    return [used.get((column, row)) for row in reversed(range(device.memory_rows)) for column in range(device.columns)]


def extents(result: Result, device: Device) -> list[list[MapSegment]]:
    """For each tile, in the order of their addresses."""
    copies = gathered(result.machine.buffers if result.machine else (), lambda copy: copy.label)
    sizes = {same[0].label: WORD_BYTES * sum(copy.words for copy in same) for same in copies}
    whole = device.memory.memory_bytes

    def extent(name: str, address: int) -> MapSegment:
        start, end = max(address, 0), min(address + sizes[name], whole)
        return MapSegment(name, start / whole, max(end - start, 0) / whole)

    return [[extent(*entry) for entry in tile.buffers.items()] for tile in result.tiles]
