"""Fills the templates. Text is escaped by Jinja, and the scripts put it only into text nodes and canvases."""

from functools import cache

import jinja2
from markupsafe import Markup

from aiesim import phrases
from aiesim.checks.result import Result
from aiesim.device.catalog import load_device
from aiesim.report.html import layout, tables
from aiesim.report.html.buffers import Buffers
from aiesim.report.html.charts import backlog_data, timeline_data
from aiesim.report.html.floorplan import FloorplanDrawing
from aiesim.report.html.graph import diagram
from aiesim.report.html.summary import summarise
from aiesim.report.timeline.coverage import coverage
from aiesim.scenario.model import Scenario
from aiesim.scenario.ports import Wiring


@cache
def _environment() -> jinja2.Environment:
    loader = jinja2.PackageLoader(__package__, ".")
    environment = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"fmt": format, "plural": phrases.plural, "listed": phrases.listed, "elided": _elided}
    environment.globals |= {
        "asset": lambda name: Markup(loader.get_source(environment, name)[0]),
        "duration": phrases.duration,
        "tables": tables,
        "layout": layout,
    }
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment


def page(result: Result) -> str:
    scenario = result.scenario or Scenario()
    graph, buffers, summary = diagram(result), Buffers(result, scenario, Wiring(scenario)), summarise(result)
    data = {
        "clock": result.aie_clock_mhz,
        "timeline": result.timeline and timeline_data(result, result.timeline),
        "backlog": backlog_data(result),
        "buffers": buffers.views,
        "arrays": buffers.arrays,
    }
    return (
        _environment()
        .get_template("templates/page.html")
        .render(
            result=result,
            summary=summary,
            description=scenario.description,
            device=result.machine.device if result.machine else load_device(result.device),
            graph=graph,
            floorplan=result.machine and FloorplanDrawing(result.machine),
            layers=layout.Layers(len(graph.boxes), [(arrow.tail, arrow.head) for arrow in graph.arrows]),
            coverage=result.timeline and coverage(result),
            data=data,
        )
    )


def notebook_summary(result: Result) -> str:
    return _environment().get_template("templates/notebook.html").render(result=result, summary=summarise(result))


def _elided(text: str, most: int) -> str:
    """Names that are alike mostly differ at their start or their end, so the middle goes."""
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-((most - 1) // 2) :]}"
