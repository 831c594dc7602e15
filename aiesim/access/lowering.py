"""From the patterns of one port to its BDs, or to the reasons why the hardware cannot run them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from aiesim.access import legality
from aiesim.access.blocks import MAX_CUTS, TooManyCutsError, to_blocks
from aiesim.access.compiler import compiler_count, compiler_factors
from aiesim.access.descriptor import Transfer
from aiesim.access.legality import Port, pool_problem
from aiesim.access.nest import Nest, to_nest, to_nests, view_of
from aiesim.access.planning import plan_bds
from aiesim.access.respell import reshapings
from aiesim.access.spellings import Addressed, Domain, Pattern, Strided, Tiling
from aiesim.access.strided import strided_problems
from aiesim.access.synthesis.nearest import Nearest
from aiesim.access.synthesis.search import synthesise
from aiesim.access.tasks import bd_count, to_transfer
from aiesim.device.dtypes import DType
from aiesim.device.model import Dma
from aiesim.errors import Problem
from aiesim.formats.yaml.write import flow_patterns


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
    patterns: tuple[Addressed, ...] = ()
    """What is programmed: the patterns, with tilings in place of each order. Empty if no DMA can give an order."""
    nearest: Nearest | None = None
    """In that case, the nearest order that it can."""


def lower(
    patterns: tuple[Pattern, ...], shape: tuple[int, ...], dtype: DType, dma: Dma, write: bool, port: str
) -> Lowered:
    """`shape` is the buffer's own, and `port` the subject of messages. No pattern means the whole buffer in order."""
    place = Port(port, shape, dtype, dma, write)
    problems = [] if patterns else list(legality.linear_problems(place))
    warnings: list[Problem] = []
    addressed: list[Addressed] = []
    one_bd = None
    for number, pattern in enumerate(patterns, 1):
        each = replace(place, name=f"{port} (pattern {number} of {len(patterns)})") if len(patterns) > 1 else place
        if isinstance(pattern, Addressed):
            addressed.append(pattern)
            if own := list(_problems(each, pattern, *to_nests((pattern,), shape))):
                problems += own
            else:
                warnings += legality.oversize_warnings(each, pattern)
        elif (found := synthesise(pattern, each)).problem:
            return Lowered(None, (*problems, found.problem), tuple(warnings), nearest=found.nearest)
        else:
            addressed += found.tilings
            one_bd = found.one_bd if len(patterns) == 1 else None
        if isinstance(pattern, Domain):
            warnings += legality.domain_warnings(each, pattern, view_of(pattern, shape))
    nests = to_nests(tuple(addressed), shape)
    lowered = Lowered(None, tuple(problems)) if problems else _planned(tuple(addressed), nests, place)
    if one_bd:
        transfer = to_transfer(plan_bds((one_bd,), to_nests((one_bd,), shape), place), dma)
        lowered = replace(lowered, transfer=transfer)
    return replace(lowered, warnings=(*warnings, *lowered.warnings), patterns=tuple(addressed))


def _planned(patterns: tuple[Addressed, ...], nests: list[Nest], port: Port) -> Lowered:
    """For patterns that are legal as written."""
    dma, warnings = port.dma, []
    if not any(nest.index_range() for nest in nests):
        warnings.append(port.problem("reads only padding: no tile touches the data.", "Check offset."))
    compiler_bds = None if any(isinstance(each, Strided) for each in patterns) else compiler_count(nests, dma)
    try:
        plan = plan_bds(patterns, nests, port)
    except TooManyCutsError:
        problem = pool_problem(port, f"changes its shape or padding more than {MAX_CUTS} times")
        return Lowered(None, (problem,), tuple(warnings), compiler_bds)
    if bd_count(plan) > dma.pool_bds:
        return Lowered(None, (pool_problem(port, f"needs {bd_count(plan)} BDs"),), tuple(warnings), compiler_bds)
    rewrite = None
    if compiler_bds and compiler_bds > dma.pool_bds:
        rewrite = _rewrite(patterns, nests, port)
        warnings.append(_compiler_warning(port, nests, bd_count(plan), rewrite))
    return Lowered(to_transfer(plan, dma), (), tuple(warnings), compiler_bds, rewrite)


def _problems(port: Port, pattern: Addressed, nest: Nest) -> Iterator[Problem]:
    if isinstance(pattern, Strided):
        return strided_problems(port, pattern, nest)
    if isinstance(pattern, Domain):
        return legality.domain_problems(port, pattern, nest, view_of(pattern, port.shape))
    return legality.tiling_problems(port, pattern, nest, view_of(pattern, port.shape))


def _rewrite(patterns: tuple[Addressed, ...], nests: list[Nest], port: Port) -> tuple[Tiling, ...] | None:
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
    same = all(_same_order(old, new) for old, (_, new) in zip(nests, chosen, strict=True))
    return tuple(tiling for tiling, _ in chosen) if same else None


def _same_order(old: Nest, new: Nest) -> bool:
    if old.padded or new.padded:
        return new.length == old.length and new.first_difference(old.order()) is None
    return to_blocks(old) == to_blocks(new)  # one block each, with its loops merged


def _compiler_warning(port: Port, nests: list[Nest], ours: int, rewrite: tuple[Tiling, ...] | None) -> Problem:
    dma = port.dma
    if len(nests) == 1:
        reason = " x ".join(f"{factor} ({why})" for factor, why in compiler_factors(nests[0], dma))
    else:
        reason = f"the sum over a list of {len(nests)} tilings, each at least 2 for the two phases"
    if rewrite:
        count = compiler_count([to_nest(tiling, port.shape) for tiling in rewrite], dma)
        fix = f"This gives the same order in about {count} BDs: {flow_patterns(rewrite)}"
    else:
        fix = "No spelling with the same order was found that fits: use larger tiles, or share it between ports."
    return port.problem(
        f"will probably take {compiler_count(nests, dma)} BDs in AMD's compiler, but a channel of {port.tile} can "
        f"reach {dma.pool_bds} (error 77-4352). The count is inferred: {reason}. The hardware needs only {ours}.",
        fix,
        kind="bds",
    )
