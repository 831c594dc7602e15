"""How the stepper's functions are compiled."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from numba import int64, njit, uint64

_Function = TypeVar("_Function", bound=Callable[..., Any])

# Nothing in the stepper allocates, and reference counts on every call would cost more than the work.
jit: Callable[..., Any] = partial(njit, _nrt=False, error_model="numpy", no_cfunc_wrapper=True)


def inline(function: _Function) -> _Function:
    compiled: _Function = jit(function, forceinline=True, no_cpython_wrapper=True)
    return compiled


@inline
def quotient(dividend: int, divisor: int) -> Any:
    """Of numbers that are not negative, which saves the tests of Python's division."""
    return int64(uint64(dividend) // uint64(divisor))
