"""Finds the variation behind the worst failure, and drops the parts of it that make no difference."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import NamedTuple

from aiesim.diagnose.conditions.limits import TimedLimit
from aiesim.diagnose.conditions.trials import Trials
from aiesim.diagnose.conditions.variation import Variation
from aiesim.engine.events import Recording


class _Failure(NamedTuple):
    trials: Trials
    limit: TimedLimit
    worst: float | Fraction

    def severity(self) -> tuple[bool, float | Fraction]:
        """A period that is too long is worse than any backlog."""
        return self.limit.figure == "period", self.worst - self.limit.most

    def shows_in(self, recording: Recording, variation: Variation) -> bool:
        seen = self.limit.seen(recording, variation.drifting)
        return seen >= self.worst if self.limit.figure == "backlog" else seen > self.limit.most


def find_witness(examined: Sequence[Trials], shorten: bool) -> Variation | None:
    """None if nothing failed, and an empty variation if the stated conditions do as badly."""
    failures = [
        _Failure(trials, limit, worst)
        for trials in examined
        for limit, worst in zip(trials.limits, trials.worst, strict=True)
        if worst > limit.most
    ]
    if not failures:
        return None
    failure = max(failures, key=_Failure.severity)
    trials = failure.trials
    if failure.shows_in(trials.nominal, Variation()):
        return Variation()
    witness = next(each.variation for each in trials.findings if failure.shows_in(each.recording, each.variation))
    if not shorten:
        return witness
    shorter = _shortest(witness, lambda variation: failure.shows_in(trials.briefly(variation), variation))
    return shorter if shorter is not witness and failure.shows_in(trials.for_ever(shorter), shorter) else witness


def _shortest(witness: Variation, fails: Callable[[Variation], bool]) -> Variation:
    while simpler := next(filter(fails, witness.simpler()), None):
        witness = simpler
    return witness
