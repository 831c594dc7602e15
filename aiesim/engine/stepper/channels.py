"""The memory accesses of the DMA channels of memory and compute tiles.

A channel goes on for as long as its link lets it. One that is `banked` stops at each access to ask for its bank, and is
run again with the cycle in which that was `granted`.
"""

from typing import Any

from numba import uint64

from aiesim.engine.counts import NEVER
from aiesim.engine.stepper.jit import inline
from aiesim.engine.stepper.links import (
    await_room,
    await_words,
    note_sent,
    note_taken,
    place,
    ring_of,
    stamp_sent,
    stamp_taken,
)
from aiesim.engine.stepper.ports import finish, list_for, note_move, put_on_branches, room_on_branches
from aiesim.engine.stepper.records import BLOCKED


@inline
def run_mm2s(s: Any, index: int, port: Any, banked: bool, granted: int) -> None:
    link, shift, fifo_words = s.links[port.first_link], s.shared[0].shift, s.shared[0].fifo_words
    ring, sent = ring_of(link), link.sent
    cursor, slot, ready, cycle = uint64(port.cursor), port.slot, port.ready, granted
    while True:
        size = s.accesses[cursor].words
        if cycle < 0:
            cycle = NEVER
            if sent + size - ring.capacity > link.taken:
                break
            fifo_has_room = -((fifo_words - slot - size) >> shift)
            cycle = max(ready, fifo_has_room, s.ring[place(ring, sent + size - ring.capacity - 1)])
            if port.broadcast:
                cycle = room_on_branches(s, port, size, cycle)
            if banked or cycle == NEVER:
                break
            cycle += port.bank_wait
        slot = max(slot, cycle << shift)
        stamp_sent(s, ring, sent, size, slot, shift)
        if port.broadcast:
            put_on_branches(s, port, size, slot)
        if port.watched:
            note_move(s, port, size, cycle)
        slot, sent, ready, cursor, cycle = slot + size, sent + size, cycle + 1, cursor + uint64(1), -1
        if cursor == port.end:
            break
    port.left -= sent - link.sent
    note_sent(s, link, sent)
    stop(s, index, port, cursor, slot, ready, cycle)
    if cycle == NEVER and sent + size - ring.capacity > link.taken:
        await_room(s, port, link, size)


@inline
def run_s2mm(s: Any, index: int, port: Any, banked: bool, granted: int) -> None:
    link, shift, fifo_words = s.links[port.first_link], s.shared[0].shift, s.shared[0].fifo_words
    ring, taken = ring_of(link), link.taken
    cursor, slot, ready, cycle = uint64(port.cursor), port.slot, port.ready, granted
    while True:
        size = s.accesses[cursor].words
        arrived = s.ring[place(ring, taken + size - 1)]
        if cycle < 0:
            cycle = NEVER
            if taken + size > link.sent:
                break
            cycle = max(ready, (slot + size - 1) >> shift, arrived)
            if banked:
                break
            cycle += port.bank_wait
        # The port has kept taking words while the memory side waited, but no more than its FIFO holds.
        slot = max(slot + size, (arrived << shift) + 1, (cycle << shift) - fifo_words + size)
        stamp_taken(s, ring, taken, size, cycle)
        if port.watched:
            note_move(s, port, size, cycle)
        taken, ready, cursor, cycle = taken + size, cycle + 1, cursor + uint64(1), -1
        if cursor == port.end:
            break
    port.left -= taken - link.taken
    note_taken(s, link, taken)
    stop(s, index, port, cursor, slot, ready, cycle)
    if cycle == NEVER:
        await_words(s, port, link, size)


@inline
def stop(s: Any, index: int, port: Any, cursor: int, slot: int, ready: int, cycle: int) -> None:
    """Its BD has ended, or its link holds it up, or it asks for a bank in `cycle`."""
    port.cursor, port.slot, port.ready = cursor, slot, ready
    if cycle < 0:
        port.slot, s.dues[index] = slot + port.gap, NEVER
        finish(s, index, ready)
    elif cycle == NEVER:
        s.dues[index], port.state = NEVER, BLOCKED
    else:
        port.bank = s.accesses[cursor].bank
        list_for(s, index, port, cycle)
