"""The compiled datapath: when each word moves. docs/timing.md states the rules that it follows.

Memory-tile channels go cycle by cycle, because they meet at the banks. The times of every other port follow from its
links alone, so it runs as far ahead as its links allow. All of it is one file because Numba's cache watches one file.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from numba import njit, uint64

from aiesim.engine.records import (
    BLOCKED,
    CORE,
    DUE,
    IDLE,
    MM2S,
    NEVER,
    NO_BANK,
    PORT_BITS,
    RANKS,
    RECEIVER,
    S2MM,
    SENDER,
    WOKEN,
    State,
)

# Nothing here allocates, and reference counts on every call would cost more than the work.
_Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]
_jit: Callable[..., _Decorator] = partial(njit, _nrt=False, error_model="numpy", no_cfunc_wrapper=True)
inline = _jit(forceinline=True, no_cpython_wrapper=True)


@inline
def wake(s: Any, index: int) -> None:
    if s.ports[index].state == BLOCKED:
        s.ports[index].state = WOKEN
        s.woken[s.shared[0].woken] = index
        s.shared[0].woken += 1


@inline
def wake_producer(s: Any, link: Any) -> None:
    link.producer_needs = link.producer_wakes = NEVER
    wake(s, link.producer)


@inline
def wake_consumer(s: Any, link: Any) -> None:
    link.consumer_needs = link.consumer_wakes = NEVER
    wake(s, link.consumer)


@inline
def patience(s: Any, port: Any, words: int) -> Any:
    """The words that a blocked port may sleep for: a lazy one until it can finish, or its peer needs it."""
    return port.left if port.lazy and not s.shared[0].eager else words


@inline
def arrival(s: Any, port: Any, link: Any, words: int) -> Any:
    """The cycle from which the next words are all there, or NEVER while they are not yet sent."""
    need = link.taken + words
    if need <= link.sent:
        return s.ring[link.ring + ((need - 1) & link.mask)]
    link.consumer_needs = need
    link.consumer_wakes = link.taken + patience(s, port, words)
    if link.taken >= link.producer_needs:
        wake_producer(s, link)
    return NEVER


@inline
def room(s: Any, port: Any, link: Any, words: int) -> Any:
    """The cycle from which the link has room for more words, or NEVER while that is not yet known."""
    need = link.sent + words - link.capacity
    if need <= link.taken:
        return s.ring[link.ring + ((need - 1) & link.mask)]
    link.producer_needs = need
    link.producer_wakes = need - words + patience(s, port, words)
    if link.sent >= link.consumer_needs:
        wake_consumer(s, link)
    return NEVER


@inline
def put(s: Any, link: Any, words: int, slot: int, shift: int) -> None:
    ring, mask, latency, word = link.ring, link.mask, link.latency, link.sent
    link.sent = sent = word + words
    wakes = sent >= link.consumer_wakes
    s.ring[ring + (word & mask)] = (slot >> shift) + latency
    for more in range(1, words & 31):  # the mask tells LLVM that the loop is too short to vectorise
        s.ring[ring + ((word + more) & mask)] = ((slot + more) >> shift) + latency
    if wakes:
        wake_consumer(s, link)


@inline
def take(s: Any, link: Any, words: int, cycle: int) -> None:
    ring, mask, word = link.ring, link.mask, link.taken
    link.taken = taken = word + words
    wakes = taken >= link.producer_wakes
    s.ring[ring + (word & mask)] = cycle + 1
    for more in range(1, words & 31):
        s.ring[ring + ((word + more) & mask)] = cycle + 1
    if wakes:
        wake_producer(s, link)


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
                    put(s, s.links[share.link], words, cycle << 32, 32)  # all in one cycle
                else:
                    take(s, s.links[share.link], words, cycle)
        if writing:
            port.ready = cycle + 1
        else:
            port.ready = cycle + (step + 1) * port.duration // steps - step * port.duration // steps - 1
        port.cursor += 1
    finish(s, index, port.ready)


@inline
def schedule(s: Any, index: int, port: Any) -> None:
    """Lists a memory-tile channel for the cycle of its next access."""
    shared = s.shared[0]
    port.due = plan_access(s, port)
    if port.due == NEVER:
        port.state = BLOCKED
        return
    port.state = DUE
    shared.soonest = min(shared.soonest, port.due)
    if not port.listed:
        port.listed = 1
        s.listed[shared.listed] = index
        shared.listed += 1


@inline
def run_woken(s: Any) -> None:
    shared = s.shared[0]
    while shared.woken:
        shared.woken -= 1
        index = s.woken[shared.woken]
        port = s.ports[index]
        if port.state != WOKEN:  # it woke itself, through a link to itself, and has finished since
            continue
        port.state = BLOCKED
        if port.banked:
            schedule(s, index, port)
        elif port.kind == CORE:
            run_call(s, index, port)
        elif port.kind in (SENDER, RECEIVER):
            run_clocked(s, index, port)
        else:
            cycle = plan_access(s, port)
            while cycle != NEVER and access(s, index, port, cycle):
                cycle = plan_access(s, port)


@inline
def claim(s: Any, arbiter: Any, index: int, rank: int) -> None:
    """The highest bid wins: one of this round, and then the first in turn after the last winner."""
    turn = (arbiter.last - rank) & (RANKS - 1)
    arbiter.bid = max(arbiter.bid, ((s.shared[0].round * RANKS + turn) << PORT_BITS) + index)


@inline
def winner(arbiter: Any) -> Any:
    return arbiter.bid & ((1 << PORT_BITS) - 1)


@inline
def gather(s: Any, cycle: int) -> Any:
    """Collects this cycle's requests, and drops from the list the channels that have none coming."""
    shared = s.shared[0]
    requests = listed = uint64(0)
    soonest = NEVER
    for place in range(shared.listed):
        index = s.listed[place]
        due = s.ports[index].due
        s.requests[requests] = s.listed[listed] = index
        s.ports[index].listed = due != NEVER
        requests += uint64(due == cycle)
        listed += uint64(due != NEVER)
        soonest = min(soonest, NEVER if due == cycle else due)
    shared.listed, shared.soonest = listed, soonest
    shared.round += 1
    return requests


@inline
def lose(s: Any, index: int, to: int, cycle: int) -> None:
    port = s.ports[index]
    s.arbiters[port.bank].conflicts += 1
    s.collisions[index, s.ports[to].tag] += 1
    port.lost += 1
    port.due = s.shared[0].soonest = cycle + 1


@inline
def cross_borders(s: Any, requests: int, cycle: int) -> Any:
    """Requests for a neighbour's bank first compete for their tile's interface to it. Returns how many are left."""
    left = uint64(0)
    for granting in range(2):
        for place in range(requests):
            index = s.requests[place]
            port = s.ports[index]
            eastward = port.bank >= port.first_bank + s.shared[0].banks
            port.bank_rank = port.rank
            if port.bank != NO_BANK and (eastward or port.bank < port.first_bank):
                gate = s.arbiters[port.gate + eastward]
                if not granting:
                    claim(s, gate, index, port.rank)
                elif winner(gate) != index:
                    lose(s, index, winner(gate), cycle)
                    continue
                else:
                    gate.last, port.bank_rank = port.rank, RANKS - 4 + 2 * (port.kind == S2MM) + eastward
            s.requests[left if granting else uint64(place)] = index
            left += uint64(granting)
    return left


@inline
def arbitrate(s: Any, cycle: int) -> None:
    requests = gather(s, cycle)
    if s.shared[0].spills:
        requests = cross_borders(s, requests, cycle)
    for place in range(requests):
        port = s.ports[s.requests[place]]
        if port.bank != NO_BANK:
            claim(s, s.arbiters[port.bank], s.requests[place], port.bank_rank)
    for place in range(requests):
        index = s.requests[place]
        port = s.ports[index]
        if port.bank != NO_BANK:
            arbiter = s.arbiters[port.bank]
            if winner(arbiter) != index:
                lose(s, index, winner(arbiter), cycle)
                continue
            arbiter.last = port.bank_rank
        if access(s, index, port, cycle):
            schedule(s, index, port)
        else:
            port.due = NEVER


@inline
def start(s: Any, job: Any) -> None:
    port = s.ports[job.port]
    port.ready, port.state = job.start, BLOCKED
    port.watched, port.began, port.log = 1, NEVER, port.log_start
    if port.kind == CORE:
        steps = s.shares[job.first].steps
        port.first_share, port.end_share, port.duration = job.first, job.stop, max(job.amount, steps)
        port.cursor, port.end = 0, 2 * steps
    else:
        port.cursor, port.end, port.left = job.first, job.stop, job.amount
        if port.kind in (SENDER, RECEIVER) and job.stop:
            skip_edges(port, job.stop)  # a clocked job has no accesses, and `end` is the pause before it
    wake(s, job.port)


@_jit(cache=True)
def advance(s: State, jobs: int, horizon: int, settle: bool) -> Any:
    """Starts the posted jobs, and runs until `horizon` or the end of a job. Returns how many jobs ended.

    With `settle`, lazy ports catch up as well, so that the state can be read.
    """
    shared = s.shared[0]
    shared.done, shared.horizon, shared.eager = 0, horizon, settle
    for number in range(jobs):
        start(s, s.jobs[number])
    for index in range(len(s.ports) if settle else 0):
        wake(s, index)
    while True:
        run_woken(s)
        cycle = shared.soonest
        if cycle >= shared.horizon:
            return shared.done
        arbitrate(s, cycle)
