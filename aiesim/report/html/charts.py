"""What the scripts need to draw the timeline and the backlog."""

from collections import defaultdict
from typing import Any

from aiesim.checks.result import Result
from aiesim.checks.tracks import Interval, Timeline
from aiesim.report.html.tables import budget_tones


def timeline_data(result: Result, timeline: Timeline) -> dict[str, Any]:
    """A series is the lengths of a track's intervals, and for each a place in `kinds`. Like lanes share series."""
    kinds: dict[tuple[object, ...], int] = {}
    series: dict[tuple[Interval, ...], int] = {}
    failed = [check for check in result.checks if not check.ok]
    waits = defaultdict(list)
    for number, wait in (numbered for check in failed for numbered in enumerate(check.waits, 1)):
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


def backlog_data(result: Result) -> list[dict[str, Any]]:
    """One line for each real-time source, the worst first. `loss` is the cycle in which it first loses a sample."""
    if not result.timeline or not result.scenario:
        return []
    tones, lines = budget_tones(result), []
    for name, points in result.timeline.backlog.items():
        budget, fifo = result.budgets.get(name), result.scenario.sources[name].fifo_depth
        peak = max((beats for _, beats in points), default=0)
        loss = (
            None if not budget or budget.first_loss_ns is None else budget.first_loss_ns * result.aie_clock_mhz / 1000
        )
        tone = tones.get(name, "bad")  # a deadlock leaves no budget
        needed = budget.fifo_depth_needed if budget else None
        line = {
            "name": name,
            "points": points,
            "fifo": fifo,
            "peak": peak,
            "needed": needed,
            "loss": loss,
            "tone": tone,
        }
        lines.append(((tone != "bad", needed is not None, loss is None, loss, fifo - (needed or peak)), line))
    return [line for _, line in sorted(lines, key=lambda entry: entry[0])]
