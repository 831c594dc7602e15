"""The hardware's counting locks. A process asks for one, and if it must wait, its alarm rings at the grant."""

from collections import deque
from collections.abc import Generator
from dataclasses import dataclass, field

import simpy
from simpy.events import URGENT

from aiesim.engine.control.alarms import Alarm
from aiesim.engine.counts import NEVER, Counts, counts
from aiesim.machine.core import Core
from aiesim.machine.dma import Channel
from aiesim.machine.host import SetLock
from aiesim.machine.program import Machine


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
        """The cycle from which the taker can go on, if it is granted at once. If not, it must `take` it later."""
        if value == -1 and self.units:
            return self.units.popleft()
        if len(self.units) >= -value:
            return self.take(value, alarm)
        self.wanted, self.alarm = -value, alarm
        return None

    def take(self, value: int, alarm: Alarm) -> int:
        while value < -1:
            self.units.popleft()
            value += 1
        return self.units.popleft()

    def release(self, value: int, now: int) -> None:
        if value == 1:
            self.units.append(now + self.delay)
        else:
            self.units.extend([now + self.delay] * value)
        if self.alarm is not None and len(self.units) >= self.wanted:
            self.alarm.ring(now)
            self.wanted, self.alarm = 0, None


@dataclass(slots=True, eq=False)
class SharedLock:
    """Any other lock. What is asked, released and set in one cycle is looked at as the next one begins."""

    value: int
    alarm: Alarm
    asked: list[int | None]  # by taker
    takers: dict[Alarm, int] = counts(Counts.FIXED)  # the place of each in the round robin
    delays: list[int] = counts(Counts.FIXED)  # by taker
    usable: list[int] = counts(Counts.NOT_BEFORE)  # by taker: from when it could go on, after the latest release
    granted: list[int] = counts(Counts.NOT_BEFORE)  # the same, as of its own grant
    last: int = -1  # to win the round robin
    setting: int | None = None
    grants: list[int] | None = counts(Counts.RECORD, default=None)
    alarms: list[Alarm] = counts(Counts.FIXED, default_factory=list)

    def ask(self, value: int, alarm: Alarm) -> int | None:
        self.asked[self.takers[alarm]] = value
        self._call_arbiter(int(alarm.env.now))
        return None

    def take(self, value: int, alarm: Alarm) -> int:
        return self.granted[self.takers[alarm]]

    def release(self, value: int, now: int) -> None:
        self.value += value
        self.usable = [now + delay for delay in self.delays]
        self._call_arbiter(now)

    def set(self, value: int, now: int) -> None:
        self.setting = value
        self.release(0, now)

    def arbiter(self) -> Generator[simpy.Event, None, None]:
        while True:
            yield self.alarm
            now = self.alarm.at
            self.alarm.wait()
            if self.setting is not None:
                self.value, self.setting = self.setting, None
            winners = [taker for taker, value in enumerate(self.asked) if value == self.value >= 0]
            if counting := [t for t, value in enumerate(self.asked) if value is not None and -self.value <= value < 0]:
                self.last = next((taker for taker in counting if taker > self.last), counting[0])
                self.value += self.asked[self.last] or 0
                winners.append(self.last)
                if self.grants is not None:
                    self.grants.append(self.last)
            for taker in winners:
                self.asked[taker], self.granted[taker] = None, max(now, self.usable[taker])
                self.alarms[taker].ring(now)
            self._call_arbiter(now)

    def _call_arbiter(self, now: int) -> None:
        if self.alarm.at == NEVER and (self.setting is not None or any(map(self._opens, self.asked))):
            self.alarm.ring(now + 1, URGENT)

    def _opens(self, value: int | None) -> bool:
        return value is not None and (self.value >= -value if value < 0 else self.value == value)


LiveLock = PrivateLock | SharedLock


@dataclass
class LockUsers:
    takers: dict[str, None] = field(default_factory=dict)
    releasers: dict[str, dict[str, None]] = field(default_factory=dict)  # with the ports through which they do
    counts_up: bool = True  # every acquire subtracts, every release adds, and the host never sets it


def lock_users(machine: Machine) -> dict[str, LockUsers]:
    users = {lock.name: LockUsers() for lock in machine.locks}
    actors: list[Channel | Core] = [*machine.channels, *machine.cores]
    for actor in actors:
        for acquires, operation in actor.lock_operations():
            user = users[operation.lock]
            if acquires:
                user.takers[actor.name] = None
            else:
                user.releasers.setdefault(actor.name, {})[operation.port] = None
            user.counts_up &= (operation.value < 0) == acquires
    for command in machine.host:
        if isinstance(command, SetLock):
            users[command.lock].counts_up = False
    return users


def live_lock(env: simpy.Environment, initial: int, users: LockUsers, takers: dict[Alarm, int]) -> LiveLock:
    """`takers` has the alarm of each, with the cycles from a release until it can go on."""
    delays = list(takers.values())
    if users.counts_up and len(delays) <= 1:
        delay = max(delays, default=0)
        return PrivateLock(deque([delay] * initial), delay)
    places = {alarm: place for place, alarm in enumerate(takers)}
    lock = SharedLock(initial, Alarm(env), [None] * len(delays), places, delays, delays, [0] * len(delays))
    lock.alarms += takers
    env.process(lock.arbiter())
    return lock
