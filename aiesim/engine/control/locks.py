"""The hardware's counting locks. A process asks for one, and if it must wait, its alarm tells it of the grant."""

from collections import deque
from dataclasses import dataclass

import simpy
from simpy.events import URGENT

from aiesim.engine.control.alarms import Alarm, Events
from aiesim.engine.counts import NEVER, Counts, counts
from aiesim.machine.lock_users import LockUsers


@dataclass(slots=True, eq=False)
class PrivateLock:
    """A lock that one actor counts down and others only count up, so that nothing needs arbitration."""

    units: deque[int] = counts(Counts.NOT_BEFORE)  # from when each can be used, oldest first
    delay: int = counts(Counts.FIXED)  # from a release to its use
    wanted: int = 0
    alarm: Alarm | None = counts(Counts.SCRATCH, default=None)

    @property
    def value(self) -> int:
        return len(self.units)

    def ask(self, value: int, alarm: Alarm) -> int | None:
        """The cycle from which the taker can go on, if it is granted at once. If not, its alarm will give that."""
        if value == -1 and self.units:
            return self.units.popleft()
        if len(self.units) >= -value:
            return self._take(-value)
        self.wanted, self.alarm = -value, alarm
        return None

    def release(self, value: int, now: int) -> None:
        alarm = self.alarm
        if alarm is None and value == 1:
            self.units.append(now + self.delay)
        elif alarm is not None and value == self.wanted == 1:
            self.wanted, self.alarm = 0, None
            alarm.grant(now + self.delay)
        else:
            self.units.extend([now + self.delay] * value)
            if alarm is not None and len(self.units) >= self.wanted:
                usable, self.wanted, self.alarm = self._take(self.wanted), 0, None
                alarm.grant(usable)

    def _take(self, count: int) -> int:
        for _ in range(count - 1):
            self.units.popleft()
        return self.units.popleft()


@dataclass(slots=True, eq=False)
class BarrierLock:
    """One of a pair at which two sides take turns. Its value stays until every taker has seen it."""

    value: int
    usable: int = counts(Counts.NOT_BEFORE)  # after the latest release
    delay: int = counts(Counts.FIXED)
    wanted: int | None = None
    waiting: list[Alarm] = counts(Counts.SCRATCH, default_factory=list)

    def ask(self, value: int, alarm: Alarm) -> int | None:
        if value == self.value:
            return self.usable
        self.wanted = value
        self.waiting.append(alarm)
        return None

    def release(self, value: int, now: int) -> None:
        self.value += value
        if now + self.delay > self.usable:
            self.usable = now + self.delay
        if self.value == self.wanted:
            waiting, self.waiting, self.wanted = self.waiting, [], None
            for alarm in waiting:
                alarm.grant(self.usable)


@dataclass(slots=True, eq=False)
class SharedLock:
    """Any other lock. What is asked, released and set in one cycle is looked at as the next one begins."""

    value: int
    alarm: Alarm
    asked: list[int | None]  # by taker
    takers: dict[Alarm, int] = counts(Counts.FIXED)  # the place of each in the round robin
    delays: list[int] = counts(Counts.FIXED)  # by taker
    delay: int = counts(Counts.FIXED)  # the longest of them
    usable: int = counts(Counts.NOT_BEFORE)  # from when any taker could go on, after the latest release
    counting: int = 0  # of those that have asked, how many count it down
    last: int = -1  # to win the round robin
    setting: int | None = None
    grants: list[int] | None = counts(Counts.RECORD, default=None)
    alarms: list[Alarm] = counts(Counts.FIXED, default_factory=list)

    def ask(self, value: int, alarm: Alarm) -> int | None:
        self.asked[self.takers[alarm]] = value
        self.counting += value < 0
        self._call_arbiter(int(alarm.env.now))
        return None

    def release(self, value: int, now: int) -> None:
        self.value += value
        self.usable = now + self.delay
        self._call_arbiter(now)

    def set(self, value: int, now: int) -> None:
        self.setting = value
        self.release(0, now)

    def arbiter(self) -> Events:
        while True:
            now = yield self.alarm
            if self.setting is not None:
                self.value, self.setting = self.setting, None
            while self._is_awaited():
                self._grant(self.asked.index(self.value), now)
            if self.counting and (covered := self._covered()):
                self.last = next((taker for taker in covered if taker > self.last), covered[0])
                self.value += self.asked[self.last] or 0
                self.counting -= 1
                self._grant(self.last, now)
                if self.grants is not None:
                    self.grants.append(self.last)
                self._call_arbiter(now)

    def _grant(self, taker: int, now: int) -> None:
        self.asked[taker] = None
        self.alarms[taker].grant(max(now, self.usable - self.delay + self.delays[taker]))

    def _call_arbiter(self, now: int) -> None:
        if self.alarm.at == NEVER and (
            self._is_awaited() or (self.counting and self._covered()) or self.setting is not None
        ):
            self.alarm.until(now + 1, URGENT)

    def _is_awaited(self) -> bool:
        """Whether a taker waits for just this value."""
        return self.value in self.asked and self.value >= 0

    def _covered(self) -> list[int]:
        """The takers that could count it down."""
        return [taker for taker, value in enumerate(self.asked) if value is not None and -self.value <= value < 0]


LiveLock = PrivateLock | BarrierLock | SharedLock


def live_lock(
    env: simpy.Environment, initial: int, users: LockUsers, takers: dict[Alarm, int], barrier: bool
) -> LiveLock:
    """`takers` has the alarm of each, with the cycles from a release until it can go on."""
    delays = list(takers.values())
    delay = max(delays, default=0)
    if barrier:
        return BarrierLock(initial, delay, delay)
    if users.counts_up and len(delays) <= 1:
        return PrivateLock(deque([delay] * initial), delay)
    places = {alarm: place for place, alarm in enumerate(takers)}
    lock = SharedLock(initial, Alarm(env), [None] * len(delays), places, delays, delay, delay)
    lock.alarms += takers
    env.process(lock.arbiter())
    return lock
