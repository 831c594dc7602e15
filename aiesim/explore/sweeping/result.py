"""The rows of a sweep. Field names are those of `aiesim sweep --json`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from aiesim.checks.result import Verdict
from aiesim.explore.display import Shown
from aiesim.explore.figures import Figures
from aiesim.explore.sweeping.grid import Axes, Point

if TYPE_CHECKING:
    from plotly.graph_objects import Figure
    from rich.console import RenderableType


@dataclass(frozen=True, kw_only=True)
class Row(Figures):
    set: Point
    verdict: Verdict | Literal["error"]  # an error: the point could not be understood, or its run crashed
    warnings: int = 0
    message: str = ""  # why it does not pass

    def to_dict(self) -> dict[str, Any]:
        return {"set": self.set, "verdict": self.verdict} | vars(self)


@dataclass(frozen=True, repr=False)
class Sweep(Shown):
    vary: Axes
    runs: list[Row]  # in grid order
    missing: int = 0  # points that an interrupt left without a row
    resumed: int = 0  # rows that came from an earlier run

    def to_dict(self) -> dict[str, Any]:
        """The object that `aiesim sweep --json` prints."""
        return {"vary": self.vary, "runs": [row.to_dict() for row in self.runs], "missing": self.missing}

    def to_csv(self) -> str:
        from aiesim.explore.sweeping.table import to_csv

        return to_csv(self)

    def figure(self) -> "Figure":
        """The plot, as a plotly figure."""
        from aiesim.explore.sweeping.plot import figure

        return figure(self)

    def __rich__(self) -> "RenderableType":
        from aiesim.explore.sweeping.table import render

        return render(self)


class SweepInterrupted(KeyboardInterrupt):
    """Ctrl-C during a sweep. `sweep` holds the rows that were finished."""

    def __init__(self, sweep: Sweep) -> None:
        super().__init__()
        self.sweep = sweep
