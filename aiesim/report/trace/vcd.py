"""A timeline as a value change dump: a scope for each track, with its state as text and a wire for each state."""

import re
from collections.abc import Iterator
from operator import itemgetter
from typing import Any, TextIO

from vcd.writer import Variable, VCDWriter

from aiesim.checks.result import Result
from aiesim.checks.tracks import Track
from aiesim.report.timeline.coverage import coverage, timeline_of

ValueChange = tuple[int, Variable[Any], int | str]  # at a cycle


def write_dump(result: Result, file: TextIO) -> None:
    timeline = timeline_of(result)
    comment = f"{coverage(result)} The array clock is {result.aie_clock_mhz:g} MHz."
    with VCDWriter(file, timescale="1 ps", date="", comment=comment, version="aiesim") as writer:
        writer.register_var("aiesim", "verdict", "string", init=result.verdict)
        changes: list[ValueChange] = []
        for track in timeline.tracks:
            scope = _scope(track)
            changes += _states(writer, scope, track)
            if track.name in timeline.backlog:
                backlog = writer.register_var(scope, "backlog", "integer", 64, init=0)
                changes += [(cycle, backlog, beats) for cycle, beats in timeline.backlog[track.name]]
        changes.sort(key=itemgetter(0))
        for cycle, variable, value in changes:
            writer.change(variable, round(cycle * 1e6 / result.aie_clock_mhz), value)


def _scope(track: Track) -> tuple[str, ...]:
    """mem.out[0] is in aiesim.din.mem.out0, and copy 1 of mem in aiesim.din.mem.copy1: brackets would mean bits."""
    parts = re.split(r"[. ]", track.name.replace(" copy ", " copy"))
    return ("aiesim", track.group, *(re.sub(r"\W", "", part) for part in parts))


def _states(writer: VCDWriter, scope: tuple[str, ...], track: Track) -> Iterator[ValueChange]:
    """Everything is unknown, x, from where the track ends."""
    text = writer.register_var(scope, "state", "string", init="x")
    names = {interval.state: interval.state.replace(" ", "_") for interval in track.intervals}
    wires = {state: writer.register_var(scope, name, "wire", 1, init=0) for state, name in sorted(names.items())}
    before = None
    for interval in track.intervals:
        if interval.state != before:
            yield interval.start, text, names[interval.state]
            yield interval.start, wires[interval.state], 1
            if before:
                yield interval.start, wires[before], 0
        before = interval.state
    for variable in (text, *wires.values()) if track.intervals else ():
        yield track.intervals[-1].end, variable, "x"
