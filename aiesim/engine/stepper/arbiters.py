"""The round robins of the banks, and of the interfaces to a neighbour's banks."""

from typing import Any

from numba import uint64
from numba.cpython.unsafe.numbers import trailing_zeros

from aiesim.engine.stepper.jit import inline
from aiesim.engine.stepper.records import SEATS

# A set of seats holds each twice, so that one shift turns it to begin at any seat.
_SEAT = 1 | 1 << SEATS


@inline
def ask(s: Any, port: Any, arbiter: int, seat: int) -> None:
    port.arbiter, port.seat = arbiter, seat
    s.arbiters[arbiter].wanted |= _SEAT << seat


@inline
def ask_for_access(s: Any, index: int, port: Any, cycle: int) -> None:
    s.dues[index] = cycle
    ask(s, port, s.accesses[port.cursor].arbiter, port.own_seat)


@inline
def wins(s: Any, index: int, port: Any, cycle: int) -> Any:
    """Of those that ask in this cycle, the first after the last winner does. The others ask again in the next."""
    arbiter = s.arbiters[port.arbiter]
    first, wanted = arbiter.last + 1, arbiter.wanted
    arbiter.wanted = wanted ^ _SEAT << port.seat
    if arbiter.granted_in == cycle:
        _lose(s, index, port, s.seats[arbiter.seats + arbiter.last], cycle)
        return False
    before = wanted >> first & (1 << ((port.seat - first) & (SEATS - 1))) - 1
    while before:
        seat: Any = first + trailing_zeros(before)  # type: ignore[call-arg]
        rival = s.seats[uint64(arbiter.seats + (seat & (SEATS - 1)))]
        if s.dues[rival] == cycle:
            _lose(s, index, port, rival, cycle)
            return False
        before &= before - 1
    arbiter.last, arbiter.granted_in = port.seat, cycle
    return True


@inline
def _lose(s: Any, index: int, port: Any, winner: int, cycle: int) -> None:
    s.arbiters[s.accesses[port.cursor].bank].conflicts += 1
    s.collisions[index, s.ports[winner].tag] += 1
    port.lost += 1
    ask_for_access(s, index, port, cycle + 1)
