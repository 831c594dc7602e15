"""Changes a θ-fold that is too slow: a faster PL clock, more kernels for its work, or more lanes for its instances."""

import math
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import islice

from aiesim.checks.result import Bottleneck, Fix, Result
from aiesim.diagnose.design import Design
from aiesim.phrases import plural
from aiesim.scenario.interleave import Interleave

_TRIED = 2  # each costs a whole run
_ROUNDING = 0.01  # of an instance: a lane that is just twice too full gets a hair under half its rate


def fold_fixes(design: Design, result: Result) -> Iterator[list[Fix]]:
    """Kinds of fix, each with the fewest kernels or lanes first."""
    slow = [budget for budget in result.budgets.values() if budget.fifo_depth_needed is None]
    if not (slow and (block := design.interleave)):
        return
    share = 1 + min(budget.margin for budget in slow)
    if clock := _clock_needed(block):
        yield [Fix(f"raise the PL clock (pl_clock: {clock})", {"interleave": {"pl_clock": clock}})]
    if result.bottleneck in result.kernels:
        yield [_sharing(block, count) for count in _fewer(block.kernel_instances, share)]
    else:
        yield [_spreading(block, count) for count in _fewer(block.lane_instances, share)]


def in_the_folds_terms(limit: Bottleneck, design: Design) -> Bottleneck:
    """A wider PLIO is no relief here, since its lane would carry more instances."""
    is_plio = limit.name in design.scenario.sources or limit.name in design.scenario.sinks
    if not (is_plio and (block := design.interleave) and (clock := _clock_needed(block))):
        return limit
    fix = f"With theta: {block.theta:g}, it must send its beats at {clock}. Raise pl_clock to that, or lower theta."
    return replace(limit, fix=fix)


def _clock_needed(block: Interleave) -> str:
    """Empty if the block's own is enough. It is rounded up to whole kHz."""
    needed = Fraction(block.theta) * block.sample_rate
    return f"{math.ceil(needed / 1000) / 1000:.12g} MHz" if needed > block.pl_clock else ""


def _fewer(instances: int, share: float) -> Iterator[int]:
    """The largest whole parts of so many that would hold the rate, of which they now get this share."""
    most = min(int(instances * share + _ROUNDING), instances - 1)
    return islice((count for count in range(most, 0, -1) if instances % count == 0), _TRIED)


def _sharing(block: Interleave, count: int) -> Fix:
    what = f"give each kernel {plural(count, 'instance')} in place of {block.kernel_instances}"
    return _fix(what, block, _calls(block, count))


def _spreading(block: Interleave, count: int) -> Fix:
    theta = count / block.samples_per_beat
    change: dict[str, float] = {"theta": int(theta) if theta.denominator == 1 else float(theta)}
    if count % block.kernel_instances:
        change |= _calls(block, math.gcd(count, block.kernel_instances))
    if block.unused:
        change["unused"] = block.unused % count
    return _fix(f"give each lane {plural(count, 'instance')} in place of {block.lane_instances}", block, change)


def _calls(block: Interleave, instances: int) -> dict[str, float]:
    """For a kernel that takes so many."""
    calls = instances // block.batch if instances % block.batch == 0 else instances
    return {"batch": instances // calls, "kernel_interleave": calls}


def _fix(what: str, block: Interleave, values: dict[str, float]) -> Fix:
    change = {key: value for key, value in values.items() if value != getattr(block, key)}
    keys = ", ".join(f"{key}: {value}" for key, value in change.items())
    return Fix(f"{what} ({keys})", {"interleave": change})
