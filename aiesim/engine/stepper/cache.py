"""Loads the compiled stepper."""

from collections.abc import Callable
from typing import Any

from aiesim.engine.stepper import records


def compiled_stepper(announce: Callable[[], None] | None = None) -> Any:
    """Loads the stepper from Numba's cache. If it must be compiled first, calls `announce`."""
    import numba
    from numba.core import event

    from aiesim.engine.stepper.advance import advance

    class Listener(event.Listener):
        def on_start(self, started: Any) -> None:
            if announce and started.data["dispatcher"] is advance:
                announce()

        def on_end(self, ended: Any) -> None:
            pass

    if not advance.signatures:
        with event.install_listener("numba:compile", Listener()):
            advance.compile((numba.typeof(records.blank_state()), numba.int64, numba.int64, numba.boolean))
    # The entry point itself: the dispatcher would work out the arguments' types on every call.
    return advance.get_overload(advance.signatures[0])
