"""The one event that each process waits for."""

from collections import deque
from collections.abc import Callable, Generator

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
        self._reset(self)
        self.ring: Callable[[int], object] = self.until  # with the cycle in which the wait ends
        self.grant: Callable[[int], object] = self._tell  # with the cycle from which a lock can be used

    def let_run_ahead(self, events: Events, ready: Ready | None = None) -> None:
        """From now on its process goes on as soon as the cycle is known: within the call that tells it, or else from
        `ready`. SimPy sees it wait as it did before."""
        self.ring = self.grant = events.send if ready is None else lambda at: ready.append((events, at))

    def until(self, at: int, priority: EventPriority = NORMAL) -> "Alarm":
        """Rings by the clock, also for a process that runs ahead."""
        self.at = self._value = at
        self.env.schedule(self, priority, at - self.env.now)
        return self

    def _tell(self, cycle: int) -> None:
        """Rings at once, and gives that cycle."""
        self.at, self._value = int(self.env.now), cycle
        self.env.schedule(self)

    def _reset(self, _: simpy.Event) -> None:
        """The first callback, so that the alarm is as new by the time that its process goes on."""
        self.callbacks, self.at = [self._reset], NEVER


def go_ahead(ready: Ready) -> None:
    """Resumes these processes, and those whose alarms they ring in turn."""
    while ready:
        events, at = ready.popleft()
        events.send(at)
