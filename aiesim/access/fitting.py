"""Cuts a block into pieces that each fit the fields of one BD."""

from collections.abc import Iterator
from math import gcd, isqrt

from aiesim.access.blocks import Block, Dim, Node, Zeros, looped, volume
from aiesim.access.descriptor import Addressing
from aiesim.device.model import Dma


def divisors(number: int) -> list[int]:
    low = [each for each in range(1, isqrt(number) + 1) if number % each == 0]
    return sorted({*low, *(number // each for each in low)})


def largest_divisor(number: int, limit: int) -> int:
    if number <= limit:
        return number
    small = [divisor for divisor in range(1, min(isqrt(number), limit) + 1) if number % divisor == 0]
    return max(divisor for divisor in (*small, *(number // each for each in small)) if divisor <= limit)


def pad_limit(dma: Dma, dimension: int) -> int:
    return dma.max_pad[dimension] if dimension < len(dma.max_pad) else 0


def in_outermost(dims: tuple[Dim, ...], outer: Dim, dma: Dma) -> tuple[Dim, ...]:
    """`dims`, then `outer` in the last hardware dimension: only that one can have step 0."""
    return (*dims, *[Dim(1, 1)] * (dma.dimensions - 1 - len(dims)), outer)


def fit_zeros(length: int, dma: Dma) -> tuple[Node, ...]:
    whole, rest = divmod(length, dma.max_length)
    full = looped(whole, 0, [Zeros(dma.max_length)])
    return (*full, Zeros(rest)) if rest else full


def fittings(block: Block, dma: Dma, write: bool) -> Iterator[tuple[Node, ...]]:
    """Ways to play a block in which every Block and Zeros is one BD. Those that fill a BD furthest come first."""

    def around(body: tuple[Node, ...], inner: int, outer: tuple[Dim, ...]) -> tuple[Node, ...]:
        for dim in outer:
            before, after = fit_zeros(dim.before * inner, dma), fit_zeros(dim.after * inner, dma)
            body = (*before, *looped(dim.size, dim.step, body), *after)
            inner *= dim.extent
        return body

    def place(placed: tuple[Dim, ...], rest: tuple[Dim, ...]) -> Iterator[tuple[Node, ...]]:
        inner = volume(placed)
        max_items = dma.max_length // inner
        if rest and max_items > 1 and len(placed) < dma.dimensions and (not placed or placed[-1].size <= dma.max_wrap):
            dim, outer = rest[0], rest[1:]
            if 0 < dim.step <= dma.max_step:
                whole = _fits(dim, max_items, pad_limit(dma, len(placed)), dma)
                if whole:
                    yield from place((*placed, dim), outer)
                if not whole or dim.size > dma.max_wrap:
                    common = gcd(dim.size, dim.before, dim.after)
                    wrap = min(dma.max_wrap, max_items)
                    limits = (wrap, min(wrap, dma.max_step // dim.step), max_items)
                    for factor in dict.fromkeys(largest_divisor(common, limit) for limit in limits):
                        if factor > 1:
                            left = Dim(dim.size // factor, dim.step * factor, dim.before // factor, dim.after // factor)
                            left = left._replace(step=1) if left.size == 1 else left
                            yield from place((*placed, Dim(factor, dim.step)), (left, *outer))
                if not whole:
                    yield around(_pieces(block.base, placed, dim, dma), inner * dim.extent, outer)
            elif not dim.step and dma.zero_outer_step and not write and not dim.padded and dim.size <= max_items:
                yield from place(in_outermost(placed, dim, dma), outer)
        yield around((Block(block.base, placed),), inner, rest)

    return place((), block.dims)


def _fits(dim: Dim, max_items: int, max_pad: int, dma: Dma) -> bool:
    # A dimension longer than the wrap field can still be the last, with wrap 0, but then it has no "after".
    wraps = dim.size <= dma.max_wrap or not dim.after
    return wraps and dim.extent <= max_items and max(dim.before, dim.after) <= max_pad


def _pieces(base: int, placed: tuple[Dim, ...], dim: Dim, dma: Dma) -> tuple[Node, ...]:
    """One dimension cut into a head with the padding before, full BDs, a remainder, and a tail with that after."""
    inner = volume(placed)
    max_items = dma.max_length // inner
    max_pad = min(pad_limit(dma, len(placed)), max_items - 1)
    before, after = (pad if pad <= max_pad else 0 for pad in (dim.before, dim.after))

    def piece(first: int, size: int, before: int = 0, after: int = 0) -> list[Node]:
        return [Block(base + first * dim.step, (*placed, Dim(size, dim.step, before, after)))] if size else []

    if _fits(Dim(dim.size, dim.step, before, after), max_items, max_pad, dma):
        data = piece(0, dim.size, before, after)
    elif dim.size == 1:
        data, after = piece(0, 1, before), 0
    else:
        tail = min(dim.size - 1, dma.max_wrap, max_items - after) if after else 0
        head = min(dim.size - tail, max_items - before) if before else 0
        full, rest = divmod(dim.size - head - tail, max_items)
        data = [
            *piece(0, head, before),
            *looped(full, max_items * dim.step, piece(head, max_items)),
            *piece(head + full * max_items, rest),
            *piece(dim.size - tail, tail, after=after),
        ]
    return (*fit_zeros((dim.before - before) * inner, dma), *data, *fit_zeros((dim.after - after) * inner, dma))


def descriptor(piece: Block | Zeros, dma: Dma, iteration_step: int, iteration_wrap: int) -> Addressing:
    if isinstance(piece, Zeros):
        # One plane of padding comes before the data, and the length ends the BD before any data is reached.
        row = min(piece.length, dma.max_wrap)
        wraps = (row, -(-piece.length // row), 1, 0)
        return Addressing(0, piece.length, (1, 1, 1, 1), wraps, ((0, 0), (0, 0), (1, 0), (0, 0)))
    dims = piece.dims
    if not dims or (dims[-1].padded and dims[-1].size <= dma.max_wrap):
        dims = (*dims, Dim(1, 1))
    return Addressing(
        piece.base,
        volume(dims),
        tuple(dim.step for dim in dims),
        (*(dim.size for dim in dims[:-1]), 0),
        tuple((dim.before, dim.after) for dim in dims),
        iteration_step,
        iteration_wrap,
    )
