"""The most cycles that each kernel may take, and the lowest array clock, found by simulating."""

from bisect import bisect
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import islice
from math import ceil

from aiesim.api.run import run
from aiesim.checks.expectations import resolve
from aiesim.checks.result import Result
from aiesim.compile.clocks import MEGA
from aiesim.compile.pipeline import compile_scenario
from aiesim.diagnose.conditions.limits import timed_limits
from aiesim.diagnose.conditions.sampling import open_ranges
from aiesim.diagnose.conditions.variation import FASTEST
from aiesim.diagnose.design import Design
from aiesim.diagnose.judge import result_if_passing
from aiesim.diagnose.placement import most_on_a_tile
from aiesim.diagnose.request import Progress, Request
from aiesim.diagnose.what_if import alike_islands
from aiesim.engine.islands import islands
from aiesim.errors import InputError
from aiesim.explore.figures import figures_of
from aiesim.explore.margins.boundary import last_passing
from aiesim.explore.margins.result import KernelMargin
from aiesim.explore.margins.view import ShownMargins
from aiesim.machine.conditions import Conditions
from aiesim.machine.core import Core
from aiesim.machine.delays import step_costs
from aiesim.scenario.load import Overlay, Settings, load
from aiesim.scenario.model import Kernel, Scenario

MOST_CYCLES = 1 << 36  # about a minute a call; a kernel that may take so long has no limit
_FEW_CYCLES = 20  # below this, the range of call_cycles that every run tries covers the values in between


def margins(
    scenario: Overlay | Scenario,
    overlays: Sequence[Overlay] = (),
    *,
    set: Settings = (),
    progress: Progress | None = None,
) -> ShownMargins:
    """How far a passing design's kernels and array clock are from making it fail.

    The design passes from its present values up to each. One cycle more, or one MHz less, failed or gives a core more
    work than time.
    """
    loaded = load(scenario, overlays, set)
    result = run(loaded, fixes=False, progress=progress)
    if not result.ok:
        return ShownMargins(result)
    if not result.budgets and not _timed_expectations(loaded):
        fix = "Give a source or sink a sample_rate, or expect a min_mb_per_s or a max_latency."
        raise InputError("the design has no budget, so it has no margins.", fix, loaded.where())
    assert result.scenario and result.machine
    # The margins are those of the design as it is placed now.
    most = result.scenario.buffers_per_tile or most_on_a_tile(result.machine) or None
    return _Prober(loaded.model_copy(update={"buffers_per_tile": most}), result, progress).margins()


def _timed_expectations(scenario: Scenario) -> bool:
    return any(each.min_mb_per_s or each.max_latency is not None for each in scenario.expect)


def _taking(kernel: Kernel, cycles: int) -> Kernel:
    """Its steps keep their shares of a call, and the last takes what rounding leaves."""
    shares = [own * cycles // (kernel.call_cycles or 1) for own in kernel.step_cycles]
    if shares:
        shares[-1] += cycles - sum(shares)
    steps = tuple(step.model_copy(update={"cycles": own}) for step, own in zip(kernel.steps, shares, strict=True))
    return kernel.model_copy(update={"cycles": None if steps else cycles, "steps": steps})


class _Prober:
    def __init__(self, scenario: Scenario, result: Result, progress: Progress | None) -> None:
        self.scenario, self.result, self.progress = scenario, result, progress
        assert result.machine
        self.machine = machine = result.machine
        harshest = {name: harsh for name, (_, harsh) in open_ranges(machine, scenario).items()}
        self.conditions = Conditions(replace(machine.device.timing, **harshest))
        self.cycles = {name: kernel.call_cycles or 0 for name, kernel in scenario.kernels.items()}
        self.verdicts: dict[object, bool] = {}
        self.request = Request()  # its memos spare each run the trials of islands that it has not changed
        self.searched = result.conditions.searched
        dues: dict[str, Fraction] = {}  # the longest that an iteration may take
        for limit in timed_limits(machine, resolve(scenario, machine)):
            if limit.figure == "period":
                dues[limit.graph] = min(limit.most, dues.get(limit.graph, limit.most))
        self.cores = [(core, due) for core in machine.cores if (due := dues.get(machine.graph_of[core.name].name))]
        self.core_of = {routine.name: (core, due) for core, due in self.cores for routine in core.routines}
        self.overheads = {core.name: self._overhead(core) for core, _ in self.cores}
        self.twins = self._find_twins()

    def _find_twins(self) -> list[list[str]]:
        """Kernels at the same place in islands that are alike. They cannot affect each other, so are probed as one."""
        if _timed_expectations(self.scenario):  # which may differ between islands that are otherwise alike
            return [[name] for name in self.machine.routine]
        groups = alike_islands(self.machine, self.conditions)
        return [list(names) for alike in groups for names in zip(*(island.routine for island in alike), strict=True)]

    def _overhead(self, core: Core) -> int:
        costs = step_costs(core, self.machine.device, self.conditions)
        return sum(costs[step].overhead for step in islice(core.program.steps(), core.steps))

    def _load(self, core: Core, cycles: Mapping[str, int]) -> int:
        """The least that an iteration takes it."""
        bodies = (routine.calls * cycles.get(routine.name, self.cycles[routine.name]) for routine in core.routines)
        return self.overheads[core.name] + sum(bodies)

    def _overloads(self, cycles: Mapping[str, int], clock_mhz: int | None = None) -> bool:
        """More work than time must fail, and just past the limit it is the slowest failure to simulate."""
        speed = clock_mhz * MEGA / self.machine.clock if clock_mhz else 1
        return any(self._load(core, cycles) > due * speed for core, due in self.cores)

    def _ceiling(self, name: str) -> int | None:
        """The cycles at which the core of a kernel with a rate to hold would never rest."""
        if name not in self.core_of:
            return None
        core, due = self.core_of[name]
        return bisect(range(MOST_CYCLES), int(due), key=lambda count: self._load(core, {name: count})) - 1

    def _passes(self, cycles: Mapping[str, int], clock_mhz: int | None = None) -> bool:
        if self._overloads(cycles, clock_mhz):
            return False
        key = (frozenset(cycles.items()), clock_mhz)
        if key not in self.verdicts:
            kernels = self.scenario.kernels
            changed = {name: _taking(kernels[name], count) for name, count in cycles.items()}
            clock = {"aie_clock": Fraction(clock_mhz * MEGA)} if clock_mhz else {}
            scenario = self.scenario.model_copy(update={"kernels": kernels | changed, **clock})
            compiled = compile_scenario(scenario)
            result = result_if_passing(Design(scenario, compiled), self.request) if compiled.machine else None
            self.verdicts[key] = result is not None
            self.searched |= result is not None and result.conditions.searched
        return self.verdicts[key]

    def _between(self, start: int, limit: int) -> Iterator[int]:
        """Values whose verdicts cover all that lies between, since each also speaks of somewhat faster kernels.

        Where a bound decides, less is never worse, and there is nothing to check.
        """
        low, value = sorted((start, limit))
        while self.searched and (value := min(ceil(value * FASTEST), value - 1)) > max(low, _FEW_CYCLES):
            yield value

    def _report(self, done: int) -> None:
        if self.progress:
            self.progress("Finding margins", done / (len(self.twins) + 2))

    def _alone(self, names: list[str], guess: int) -> int | None:
        def passes(count: int) -> bool:
            return self._passes(dict.fromkeys(names, count))

        if names[0] not in self.core_of and passes(MOST_CYCLES):
            return None
        return last_passing(passes, self.cycles[names[0]], guess, MOST_CYCLES, self._between)

    def _at_their_ceilings(self) -> dict[str, int]:
        """The kernels that can take all of their cores' time, as far as a few runs for many of them at once show."""
        ceilings = {
            core.routines[0].name: self._ceiling(core.routines[0].name) or 0
            for core, _ in self.cores
            if len(core.routines) == 1
        }
        # Where a bound decides, less is never worse, so each may also take that long while the others do not.
        # Neighbours in a chain cannot both be busy all the time, so every other one is tried.
        found: dict[str, int] = {}
        for half in (dict(list(ceilings.items())[first::2]) for first in (0, 1)):
            if half and not self.searched and self._passes(half) and not self.searched:  # which that run may have set
                found |= half
        batches: dict[object, list[str]] = {}  # one kernel from each island, since those cannot affect each other
        for island in islands(self.machine):
            for place, name in enumerate(filter(ceilings.__contains__, island.routine)):
                batches.setdefault((place, self.cycles[name], ceilings[name]), []).append(name)
        for names in (names for names in batches.values() if len(names) > 1 and not found.keys() >= {*names}):
            most = ceilings[names[0]]
            if self._passes(dict.fromkeys(names, most)) and self._alone(names, most) == most:
                found |= dict.fromkeys(names, most)
        return found

    def _together(self, alone: dict[str, int]) -> dict[str, int]:
        """Counted in cycles of the longest kernel."""
        if not alone:
            return {}
        longest = max(self.cycles[name] for name in alone)

        def scaled(count: int) -> dict[str, int]:
            return {name: self.cycles[name] * count // longest if longest else count for name in alone}

        guesses = [most * longest // self.cycles[name] for name, most in alone.items() if self.cycles[name]]
        guess = min(guesses or alone.values())
        return scaled(
            last_passing(lambda count: self._passes(scaled(count)), longest, guess, MOST_CYCLES, self._between)
        )

    def _lowest_clock(self) -> int | float:
        now = self.result.aie_clock_mhz
        shares = [1 / (1 + (figures_of(self.result).margin or 0))]
        guess = ceil(now * max([*shares, *(float(self._load(core, {}) / due) for core, due in self.cores)]))
        lowest = last_passing(lambda mhz: self._passes({}, mhz), ceil(now), guess, 1, self._between)
        return min(lowest, now)

    def margins(self) -> ShownMargins:
        alone = self._at_their_ceilings()
        found: dict[object, int] = {}  # a like kernel's limit is the best guess at the next one's
        for done, names in enumerate(self.twins):
            self._report(done)
            if alone.keys() >= {*names}:
                continue
            now, ceiling = self.cycles[names[0]], self._ceiling(names[0])
            if (most := self._alone(names, found.get((now, ceiling), ceiling or now))) is not None:
                found[now, ceiling] = most
                alone |= dict.fromkeys(names, most)
        self._report(len(self.twins))
        together = self._together(alone)
        self._report(len(self.twins) + 1)
        clock = self._lowest_clock()
        kernels = {name: KernelMargin(now, alone.get(name), together.get(name)) for name, now in self.cycles.items()}
        return ShownMargins(self.result, kernels, clock, 1 + len(self.verdicts))
