"""The ways to fold a requirement, in the order in which they are preferred."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from math import ceil
from typing import Any, NamedTuple

from aiesim.access.fitting import divisors
from aiesim.device.dtypes import WORD_BYTES
from aiesim.explore.planning.requirement import Goal
from aiesim.scenario.limits import MAX_INSTANCES
from aiesim.scenario.units import FREQUENCY

COPIES = 2  # every buffer of a θ-fold is ping-pong
_WIDTHS = (32, 64, 128)


class Fold(NamedTuple):
    """How the instances are shared out. It fixes the kernels and the PLIOs."""

    lanes: int
    lane_kernels: int
    kernel_instances: int

    @property
    def lane_instances(self) -> int:
        return self.lane_kernels * self.kernel_instances

    @property
    def kernels(self) -> int:
        return self.lanes * self.lane_kernels


@dataclass(frozen=True)
class Choice:
    fold: Fold
    plio_width: int
    pl_clock: Fraction
    theta: Fraction
    group: int
    batch: int
    unused: int

    def values(self) -> dict[str, Any]:
        """As the `interleave` block spells them."""
        return {
            "plio_width": self.plio_width,
            "pl_clock": FREQUENCY.format(self.pl_clock),
            "theta": int(self.theta) if self.theta.denominator == 1 else float(self.theta),
            **({"group": self.group} if self.group > 1 else {}),
            "batch": self.batch,
            "kernel_interleave": self.fold.kernel_instances // self.batch,
            "unused": self.unused,
        }


def _widths(goal: Goal) -> list[int]:
    stated = goal.block.plio_width
    return [stated] if stated else [width for width in _WIDTHS if width >= 8 * goal.sample_bytes]


def folds(goal: Goal) -> list[Fold]:
    """All that agree with the stated choices, but for those whose lanes are idle by half or far too large."""
    block, memory = goal.block, goal.device.memory
    step = (block.batch or 1) * (block.kernel_interleave or 1)
    if block.theta:
        carried = (Fraction(block.theta) * width / (8 * goal.sample_bytes) for width in _widths(goal))
        sizes = [int(size) for size in carried if size.denominator == 1]
        shares = [(kernels, size // kernels) for size in sizes for kernels in divisors(size)]
    else:
        fits_memory = 2 * memory.memory_bytes // (COPIES * goal.block_bytes)
        sortable = goal.group(2) * goal.sample_bytes % WORD_BYTES == 0
        most = min(2 * block.instances - 1, fits_memory) if sortable else 1
        most = max(step, min(most, MAX_INSTANCES))
        shares = [(k, each) for k in range(1, memory.channels + 1) for each in range(step, most // k + 1, step)]
    exact = block.batch and block.kernel_interleave
    return [
        Fold(-(-block.instances // (kernels * each)), kernels, each)
        for kernels, each in shares
        if (each == step if exact else each % step == 0)
        and kernels * each <= MAX_INSTANCES
        and block.unused in (None, -block.instances % (kernels * each))
    ]


def _batches(goal: Goal, fold: Fold) -> list[int]:
    """First those whose buffers leave half of a core's own memory free, the largest first; then the others."""
    block = goal.block
    if block.batch or block.kernel_interleave:
        return [block.batch or fold.kernel_instances // (block.kernel_interleave or 1)]
    in_half = goal.device.compute.memory_bytes // 2 // (2 * COPIES * goal.block_bytes)
    return sorted(divisors(fold.kernel_instances), key=lambda batch: -batch if batch <= in_half else batch)


def choices(goal: Goal, fold: Fold) -> Iterator[Choice]:
    """Narrow PLIOs first, each with a beat on every edge; then with the highest clock, at which a sink catches up."""
    block, batches = goal.block, _batches(goal, fold)
    plios, faster = [], []
    for width in _widths(goal):
        theta = Fraction(fold.lane_instances * 8 * goal.sample_bytes, width)
        if (block.points * theta).denominator == 1 and block.theta in (None, theta):
            beats = theta * block.sample_rate
            clock = block.pl_clock or beats * ceil(FREQUENCY.lowest / beats)
            plios.append((width, clock, theta))
            if not block.pl_clock and clock < goal.highest_pl_clock:
                faster.append((width, Fraction(goal.highest_pl_clock), theta))
    unused = fold.lanes * fold.lane_instances - block.instances
    group = goal.group(fold.lane_instances)
    return (Choice(fold, *plio, group, batch, unused) for plio in plios + faster for batch in batches)
