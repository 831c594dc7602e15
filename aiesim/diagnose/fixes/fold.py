"""Changes to a θ-fold's block: more kernels share its work, more lanes its instances, or it sorts larger groups."""

import math
from collections.abc import Iterator
from itertools import islice

from aiesim.checks.result import Fix, Result
from aiesim.device.dtypes import DTYPES
from aiesim.diagnose.design import Design
from aiesim.phrases import plural
from aiesim.scenario.interleave import Interleave

_TRIED = 2  # each costs a whole run
_ROUNDING = 0.01  # of an instance: a lane that is just twice too full gets a hair under half its rate


def fold_fixes(design: Design, result: Result) -> Iterator[list[Fix]]:
    """One kind of fix, with the fewest kernels or lanes first."""
    slow = [budget for budget in result.budgets.values() if budget.fifo_depth_needed is None]
    if not (slow and (block := design.interleave)):
        return
    share = 1 + min(budget.margin for budget in slow)
    if result.bottleneck in result.kernels:
        yield [_sharing(block, count) for count in _fewer(block.kernel_instances, share)]
    else:
        yield [_spreading(block, count) for count in _fewer(block.lane_instances, share)]


def group_fixes(design: Design) -> Iterator[list[Fix]]:
    """The block's tilings sort groups. Those must be whole words, and the ones that an overlay has its sources send."""
    if not (block := design.interleave):
        return
    sources = design.scenario.sources.values()
    group = max(max(source.group, DTYPES[source.dtype].per_word) for source in sources)
    if group != block.group:
        yield [regrouping(block, group)]


def regrouping(block: Interleave, group: int) -> Fix:
    what = f"let the PL send {plural(group, 'successive sample')} of an instance together"
    return _fix(what, block, {"group": group})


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
