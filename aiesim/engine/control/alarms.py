"""The one event that each process waits for."""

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

    def wait(self) -> "Alarm":
        self.callbacks, self.at = [], NEVER
        return self

    def ring(self, at: int, now: int, priority: EventPriority = NORMAL) -> "Alarm":
        self.at = at
        self.env.schedule(self, priority, at - now)
        return self
