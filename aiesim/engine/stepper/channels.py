"""The memory accesses of the DMA channels of memory and compute tiles.

A channel's FIFO lies between the memory and the stream port, which moves a word in each slot. An MM2S may access the
memory before the port has sent the last words, and an S2MM after it has taken the next ones. Otherwise they are alike.
"""

from typing import Any, NamedTuple

from numba import uint64

from aiesim.engine.counts import NEVER
from aiesim.engine.stepper.jit import inline
from aiesim.engine.stepper.links import Ring, await_peer, note_count, open_from, peer_of, ring_of, stamp, wake
from aiesim.engine.stepper.ports import finish, note_move, put_on_branches, room_on_branches
from aiesim.engine.stepper.records import BLOCKED, DUE, NO_GRANT


class Stream(NamedTuple):
    """A channel's stream port. Where these are constants, LLVM compiles a shorter version of the same rule."""

    sends: bool
    shift: int  # a cycle has 2 ** shift slots


@inline
def _earliest(port: Any, stream: Stream, size: int, slot: int, ready: int, opens: int) -> Any:
    """Of an access for which the link `opens` then: the stream port's slot after it, and its cycle."""
    slot = max(slot + size, (opens << stream.shift) + 1)
    return slot, max(ready, opens, (slot - port.memory_leads) >> stream.shift)


@inline
def _access(s: Any, port: Any, stream: Stream, ring: Ring, count: int, size: int, slot: int, cycle: int) -> Any:
    """Returns the slot, which is later than foreseen if the access has had to wait for long."""
    slot = max(slot, (cycle << stream.shift) + size - port.memory_trails)
    if stream.sends:
        stamp(s, ring, count, size, slot - size, 1, stream.shift)
    else:
        stamp(s, ring, count, size, cycle, 0, 0)
    return slot


@inline
def run_channel(s: Any, index: int, port: Any, stream: Stream, banked: bool) -> None:
    """It goes on for as long as its link lets it. One that is `banked` stops at each access to ask for its bank."""
    end = s.ends[port.end]
    ring, count, most = ring_of(end), end.count, peer_of(s, port.end).count + end.lead
    cursor, slot, ready = uint64(port.cursor), port.slot, port.ready
    cycle, port.granted = port.granted if banked else NO_GRANT, NO_GRANT
    while cursor < port.end_row:
        size = s.accesses[cursor].words
        if cycle == NO_GRANT:
            if count + size > most:
                break
            opens = open_from(s, ring, count + size)
            if stream.sends and port.branches:
                opens = room_on_branches(s, port, size, opens)
                if opens == NEVER:
                    break
            slot, cycle = _earliest(port, stream, size, slot, ready, opens)
            if banked:
                break
            cycle += port.bank_wait
        slot = _access(s, port, stream, ring, count, size, slot, cycle)
        if stream.sends and port.branches:
            put_on_branches(s, port, size, slot - size)
        if port.watched:
            note_move(s, port, size, cycle)
        count, ready, cursor, cycle = count + size, cycle + 1, cursor + uint64(1), NO_GRANT
    port.cursor, port.slot, port.ready, port.left = cursor, slot, ready, port.left - (count - end.count)
    note_count(s, port.end, count)
    if not port.left:
        port.slot += port.gap
        finish(s, index, ready)
    elif cycle != NO_GRANT:
        port.state, s.shared[0].next_access = DUE, min(s.shared[0].next_access, cycle)
        s.dues[index], port.arbiter = cycle, s.accesses[cursor].arbiter
    elif count + size > most:
        await_peer(s, port, port.end, size)


@inline
def take_grant(s: Any, index: int, cycle: int, shift: int) -> None:
    port = s.ports[index]
    alike = s.accesses[port.cursor].alike
    if shift == 0 and alike == 1:  # with a stride
        _go_on_alike(s, index, port, 1, cycle)
    elif shift == 0 and alike == 4:  # whole bank words
        _go_on_alike(s, index, port, 4, cycle)
    elif port.left > s.accesses[port.cursor].words:
        size, following = s.accesses[port.cursor].words, s.accesses[uint64(port.cursor) + uint64(1)].words
        _go_on(s, index, port, Stream(port.sends > 0, shift), size, following, cycle)
    else:
        _keep_grant(s, index, port, cycle)


@inline
def _keep_grant(s: Any, index: int, port: Any, cycle: int) -> None:
    """For `run_channel` to use."""
    port.granted, port.state, s.dues[index] = cycle, BLOCKED, NEVER
    wake(s, index)


@inline
def _go_on_alike(s: Any, index: int, port: Any, size: int, cycle: int) -> None:
    if port.sends:
        _go_on(s, index, port, Stream(True, 0), size, size, cycle)
    else:
        _go_on(s, index, port, Stream(False, 0), size, size, cycle)


@inline
def _go_on(s: Any, index: int, port: Any, stream: Stream, size: int, following: int, cycle: int) -> None:
    """Most accesses are followed by another that the link has room for. Any other is left to `run_channel`."""
    number, cursor = port.end, uint64(port.cursor) + uint64(1)
    end = s.ends[number]
    ring, count, most = ring_of(end), end.count + size, peer_of(s, number).count + end.lead
    if (port.watched | (port.branches if stream.sends else 0) | (count + following > most)) != 0:  # one branch
        _keep_grant(s, index, port, cycle)
        return
    opens = open_from(s, ring, count + following)
    slot = _access(s, port, stream, ring, count - size, size, port.slot, cycle)
    port.slot, s.dues[index] = _earliest(port, stream, following, slot, cycle + 1, opens)
    port.cursor, port.arbiter, port.left = cursor, s.accesses[cursor].arbiter, port.left - size
    note_count(s, number, count)
