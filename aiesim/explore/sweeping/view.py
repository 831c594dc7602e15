"""A sweep as users get it, which can show itself as a table, as CSV and as a plot."""

from importlib.util import find_spec
from typing import TYPE_CHECKING

from rich.console import RenderableType

from aiesim.errors import InputError
from aiesim.explore.display import Shown
from aiesim.explore.sweeping.result import Sweep
from aiesim.explore.sweeping.table import render, to_csv

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


def require_plotly() -> None:
    if not find_spec("plotly"):
        fix = "Run `pip install plotly`, or install aiesim with its extra `plot`."
        raise InputError("a sweep's plot needs plotly, which is not installed.", fix)


class ShownSweep(Sweep, Shown):
    def to_csv(self) -> str:
        return to_csv(self)

    def figure(self) -> "Figure":
        """The plot, as a plotly figure."""
        require_plotly()
        from aiesim.explore.sweeping.plot import figure

        return figure(self)

    def __rich__(self) -> RenderableType:
        return render(self)


class SweepInterrupted(KeyboardInterrupt):
    """Ctrl-C during a sweep. `sweep` holds the rows that were finished."""

    def __init__(self, sweep: ShownSweep) -> None:
        super().__init__()
        self.sweep = sweep
