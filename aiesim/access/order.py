"""The order of elements that the patterns of a port give, in any spelling."""

from math import prod

import numpy as np
from numpy.typing import NDArray

from aiesim.access.nest import MAX_ELEMENTS, check_length, to_nest, to_nests
from aiesim.access.rearrange import bind
from aiesim.access.spellings import Order, Pattern, Rearrange
from aiesim.errors import InputError


def stream_length(patterns: tuple[Pattern, ...], shape: tuple[int, ...], write: bool = False) -> int:
    """The elements in one pass of a port, padding included."""

    def length(pattern: Pattern) -> int:
        if isinstance(pattern, Rearrange):
            return bind(pattern, shape, write).size
        return len(pattern.order) if isinstance(pattern, Order) else to_nest(pattern, shape).length

    return sum(map(length, patterns)) if patterns else prod(shape)


def element_order(
    patterns: tuple[Pattern, ...], shape: tuple[int, ...], write: bool = False, limit: int = MAX_ELEMENTS
) -> NDArray[np.int64]:
    """Flat element indices in stream order, -1 for padding, whether or not the hardware can do it."""

    def order(pattern: Pattern) -> NDArray[np.int64]:
        if isinstance(pattern, Order):
            return pattern.order
        if isinstance(pattern, Rearrange):
            rearrangement = bind(pattern, shape, write)
            return (rearrangement.inverse() if write else rearrangement).order()
        (nest,) = to_nests((pattern,), shape)
        if any(axis.pitch < 0 for axis in nest.axes) and (ends := nest.index_range()) and ends[0] < 0:
            raise InputError(f"the pattern reaches index {ends[0]}, before the buffer's start.", "Raise its offset.")
        return nest.order()

    check_length(stream_length(patterns, shape, write), limit)
    if not patterns:
        return np.arange(prod(shape))
    return order(patterns[0]) if len(patterns) == 1 else np.concatenate([order(pattern) for pattern in patterns])
