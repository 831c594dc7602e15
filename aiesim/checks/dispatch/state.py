"""Whether a dispatch leaves the array fit for the next."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from aiesim.checks.dispatch.runs import Dispatches, Dispatching, Hang, least_words
from aiesim.machine.core import Core, Step, StepLoop
from aiesim.machine.dma import Channel
from aiesim.machine.host import HOST
from aiesim.machine.program import Machine

PATIENCE = 130  # dispatches: a lock that drifts by one in each has run out or over by then


@dataclass
class Succession:
    """One dispatch after another, with the least that streams can hold."""

    done: int = 0
    hang: Hang | None = None
    repeats: bool = False  # the last left the array as an earlier one had
    drift: list[str] = field(default_factory=list)  # what the first changed for good
    lasts: tuple[int, str] | None = None  # dispatches until a core's loops end, and that core


def follow_dispatches(machine: Machine, how: Dispatching) -> Succession:
    most, found = how.dispatches or PATIENCE, Succession()
    dispatches = Dispatches(machine, most, how, least_words)
    execution, seen = dispatches.execution, []
    execution.run(0)
    loaded, steps = execution.levels(), {}
    while found.done < most and (how.dispatches or not found.repeats):
        steps = {name: core.done for name, core in execution.cores.items()}
        if hang := dispatches.run(found.done + 1):
            found.hang = hang
            break
        found.done += 1
        levels, waits = execution.levels(), execution.shared.waiting
        if found.done == 1:
            found.drift = [
                _drift(machine, name, loaded[name], level) for name, level in levels.items() if level != loaded[name]
            ]
        state = (
            levels,
            {actor: op.lock for actor, op in waits.items()},
            [len(c.queue) for c in execution.channels.values()],
        )
        found.repeats |= state in seen
        seen.append(state)
    if found.repeats and not how.dispatches:
        ends = ((_steps(core.program), execution.cores[core.name].done, core.name) for core in machine.cores)
        counts = [
            (found.done + (total - done) // (done - steps[name]), name)
            for total, done, name in ends
            if total and done > steps[name]
        ]
        found.lasts = min(counts, default=None)
    return found


def _drift(machine: Machine, name: str, before: int, after: int) -> str:
    if name in machine.lock:
        return f"lock {name} holds {after} where it held {before}"
    return f"{name} has {after:,} words of an unfinished buffer"


def _steps(item: Step | StepLoop) -> int | None:
    """None if it never ends."""
    if isinstance(item, Step):
        return 1
    counts = [_steps(each) for each in item.body]
    return None if item.times is None or None in counts else item.times * sum(filter(None, counts))


def used_up(hang: Hang) -> str:
    """Why the host waits, if that is because the program is made to end. Otherwise empty."""
    machine, waits = hang.machine, hang.halt.waits
    for name in _awaited(hang):
        actor, wait = machine.actor.get(name), waits.get(name)
        if wait is None and (isinstance(actor, Core) or (isinstance(actor, Channel) and actor.tasks)):
            return f"{name} has ended"
        if (
            wait
            and wait.acquire
            and not wait.blockers
            and actor
            and _only_reads_initial_values(machine, name, wait.acquire.lock)
        ):
            return f"{name} has used up the initial values"
    return ""


def _awaited(hang: Hang) -> Iterator[str]:
    seen, names = {HOST}, [HOST]
    for name in names:
        yield name
        more = [
            other for other in (hang.halt.waits[name].blockers if name in hang.halt.waits else ()) if other not in seen
        ]
        seen.update(more)
        names += more


def _only_reads_initial_values(machine: Machine, name: str, lock: str) -> bool:
    actor = machine.actor[name]
    if isinstance(actor, Channel):
        buffers = {bd.buffer for bd in actor.bds if not actor.writes}
    else:
        assert isinstance(actor, Core)
        steps = [step for step in actor.program.written() if any(op.lock == lock for op in step.acquires)]
        ports = {op.port for step in steps for op in step.acquires if op.lock == lock}
        buffers = {buffer for port in actor.ports if port.name in ports and not port.output for buffer in port.buffers}
    return bool(buffers) and all(machine.buffer[buffer].initial is not None for buffer in buffers)
