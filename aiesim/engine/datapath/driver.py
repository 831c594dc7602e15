"""The Python side of the stepper: posts jobs, advances it, and reads its state."""

import struct
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aiesim.engine.datapath import records
from aiesim.engine.datapath.records import State

_JOB = struct.Struct("5q")


def compiled_stepper(announce: Callable[[], None] | None = None) -> Any:
    """Loads the stepper from Numba's cache. If it must be compiled first, calls `announce`."""
    import numba
    from numba.core import event

    from aiesim.engine.datapath import stepper

    advance = stepper.advance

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


class Datapath:
    def __init__(self, state: State) -> None:
        self.state = state
        self._advance = compiled_stepper()
        self._posted = 0
        self._jobs = state.jobs.view(np.int64).data
        self.done = state.done.view(np.int64).data  # port, cycle, port, cycle, ...
        self.began = state.ports["began"].data
        self.lost = state.ports["lost"].data
        kinds, links = state.ports["kind"], state.links
        self._clocked = (kinds == records.SENDER) | (kinds == records.RECEIVER)
        self._slotted = kinds <= records.SENDER
        self._ring_link = np.repeat(np.arange(len(links)), links["capacity"])
        self._ring_age = (
            np.arange(len(self._ring_link)) - (np.cumsum(links["capacity"]) - links["capacity"])[self._ring_link]
        )

    def post(self, port: int, start: int, job: tuple[int, int, int]) -> None:
        _JOB.pack_into(self._jobs, self._posted * _JOB.size, port, start, *job)
        self._posted += 1

    def advance(self, horizon: int, settle: bool = False) -> int:
        """Runs until `horizon` or the end of a job, and returns how many jobs `done` now lists."""
        posted, self._posted = self._posted, 0
        return self._advance(self.state, posted, horizon, settle)  # type: ignore[no-any-return]

    def fingerprint(self, now: int) -> NDArray[np.int64]:
        """All that decides the future, with times counted from `now`; all but how far real-time ports lag."""
        ports, links, link = self.state.ports, self.state.links, self._ring_link
        filled = links["sent"] - links["taken"]
        places = links["ring"][link] + ((links["sent"][link] - 1 - self._ring_age) & links["mask"][link])
        times = self.state.ring[places] - now
        # Room that is free already is simply free, since whenever.
        times = np.where(self._ring_age < filled[link], times, np.maximum(times, 0))
        return np.concatenate(
            [
                *(ports[name] for name in ("state", "cursor", "end", "left", "phase", "beat_left", "stall_in")),
                np.where((ports["kind"] == records.CORE) & (ports["state"] == records.IDLE), 0, ports["ready"] - now),
                ports["slot"][self._slotted] - (now << int(self.state.shared["shift"][0])),
                ports["edge"][self._clocked] - now,
                filled,
                times,
                self.state.arbiters["last"],
            ]
        )
