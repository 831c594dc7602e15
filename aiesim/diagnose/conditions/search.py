"""Decides how hard to look at each island: the harshest constants and a bound, a short search, or a long one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Literal

from aiesim.diagnose.conditions.sampling import Sampler
from aiesim.diagnose.conditions.trials import Trial, Trials
from aiesim.diagnose.conditions.variation import Variation


@dataclass(frozen=True)
class _Allowance:
    """For the islands of one family together. It ends with the trials or the stream words, whichever come first."""

    trials: int
    words: int
    fewest: int  # trials of each island, whatever the rest says


_SHORT, _LONG = _Allowance(16, 1 << 24, 2), _Allowance(288, 1 << 27, 12)
_ALONE = _Allowance(9, 1 << 24, 2)  # in place of the short search, where only constants and kernels can vary
_RESTLESS = 0.06  # of a channel's spare time: if its stalls vary by more, much worse ones may be rare and not yet seen
_FRAGILE = 0.3  # likewise: a packing that is better avoided
_TRIALS_A_STRAIN = 500  # the search goes on the longer, the more of that time it has seen taken up
_LEAST_SPARE = 0.02  # of a period
_CLOSE = 0.9  # of a latency's limit

StopAt = Literal["failure", "fragility"] | None  # the first sign of this ends the search; fragility includes failure


class Kind:
    """Islands that are alike in their timing and in what is asked of them. The first stands for all."""

    def __init__(self, trials: Trials, sampler: Sampler) -> None:
        self.trials, self.sampler = trials, sampler
        self.corner_figures = trials.worst
        self.words = 0
        self.got_worse = False  # than in the corners, in a figure where that could matter

    def run(self, variation: Variation) -> Trial:
        trial = self.trials.short(variation)
        self.words += trial.words
        self.got_worse |= self._is_worse(trial)
        return trial

    def trial(self, number: int) -> Variation:
        # A slow oscillator would miss a rate that is expected of it, which is no fault of the design.
        return self.sampler.trial(number, all(limit.ports for limit in self.trials.limits))

    @cached_property
    def _periods(self) -> list[float]:
        """For each memory-tile channel, the longest that an iteration of its graph may take."""
        island, periods = self.trials.island, []
        for graph in (island.graph_of[channel.name].name for channel in island.channels if channel.tile == "memory"):
            allowed = [limit.most for limit in self.trials.limits if limit.graph == graph and limit.figure == "period"]
            periods.append(float(min(allowed, default=self.trials.nominal.graphs[graph].period)))
        return periods

    def spare(self, loads: Sequence[float]) -> Iterator[float]:
        """The cycles that each memory-tile channel could lose besides, before its graph is too slow."""
        return (max(period - load, _LEAST_SPARE * period) for period, load in zip(self._periods, loads, strict=True))

    def strain(self, trial: Trial, calmest: Sequence[float]) -> float:
        """The largest share of a channel's spare time that its stalls took up."""
        triples = zip(trial.loads, calmest, self.spare(calmest), strict=True)
        return max(((load - least) / spare for load, least, spare in triples), default=0)

    def exposed_strain(self, trial: Trial, calmest: Sequence[float]) -> float:
        """The same, without the stalls that a channel's FIFO hid."""
        moving = [float(seen.moving) for seen in self.trials.banked(self.trials.nominal)]
        return self.strain(trial._replace(loads=tuple(map(max, trial.loads, moving))), list(map(max, calmest, moving)))

    def badness(self, calmest: Sequence[float], trial: Trial) -> tuple[float, float]:
        pairs = list(zip(self.trials.limits, trial.figures, strict=True))
        backlog = max((float(seen) for limit, seen in pairs if limit.figure == "backlog"), default=0)
        return backlog, self.strain(trial, calmest)

    def _is_worse(self, trial: Trial) -> bool:
        return any(
            seen > corner and (limit.figure == "backlog" or (limit.figure == "latency" and seen > _CLOSE * limit.most))
            for limit, seen, corner in zip(self.trials.limits, trial.figures, self.corner_figures, strict=True)
        )


@dataclass
class Examined:
    family: list[Kind]
    bounded: bool = False  # some island was
    searched: bool = False
    fragile: int | None = None  # the place of the kind at which the search stopped before any failure


def examine(stop_at: StopAt, family: list[Kind]) -> Examined:
    examined, unbounded = Examined(family), list[Kind]()
    for kind in family:
        corners = list(kind.sampler.corners())
        for corner in corners:
            kind.trials.corner(corner)
            if stop_at and kind.trials.fails:
                return examined
        kind.corner_figures = kind.trials.worst
        if kind.trials.too_slow:
            continue
        # Where the bound is too coarse for one, it is for its kin too.
        if not unbounded and kind.trials.is_bounded(corners):
            examined.bounded = True
        else:
            unbounded.append(kind)
    examined.searched = bool(unbounded)
    for kind, strain in _search(unbounded) if unbounded else ():
        last = kind.trials.done[-1]
        if stop_at and kind.trials.breaks(last.figures, last.certain):
            kind.trials.confirm(last.variation)
        if stop_at and kind.trials.fails:
            return examined
        if stop_at == "fragility" and strain > _FRAGILE:
            examined.fragile = family.index(kind)
            return examined
    for kind in unbounded:
        kind.trials.confirm_worst()
    return examined


def _search(family: list[Kind]) -> Iterator[tuple[Kind, float]]:
    """Runs trials for as long as they are worth it. After each, it gives whose that was and its exposed strain."""
    calmest, most = family[0].trials.loads(family[0].trials.nominal), 0.0
    for number, kind in _shared_out(family, _SHORT if family[0].sampler.has_phases else _ALONE, 0):
        calmest = tuple(map(min, calmest, kind.run(kind.trial(number)).loads))
        most = max(most, *(kind.strain(trial, calmest) for trial in kind.trials.done))
        yield kind, max(kind.exposed_strain(trial, calmest) for trial in kind.trials.done)
    worst = {kind: max(kind.trials.done, key=partial(kind.badness, calmest)) for kind in family}
    for number, kind in _shared_out(family, _LONG, sum(len(kind.trials.done) for kind in family)):
        warranted = most > _RESTLESS and number < most * _TRIALS_A_STRAIN
        if not (warranted or any(each.got_worse for each in family)):
            return
        # Every third trial stays close to the worst so far.
        trial = kind.run(kind.trial(number) if len(kind.trials.done) % 3 else kind.sampler.near(worst[kind].variation))
        worst[kind] = max(worst[kind], trial, key=partial(kind.badness, calmest))
        most = max(most, kind.strain(trial, calmest))
        yield kind, kind.exposed_strain(trial, calmest)


def _shared_out(family: list[Kind], allowance: _Allowance, first: int) -> Iterator[tuple[int, Kind]]:
    """The number of each trial, and whose it is. Each round begins with another, so that each gets every sort."""
    number, rounds, before = first, 0, sum(kind.words for kind in family)
    while rounds < allowance.fewest or (
        number - first < allowance.trials and sum(kind.words for kind in family) - before < allowance.words
    ):
        for place in range(len(family)):
            yield number, family[(place + rounds) % len(family)]
            number += 1
        rounds += 1
