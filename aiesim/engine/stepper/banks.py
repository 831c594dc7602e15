"""Memory-tile channels, cycle by cycle: requests are gathered, and then each bank grants one."""

from typing import Any

from numba import uint64

from aiesim.engine.counts import NEVER
from aiesim.engine.stepper.external import serve_bursts
from aiesim.engine.stepper.jit import inline
from aiesim.engine.stepper.ports import access, list_for, plan_access
from aiesim.engine.stepper.records import BLOCKED, NO_BANK, PORT_BITS, RANKS, S2MM


@inline
def schedule(s: Any, index: int, port: Any) -> None:
    """Lists a memory-tile channel for the cycle of its next access."""
    cycle = plan_access(s, port)
    if cycle == NEVER:
        port.due, port.state = NEVER, BLOCKED
    else:
        list_for(s, index, port, cycle)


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
    if s.shared[0].burst_words:
        requests = serve_bursts(s, requests, cycle)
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
