"""Counts the conditions that a verdict rests on, and says so on its line."""

from collections.abc import Iterator
from dataclasses import dataclass

from aiesim.checks.result import ConditionsTried, Result
from aiesim.diagnose.placement import Timed, most_on_a_tile
from aiesim.phrases import plural


@dataclass
class Tally:
    timed: Timed
    nominal: bool  # nothing else was tried
    fails_as_stated: bool
    tried: int = 0  # beside the stated conditions
    failed: int = 0
    witness: list[str] | None = None

    def __post_init__(self) -> None:
        design, survey = self.timed.design, self.timed.survey
        self.tried, self.failed = survey.tried, survey.failed
        self.fails_as_stated |= survey.fails_as_stated
        if survey.witness:
            self.witness = survey.witness.settings(design.scenario, design.machine)
            if self.timed.looser_packings():  # else --nominal might place it otherwise, and pass
                self.witness.append(f"buffers_per_tile={most_on_a_tile(design.machine)}")

    def add(self, witness: list[str] | None) -> None:
        """One more condition, which failed if it has a witness."""
        self.tried, self.failed = self.tried + 1, self.failed + bool(witness)
        if witness and not self.witness:
            self.witness = witness

    def conditions(self) -> ConditionsTried:
        witness = self.witness or ([] if self.fails_as_stated else None)
        return ConditionsTried(1 + self.tried, self.fails_as_stated + self.failed, witness, self.timed.survey.searched)

    def remarks(self, result: Result) -> Iterator[str]:
        survey, scenario = self.timed.survey, self.timed.design.scenario
        if self.nominal:
            yield "Nominal: one run, under the stated values alone."
        elif self.witness and not self.fails_as_stated:
            others = plural(self.tried, "other condition")
            yield f"It holds under the stated values, but not in {self.failed} of {others}."
        elif result.ok and survey.searched:
            yield f"It held in a search of {self.tried + 1} conditions."
        elif result.ok and survey.bounded:
            stated = [source.start is not None for source in scenario.sources.values()]
            others = "" if all(stated) else ", and any start of the other sources"
            yield f"By a bound, it holds for {f'the stated starts{others}' if any(stated) else 'any start phase'}."
        if not result.ok:
            return
        if self.timed.spread:
            most = plural(scenario.buffers_per_tile or 0, "buffer")
            yield f"It rests on aiesim's placement of at most {most} on a tile, since a tighter one is fragile."
        elif any(not scenario.buffers[label].tile for label in survey.contending):
            yield "It rests on aiesim's placement, which export pins."
