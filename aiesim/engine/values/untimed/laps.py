"""Runs actors that are tied to each other, and passes over the laps that only repeat the one before."""

import math
from fractions import Fraction
from typing import NamedTuple

from aiesim.engine.values.untimed.actors import Receiver, Sender, Shared, Untimed, UntimedChannel
from aiesim.engine.values.untimed.arbiters import UntimedArbiter
from aiesim.engine.values.untimed.cores import UntimedCore
from aiesim.engine.values.untimed.lap_lengths import MOST_EVENTS, channel_lap, core_lap, endless_loop
from aiesim.engine.values.untimed.monitor import Lap, LapMonitor, LapRecorder
from aiesim.machine.packets import Packet

_FEWEST_LAPS = 2  # that are worth taking at once


def _lap_share(actors: list[Untimed]) -> Fraction | None:
    """The fewest iterations after which all stand as they stood."""
    shares = []
    for actor in actors:
        own = core_lap(actor.core) if isinstance(actor, UntimedCore) else None
        if isinstance(actor, UntimedChannel):
            own = channel_lap(actor.channel)
        elif isinstance(actor, UntimedArbiter) and len(actors) == 1:
            own = actor.in_iteration
        if not (own and actor.in_iteration):
            return None
        shares.append(Fraction(own, actor.in_iteration))
    share = Fraction(math.lcm(*(s.numerator for s in shares)), math.gcd(*(s.denominator for s in shares)))
    return share if share * sum(actor.in_iteration for actor in actors) <= MOST_EVENTS else None


class _Standing(NamedTuple):
    """Of the streams, at one moment."""

    words: dict[Receiver, int]
    packets: dict[Receiver, list[Packet]]
    sent: dict[Sender, int]


def _standing(shared: Shared) -> _Standing:
    return _Standing(
        {end: end.words for end in shared.ends},
        {end: list(end.packets) for end in shared.ends if end.packets is not None},
        {sender: sender.sent for sender in shared.senders.values()},
    )


class _Traffic:
    """What a lap has done to the streams, which stood like this before it."""

    def __init__(self, before: _Standing) -> None:
        self._words = {end: end.words - words for end, words in before.words.items() if end.words != words}
        self._sent = {sender: sender.sent - words for sender, words in before.sent.items() if sender.sent != words}
        self._taken = {end: len(old) - len(end.packets or ()) for end, old in before.packets.items()}
        self._announced = {end: list(end.packets or ())[len(old) :] for end, old in before.packets.items()}

    def laps_allowed(self) -> list[float]:
        by_inputs = [end.words // -words for end, words in self._words.items() if words < 0]
        return [*by_inputs, *(sender.left / words for sender, words in self._sent.items())]

    def repeat(self, times: int) -> None:
        for end, words in self._words.items():
            end.words += times * words
        for sender, words in self._sent.items():
            sender.sent, sender.left = sender.sent + times * words, sender.left - times * words
        for end, announced in self._announced.items():
            assert end.packets is not None
            end.packets.extend(announced * times)
            for _ in range(times * self._taken[end]):
                end.packets.popleft()


class _Learned(NamedTuple):
    lap: Lap
    traffic: _Traffic
    lags: list[int]  # behind the lap's end: a core with a window cannot keep up with its DMA
    at_once: int


class TiedActors:
    def __init__(self, actors: list[Untimed], shared: Shared, may_repeat: bool) -> None:
        self.actors, self.shared = actors, shared
        self.share = share = _lap_share(actors) if may_repeat else None
        self._counts = [int(share * actor.in_iteration) for actor in actors] if share else []  # in a lap
        self._learned: _Learned | None = None

    def advance(self) -> None:
        """Goes on as far as the actors' limits and their streams allow."""
        if self._counts and self._laps_allowed() >= _FEWEST_LAPS:
            self._repeat()
        self._run()

    def _run(self) -> None:
        shared, before = self.shared, -1
        while before != shared.progress:
            before = shared.progress
            for actor in self.actors:
                next(actor.running, None)

    def _run_to(self, laps: int) -> list[int] | None:
        """Lets no actor go beyond so many laps, and returns their lags."""
        limits = [actor.limit for actor in self.actors]
        for actor, count in zip(self.actors, self._counts, strict=True):
            actor.limit = min(actor.limit, laps * count)
        self._run()
        for actor, limit in zip(self.actors, limits, strict=True):
            actor.limit = limit
        return self._behind(laps)

    def _behind(self, laps: int) -> list[int] | None:
        """How far each is from the end of so many laps. None if one is in the middle of a step."""
        lags = [laps * count - actor.done for actor, count in zip(self.actors, self._counts, strict=True)]
        return None if any(actor.within_step for actor in self.actors) else lags

    def _laps_allowed(self) -> int:
        """By the limits, and once a lap is known, by the streams."""
        allowed = [(actor.limit - actor.done) / count for actor, count in zip(self.actors, self._counts, strict=True)]
        return max(0, int(min(allowed + (self._learned.traffic.laps_allowed() if self._learned else []))))

    def _repeat(self) -> None:
        monitor = self.shared.monitor
        assert isinstance(monitor, LapMonitor)
        pairs = list(zip(self.actors, self._counts, strict=True))
        laps = max(actor.done // count for actor, count in pairs)
        if (learned := self._learned) is None:
            self._learned = learned = self._learn(monitor, laps + 1)
        elif self._behind(laps) != learned.lags and self._run_to(laps + 1) != learned.lags:
            return
        while learned and (times := min(self._laps_allowed(), learned.at_once)):
            if not monitor.repeated(learned.lap, times):
                self._counts = []
                return
            for actor, count in pairs:
                actor.done += times * count
            learned.traffic.repeat(times)
            self.shared.progress += 1

    def _learn(self, monitor: LapMonitor, laps: int) -> _Learned | None:
        """Ends so many laps, and runs one more. If that leaves everything as it was, the next laps must be the same."""
        cores = (actor for actor in self.actors if isinstance(actor, UntimedCore))
        if (lags := self._run_to(laps)) is None or any(each.done < endless_loop(each.core)[0] for each in cores):
            return None
        shared, locks, before = self.shared, dict(self.shared.locks), _standing(self.shared)
        shared.monitor = recorder = LapRecorder(monitor)
        alike = self._run_to(laps + 1) == lags
        shared.monitor = monitor
        if not alike:
            return None
        lap = recorder.lap
        at_once = monitor.laps_at_once(lap) if shared.locks == locks and not lap.in_parts else 0
        if at_once < _FEWEST_LAPS:
            self._counts = []
            return None
        return _Learned(lap, _Traffic(before), lags, at_once)
