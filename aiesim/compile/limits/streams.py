"""Counts the streams that must cross a column or a row, however they are routed. A broadcast counts once."""

from collections import Counter
from collections.abc import Iterator

from aiesim.compile.design import Design
from aiesim.compile.netlist.parts import DmaPort, NetEnd, NetTerminal
from aiesim.compile.placement import Placement
from aiesim.errors import Problem


def check_columns(design: Design, placement: Placement) -> Iterator[Problem]:
    def column(end: NetEnd) -> int | None:
        placed = isinstance(end, DmaPort) and end.tile == "memory" and end.name in placement.channels
        return placement.channels[end.name].site.column if placed else None

    crossing = [stream for stream in design.streams if column(stream.source) != column(stream.target)]
    limit = design.netlist.device.streams_per_column
    for way, ends in (("out of", [s.source for s in crossing]), ("into", [s.target for s in crossing])):
        streams = [end for end in dict.fromkeys(ends) if column(end) is not None]
        for crowded, count in Counter(map(column, streams)).items():
            if count > limit:
                at = [end.name for end in streams if column(end) == crowded][-1]
                cause = f"{count} streams lead {way} the memory tiles of column {crowded}, which can reach {limit}."
                fix = "Pin one of the buffers to another column."
                yield Problem("resources", cause, fix, at, design.netlist.where(at))


def check_rows(design: Design) -> Iterator[Problem]:
    device, streams = design.netlist.device, design.streams
    for border, rows in enumerate(("the interface row and the memory tiles", "the memory tiles and the compute tiles")):
        for upward, way, each in (True, "up", device.streams_up), (False, "down", device.streams_down):
            crossing = [s for s in streams if (_level(s.source) <= border) == upward == (_level(s.target) > border)]
            if (count := len({stream.source for stream in crossing})) > (limit := each * device.columns):
                cause = f"{count} streams lead {way} between {rows}, and {device.name} has {limit} ({each} a column)."
                fix = "Use fewer, fuller streams: broadcast one port, or chain kernels through their own buffers."
                yield Problem("resources", cause, fix, crossing[-1].source.name, crossing[-1].where)


def _level(end: NetEnd) -> int:
    if isinstance(end, DmaPort):
        return ("shim", "memory", "compute").index(end.tile)
    return 0 if isinstance(end, NetTerminal) else 2
