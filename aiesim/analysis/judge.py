"""Runs a program, and gathers every finding into one result."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cache, partial

from aiesim.analysis import deadlock, hazards
from aiesim.analysis.bottleneck import Bottleneck, find_bottleneck
from aiesim.analysis.budget import count_instances, judge_budget
from aiesim.analysis.contents import check_contents
from aiesim.analysis.expectations import resolve
from aiesim.analysis.experiments import changed
from aiesim.analysis.figures import Figures, stuck_port, tile_figures
from aiesim.analysis.headroom import find_headroom
from aiesim.analysis.result import Check, Effort, KernelFigures, Period, Resources, Result
from aiesim.analysis.timeline import build_timeline
from aiesim.analysis.verdict import headline, unchecked
from aiesim.engine.dataflow import Place, Tap
from aiesim.engine.islands import time_islands
from aiesim.engine.observation import GraphTiming, IslandTiming
from aiesim.engine.simulation import Options
from aiesim.engine.steady import due_period
from aiesim.engine.summary import kernel_cycles
from aiesim.mapping.program import Actor, Channel, Endpoint, Graph, Island, Program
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
        self.hazards = {memory: hazards.find_hazards(memory) for graph in self.graphs for memory in graph.memories}
        self.ordered: set[Endpoint] = set()
        self.rated: set[Graph] = set()
        self.free_msps: list[float] = []
        self.limits: list[
            tuple[tuple[int, float], Callable[[], Bottleneck]]
        ] = []  # the lowest key is the most pressing
        self.rooms: dict[int, list[tuple[int, int]]] = {}

    def run(self) -> None:
        program, request, result = self.program, self.request, self.result
        progress = request.progress and partial(request.progress, "Simulating")
        options = Options(full=request.full, trace=request.trace)
        timings = time_islands(program.islands, program.device, options, self._logged(), progress)
        live = [island for island, timing in zip(program.islands, timings, strict=True) if timing.outcome != "deadlock"]
        self.headroom = find_headroom(live, program.device)
        for island, timing in zip(program.islands, timings, strict=True):
            for number, graph in enumerate(island.graphs):
                self._check_hazards(graph, timing.graphs[number])
                if timing.outcome == "deadlock":
                    self._stuck_graph(graph, timing.graphs[number])
                else:
                    self._live_graph(island, timing, number)
        if len(live) == len(timings):
            result.steady_state = "proved" if all(timing.outcome == "proved" for timing in timings) else "measured"
            limit = min(self.limits, key=lambda limit: limit[0])[1]()
            result.bottleneck, result.bottleneck_reason = limit.name, f"{limit.reason}. {limit.fix}"
        result.instances = count_instances(self.scenario, result.budgets, self.free_msps)
        result.tiles = tile_figures(program, timings)
        result.unchecked = unchecked(self.scenario, self.graphs, self.ordered, self.rated)
        distinct = {id(timing): timing for timing in timings}.values()
        result.effort = Effort(max(t.cycles for t in distinct), sum(t.words for t in distinct))
        if request.trace:
            result.timeline = build_timeline(program, timings)

    def _logged(self) -> set[Actor]:
        """The ports whose every word's cycle is needed."""
        readers = [memory.readers[number] for memory, found in self.hazards.items() for number, _, _ in found.unwritten]
        logged: set[Actor] = {reader for reader in readers if isinstance(reader, Channel)}
        for port in (port for graph in self.graphs for port in graph.pl_ports):
            if (self.request.trace and port.pace.interval) if port.sends else self.request.sink_times:
                logged.add(port)
        return logged

    def _check_hazards(self, graph: Graph, timing: GraphTiming) -> None:
        for memory in graph.memories:
            found = self.hazards[memory]
            if found.shared:
                self.result.checks.append(Check.failed(hazards.two_writers(memory, found, self.scenario)))
            for number, place, word in found.unwritten:
                reader = memory.readers[number]
                logs = timing.actors[graph.actors.index(reader)].logs if isinstance(reader, Channel) else []
                cycle = int(logs[0][place]) if logs and place < len(logs[0]) else None
                problem = hazards.unwritten_read(memory, reader, word, cycle, self.scenario)
                if isinstance(reader, Channel):
                    self.result.checks.append(Check.failed(problem))
                else:
                    self.result.warnings.append(str(problem))

    def _listeners(self, graph: Graph, timing: GraphTiming) -> AbstractContextManager[dict[Place, Tap]]:
        return self.request.listen(graph, timing) if self.request.listen else nullcontext({})

    def _stuck_graph(self, graph: Graph, timing: GraphTiming) -> None:
        self.result.ports |= {endpoint.name: stuck_port(endpoint, graph, timing) for endpoint in graph.endpoints}
        if not timing.stuck:  # it only shares a tile with one that is
            return
        rooms: list[deadlock.Room] = [*graph.links, *graph.memories]
        if id(timing) not in self.rooms:
            extras = deadlock.clearing_room(graph, timing.stuck, self.program.device)
            self.rooms[id(timing)] = [(rooms.index(room), extra) for room, extra in extras.items()]
        check, names = deadlock.explain(graph, timing.stuck, {rooms[n]: extra for n, extra in self.rooms[id(timing)]})
        self.result.checks.append(check)
        self.result.deadlock += names
        with self._listeners(graph, timing) as listeners:
            if listeners:
                check_contents(graph, [], self.scenario, listeners, False, None)

    def _live_graph(self, island: Island, island_timing: IslandTiming, number: int) -> None:
        graph, timing, result, device = (
            island.graphs[number],
            island_timing.graphs[number],
            self.result,
            self.program.device,
        )
        expected, figures = self.expected[graph], Figures(graph, timing, self.program.clock)
        with self._listeners(graph, timing) as listeners:
            contents = check_contents(
                graph, expected, self.scenario, listeners, self.request.full, self._data_progress()
            )
        self.ordered |= contents.ordered
        result.checks += [*contents.checks, *(check for one in expected for check in figures.checks(one))]
        ports = {endpoint.name: figures.port(endpoint) for endpoint in graph.endpoints}
        result.ports |= ports
        result.channels |= {channel.name: figures.channel(channel) for channel in graph.channels}
        for kernel in graph.kernels:
            busy = float(kernel_cycles(kernel, device) / timing.period)
            result.kernels[kernel.name] = KernelFigures(kernel.calls * graph.iterations, busy)
        repeat = timing.repeat.iterations if timing.repeat else None
        result.periods.append(Period(tuple(ports), graph.iterations, float(timing.period), repeat))
        if due_period(graph) or any(one.stated.min_mb_per_s for one in expected):
            self.rated.add(graph)

        bottleneck = cache(partial(self._bottleneck, island, island_timing, number))
        margins = []
        for endpoint in graph.endpoints:
            backlog = timing.actors[figures.place[endpoint.actors[0]]].backlog
            if backlog is None:
                if endpoint.sends:
                    self.free_msps.append(ports[endpoint.name].mb_per_s / endpoint.dtype.bytes / endpoint.instances)
                continue
            shares, headroom = contents.reach.get(endpoint, [1.0]), self.headroom[graph].margin
            budget, check = judge_budget(
                endpoint, backlog, timing.period, shares, headroom, self.program.clock, self.scenario, bottleneck
            )
            result.budgets[endpoint.name] = budget
            result.checks.append(check)
            margins.append(budget.margin)
        too_slow = any(check.kind == "rate" and not check.ok for one in expected for check in figures.checks(one))
        slowest = min((port.mb_per_s for port in ports.values()), default=0)
        key = (
            (0, min(margins))
            if min(margins, default=0) < 0
            else (1, slowest)
            if too_slow
            else (2, min(margins))
            if margins
            else (3, slowest)
        )
        self.limits.append((key, bottleneck))

    def _data_progress(self) -> Callable[[float], None] | None:
        progress, before = self.request.progress, len(self.result.periods)
        return progress and (lambda part: progress("Checking the data", (before + part) / len(self.graphs)))

    def _bottleneck(self, island: Island, timing: IslandTiming, number: int) -> Bottleneck:
        graph, seen, device = island.graphs[number], timing.graphs[number], self.program.device
        backlogs = {port: own.backlog for port, own in zip(graph.pl_ports, seen.actors, strict=False) if own.backlog}
        if not backlogs or seen.period > (due_period(graph) or 0):
            return find_bottleneck(island, timing, number, device)
        if any(backlog.grows for backlog in backlogs.values()):
            slowest = next(port for port, backlog in backlogs.items() if not backlog.grows)
            return Bottleneck(slowest.name, "its sample_rate sets the pace of the whole graph", "Make the rates agree.")
        # The sources set the pace, so name what would limit it first.
        with changed(self.headroom[graph].changes):
            return find_bottleneck(island, self.headroom[graph].timing, number, device)
