"""The events that processes wait for: alarms, and the locks of a buffer."""

import simpy
from simpy.events import NORMAL, EventPriority

from aiesim.mapping.program import Memory

UNSET = -1


class Alarm(simpy.Event):
    """An event whose time is learned after the wait has begun. Each process has one, and uses it again and again."""

    def __init__(self, env: simpy.Environment) -> None:
        super().__init__(env)
        self._ok, self._value = True, None
        self.at = UNSET

    def wait(self) -> "Alarm":
        self.callbacks, self.at = [], UNSET
        return self

    def ring(self, at: int, now: int, priority: EventPriority = NORMAL) -> "Alarm":
        self.at = at
        self.env.schedule(self, priority, at - now)
        return self


class Lock:
    """The "full" or the "free" lock of one copy. It opens once more each time that all its releasers have released."""

    __slots__ = ("missing", "opened", "releasers", "value", "waiting")

    def __init__(self, releasers: int, value: float) -> None:
        self.releasers = self.missing = releasers
        self.value = value if releasers else float("inf")  # the host, or nobody, is on the other side
        self.opened = 0
        self.waiting: list[Alarm] = []

    def wait(self, alarm: Alarm) -> Alarm:
        self.waiting.append(alarm)
        return alarm.wait()

    def release(self, now: int) -> None:
        self.missing -= 1
        if not self.missing:
            self.missing, self.opened = self.releasers, now
            self.value += 1
            while self.waiting:
                self.waiting.pop().ring(now, now)


class Locks:
    """Readers wait for all writers of a copy, and writers for all its readers."""

    def __init__(self, memory: Memory) -> None:
        self.full = [Lock(len(memory.writers), 0) for _ in range(memory.copies)]
        self.free = [Lock(len(memory.readers), 1) for _ in range(memory.copies)]
        ports = len(memory.writers) + len(memory.readers)
        if ports > 1 and not (memory.read_only or (memory.readers and memory.writers)):
            # The host is the other side. It refills or empties a copy as soon as all its ports have released it.
            self.full = self.free = [Lock(ports, 1) for _ in range(memory.copies)]

    def of(self, writer: bool) -> tuple[list[Lock], list[Lock]]:
        """The locks that a port acquires, and those that it releases, by copy."""
        return (self.free, self.full) if writer else (self.full, self.free)
