"""Whether a dispatch leaves the array fit for the next."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

from aiesim.checks.dispatch.loop_counts import WorkCounter, left_midway
from aiesim.checks.dispatch.positions import Positions
from aiesim.checks.dispatch.runs import Dispatches, Dispatching, Hang, least_words
from aiesim.engine.values.untimed.bounded import BoundedExecution
from aiesim.errors import Problem
from aiesim.machine.core import Core
from aiesim.machine.dma import Channel
from aiesim.machine.host import HOST
from aiesim.machine.program import Machine
from aiesim.scenario.limits import MAX_LOCK_VALUE

PATIENCE = 130  # dispatches: a lock that drifts by one in each has run out or over by then


@dataclass
class Succession:
    """One dispatch after another, with the least that streams can hold."""

    done: int = 0
    hang: Hang | None = None
    repeats: int = 0  # the first that left the array as an earlier one had
    stranded: bool = False  # the last left a task of the host unfinished, or a lock out of its range
    drift: list[str] = field(default_factory=list)  # what the first changed
    lasts: tuple[int, str] | None = None  # dispatches until a core's loops or a channel's BDs end, and that actor
    midway: list[Problem] = field(default_factory=list)  # of cores that a dispatch leaves in the middle of their loop


def follow_dispatches(machine: Machine, how: Dispatching) -> Succession:
    """Until they repeat or go wrong, or for as many as are asked for."""
    most, found, counter = how.dispatches or PATIENCE, Succession(), WorkCounter()
    dispatches = Dispatches(machine, most, how, least_words, counter)
    dispatches.run(0)
    execution, seen = dispatches.execution, []
    positions = {actor.name: Positions(actor, machine) for actor in machine.cores + machine.channels}
    loaded, before, done = execution.levels(), _done(execution), _done(execution)
    while found.done < most and not (found.stranded or found.midway) and (how.dispatches or not found.repeats):
        counter.work.clear()
        if hang := dispatches.run(found.done + 1):
            found.hang = hang
            break
        found.done += 1
        levels, before, done = execution.levels(), done, _done(execution)
        if found.done == 1:
            found.drift = [
                _drift(machine, name, loaded[name], now) for name, now in levels.items() if now != loaded[name]
            ]
        elif not how.dispatches:
            for core in machine.cores:
                found.midway += left_midway(core, before[core.name], done[core.name], counter.work[core.name])
        state = levels, [positions[name].after(count) for name, count in done.items()], _waiting(execution)
        found.repeats = found.repeats or (found.done if state in seen else 0)
        found.stranded = any(
            each.channel.tile == "shim" and not each.channel.tasks and each.stalled
            for each in execution.channels.values()
        )
        found.stranded |= any(levels[lock.name] > MAX_LOCK_VALUE for lock in machine.locks)
        seen.append(state)
    if found.repeats and not how.dispatches:
        lasts = (
            (found.done + int(total - done[name]) // (done[name] - before[name]), name)
            for name in done
            if before[name] < done[name] <= (total := positions[name].total) < math.inf
        )
        found.lasts = min(lasts, default=None)
    return found


def _done(execution: BoundedExecution) -> dict[str, int]:
    """The steps of each core, and the BDs of each channel."""
    return {name: actor.done for name, actor in (execution.cores | execution.channels).items()}


def _waiting(execution: BoundedExecution) -> object:
    """The locks that are waited for, and what is left of the host's tasks."""
    channels = execution.channels.values()
    queues = [(len(each.queue), None if each.channel.tasks else each.place) for each in channels]
    return {actor: op.lock for actor, op in execution.shared.waiting.items()}, queues


def _drift(machine: Machine, name: str, before: int, after: int) -> str:
    if name in machine.lock:
        return f"lock {name} holds {after} where it held {before}"
    return f"{name} has {after:,} words of an unfinished buffer"


def used_up(hang: Hang) -> str:
    """Why the host waits, if that is because the program is made to end. Otherwise empty."""
    machine, waits = hang.machine, hang.halt.waits
    for name in _awaited(hang):
        actor, wait = machine.actor.get(name), waits.get(name)
        if wait is None and (isinstance(actor, Core) or (isinstance(actor, Channel) and actor.tasks)):
            return f"{name} has ended"
        if wait and wait.acquire and not wait.blockers:
            guarded = _read_under(machine, name, wait.acquire.lock)
            if guarded and all(machine.buffer[buffer].initial is not None for buffer in guarded):
                return f"{name} has used up the initial values"
    return ""


def _awaited(hang: Hang) -> Iterator[str]:
    names = [HOST]
    for name in names:
        yield name
        wait = hang.halt.waits.get(name)
        names += [other for other in (wait.blockers if wait else ()) if other not in names]


def _read_under(machine: Machine, name: str, lock: str) -> set[str]:
    """The buffers that an actor takes this lock to read."""
    actor = machine.actor[name]
    if isinstance(actor, Channel):
        return {bd.buffer for bd in actor.bds if not actor.writes}
    assert isinstance(actor, Core)
    ports = {op.port for acquires, op in actor.lock_operations() if acquires and op.lock == lock}
    return {buffer for port in actor.ports if port.name in ports and not port.output for buffer in port.buffers}
