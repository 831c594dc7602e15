"""Times a design, and spreads its buffers over more tiles if the packing that the compiler chose is fragile."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cache, partial

from aiesim.checks.endless import run_for_ever
from aiesim.checks.expectations import Expected, resolve
from aiesim.checks.hazards import unwritten_readers
from aiesim.compile.pipeline import compile_scenario
from aiesim.diagnose.conditions.limits import timed_limits
from aiesim.diagnose.conditions.search import StopAt
from aiesim.diagnose.conditions.survey import Survey, Surveyor
from aiesim.diagnose.design import Design
from aiesim.diagnose.request import Request
from aiesim.diagnose.what_if import alike_islands
from aiesim.engine.events import Recording
from aiesim.engine.options import Options
from aiesim.engine.slices import slice_counts
from aiesim.machine.memory import Site, TileBuffer
from aiesim.machine.program import Machine
from aiesim.scenario.model import Scenario, Sink, Source


@dataclass(frozen=True)
class Timed:
    design: Design
    expected: dict[str, list[Expected]]
    recording: Recording  # under the stated conditions
    survey: Survey
    spread: bool = False  # `design` has a buffers_per_tile that the user did not state

    def crowded(self) -> list[Machine]:
        """Fragile or failing islands whose channels collide, unless one has more work than time wherever it lies."""
        islands = self.survey.failing or self.survey.fragile
        if any(map(self._overloaded, islands)):
            return []
        losers = {loser for loser, _ in self.recording.collisions}
        return [
            island
            for island in islands
            if self.survey.fragile
            or losers.intersection(island.actor)
            or any(finding.recording.collisions for finding in self.survey.findings[island.graphs[0].name])
        ]

    def looser_packings(self) -> list[int]:
        """The values of buffers_per_tile that aiesim may try by itself."""
        islands, scenario = self.crowded(), self.design.scenario
        labels = (label for island in islands for tile in buffers_by_tile(island).values() for label in tile)
        if scenario.buffers_per_tile or all(scenario.buffers[label].tile for label in labels):
            return []
        return looser_packings(islands)

    def _overloaded(self, island: Machine) -> bool:
        findings = self.survey.findings[island.graphs[0].name]
        recordings = [self.recording, *(finding.recording for finding in findings if not finding.variation.drifting)]
        return any(
            seen.moving > limit.most
            for limit in timed_limits(island, self.expected)
            if limit.figure == "period"
            for recording in recordings
            for seen in recording.graphs[limit.graph].actors.values()
        )


def as_placed(scenario: Scenario) -> Scenario:
    """With the buffers_per_tile that a run would choose, if any. It simulates only where there could be one."""
    terminals: list[Source | Sink] = [*scenario.sources.values(), *scenario.sinks.values()]
    timed = any(t.sample_rate for t in terminals) or any(e.min_mb_per_s or e.max_latency for e in scenario.expect)
    if not (timed and _is_movable(scenario)):
        return scenario
    compiled = compile_scenario(scenario)
    if not compiled.machine or most_on_a_tile(compiled.machine) < 2:
        return scenario
    return time_design(Design(scenario, compiled), Request(hurry=True)).design.scenario


def _is_movable(scenario: Scenario) -> bool:
    return scenario.buffers_per_tile is None and any(not (b.tile or b.external) for b in scenario.buffers.values())


def time_design(design: Design, request: Request) -> Timed:
    """The design that it gives back is the one to judge."""
    stop_at: StopAt = "failure" if request.hurry else None
    if not _is_movable(design.scenario):
        return _time(design, request, stop_at)
    if request.full and not request.nominal:
        return _in_full(time_design(design, replace(request, full=False, rates_only=True)), request)
    timed = _time(design, request, "fragility")
    if spread := _spread(timed, request):
        return spread
    if timed.survey.fragile or (timed.survey.failing and not stop_at):
        return _surveyed(design, timed.expected, timed.recording, request, stop_at)
    return timed


def _in_full(timed: Timed, request: Request) -> Timed:
    """Every cycle is simulated only for the packing that was chosen, and not again if that has already been done."""
    design = timed.design
    records = [(timed.recording.graphs[graph.name], graph.iterations) for graph in design.machine.graphs]
    cut_short = any(record.outcome == "proved" or record.judged < asked for record, asked in records)
    groups = alike_islands(design.machine, design.compiled.conditions)
    if cut_short or any(len(alike) > 1 or slice_counts(alike[0]) for alike in groups):
        return replace(timed, recording=_as_stated(design, request))
    return timed


def _time(design: Design, request: Request, stop_at: StopAt) -> Timed:
    expected = resolve(design.scenario, design.machine)
    return _surveyed(design, expected, _as_stated(design, request), request, stop_at)


def _as_stated(design: Design, request: Request) -> Recording:
    options = Options(
        full=request.full,
        trace=request.trace,
        rates_only=request.rates_only,
        logged=request.logged | unwritten_readers(design.machine),
        progress=request.progress and partial(request.progress, "Simulating"),
    )
    return run_for_ever(design.machine, design.compiled.conditions, options)


def _surveyed(
    design: Design, expected: dict[str, list[Expected]], recording: Recording, request: Request, stop_at: StopAt
) -> Timed:
    surveyor = Surveyor(design, recording, expected, request.memos)
    if not request.nominal:
        progress = request.progress and partial(request.progress, "Trying other conditions")
        surveyor.vary(stop_at, request.verdict_only, progress)
    return Timed(design, expected, recording, surveyor.gather(shorten_witness=not stop_at))


def _spread(timed: Timed, request: Request) -> Timed | None:
    """The tightest of the looser packings that holds."""

    @cache
    def attempt(most: int) -> Timed | None:
        amended = timed.design.amended({"buffers_per_tile": most})
        return replace(_time(amended, request, "failure"), spread=True) if amended else None

    def holds(attempted: Timed) -> bool:
        return not attempted.survey.failing and not any(graph.halt for graph in attempted.recording.graphs.values())

    for most in timed.looser_packings():
        if not (attempted := attempt(most)) or holds(attempted):
            return attempted
        # If it fails with a tile for each buffer, its neighbours are not the cause.
        if (loosest := attempt(1)) and not holds(loosest):
            break
    return None


def buffers_by_tile(machine: Machine) -> dict[Site, dict[str, TileBuffer]]:
    """The first copy of each shared buffer, by its label."""
    tiles: dict[Site, dict[str, TileBuffer]] = defaultdict(dict)
    for buffer in machine.buffers:
        if buffer.tile == "memory" and buffer.site and not buffer.copy:
            tiles[buffer.site][buffer.label] = buffer
    return tiles


def most_on_a_tile(machine: Machine) -> int:
    return max(map(len, buffers_by_tile(machine).values()), default=0)


def looser_packings(islands: list[Machine]) -> list[int]:
    """Buffers on a tile: one graph fewer each time, and in the end one buffer."""
    if not islands:
        return []
    fullest = max(islands, key=most_on_a_tile)
    most = most_on_a_tile(fullest)
    each = max(1, most // len(fullest.graphs))
    return list(dict.fromkeys([*range(most - each, 0, -each), 1])) if most > 1 else []
