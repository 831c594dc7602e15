"""Memory-tile channels, cycle by cycle: requests are gathered, and then each bank grants one."""

from typing import Any

from numba import int64, uint64

from aiesim.engine.counts import NEVER
from aiesim.engine.stepper.channels import run_mm2s, run_s2mm
from aiesim.engine.stepper.external import serve_bursts
from aiesim.engine.stepper.jit import inline
from aiesim.engine.stepper.masks import bit, pop
from aiesim.engine.stepper.records import NO_BANK, PORT_BITS, RANKS, S2MM


@inline
def claim(s: Any, arbiter: Any, index: int, rank: int) -> None:
    """The highest bid wins: one of this round, and then the first in turn after the last winner."""
    turn = (arbiter.last - rank) & (RANKS - 1)
    arbiter.bid = max(arbiter.bid, ((s.shared[0].round * RANKS + turn) << PORT_BITS) + index)


@inline
def winner(arbiter: Any) -> Any:
    return arbiter.bid & ((1 << PORT_BITS) - 1)


@inline
def gather(s: Any, cycle: int, words: int) -> None:
    """Collects this cycle's requests. It does not branch on them, since no such branch could be predicted."""
    shared, later = s.shared[0], uint64(NEVER - cycle - 1)
    for word in range(words):
        requests = uint64(0)
        for place in range(shared.contenders & 63 if word == words - 1 else 64):
            due = s.dues[uint64(word << 6 | place)]
            requests |= uint64(due == cycle) << uint64(place)
            later = min(later, uint64(due - cycle - 1))  # one that is due now wraps round, and drops out
        s.requests[word] = requests
    shared.soonest = cycle + 1 + int64(later)
    shared.round += 1


@inline
def lose(s: Any, index: int, arbiter: Any, cycle: int) -> None:
    port = s.ports[index]
    s.arbiters[port.bank].conflicts += 1
    s.collisions[index, s.ports[winner(arbiter)].tag] += 1
    port.lost += 1
    s.dues[index] = s.shared[0].soonest = cycle + 1


@inline
def cross_borders(s: Any, cycle: int, words: int) -> None:
    """Requests for a neighbour's bank first compete for their tile's interface to it."""
    for granting in range(2):
        for word in range(words):
            left = s.requests[word]
            while left:
                index, left = pop(word, left)
                port = s.ports[index]
                eastward = port.bank >= port.first_bank + s.shared[0].banks
                port.bank_rank = port.rank
                if port.bank != NO_BANK and (eastward or port.bank < port.first_bank):
                    gate = s.arbiters[port.gate + eastward]
                    if not granting:
                        claim(s, gate, index, port.rank)
                    elif winner(gate) != index:
                        lose(s, index, gate, cycle)
                        s.requests[word] ^= bit(index)
                    else:
                        gate.last, port.bank_rank = port.rank, RANKS - 4 + 2 * (port.kind == S2MM) + eastward


@inline
def arbitrate(s: Any, cycle: int, words: int) -> None:
    """`words` is the length of the set of requests."""
    gather(s, cycle, words)
    if s.shared[0].burst_words:
        serve_bursts(s, cycle, words)
    if s.shared[0].spills:
        cross_borders(s, cycle, words)
    for word in range(words):
        left = s.requests[word]
        while left:
            index, left = pop(word, left)
            port = s.ports[index]
            if port.bank != NO_BANK:
                claim(s, s.arbiters[port.bank], index, port.bank_rank)
    for word in range(words):
        left = s.requests[word]
        while left:
            index, left = pop(word, left)
            port = s.ports[index]
            if port.bank != NO_BANK:
                arbiter = s.arbiters[port.bank]
                if winner(arbiter) != index:
                    lose(s, index, arbiter, cycle)
                    continue
                arbiter.last = port.bank_rank
            # The mask tells LLVM that the cycle is not negative.
            if port.kind == S2MM:
                run_s2mm(s, index, port, True, cycle & (NEVER - 1))
            else:
                run_mm2s(s, index, port, True, cycle & (NEVER - 1))
