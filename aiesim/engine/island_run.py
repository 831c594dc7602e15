"""Runs one island until its steady state is known, or until it halts."""

import operator
from fractions import Fraction
from functools import partial

import numpy as np
from simpy import Event

from aiesim.engine.control.halts import find_halt
from aiesim.engine.control.island import ControlPlane
from aiesim.engine.control.process import Process
from aiesim.engine.counts import NEVER
from aiesim.engine.events import GraphRecord, Recording, Repetition
from aiesim.engine.options import Options
from aiesim.engine.progress import GraphProgress
from aiesim.engine.readings import note_conflicts, note_peak_stalls, note_rates, note_stalls
from aiesim.engine.steady_state import (
    History,
    Snapshot,
    due_period,
    measured_period,
    shortest_paced_repeat,
    shortest_repeat,
)
from aiesim.errors import InputError
from aiesim.machine.conditions import Conditions
from aiesim.machine.dma import Channel
from aiesim.machine.host import HOST
from aiesim.machine.memory import TileBuffer
from aiesim.machine.program import Graph, Machine

MAX_PACE_RATIO = 10_000  # iterations of one graph for each of another's on the same tile
MAX_HOST_CYCLES = 1 << 32
_AFTER_THE_HOST = 1 << 22  # cycles
_SNAPSHOT_EVERY = 4  # iterations, where they are only needed to measure over
_SPARE_LOG_WORDS = 1 << 19  # of each port, for a trace


class Simulation:
    def __init__(self, machine: Machine, conditions: Conditions, options: Options) -> None:
        self.machine, self.options = machine, options
        self.control = ControlPlane(machine, conditions, options.logged, options.trace, self)
        self.graphs = []
        for graph in machine.graphs:
            processes = [self.control.processes[name] for name in graph.actors]
            record = GraphRecord({process.name: process.record for process in processes})
            self.graphs.append(GraphProgress(graph, processes, record, due_period(machine, graph)))
        self.graph_of = {name: progress for progress in self.graphs for name in progress.graph.actors}
        self.iterates = options.until is None and all(graph.iterations for graph in machine.graphs)
        self.history = History()
        self.window: tuple[Snapshot, Snapshot] | None = None  # the steady state, once the search for it has ended
        longest = max(options.bound.fewest, options.bound.most) * options.bound.patience
        self.may_repeat = options.may_repeat and shortest_repeat(machine) <= longest
        # While one of these ports keeps its pace, no state can come again within the search.
        port = self.control.layout.port
        self.unrepeating = [port[each.name] for each in machine.pl_ports if shortest_paced_repeat(each) > longest]
        self.proved = False
        self.rounds = 0  # the iterations that every graph has finished

    def run(self) -> Recording:
        control, layout, start = self.control, self.control.layout, self._snapshot()
        if self.iterates or self.options.until is not None:
            control.run(self._finished, NEVER if self.options.until is None else self.options.until)
        else:
            self._run_to_halt()
        now = int(control.env.now)
        self._find_halts(now, [progress for progress in self.graphs if not progress.record.halt])
        last = self._snapshot()
        recording = Recording({each.graph.name: each.record for each in self.graphs}, cycles=now, words=self._words())
        if self.window and not any(progress.record.halt for progress in self.graphs):
            for number, progress in enumerate(self.graphs):
                iterations = self.window[1].completed[number] - self.window[0].completed[number]
                progress.record.outcome = "proved" if self.proved else "measured"
                note_stalls(progress.record, layout, *self.window, iterations)
                note_peak_stalls(progress.record, number, layout, self.history.snapshots)
                note_rates(progress.graph, progress.record, layout, self.window, last)
            note_conflicts(recording, layout, *self.window)
        elif not self.iterates:
            for progress in self.graphs:
                for process in progress.processes:
                    process.note_work()
                progress.record.period = Fraction(max(now, progress.record.halt.cycle if progress.record.halt else 0))
                note_stalls(progress.record, layout, start, last, 1)
            note_conflicts(recording, layout, start, last)
        for progress in self.graphs:
            progress.record.cut = self.options.trace and not control.context.tracing
        recording.holds, recording.grants = control.context.holds, control.grants()
        return recording

    def _run_to_halt(self) -> None:
        """What still runs long after the host has ended, such as a ring that nothing holds up, runs for ever."""
        host, until = self.control.processes.get(HOST), _AFTER_THE_HOST
        while self.control.run(self._finished, until) and until < MAX_HOST_CYCLES:
            if host is None or (host.ended and host.asked + _AFTER_THE_HOST <= until):
                return
            until *= 2

    def ends_by_the_clock(self, process: Process) -> bool:
        return self.graph_of[process.name].must_wait(process.iteration)

    def iteration_ends(self, process: Process, cycle: int) -> None:
        progress, record, iteration = self.graph_of[process.name], process.record, process.iteration
        asked_for = progress.graph.iterations
        judged = self.window is None or iteration < progress.record.judged
        if judged or iteration == asked_for - 1:
            record.iterations[iteration] = process.first, cycle
        process.count_next(progress.next_watched(iteration + 1))
        if not iteration:
            process.note_work()
        if process.log:
            log, process.log = np.concatenate(process.log), []
            # Iterations that are known to repeat need no log of their own, so memory does not grow with the run.
            needed = (judged or not self.proved) and (iteration < asked_for or not self.iterates)
            if needed or iteration * len(log) < _SPARE_LOG_WORDS:
                record.logs.append(log)
        if (latest := progress.finish(iteration, cycle)) is not None:
            env = self.control.env
            env.timeout(latest - env.now).callbacks.append(partial(self._completed, progress, iteration + 1))

    def _completed(self, progress: GraphProgress, iterations: int, _: Event) -> None:
        progress.completed = iterations
        self.control.look = self.iterates

    def _finished(self, now: int) -> bool:
        """Called when a graph has got further."""
        self.control.look = False
        if self.options.progress:
            self.options.progress(min(1.0, *(each.completed / each.graph.iterations for each in self.graphs)))
        if not self.proved and len(self.graphs) > 1:
            if self._find_halts(now, [each for each in self.graphs if each.completed == each.checked]):
                return True
            for progress in self.graphs:
                progress.checked = progress.completed
        if self.window is None:
            slowest, fastest = (pick(self.graphs, key=lambda each: each.completed) for pick in (min, max))
            if slowest.completed > self.rounds:
                if not self.rounds:
                    for progress in self.graphs:
                        progress.head_start = progress.completed
                self.rounds = slowest.completed
                self._search(now, fastest.completed)
            elif fastest.completed > MAX_PACE_RATIO * (self.rounds + 1):
                raise self._too_unlike(slowest.graph, fastest.graph)
        return all(progress.completed >= progress.goal for progress in self.graphs)

    def _too_unlike(self, slow: Graph, fast: Graph) -> InputError:
        def in_a_tile(graph: Graph) -> TileBuffer | None:
            channels = [actor for actor in map(self.machine.actor.get, graph.actors) if isinstance(actor, Channel)]
            return next((self.machine.buffer[c.bds[0].buffer] for c in channels if c.tile == "memory"), None)

        too_fast = f"but iterates over {MAX_PACE_RATIO:,} times as often, which is the limit."
        if (first := in_a_tile(fast)) and (second := in_a_tile(slow)) and first.site == second.site:
            cause = f"{first.label} shares a memory tile with {second.label}, {too_fast}"
            return InputError(cause, "Pin them to different tiles.", first.where)
        cause = f"the graph of {fast.name} shares memory with that of {slow.name}, {too_fast}"
        return InputError(cause, "Give it a larger repetition_count, or simulate them apart.")

    def _find_halts(self, now: int, graphs: list[GraphProgress]) -> bool:
        control = self.control
        if graphs := [progress for progress in graphs if control.asleep(progress.processes)]:
            control.settle(now)
        for progress in graphs:
            if control.asleep(progress.processes):
                progress.record.outcome = "halted"
                progress.record.halt = halt = find_halt(progress.processes, control.context, control.users)
                if control.context.tracing:
                    ends = [process.record.trace[-1].end for process in progress.processes if process.record.trace]
                    for process in progress.processes:
                        process.note_halt(max([halt.cycle + 1, *ends]))
        return any(progress.record.halt for progress in graphs)

    def _search(self, now: int, most_iterations: int) -> None:
        bound, words = self.options.bound, self._words()
        # Rates are measured over the later half of a run, which must not go back to before a late graph began.
        together = all(each.completed >= 2 * each.head_start for each in self.graphs)
        long_enough = together and bound.reached(self.rounds, most_iterations, words)
        if not (self.may_repeat or self.rounds % _SNAPSHOT_EVERY == 1 or long_enough):
            return
        self.control.settle(now)
        self.history.snapshots.append(snapshot := self._snapshot())
        completed = {name: progress.completed for name, progress in self.graph_of.items()}
        looks = self.may_repeat and not self.history.kept_pace(self.unrepeating)
        if looks and (earlier := self.history.repeats(self.control.fingerprint(now, completed), snapshot)):
            self.window, self.proved = (earlier, snapshot), True
            for progress, before, after in zip(self.graphs, earlier.completed, snapshot.completed, strict=True):
                # Only iterations that began after the earlier moment are sure to repeat from their first word.
                first = 1 + max(earlier.iterations[name] for name in progress.graph.actors)
                progress.record.repeat = Repetition(first, after - before, now - earlier.cycle)
                progress.record.judged = first + after - before
        elif long_enough and (
            bound.reached(self.rounds, most_iterations, words, bound.patience) or not self._loss_to_come(snapshot)
        ):
            middle = self.history.snapshots[len(self.history.snapshots) // 2]
            # One beat can end several iterations, and a graph can rest between bursts. A rate needs time and work.
            if middle.cycle == now or any(map(operator.eq, middle.completed, snapshot.completed)):
                return
            self.window = middle, snapshot
            for progress in self.graphs:
                progress.record.judged = progress.completed
        else:
            return
        self._set_goals()

    def _set_goals(self) -> None:
        """How far each graph still has to go, once the steady state is known."""
        for progress in self.graphs:
            asked_for, everything = progress.graph.iterations, self.options.full or not self.proved
            judged = progress.record.judged if self.options.delays else 0
            progress.goal = max(judged, asked_for if everything and not self.options.rates_only else 0)
            if self.options.trace:
                progress.goal = max(progress.goal, min(asked_for, self.options.bound.fewest))
            if not self.options.logged and progress.goal == asked_for:
                begun = max(process.iteration for process in progress.processes)
                progress.unwatched = range(max(begun + 1, progress.record.judged), asked_for - 2)

    def _loss_to_come(self, snapshot: Snapshot) -> bool:
        """Whether buffers still hide a lag that grows. Going on a while then tells when the first sample is lost."""
        if self.rounds % self.options.bound.fewest:
            return any(progress.due for progress in self.graphs)  # looking costs more than an iteration does
        return any(
            each.due
            and all(snapshot.ports["overrun_at"][process.port] == NEVER for process in each.processes)
            and measured_period(each.record.actors.values(), each.completed, each.due) > each.due
            for each in self.graphs
        )

    def _words(self) -> int:
        return int(self.control.layout.state.ends["count"][1::2].sum())

    def _snapshot(self) -> Snapshot:
        state, processes = self.control.layout.state, self.control.processes
        return Snapshot(
            int(self.control.env.now),
            [progress.completed for progress in self.graphs],
            {name: process.iteration for name, process in processes.items()},
            {name: process.lock_cycles for name, process in processes.items()},
            state.ports.view(np.uint8).copy().view(state.ports.dtype),  # as bytes, which is many times as quick
            state.arbiters["conflicts"].copy(),
            state.collisions.copy(),
        )
