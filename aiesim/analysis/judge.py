"""Runs a program, and gathers every finding into one result."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import partial

from aiesim.analysis import deadlock
from aiesim.analysis.budget import count_instances
from aiesim.analysis.contents import check_contents
from aiesim.analysis.cures import Cure, find_cure
from aiesim.analysis.expectations import resolve
from aiesim.analysis.figures import stuck_port
from aiesim.analysis.hazards import check_hazards, unwritten_readers
from aiesim.analysis.headroom import find_headroom
from aiesim.analysis.running import Running
from aiesim.analysis.tiles import tile_figures
from aiesim.analysis.timeline import build_timeline
from aiesim.analysis.verdict import headline, unchecked
from aiesim.checks.result import Check, Effort, Resources, Result
from aiesim.engine.data.flow import Dataflow, Place, Tap
from aiesim.engine.observation import GraphTiming
from aiesim.engine.old_islands import time_islands
from aiesim.engine.simulation import Options
from aiesim.mapping.program import Actor, Endpoint, Graph, Program
from aiesim.scenario.model import Scenario

Progress = Callable[[str, float], None]  # what is being done, and how much of it is done
Listen = Callable[[Graph, GraphTiming], AbstractContextManager[dict[Place, Tap]]]


@dataclass(frozen=True)
class Request:
    full: bool = False
    strict: bool = False
    trace: bool = False
    listen: Listen | None = None  # gives taps that want every requested iteration of a graph
    sink_times: bool = False  # those taps need the cycle of each word
    progress: Progress | None = None


def judge(scenario: Scenario, program: Program, request: Request) -> Result:
    result = Result(
        "illegal", scenario=scenario, device=program.device.name, aie_clock_mhz=float(program.clock / 10**6)
    )
    plios = [sum(t.interface == "plio" for t in terminals.values()) for terminals in (scenario.sources, scenario.sinks)]
    result.resources = Resources(len(program.tiles), len(scenario.kernels), *plios)
    result.warnings = list(map(str, program.warnings))
    if program.problems:
        result.checks = [Check.failed(problem) for problem in program.problems]
        result.unchecked, result.instances = ["order", "rate", "routing"], count_instances(scenario, {}, [])
    else:
        _Judge(scenario, program, request, result).run()
        if request.strict:
            result.checks += [Check("warning", "", False, warning) for warning in result.warnings]
        result.verdict = "deadlock" if result.deadlock else "pass" if all(c.ok for c in result.checks) else "fail"
    result.checks.sort(key=lambda check: (check.ok, check.kind != "deadlock"))
    result.headline = headline(result, program.device)
    return result


class _Judge:
    def __init__(self, scenario: Scenario, program: Program, request: Request, result: Result) -> None:
        self.scenario, self.program, self.request, self.result = scenario, program, request, result
        self.graphs = list(program.graphs())
        self.expected = resolve(scenario, program)
        self.ordered: set[Endpoint] = set()
        self.running: list[Running] = []
        self.cures: dict[int, Cure] = {}  # like graphs share their timing, and so their cure

    def run(self) -> None:
        scenario, program, request, result = self.scenario, self.program, self.request, self.result
        progress = request.progress and partial(request.progress, "Simulating")
        options = Options(full=request.full, trace=request.trace)
        timings = time_islands(program.islands, program.device, options, self._logged(), progress)
        live = {i: timing for i, timing in zip(program.islands, timings, strict=True) if timing.outcome != "deadlock"}
        headroom = find_headroom(live, program.device)
        for island, timing in zip(program.islands, timings, strict=True):
            for number, (graph, seen) in enumerate(zip(island.graphs, timing.graphs, strict=True)):
                check_hazards(graph, seen, scenario, result)
                if timing.outcome == "deadlock":
                    self._stuck_graph(graph, seen)
                else:
                    self._live_graph(Running(island, timing, number, headroom.get(graph), scenario, program))
        if len(live) == len(timings):
            result.steady_state = "proved" if all(timing.outcome == "proved" for timing in timings) else "measured"
            limit = min(self.running, key=Running.urgency).bottleneck()
            result.bottleneck, result.bottleneck_reason = limit.name, f"{limit.reason}. {limit.fix}"
        result.instances = count_instances(scenario, result.budgets, [r for g in self.running for r in g.free_msps()])
        result.tiles = tile_figures(program, timings)
        rated = {running.graph for running in self.running if running.rated}
        result.unchecked = unchecked(scenario, self.graphs, self.ordered, rated, self.expected)
        distinct = {id(timing): timing for timing in timings}.values()
        result.effort = Effort(max(t.cycles for t in distinct), sum(t.words for t in distinct))
        if request.trace:
            result.timeline = build_timeline(program, timings)

    def _logged(self) -> set[Actor]:
        """The ports whose every word's cycle is needed."""
        logged: set[Actor] = {reader for graph in self.graphs for reader in unwritten_readers(graph)}
        for port in (port for graph in self.graphs for port in graph.pl_ports):
            if (self.request.trace and port.pace.interval) if port.sends else self.request.sink_times:
                logged.add(port)
        return logged

    def _listeners(self, graph: Graph, timing: GraphTiming) -> AbstractContextManager[dict[Place, Tap]]:
        return self.request.listen(graph, timing) if self.request.listen else nullcontext({})

    def _stuck_graph(self, graph: Graph, timing: GraphTiming) -> None:
        self.result.ports |= {endpoint.name: stuck_port(endpoint, graph, timing) for endpoint in graph.endpoints}
        if not timing.stuck:  # it only shares a tile with one that is
            return
        if id(timing) not in self.cures:
            self.cures[id(timing)] = find_cure(graph, timing.stuck, self.program.device)
        check, names = deadlock.explain(graph, timing.stuck, self.cures[id(timing)])
        self.result.checks.append(check)
        self.result.deadlock += names
        with self._listeners(graph, timing) as listeners:
            begun = 1 + max(iterations for iterations, _ in timing.stuck.steps)
            flow = Dataflow(graph, {place: [listener] for place, listener in listeners.items()})
            for _ in flow.run(min(begun, graph.iterations) if listeners else 0):
                pass

    def _live_graph(self, running: Running) -> None:
        graph, progress = running.graph, self.request.progress

        def share(part: float) -> None:
            if progress:
                progress("Checking the data", (len(self.running) + part) / len(self.graphs))

        with self._listeners(graph, running.seen) as listeners:
            contents = check_contents(graph, self.expected[graph], self.scenario, listeners, self.request.full, share)
        self.ordered |= contents.ordered
        self.result.checks += contents.checks
        running.report(self.expected[graph], contents.reach, self.result)
        self.running.append(running)
