"""AMD's compiler may put kernels on one core if their runtime ratios add up to 1 or less. The rates must hold there."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

from aiesim.checks.expectations import Expected
from aiesim.checks.result import Check, Fix
from aiesim.device.dtypes import WORD_BYTES
from aiesim.diagnose.design import Design
from aiesim.engine.events import Recording
from aiesim.engine.steady_state import due_period
from aiesim.errors import Problem
from aiesim.machine.core import Core
from aiesim.machine.program import Graph, Machine
from aiesim.phrases import listed

_WHOLE = 10_000  # parts of a core. Ratios are rounded down to them
_TIMED = ("budget", "rate", "latency")


@dataclass(frozen=True)
class _KernelGroup:
    """The kernels that the scenario puts on one core, all of which have a runtime ratio."""

    kernels: tuple[str, ...]
    graph: str
    ratio: int
    load: float  # the share of a core that they need at the required rate
    exclusive: frozenset[str]  # of what a core has only one: a stream or cascade port each way, and a pinned tile


class _Sharing(NamedTuple):
    groups: tuple[_KernelGroup, ...] = ()
    ratio: int = 0
    load: float = 0

    def joined_by(self, group: _KernelGroup) -> "_Sharing":
        return _Sharing((*self.groups, group), self.ratio + group.ratio, self.load + group.load)

    @property
    def kernels(self) -> list[str]:
        return [kernel for group in self.groups for kernel in group.kernels]


class SharedCoreFailure(NamedTuple):
    check: Check
    witness: list[str]  # settings that put the kernels on one core; empty if the check is only undecided


def check_shared_cores(
    design: Design,
    recording: Recording,
    expected: Mapping[str, Sequence[Expected]],
    checks_of: Callable[[Design], Sequence[Check]],
) -> SharedCoreFailure | None:
    """Simulates the busiest core that each graph's kernels could make. Across graphs, it adds up their loads."""
    if sum(kernel.runtime_ratio is not None for kernel in design.scenario.kernels.values()) < 2:
        return None
    by_graph = [list(_groups(graph, design, recording, expected[graph.name])) for graph in design.machine.graphs]
    groups = [group for own in by_graph for group in own]
    sharings, variant = _buildable(map(_busiest, by_graph), design)
    checks = checks_of(variant) if variant else ()
    if failed := next((check for check in checks if not check.ok and check.decided and check.kind in _TIMED), None):
        return _failure(sharings, "latency" if failed.kind == "latency" else "rate", groups, design)
    # A deadlock there would be one of our order of calls. It says nothing of the rate, so the loads decide.
    simulated = {group.graph for sharing in sharings for group in sharing.groups}
    if any(check.kind == "deadlock" and not check.ok for check in checks):
        simulated = set()
    busiest = _busiest(groups)
    graphs = {group.graph for group in busiest.groups}
    if busiest.load > 1 and (len(graphs) > 1 or not graphs <= simulated):
        for sharing in _buildable([busiest], design)[0]:
            if sharing.load > 1:
                return _failure([sharing], "rate", groups, design)
    if doubt := next((check for check in checks if not check.ok and check.kind in _TIMED), None):
        return _doubt(sharings, doubt.kind, design)
    return None


def _required_period(graph: Graph, machine: Machine, expected: Sequence[Expected]) -> Fraction | None:
    periods = [
        each.words * WORD_BYTES * machine.clock / Fraction(each.stated.min_mb_per_s * 10**6)
        for each in expected
        if each.stated.min_mb_per_s
    ]
    return min(filter(None, [*periods, due_period(machine, graph)]), default=None)


def _groups(graph: Graph, design: Design, recording: Recording, expected: Sequence[Expected]) -> Iterator[_KernelGroup]:
    machine, record = design.machine, recording.graphs[graph.name]
    period = _required_period(graph, machine, expected)
    if period is None and not any(each.stated.max_latency for each in expected):
        return
    for core in map(machine.actor.get, graph.actors):
        if isinstance(core, Core):
            kernels = {routine.name: design.scenario.kernels[routine.name] for routine in core.routines}
            if all(kernel.runtime_ratio for kernel in kernels.values()):
                ratio = sum(math.floor((kernel.runtime_ratio or 0) * _WHOLE + 1e-6) for kernel in kernels.values())
                # With only a latency to hold they could go at any rate, and a trace of load just ranks them.
                load = float(sum(record.actors[core.name].computing) / (period or record.period * _WHOLE))
                exclusive = {f"{p.kind} {'out' if p.output else 'in'}" for p in core.ports if p.kind != "buffer"}
                exclusive |= {"tile" for kernel in kernels.values() if kernel.tile}
                yield _KernelGroup(tuple(kernels), graph.name, ratio, load, frozenset(exclusive))


def _busiest(groups: Sequence[_KernelGroup]) -> _Sharing:
    """A knapsack. For each set of exclusive parts, it keeps the sharings that no lighter one outweighs in load."""
    fronts: dict[frozenset[str], list[_Sharing]] = {frozenset(): [_Sharing()]}
    best = _Sharing()
    for group in groups:
        grown = [
            (taken | group.exclusive, sharing.joined_by(group))
            for taken, front in fronts.items()
            if not taken & group.exclusive
            for sharing in front
            if sharing.ratio + group.ratio <= _WHOLE
        ]
        for taken, sharing in grown:
            fronts.setdefault(taken, []).append(sharing)
            if len(sharing.groups) > 1 and sharing.load > best.load:
                best = sharing
        for taken in {taken for taken, _ in grown}:
            front: list[_Sharing] = []
            for sharing in sorted(fronts[taken], key=lambda sharing: (sharing.ratio, -sharing.load)):
                if not front or sharing.load > front[-1].load:
                    front.append(sharing)
            fronts[taken] = front
    return best


def _core_names(sharings: Sequence[_Sharing]) -> dict[str, str]:
    return {kernel: f"with_{sharing.kernels[0][:100]}" for sharing in sharings for kernel in sharing.kernels}


def _buildable(wanted: Iterable[_Sharing], design: Design) -> tuple[list[_Sharing], Design | None]:
    """The compiler shares a core only where the buffers fit, so the lightest groups leave until they do."""
    sharings = list(wanted)
    while sharings := [sharing for sharing in sharings if len(sharing.groups) > 1]:
        kernels: dict[str, Any] = {name: {"runtime_ratio": None} for name in design.scenario.kernels}
        for name, core in _core_names(sharings).items():
            kernels[name]["core"] = core
        if variant := design.amended({"kernels": kernels}):
            return sharings, variant
        most = max(len(sharing.groups) for sharing in sharings)
        sharings = [_heaviest(sharing, most - max(1, most // 8)) for sharing in sharings]
    return [], None


def _heaviest(sharing: _Sharing, count: int) -> _Sharing:
    kept = _Sharing()
    for group in sorted(sharing.groups, key=lambda group: -group.load)[:count]:
        kept = kept.joined_by(group)
    return kept


def _problem(sharing: _Sharing, kind: str, outcome: str, design: Design) -> Problem:
    cause = (
        f"the runtime ratios of {listed(sharing.kernels, 4)} add up to {sharing.ratio / _WHOLE:g}, so AMD's compiler "
        f"may put them on one core. {outcome}"
    )
    fix = "Raise the ratios until no two add up to 1 or less, or pin the kernels to different tiles."
    at = sharing.kernels[0]
    return Problem(kind, cause, fix, at, design.scenario.where("kernels", at, "runtime_ratio"))


def _doubt(sharings: list[_Sharing], kind: str, design: Design) -> SharedCoreFailure:
    worst = max(sharings, key=lambda sharing: sharing.load)
    outcome = f"Whether they hold their {'latency' if kind == 'latency' else 'rate'} there could not be decided."
    return SharedCoreFailure(Check.undecided(_problem(worst, kind, outcome, design)), [])


def _failure(sharings: list[_Sharing], kind: str, groups: list[_KernelGroup], design: Design) -> SharedCoreFailure:
    worst = max(sharings, key=lambda sharing: sharing.load)
    outcome = f"Taking turns there, they miss the {kind} that is required."
    if worst.load > 1:
        outcome = f"Together they need {worst.load:.0%} of a core to hold their rate."
    problem = _problem(worst, kind, outcome, design)
    ratios = {kernel: {"runtime_ratio": 1 / len(group.kernels)} for group in groups for kernel in group.kernels}
    proposal = Fix(f"let the runtime_ratio of {listed(list(ratios), 4)} claim a whole core", {"kernels": ratios})
    witness = [f"kernels.{kernel}.core={core}" for kernel, core in _core_names(sharings).items()]
    return SharedCoreFailure(Check.failed(problem, tuple(worst.kernels), (proposal,)), witness)
