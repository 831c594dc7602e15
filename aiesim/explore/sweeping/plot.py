"""A sweep as a picture: figures against the longest axis, with a line for each combination of the others."""

import html
import re
import textwrap
from typing import Any

from plotly import graph_objects as go
from plotly.colors import qualitative
from plotly.subplots import make_subplots

from aiesim.explore.sweeping.result import Row, Sweep
from aiesim.explore.sweeping.table import short_names, spelt

_PANELS = {
    "margin": ("Margin", ".1%"),
    "mb_per_s": ("Output, MB/s", ",.0f"),
    "latency_ns": ("Latency, ns", ",.0f"),
}
_VERDICTS = {
    "pass": "#1b9e77",
    "unknown": "#e6ab02",
    "fail": "#d95f02",
    "deadlock": "#7570b3",
    "illegal": "#e7298a",
    "error": "#666666",
}
_SYMBOLS = {
    "pass": "circle",
    "unknown": "cross",
    "fail": "x",
    "deadlock": "square",
    "illegal": "diamond",
    "error": "triangle-up",
}
_COLOURS = qualitative.Safe[:10]  # with more lines than these, each panel is a map
_QUANTITY = re.compile(r"([0-9]+(?:\.[0-9]+)?) ?([^\W\d].*)")


def _text(value: object) -> str:
    """Plotly reads its labels as HTML."""
    return html.escape(spelt(value), quote=False)


def _positions(values: list[Any]) -> tuple[list[Any], str]:
    """Numbers, with their unit if they share one; else labels."""
    if all(type(value) in (int, float) for value in values):
        return values, ""
    quantities = [found for value in values if isinstance(value, str) and (found := _QUANTITY.fullmatch(value))]
    if len(quantities) == len(values) and len({found[2] for found in quantities}) == 1:
        return [float(found[1]) for found in quantities], f", {quantities[0][2]}"
    return list(map(_text, values)), ""


def _hover(row: Row) -> str:
    lines = [f"{key} = {spelt(value)}" for key, value in row.set.items()]
    lines.append(row.verdict.upper())
    for name, (title, form) in _PANELS.items():
        if getattr(row, name) is not None:
            lines.append(f"{title}: {getattr(row, name):{form}}")
    return "<br>".join(map(_text, lines + textwrap.wrap(row.message, 70, max_lines=5)))


def figure(sweep: Sweep) -> go.Figure:
    along = max(reversed(sweep.vary), key=lambda key: len(sweep.vary[key]))
    names = dict(zip(sweep.vary, short_names(sweep), strict=True))
    positions, unit = _positions([row.set[along] for row in sweep.runs])
    labelled = any(isinstance(position, str) for position in positions)
    lines: dict[str, list[tuple[Any, Row]]] = {}
    for position, row in sorted(zip(positions, sweep.runs, strict=True), key=lambda pair: 0 if labelled else pair[0]):
        label = ", ".join(f"{names[key]} {spelt(value)}" for key, value in row.set.items() if key != along)
        lines.setdefault(_text(label), []).append((position, row))
    panels = [name for name in _PANELS if any(getattr(row, name) is not None for row in sweep.runs)]
    as_map = len(lines) > len(_COLOURS)
    strip = min(50 + 16 * len(lines), 420)
    heights = [strip, *[strip if as_map else 200] * len(panels)]
    titles = ["Verdict", *(_PANELS[name][0] for name in panels)]
    drawn = make_subplots(
        len(heights), shared_xaxes=True, row_heights=heights, subplot_titles=titles, vertical_spacing=50 / sum(heights)
    )
    _draw_verdicts(drawn, lines)
    for place, name in enumerate(panels, 2):
        (_draw_map if as_map else _draw_lines)(drawn, lines, name, place)
    drawn.update_xaxes(type="category" if labelled else "linear")
    drawn.update_xaxes(title_text=_text(along + unit), row=len(heights))
    drawn.update_layout(template="plotly_white", height=sum(heights) + 50 * len(heights) + 130, margin={"t": 90})
    drawn.update_layout(legend={"orientation": "h", "yref": "container", "y": 0.995, "yanchor": "top"})
    return drawn


def _draw_verdicts(drawn: go.Figure, lines: dict[str, list[tuple[Any, Row]]]) -> None:
    """Every point shows here, also one that has no figures."""
    for verdict, colour in _VERDICTS.items():
        own = [(x, label or " ", row) for label, line in lines.items() for x, row in line if row.verdict == verdict]
        if own:
            xs, labels, rows = zip(*own, strict=True)
            marker = {"color": colour, "symbol": _SYMBOLS[verdict], "size": 9}
            drawn.add_scatter(
                x=xs, y=labels, mode="markers", marker=marker, name=verdict, showlegend=True, row=1, col=1,
                hovertext=list(map(_hover, rows)), hoverinfo="text",
            )  # fmt: skip
    drawn.update_yaxes(type="category", categoryarray=[label or " " for label in lines], row=1)


def _draw_lines(drawn: go.Figure, lines: dict[str, list[tuple[Any, Row]]], name: str, place: int) -> None:
    for colour, (label, line) in zip(_COLOURS, lines.items(), strict=False):
        xs, rows = zip(*line, strict=True)
        marker = {"symbol": [_SYMBOLS[row.verdict] for row in rows], "size": 7, "line": {"width": 0}}
        drawn.add_scatter(
            x=xs, y=[getattr(row, name) for row in rows], mode="lines+markers", marker=marker, line={"color": colour},
            name=label, legendgroup=label, showlegend=bool(label) and place == 2, row=place, col=1,
            hovertext=list(map(_hover, rows)), hoverinfo="text",
        )  # fmt: skip
    drawn.update_yaxes(tickformat=_PANELS[name][1], zerolinecolor="#888", row=place)


def _draw_map(drawn: go.Figure, lines: dict[str, list[tuple[Any, Row]]], name: str, place: int) -> None:
    xs, labels, rows = zip(*((x, label, row) for label, line in lines.items() for x, row in line), strict=True)
    low, high = drawn.get_subplot(place, 1).yaxis.domain
    scale: dict[str, Any] = {"colorscale": "RdBu", "zmid": 0} if name == "margin" else {"colorscale": "Viridis"}
    drawn.add_heatmap(
        x=xs, y=labels, z=[getattr(row, name) for row in rows], text=list(map(_hover, rows)), hoverinfo="text",
        colorbar={"y": (low + high) / 2, "len": high - low, "tickformat": _PANELS[name][1]}, row=place, col=1, **scale,
    )  # fmt: skip
    drawn.update_yaxes(type="category", categoryarray=list(lines), row=place)


def to_html(sweep: Sweep) -> str:
    """One file, which needs no network."""
    body = figure(sweep).to_html(include_plotlyjs=True, full_html=False, div_id="sweep", config={"displaylogo": False})
    head = '<meta charset="utf-8"><title>aiesim sweep</title>'
    return f'<!DOCTYPE html>\n<html lang="en"><head>{head}</head><body>{body}</body></html>\n'
