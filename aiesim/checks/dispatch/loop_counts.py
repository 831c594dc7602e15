"""What an iteration of a core's loop does, and whether a dispatch makes whole iterations."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from fractions import Fraction
from typing import Literal, NamedTuple

from aiesim.engine.values.untimed.bounded import StreamMonitor
from aiesim.errors import Problem
from aiesim.machine.core import Core, Step, StepLoop
from aiesim.machine.memory import LockOp
from aiesim.phrases import plural


class Work(NamedTuple):
    kind: Literal["call", "object"]
    name: str  # of the routine that is called, or of the port whose objects are released

    def counted(self, count: int) -> str:
        return f"{plural(count, self.kind)} of {self.name.partition('.')[2] if self.kind == 'call' else self.name}"


class WorkCounter(StreamMonitor):
    def __init__(self) -> None:
        self.calls = Counter[tuple[str, str]]()  # by routine and line
        self.work = defaultdict[str, Counter[Work]](Counter)  # by core

    def entered(self, core: Core, step: Step) -> None:
        self.calls[step.routine, step.where] += 1
        self.work[core.name][Work("call", step.routine)] += 1

    def released(self, actor: str, op: LockOp) -> None:
        """An acquire would not do, since a core may make it a dispatch early."""
        if op.port and op.value > 0:
            self.work[actor][Work("object", op.port)] += op.value


def _steps(item: Step | StepLoop) -> float:
    return 1 if isinstance(item, Step) else sum(map(_steps, item.body)) * (item.times or math.inf)


def _work(item: Step | StepLoop) -> Counter[Work]:
    """Of a step, or of one iteration of a loop. An inner loop that never ends counts once."""
    work = Counter[Work]()
    if isinstance(item, StepLoop):
        for inner in item.body:
            times = inner.times or 1 if isinstance(inner, StepLoop) else 1
            work.update({each: count * times for each, count in _work(inner).items()})
        return work
    for op in item.releases:
        if op.port and op.value > 0:
            work[Work("object", op.port)] += op.value
    if item.enters:
        work[Work("call", item.routine)] += 1
    return work


def main_loop_work(core: Core) -> Counter[Work]:
    """Of an iteration of the outermost loop in which it makes most of its steps."""
    loops = [item for item in core.program.body if isinstance(item, StepLoop)]
    return _work(max(loops, key=_steps)) if loops else Counter()


def _loop_around(core: Core, first: int, last: int) -> StepLoop | None:
    """The outermost loop, if the core is in the same one after both these numbers of steps."""
    start = 0.0
    for item in core.program.body:
        if isinstance(item, StepLoop) and start <= first and last < start + _steps(item):
            return item
        start += _steps(item)
    return None


def left_midway(core: Core, first: int, last: int, made: Counter[Work]) -> Iterator[Problem]:
    """A dispatch, which took it from one step to another, makes whole iterations only if it keeps their proportions."""
    whole = _work(loop) if (loop := _loop_around(core, first, last)) else Counter[Work]()
    rare = min(whole, key=whole.__getitem__, default=None)
    other = next((each for each in whole if rare and made[each] * whole[rare] != made[rare] * whole[each]), None)
    if rare and other:
        ratio = Fraction(whole[other], whole[rare])
        cause = (
            f"a dispatch leaves {core.name} in the middle of its loop, where the next one goes on. The loop has "
            f"{other.counted(ratio.numerator)} for {rare.counted(ratio.denominator)}, but a dispatch has "
            f"{made[other]:,} for {made[rare]:,}."
        )
        fix = "Match the loop's counts to what the host moves. If it is meant, say how many: --set host.dispatches=N."
        yield Problem("unfinished", cause, fix, core.name, core.routines[0].where)
