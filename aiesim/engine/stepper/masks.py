"""Sets of ports as bits, 64 to a word. In a register, such a set costs far less than a list in memory."""

from typing import Any

from numba import int64, uint64
from numba.cpython.unsafe.numbers import trailing_zeros

from aiesim.engine.stepper.jit import inline


@inline
def bit(index: int) -> Any:
    return uint64(1) << uint64(index & 63)


@inline
def pop(word: int, mask: Any) -> Any:
    """The lowest port in this word of a set, and the word without it."""
    lowest: Any = int64(trailing_zeros(mask))  # type: ignore[call-arg]
    return (word << 6 | lowest) & 0xFFFF, mask & (mask - uint64(1))
