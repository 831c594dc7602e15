"""The moves of DMA channels, clocked ports and kernels' streams."""

from typing import Any

from aiesim.engine.datapath.jit import inline
from aiesim.engine.datapath.links import arrival, put, room, take
from aiesim.engine.datapath.records import (
    IDLE,
    MM2S,
    NEVER,
    SENDER,
)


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


@inline
def skip_edges(port: Any, edges: int) -> None:
    port.lag += edges * port.edge_gain
    if edges == 1:
        carry = port.phase < port.period_rest
        port.edge += port.period_whole + carry
        port.phase += carry * port.period_den - port.period_rest
    else:
        ahead = edges * port.period_num - port.phase
        cycles = -(-ahead // port.period_den)
        port.edge += cycles
        port.phase = cycles * port.period_den - ahead


@inline
def end_beat(port: Any) -> None:
    if not port.started:
        port.started, port.lag = 1, 0
    if port.lag > port.max_lag:
        port.max_lag = port.lag
        if port.lag >= port.lag_limit:
            port.overrun_at = min(port.overrun_at, port.edge)
    port.beat_left = port.beat_words
    port.lag -= port.beat_cost
    skip_edges(port, 1)
    if port.stall_every:
        port.stall_in -= 1
        if port.stall_in == 0:
            port.stall_in = port.stall_every
            skip_edges(port, port.stall_edges)
    if port.lag < 0:
        port.waits += 1
        skip_edges(port, -(port.lag // port.edge_gain))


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
            end_beat(port)
        if port.left == 0:
            finish(s, index, cycle)
            return


@inline
def portion(share: Any, step: int) -> Any:
    """Words of one step. Inputs are read as early, and outputs written as late, as an even spread allows."""
    lead = 0 if share.output else share.steps - 1
    return ((step + 1) * share.words + lead) // share.steps - (step * share.words + lead) // share.steps


@inline
def run_call(s: Any, index: int, port: Any) -> None:
    """Each step of a kernel's call reads its streams, computes, then writes its streams."""
    steps = port.end >> 1
    while port.cursor < port.end:
        step, writing = port.cursor >> 1, port.cursor & 1
        cycle = port.ready
        for number in range(port.first_share, port.end_share):
            share = s.shares[number]
            words = portion(share, step) if share.output == writing else 0
            if words:
                link = s.links[share.link]
                cycle = max(cycle, room(s, port, link, words) if writing else arrival(s, port, link, words))
        if cycle == NEVER:
            return
        for number in range(port.first_share, port.end_share):
            share = s.shares[number]
            words = portion(share, step) if share.output == writing else 0
            if words:
                if writing:
                    put(s, s.links[share.link], words, cycle << 5, 5)  # 32 slots a cycle hold a whole beat
                else:
                    take(s, s.links[share.link], words, cycle)
        if writing:
            port.ready = cycle + 1
        else:
            port.ready = cycle + (step + 1) * port.duration // steps - step * port.duration // steps - 1
        port.cursor += 1
    finish(s, index, port.ready)
