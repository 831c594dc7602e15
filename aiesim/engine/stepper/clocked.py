"""Ports that move a beat on an edge of their own clock: PLIOs, GMIOs and the channels of interface tiles."""

from typing import Any, NamedTuple

from aiesim.engine.counts import NEVER
from aiesim.engine.stepper.external import ask_for_burst
from aiesim.engine.stepper.jit import inline, quotient
from aiesim.engine.stepper.links import await_peer, note_count, open_from, peer_of, ring_of, stamp
from aiesim.engine.stepper.ports import finish, note_move, put_on_branches, room_on_branches


class Clock(NamedTuple):
    """The port's fields of these names. As a value, they stay in the processor's registers."""

    edge: int
    phase: int
    lag: int
    lag_part: int


@inline
def _next_edge(port: Any, clock: Clock) -> Clock:
    carry = clock.phase < port.period_part
    phase = clock.phase - port.period_part + (port.period_den if carry else 0)
    return Clock(clock.edge + port.period_whole + carry, phase, clock.lag + 1, clock.lag_part)


@inline
def _later(port: Any, clock: Clock, edges: int) -> Clock:
    ahead = edges * port.period_num - clock.phase
    cycles = quotient(ahead + port.period_den - 1, port.period_den)
    return Clock(clock.edge + cycles, cycles * port.period_den - ahead, clock.lag + edges, clock.lag_part)


@inline
def _put_off(port: Any, clock: Clock, edges: int, part: int) -> Clock:
    borrow = clock.lag_part < part
    lag_part = clock.lag_part - part + (port.interval_den if borrow else 0)
    return Clock(clock.edge, clock.phase, clock.lag - edges - borrow, lag_part)


@inline
def _lag_without_gaps(port: Any, clock: Clock) -> Any:
    """No beat falls due between two bursts, so that time adds nothing to the backlog."""
    interval, sent = port.interval * port.interval_den + port.interval_part, port.burst_beats - port.burst_in
    period = port.burst_beats * interval + port.burst_gap
    time = sent * interval + clock.lag * port.interval_den + clock.lag_part  # since this beat's burst began
    lag = (time // period * port.burst_beats + min(time % period // interval, port.burst_beats - 1) - sent) * interval
    return lag // port.interval_den, lag % port.interval_den


@inline
def _note_lag(port: Any, lag: int, part: int, cycle: int) -> None:
    if lag > port.max_lag or (lag == port.max_lag and part > port.max_lag_part):
        port.max_lag, port.max_lag_part = lag, part
        if lag > port.lag_limit or (lag == port.lag_limit and part >= port.lag_limit_part):
            port.overrun_at = min(port.overrun_at, cycle)


@inline
def _keep_time(port: Any, clock: Clock, plain: bool) -> Clock:
    """Notes how late this beat was, and then counts the lag from when the next one is due."""
    if not (plain or port.started):
        port.started, clock = 1, Clock(clock.edge, clock.phase, 0, clock.lag_part)
    bursts = not plain and port.burst_beats > 0
    if not bursts:
        _note_lag(port, clock.lag, clock.lag_part, clock.edge)
    elif clock.lag >= port.max_lag + port.interval:  # or the backlog cannot be a beat longer than it has been
        lag, part = _lag_without_gaps(port, clock)
        _note_lag(port, lag, part, clock.edge)
    clock = _put_off(port, clock, port.interval, port.interval_part)
    if bursts:
        port.burst_in -= 1
        if port.burst_in == 0:
            port.burst_in = port.burst_beats
            clock = _put_off(port, clock, port.burst_gap // port.interval_den, port.burst_gap % port.interval_den)
    return clock


@inline
def _end_beat(s: Any, port: Any, clock: Clock, plain: bool) -> Clock:
    if port.interval_den:
        clock = _keep_time(port, clock, plain)
    clock = _next_edge(port, clock)
    if not plain and port.rest_in:
        port.rest_in -= 1
        if port.rest_in == 0:
            rest = s.rests[port.rest]
            clock, port.rest_in = _later(port, clock, rest.edges), rest.beats_to_next
            port.rest = port.rest + 1 if port.rest + 1 < port.end_rest else port.first_rest
    if clock.lag < 0:
        port.waits += 1
        clock = _later(port, clock, -clock.lag)
    return clock


@inline
def is_plain(s: Any, port: Any) -> Any:
    """As most are: it has no bursts, rests or branches, its streams are narrow, and its time runs."""
    unusual = port.burst_beats | port.rest_in | port.branches | s.shared[0].shift
    return not unusual and (port.started or not port.interval_den)


@inline
def run_clocked(s: Any, index: int, port: Any, sends: bool, plain: bool) -> None:
    end, shift = s.ends[port.end], 0 if plain else s.shared[0].shift
    ring, beat_left, slot = ring_of(end), port.beat_left, port.slot
    count, last, most = end.count, end.count + port.left, peer_of(s, port.end).count + end.lead
    clock = Clock(port.edge, port.phase, port.lag, port.lag_part)
    while count < last:
        size = min(beat_left, last - count)
        if count + size > most:
            break
        possible = max(port.ready, open_from(s, ring, count + size))
        if not plain and port.branches:
            possible = room_on_branches(s, port, size, possible)
            if possible == NEVER:
                break
        if possible > clock.edge:
            missed = quotient((possible - 1 - clock.edge) * port.period_den + clock.phase, port.period_num)
            clock = _later(port, clock, missed + 1)
        cycle = clock.edge
        if port.memory_cost:
            if port.credit <= 0:
                ask_for_burst(s, port, cycle)
                break
            port.credit -= size
        if sends:
            slot = max(slot, cycle << shift)
            stamp(s, ring, count, size, slot, 1, shift)
            if not plain and port.branches:
                put_on_branches(s, port, size, slot)
            slot += size
        else:
            stamp(s, ring, count, size, cycle, 0, 0)
        if port.watched:
            note_move(s, port, size, cycle)
        count, beat_left = count + size, beat_left - size
        if beat_left == 0:
            beat_left, clock = port.beat_words, _end_beat(s, port, clock, plain)
    port.left, port.beat_left, port.slot = last - count, beat_left, slot
    port.edge, port.phase, port.lag, port.lag_part = clock
    note_count(s, port.end, count)
    if count == last:
        finish(s, index, cycle)
    elif count + size > most:
        await_peer(s, port, port.end, size)
