"""Streams: words go in with the cycle of their arrival, and a blocked port is woken by its peer."""

from typing import Any

from aiesim.engine.counts import NEVER
from aiesim.engine.stepper.jit import inline
from aiesim.engine.stepper.records import BLOCKED, WOKEN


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
