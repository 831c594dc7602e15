"""Loads the compiled stepper."""

from collections.abc import Callable
from typing import Any

from aiesim.engine.stepper import records

COMPILING = "Compiling the simulator for this machine"
_ONCE = ", which happens only once"
_EVERY_TIME = ", and no folder can keep it. Set NUMBA_CACHE_DIR to one that can be written"


def compiled_stepper(announce: Callable[[str], None] | None = None) -> Any:
    """Loads the stepper from Numba's cache. If it must be compiled first, `announce` is told so in a sentence."""
    from aiesim.engine.stepper import advance as module

    advance: Any = module.advance
    if not advance.signatures:
        _compile(advance, announce)
    # The entry point itself: the dispatcher would work out the arguments' types on every call.
    return advance.get_overload(advance.signatures[0])


def _compile(advance: Any, announce: Callable[[str], None] | None) -> None:
    import numba
    from numba.core import event

    from aiesim.engine.stepper.numba_cache import enable_cache

    cached = enable_cache(advance)

    class Listener(event.Listener):
        def on_start(self, started: Any) -> None:
            if announce and started.data["dispatcher"] is advance:
                announce(COMPILING + (_ONCE if cached else _EVERY_TIME))

        def on_end(self, ended: Any) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        advance.compile((numba.typeof(records.blank_state()), numba.int64, numba.int64, numba.boolean))
