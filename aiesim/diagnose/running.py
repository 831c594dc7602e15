"""One graph that runs for ever: its figures, its budgets and its bottleneck."""

from dataclasses import dataclass
from functools import cached_property

from aiesim.checks.budget import judge_budget
from aiesim.checks.buffers import BufferUse
from aiesim.checks.expectations import Expected
from aiesim.checks.figures import channel_figures, kernel_figures, port_figures, timed_checks
from aiesim.checks.result import Bottleneck, Budget, Check, Period, PortFigures, Result
from aiesim.checks.upstream import Upstream
from aiesim.diagnose.bottleneck.search import find_bottleneck
from aiesim.diagnose.design import Design
from aiesim.diagnose.overlays import more_copies
from aiesim.diagnose.rate_margin import keeps_pace, pl_ports, unpaced
from aiesim.diagnose.what_if import BRIEF, island_with
from aiesim.engine.events import GraphRecord, Recording
from aiesim.engine.simulate import simulate
from aiesim.errors import Problem
from aiesim.machine.core import Core
from aiesim.machine.dma import Channel
from aiesim.machine.program import Graph, Machine


@dataclass
class Running:
    design: Design
    island: Machine
    graph: Graph
    recording: Recording
    expected: list[Expected]
    shares: dict[str, list[float]]  # by real-time source: how much of each instance gets anywhere
    rate_margin: float
    upstream: Upstream

    @property
    def record(self) -> GraphRecord:
        return self.recording.graphs[self.graph.name]

    @cached_property
    def ports(self) -> dict[str, PortFigures]:
        return {
            end.name: port_figures(
                end, [] if end.sends else self.upstream.sources(end), self.island, self.graph, self.record
            )
            for end in self.graph.endpoints
        }

    @cached_property
    def budgets(self) -> dict[str, tuple[Budget, Check]]:
        clock, scenario = self.island.clock, self.design.scenario
        return {
            port.name: judge_budget(
                port, self.record, self.shares.get(port.name, [1.0]), self.rate_margin, clock, scenario, self.bottleneck
            )
            for port in pl_ports(self.island, self.graph)
            if port.pace.interval
        }

    @cached_property
    def checks(self) -> list[Check]:
        record = self.record
        checks = [check for one in self.expected for check in timed_checks(one, record, self.island.clock, self._limit)]
        checks += [check for _, check in self.budgets.values()]
        if checks and record.undecided:
            checks.append(Check.undecided(Problem(checks[0].kind, record.undecided, at=checks[0].at)))
        return checks

    @property
    def rated(self) -> bool:
        return any(check.kind in ("budget", "rate") for check in self.checks)

    def report(self, result: Result) -> None:
        graph, record = self.graph, self.record
        result.checks += self.checks
        result.budgets |= {name: budget for name, (budget, _) in self.budgets.items()}
        result.ports |= self.ports
        for actor in map(self.island.actor.get, graph.actors):
            if isinstance(actor, Channel):
                result.channels[actor.name] = channel_figures(actor, record)
            elif isinstance(actor, Core):
                result.kernels |= kernel_figures(actor, graph, record)
        repeat = record.repeat.iterations if record.repeat else None
        result.periods.append(Period(tuple(self.ports), graph.iterations, float(record.period), repeat))

    def free_msps(self) -> list[float]:
        """The rate of one instance of each source that is not real-time."""
        free = [endpoint for endpoint in self.graph.endpoints if endpoint.sends and endpoint.name not in self.budgets]
        return [self.ports[source.name].mb_per_s / source.dtype.bytes / source.instances for source in free]

    def urgency(self) -> tuple[bool, float, float]:
        """Lowest for the graph whose bottleneck matters most: one that fails, has least margin, or is slowest."""
        margin = min((budget.margin for budget, _ in self.budgets.values()), default=float("inf"))
        slowest = min((port.mb_per_s for port in self.ports.values()), default=0)
        return all(check.ok for check in self.checks), margin, slowest

    def bottleneck(self) -> Bottleneck:
        return self._bottleneck

    def _limit(self) -> Bottleneck:
        """What holds the rate where it is now."""
        return self._pacemaker() if keeps_pace(self.island, self.graph, self.record) else self._bottleneck

    @cached_property
    def _bottleneck(self) -> Bottleneck:
        conditions = self.design.compiled.conditions
        if not keeps_pace(self.island, self.graph, self.record):
            return find_bottleneck(self.island, conditions, self.recording, self.graph, self._with_another_copy)
        if any(seen.backlog and seen.backlog.grows for seen in self.record.actors.values()):
            return self._pacemaker()

        def another(buffer: BufferUse) -> Machine | None:
            machine = self._with_another_copy(buffer)
            return machine and unpaced(machine)

        # The sources set the pace, so name what would limit it first.
        faster = unpaced(self.island)
        return find_bottleneck(faster, conditions, simulate(faster, conditions, BRIEF), self.graph, another)

    def _with_another_copy(self, buffer: BufferUse) -> Machine | None:
        amended = self.design.amended(more_copies(self.design, buffer, buffer.copies + 1).overlay)
        return amended and island_with(amended.machine, self.graph.actors[0])

    def _pacemaker(self) -> Bottleneck:
        slowest = next(name for name, seen in self.record.actors.items() if seen.backlog and not seen.backlog.grows)
        return Bottleneck(slowest, "its sample_rate sets the pace of the whole graph", "Make the rates agree.")
