"""What every port does to its links, and the memory accesses of DMA channels."""

from typing import Any

from aiesim.engine.stepper.jit import inline
from aiesim.engine.stepper.links import arrival, put, room, take
from aiesim.engine.stepper.records import DUE, IDLE, MM2S


@inline
def room_on_all(s: Any, port: Any, cycle: int) -> Any:
    cycle = max(cycle, room(s, port, s.links[port.first_link], port.size))
    if port.broadcast:
        for link in range(port.first_link + 1, port.end_link):
            cycle = max(cycle, room(s, port, s.links[link], port.size))
    return cycle


@inline
def send(s: Any, port: Any, cycle: int) -> None:
    shift = s.shared[0].shift
    slot = max(port.slot, cycle << shift)
    port.slot = slot + port.size
    if port.broadcast:
        for link in range(port.first_link + 1, port.end_link):
            put(s, s.links[link], port.size, slot, shift)
    put(s, s.links[port.first_link], port.size, slot, shift)


@inline
def note(s: Any, port: Any, cycle: int) -> None:
    port.left -= port.size
    if port.watched:
        port.began = min(port.began, cycle)
        port.watched = port.log >= 0
        for word in range(port.size if port.watched else 0):
            s.log[port.log + word] = cycle
        port.log += port.size * port.watched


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
    port.due, port.state = cycle, DUE
    shared.soonest = min(shared.soonest, cycle)
    if not port.listed:
        port.listed = 1
        s.listed[shared.listed] = index
        shared.listed += 1


@inline
def plan_access(s: Any, port: Any) -> Any:
    """The first cycle in which a DMA channel can make its next memory access."""
    shared = s.shared[0]
    port.size = s.accesses[port.cursor].words
    port.bank = s.accesses[port.cursor].bank
    if port.kind == MM2S:
        fifo_has_room = -((shared.fifo_words - port.slot - port.size) >> shared.shift)
        return room_on_all(s, port, max(port.ready, fifo_has_room))
    through_port = (port.slot + port.size - 1) >> shared.shift
    return max(port.ready, through_port, arrival(s, port, s.links[port.first_link], port.size))


@inline
def access(s: Any, index: int, port: Any, cycle: int) -> bool:
    """Makes the planned access, and says whether the BD goes on."""
    shared = s.shared[0]
    if port.kind == MM2S:
        send(s, port, cycle)
    else:
        link = s.links[port.first_link]
        arrived = s.ring[link.ring + ((link.taken + port.size - 1) & link.mask)] << shared.shift
        # The port has kept taking words while the memory side waited, but no more than its FIFO holds.
        port.slot = max(port.slot + port.size, arrived + 1, (cycle << shared.shift) - shared.fifo_words + port.size)
        take(s, link, port.size, cycle)
    note(s, port, cycle)
    port.ready = cycle + 1
    port.cursor += 1
    if port.cursor < port.end:
        return True
    port.slot += port.gap
    finish(s, index, cycle + 1)
    return False
