"""From the patterns of one port to its BDs, or to the reasons why the hardware cannot run them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import groupby

import numpy as np

from aiesim.access import legality
from aiesim.access.blocks import MAX_CUTS, Block, Node, Repeat, TooManyCutsError, in_words, joined, to_blocks
from aiesim.access.compiler import compiler_count, compiler_factors
from aiesim.access.descriptor import Transfer
from aiesim.access.fitting import fit_zeros, fittings
from aiesim.access.legality import Port
from aiesim.access.nest import Nest, to_nest, to_nests, view_of
from aiesim.access.respell import flow, reshapings
from aiesim.access.spellings import Domain, Pattern, Strided, Tiling
from aiesim.access.strided import strided_nodes, strided_problems
from aiesim.access.tasks import Plan, bd_count, chain_length, plan_tasks, to_transfer
from aiesim.device.dtypes import DType
from aiesim.device.model import Dma
from aiesim.errors import Problem

Cost = Callable[[tuple[Node, ...]], tuple[int, ...]]


@dataclass(frozen=True)
class Lowered:
    transfer: Transfer | None
    """None when the patterns are illegal."""
    problems: tuple[Problem, ...] = ()
    warnings: tuple[Problem, ...] = ()
    compiler_bds: int | None = None
    """The inferred count of AMD's compiler; None for mlir-aie's spelling, and for what is illegal as written."""
    rewrite: tuple[Tiling, ...] | None = None
    """When that count exceeds the pool: tilings, checked to give the same order, for which it does not."""


def lower(
    patterns: tuple[Pattern, ...], shape: tuple[int, ...], dtype: DType, dma: Dma, write: bool, port: str
) -> Lowered:
    """`shape` is the buffer's own, and `port` the subject of messages. No pattern means the whole buffer in order."""
    place = Port(port, shape, dtype, dma, write)
    nests = to_nests(patterns, shape)
    problems = [] if patterns else list(legality.linear_problems(place))
    warnings: list[Problem] = []
    for number, (pattern, nest) in enumerate(zip(patterns, nests, strict=False)):
        each = replace(place, name=f"{port} (pattern {number + 1} of {len(patterns)})") if patterns[1:] else place
        problems += _problems(each, pattern, nest)
        if isinstance(pattern, Domain):
            warnings += legality.domain_warnings(each, pattern, view_of(pattern, shape))
    if problems:
        return Lowered(None, tuple(problems), tuple(warnings))
    if not any(nest.reach() for nest in nests):
        warnings.append(place.problem("reads only padding: no tile touches the data.", "Check offset."))

    as_written = [isinstance(pattern, Strided) for pattern in patterns] or [False]
    compiler_bds = None if any(as_written) else compiler_count(nests, dma)
    try:
        plan = _plan(nests, as_written, place)
    except TooManyCutsError:
        problems.append(_pool_problem(place, f"changes its shape or padding more than {MAX_CUTS} times"))
    else:
        if bd_count(plan) > dma.pool_bds:
            problems.append(_pool_problem(place, f"needs {bd_count(plan)} BDs"))
    if problems:
        return Lowered(None, tuple(problems), tuple(warnings), compiler_bds)
    rewrite = None
    if compiler_bds and compiler_bds > dma.pool_bds:
        rewrite = _rewrite(patterns, nests, place)
        warnings.append(_compiler_warning(place, nests, bd_count(plan), rewrite))
    return Lowered(to_transfer(plan, dma), (), tuple(warnings), compiler_bds, rewrite)


def _problems(port: Port, pattern: Pattern, nest: Nest) -> Iterator[Problem]:
    if isinstance(pattern, Strided):
        return strided_problems(port, pattern, nest)
    if isinstance(pattern, Domain):
        return legality.domain_problems(port, pattern, nest, view_of(pattern, port.shape))
    return legality.tiling_problems(port, pattern, nest, view_of(pattern, port.shape))


def _plan(nests: list[Nest], as_written: list[bool], port: Port) -> Plan:
    """Each block is cut either for its own fewest BDs, or for the fewest runs, in case it gets no task of its own."""
    dma = port.dma
    plan_of = cache(partial(plan_tasks, dma=dma))

    def fitted(nodes: tuple[Node, ...], cost: Cost) -> Iterator[Node]:
        for node in nodes:
            if isinstance(node, Repeat):
                yield replace(node, body=tuple(fitted(node.body, cost)))
            elif isinstance(node, Block):
                ways = fittings(node, dma, port.write)
                first = next(ways)
                yield from first if chain_length(first) == 1 else min([first, *ways], key=cost)
            else:
                yield from fit_zeros(node.length, dma)

    groups = []
    for fixed, group in groupby(zip(nests, as_written, strict=True), key=lambda entry: entry[1]):
        if fixed:
            groups.append((fixed, tuple(node for nest, _ in group for node in strided_nodes(nest, port))))
        else:
            blocks = (in_words(node, port.dtype.bytes) for nest, _ in group for node in to_blocks(nest))
            groups.append((fixed, joined(blocks)))
    if sum(len(nodes) for _, nodes in groups) > MAX_CUTS:
        raise TooManyCutsError

    def planned(cost: Cost) -> Plan:
        return plan_of(tuple(node for fixed, nodes in groups for node in (nodes if fixed else fitted(nodes, cost))))

    fewest_runs = planned(lambda way: (chain_length(way),))
    if bd_count(fewest_runs) == 1:
        return fewest_runs
    return min(fewest_runs, planned(lambda way: (bd_count(plan_of(way)), chain_length(way))), key=bd_count)


def _pool_problem(port: Port, need: str) -> Problem:
    return port.problem(
        f"{need}, but a channel of {port.tile} can reach {port.dma.pool_bds}.",
        "Use fewer loops, fewer different paddings or a shorter list, or share the pattern between ports.",
        kind="bds",
    )


def _rewrite(patterns: tuple[Pattern, ...], nests: list[Nest], port: Port) -> tuple[Tiling, ...] | None:
    """For each tiling the least changed spelling with the lowest count, if they are legal and fit together."""
    chosen = []
    for pattern, nest in zip(patterns, nests, strict=True):
        assert not isinstance(pattern, Strided)
        options = [(each, to_nest(each, port.shape)) for each in reshapings(nest, view_of(pattern, port.shape))]
        legal = [option for option in options if not any(_problems(port, *option))]
        if not legal:
            return None
        chosen.append(min(legal, key=lambda option: compiler_count([option[1]], port.dma)))
    if compiler_count([new for _, new in chosen], port.dma) > port.dma.pool_bds:
        return None
    same = all(np.array_equal(old.order(), new.order()) for old, (_, new) in zip(nests, chosen, strict=True))
    return tuple(tiling for tiling, _ in chosen) if same else None


def _compiler_warning(port: Port, nests: list[Nest], ours: int, rewrite: tuple[Tiling, ...] | None) -> Problem:
    dma = port.dma
    if len(nests) == 1:
        reason = " x ".join(f"{factor} ({why})" for factor, why in compiler_factors(nests[0], dma))
    else:
        reason = f"the sum over a list of {len(nests)} tilings, each at least 2 for the two phases"
    if rewrite:
        count = compiler_count([to_nest(tiling, port.shape) for tiling in rewrite], dma)
        fix = f"This gives the same order in about {count} BDs: {flow(rewrite if rewrite[1:] else rewrite[0])}"
    else:
        fix = "No spelling with the same order was found that fits: use larger tiles, or share it between ports."
    return port.problem(
        f"will probably take {compiler_count(nests, dma)} BDs in AMD's compiler, but a channel of {port.tile} can "
        f"reach {dma.pool_bds} (error 77-4352). The count is inferred: {reason}. The hardware needs only {ours}.",
        fix,
        kind="bds",
    )
