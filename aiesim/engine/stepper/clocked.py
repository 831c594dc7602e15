"""Ports that move a beat on an edge of their own clock: PLIOs, GMIOs and the channels of interface tiles."""

from typing import Any

from aiesim.engine.counts import NEVER
from aiesim.engine.stepper.jit import inline
from aiesim.engine.stepper.links import arrival, take
from aiesim.engine.stepper.ports import finish, note, room_on_all, send
from aiesim.engine.stepper.records import SENDER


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
def keep_time(port: Any) -> None:
    """Notes how late this beat was, and then counts the lag from when the next one is due."""
    if not port.started:
        port.started, port.lag = 1, 0
    if port.lag > port.max_lag or (port.lag == port.max_lag and port.lag_part > port.max_lag_part):
        port.max_lag, port.max_lag_part = port.lag, port.lag_part
        if port.lag > port.lag_limit or (port.lag == port.lag_limit and port.lag_part >= port.lag_limit_part):
            port.overrun_at = min(port.overrun_at, port.edge)
    borrow = port.lag_part < port.interval_part
    port.lag -= port.interval + borrow
    port.lag_part += borrow * port.interval_den - port.interval_part


@inline
def end_beat(s: Any, port: Any) -> None:
    if port.interval_den:
        keep_time(port)
    port.beat_left = port.beat_words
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
def run_clocked(s: Any, index: int, port: Any) -> None:
    while True:
        port.size = min(port.beat_left, port.left)
        if port.kind == SENDER:
            possible = room_on_all(s, port, port.ready)
        else:
            possible = max(port.ready, arrival(s, port, s.links[port.first_link], port.size))
        if possible == NEVER:
            return
        if possible > port.edge:
            skip_edges(port, ((possible - 1 - port.edge) * port.period_den + port.phase) // port.period_num + 1)
        cycle = port.edge
        if port.kind == SENDER:
            send(s, port, cycle)
        else:
            take(s, s.links[port.first_link], port.size, cycle)
        note(s, port, cycle)
        port.beat_left -= port.size
        if port.beat_left == 0:
            end_beat(s, port)
        if port.left == 0:
            finish(s, index, cycle)
            return
