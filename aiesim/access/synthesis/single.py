"""The best single tiling for an order."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, groupby, islice
from math import prod

import numpy as np

from aiesim.access.blocks import MAX_CUTS, TooManyCutsError
from aiesim.access.compiler import PHASES, compiler_count
from aiesim.access.legality import Port, tiling_problems
from aiesim.access.nest import Nest, to_nest
from aiesim.access.planning import plan_bds
from aiesim.access.spellings import MAX_LOOPS, Strided, Tiling
from aiesim.access.strided import strided_problems
from aiesim.access.synthesis.loops import FlatLoop, Indices, Outline, outlines, sample
from aiesim.access.synthesis.views import BufferView, smaller_tiles, tilings_in, views
from aiesim.access.tasks import bd_count

_MAX_OUTLINES = 24
_MAX_TILINGS = 400  # that are tried for one order
_QUICK_OUTLINES, _QUICK_TILINGS = 4, 24
_SAMPLE = 2048  # positions at which a tiling is tried, before it is compared in full


@dataclass(frozen=True)
class Candidate:
    """Tilings that are legal as written, though they may need too many BDs."""

    tilings: tuple[Tiling, ...]
    port: Port

    @cached_property
    def nests(self) -> list[Nest]:
        return [to_nest(tiling, ()) for tiling in self.tilings]

    @cached_property
    def compiler_bds(self) -> int:
        return compiler_count(self.nests, self.port.dma)

    @cached_property
    def bds(self) -> int:
        try:
            return bd_count(plan_bds(self.tilings, self.nests, self.port))
        except TooManyCutsError:
            return MAX_CUTS + 1

    @property
    def fits(self) -> bool:
        return self.bds <= self.port.dma.pool_bds

    @property
    def compiles(self) -> bool:
        return self.compiler_bds <= self.port.dma.pool_bds

    def may_replace(self, other: "Candidate") -> bool:
        """More BDs in hardware are worth having only if AMD's compiler can then take the port."""
        return self.fits and (self.bds <= other.bds or (self.compiles and not other.compiles))

    @property
    def cost(self) -> tuple[bool, int, int, int]:
        return not self.fits, self.compiler_bds, len(self.tilings), self.bds

    @property
    def ideal(self) -> bool:
        return self.compiler_bds == PHASES and self.bds == 1


def _legal(tiling: Tiling, port: Port) -> bool:
    view = tiling.buffer_dimension or ()
    problems = tiling_problems(replace(port, shape=port.shape or view), tiling, to_nest(tiling, view), view)
    return len(tiling.tile_traversal) <= MAX_LOOPS and not any(problems)


def _tilings(outline: Outline, port: Port, hints: Sequence[BufferView]) -> Iterator[Tiling]:
    size = prod(port.shape) if port.shape else None
    tried = set()
    for view in views(outline, (*hints, port.shape), size, port.per_word, port.dma.dimensions):
        if view not in tried:
            tried.add(view)
            yield from dict.fromkeys(tilings_in(outline, view))


def outline_of(loops: Sequence[tuple[int, int]], base: int = 0) -> Outline:
    """From (wrap, stride) pairs without padding, fastest first. Its two ends show whether it fits a view."""
    merged: list[FlatLoop] = []
    for wrap, stride in loops:
        if merged and stride == merged[-1].wrap * (merged[-1].stride or 0):
            inner = merged.pop()
            merged.append(FlatLoop(inner.wrap * wrap, inner.stride, inner.wrap * wrap))
        elif wrap > 1:
            merged.append(FlatLoop(wrap, stride, wrap))
    last = prod(wrap for wrap, _ in loops) - 1
    highest = base + sum((wrap - 1) * stride for wrap, stride in loops)
    return Outline(tuple(merged), np.array([0, last]), np.array([base, highest]))


def tiling_for_loops(outline: Outline, port: Port, hints: Sequence[BufferView] = ()) -> Candidate | None:
    """For loops that are known to be right. Of tilings that cost the same, the first is the most natural."""
    legal = (Candidate((tiling,), port) for tiling in _tilings(outline, port, hints) if _legal(tiling, port))
    return min(legal, key=lambda candidate: candidate.cost, default=None)


def _best(candidates: list[Candidate]) -> Candidate:
    """The first is the most natural. The hardware's count is slow to find, so the compiler's is compared first."""
    natural = candidates[0]
    for _, equals in groupby(sorted(candidates, key=lambda each: each.compiler_bds), lambda each: each.compiler_bds):
        if better := [each for each in equals if each.may_replace(natural)]:
            return min(better, key=lambda each: each.cost)
    return min(candidates, key=lambda each: each.bds)


def _zeros(length: int, port: Port) -> Tiling:
    size = max(prod(port.shape) // port.per_word, 1) * port.per_word
    return Tiling(buffer_dimension=(size,), tiling_dimension=(length,), offset=(-length,))


def tiling_for_order(order: Indices, port: Port, quick: bool = False) -> Candidate | None:
    """None if no one tiling was found. Whatever is returned has been compared with the order in full.

    `quick` is for the many pieces of a list: it tries only the most natural tilings.
    """
    positions = sample(len(order), _SAMPLE)
    expected = order[positions]
    if expected.max() < 0 and order.max() < 0:
        zeros = _zeros(len(order), port)
        return Candidate((zeros,), port) if _legal(zeros, port) else None

    def plausible() -> Iterator[Tiling]:
        found = islice(outlines(order), _QUICK_OUTLINES if quick else _MAX_OUTLINES)
        tilings = chain.from_iterable(_tilings(outline, port, ()) for outline in found)
        for tiling in islice(tilings, _QUICK_TILINGS if quick else _MAX_TILINGS):
            nest = to_nest(tiling, ())
            if not np.array_equal(nest.at(positions), expected):
                continue
            if _legal(tiling, port):
                yield tiling
            elif nest.padded:
                yield from (smaller for smaller in smaller_tiles(tiling) if _legal(smaller, port))

    candidates = []
    for tiling in plausible():
        candidates.append(Candidate((tiling,), port))
        if candidates[-1].ideal or (quick and candidates[-1].compiler_bds == PHASES):
            break
    while candidates:
        best = _best(candidates)
        if (wrong := best.nests[0].first_difference(order)) is None:
            return best
        witness = np.array([wrong])
        candidates = [each for each in candidates if each.nests[0].at(witness) == order[witness]]
    return None


def padded_box(order: Indices, port: Port) -> Strided | None:
    """The order as one padded BD. A BD can pad anywhere, but a tiling only at the edges of its buffer."""
    for outline in islice(outlines(order), _MAX_OUTLINES):
        sizes, pads, outer = [], [], outline.positions
        for loop in outline.loops:
            outer, counters = np.divmod(outer, loop.wrap)
            sizes.append(int(np.ptp(counters)) + 1)
            pads.append((int(counters.min()), loop.wrap - 1 - int(counters.max())))
        if not 0 < len(sizes) <= port.dma.dimensions:
            return None
        box = Strided(
            offset=int(outline.indices[0]),
            sizes=tuple(reversed(sizes)),
            strides=tuple(1 if loop.stride is None else loop.stride for loop in reversed(outline.loops)),
            pad=tuple(reversed(pads)),
        )
        nest = to_nest(box, ())
        sized = replace(port, shape=port.shape or (int(order.max()) + 1,))
        if not any(strided_problems(sized, box, nest)) and nest.first_difference(order) is None:
            return box
    return None
