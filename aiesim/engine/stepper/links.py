"""Streams: each end waits for the other, the producer for room and the consumer for words, by one and the same rule.

A port that makes many moves in a row counts its words itself, and tells its end only when it stops.
"""

from typing import Any, NamedTuple

from numba import uint64

from aiesim.engine.counts import NEVER
from aiesim.engine.stepper.jit import inline
from aiesim.engine.stepper.records import BLOCKED, WOKEN


class Ring(NamedTuple):
    """What is fixed of an end. As a value, it stays in the processor's registers."""

    start: int
    mask: int
    lead: int
    latency: int


@inline
def ring_of(end: Any) -> Ring:
    return Ring(end.ring, end.mask, end.lead, end.latency)


@inline
def peer_of(s: Any, number: int) -> Any:
    return s.ends[uint64(number) ^ uint64(1)]


@inline
def _place(ring: Ring, word: int) -> Any:
    return uint64(ring.start + (word & ring.mask))


@inline
def open_from(s: Any, ring: Ring, count: int) -> Any:
    """The cycle from which this end may have moved so many words."""
    return s.ring[_place(ring, count - 1 - ring.lead)]


@inline
def stamp(s: Any, ring: Ring, word: int, words: int, slot: int, step: int, shift: int) -> None:
    """Tells the other end when it can use these words' places. They move from `slot` on, `step` slots apart."""
    slot += ring.latency << shift
    s.ring[_place(ring, word)] = slot >> shift
    # Written out up to a bank word, since LLVM would prepare a loop for far more words than it ever gets.
    if words > 1:
        s.ring[_place(ring, word + 1)] = (slot + step) >> shift
    if words > 2:
        s.ring[_place(ring, word + 2)] = (slot + 2 * step) >> shift
    if words > 3:
        s.ring[_place(ring, word + 3)] = (slot + 3 * step) >> shift
    for more in range(4, words):
        s.ring[_place(ring, word + more)] = (slot + more * step) >> shift


@inline
def wake(s: Any, index: int) -> None:
    if s.ports[index].state == BLOCKED:
        s.ports[index].state = WOKEN
        s.woken[s.shared[0].woken] = index
        s.shared[0].woken += 1


@inline
def _wake_peer(s: Any, number: int) -> None:
    end = s.ends[number]
    end.peer_needs = end.peer_wakes = NEVER
    wake(s, peer_of(s, number).port)


@inline
def note_count(s: Any, number: int, count: int) -> None:
    s.ends[number].count = count
    if count >= s.ends[number].peer_wakes:
        _wake_peer(s, number)


@inline
def await_peer(s: Any, port: Any, number: int, words: int) -> None:
    """A lazy port sleeps on until it can finish, or until its peer is about to need it."""
    end, peer = s.ends[number], peer_of(s, number)
    patience = 0 if s.shared[0].eager else min(port.left, port.patience)
    peer.peer_needs = end.count + words - end.lead
    peer.peer_wakes = end.count + max(words, patience) - end.lead
    if end.count >= end.peer_needs:
        _wake_peer(s, number)


@inline
def possible(s: Any, port: Any, number: int, words: int) -> Any:
    """The cycle from which more words can move, or NEVER while that is not yet known."""
    end = s.ends[number]
    if end.count + words <= peer_of(s, number).count + end.lead:
        return open_from(s, ring_of(end), end.count + words)
    await_peer(s, port, number, words)
    return NEVER


@inline
def move(s: Any, number: int, words: int, slot: int, step: int, shift: int) -> None:
    end = s.ends[number]
    stamp(s, ring_of(end), end.count, words, slot, step, shift)
    note_count(s, number, end.count + words)
