"""What DMA channels and clocked ports both do."""

from typing import Any

from numba import uint64

from aiesim.engine.stepper.jit import inline
from aiesim.engine.stepper.links import move, possible
from aiesim.engine.stepper.records import IDLE


@inline
def room_on_branches(s: Any, port: Any, words: int, cycle: int) -> Any:
    """The links of a broadcast but the first."""
    for branch in range(1, port.branches + 1):
        cycle = max(cycle, possible(s, port, uint64(port.end + 2 * branch), words))
    return cycle


@inline
def put_on_branches(s: Any, port: Any, words: int, slot: int) -> None:
    for branch in range(1, port.branches + 1):
        move(s, uint64(port.end + 2 * branch), words, slot, 1, s.shared[0].shift)


@inline
def note_move(s: Any, port: Any, words: int, cycle: int) -> None:
    """For the first move of a job, and for every move of a port that is logged."""
    port.began = min(port.began, cycle)
    port.watched = port.log >= 0
    while port.watched and words:
        s.log[uint64(port.log)] = cycle
        port.log, words = port.log + 1, words - 1


@inline
def finish(s: Any, index: int, cycle: int) -> None:
    shared = s.shared[0]
    s.ports[index].state = IDLE
    s.done[shared.done].port = index
    s.done[shared.done].at = cycle
    shared.done += 1
    shared.horizon = min(shared.horizon, cycle)
