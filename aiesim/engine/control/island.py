"""Sets up the processes and locks of one island, and runs the banks' process, which advances the stepper."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable
from itertools import pairwise
from typing import Any

import simpy

from aiesim.connectivity import connected
from aiesim.engine.control.alarms import LAST, Alarm, Events, Ready, go_ahead
from aiesim.engine.control.arbiter import ArbiterProcess
from aiesim.engine.control.barriers import barrier_locks
from aiesim.engine.control.core import CoreProcess
from aiesim.engine.control.dma import ChannelProcess
from aiesim.engine.control.fingerprint import StepperFingerprint, control_state
from aiesim.engine.control.host import HostProcess
from aiesim.engine.control.locks import LiveLock, PrivateLock, SharedLock, live_lock
from aiesim.engine.control.pl import PlProcess
from aiesim.engine.control.process import Context, IterationCounter, Process
from aiesim.engine.counts import NEVER
from aiesim.engine.stepper.driver import Stepper
from aiesim.engine.stepper.layout import StepperLayout
from aiesim.engine.stepper.records import DUE
from aiesim.machine.conditions import Conditions
from aiesim.machine.core import Core
from aiesim.machine.delays import channel_wake_cycles
from aiesim.machine.dma import Channel
from aiesim.machine.host import HOST
from aiesim.machine.interface import PlPort
from aiesim.machine.lock_users import lock_users
from aiesim.machine.packets import Arbiter
from aiesim.machine.program import Machine

_MOST_NESTED = 48  # processes that share locks. Each may resume the next within its release, on Python's stack
_PROCESSES: dict[type, Callable[..., Process]] = {
    PlPort: PlProcess,
    Channel: ChannelProcess,
    Core: CoreProcess,
    Arbiter: ArbiterProcess,
}


def _by_class(parts: Iterable[Any]) -> list[list[Any]]:
    classes = defaultdict(list)
    for part in parts:
        classes[type(part)].append(part)
    return list(classes.values())


class ControlPlane:
    def __init__(
        self,
        machine: Machine,
        conditions: Conditions,
        logged: Collection[str],
        trace: bool,
        counter: IterationCounter,
    ) -> None:
        self.env = simpy.Environment()
        self.env.timeout(NEVER)  # so that there is always a next event, without which `peek` is slow
        self.layout = StepperLayout(machine, conditions, logged)
        self.stepper = Stepper(self.layout.state)
        self.context = Context(self.layout, self.stepper, {}, counter, trace)
        self.processes = {name: self._process(name, port) for name, port in self.layout.port.items()}
        watchers = {name: each.connect() for name, each in self.processes.items() if isinstance(each, ArbiterProcess)}
        self._alarms = [process.alarm for process in self.processes.values()]  # by port
        self._alarms += [alarm for process in self.processes.values() for alarm in process.alarms()[1:]]
        if machine.host:
            channels = {name: each for name, each in self.processes.items() if isinstance(each, ChannelProcess)}
            self.processes[HOST] = HostProcess(Alarm(self.env), HOST, self.context, channels=channels)
        self.users = lock_users(machine)
        # Arbitration takes a cycle, which a channel feels only if it is otherwise ready at once.
        ready_at_once = not (conditions.timing.chain_cycles and channel_wake_cycles(conditions.timing))
        barriers = set() if ready_at_once else barrier_locks(machine, self.users)
        for lock in machine.locks:
            self.context.locks[lock.name] = self._lock(lock.name, lock.initial, lock.name in barriers)
        self._ready = Ready()
        group_sizes = {name: len(group) for group in self._may_run_ahead() for name in group}
        for name, process in self.processes.items():
            process.ahead = name in group_sizes
            for alarm, events in zip(process.alarms(), [process.run(), *watchers.get(name, ())], strict=True):
                self.env.process(events)
                if process.ahead:
                    alarm.let_run_ahead(events, self._ready if group_sizes[name] > _MOST_NESTED else None)
        self._fingerprint = StepperFingerprint(self.layout.state)
        self._alike_processes = _by_class(self.processes.values())
        self._alike_locks = _by_class(self.context.locks.values())
        self.look = False  # set to have `finished` asked at the end of this cycle

    def run(self, finished: Callable[[int], bool], until: int) -> bool:
        """Until `finished` says so, or nothing can happen any more. True if it got to that cycle first."""
        self.env.run(self.env.process(self._banks(finished, until)))
        return self.env.now >= until

    def settle(self, now: int) -> None:
        """Lets the ports that run late catch up, so that the state can be read."""
        done = self.stepper.done
        go_ahead(self._ready)
        while ended := self.stepper.advance(now, settle=True):
            for place in range(0, 2 * ended, 2):
                self._alarms[done[place]].ring(done[place + 1])
            go_ahead(self._ready)

    def asleep(self, processes: list[Process]) -> bool:
        """Whether none of them has an event, a grant or a memory access coming."""
        states = self.layout.state.ports["state"]
        for process in processes:
            lock = process.waiting and self.context.locks[process.waiting.lock]
            if any(alarm.at != NEVER for alarm in process.alarms()) or (
                isinstance(lock, SharedLock) and lock.alarm.at != NEVER
            ):
                return False
        return all(states[process.port] != DUE for process in processes if process.port >= 0)

    def grants(self) -> dict[str, list[str]]:
        """By each lock or arbiter that several want: who got it, in order."""
        grants = {}
        for name, lock in self.context.locks.items():
            if isinstance(lock, SharedLock) and lock.grants:
                takers = list(self.users[name].takers)
                grants[name] = [takers[taker] for taker in lock.grants]
        for name, process in self.processes.items():
            if isinstance(process, ArbiterProcess) and len(inputs := process.actor.inputs) > 1:
                grants[name] = [inputs[place].source for place in process.grants]
        return grants

    def fingerprint(self, now: int, completed: dict[str, int]) -> Hashable:
        """`completed` has, for each actor, the iterations that its graph has finished."""
        state = [control_state(alike, now, [completed[each.name] for each in alike]) for alike in self._alike_processes]
        state += [control_state(alike, now) for alike in self._alike_locks]
        return tuple(state), self._fingerprint.at(now)

    def _banks(self, finished: Callable[[int], bool], until: int) -> Events:
        advance, done, alarms, ready = self.stepper.advance, self.stepper.done, self._alarms, self._ready
        peek, alarm, now = self.env.peek, Alarm(self.env), int(self.env.now)
        while now < until:
            go_ahead(ready)
            if self.look and finished(now):
                return
            while True:
                horizon: int = peek()  # type: ignore[assignment]
                if horizon > until:
                    horizon = until
                if not (place := 2 * advance(horizon)):
                    break
                while place:
                    place -= 2
                    alarms[done[place]].ring(done[place + 1])
                if ready:
                    go_ahead(ready)
            if horizon == until and peek() == NEVER and DUE not in self.layout.state.ports["state"]:
                return
            now = yield alarm.until(horizon, LAST)

    def _may_run_ahead(self) -> list[Collection[str]]:
        """Where nothing is arbitrated, a release only has to say its cycle, and need not happen in it.

        So these groups, whose locks are barriers or have one taker and one releaser, go on once they know a cycle.
        """
        machine, locks = self.layout.machine, self.context.locks
        iterating = [c.name for c in machine.channels if c.runs] + [core.name for core in machine.cores if core.steps]
        iterating += [arbiter.name for arbiter in machine.arbiters if arbiter.words and not arbiter.chooses]
        by_the_clock = machine.actor.keys() - iterating - {port.name for port in machine.pl_ports}
        sharing: list[tuple[str, str]] = []
        for name, users in self.users.items():
            sharing += pairwise(actors := [*users.takers, *users.releasers])
            raced = isinstance(locks[name], PrivateLock) and len(users.releasers) > 1
            if raced or isinstance(locks[name], SharedLock):
                by_the_clock.update(actors)
        groups = connected(machine.actor, sharing) if not machine.host else []
        return [group for group in groups if by_the_clock.isdisjoint(group)]

    def _process(self, name: str, port: int) -> Process:
        actor = self.layout.machine.actor[name]
        process = _PROCESSES[type(actor)](Alarm(self.env), name, self.context, port, actor=actor)
        process.log_start = int(self.layout.state.ports["log_start"][port])
        if isinstance(process, ChannelProcess):
            for task in process.actor.tasks:
                process.push(task, channel_wake_cycles(self.layout.conditions.timing))
        return process

    def _lock(self, name: str, initial: int, barrier: bool) -> LiveLock:
        timing, takers = self.layout.conditions.timing, [self.processes[taker] for taker in self.users[name].takers]
        delays = {
            taker.alarm: timing.lock_cycles if isinstance(taker, CoreProcess) else channel_wake_cycles(timing)
            for taker in takers
        }
        lock = live_lock(self.env, initial, self.users[name], delays, barrier)
        if isinstance(lock, SharedLock) and len(takers) > 1:
            lock.grants = []
        return lock
