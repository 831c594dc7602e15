"""Turns loops around BDs into iteration counters and repeat counts, within the channel's task queue."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from aiesim.access.blocks import Block, Node, Repeat, Zeros, looped, shifted
from aiesim.access.descriptor import RepeatedChain, Transfer
from aiesim.access.fitting import descriptor
from aiesim.device.model import Dma


class PlannedTask(NamedTuple):
    """A task whose chain is not yet written out, since it may be far too long."""

    body: tuple[Node, ...]
    repeat: int = 1
    iteration_step: int = 1
    iteration_wrap: int = 1


TaskPlan = tuple[PlannedTask, ...]


def chain_length(nodes: Iterable[Node]) -> int:
    """The BDs that these take with every loop written out, which is also the number of BD executions."""
    return sum(node.times * chain_length(node.body) if isinstance(node, Repeat) else 1 for node in nodes)


def bd_count(plan: TaskPlan) -> int:
    """Tasks that differ only in their repeat count share their BDs."""
    chains = [task._replace(repeat=1) for task in plan]
    return sum(chain_length(chain.body) for index, chain in enumerate(chains) if chain not in chains[:index])


def _cost(plan: TaskPlan) -> tuple[int, int]:
    return bd_count(plan), len(plan)


def plan_tasks(nodes: tuple[Node, ...], dma: Dma) -> TaskPlan:
    """The plan with the fewest BDs that the search finds."""
    if not any(isinstance(node, Repeat) for node in nodes):
        return (PlannedTask(nodes),)

    @cache
    def best(nodes: tuple[Node, ...], slots: int) -> TaskPlan:
        return min(sequence_plans(nodes, slots), key=_cost) if nodes else ()

    def sequence_plans(nodes: tuple[Node, ...], slots: int) -> Iterator[TaskPlan]:
        """One loop gets tasks of its own; what comes before it is a plain chain."""
        yield (PlannedTask(nodes),)
        loops = [(index, node) for index, node in enumerate(nodes) if isinstance(node, Repeat)]
        for index, loop in sorted(loops, key=lambda entry: -chain_length([entry[1]]))[:slots]:
            head, tail = best(nodes[:index], 0), nodes[index + 1 :]
            free = slots - len(head)
            if not free:
                continue
            for own in range(1, free) if tail else [free]:  # what follows the loop needs a slot too
                for middle in loop_plans(loop, own):
                    yield head + middle + best(tail, free - len(middle))

    def loop_plans(loop: Repeat, slots: int) -> Iterator[TaskPlan]:
        most = dma.max_iteration_wrap if loop.step else dma.max_repeat
        fewest = -(-loop.times // most)
        even = next((n for n in range(fewest, dma.pool_bds + 1) if loop.times % n == 0), 1)
        exact = even == fewest and 0 < even * loop.step <= dma.max_step  # one task, with every counter well used
        for copies in {even} if exact else {1, -(-fewest // slots), fewest, even}:  # of the body, in the chain
            if copies * loop.step > dma.max_step:
                continue
            body = looped(copies, loop.step, loop.body)
            # A plain repeat can also run a chain that already uses its iteration counters.
            iterating = PlannedTask(body) if loop.step or copies > 1 else best(body, 1)[0]
            for inner in dict.fromkeys((PlannedTask(body), iterating)):
                turns = min(loop.times // copies, most // inner.repeat)
                left = looped(loop.times - turns * copies, loop.step, shifted(loop.body, turns * copies * loop.step))
                task = PlannedTask(body, turns, copies * loop.step, turns) if loop.step else inner
                if not left or slots > 1:
                    yield (task._replace(repeat=turns * inner.repeat), *best(left, slots - 1))
        if loop.times <= slots:
            yield best(tuple(node for n in range(loop.times) for node in shifted(loop.body, n * loop.step)), slots)

    return best(nodes, dma.queue_depth)


def _written_out(nodes: Iterable[Node]) -> Iterator[Block | Zeros]:
    for node in nodes:
        if isinstance(node, Repeat):
            for turn in range(node.times):
                yield from _written_out(shifted(node.body, turn * node.step))
        else:
            yield node


def to_transfer(plan: TaskPlan, dma: Dma) -> Transfer:
    def chain(task: PlannedTask) -> RepeatedChain:
        bds = (descriptor(piece, dma, task.iteration_step, task.iteration_wrap) for piece in _written_out(task.body))
        return RepeatedChain(tuple(bds), task.repeat)

    return Transfer(tuple(map(chain, plan)))
