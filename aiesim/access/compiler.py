"""How many BDs AMD's compiler will probably use. AMD publishes four counts and no rule; this one gives all four."""

from itertools import islice
from math import prod

from aiesim.access.blocks import MAX_CUTS
from aiesim.access.nest import Nest, position_runs
from aiesim.device.model import Dma

PHASES = 2  # the compiler writes every BD twice, even for a single buffer


def _padding_runs(nest: Nest, number: int) -> int:
    """Into how many runs of equal padding a traversal loop falls, with the other loops at their start or end."""
    loop = nest.traversal[number]
    axis = nest.axes[loop.axis]
    return max(
        len(list(islice(position_runs(loop, start, axis.tile, axis.extent), MAX_CUTS)))
        for start in (axis.start, nest.last_start(loop.axis) - loop.span)
    )


def compiler_factors(nest: Nest, dma: Dma) -> list[tuple[int, str]]:
    """The factors of the count, each with its reason. What `repetition` costs is not known, and is left out."""
    factors: list[tuple[int, str]] = []
    depth = sum(axis.tile > 1 for axis in nest.axes)
    for number, loop in enumerate(nest.traversal):
        if loop.wrap == 1:
            continue
        depth += 1
        name = f"tile_traversal[{number}]"
        if depth > dma.dimensions:
            factors.append((loop.wrap, f"the wrap of {name}, loop {depth} where a BD has {dma.dimensions}"))
        elif factors:
            factors.append((loop.wrap, f"the wrap of {name}, outside a loop that is split"))
        elif nest.leaves_data(loop.axis) and (runs := _padding_runs(nest, number)) > 1:
            factors.append((runs, f"runs of equal padding along {name}"))
    return [*factors, (PHASES, "phases")]


def compiler_count(nests: list[Nest], dma: Dma) -> int:
    return sum(prod(factor for factor, _ in compiler_factors(nest, dma)) for nest in nests)
