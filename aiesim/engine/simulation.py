"""Runs one island: its processes, and the banks' process, which advances the datapath between their events."""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial

import numpy as np
import simpy
from simpy.events import EventPriority

from aiesim.device.model import Device
from aiesim.engine.datapath.driver import Datapath
from aiesim.engine.datapath.layout import Layout
from aiesim.engine.datapath.records import DUE, NEVER
from aiesim.engine.locks import UNSET, Alarm, Locks
from aiesim.engine.observation import ActorTiming, GraphTiming, IslandTiming, Repeat, Span
from aiesim.engine.processes import Machine, Process, Steps, process_for
from aiesim.engine.steady import Bound, History, Snapshot, due_period, measured_period
from aiesim.engine.summary import summarise, where_stuck
from aiesim.errors import InputError
from aiesim.mapping.program import Actor, Graph, Island

_LAST = EventPriority(2)  # the banks act once every other process has posted its job for the cycle
MAX_PACE_RATIO = 10_000  # iterations of one graph for each of another's on the same tile
MAX_SPANS = 50_000  # of one island's trace
_SPARE_LOG_WORDS = 1 << 19  # of each port, for a trace


@dataclass(frozen=True)
class Options:
    full: bool = False  # simulate all iterations, even those that are known to repeat
    trace: bool = False
    rates_only: bool = False  # stop as soon as the steady rates are known
    bound: Bound = Bound()  # noqa: RUF009 (frozen)


class _Run:
    """One graph's processes, and how far they have got."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.processes: list[Process] = []
        self.timing = GraphTiming([ActorTiming() for _ in graph.actors])
        self.completed = 0  # iterations that every process has finished
        self.finishers: dict[int, int] = {}
        self.goal: float = math.inf
        self.pauses = any(port.pace.pauses for port in graph.pl_ports)
        self.checked = -1  # `completed` when it was last checked for deadlock


class Simulation:
    def __init__(
        self,
        island: Island,
        device: Device,
        options: Options,
        logged: Collection[Actor] = (),
        progress: Callable[[float], None] | None = None,
    ) -> None:
        self.options, self.progress = options, progress
        self.env = simpy.Environment()
        self.layout = Layout(island, device, logged)
        self.datapath = Datapath(self.layout.state)
        locks = {memory: Locks(memory) for graph in island.graphs for memory in graph.memories}
        self.spans: list[Span] = []
        self.machine = Machine(self.env, self.layout, self.datapath, locks, self.spans if options.trace else None)
        self.runs = [_Run(graph) for graph in island.graphs]
        for run in self.runs:
            for actor, timing in zip(run.graph.actors, run.timing.actors, strict=True):
                run.processes.append(process_for(actor, self.machine, partial(self._iteration_ends, run, timing)))
        self.processes = sorted((p for run in self.runs for p in run.processes), key=lambda process: process.port)
        self.alarms = [process.alarm for process in self.processes]
        self.history = History()
        self.window: tuple[Snapshot, Snapshot] | None = None  # the steady state, once the search for it has ended
        self.proved = self.advanced = False
        self.rounds = 0

    def run(self) -> IslandTiming:
        for process in self.processes:
            self.env.process(process.run())
        self.env.run(self.env.process(self._banks()))
        timing = IslandTiming([run.timing for run in self.runs], "deadlock", cycles=int(self.env.now))
        timing.words = int(self.layout.state.links["taken"].sum())
        traces = {p.port: actor.trace for r in self.runs for p, actor in zip(r.processes, r.timing.actors, strict=True)}
        for span in self.spans:
            traces[span.actor].append(span)
        if self.window and not any(run.timing.stuck for run in self.runs):
            timing.outcome = "proved" if self.proved else "measured"
            latest = self.window[1] if self.proved else self._snapshot()
            summarise(timing, [run.graph for run in self.runs], self.layout, self.window, latest)
        return timing

    def _banks(self) -> Steps:
        env, advance, done, alarms = self.env, self.datapath.advance, self.datapath.done, self.alarms
        peek, alarm, now = env.peek, Alarm(env), 0
        while True:
            if self.advanced and self._finished(now):
                return
            horizon: int = min(peek(), NEVER)  # type: ignore[assignment]
            for place in range(0, 2 * advance(horizon), 2):
                at = done[place + 1]
                alarms[done[place]].ring(at, now)
                if at < horizon:
                    horizon = at
            if horizon == NEVER:
                self._find_deadlock(now, self.runs)
                return
            yield alarm.wait().ring(horizon, now, _LAST)
            now = alarm.at

    def _iteration_ends(self, run: _Run, timing: ActorTiming, process: Process, first: int) -> None:
        iteration = process.iteration
        process.iteration, process.steps = iteration + 1, 0
        judged = self.window is None or iteration < run.timing.judged
        # A pause in a data file can come at any time, so no earlier iteration stands for a later one.
        irregular = run.pauses and not self.proved and iteration < run.graph.iterations
        if judged or iteration == run.graph.iterations - 1 or (irregular and getattr(process.actor, "pace", None)):
            timing.spans[iteration] = first, process.alarm.at
        if process.log:
            log, process.log = np.concatenate(process.log), []
            # Iterations that are known to repeat need no log of their own, so memory does not grow with the run.
            needed = judged or not (self.proved or process.sends)
            if (needed and iteration < run.graph.iterations) or iteration * len(log) < _SPARE_LOG_WORDS:
                timing.logs.append(log)
        finishers = run.finishers.pop(iteration, 0) + 1
        if finishers < len(run.processes):
            run.finishers[iteration] = finishers
        else:
            run.completed, self.advanced = iteration + 1, True

    def _finished(self, now: int) -> bool:
        """Called when a graph has got one iteration further."""
        self.advanced = False
        if len(self.spans) > MAX_SPANS:
            self.machine.spans = None
        if self.progress:
            self.progress(min(1.0, *(run.completed / run.graph.iterations for run in self.runs)))
        if not self.proved:
            if len(self.runs) > 1 and self._find_deadlock(now, [r for r in self.runs if r.completed == r.checked]):
                return True
            for run in self.runs:
                run.checked = run.completed
        if self.window is None:
            slowest, fastest = (pick(self.runs, key=lambda run: run.completed) for pick in (min, max))
            if slowest.completed > self.rounds:
                self.rounds = slowest.completed
                self._search(now, fastest.completed)
            elif fastest.completed > MAX_PACE_RATIO * (self.rounds + 1):
                slow, fast = (next(m for m in run.graph.memories if m.site) for run in (slowest, fastest))
                cause = f"{fast.name} shares a memory tile with {slow.name}, but iterates over {MAX_PACE_RATIO:,} times"
                raise InputError(f"{cause} as often, which is the limit.", "Pin them to different tiles.", fast.where)
        return all(run.completed >= run.goal for run in self.runs)

    def _settle(self, now: int) -> None:
        done = self.datapath.done
        for place in range(0, 2 * self.datapath.advance(now, settle=True), 2):
            self.alarms[done[place]].ring(done[place + 1], now)

    def _find_deadlock(self, now: int, runs: list[_Run]) -> bool:
        """A graph is dead when none of its processes has an event coming, and none of its channels an access."""
        runs = [run for run in runs if all(process.alarm.at == UNSET for process in run.processes)]
        if runs:
            self._settle(now)
        states = self.layout.state.ports["state"]
        for run in runs:
            if all(process.alarm.at == UNSET and states[process.port] != DUE for process in run.processes):
                run.timing.stuck = where_stuck(run.graph, run.processes, run.timing, self.layout)
        return any(run.timing.stuck for run in runs)

    def _search(self, now: int, most_iterations: int) -> None:
        self._settle(now)
        snapshot, bound = self._snapshot(), self.options.bound
        words = int(self.layout.state.links["taken"].sum())
        if earlier := self.history.repeats(self._fingerprint(now), snapshot):
            self.window, self.proved = (earlier, snapshot), True
            for run, before, after in zip(self.runs, earlier.completed, snapshot.completed, strict=True):
                # Only iterations that began after the earlier moment are sure to repeat from their first word.
                first = 1 + max(earlier.iterations[process.port] for process in run.processes)
                run.timing.repeat = Repeat(first, after - before, now - earlier.cycle)
                run.timing.judged = first + after - before
        elif bound.reached(self.rounds, most_iterations, words) and (
            bound.reached(self.rounds, most_iterations, words, bound.patience) or not self._loss_to_come(snapshot)
        ):
            middle = self.history.snapshots[len(self.history.snapshots) // 2]
            if middle.cycle == now:  # one beat can end several iterations, and a rate needs some time
                return
            self.window = middle, snapshot
            for run in self.runs:
                run.timing.judged = run.completed
        else:
            return
        for run in self.runs:
            everything = self.options.full or not self.proved
            run.goal = 0 if self.options.rates_only else max(run.timing.judged, run.graph.iterations * everything)
            if self.options.trace:
                run.goal = max(run.goal, min(run.graph.iterations, bound.fewest))

    def _loss_to_come(self, snapshot: Snapshot) -> bool:
        """Whether buffers still hide a lag that grows. Going on a while then tells when the first sample is lost."""
        if self.rounds % self.options.bound.fewest:
            return any(due_period(run.graph) for run in self.runs)  # looking costs more than an iteration does
        return any(
            (due := due_period(run.graph))
            and all(snapshot.overrun_at[process.port] == NEVER for process in run.processes)
            and measured_period(run.timing.actors, run.completed, due) > due
            for run in self.runs
        )

    def _snapshot(self) -> Snapshot:
        state = self.layout.state
        return Snapshot(
            int(self.env.now),
            [run.completed for run in self.runs],
            [process.iteration for process in self.processes],
            np.array([process.lock_cycles for process in self.processes]),
            **{name: state.ports[name].copy() for name in ("lost", "lag", "max_lag", "overrun_at", "waits")},
            conflicts=state.arbiters["conflicts"].copy(),
            collisions=state.collisions.copy(),
        )

    def _fingerprint(self, now: int) -> np.ndarray[tuple[int], np.dtype[np.int64]]:
        control: list[int] = []
        for run in self.runs:
            for process in run.processes:
                due = UNSET if process.alarm.at == UNSET else process.alarm.at - now
                control += (process.iteration - run.completed, process.position(), due, id(process.waiting))
            for memory in run.graph.memories:
                # Copies count from the one whose turn it is. Which that is matters only if they meet other banks.
                locks, turn = self.machine.locks[memory], run.completed * memory.fills % memory.copies
                control.append(turn * (memory in self.layout.unlike_copies))
                for side in (locks.full, locks.free):
                    control += (lock.opened - now for lock in side[turn:] + side[:turn] if lock.releasers)
        return np.concatenate([control, self.datapath.fingerprint(now)])
