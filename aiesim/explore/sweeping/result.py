"""The rows of a sweep. Field names are those of `aiesim sweep --json`."""

from dataclasses import dataclass
from typing import Any, Literal

from aiesim.checks.result import Verdict
from aiesim.explore.figures import Figures
from aiesim.explore.sweeping.grid import Axes, Point


@dataclass(frozen=True, kw_only=True)
class Row(Figures):
    set: Point
    verdict: Verdict | Literal["error"]  # an error: the point could not be understood, or its run crashed
    warnings: int = 0
    message: str = ""  # why it does not pass
    crashed: bool = False  # the error is a failure of aiesim or its surroundings

    def to_dict(self) -> dict[str, Any]:
        return {"set": self.set, "verdict": self.verdict} | vars(self)


@dataclass(frozen=True, repr=False)
class Sweep:
    vary: Axes
    runs: list[Row]  # in grid order
    missing: int = 0  # points that an interrupt left without a row
    resumed: int = 0  # rows that came from an earlier run

    def to_dict(self) -> dict[str, Any]:
        """The object that `aiesim sweep --json` prints."""
        return {"vary": self.vary, "runs": [row.to_dict() for row in self.runs], "missing": self.missing}
