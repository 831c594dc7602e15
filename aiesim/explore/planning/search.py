"""Best-first search: bounds rule out, compiling gives the cost, and only a simulation passes."""

import heapq
import math
from collections.abc import Iterator
from functools import partial
from itertools import count, islice
from typing import NamedTuple

from aiesim.api.run import load_simulator, run_for_verdict
from aiesim.checks.result import Result
from aiesim.compile.pipeline import compile_scenario
from aiesim.compile.usage import tile_uses
from aiesim.diagnose.request import Progress
from aiesim.errors import InputError
from aiesim.explore.figures import figures_of, first_failure
from aiesim.explore.planning import bounds
from aiesim.explore.planning.choices import Choice, Fold, choices, folds
from aiesim.explore.planning.requirement import Goal, in_block
from aiesim.explore.planning.result import Cost, Limit, PlannedDesign
from aiesim.scenario.load import build
from aiesim.scenario.model import Scenario
from aiesim.workers import run_in_order

MOST_TRIES = 1000
MOST_IN_FAMILY = 120  # a family is the designs with one number of lanes and of kernels
_MOST_RIVALS = 6  # simulations, once a design has passed at more than its least cost
# Trade-offs are sampled, since they cost simulations and cannot change the winner's cost.
_MOST_EQUALS = 3
_MOST_DEARER = 6
_DEARER_STEP = 1.15  # in kernels
_TRADE_OFF_WORDS = 1 << 25


class _Queued(NamedTuple):
    cost: Cost  # the least that it can be
    arrival: int  # which settles ties
    choice: Choice
    rest: Iterator[Choice] | None = None  # of its family, unless the next of those is queued already
    taken: int = 0  # from its family, with this one


class _Nearness(NamedTuple):
    """How near a design came to being the plan. More is nearer."""

    stage: int = 0  # 0 if it has no figures, 1 if it fails, and 2 if it passes with too little margin
    merit: float = 0


class Search:
    def __init__(self, goal: Goal, strict: bool, progress: Progress | None) -> None:
        self.goal, self.strict, self.progress = goal, strict, progress
        self.folds = folds(goal)
        if not any(next(choices(goal, fold), None) for fold in self.folds):
            cause = "no θ-fold agrees with all that the interleave block states."
            fix = "A lane must hold whole beats and whole calls of batch x kernel_interleave. Leave more of it open."
            raise InputError(cause, fix, goal.where)
        self.families: dict[tuple[int, int], list[Fold]] = {}  # by kernels and lanes
        for fold in self.folds:
            if bounds.of_device(goal, fold).excess <= 0 and bounds.of_lane(goal, fold).excess <= 0:
                self.families.setdefault((fold.kernels, fold.lanes), []).append(fold)
        self.tried: set[Choice] = set()
        self.tiles: dict[tuple[Fold, int], int] = {}
        self.untried: list[Cost] = []  # the least that each abandoned part of the search could have cost
        self.nearest: tuple[_Nearness, Limit] | None = None
        self.simulated = 0

    def _cost(self, choice: Choice) -> Cost:
        """Exact once the design has been placed, which its PLIOs have no part in; until then a lower bound."""
        least = self._least_cost(choice.fold)
        return least._replace(memory_tiles=self.tiles.get((choice.fold, choice.batch)) or least.memory_tiles)

    def _least_cost(self, fold: Fold) -> Cost:
        return Cost(fold.kernels, bounds.least_tiles(self.goal, fold), 2 * fold.lanes)

    def cheapest(self) -> tuple[Choice, PlannedDesign] | None:
        queue: list[_Queued] = []
        arrivals = count()

        def enqueue(rest: Iterator[Choice], taken: int) -> None:
            if choice := next(rest, None):
                least = self._least_cost(choice.fold)
                if taken < MOST_IN_FAMILY:
                    heapq.heappush(queue, _Queued(least, next(arrivals), choice, rest, taken + 1))
                else:
                    self.untried.append(least)

        for family in self.families.values():
            enqueue(bounds.within(self.goal, family), 0)
        best: tuple[Choice, PlannedDesign] | None = None
        most_simulated = math.inf
        # A design that has to be spread over more tiles passes at a higher cost, which a later one may beat.
        while queue and len(self.tried) < MOST_TRIES and self.simulated < most_simulated:
            if best and best[1].cost <= queue[0].cost:
                break
            cost, arrival, choice, rest, taken = heapq.heappop(queue)
            if rest:
                enqueue(rest, taken)
            if (choice.fold, choice.batch) not in self.tiles and not self._place(choice):
                continue
            if self._cost(choice) > cost:
                heapq.heappush(queue, _Queued(self._cost(choice), arrival, choice))
            elif (design := self._simulate(choice)) and (not best or design.cost < best[1].cost):
                best, most_simulated = (choice, design), min(most_simulated, self.simulated + _MOST_RIVALS)
                if design.cost <= cost:
                    return best
        self.untried += [entry.cost for entry in queue[:1]]
        return best

    def trade_offs(self, winner: Choice, best: PlannedDesign) -> list[PlannedDesign]:
        """The winner with other batches, and a design from each of some dearer families."""
        fold, plio = winner.fold, (winner.plio_width, winner.pl_clock)
        equals = [
            c for c in bounds.within(self.goal, [fold]) if (c.plio_width, c.pl_clock) == plio and c not in self.tried
        ]
        attempts, kernels = [[choice] for choice in equals[:_MOST_EQUALS]], fold.kernels
        dearer: list[list[Choice]] = []
        for (more, _), family in sorted(self.families.items()):
            if more >= kernels * _DEARER_STEP and (few := list(islice(bounds.within(self.goal, family), 2))):
                dearer.append(few)
                kernels = more
        if winner.group > 1 and not self.goal.block.group:  # what it costs to spare the PL that work
            alone = [fold for family in self.families.values() for fold in family if fold.lane_instances == 1]
            attempts.append(list(islice(bounds.within(self.goal, alone), 2)))
        affordable = (attempts + dearer[:_MOST_DEARER])[: -(-_TRADE_OFF_WORDS // best.result.effort.stream_words)]
        progress = self.progress and partial(self.progress, "Trying trade-offs")
        outcomes = list(run_in_order(partial(_first_passing, self.goal, self.strict), affordable, progress))
        self.simulated += sum(simulated for simulated, _ in outcomes)
        return [design for _, design in outcomes if design]

    def _scenario(self, choice: Choice) -> Scenario:
        if self.progress:
            self.progress(f"Trying {choice.fold.kernels} kernels", len(self.tried) / (len(self.tried) + 10))
        return build(self.goal.documents, in_block(choice.values()))

    def _place(self, choice: Choice) -> bool:
        compiled = compile_scenario(self._scenario(choice))
        if not compiled.machine:
            problem = (*compiled.problems, *compiled.undecided)[0]
            self.tried.add(choice)
            self._missed(_Nearness(), Limit(problem.kind, f"{_named(choice)}:\n{problem}"))
            return False
        self.tiles[choice.fold, choice.batch] = len(tile_uses(compiled.machine))
        return True

    def _simulate(self, choice: Choice) -> PlannedDesign | None:
        if not self.simulated:
            load_simulator(self.progress)
        result = run_for_verdict(self._scenario(choice), self.strict)
        self.tried.add(choice)
        self.simulated += 1
        if design := _planned(self.goal, choice, result):
            return design
        self._explain(choice, result)
        return None

    def _explain(self, choice: Choice, result: Result) -> None:
        figures, wanted = figures_of(result), self.goal.min_margin
        if result.ok and figures.margin is not None:
            message = (
                f"{_named(choice)} passes, but with a margin of {figures.margin:.2%} where {wanted:.2%} is required. "
                f"The limit is {result.bottleneck}.\nLower --min-margin, or leave more choices open."
            )
            self._missed(_Nearness(2, figures.margin), Limit("margin", message, wanted, figures.margin))
        else:
            kind = next(check.kind for check in result.checks if not check.ok)
            merit = -(figures.latency_ns or 0) if kind == "latency" else figures.margin or 0
            nearness = _Nearness() if figures.margin is None else _Nearness(1, merit)
            self._missed(nearness, Limit(kind, f"{_named(choice)}:\n{first_failure(result)}"))

    def _missed(self, nearness: _Nearness, limit: Limit) -> None:
        if self.nearest is None or nearness > self.nearest[0]:
            self.nearest = nearness, limit

    def binding_limit(self) -> Limit:
        """Of a search that found nothing: what stopped the design that got furthest."""
        if self.nearest:
            return self.nearest[1]
        demand = bounds.nearest_miss(self.goal, self.folds)
        return Limit(demand.limit, str(demand), demand.needs, demand.has)


def _planned(goal: Goal, choice: Choice, result: Result) -> PlannedDesign | None:
    figures = figures_of(result)
    if not result.ok or figures.margin is None or figures.margin < goal.min_margin:
        return None
    latency = figures.latency_ns or 0
    return PlannedDesign(choice.values(), result.resources, figures.margin, latency, result.warnings, result)


def _first_passing(goal: Goal, strict: bool, few: list[Choice]) -> tuple[int, PlannedDesign | None]:
    """With the number of designs that were simulated."""
    for simulated, choice in enumerate(few, 1):
        result = run_for_verdict(build(goal.documents, in_block(choice.values())), strict)
        if design := _planned(goal, choice, result):
            return simulated, design
    return len(few), None


def _named(choice: Choice) -> str:
    return f"the nearest design ({', '.join(f'{key}: {value}' for key, value in choice.values().items() if value)})"
