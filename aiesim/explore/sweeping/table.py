"""A sweep's rows as a table for people, and as CSV."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import fields

from rich.console import Group, RenderableType
from rich.text import Text

from aiesim.explore.display import cell, status, table
from aiesim.explore.sweeping.result import Row, Sweep
from aiesim.formats.yaml.tree import printable
from aiesim.phrases import plural

_COLUMNS = {
    "margin": ("Margin", ".1%"),
    "slowest_msps": ("MSa/s", ".5g"),
    "mb_per_s": ("MB/s", ",.0f"),
    "latency_ns": ("Latency ns", ",.0f"),
    "fifo_depth_needed": ("PL FIFO", ","),
    "kernels": ("Kernels", ","),
    "memory_tiles": ("Tiles", ","),
    "bottleneck": ("Bottleneck", ""),
}
_ALWAYS = ("margin", "mb_per_s", "latency_ns")
_MOST_MESSAGES = 4


def spelt(value: object) -> str:
    """A varied value as --set would take it."""
    return value if isinstance(value, str) else json.dumps(value, default=str)


def short_names(sweep: Sweep) -> list[str]:
    """Each key's last part, where that tells the keys apart."""
    ends = [key.rpartition(".")[2] for key in sweep.vary]
    return ends if len(set(ends)) == len(ends) else list(sweep.vary)


def render(sweep: Sweep) -> RenderableType:
    values = {name: {getattr(row, name) for row in sweep.runs} - {None} for name in _COLUMNS}
    shown = [name for name, seen in values.items() if len(seen) > 1 or (seen and name in _ALWAYS)]
    rows: Iterator[list[str | Text]] = (
        [
            *(printable(spelt(value)) for value in row.set.values()),
            status(row.verdict),
            *(cell(getattr(row, name), _COLUMNS[name][1]) for name in shown),
        ]
        for row in sweep.runs
    )
    headings = [*short_names(sweep), "Verdict", *(_COLUMNS[name][0] for name in shown)]
    parts = [table(headings, rows, left=len(sweep.vary) + 1), Text(), *_reasons(sweep)]
    counts = ", ".join(f"{count:,} {verdict}" for verdict, count in Counter(r.verdict for r in sweep.runs).items())
    summary = f"{plural(len(sweep.runs), 'point')}{f': {counts}' if counts else ''}."
    if warned := sum(bool(row.warnings) for row in sweep.runs):
        summary += f" {warned:,} with warnings."
    if sweep.resumed:
        summary += f" {sweep.resumed:,} resumed from an earlier run."
    if sweep.missing:
        parts.append(status("INTERRUPTED:", f" {plural(sweep.missing, 'point')} to go."))
    return Group(*parts, Text(summary))


def _reasons(sweep: Sweep) -> list[Text]:
    """One example of each kind of failure."""
    kinds: dict[str, Row] = {}
    for row in sweep.runs:
        if row.message:
            kinds.setdefault(re.sub(r"[0-9][0-9.,]*( [num]?s\b)?", "#", row.message), row)
    reasons = []
    for row in list(kinds.values())[:_MOST_MESSAGES]:
        point = ", ".join(printable(spelt(value)) for value in row.set.values())
        reasons.append(status(row.verdict, f" at {point}: {row.message}\n"))
    if len(kinds) > _MOST_MESSAGES:
        reasons.append(Text("--csv and --json give the reason for every point.\n"))
    return reasons


def _inert(value: object) -> object:
    """Spreadsheets run text that starts like a formula, and not if it starts with an apostrophe."""
    if value is None or type(value) in (int, float):
        return value
    text = " ".join(spelt(value).splitlines())
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith("\t") else text


def to_csv(sweep: Sweep) -> str:
    names = ["verdict", *(field.name for field in fields(Row) if field.name not in ("set", "verdict"))]
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(map(_inert, [*sweep.vary, *names]))
    for row in sweep.runs:
        varied = ("null" if value is None else value for value in row.set.values())
        writer.writerow(map(_inert, [*varied, *(getattr(row, name) for name in names)]))
    return text.getvalue()
