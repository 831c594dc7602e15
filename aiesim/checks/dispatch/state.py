"""Whether a dispatch leaves the array fit for the next."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from fractions import Fraction

from aiesim.checks.dispatch.runs import Dispatches, Dispatching, Hang, least_words
from aiesim.checks.dispatch.tasks import places_run
from aiesim.engine.values.untimed.bounded import BoundedExecution, StreamMonitor
from aiesim.errors import Problem
from aiesim.machine.core import Core, Step, StepLoop
from aiesim.machine.dma import Channel
from aiesim.machine.host import HOST
from aiesim.machine.program import Machine
from aiesim.phrases import listed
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


class CallCounter(StreamMonitor):
    """It counts by routine and line."""

    def __init__(self) -> None:
        self.calls = Counter[tuple[str, str]]()

    def entered(self, core: Core, step: Step) -> None:
        self.calls[step.routine, step.where] += 1


def follow_dispatches(machine: Machine, how: Dispatching) -> Succession:
    """Until they repeat or go wrong, or for as many as are asked for."""
    most, found, counter = how.dispatches or PATIENCE, Succession(), CallCounter()
    dispatches = Dispatches(machine, most, how, least_words, counter)
    dispatches.run(0)
    execution, seen = dispatches.execution, []
    loaded, steps = execution.levels(), dict[str, int]()
    while found.done < most and not found.stranded and (how.dispatches or not found.repeats):
        steps = {name: actor.done for name, actor in (execution.cores | execution.channels).items()}
        counter.calls.clear()
        if hang := dispatches.run(found.done + 1):
            found.hang = hang
            break
        found.done += 1
        levels = execution.levels()
        if found.done == 1:
            found.drift = [
                _drift(machine, name, loaded[name], now) for name, now in levels.items() if now != loaded[name]
            ]
        awaited = {actor: op.lock for actor, op in execution.shared.waiting.items()}
        state = levels, awaited, [len(channel.queue) for channel in execution.channels.values()]
        found.repeats = found.repeats or (found.done if state in seen else 0)
        found.stranded = any(
            each.channel.tile == "shim" and not each.channel.tasks and each.stalled
            for each in execution.channels.values()
        )
        found.stranded |= any(levels[lock.name] > MAX_LOCK_VALUE for lock in machine.locks)
        seen.append(state)
    if found.repeats and not how.dispatches:
        found.lasts = min(_lasting(machine, execution, steps, found.done), default=None)
        found.midway = [problem for core in machine.cores for problem in _midway(core, counter.calls)]
    return found


def _drift(machine: Machine, name: str, before: int, after: int) -> str:
    if name in machine.lock:
        return f"lock {name} holds {after} where it held {before}"
    return f"{name} has {after:,} words of an unfinished buffer"


def _lasting(
    machine: Machine, execution: BoundedExecution, before: Mapping[str, int], done: int
) -> Iterator[tuple[int, str]]:
    """`before` has the steps and BD runs that each actor had made before the last dispatch."""
    totals = {core.name: steps.total() for core in machine.cores if (steps := _steps(core.program))}
    for channel in (channel for channel in machine.channels if channel.tasks):
        chains = [places_run(channel, task) for task in channel.tasks]
        if all(channel.bds[chain[-1]].next is None for chain in chains):
            totals[channel.name] = sum(
                len(chain) * task.repeat for chain, task in zip(chains, channel.tasks, strict=True)
            )
    for name, total in totals.items():
        made = (execution.cores.get(name) or execution.channels[name]).done
        if made > before[name]:
            yield done + (total - made) // (made - before[name]), name


def _steps(item: Step | StepLoop) -> Counter[str] | None:
    """By the routine that they enter, or ''. None if they never end."""
    if isinstance(item, Step):
        return Counter([item.routine if item.enters else ""])
    counts = [_steps(each) for each in item.body]
    if item.times is None or None in counts:
        return None
    return Counter({name: count * item.times for name, count in sum(filter(None, counts), Counter[str]()).items()})


def _midway(core: Core, calls: Counter[tuple[str, str]]) -> Iterator[Problem]:
    """A dispatch makes whole iterations of an endless loop only if it calls functions in the same proportions."""
    last = core.program.body[-1]
    body = _steps(StepLoop(last.body)) if isinstance(last, StepLoop) and last.times is None else None
    made = {name: sum(count for (routine, _), count in calls.items() if routine == name) for name in body or () if name}
    if body and len({Fraction(count, body[name]) for name, count in made.items()}) > 1:
        counts = listed(
            [f"{count:,} of {body[name]:,} calls of {name.partition('.')[2]}" for name, count in made.items()]
        )
        cause = (
            f"a dispatch leaves {core.name} in the middle of its loop, where the next one goes on: it makes {counts}."
        )
        fix = "Match the loop's counts to what the host moves. If it is meant, say how many: --set host.dispatches=N."
        yield Problem("unfinished", cause, fix, core.name, core.routines[0].where)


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
