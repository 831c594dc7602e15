"""Follows the host's tasks: whether a queue can overflow, a running BD be rewritten, or a task outlast the dispatch."""

from collections import defaultdict, deque
from collections.abc import Mapping
from dataclasses import dataclass

from aiesim.checks.dispatch.findings import Findings, line_of
from aiesim.checks.dispatch.supply import VectorClock
from aiesim.errors import Problem
from aiesim.machine.dma import Channel, Task, bd_chain
from aiesim.machine.host import Push, WriteBd
from aiesim.machine.memory import Site
from aiesim.machine.program import Machine
from aiesim.phrases import plural

_AWAIT = "give that task issue_token = true, and await it (dma_await_task or dma_wait)"


def places_run(channel: Channel, task: Task) -> list[int]:
    return bd_chain(channel.bds, task.start).places


def task_words(channel: Channel, task: Task) -> int:
    return task.repeat * sum(channel.bds[place].addressing.length for place in places_run(channel, task))


@dataclass(eq=False)
class QueuedTask:
    channel: Channel
    task: Task
    where: str
    pushed: VectorClock | None = None  # None if the configuration queued it
    ended: VectorClock | None = None
    loaded_at_once: bool = False  # it is one run of one BD, on a channel that was known to be idle

    @property
    def places(self) -> list[int]:
        return places_run(self.channel, self.task)


class Tasks:
    def __init__(self, machine: Machine, index: Mapping[str, int], findings: Findings, waits_for_queue: bool) -> None:
        self.machine, self.index, self.findings, self.waits_for_queue = machine, index, findings, waits_for_queue
        self.channels = {channel.name: channel for channel in machine.channels}
        self.queued = {c.name: [QueuedTask(c, task, c.where) for task in c.tasks] for c in machine.channels}
        self.waiting = {name: deque(tasks) for name, tasks in self.queued.items()}  # that have not ended
        self.tokens: dict[str, deque[VectorClock]] = defaultdict(deque)
        self.outlasting: list[QueuedTask] = []  # that the host has returned without
        self._written: dict[tuple[str, int], WriteBd] = {}
        self._holds: dict[tuple[Site | None, int], WriteBd] = {}  # what each BD of each tile holds
        self._users: dict[tuple[Site | None, int], list[QueuedTask]] = defaultdict(list)

    def known_done(self, task: QueuedTask, host: VectorClock) -> bool:
        own = self.index[task.channel.name]
        return task.ended is not None and bool(host[own] >= task.ended[own])

    def end(self, channel: Channel, clock: VectorClock) -> None:
        task = self.waiting[channel.name].popleft()
        task.ended = clock
        if task.task.token:
            self.tokens[channel.name].append(clock)

    def room_made(self, push: Push) -> QueuedTask | None:
        """The task that must be over before this push: one runs, and the queue holds the next."""
        before = self.queued[push.channel]
        ahead = self.machine.device.dma(self.channels[push.channel].tile).queue_depth + 1
        return before[-ahead] if len(before) >= ahead else None

    def push(self, push: Push, host: VectorClock) -> None:
        channel, older = self.channels[push.channel], self.room_made(push)
        if older and not self.known_done(older, host) and not self.findings.has("queue", channel.name):
            self._overflow(push, older, host)
        task = QueuedTask(channel, push.task, push.where, host)
        idle = all(self.known_done(last, host) for last in self.queued[channel.name][-1:])
        task.loaded_at_once = idle and push.task.repeat == 1 and channel.bds[push.task.start].next is None
        self.queued[channel.name].append(task)
        self.waiting[channel.name].append(task)
        for write in (self._written[channel.name, place] for place in task.places):
            self._users[channel.site, write.number].append(task)
            if self._differ(latest := self._holds[channel.site, write.number], write):
                cause = f"this task starts after {line_of(latest.where)} has overwritten its BD, number {write.number}."
                self.findings.add(
                    Problem("descriptor", cause, "Free a task only after its last start.", channel.name, push.where)
                )

    def write(self, write: WriteBd, host: VectorClock) -> None:
        channel = self.channels[write.channel]
        key = channel.site, write.number
        self._users[key] = running = [task for task in self._users[key] if not self.known_done(task, host)]
        iterates = channel.bds[write.place].addressing.iteration_wrap > 1
        if running and (iterates or self._differ(self._holds[key], write)):
            cause = (
                f"this rewrites BD {write.number} of its tile, which the task of {running[0].channel.name} from "
                f"{line_of(running[0].where)} may still be using: nothing that the host has waited for implies its end."
            )
            fix = f"Use another BD id, or before this line {_AWAIT}. dma_free_task waits for nothing."
            # Programs are known to run that rewrite a BD which the channel has loaded and can finish unaided.
            harmless = all(task.loaded_at_once and task.ended is not None for task in running)
            cause += " That is harmless only if the channel has loaded the BD by then." if harmless else ""
            self.findings.add(Problem("descriptor", cause, fix, running[0].channel.name, write.where), not harmless)
        self._holds[key] = self._written[write.channel, write.place] = write

    def returned(self, host: VectorClock) -> None:
        """The dispatch is over, and the host may reuse its buffers."""
        for name, tasks in self.queued.items():
            pushed = self.channels[name].tile == "shim" and tasks and tasks[-1].pushed is not None
            if pushed and not self.known_done(tasks[-1], host):
                self.outlasting.append(next(task for task in tasks if not self.known_done(task, host)))

    def _differ(self, first: WriteBd, second: WriteBd) -> bool:
        return self.channels[first.channel].bds[first.place] != self.channels[second.channel].bds[second.place]

    def _overflow(self, push: Push, older: QueuedTask, host: VectorClock) -> None:
        channel, device = older.channel, self.machine.device
        open_tasks = [task for task in self.queued[channel.name] if not self.known_done(task, host)]
        depth = device.dma(channel.tile).queue_depth
        # With no kernel to hold them up, tasks that the interface tile takes in whole race only with the host.
        words = sum(task_words(channel, each.task) for each in open_tasks[:-depth])
        absorbed = not channel.writes and not self.machine.cores and words <= device.switches.shim_read_words
        cause = (
            f"this push {'may' if absorbed else 'can'} overflow the task queue of {channel.name}, which holds {depth}: "
            f"{plural(len(open_tasks), 'earlier task')} may be unfinished, and a push to a full queue is dropped."
        )
        if absorbed:
            cause += " They are short, so it depends on how fast the host pushes."
        fix = (
            f"Before it, wait for the task from {line_of(older.where)}: {_AWAIT}. "
            "If your compiler makes the host wait for room, --set host.waits_for_queue=true."
        )
        self.findings.add(Problem("queue", cause, fix, channel.name, push.where), certain=not absorbed)


def unfinished(task: QueuedTask) -> Problem:
    channel = task.channel
    buffer, verb = channel.bds[task.task.start].buffer, "writing" if channel.writes else "reading"
    if task.ended is None:
        cause = f"the host returns while {channel.name} is still {verb} {buffer}, and that task never ends."
        fix = ""
    else:
        cause = f"the host can return while {channel.name} is still {verb} {buffer}: no wait implies that task's end."
        fix = f"Before the sequence ends, {_AWAIT}."
        if not channel.writes:
            fix = f"No awaited output depends on all of this input. Await one that does, or {_AWAIT}."
    return Problem("unfinished", cause, fix, channel.name, task.where)
