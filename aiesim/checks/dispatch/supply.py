"""Which releases an acquire must follow, and which sent words a transfer must.

A clock holds, for every actor, how far that actor must have come. Counts are first matched in the order in which they
were given. With one giver and one taker that is the only way. With several, the matching is checked afterwards.
"""

from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

VectorClock = NDArray[np.int64]
Needs = list[dict[int, int]]  # for each take: the counts that it must have had of each giver, from the start


class Gift(NamedTuple):
    """A release, or some words of a stream."""

    giver: int
    amount: int
    clock: VectorClock  # once it was all given
    gradual: bool = False  # its giver's own time moved on with each count

    def after(self, count: int) -> VectorClock:
        """The clock once so many of its counts were given."""
        if not self.gradual or count == self.amount:
            return self.clock
        clock = self.clock.copy()
        clock[self.giver] -= self.amount - count
        return clock


class Part(NamedTuple):
    """Counts `start` up to `stop` of a gift."""

    gift: Gift
    start: int
    stop: int


class Take(NamedTuple):
    taker: int
    time: int  # the taker's own
    total: int  # taken by all, with this
    asked: VectorClock
    last: Gift | None  # that it drew on; None if the initial value was enough


@dataclass(eq=False)
class Supply:
    """A lock, or the streams into one channel."""

    initial: int
    shared: bool  # it has several givers or several takers, so its history is kept
    needs: Needs | None = None  # as an earlier run has shown them
    unused: deque[Gift] = field(default_factory=deque)
    gifts: dict[int, list[Gift]] = field(default_factory=lambda: defaultdict(list))
    sums: dict[int, list[int]] = field(default_factory=lambda: defaultdict(lambda: [0]))  # of each giver's first n
    takes: list[Take] = field(default_factory=list)
    followed: Needs = field(default_factory=list)
    taken: int = 0
    _used: int = 0  # of the first unused gift
    _drawn: dict[int, int] = field(default_factory=lambda: defaultdict(int))
    _last: Gift | None = None

    def give(self, gift: Gift) -> None:
        self.unused.append(gift)
        if self.shared:
            self.gifts[gift.giver].append(gift)
            self.sums[gift.giver].append(self.sums[gift.giver][-1] + gift.amount)

    def take(self, count: int) -> list[Part]:
        """In the order in which they were given."""
        left, parts = min(count, self.taken + count - self.initial), []
        self.taken += count
        while left > 0 and self.unused:
            gift = self.unused[0]
            parts.append(Part(gift, self._used, stop := min(gift.amount, self._used + left)))
            left -= stop - self._used
            self._used = stop % gift.amount
            if not self._used:
                self.unused.popleft()
        return parts

    def must_follow(self, parts: list[Part], taker: int, time: int, asked: VectorClock) -> Iterator[VectorClock]:
        """Notes a take of a shared supply, and gives the clocks of what it cannot do without."""
        for part in parts:
            self._drawn[part.gift.giver] += part.stop - part.start
            self._last = part.gift
        self.takes.append(Take(taker, time, self.taken, asked, self._last))
        self.followed.append(self.needs[len(self.followed)] if self.needs else dict(self._drawn))
        for giver, count in self.followed[-1].items():
            if count > 0:
                place = bisect_left(self.sums[giver], count) - 1
                yield self.gifts[giver][place].after(count - self.sums[giver][place])

    def least_needs(self) -> Needs:
        """What is left of each take's needs, where others could have stood in for a giver."""
        pairs = zip(self.takes, self.followed, strict=True)
        return [{giver: self._least(take, giver, count) for giver, count in needs.items()} for take, needs in pairs]

    def _least(self, take: Take, giver: int, count: int) -> int:
        gifts, sums = self.gifts[giver], self.sums[giver]

        def short(place: int) -> int:
            """What the take lacks if all others give all that they can without it, and without this gift."""
            time = gifts[place].clock[giver]
            others = (
                self.sums[other][
                    bisect_left(own, True, key=lambda g: g.clock[take.taker] >= take.time or g.clock[giver] >= time)
                ]
                for other, own in self.gifts.items()
                if other != giver
            )
            return take.total - self.initial - sum(others)

        needed = bisect_left(range(bisect_left(sums, count)), True, key=lambda place: short(place) <= sums[place])
        return min(count, sums[needed], short(needed - 1)) if needed else 0

    def rivals(self, waiting: list[tuple[int, VectorClock]]) -> tuple[int, int] | None:
        """Two takers, one of which could ask early enough to get what the other got.

        One that waits already is served at once. `waiting` holds the takers that never were, with their clocks.
        """
        latest: dict[int, Take] = {}
        earlier: dict[int, Take] = {}  # each taker's latest among those that an earlier gift had served
        endless = Gift(0, 0, np.zeros(0, np.int64))
        current = None
        for take in (*self.takes, *(Take(taker, 0, 0, asked, endless) for taker, asked in waiting)):
            if take.last is not current:
                earlier, current = dict(latest), take.last
            for other in (other for other in earlier.values() if other.taker != take.taker):
                given = other.last is None or take.asked[other.last.giver] >= other.last.clock[other.last.giver]
                if not given or take.asked[other.taker] < other.asked[other.taker]:
                    return take.taker, other.taker
            latest[take.taker] = take
        return None
