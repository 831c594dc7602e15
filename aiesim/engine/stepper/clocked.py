"""Ports that move a beat on an edge of their own clock: PLIOs, GMIOs and the channels of interface tiles."""

from typing import Any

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


@inline
def skip_edges(port: Any, edges: int) -> None:
    port.lag += edges
    if edges == 1:
        carry = port.phase < port.period_part
        port.edge += port.period_whole + carry
        port.phase += carry * port.period_den - port.period_part
    else:
        ahead = edges * port.period_num - port.phase
        cycles = -(-ahead // port.period_den)
        port.edge += cycles
        port.phase = cycles * port.period_den - ahead


@inline
def put_off(port: Any, edges: int, part: int) -> None:
    borrow = port.lag_part < part
    port.lag -= edges + borrow
    port.lag_part += borrow * port.interval_den - part


@inline
def lag_without_gaps(port: Any) -> Any:
    """No beat falls due between two bursts, so that time adds nothing to the backlog."""
    interval, sent = port.interval * port.interval_den + port.interval_part, port.burst_beats - port.burst_in
    period = port.burst_beats * interval + port.burst_gap
    time = sent * interval + port.lag * port.interval_den + port.lag_part  # since this beat's burst began
    lag = (time // period * port.burst_beats + min(time % period // interval, port.burst_beats - 1) - sent) * interval
    return lag // port.interval_den, lag % port.interval_den


@inline
def keep_time(port: Any) -> None:
    """Notes how late this beat was, and then counts the lag from when the next one is due."""
    if not port.started:
        port.started, port.lag = 1, 0
    lag, part = port.lag, port.lag_part
    if port.burst_beats and lag >= port.max_lag:
        lag, part = lag_without_gaps(port)
    if lag > port.max_lag or (lag == port.max_lag and part > port.max_lag_part):
        port.max_lag, port.max_lag_part = lag, part
        if lag > port.lag_limit or (lag == port.lag_limit and part >= port.lag_limit_part):
            port.overrun_at = min(port.overrun_at, port.edge)
    put_off(port, port.interval, port.interval_part)
    if port.burst_beats:
        port.burst_in -= 1
        if port.burst_in == 0:
            port.burst_in = port.burst_beats
            put_off(port, port.burst_gap // port.interval_den, port.burst_gap % port.interval_den)


@inline
def end_beat(s: Any, port: Any) -> None:
    if port.interval_den:
        keep_time(port)
    skip_edges(port, 1)
    if port.rest_in:
        port.rest_in -= 1
        if port.rest_in == 0:
            rest = s.rests[port.rest]
            skip_edges(port, rest.edges)
            port.rest_in = rest.beats_to_next
            port.rest = port.rest + 1 if port.rest + 1 < port.end_rest else port.first_rest
    if port.lag < 0:
        port.waits += 1
        skip_edges(port, -port.lag)


@inline
def run_clocked(s: Any, index: int, port: Any, sends: bool) -> None:
    link, shift = s.links[port.first_link], s.shared[0].shift
    ring, left, beat_left, slot = ring_of(link), port.left, port.beat_left, port.slot
    word, limit = (link.sent, link.taken + ring.capacity) if sends else (link.taken, link.sent)
    while left:
        size = min(beat_left, left)
        if word + size > limit:
            break
        possible = max(port.ready, s.ring[place(ring, word + size - 1 - (ring.capacity if sends else 0))])
        if sends and port.broadcast:
            possible = room_on_branches(s, port, size, possible)
            if possible == NEVER:
                break
        if possible > port.edge:
            skip_edges(port, ((possible - 1 - port.edge) * port.period_den + port.phase) // port.period_num + 1)
        cycle = port.edge
        if port.memory_cost:
            if port.credit <= 0:
                list_for(s, index, port, cycle)
                break
            port.credit -= size
        if sends:
            slot = max(slot, cycle << shift)
            stamp_sent(s, ring, word, size, slot, shift)
            if port.broadcast:
                put_on_branches(s, port, size, slot)
            slot += size
        else:
            stamp_taken(s, ring, word, size, cycle)
        if port.watched:
            note_move(s, port, size, cycle)
        word, left, beat_left = word + size, left - size, beat_left - size
        if beat_left == 0:
            beat_left = port.beat_words
            end_beat(s, port)
    port.left, port.beat_left, port.slot = left, beat_left, slot
    if sends:
        note_sent(s, link, word)
    else:
        note_taken(s, link, word)
    if not left:
        finish(s, index, cycle)
    elif word + size > limit:
        if sends:
            await_room(s, port, link, size)
        else:
            await_words(s, port, link, size)
