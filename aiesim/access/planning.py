"""From the nests of one port to the tasks that take the fewest BDs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import groupby

from aiesim.access.blocks import MAX_CUTS, Block, Node, Repeat, TooManyCutsError, in_words, joined, to_blocks
from aiesim.access.fitting import fit_zeros, fittings
from aiesim.access.legality import Port
from aiesim.access.nest import Nest
from aiesim.access.spellings import Addressed, Strided, Tiling
from aiesim.access.strided import strided_nodes
from aiesim.access.tasks import TaskPlan, bd_count, chain_length, plan_tasks

PlanCost = Callable[[tuple[Node, ...]], tuple[int, ...]]


def _kind(entry: tuple[Addressed | None, Nest]) -> tuple[bool, int]:
    """Neighbours of one kind may share a BD: not mlir-aie's, which are BDs as written, nor those of two packets."""
    pattern, _ = entry
    return isinstance(pattern, Strided), pattern.packet_port_id if isinstance(pattern, Tiling) else -1


def plan_bds(patterns: Sequence[Addressed], nests: list[Nest], port: Port) -> TaskPlan:
    """Each block is cut either for its own fewest BDs, or for the fewest runs, in case it gets no task of its own."""
    dma = port.dma
    plan_of = cache(partial(plan_tasks, dma=dma))

    def fitted(nodes: tuple[Node, ...], cost: PlanCost) -> Iterator[Node]:
        for node in nodes:
            if isinstance(node, Repeat):
                yield replace(node, body=tuple(fitted(node.body, cost)))
            elif isinstance(node, Block):
                ways = fittings(node, dma, port.write)
                first = next(ways)
                yield from first if chain_length(first) == 1 else min([first, *ways], key=cost)
            else:
                yield from fit_zeros(node.length, dma)

    groups: list[tuple[bool, tuple[Node, ...]]] = []
    written: Sequence[Addressed | None] = patterns or (None,)  # no pattern has the one nest of the whole buffer
    for (fixed, _), group in groupby(zip(written, nests, strict=True), key=_kind):
        if fixed:
            groups.append((fixed, tuple(node for _, nest in group for node in strided_nodes(nest, port))))
        else:
            blocks = (in_words(node, port.dtype.bytes) for _, nest in group for node in to_blocks(nest))
            groups.append((fixed, joined(blocks)))
    if sum(len(nodes) for _, nodes in groups) > MAX_CUTS:
        raise TooManyCutsError

    def planned(cost: PlanCost) -> TaskPlan:
        return plan_of(tuple(node for fixed, nodes in groups for node in (nodes if fixed else fitted(nodes, cost))))

    fewest_runs = planned(lambda way: (chain_length(way),))
    if bd_count(fewest_runs) == 1:
        return fewest_runs
    return min(fewest_runs, planned(lambda way: (bd_count(plan_of(way)), chain_length(way))), key=bd_count)
