"""What a design needs at the least, in closed form. A bound only rules designs out: it never passes one."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from aiesim.device.dtypes import WORD_BYTES
from aiesim.explore.planning.choices import COPIES, Choice, Fold, choices
from aiesim.explore.planning.requirement import Goal

_FEWER = "Plan for fewer instances, or for a larger device."
_SLOWER = "Lower the sample rate, or choose a faster speed_grade."
_WORDING = {
    "kernel time": (
        "a kernel needs {needs} cycles for each block of its instances, with the margin, and a block lasts {has}",
        "Make the kernel faster, lower the sample rate, or split the kernel over several cores.",
    ),
    "stream rate": ("a lane needs {needs} MB/s, with the margin, and a stream carries {has}", _SLOWER),
    "PL clock": ("a PLIO needs {needs} MHz, and can have {has}", "Widen the PLIO, or lower the sample rate or theta."),
    "PLIO width": ("a sample has {needs} bits, and the PLIO {has}", "Widen the PLIO."),
    "DMA word": ("the DMA moves {needs} bytes at a time, and a group to be sorted has {has}", "Leave group open."),
    "DMA rate": ("a channel must sort {needs} MSa/s, with the margin, and can sort {has}", "Leave more open."),
    "DMA channels": ("a buffer needs {needs} channels for its kernels, and a tile has {has}", "Leave more open."),
    "buffer size": ("a lane's buffer needs {needs} bytes, and two memory tiles have {has}", "Use fewer points."),
    "kernel memory": (
        "a port's two buffers need {needs} bytes, and a compute tile has {has}",
        "Lower points or batch.",
    ),
    "cores": ("the kernels need {needs} cores, and the device has {has}", _FEWER),
    "memory tiles": ("the buffers need {needs} memory tiles, and the device has {has}", _FEWER),
    "PLIOs": ("the lanes need {needs} PLIOs out of the array, and the device has {has}", _FEWER),
}


class Demand(NamedTuple):
    limit: str
    needs: float
    has: float

    @property
    def excess(self) -> float:
        return self.needs / self.has - 1

    def __str__(self) -> str:
        cause, fix = _WORDING[self.limit]
        needs, has = (f"{amount:,.2f}".rstrip("0").rstrip(".") for amount in self[1:])
        return f"in the nearest design, {cause.format(needs=needs, has=has)}: {self.excess:.1%} too much.\n{fix}"


def worst(demands: Iterable[Demand]) -> Demand:
    return max(demands, key=lambda demand: demand.excess)


def least_tiles(goal: Goal, fold: Fold) -> int:
    memory = goal.device.memory
    stored = 2 * COPIES * fold.lanes * fold.lane_instances * goal.block_bytes
    return max(-(-stored // memory.memory_bytes), -(-fold.lanes * (fold.lane_kernels + 1) // memory.channels))


def _kernel_time(goal: Goal, instances: int, calls: int) -> Demand:
    block, timing = goal.block, goal.device.timing
    cycles = instances * block.kernel.cycles_per_instance + calls * (timing.call_cycles + 2 * timing.port_cycles)
    return Demand("kernel time", cycles * (1 + goal.min_margin), block.points * goal.clock_mhz / goal.msps)


def of_lane(goal: Goal, fold: Fold) -> Demand:
    """The tightest demand of one lane, whatever its PLIO and batch."""
    device, msps = goal.device, goal.msps * (1 + goal.min_margin)
    carries = goal.clock_mhz * device.stream_words * WORD_BYTES
    demands = [
        _kernel_time(goal, fold.kernel_instances, 1),
        Demand("stream rate", fold.lane_instances * goal.sample_bytes * msps, carries),
        Demand("DMA channels", fold.lane_kernels, device.memory.channels),
        Demand("buffer size", COPIES * fold.lane_instances * goal.block_bytes, 2 * device.memory.memory_bytes),
    ]
    if fold.lane_instances > 1:  # each group is then a memory access of its own
        group = goal.group(fold.lane_instances)
        group_bytes = group * goal.sample_bytes
        demands.append(Demand("DMA word", -(-group_bytes // WORD_BYTES) * WORD_BYTES, group_bytes))
        demands.append(Demand("DMA rate", fold.kernel_instances * msps, goal.clock_mhz * group))
    return worst(demands)


def of_choice(goal: Goal, choice: Choice) -> Demand:
    """The tightest demand of one lane, with its PLIO and batch."""
    instances, beats = choice.fold.kernel_instances, choice.theta * goal.block.sample_rate
    demands = [
        of_lane(goal, choice.fold),
        _kernel_time(goal, instances, instances // choice.batch),
        Demand("PL clock", float(beats / 10**6), float(choice.pl_clock / 10**6)),
        Demand("PL clock", float(choice.pl_clock / 10**6), goal.highest_pl_clock / 10**6),
        Demand("PLIO width", 8 * goal.sample_bytes, choice.plio_width),
        Demand("kernel memory", COPIES * choice.batch * goal.block_bytes, goal.device.compute.memory_bytes),
    ]
    return worst(demands)


def of_device(goal: Goal, fold: Fold) -> Demand:
    """The tightest demand of all the lanes together."""
    device = goal.device
    sideways = 2 * device.switches.masters["shim"]["east"]  # streams that reach the PL's columns from their two ends
    demands = [
        Demand("cores", fold.kernels, device.columns * device.compute_rows),
        Demand("memory tiles", least_tiles(goal, fold), device.columns * device.memory_rows),
        Demand("PLIOs", fold.lanes, device.max_pl_columns * device.streams_down + sideways),
    ]
    return worst(demands)


def within(goal: Goal, folds: Iterable[Fold]) -> Iterator[Choice]:
    """The choices that no demand of a lane rules out."""
    possible = (fold for fold in folds if of_lane(goal, fold).excess <= 0)
    return (choice for fold in possible for choice in choices(goal, fold) if of_choice(goal, choice).excess <= 0)


def nearest_miss(goal: Goal, folds: list[Fold]) -> Demand:
    """When all are ruled out: the device's limit if some lane would work, and else the lane's."""
    if workable := next(within(goal, sorted(folds, key=lambda fold: of_device(goal, fold).excess)), None):
        return of_device(goal, workable.fold)
    nearest = None
    for fold in sorted(folds, key=lambda fold: of_lane(goal, fold).excess):
        if nearest and of_lane(goal, fold).excess >= nearest.excess:
            break
        for demand in (of_choice(goal, choice) for choice in choices(goal, fold)):
            nearest = demand if not nearest or demand.excess < nearest.excess else nearest
    assert nearest
    return nearest
