"""What moved between a baseline and a run, and whether for the worse."""

from collections.abc import Iterator
from dataclasses import dataclass

from aiesim.explore.regression.baseline import Baseline, Tolerances

_HIGHER_IS_BETTER = (".mb_per_s", ".margin", ".met")


@dataclass(frozen=True)
class FigureChange:
    """None stands for a figure or a check that is not there."""

    figure: str
    was: float | str | None
    now: float | str | None
    worse: bool


def _allowed(name: str, was: float, tolerances: Tolerances) -> float:
    if name.endswith(".mb_per_s"):
        return abs(was) * tolerances.rate
    if name.endswith((".latency_ns.first", ".latency_ns.last")):
        return abs(was) * tolerances.latency
    return tolerances.margin if name.endswith(".margin") else 0


def _checks(baseline: Baseline) -> dict[str, str]:
    return dict.fromkeys(baseline.passed, "passed") | dict.fromkeys(baseline.failed, "failed")


def changes(stored: Baseline, fresh: Baseline) -> Iterator[FigureChange]:
    """Any other verdict is a regression, since a scenario may be kept to show that a fault is caught."""
    if stored.verdict != fresh.verdict:
        yield FigureChange("verdict", stored.verdict, fresh.verdict, True)
    before, after = _checks(stored), _checks(fresh)
    for name in before | after:
        if before.get(name) != after.get(name):
            yield FigureChange(
                f"check {name}", before.get(name), after.get(name), name in before or name in fresh.failed
            )
    for name in stored.figures | fresh.figures:
        was, now = stored.figures.get(name), fresh.figures.get(name)
        if was is None or now is None:
            yield FigureChange(name, was, now, now is None)
        elif abs(now - was) > _allowed(name, was, stored.tolerances):
            yield FigureChange(name, was, now, (now < was) == name.endswith(_HIGHER_IS_BETTER))
