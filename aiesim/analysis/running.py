"""The timing of one graph that runs for ever: its figures, its budgets and its bottleneck."""

from aiesim.analysis.bottleneck import find_bottleneck
from aiesim.analysis.budget import judge_budget
from aiesim.analysis.expectations import Expected
from aiesim.analysis.experiments import changed
from aiesim.analysis.figures import Figures
from aiesim.analysis.headroom import Headroom, keeps_pace
from aiesim.analysis.stages import Bottleneck
from aiesim.checks.result import KernelFigures, Period, Result
from aiesim.engine.observation import IslandTiming
from aiesim.engine.summary import kernel_cycles
from aiesim.mapping.program import Endpoint, Island, Program
from aiesim.scenario.model import Scenario


class Running:
    def __init__(
        self,
        island: Island,
        timing: IslandTiming,
        number: int,
        headroom: Headroom | None,
        scenario: Scenario,
        program: Program,
    ) -> None:
        self.island, self.timing, self.number, self.headroom = island, timing, number, headroom
        self.scenario, self.program = scenario, program
        self.graph, self.seen = island.graphs[number], timing.graphs[number]
        self.figures = Figures(self.graph, self.seen, program.clock)
        self.ports = {endpoint: self.figures.port(endpoint) for endpoint in self.graph.endpoints}
        paced = zip(self.graph.pl_ports, self.seen.actors, strict=False)
        self.backlogs = {port.name: seen.backlog for port, seen in paced if seen.backlog}
        self.rated = bool(self.backlogs)
        self._margins: list[float] = []
        self._failed = False
        self._bottleneck: Bottleneck | None = None

    def report(self, expected: list[Expected], reach: dict[Endpoint, list[float]], result: Result) -> None:
        graph, seen, figures = self.graph, self.seen, self.figures
        checks = [check for one in expected for check in figures.checks(one, self._limit)]
        self.rated |= any(check.kind == "rate" for check in checks)
        for endpoint in graph.endpoints:
            if backlog := self.backlogs.get(endpoint.name):
                shares, clock = reach.get(endpoint, [1.0]), self.program.clock
                margin = self.headroom.margin if self.headroom else 0.0
                budget, check = judge_budget(
                    endpoint, backlog, seen.period, shares, margin, clock, self.scenario, self.bottleneck
                )
                result.budgets[endpoint.name] = budget
                checks.append(check)
                self._margins.append(budget.margin)
        self._failed = not all(check.ok for check in checks)
        result.checks += checks
        result.ports |= {endpoint.name: port for endpoint, port in self.ports.items()}
        result.channels |= {channel.name: figures.channel(channel) for channel in graph.channels}
        for kernel in graph.kernels:
            busy = float(kernel_cycles(kernel, self.program.device) / seen.period)
            result.kernels[kernel.name] = KernelFigures(kernel.calls * graph.iterations, busy)
        names, repeat = tuple(endpoint.name for endpoint in self.ports), seen.repeat.iterations if seen.repeat else None
        result.periods.append(Period(names, graph.iterations, float(seen.period), repeat))

    def free_msps(self) -> list[float]:
        """The rate of one instance of each source that is not real-time."""
        free = [endpoint for endpoint in self.ports if endpoint.sends and endpoint.name not in self.backlogs]
        return [self.ports[source].mb_per_s / source.dtype.bytes / source.instances for source in free]

    def urgency(self) -> tuple[bool, float, float]:
        """Lowest for the graph whose bottleneck matters most: one that fails, has least margin, or is slowest."""
        slowest = min((port.mb_per_s for port in self.ports.values()), default=0)
        return not self._failed, min(self._margins, default=float("inf")), slowest

    def bottleneck(self) -> Bottleneck:
        self._bottleneck = self._bottleneck or self._find_bottleneck()
        return self._bottleneck

    def _limit(self) -> Bottleneck:
        """What holds the rate where it is now."""
        return self._pacemaker() if keeps_pace(self.graph, self.seen) else self.bottleneck()

    def _find_bottleneck(self) -> Bottleneck:
        device = self.program.device
        if not (self.headroom and keeps_pace(self.graph, self.seen)):
            return find_bottleneck(self.island, self.timing, self.number, device)
        if any(backlog.grows for backlog in self.backlogs.values()):
            return self._pacemaker()
        # The sources set the pace, so name what would limit it first.
        with changed(self.headroom.changes):
            return find_bottleneck(self.island, self.headroom.timing, self.number, device)

    def _pacemaker(self) -> Bottleneck:
        slowest = next(name for name, backlog in self.backlogs.items() if not backlog.grows)
        return Bottleneck(slowest, "its sample_rate sets the pace of the whole graph", "Make the rates agree.")
