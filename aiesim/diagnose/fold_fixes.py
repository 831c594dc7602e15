"""Shares the work of a θ-fold's kernels among more of them, where they are too slow."""

from collections.abc import Iterator
from itertools import islice

from aiesim.checks.result import Fix, Result
from aiesim.diagnose.design import Design
from aiesim.phrases import plural
from aiesim.scenario.load import interleave_block

_TRIED = 2  # each costs a whole run


def fold_fixes(design: Design, result: Result) -> Iterator[list[Fix]]:
    """One kind of fix, with the fewest kernels first."""
    slow = [budget for budget in result.budgets.values() if budget.fifo_depth_needed is None]
    if not (slow and result.bottleneck in result.kernels and design.documents):
        return
    if not (block := interleave_block(design.documents)):
        return
    batch = block.get("batch", 1)
    instances = batch * block.get("kernel_interleave", 1)  # that one kernel takes now
    most = instances * (1 + min(budget.margin for budget in slow))
    counts = (count for count in range(int(most), 0, -1) if instances % count == 0)
    yield [_sharing(count, instances, batch) for count in islice(counts, _TRIED)]


def _sharing(count: int, instances: int, batch: int) -> Fix:
    calls = count // batch if count % batch == 0 else count
    change = {"batch": count // calls, "kernel_interleave": calls}
    keys = " and ".join(f"{key}: {value}" for key, value in change.items())
    return Fix(f"give each kernel {plural(count, 'instance')} in place of {instances} ({keys})", {"interleave": change})
