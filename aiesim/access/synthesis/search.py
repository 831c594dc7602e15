"""The tilings for an order; or why no DMA can give it, and the nearest order that it can."""

from dataclasses import dataclass, replace
from itertools import islice
from math import prod

import numpy as np

from aiesim.access.compiler import PHASES
from aiesim.access.legality import Port, no_padding_problems, pool_problem
from aiesim.access.nest import MAX_ELEMENTS, MAX_PASS, PART_ELEMENTS, check_length
from aiesim.access.rearrange import bind
from aiesim.access.spellings import PAD, Order, Rearrange, Strided, Tiling
from aiesim.access.synthesis.lists import Pieces, list_for_order
from aiesim.access.synthesis.loops import Indices
from aiesim.access.synthesis.nearest import NamedLoop, Nearest, nearest_to_loops, nearest_to_order
from aiesim.access.synthesis.single import Candidate, outline_of, padded_box, tiling_for_loops, tiling_for_order
from aiesim.errors import Problem

_WORTH_A_LIST = 1 << 20  # elements: a longer order keeps its one tiling if AMD's compiler can take it


@dataclass(frozen=True)
class Synthesis:
    tilings: tuple[Tiling, ...]
    """Legal, with every shape filled in. Empty if the port's DMA cannot give the order."""
    problem: Problem | None = None
    nearest: Nearest | None = None
    one_bd: Strided | None = None
    """Where the tilings take several BDs only because ADF cannot spell the padding: mlir-aie's one."""


def synthesise(wanted: Rearrange | Order, port: Port) -> Synthesis:
    """A port without a shape has a buffer that is as large as the order needs."""
    return _from_order(wanted.order, port) if isinstance(wanted, Order) else _from_rearrange(wanted, port)


def _refused(port: Port, predicate: str, nearest: Nearest | None, kind: str = "tiling") -> Synthesis:
    fix = nearest.advice(port) if nearest else "Make the buffer and the order whole words, or use a wider type."
    return Synthesis((), port.problem(predicate, fix, kind), nearest)


def _broken_word(port: Port, position: int, indices: list[int]) -> str:
    if len(indices) < port.per_word:
        return f"moves {position + len(indices)} {port.dtype.name} samples, which is not whole 32-bit words."
    cells = ", ".join("a zero" if index == PAD else str(index) for index in indices)
    return (
        f"needs the {port.dtype.name} samples [{cells}] in one word, at position {position} of the stream, but the DMA "
        f"moves whole 32-bit words: {port.per_word} neighbours that start at a multiple of {port.per_word}."
    )


def _too_many(port: Port, need: str, nearest: Nearest | None) -> Synthesis:
    problem = pool_problem(port, need)
    return Synthesis((), Problem(problem.kind, problem.cause, nearest.advice(port)) if nearest else problem, nearest)


def _from_rearrange(wanted: Rearrange, port: Port) -> Synthesis:
    rearrangement = bind(wanted, port.shape, port.write)
    check_length(rearrangement.size, MAX_PASS)
    as_read = rearrangement.inverse() if port.write else rearrangement
    hints, axes = [rearrangement.memory_shape], zip(as_read.target, as_read.strides(), strict=True)
    loops = [NamedLoop(axis.name, axis.size, stride) for axis, stride in axes if axis.size > 1][::-1]
    outline = outline_of([(loop.wrap, loop.stride) for loop in loops])
    found = tiling_for_loops(outline, port, hints)
    if found and found.fits:
        return Synthesis(found.tilings)
    nearest = nearest_to_loops(loops, 0, port, hints)
    if found:
        return _too_many(port, f"has {len(outline.loops)} loops and needs {found.bds:,} BDs", nearest)
    # Every cell is visited, so the first word that is not whole is at the end of the first run.
    run = outline.loops[0].wrap if outline.loops and outline.loops[0].stride == 1 else 1
    start = run // port.per_word * port.per_word
    return _refused(port, _broken_word(port, start, as_read.order(start, start + port.per_word).tolist()), nearest)


def _first_broken_word(order: Indices, per_word: int) -> int | None:
    """Its position in the stream."""
    whole = len(order) // per_word * per_word
    for start in range(0, whole, PART_ELEMENTS):
        words = order[start : min(start + PART_ELEMENTS, whole)].reshape(-1, per_word)
        data = words[:, 0] != PAD
        broken = data & (words[:, 0] % per_word != 0)
        for place in range(1, per_word):
            broken |= words[:, place] != words[:, 0] + place * data
        if broken.any():
            return start + int(broken.argmax()) * per_word
    return whole if whole < len(order) else None


def _search(order: Indices, port: Port) -> Candidate | int:
    """The best tilings that fit a channel's BDs, or else the number of BDs that the order takes."""
    single = tiling_for_order(order, port)
    if single and (single.compiler_bds <= 2 * PHASES or order.min() != PAD):
        return single if single.fits else single.bds
    usable = single if single and single.fits else None
    if usable and usable.compiles and len(order) > _WORTH_A_LIST:
        return usable
    pieces = Pieces(order)
    boxes = len(list(islice(pieces.ends(), 2 * port.dma.pool_bds + 1)))
    if boxes > 2 * port.dma.pool_bds or (usable and boxes * PHASES >= usable.compiler_bds):
        return usable or (single.bds if single else pieces.count())
    sized = replace(port, shape=port.shape or (int(order.max()) + 1,))  # so that all the tilings see one buffer
    several = list_for_order(order, pieces, sized, usable.compiler_bds if usable else None)
    if several and several.may_replace(usable or several):
        return several
    return usable or min((each.bds for each in (single, several) if each), default=4 * port.dma.pool_bds)


def _tilings_or_none(order: Indices, port: Port) -> tuple[Tiling, ...] | None:
    if port.per_word > 1 and _first_broken_word(order, port.per_word) is not None:
        return None
    found = _search(order, port)
    return found.tilings if isinstance(found, Candidate) else None


def _from_order(order: Indices, port: Port) -> Synthesis:
    check_length(len(order), MAX_ELEMENTS)

    def nearest() -> Nearest | None:
        return nearest_to_order(order, port, lambda other: _tilings_or_none(other, port))

    if port.shape and (highest := int(order.max())) >= prod(port.shape):
        cause = f"has index {highest} at position {order.argmax()}, outside a buffer of {prod(port.shape)} elements."
        return Synthesis((), port.problem(cause, f"Count indices from 0, or give the buffer {highest + 1} elements."))
    if (port.write or not port.dma.max_pad) and order.min() == PAD:
        other = nearest()
        how = f"has padding at position {np.argmin(order)}"
        return Synthesis((), next(no_padding_problems(port, how, other.advice(port) if other else "Remove it.")), other)
    if port.per_word > 1 and (start := _first_broken_word(order, port.per_word)) is not None:
        return _refused(port, _broken_word(port, start, order[start : start + port.per_word].tolist()), nearest())
    found = _search(order, port)
    if isinstance(found, Candidate):
        box = padded_box(order, port) if found.bds > 1 and order.min() == PAD and order.max() != PAD else None
        return Synthesis(found.tilings, one_bd=box)
    return _too_many(port, f"has too little structure for the DMA's loops: it needs about {found:,} BDs", nearest())
