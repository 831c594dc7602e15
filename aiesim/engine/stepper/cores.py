"""The streams and cascades of a core. An arbiter forwards a packet as a core would."""

from typing import Any

from numba import int64, uint64

from aiesim.engine.counts import NEVER
from aiesim.engine.stepper.jit import inline, quotient
from aiesim.engine.stepper.links import move, possible
from aiesim.engine.stepper.ports import finish


@inline
def _spread(total: int, beats: int, beat: int, lead: int) -> Any:
    """One beat's part of the total. With a `lead` of up to `beats - 1`, the larger parts come earlier."""
    if total == beats:
        return 1
    return quotient((beat + 1) * total + lead, beats) - quotient(beat * total + lead, beats)


@inline
def _portion(share: Any, beat: int) -> Any:
    """Words of one beat. Inputs are read as early, and outputs written as late, as an even spread allows."""
    return _spread(share.words, share.beats, beat, 0 if share.output else share.beats - 1)


@inline
def watch(s: Any, index: int, port: Any) -> None:
    """Ends when a header has come to an arbiter, and leaves it there."""
    cycle = possible(s, port, s.shares[port.first_share].end, 1)
    if cycle != NEVER:
        finish(s, index, max(cycle, port.ready))


@inline
def _exchange(s: Any, port: Any, first: int, end: int, beat: int, cycle: int) -> Any:
    """These shares move a beat's words together. Returns when, or NEVER while that is not yet known."""
    for number in range(first, end):
        words = _portion(s.shares[number], beat)
        if words:
            cycle = max(cycle, possible(s, port, s.shares[number].end, words))
    if cycle != NEVER:
        for number in range(first, end):
            words = _portion(s.shares[number], beat)
            if words:
                move(s, s.shares[number].end, words, cycle, 0, 0)
    return cycle


@inline
def run_step(s: Any, index: int, port: Any) -> None:
    """Each beat of a core's step reads its streams, computes, then writes its streams."""
    first, outputs, end = uint64(port.first_share), uint64(port.first_share), uint64(port.end_share)
    while outputs < end and not s.shares[outputs].output:
        outputs += uint64(1)
    while port.cursor < port.end_row:
        beat, writing = int64(port.cursor) >> 1, port.cursor & 1
        if writing:
            cycle = _exchange(s, port, outputs, end, beat, port.ready)
            cycles = 1
        else:
            cycle = _exchange(s, port, first, outputs, beat, port.ready)
            cycles = _spread(port.duration, int64(port.end_row) >> 1, beat, 0) - 1
        if cycle == NEVER:
            return
        port.ready = cycle + cycles
        port.cursor += 1
    finish(s, index, port.ready)
