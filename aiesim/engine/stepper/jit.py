"""How the stepper's functions are compiled."""

from collections.abc import Callable
from functools import partial
from typing import Any

from numba import njit

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

# Nothing in the stepper allocates, and reference counts on every call would cost more than the work.
jit: Callable[..., Decorator] = partial(njit, _nrt=False, error_model="numpy", no_cfunc_wrapper=True)
inline = jit(forceinline=True, no_cpython_wrapper=True)
