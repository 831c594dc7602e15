"""What the scripts need to draw the timeline and the backlog."""

import math
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from aiesim.checks.result import Result
from aiesim.checks.tracks import Interval, Timeline
from aiesim.machine.interface import PlPort
from aiesim.report.findings import numbered_waits
from aiesim.report.html.tables import budget_tones


def timeline_data(result: Result, timeline: Timeline) -> dict[str, Any]:
    """A series is the lengths of a track's intervals, and for each a place in `kinds`. Like lanes share series."""
    kinds: dict[tuple[object, ...], int] = {}
    series: dict[tuple[Interval, ...], int] = {}
    failed = [check for check in result.checks if not check.ok]
    waits = defaultdict(list)
    for number, wait in numbered_waits(result):
        waits[wait.name].append({"number": number, "sentence": wait.sentence})
    tones = {name: "bad" for check in failed for name in (check.at, *check.nodes)} | dict.fromkeys(waits, "bad")
    if result.bottleneck:
        tones.setdefault(result.bottleneck, "limit")
    groups = {
        name: track.group for track in timeline.tracks for name in (track.name, track.actor, track.buffer) if name
    }
    tracks = [
        {
            "name": track.name,
            "kind": track.kind,
            "group": track.group,
            "series": series.setdefault(track.intervals, len(series)),
            "tone": tones.get(track.name),
            "waits": waits.get(track.name, []),
            "waitsFor": track.waits_for,
        }
        for track in timeline.tracks
    ]
    drawn = [
        {
            "lengths": [interval.end - interval.start for interval in intervals],
            "kinds": [kinds.setdefault((each.state, each.detail, each.mix), len(kinds)) for each in intervals],
        }
        for intervals in series
    ]
    return {
        "kinds": list(kinds),
        "series": drawn,
        "tracks": tracks,
        "groups": {group: vars(covered) for group, covered in timeline.coverage.items()},
        "firstGroup": next((groups[name] for name in tones if name in groups), None),
    }


@dataclass(frozen=True)
class BacklogLine:
    name: str
    points: tuple[tuple[int, int], ...]
    peak: int
    fifo: int
    needed: int | None  # None if no FIFO is enough
    loss: float | None  # the cycle in which the first sample is lost
    tone: str

    def merit(self) -> tuple[bool, bool, float, int]:
        loss = math.inf if self.loss is None else float(f"{self.loss:.3g}")
        return self.tone != "bad", self.needed is not None, loss, self.fifo - (self.needed or 0)


def backlog_data(result: Result) -> list[dict[str, Any]]:
    """One line for each real-time source, the worst first."""
    if not result.timeline or not result.machine:
        return []
    tones, lines = budget_tones(result), []
    for port in result.machine.pl_ports:
        if (points := result.timeline.backlog.get(port.name)) is None:
            continue
        peak, fifo = max((beats for _, beats in points), default=0), port.pace.fifo_beats
        if budget := result.budgets.get(port.name):
            loss = None if budget.first_loss_ns is None else budget.first_loss_ns * result.aie_clock_mhz / 1000
            lines.append(BacklogLine(port.name, points, peak, fifo, budget.fifo_depth_needed, loss, tones[port.name]))
        elif result.timeline.coverage[result.machine.graph_of[port.name].name].deadlock_at:
            lines.append(BacklogLine(port.name, points, peak, fifo, None, _overflow(points, port), "bad"))
    return [vars(line) for line in sorted(lines, key=BacklogLine.merit)]


def _overflow(points: tuple[tuple[int, int], ...], port: PlPort) -> float | None:
    """In a deadlock, which leaves no budget. From the last point on, beats come and none leaves."""
    if not points or not (each := port.pace.due_cycles(port.pace.beat_words)):
        return None
    end, waiting = points[-1]
    seen = next((cycle for cycle, beats in points if beats > port.pace.fifo_beats), math.inf)
    return max(0, min(seen, end + float((port.pace.fifo_beats + 1 - waiting) * each)))
