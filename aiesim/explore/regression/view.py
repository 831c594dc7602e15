"""A regression run for people: each scenario's status, and under it what moved."""

import math
import textwrap
from collections import Counter

from rich.console import Group, RenderableType
from rich.text import Text

from aiesim.explore.display import Shown, status
from aiesim.explore.regression.compare import FigureChange
from aiesim.explore.regression.result import Regression
from aiesim.formats.yaml.tree import printable
from aiesim.phrases import plural
from aiesim.report.alike import alike_messages

_MOST_CHANGES = 12
_INDENT = 10


def _value(change: FigureChange, value: float | str | None) -> str:
    if value is None or isinstance(value, str):
        return value or "absent"
    return f"{value:.2%}" if change.figure.endswith(".margin") else f"{value:,.7g}"


def worded(change: FigureChange) -> str:
    was, now = change.was, change.now
    text = f"{printable(change.figure)}: {_value(change, was)} -> {_value(change, now)}"
    if isinstance(was, float) and isinstance(now, float) and was and not change.figure.endswith(".margin"):
        text += f" ({now / was - 1:+.1%})"
    return f"{text}, worse" if change.worse else text


def _size(change: FigureChange) -> float:
    was, now = change.was, change.now
    return abs(now - was) / max(abs(was), abs(now)) if isinstance(was, float) and isinstance(now, float) else math.inf


def _moved(changes: list[FigureChange]) -> list[str]:
    """The worse first, and of those the largest. Lanes that moved alike share a line."""
    alike = alike_messages(sorted(changes, key=lambda change: (not change.worse, -_size(change))), worded)
    lines = [f"{worded(first)}; {len(rest)} more like it" if rest else worded(first) for first, *rest in alike]
    return lines if len(lines) <= _MOST_CHANGES else [*lines[:_MOST_CHANGES], "--json lists the rest."]


class ShownRegression(Regression, Shown):
    def __rich__(self) -> RenderableType:
        return _render(self)


def _render(found: Regression) -> RenderableType:
    parts: list[RenderableType] = []
    for case in found.cases:
        name = printable(case.name) + (f" ({case.verdict})" if case.verdict else "")
        parts.append(status(case.status, " " * (_INDENT - len(case.status)) + name))
        details = _moved(case.changes)
        if case.message:
            details.append(case.message)
        if details:
            parts.append(Text(textwrap.indent("\n".join(details), " " * (_INDENT + 2))))
    counts = ", ".join(f"{count:,} {word}" for word, count in Counter(case.status for case in found.cases).items())
    summary = f" {plural(len(found.cases), 'scenario')}: {counts}."
    if any(case.status in ("improved", "regressed") for case in found.cases):
        summary += " If the changes are meant, run with --update."
    return Group(*parts, Text(), status("PASS:" if found.ok else "FAIL:", summary))
