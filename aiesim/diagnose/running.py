"""One graph that runs for ever: its figures, its budgets and its bottleneck."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from aiesim.checks.budget import judge_budget, with_plio_margin
from aiesim.checks.buffers import BufferUse, buffer_uses
from aiesim.checks.expectations import Expected
from aiesim.checks.figures import channel_figures, kernel_figures, port_figures, timed_checks
from aiesim.checks.result import Bottleneck, Budget, Check, Fix, Period, PortFigures, Result
from aiesim.checks.upstream import Upstream
from aiesim.diagnose.bottleneck.search import find_bottleneck
from aiesim.diagnose.conditions.trials import Finding
from aiesim.diagnose.design import Design
from aiesim.diagnose.fixes.plios import with_clock_needed
from aiesim.diagnose.overlays import more_copies, together
from aiesim.diagnose.rate_margin import at_full_speed, flat_out, keeps_pace, pl_ports
from aiesim.diagnose.what_if import island_with
from aiesim.engine.events import GraphRecord, Recording
from aiesim.errors import Problem
from aiesim.machine.conditions import Conditions
from aiesim.machine.core import Core
from aiesim.machine.dma import Channel
from aiesim.machine.interface import PlPort
from aiesim.machine.program import Graph, Machine
from aiesim.phrases import listed

_FEW_CORES = 48  # with more, compiling a design again takes too long for what is only a remark on one that holds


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
    conditions: Conditions
    findings: list[Finding]
    faster: Recording | None  # of the island flat out, if that has been simulated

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
    def _varied(self) -> list["Running"]:
        """The same graph under each variation that was worse in something."""
        return [
            replace(
                self,
                island=variation.machine(self.island),
                conditions=variation.conditions(self.conditions),
                recording=recording,
                findings=[],
                faster=None,
            )
            for variation, recording in self.findings
            if recording.graphs[self.graph.name].runs_for_ever
        ]

    def _budget(self, name: str) -> tuple[Budget, Check]:
        """The FIFO and the verdict are the worst that were found, and the rates are the nominal ones."""

        def backlog(run: Running) -> float:
            seen = run.record.actors[name].backlog
            assert seen
            return math.inf if seen.grows else seen.beats

        def judged(run: Running) -> tuple[Budget, Check]:
            port, shares, scenario = run.island.actor[name], self.shares.get(name, [1.0]), self.design.scenario
            assert isinstance(port, PlPort)
            return judge_budget(port, run.record, shares, self.rate_margin, self.island.clock, scenario, run.bottleneck)

        worst = max([self, *self._varied], key=backlog)
        budget, check = judged(worst)
        if worst is not self:
            nominal = judged(self)[0]
            budget = replace(budget, msps=nominal.msps, margin=nominal.margin)
        if backlog(worst) == math.inf:
            check = worst._with_relief(check, worst.bottleneck())
        elif not check.ok:
            check = replace(check, proposals=(*check.proposals, *self._starting_together(worst)))
        ports = {port.name: port for port in pl_ports(self.island, self.graph)}
        return with_plio_margin(budget, ports[name], list(ports.values())), check

    @cached_property
    def budgets(self) -> dict[str, tuple[Budget, Check]]:
        return {port.name: self._budget(port.name) for port in pl_ports(self.island, self.graph) if port.pace.interval}

    @cached_property
    def _expected_checks(self) -> list[Check]:
        clock = self.island.clock
        checks = [check for one in self.expected for check in timed_checks(one, self.record, clock, self._limit)]
        return [self._with_relief(c, self._limit()) if c.kind == "rate" and not c.ok else c for c in checks]

    @cached_property
    def checks(self) -> list[Check]:
        checks = []
        for own, *others in zip(*(run._expected_checks for run in (self, *self._varied)), strict=True):
            failed = [check for check in others if not check.ok]
            checks.append(min(failed, key=lambda check: check.slack) if own.ok and failed else own)
        checks += [check for _, check in self.budgets.values()]
        doubts = [run.record.undecided for run in (self, *self._varied) if run.record.undecided]
        if checks and doubts:
            checks.append(Check.undecided(Problem(checks[0].kind, doubts[0], at=checks[0].at)))
        return checks

    def _with_relief(self, check: Check, limit: Bottleneck) -> Check:
        """Proposes another copy, if too few copies of a buffer are the limit."""
        uses = buffer_uses(self.island, self.graph)
        if not (buffer := uses.get(limit.name)) or not limit.too_few_copies:
            return check
        first = more_copies(self.design, buffer, buffer.copies + 1)
        # Each of the other single buffers may be the limit next.
        others = [more_copies(self.design, use, 2) for use in uses.values() if use is not buffer and use.alternates]
        return replace(check, proposals=(first, together([first, *others])) if others else (first,))

    def _starting_together(self, worst: "Running") -> Iterator[Fix]:
        sources = [port.name for port in pl_ports(self.island, self.graph) if port.sends and port.pace.interval]
        unstated = [name for name in sources if name not in self.conditions.starts]
        if unstated == sources and len({worst.conditions.starts.get(name, 0) for name in sources}) > 1:
            why = f"start {listed(sources, 4)} together, and state that with start: 0 ns"
            yield Fix(why, {"sources": {name: {"start": "0 ns"} for name in sources}})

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
        conditions = self.conditions
        if not keeps_pace(self.island, self.graph, self.record):
            limit = find_bottleneck(self.island, conditions, self.recording, self.graph, self._with_another_copy)
            return with_clock_needed(limit, self.design, self.graph)
        if any(seen.backlog and seen.backlog.grows for seen in self.record.actors.values()):
            return self._pacemaker()

        def another(buffer: BufferUse) -> Machine | None:
            machine = self._with_another_copy(buffer) if len(self.design.machine.cores) <= _FEW_CORES else None
            return machine and at_full_speed(machine)

        # The sources set the pace, so name what would limit it first.
        faster = self.faster or flat_out(self.island, conditions)
        return find_bottleneck(at_full_speed(self.island), conditions, faster, self.graph, another)

    def _with_another_copy(self, buffer: BufferUse) -> Machine | None:
        amended = self.design.amended(more_copies(self.design, buffer, buffer.copies + 1).overlay)
        return island_with(amended.machine, self.graph.actors[0]) if amended else None

    def _pacemaker(self) -> Bottleneck:
        slowest = next(name for name, seen in self.record.actors.items() if seen.backlog and not seen.backlog.grows)
        return Bottleneck(slowest, "its sample_rate sets the pace of the whole graph", "Make the rates agree.")
