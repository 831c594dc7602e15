"""An untimed run whose streams hold only so many words, and which tells who waits for whom when nothing can move.

Its channels, cores and host are those of `actors`. Packets go straight from their sender to their receivers, and those
that merge do so one after another. The host moves only when nothing else can, so the array is always as far ahead as it
can be. A lock serves those that wait for it in the order in which they came.
"""

import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from aiesim.engine.events import Halt, Wait, host_wait
from aiesim.engine.values.untimed.actors import Shared, Untimed, UntimedChannel, UntimedHost
from aiesim.engine.values.untimed.cores import UntimedCore
from aiesim.engine.values.untimed.monitor import Monitor
from aiesim.machine.dma import Bd, Task
from aiesim.machine.host import HOST, SetLock
from aiesim.machine.lock_users import LockUsers, lock_users
from aiesim.machine.memory import LockOp
from aiesim.machine.program import Machine
from aiesim.machine.routes import Route

NOWHERE = "nowhere"  # the other end of a channel without a route


class OutOfSteps(Exception):
    """The run went on for more steps than it may, which are its argument."""


class StreamMonitor(Monitor):
    """An MM2S has `transferred` before it streams its first word, and an S2MM after it has taken its last."""

    def streamed(self, sender: str, targets: list[str], words: int, data: bool) -> None:
        """Words have left a channel. They are not `data` if they are a packet's header."""

    def asked(self, actor: str, op: LockOp) -> None:
        """Before each acquire."""


@dataclass(slots=True, eq=False)
class _Inlet:
    """The streams into one channel."""

    words: int = 0  # that have come, and that no finished BD has taken
    wanted: int = 0  # by the BD that is running
    received: int = 0  # in all
    holder: str = ""  # the sender whose packet is coming


class _Outgoing(NamedTuple):
    route: Route
    inlet: _Inlet
    holds: int  # words


@dataclass(slots=True)
class _FairLocks(Shared):
    waiting: dict[str, LockOp] = field(default_factory=dict)  # by actor
    lines: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # by lock
    releases: Counter[tuple[str, str]] = field(default_factory=Counter)
    laggard: str = ""

    def acquire(self, actor: str, op: LockOp) -> bool:
        line = self.lines[op.lock]
        if actor not in self.waiting:
            self.waiting[actor] = op
            line.append(actor)
            assert isinstance(self.monitor, StreamMonitor)
            self.monitor.asked(actor, op)
        for other in line:
            if other == actor:
                break
            if other != self.laggard and 0 < -self.waiting[other].value <= self.locks[op.lock]:
                return False
        if not Shared.acquire(self, actor, op):
            return False
        line.remove(actor)
        del self.waiting[actor]
        return True

    def release(self, actor: str, op: LockOp) -> None:
        self.releases[actor, op.port] += op.value if op.port else 1
        Shared.release(self, actor, op)


class _BoundedChannel(UntimedChannel):
    routes: list[_Outgoing]
    inlet: _Inlet
    place = 0
    unsent = 0  # words of that BD, while its stream is full
    stalled: Route | Literal["unrouted", "empty", ""] = ""

    def _chain(self, task: Task) -> Iterator[None]:
        channel, shared, name = self.channel, self.shared, self.name
        for place in channel.chain(task):
            self.place, bd = place, channel.bds[place]
            while bd.acquire and not shared.acquire(name, bd.acquire):
                yield
            base = self._next_base(place)
            if channel.writes:
                yield from self._receive(bd.addressing.length)
            shared.monitor.transferred(channel, place, base)
            if not channel.writes:
                yield from self._send(bd)
            if bd.release:
                shared.release(name, bd.release)
            self.done += 1
            shared.progress += 1
            if self.done >= self.limit:
                raise OutOfSteps(self.limit)

    def _receive(self, words: int) -> Iterator[None]:
        self.inlet.wanted, self.stalled = words, "empty"
        self.shared.progress += 1
        while self.inlet.words < words:
            yield
        self.inlet.words -= words
        self.inlet.wanted, self.stalled = 0, ""

    def _send(self, bd: Bd) -> Iterator[None]:
        routes = [each for each in self.routes if each.route.packet_id in (None, bd.packet_id)]
        while not routes and bd.words:
            self.stalled = "unrouted"
            yield
        if bd.packet_id is not None:
            while held := [route for route, inlet, _ in routes if inlet.holder]:
                self.stalled = held[0]
                yield
            for _, inlet, _ in routes:
                inlet.holder = self.name
            with_header = [each for each in routes if each.route.keeps_header or each.route.packet_id is None]
            yield from self._stream(with_header, 1, data=False)
        yield from self._stream(routes, bd.addressing.length, data=True)
        for _, inlet, _ in routes:
            inlet.holder = ""
        self.stalled = ""

    def _stream(self, routes: list[_Outgoing], left: int, data: bool) -> Iterator[None]:
        monitor = self.shared.monitor
        assert isinstance(monitor, StreamMonitor)
        while left and routes:
            words = left
            for route, inlet, holds in routes:
                if (room := holds + inlet.wanted - inlet.words) < words:
                    words, self.stalled = room, route
            if words > 0:
                for _, inlet, _ in routes:
                    inlet.words += words
                    inlet.received += words
                monitor.streamed(self.name, [route.target for route, _, _ in routes], words, data)
                left -= words
                self.shared.progress += 1
            if left:
                self.unsent = left
                yield


class _PausingHost(UntimedHost):
    """It lets the array settle after each of its operations."""

    def _run(self) -> Iterator[None]:
        for place, op in enumerate(self.sequence):
            yield from self._do(place, op)
            self.done += 1
            yield


class BoundedExecution:
    """For a machine of channels and cores without streams. A `laggard` moves only when not even the host can."""

    def __init__(
        self,
        machine: Machine,
        holds: Callable[[Route], int],
        monitor: StreamMonitor,
        queue_depth: int | None = None,
        laggard: str = "",
    ) -> None:
        """Without a `queue_depth` the host never waits to push."""
        self.machine, self.holds, self.most_steps = machine, holds, 0
        initial = {lock.name: lock.initial for lock in machine.locks}
        self.shared = shared = _FairLocks(monitor, initial, {}, {}, {}, laggard=laggard)
        self.channels = {channel.name: _BoundedChannel(channel, shared) for channel in machine.channels}
        for channel in self.channels.values():
            channel.routes, channel.inlet = [], _Inlet()
        for route in machine.routes:
            outgoing = _Outgoing(route, self.channels[route.target].inlet, holds(route))
            self.channels[route.source].routes.append(outgoing)
        self.cores = {core.name: UntimedCore(core, shared) for core in machine.cores}
        self.host = _PausingHost(machine.host, {**self.channels}, queue_depth or sys.maxsize, shared)
        actors: list[Untimed] = [*self.channels.values(), *self.cores.values()]
        self._array = [actor for actor in actors if actor.name != laggard]
        self._laggards = [actor for actor in actors if actor.name == laggard]

    def run(self, until: int, most_steps: int) -> bool:
        """Until the host has done so many operations and the array has settled, or nothing can move.

        `most_steps` counts acquires, moves, BD runs and steps, from the start.
        """
        self.most_steps = most_steps
        for actor in (*self._array, *self._laggards):
            actor.limit = most_steps
        while (
            self._moves(self._array)
            or (self.host.done < until and self._moves([self.host]))
            or self._moves(self._laggards)
        ):
            pass
        return self.host.done >= until

    def _moves(self, actors: list[Untimed]) -> bool:
        before = self.shared.progress
        for actor in actors:
            next(actor.running, None)
        if self.shared.progress > self.most_steps:
            raise OutOfSteps(self.most_steps)
        return self.shared.progress != before

    def levels(self) -> dict[str, int]:
        """The value of each lock, and the words that have come for each channel's next buffer."""
        return {**self.shared.locks, **{name: channel.inlet.words for name, channel in self.channels.items()}}

    def relieve(self, wait: Wait) -> int:
        """Lets an actor go on, with counts or words from nowhere, or room for its BD's words. Gives how many."""
        if wait.acquire:
            lacking = -wait.acquire.value - wait.value
            self.shared.locks[wait.acquire.lock] += lacking
            return lacking
        assert wait.route
        inlet = self.channels[wait.route[1]].inlet
        words = inlet.wanted if wait.reason == "empty" else -self.channels[wait.actor].unsent
        lacking, inlet.words = abs(words - inlet.words), words
        return lacking

    def halt(self) -> Halt:
        waits = {name: self._lock_wait(name, op) for name, op in self.shared.waiting.items()}
        waits |= {name: self._stream_wait(channel) for name, channel in self.channels.items() if channel.stalled}
        if self.host.done < len(self.machine.host) and not isinstance(op := self.machine.host[self.host.done], SetLock):
            waits[HOST] = host_wait(op, self.host.done)
        return Halt(0, waits, {}, {}, dict(self.shared.releases), dict(self.shared.locks))

    @cached_property
    def _users(self) -> dict[str, LockUsers]:
        return lock_users(self.machine)

    def _lock_wait(self, name: str, op: LockOp) -> Wait:
        users = self._users[op.lock]
        givers = [*users.releasers, HOST] if users.set_by_host else list(users.releasers)
        givers.sort(key=lambda giver: (giver == name, self._done(giver)))
        place = self.channels[name].place if name in self.channels else 0
        return Wait(name, "lock", tuple(givers), op, self.shared.locks[op.lock], place=place)

    def _done(self, name: str) -> int:
        return (self.channels.get(name) or self.cores.get(name) or self.host).done

    def _stream_wait(self, channel: _BoundedChannel) -> Wait:
        name, stalled = channel.name, channel.stalled
        if isinstance(stalled, Route):
            inlet, holds = self.channels[stalled.target].inlet, self.holds(stalled)
            blocker = inlet.holder if inlet.holder not in ("", name) else stalled.target
            return Wait(
                name,
                "full",
                (blocker,),
                value=max(inlet.words - inlet.wanted, 0),
                route=(name, stalled.target),
                capacity=holds,
                sent=inlet.received,
                place=channel.place,
            )
        sources = tuple(dict.fromkeys(route.source for route in self.machine.routes if route.target == name))
        if stalled == "unrouted" or not sources:
            writes = channel.channel.writes
            ends = (NOWHERE, name) if writes else (name, NOWHERE)
            return Wait(name, "empty" if writes else "full", (), route=ends, place=channel.place)
        return Wait(name, "empty", sources, route=(sources[0], name), sent=channel.inlet.received, place=channel.place)
