"""Memory-tile channels, cycle by cycle.

They are gone through in one fixed order. The processor then predicts which are due, and works on several at once.
"""

from typing import Any

from numba import uint64

from aiesim.engine.counts import NEVER
from aiesim.engine.stepper.arbiters import ask, wins
from aiesim.engine.stepper.channels import take_grant
from aiesim.engine.stepper.jit import inline
from aiesim.engine.stepper.records import SEATS


@inline
def _cross_borders(s: Any, cycle: int) -> None:
    """Requests for a neighbour's bank first compete for their tile's interface to it, which has a seat there."""
    for index in range(len(s.dues)):
        port = s.ports[index]
        seat = s.arbiters[port.arbiter].beyond
        if s.dues[index] == cycle and seat and wins(s, index, port, cycle):
            s.seats[seat] = index
            ask(s, port, s.accesses[port.cursor].bank, seat % SEATS)


@inline
def _soonest(s: Any) -> Any:
    cycle = NEVER
    for index in range(uint64(len(s.dues))):
        cycle = min(cycle, s.dues[index])
    return cycle


@inline
def run_banks(s: Any, end: int) -> None:
    """Until that cycle, or until another port has something to do."""
    shared = s.shared[0]
    cycle, shift = shared.next_access, shared.shift
    while cycle < end and not shared.woken:
        if shared.spills:
            _cross_borders(s, cycle)
        idle = True
        for index in range(uint64(len(s.dues))):
            if s.dues[index] == cycle:
                idle = False
                if wins(s, index, s.ports[index], cycle):
                    take_grant(s, index, cycle, shift)
        cycle = _soonest(s) if idle else cycle + 1
    shared.next_access = cycle
