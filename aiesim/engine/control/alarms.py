"""The one event that each process waits for."""

from collections import deque

import simpy
from simpy.events import NORMAL, EventPriority

from aiesim.engine.counts import NEVER

LAST = EventPriority(2)  # after every other event of its cycle


class Alarm(simpy.Event):
    """An event whose time is learned after the wait has begun, and that is used again and again.

    SimPy has no public way to do either, so its version is pinned, and the tests hold what this relies on.
    """

    def __init__(self, env: simpy.Environment) -> None:
        super().__init__(env)
        self._ok, self._value = True, None
        self.at = NEVER
        self._ahead: deque[Alarm] | None = None

    def wait(self, ahead: "deque[Alarm] | None" = None) -> "Alarm":
        """With `ahead`, the process goes on as soon as the cycle is known, and does not wait for the clock."""
        self.callbacks, self.at, self._ahead = [], NEVER, ahead
        return self

    def ring(self, at: int, priority: EventPriority = NORMAL) -> "Alarm":
        self.at = at
        if self._ahead is None:
            self.env.schedule(self, priority, at - self.env.now)
        else:
            self._ahead.append(self)
        return self


def go_ahead(rung: deque[Alarm]) -> None:
    """Resumes the processes of these alarms, and of those that they ring in turn."""
    while rung:
        alarm = rung.popleft()
        alarm.callbacks[0](alarm)
