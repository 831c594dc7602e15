"""The most cycles that each kernel may take, and the lowest array clock, found by simulating."""

from bisect import bisect
from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from math import ceil

from aiesim.api.run import run
from aiesim.checks.result import Result
from aiesim.diagnose.request import Progress
from aiesim.engine.old_islands import signature
from aiesim.engine.steady import due_period
from aiesim.engine.summary import kernel_cycles
from aiesim.errors import InputError
from aiesim.explore.figures import figures_of
from aiesim.explore.margins.boundary import last_passing
from aiesim.explore.margins.result import KernelMargin
from aiesim.explore.margins.view import ShownMargins
from aiesim.mapping.build import map_scenario
from aiesim.mapping.pacing import MEGA
from aiesim.mapping.program import Core
from aiesim.scenario.load import Overlay, Settings, load
from aiesim.scenario.model import Scenario

MOST_CYCLES = 1 << 36  # about a minute a call; a kernel that may take so long has no limit


def margins(
    scenario: Overlay | Scenario,
    overlays: Sequence[Overlay] = (),
    *,
    set: Settings = (),
    progress: Progress | None = None,
) -> ShownMargins:
    """How far a passing design's kernels and array clock are from making it fail.

    Each value was simulated and passed. One cycle more, or one MHz less, failed or gives a core more work than time.
    """
    loaded = load(scenario, overlays, set)
    result = run(loaded, progress=progress)
    if not result.ok:
        return ShownMargins(result)
    if not result.budgets and not _timed_expectations(loaded):
        fix = "Give a source or sink a sample_rate, or expect a min_mb_per_s or a max_latency."
        raise InputError("the design has no budget, so it has no margins.", fix, loaded.where())
    return _Prober(loaded, result, progress).margins()


def _timed_expectations(scenario: Scenario) -> bool:
    return any(each.min_mb_per_s or each.max_latency is not None for each in scenario.expect)


class _Prober:
    def __init__(self, scenario: Scenario, result: Result, progress: Progress | None) -> None:
        self.scenario, self.result, self.progress = scenario, result, progress
        self.cycles = {name: kernel.cycles or 0 for name, kernel in scenario.kernels.items()}
        self.verdicts: dict[object, bool] = {}
        self.program = map_scenario(scenario)
        self.cores = [(core, due) for g in self.program.graphs() if (due := due_period(g)) for core in g.cores]
        self.core_of = {kernel.name: (core, due) for core, due in self.cores for kernel in core.kernels}
        self.twins = self._find_twins()

    def _find_twins(self) -> list[list[str]]:
        """Kernels at the same place in islands that are alike. They cannot affect each other, so are probed as one."""
        twins: dict[object, list[str]] = {}
        own_limits = _timed_expectations(self.scenario)  # which may differ between islands that are otherwise alike
        for number, island in enumerate(self.program.islands):
            kind = number if own_limits else signature(island)
            for place, kernel in enumerate(kernel for graph in island.graphs for kernel in graph.kernels):
                twins.setdefault((kind, place), []).append(kernel.name)
        return list(twins.values())

    def _load(self, core: Core, cycles: Mapping[str, int]) -> int:
        changed = (replace(kernel, cycles=cycles.get(kernel.name, kernel.cycles)) for kernel in core.kernels)
        return sum(kernel_cycles(kernel, self.program.device) for kernel in changed)

    def _overloads(self, cycles: Mapping[str, int], clock_mhz: int | None = None) -> bool:
        """More work than time must fail, and just past the limit it is the slowest failure to simulate."""
        speed = clock_mhz * MEGA / self.program.clock if clock_mhz else 1
        return any(self._load(core, cycles) > due * speed for core, due in self.cores)

    def _ceiling(self, name: str) -> int | None:
        """The cycles at which the core of a kernel in a real-time graph would never rest."""
        if name not in self.core_of:
            return None
        core, due = self.core_of[name]
        return bisect(range(MOST_CYCLES), int(due), key=lambda count: self._load(core, {name: count})) - 1

    def _passes(self, cycles: Mapping[str, int], clock_mhz: int | None = None) -> bool:
        if self._overloads(cycles, clock_mhz):
            return False
        key = (tuple(cycles.items()), clock_mhz)
        if key not in self.verdicts:
            kernels = self.scenario.kernels
            changed = {name: kernels[name].model_copy(update={"cycles": count}) for name, count in cycles.items()}
            clock = {"aie_clock": Fraction(clock_mhz * MEGA)} if clock_mhz else {}
            self.verdicts[key] = run(self.scenario.model_copy(update={"kernels": kernels | changed, **clock})).ok
        return self.verdicts[key]

    def _report(self, done: int) -> None:
        if self.progress:
            self.progress("Finding margins", done / (len(self.twins) + 2))

    def _alone(self, names: list[str], guess: int) -> int | None:
        def passes(count: int) -> bool:
            return self._passes(dict.fromkeys(names, count))

        if names[0] not in self.core_of and passes(MOST_CYCLES):
            return None
        return last_passing(passes, self.cycles[names[0]], guess, MOST_CYCLES)

    def _together(self, alone: dict[str, int]) -> dict[str, int]:
        """Counted in cycles of the longest kernel."""
        longest = max((self.cycles[name] for name in alone), default=0)

        def scaled(count: int) -> dict[str, int]:
            return {name: self.cycles[name] * count // longest if longest else count for name in alone}

        if not alone:
            return {}
        guesses = [most * longest // self.cycles[name] for name, most in alone.items() if self.cycles[name]]
        guess = min(guesses or alone.values())
        return scaled(last_passing(lambda count: self._passes(scaled(count)), longest, guess, MOST_CYCLES))

    def _lowest_clock(self) -> int | float:
        now = self.result.aie_clock_mhz
        guess = ceil(now / (1 + (figures_of(self.result).margin or 0)))
        lowest = last_passing(lambda mhz: self._passes({}, mhz), ceil(now), guess, 1)
        return min(lowest, now)

    def margins(self) -> ShownMargins:
        alone: dict[str, int] = {}
        found: dict[object, int] = {}  # a like kernel's limit is the best guess at the next one's
        for done, names in enumerate(self.twins):
            self._report(done)
            like = (self.cycles[names[0]], self._ceiling(names[0]))
            if (most := self._alone(names, found.get(like, like[1] or like[0]))) is not None:
                found[like] = most
                alone |= dict.fromkeys(names, most)
        self._report(len(self.twins))
        together = self._together(alone)
        self._report(len(self.twins) + 1)
        clock = self._lowest_clock()
        kernels = {name: KernelMargin(now, alone.get(name), together.get(name)) for name, now in self.cycles.items()}
        return ShownMargins(self.result, kernels, clock, 1 + len(self.verdicts))
