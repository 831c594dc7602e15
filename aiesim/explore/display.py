"""What the views of plans, margins, sweeps and regressions share."""

import io
from collections.abc import Iterable, Sequence

from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from aiesim.report.terminal import VERDICT_COLOURS

_NOTEBOOK_WIDTH = 120
_COLOURS = (  # any other status is red
    VERDICT_COLOURS
    | dict.fromkeys(("plan", "same", "improved", "updated"), "green")
    | dict.fromkeys(("new", "orphan", "interrupted"), "yellow")
)


class Shown:
    """A result that looks the same in a terminal, at the Python prompt and in a notebook."""

    def __rich__(self) -> RenderableType:
        raise NotImplementedError

    def _recorded(self) -> Console:
        console = Console(file=io.StringIO(), record=True, width=_NOTEBOOK_WIDTH, highlight=False, force_jupyter=False)
        console.print(self)
        return console

    def __repr__(self) -> str:
        return self._recorded().export_text().rstrip()

    def _repr_html_(self) -> str:
        return self._recorded().export_html(inline_styles=True, code_format="<pre>{code}</pre>")


def status(word: str, rest: str = "") -> Text:
    """A verdict or status in its colour, and plain text after it."""
    colour = _COLOURS.get(word.lower().rstrip(":"), "red")
    return Text.assemble((word, f"bold {colour}"), rest)


def cell(value: object, form: str = "") -> str:
    return "-" if value is None else format(value, form)


def table(headings: Sequence[str], rows: Iterable[Sequence[str | Text]], left: int = 1) -> RenderableType:
    """The first `left` columns are words, and the rest are numbers. No cell is taken for markup."""
    built = Table(box=None, header_style="bold", pad_edge=False)
    for place, heading in enumerate(headings):
        built.add_column(Text(heading), justify="left" if place < left else "right", overflow="fold")
    for row in rows:
        built.add_row(*(Text(each) if isinstance(each, str) else each for each in row))
    return built
