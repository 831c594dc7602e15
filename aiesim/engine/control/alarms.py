"""The one event that each process waits for."""

from collections import deque
from collections.abc import Generator

import simpy
from simpy.events import NORMAL, EventPriority

from aiesim.engine.counts import NEVER

LAST = EventPriority(2)  # after every other event of its cycle

Events = Generator[simpy.Event, None, None]
Ready = deque[Events]  # processes that can go on ahead of the clock


class Alarm(simpy.Event):
    """An event whose time is learned after the wait has begun, and that is used again and again.

    SimPy has no public way to do either, so its version is pinned, and the tests hold what this relies on.
    """

    def __init__(self, env: simpy.Environment) -> None:
        super().__init__(env)
        self._ok, self._value = True, None
        self.at = NEVER
        self._ready: Ready | None = None

    def let_run_ahead(self, events: Events, ready: Ready) -> None:
        """From now on its process goes on as soon as the cycle is known, and does not wait for the clock."""
        self._events, self._ready = events, ready

    def wait(self) -> "Alarm":
        self.at = NEVER
        if self.callbacks is None:  # SimPy has used it up
            self.callbacks = []
        return self

    def ring(self, at: int) -> None:
        self.at = at
        if self._ready is None:
            self.env.schedule(self, NORMAL, at - self.env.now)
        else:
            self._ready.append(self._events)

    def until(self, at: int, priority: EventPriority = NORMAL) -> "Alarm":
        """A wait by the clock, also for a process that runs ahead."""
        self.wait().at = at
        self.env.schedule(self, priority, at - self.env.now)
        return self


def go_ahead(ready: Ready) -> None:
    """Resumes these processes, and those whose alarms they ring in turn. SimPy sees them wait as they did before."""
    while ready:
        next(ready.popleft(), None)
