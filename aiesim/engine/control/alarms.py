"""The one event that each process waits for."""

from collections import deque
from collections.abc import Generator

import simpy
from simpy.events import NORMAL, EventPriority

from aiesim.engine.counts import NEVER

LAST = EventPriority(2)  # after every other event of its cycle

Events = Generator[simpy.Event, int, None]  # each alarm gives the cycle for which it was rung
Ready = deque[tuple[Events, int]]  # processes that can go on ahead of the clock


class Alarm(simpy.Event):
    """An event whose time is learned after the wait has begun, and that is used again and again.

    SimPy has no public way to do either, so its version is pinned, and the tests hold what this relies on.
    """

    def __init__(self, env: simpy.Environment) -> None:
        super().__init__(env)
        self._ok = True
        self._ready: Ready | None = None
        self._reset(self)

    def let_run_ahead(self, events: Events, ready: Ready) -> None:
        """From now on its process goes on as soon as the cycle is known, and does not wait for the clock."""
        self._events, self._ready = events, ready

    def ring(self, at: int) -> None:
        if self._ready is None:
            self.until(at)
        else:
            self._ready.append((self._events, at))

    def until(self, at: int, priority: EventPriority = NORMAL) -> "Alarm":
        """Rings by the clock, also for a process that runs ahead."""
        self.at = self._value = at
        self.env.schedule(self, priority, at - self.env.now)
        return self

    def _reset(self, _: simpy.Event) -> None:
        """The first callback, so that the alarm is as new by the time that its process goes on."""
        self.callbacks, self.at = [self._reset], NEVER


def go_ahead(ready: Ready) -> None:
    """Resumes these processes, and those whose alarms they ring in turn. SimPy sees them wait as they did before."""
    while ready:
        events, at = ready.popleft()
        events.send(at)
