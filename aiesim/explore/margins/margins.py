"""The most cycles that each kernel may take, and the lowest array clock, found by simulating both sides of each."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from math import ceil

from aiesim.analysis.judge import Progress
from aiesim.analysis.result import Result
from aiesim.api.run import run
from aiesim.engine.islands import signature
from aiesim.engine.steady import due_period
from aiesim.errors import InputError
from aiesim.explore.figures import figures_of
from aiesim.explore.margins.boundary import last_passing
from aiesim.explore.margins.result import KernelMargin, Margins
from aiesim.mapping.build import map_scenario
from aiesim.mapping.pacing import MEGA
from aiesim.scenario.load import Overlay, Settings, load
from aiesim.scenario.model import Scenario

MOST_CYCLES = 1 << 36  # about a minute a call; a kernel that may take so long has no limit


def margins(
    scenario: Overlay | Scenario,
    overlays: Sequence[Overlay] = (),
    *,
    set: Settings = (),
    progress: Progress | None = None,
) -> Margins:
    """How far a passing design's kernels and array clock are from making it fail.

    Each value was simulated and passed, and one cycle more, or one MHz less, was simulated and did not.
    """
    loaded = load(scenario, overlays, set)
    result = run(loaded, progress=progress)
    if not result.ok:
        return Margins(result)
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
        self.ceilings: dict[str, int] = {}  # at which a kernel of a real-time graph would never rest
        self.twins = self._find_twins()

    def _find_twins(self) -> list[list[str]]:
        """Kernels at the same place in islands that are alike. They cannot affect each other, so are probed as one."""
        twins: dict[object, list[str]] = {}
        own_limits = _timed_expectations(self.scenario)  # which may differ between islands that are otherwise alike
        for number, island in enumerate(map_scenario(self.scenario).islands):
            kind = number if own_limits else signature(island)
            for place, (graph, kernel) in enumerate((g, kernel) for g in island.graphs for kernel in g.kernels):
                twins.setdefault((kind, place), []).append(kernel.name)
                if due := due_period(graph):
                    idle = float(due) * (1 - self.result.kernels[kernel.name].busy)
                    self.ceilings[kernel.name] = kernel.cycles + int(idle / kernel.calls + 1e-6)
        return list(twins.values())

    def _passes(self, cycles: Mapping[str, int], clock_mhz: int | None = None) -> bool:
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

        if names[0] not in self.ceilings and passes(MOST_CYCLES):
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

    def margins(self) -> Margins:
        alone: dict[str, int] = {}
        found: dict[object, int] = {}  # a like kernel's limit is the best guess at the next one's
        for done, names in enumerate(self.twins):
            self._report(done)
            like = (self.cycles[names[0]], self.ceilings.get(names[0]))
            if (most := self._alone(names, found.get(like, like[1] or like[0]))) is not None:
                found[like] = most
                alone |= dict.fromkeys(names, most)
        self._report(len(self.twins))
        together = self._together(alone)
        self._report(len(self.twins) + 1)
        clock = self._lowest_clock()
        kernels = {name: KernelMargin(now, alone.get(name), together.get(name)) for name, now in self.cycles.items()}
        return Margins(self.result, kernels, clock, 1 + len(self.verdicts))
