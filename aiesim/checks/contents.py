"""Every check on what arrives, as opposed to when: hazards, order and values."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field

from aiesim.checks.buffers import buffer_uses
from aiesim.checks.delivery import Deliveries
from aiesim.checks.expectations import Expected, resolve
from aiesim.checks.hazards import check_hazards, dropped_samples, never_read
from aiesim.checks.order.arbitration import Arbitration
from aiesim.checks.order.check import Numbering, OrderCheck
from aiesim.checks.order.claims import OrderClaims, vacuous
from aiesim.checks.order.contiguous import Contiguous, coverage
from aiesim.checks.order.gaps import gap_watchers
from aiesim.checks.order.history import HistoryCheck, history_words
from aiesim.checks.order.mixing import mixing_watchers
from aiesim.checks.order.same_as import same_as_check
from aiesim.checks.order.watcher import Watcher
from aiesim.checks.passes import DataPass
from aiesim.checks.result import Check
from aiesim.checks.upstream import Feeding
from aiesim.checks.values import Reference, saturation
from aiesim.device.dtypes import WORD_BYTES
from aiesim.engine.events import GraphRecord, Recording
from aiesim.engine.values.buffers import MAX_HELD_WORDS
from aiesim.engine.values.flow import Dataflow
from aiesim.engine.values.origins import Makers
from aiesim.engine.values.part_size import part_bytes
from aiesim.engine.values.parts import GraphParts, Place
from aiesim.engine.values.words import Observer
from aiesim.errors import Problem
from aiesim.machine.program import Graph, Machine
from aiesim.scenario.model import Scenario

Listen = Callable[[Graph, GraphRecord], AbstractContextManager[dict[Place, Observer]]]  # to every iteration asked for


@dataclass
class Contents:
    checks: list[Check] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)
    undecided: list[Problem] = field(default_factory=list)
    shares: dict[str, list[float]] = field(default_factory=dict)  # by real-time source: of each instance, what arrives
    unchecked: list[str] = field(default_factory=list)
    claim: str = ""  # what the verdict may say of the order
    misordered: list[list[OrderCheck]] = field(default_factory=list)  # all those of each graph in which one fails


def check_contents(
    scenario: Scenario,
    machine: Machine,
    recording: Recording,
    expected: dict[str, list[Expected]],
    listen: Listen | None = None,
    everything: bool = False,
    progress: Callable[[float], None] | None = None,
) -> Contents:
    """With `everything`, the checks see all the iterations that were asked for, even where fewer prove them."""
    contents, claims, dropping_as_stated = Contents(), OrderClaims(), set[str]()
    for number, graph in enumerate(machine.graphs):
        record, parts = recording.graphs[graph.name], GraphParts(machine, graph)
        contents.checks += check_hazards(scenario, machine, graph, record)

        def report(share: float, number: int = number) -> None:
            if progress:
                progress((number + share) / len(machine.graphs))

        if record.outcome == "unjudged":
            continue
        with listen(graph, record) if listen else nullcontext({}) as listeners:
            if not (record.halt and graph.iterations):
                own = _GraphContents(scenario, parts, expected[graph.name], contents)
                own.move(recording, listeners, everything, report)
                own.judge(claims)
                dropping_as_stated |= own.deliveries.dropping_as_stated()
            elif listeners:
                flow = Dataflow(parts, {place: [listener] for place, listener in listeners.items()}, recording)
                list(flow.run(min(graph.iterations, 1 + max(record.halt.iterations.values()))))
    dropped, warnings = dropped_samples(machine, dropping_as_stated)
    contents.warnings += warnings
    contents.unchecked, contents.claim = [*claims.unchecked(machine), *dropped], claims.claim(machine)
    return contents


def refuse_large_buffers(scenario: Scenario, machine: Machine, sinks_wanted: bool) -> None:
    """Sets up the data passes without running them, so that their refusal need not wait for the timed run."""
    if all(buffer.words <= MAX_HELD_WORDS for buffer in machine.buffers):
        return
    expected = resolve(scenario, machine)
    for graph in machine.graphs:
        parts = GraphParts(machine, graph)
        sinks = [place for place, endpoint in parts.endpoints.items() if sinks_wanted and not endpoint.sends]
        own = _GraphContents(scenario, parts, expected[graph.name], Contents())
        for each in own.passes(dict.fromkeys(sinks, lambda _: None)):
            each.prepare(parts, None)


def untimed_failures(scenario: Scenario, machine: Machine) -> list[Check]:
    """Of hazards and order, which need no timed run unless something is arbitrated."""
    contents, expected = Contents(), resolve(scenario, machine)
    for graph in machine.graphs:
        contents.checks += check_hazards(scenario, machine, graph, None)
        orders = [one for one in expected[graph.name] if one.contiguous or one.same_as]
        own = _GraphContents(scenario, GraphParts(machine, graph), orders, contents, origins_only=True)
        own.move(None, {}, everything=False, report=lambda _: None)
        own.judge(OrderClaims())
    return [check for check in contents.checks if not check.ok]


class _GraphContents:
    def __init__(
        self,
        scenario: Scenario,
        parts: GraphParts,
        expectations: list[Expected],
        contents: Contents,
        origins_only: bool = False,
    ) -> None:
        self.parts, self.graph, self.expectations, self.contents = parts, parts.graph, expectations, contents
        self.feeding, self.origins_only = Feeding(parts), origins_only
        self.numbering = numbering = Numbering(parts, Makers(parts), part_bytes(parts))
        self.runs = [Contiguous(one, numbering) for one in expectations if one.contiguous]
        self.orders: list[OrderCheck] = [
            *self.runs,
            *(same_as_check(one, numbering) for one in expectations if one.same_as),
        ]
        behind = {name: check for check in reversed(self.runs) for kind, name in check.path.scales if kind == "port"}
        self.histories = [
            HistoryCheck(parts.ports[name], check, numbering)
            for name, check in behind.items()
            if history_words(parts.ports[name])
        ]
        self.has_data = any(endpoint.values is not None for endpoint in self.graph.endpoints)
        whole = self.has_data and not scenario.iterations
        self.references = [Reference(one, parts, whole) for one in expectations if one.stated.file and not origins_only]
        self.watchers: list[Watcher] = []
        if self.orders:
            rearranged = {check.expected.place for check in self.orders if check.path.rearrangement}
            self.watchers += mixing_watchers(self.feeding, numbering, self._whole_ffts(), rearranged)
            self.watchers += gap_watchers(self.feeding, numbering)
        self.deliveries = Deliveries(self.feeding, numbering, scenario.sources)

    def passes(self, listeners: dict[Place, Observer]) -> list[DataPass]:
        main = DataPass(first=self.deliveries.observers, watchers=self.watchers)
        main.every = [*listeners.items(), *((each.expected.place, each.arrive) for each in self.references)]
        main.kept = {place for each in self.watchers for place in self.feeding.of(each.place, "origins")}
        passes = [main]
        for check in (*self.orders, *self.histories):
            if not any(each.takes(check) for each in passes):
                passes.append(DataPass())
                passes[-1].takes(check)
        functions = [routine.function for routine in self.parts.routines]
        valued = bool(main.every) or any(map(callable, functions)) or (self.has_data and "fft" in functions)
        main.with_values = valued and not self.origins_only
        return [each for each in passes if each.with_values or each.checks or each.first or each.watchers]

    def move(
        self,
        recording: Recording | None,
        listeners: dict[Place, Observer],
        everything: bool,
        report: Callable[[float], None],
    ) -> None:
        for each in self.passes(listeners):
            asked = self.graph.iterations if each.with_values or everything else 0
            flow, short = each.run(self.parts, recording, asked, report)
            self.contents.warnings += saturation(flow)
            self.contents.undecided += [_not_followed(place) for place in short[:1]]
        self.contents.shares |= self.deliveries.shares()

    def judge(self, claims: OrderClaims) -> None:
        contents, arbitration, counting = self.contents, Arbitration(self.parts), list[OrderCheck]()
        for check in (*self.orders, *self.histories):
            result, one = check.result(), check.expected
            if result.ok and (warning := vacuous(check)):
                contents.warnings.append(warning)
                continue
            doubt = arbitration.doubt(
                check.path.scales, "order", result.at, one.where, self._run_words(check, arbitration)
            )
            contents.checks.append(Check.undecided(doubt) if result.ok and doubt else result)
            counting.append(check)
        missing = coverage(self.runs)
        contents.checks += missing
        if missing or any(check.failure for check in self.orders):
            contents.misordered.append(self.orders)
        claims.add(counting, self.expectations, self.feeding, self.watchers)
        # Checks that pass have seen every sample of their sources, so only the rest can have left some behind.
        suspects = [check for check in self.orders if check.failure] or [
            check
            for check in self.runs
            if check in counting and (missing or any(end.name not in claims.sources for end in check.path.sources))
        ]
        contents.checks += self._never_read(suspects)
        for reference in self.references:
            result, one = reference.result(), reference.expected
            doubt = arbitration.doubt(self.feeding.of(one.place, "all"), "values", one.at, one.where)
            contents.checks.append(Check.undecided(doubt) if result.ok and doubt else result)

    def _whole_ffts(self) -> set[Place]:
        """The inputs at which a check already sees that each FFT takes one instance. Padding would shift its runs."""
        return {
            one.place
            for one in self.expectations
            if one.place.kind == "port" and one.stated.contiguous and not one.stated.ignore_padding
            if one.stated.contiguous % (self.parts.routine_of[one.at].points or 1) == 0
        }

    def _never_read(self, suspects: list[OrderCheck]) -> list[Check]:
        labels = dict.fromkeys(name for check in suspects for kind, name in check.path.scales if kind == "buffer")
        buffers = buffer_uses(self.parts.machine, self.graph) if labels and self.graph.iterations else {}
        problems = (never_read(buffers[label], self.parts.machine) for label in labels if label in buffers)
        return [Check.failed(problem) for problem in problems if problem]

    def _run_words(self, check: OrderCheck, arbitration: Arbitration) -> int:
        """Of runs that nothing reorders after a merge, so that packets which hold whole ones may come in any order."""
        if not (arbitration.merges and isinstance(check, Contiguous)) or any(check.path.scales.values()):
            return 0
        if check.needs_merge_order():
            return 0
        patterns = [Place("stream", channel.name) for channel in check.path.patterned]
        patterns += [Place("port", port.name) for port in check.path.reordering]
        if any(name in arbitration.merges for place in patterns for _, name in self.feeding.of(place, "origins")):
            return 0
        words, rest = divmod(check.run * check.sample_bytes, WORD_BYTES)
        return 0 if rest else words


def _not_followed(place: Place) -> Problem:
    cause = f"the timed run goes on, but aiesim could not follow its data as far as {place.name}."
    return Problem("order", cause, "Please report this design, since that should not happen.", place.name)
