"""mlir-aie's sizes and strides: one BD as written, never split."""

from collections.abc import Iterator

from aiesim.access.blocks import Block, Dim, Node, looped, merged, volume
from aiesim.access.fitting import in_outermost, largest_divisor, pad_limit
from aiesim.access.legality import (
    Port,
    no_padding_problems,
    pad_limit_problem,
    piece_problems,
    range_problems,
    word_problems,
)
from aiesim.access.nest import Nest
from aiesim.access.spellings import Strided
from aiesim.device.dtypes import WORD_BYTES
from aiesim.errors import Problem


def _written(nest: Nest, port: Port) -> tuple[dict[int, Dim], tuple[int, Dim] | None]:
    """The dimensions that count, fastest first, by their index in `sizes`; and the interface tile's iteration."""
    rank = len(nest.axes)
    dims = {
        rank - 1 - index: Dim(axis.extent, axis.pitch, -axis.start, axis.start + axis.tile - axis.extent)
        for index, axis in enumerate(nest.axes)
        if axis.tile > 1
    }
    if port.dma.tile == "shim" and dims and min(dims) < rank - port.dma.dimensions:
        outermost = dims.popitem()
        return dims, outermost
    return dims, None


def _in_words(dims: list[Dim], port: Port) -> tuple[Dim, ...]:
    dims = [dim._replace(step=port.words(dim.step) if dim.size > 1 else 1) for dim in dims] or [Dim(1, 1)]
    first = dims[0]
    step = first.step if port.dtype.bytes == WORD_BYTES else 1
    return (Dim(port.words(first.size), step, port.words(first.before), port.words(first.after)), *dims[1:])


def strided_nodes(nest: Nest, port: Port) -> tuple[Node, ...]:
    """The one BD of a legal pattern."""
    written, iteration = _written(nest, port)
    dims = _in_words(list(written.values()), port)
    if not dims[-1].step:
        dims = in_outermost(dims[:-1], dims[-1], port.dma)
    bd = (Block(port.words(nest.base), dims),)
    return looped(iteration[1].size, port.words(iteration[1].step), bd) if iteration else bd


def strided_problems(port: Port, strided: Strided, nest: Nest) -> Iterator[Problem]:
    dims, iteration = _written(nest, port)
    unaligned = list(_alignment_problems(port, strided, dims, iteration))
    yield from unaligned
    if any(dim.padded for dim in dims.values()) or (iteration and iteration[1].padded):
        yield from no_padding_problems(port, f"has padding {[list(pad) for pad in strided.pad or ()]}", "Remove pad.")
    if len(dims) > port.dma.dimensions:
        fewest = merged(dims.values())
        yield port.problem(
            f"has {len(dims)} dimensions larger than 1, but a BD of {port.tile} has {port.dma.dimensions}.",
            f"Merge the contiguous ones: {_spelled(fewest)}."
            if len(fewest) <= port.dma.dimensions and not iteration
            else "Write a list of patterns, one for each turn of the outermost dimension.",
        )
    elif not unaligned:
        yield from _field_problems(port, dims)
    if iteration:
        index, dim = iteration
        if dim.size > port.dma.max_iteration_wrap:
            yield port.problem(
                f"has sizes[{index}] = {dim.size}, the iteration, but the iteration wrap of {port.tile} "
                f"holds at most {port.dma.max_iteration_wrap}.",
                f"Write a list of patterns with at most {port.dma.max_iteration_wrap} iterations each.",
            )
        yield from _step_problems(port, index, dim, "iteration", zero_allowed=True)
    yield from range_problems(port, nest, strided.buffer_length)


def _spelled(dims: tuple[Dim, ...]) -> str:
    return f"sizes {[dim.size for dim in reversed(dims)]}, strides {[dim.step for dim in reversed(dims)]}"


def _alignment_problems(
    port: Port, strided: Strided, dims: dict[int, Dim], iteration: tuple[int, Dim] | None
) -> Iterator[Problem]:
    yield from word_problems(port, "offset", strided.offset)
    (index, first), *outer = list(dims.items()) or [(len(strided.sizes) - 1, Dim(1, 1))]
    if port.dtype.bytes != WORD_BYTES and first.step != 1 and first.size > 1:
        yield port.problem(
            f"moves single {port.dtype.name} samples (innermost stride strides[{index}] = {first.step}), "
            "but the DMA moves 32-bit words, so other widths need an innermost stride of 1.",
            f"Add an innermost dimension of stride 1 that moves {max(port.per_word, 2)} or more samples together.",
        )
    else:
        yield from piece_problems(port, f"sizes[{index}]", first.size)
    yield from word_problems(port, f"the padding pad[{index}][0]", first.before)
    yield from word_problems(port, f"the padding pad[{index}][1]", first.after)
    for index, dim in (*outer, *filter(None, [iteration])):
        if dim.size > 1:
            yield from word_problems(port, f"strides[{index}]", dim.step)


def _step_problems(port: Port, index: int, dim: Dim, field: str, zero_allowed: bool) -> Iterator[Problem]:
    if dim.size == 1:
        return
    if dim.step < 0 or (dim.step == 0 and not zero_allowed):
        yield port.problem(
            f"has strides[{index}] = {dim.step}, but the {field} step of {port.tile} must be positive.",
            "A DMA cannot run backwards: reverse the data in a kernel."
            if dim.step
            else "To send data again, list the pattern several times, or use a tiling with repetition.",
        )
    elif (step := port.words(dim.step)) > port.dma.max_step:
        yield port.problem(
            f"has strides[{index}] = {dim.step}, a step of {step} words, "
            f"but the {field} step field of {port.tile} holds at most {port.dma.max_step}.",
            "Write a list of patterns, one for each turn of that dimension.",
        )


def _field_problems(port: Port, written: dict[int, Dim]) -> Iterator[Problem]:
    dma, dims = port.dma, _in_words(list(written.values()), port)
    lone_run = len(dims) == 1 and dims[0].step == 1 and not dims[0].padded
    for field, ((index, given), dim) in enumerate(zip(written.items(), dims, strict=False)):
        replays = dma.zero_outer_step and not port.write and field == len(dims) - 1 > 0 and not dim.padded
        yield from _step_problems(port, index, given, f"D{field}", zero_allowed=replays)
        if dim.size > dma.max_wrap and not lone_run and field < dma.dimensions - 1 and dim.step:
            yield port.problem(
                f"has sizes[{index}] = {given.size}, a wrap of {dim.size}{'' if field else ' words'}, "
                f"but the D{field} wrap field of {port.tile} holds at most {dma.max_wrap}.",
                _split_fix(port, list(written.values()), field, dim.size),
            )
        if dma.max_pad and not port.write:
            for side, amount, stored in (("before", given.before, dim.before), ("after", given.after, dim.after)):
                if stored > pad_limit(dma, field):
                    yield pad_limit_problem(port, f"pad[{index}]", field, side, amount)
    if (length := volume(dims)) > dma.max_length:
        yield port.problem(
            f"has a length of {length} words, but the length field of {port.tile} holds at most {dma.max_length}.",
            f"Write a list of patterns of at most {dma.max_length} words each.",
        )


def _split_fix(port: Port, dims: list[Dim], field: int, wrap: int) -> str:
    if len(fewest := merged(dims)) == 1 and fewest[0].step == 1 and not fewest[0].padded:
        return f"It is one contiguous run, which needs no wrap: write {_spelled(fewest)}."
    dim, turns = dims[field], wrap // largest_divisor(wrap, port.dma.max_wrap)
    inner = dim.size // turns
    spare = len(dims) < port.dma.dimensions and not any(each.padded for each in dims[field:])
    if spare and turns <= port.dma.max_wrap and port.words(inner * dim.step) <= port.dma.max_step:
        split = (*dims[:field], Dim(inner, dim.step), Dim(turns, inner * dim.step), *dims[field + 1 :])
        return f"Split it into {turns} x {inner}: {_spelled(split)}."
    return "No split of it fits the same BD: write a list of shorter patterns, or a tiling, which may take several BDs."
