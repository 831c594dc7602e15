"""What DMA channels and clocked ports both do."""

from typing import Any

from aiesim.engine.stepper.jit import inline
from aiesim.engine.stepper.links import put, room
from aiesim.engine.stepper.records import DUE, IDLE


@inline
def room_on_branches(s: Any, port: Any, words: int, cycle: int) -> Any:
    """The links of a broadcast but the first."""
    for link in range(port.first_link + 1, port.end_link):
        cycle = max(cycle, room(s, port, s.links[link], words))
    return cycle


@inline
def put_on_branches(s: Any, port: Any, words: int, slot: int) -> None:
    for link in range(port.first_link + 1, port.end_link):
        put(s, s.links[link], words, slot, s.shared[0].shift)


@inline
def note_move(s: Any, port: Any, words: int, cycle: int) -> None:
    """For the first move of a job, and for every move of a port that is logged."""
    port.began = min(port.began, cycle)
    port.watched = port.log >= 0
    for word in range(words if port.watched else 0):
        s.log[port.log + word] = cycle
    port.log += words * port.watched


@inline
def finish(s: Any, index: int, cycle: int) -> None:
    shared = s.shared[0]
    s.ports[index].state = IDLE
    s.done[shared.done].port = index
    s.done[shared.done].at = cycle
    shared.done += 1
    shared.horizon = min(shared.horizon, cycle)


@inline
def list_for(s: Any, index: int, port: Any, cycle: int) -> None:
    """The port will ask for a bank, or for external memory, in this cycle."""
    shared = s.shared[0]
    s.dues[index], port.state = cycle, DUE
    shared.soonest = min(shared.soonest, cycle)
