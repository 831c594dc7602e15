"""The streams and cascades of a core. An arbiter forwards a packet as a core would."""

from typing import Any

from aiesim.engine.counts import NEVER
from aiesim.engine.stepper.jit import inline
from aiesim.engine.stepper.links import move, possible
from aiesim.engine.stepper.ports import finish


@inline
def portion(share: Any, beat: int) -> Any:
    """Words of one beat. Inputs are read as early, and outputs written as late, as an even spread allows."""
    lead = 0 if share.output else share.beats - 1
    return ((beat + 1) * share.words + lead) // share.beats - (beat * share.words + lead) // share.beats


@inline
def watch(s: Any, index: int, port: Any) -> None:
    """Ends when a header has come to an arbiter, and leaves it there."""
    cycle = possible(s, port, s.shares[port.first_share].end, 1)
    if cycle != NEVER:
        finish(s, index, max(cycle, port.ready))


@inline
def run_step(s: Any, index: int, port: Any) -> None:
    """Each beat of a core's step reads its streams, computes, then writes its streams."""
    beats = port.end_row >> 1
    while port.cursor < port.end_row:
        beat, writing = port.cursor >> 1, port.cursor & 1
        cycle = port.ready
        for number in range(port.first_share, port.end_share):
            share = s.shares[number]
            words = portion(share, beat) if share.output == writing else 0
            if words:
                cycle = max(cycle, possible(s, port, share.end, words))
        if cycle == NEVER:
            return
        for number in range(port.first_share, port.end_share):
            share = s.shares[number]
            words = portion(share, beat) if share.output == writing else 0
            if words:
                move(s, share.end, words, cycle, 0, 0)
        if writing:
            port.ready = cycle + 1
        else:
            port.ready = cycle + (beat + 1) * port.duration // beats - beat * port.duration // beats - 1
        port.cursor += 1
    finish(s, index, port.ready)
