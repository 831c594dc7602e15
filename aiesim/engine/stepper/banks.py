"""Memory-tile channels, cycle by cycle: they claim their banks, and then those that have kept one make their accesses.

They are gone through in one fixed order. The processor then predicts which are due, and works on several at once.
"""

from typing import Any

from numba import uint64

from aiesim.engine.counts import NEVER
from aiesim.engine.stepper.channels import take_grant
from aiesim.engine.stepper.jit import inline
from aiesim.engine.stepper.records import REQUESTERS

_LOST = -1  # in place of a due cycle, until the winner is known


@inline
def _claim(s: Any, arbiter: Any, index: int, requester: int, cycle: int) -> None:
    """Of two, the one that comes first after the last winner keeps it. The other asks again in the next cycle."""
    if arbiter.claimed_in != cycle:
        arbiter.claimed_in, arbiter.before = cycle, arbiter.last
        arbiter.port, arbiter.last = index, requester
    elif (requester - arbiter.before - 1) % REQUESTERS < (arbiter.last - arbiter.before - 1) % REQUESTERS:
        s.dues[arbiter.port] = _LOST
        arbiter.port, arbiter.last = index, requester
    else:
        s.dues[index] = _LOST


@inline
def _lose(s: Any, index: int, cycle: int) -> None:
    port = s.ports[index]
    access = s.accesses[port.cursor]
    s.arbiters[access.bank].conflicts += 1
    s.collisions[index, s.ports[s.arbiters[port.arbiter].port].tag] += 1
    port.lost += 1
    s.dues[index], port.arbiter = cycle + 1, access.arbiter


@inline
def _cross_borders(s: Any, cycle: int) -> None:
    """Those that have won their tile's interface to a neighbour claim the bank there, in the interface's name."""
    for index in range(uint64(len(s.dues))):
        port = s.ports[index]
        requester = s.arbiters[port.arbiter].beyond
        if s.dues[index] == cycle and requester:
            port.arbiter = s.accesses[port.cursor].bank
            _claim(s, s.arbiters[port.arbiter], index, requester, cycle)


@inline
def run_banks(s: Any, end: int) -> None:
    """Until that cycle, or until another port has something to do."""
    shared, channels = s.shared[0], uint64(len(s.dues))
    cycle, shift = shared.next_access, shared.shift
    while cycle < end and not shared.woken:
        for index in range(channels):
            if s.dues[index] == cycle:
                port = s.ports[index]
                _claim(s, s.arbiters[port.arbiter], index, port.requester, cycle)
        if shared.spills:
            _cross_borders(s, cycle)
        soonest = NEVER
        for index in range(channels):
            due = s.dues[index]
            if due > cycle:
                soonest = min(soonest, due)
            elif due == cycle:
                take_grant(s, index, cycle, shift)
                soonest = min(soonest, s.dues[index])
            else:
                _lose(s, index, cycle)
                soonest = cycle + 1
        cycle = soonest
    shared.next_access = cycle
