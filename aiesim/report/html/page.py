"""Fills the templates. Text is escaped by Jinja, and the scripts put it only into text nodes and canvases."""

import re
from functools import cache
from typing import Any

import jinja2
from markupsafe import Markup

from aiesim import phrases
from aiesim.checks.result import Result
from aiesim.checks.tracks import Timeline
from aiesim.device.catalog import load_device
from aiesim.report.html import layout, tables
from aiesim.report.html.buffers import Buffers
from aiesim.report.html.graph import diagram
from aiesim.report.html.summary import summarise
from aiesim.report.trace.coverage import coverage
from aiesim.scenario.ports import Wiring, node_of


@cache
def _environment() -> jinja2.Environment:
    loader = jinja2.PackageLoader(__package__, ".")
    environment = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"fmt": format, "plural": phrases.plural, "listed": phrases.listed}
    environment.filters["micro"] = lambda text: re.sub(r"(?<=[0-9] )us\b", "µs", text)
    environment.globals |= {
        "asset": lambda name: Markup(loader.get_source(environment, name)[0]),
        "duration": phrases.duration,
        "tables": tables,
        "layout": layout,
    }
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment


def page(result: Result) -> str:
    scenario = result.scenario
    assert scenario
    wiring = Wiring(scenario)
    graph, buffers = diagram(result, scenario, wiring), Buffers(result, scenario, wiring)
    marked = [*result.deadlock, *filter(None, [result.bottleneck]), *(c.at for c in result.checks if not c.ok)]
    data = {
        "clock": result.aie_clock_mhz,
        "timeline": result.timeline and _timeline(result.timeline, marked),
        "fifos": {name: source.fifo_depth for name, source in scenario.sources.items() if source.sample_rate},
        "buffers": buffers.views,
        "arrays": buffers.arrays,
    }
    return (
        _environment()
        .get_template("templates/page.html")
        .render(
            result=result,
            summary=summarise(result),
            device=load_device(scenario.device),
            graph=graph,
            layers=layout.Layers(len(graph.boxes), [(arrow.tail, arrow.head) for arrow in graph.arrows]),
            coverage=result.timeline and coverage(result),
            data=data,
        )
    )


def notebook_summary(result: Result) -> str:
    return _environment().get_template("templates/notebook.html").render(result=result, summary=summarise(result))


def _timeline(timeline: Timeline, marked: list[str]) -> dict[str, Any]:
    """A series is the lengths of a track's intervals, and for each a place in `kinds`. Like lanes share series."""
    kinds: dict[tuple[object, ...], int] = {}
    series = {
        id(intervals): {
            "lengths": [interval.end - interval.start for interval in intervals],
            "kinds": [kinds.setdefault(interval[2:], len(kinds)) for interval in intervals],
        }
        for intervals in {id(track.intervals): track.intervals for track in timeline.tracks}.values()
    }
    place = {key: number for number, key in enumerate(series)}
    group_of = {node_of(track.name).partition(" ")[0]: track.group for track in timeline.tracks}
    flagged = set(marked)
    return {
        "kinds": list(kinds),
        "series": list(series.values()),
        "tracks": [
            {
                "name": t.name,
                "kind": t.kind,
                "group": t.group,
                "series": place[id(t.intervals)],
                "marked": t.name in flagged,
            }
            for t in timeline.tracks
        ],
        "groups": {group: vars(covered) for group, covered in timeline.coverage.items()},
        "firstGroup": next((group_of[node] for node in map(node_of, marked) if node in group_of), None),
        "backlog": timeline.backlog,
    }
