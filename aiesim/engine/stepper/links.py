"""Streams: words go in with the cycle of their arrival, and a blocked port is woken by its peer.

A port that makes many moves in a row counts its words itself, and tells the link only at the end.
"""

from typing import Any, NamedTuple

from numba import uint64

from aiesim.engine.counts import NEVER
from aiesim.engine.stepper.jit import inline
from aiesim.engine.stepper.records import BLOCKED, WOKEN


class Ring(NamedTuple):
    """What is fixed of a link. As a value, it stays in the processor's registers."""

    start: int
    mask: int
    latency: int
    capacity: int


@inline
def ring_of(link: Any) -> Ring:
    return Ring(link.ring, link.mask, link.latency, link.capacity)


@inline
def place(ring: Ring, word: int) -> Any:
    return uint64(ring.start + (word & ring.mask))


@inline
def stamp_sent(s: Any, ring: Ring, word: int, words: int, slot: int, shift: int) -> None:
    s.ring[place(ring, word)] = (slot >> shift) + ring.latency
    for more in range(1, words & 31):  # the mask tells LLVM that the loop is too short to vectorise
        s.ring[place(ring, word + more)] = ((slot + more) >> shift) + ring.latency


@inline
def stamp_taken(s: Any, ring: Ring, word: int, words: int, cycle: int) -> None:
    s.ring[place(ring, word)] = cycle + 1
    for more in range(1, words & 31):
        s.ring[place(ring, word + more)] = cycle + 1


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
def note_sent(s: Any, link: Any, sent: int) -> None:
    link.sent = sent
    if sent >= link.consumer_wakes:
        wake_consumer(s, link)


@inline
def note_taken(s: Any, link: Any, taken: int) -> None:
    link.taken = taken
    if taken >= link.producer_wakes:
        wake_producer(s, link)


@inline
def patience(s: Any, port: Any, words: int) -> Any:
    """The words that a blocked port may sleep for: a lazy one until it can finish, or its peer needs it."""
    return port.left if port.lazy and not s.shared[0].eager else words


@inline
def await_words(s: Any, port: Any, link: Any, words: int) -> None:
    link.consumer_needs = link.taken + words
    link.consumer_wakes = link.taken + patience(s, port, words)
    if link.taken >= link.producer_needs:
        wake_producer(s, link)


@inline
def await_room(s: Any, port: Any, link: Any, words: int) -> None:
    link.producer_needs = link.sent + words - link.capacity
    link.producer_wakes = link.sent + patience(s, port, words) - link.capacity
    if link.sent >= link.consumer_needs:
        wake_consumer(s, link)


@inline
def arrival(s: Any, port: Any, link: Any, words: int) -> Any:
    """The cycle from which the next words are all there, or NEVER while they are not yet sent."""
    if link.taken + words <= link.sent:
        return s.ring[place(ring_of(link), link.taken + words - 1)]
    await_words(s, port, link, words)
    return NEVER


@inline
def room(s: Any, port: Any, link: Any, words: int) -> Any:
    """The cycle from which the link has room for more words, or NEVER while that is not yet known."""
    need = link.sent + words - link.capacity
    if need <= link.taken:
        return s.ring[place(ring_of(link), need - 1)]
    await_room(s, port, link, words)
    return NEVER


@inline
def put(s: Any, link: Any, words: int, slot: int, shift: int) -> None:
    stamp_sent(s, ring_of(link), link.sent, words, slot, shift)
    note_sent(s, link, link.sent + words)


@inline
def take(s: Any, link: Any, words: int, cycle: int) -> None:
    stamp_taken(s, ring_of(link), link.taken, words, cycle)
    note_taken(s, link, link.taken + words)
