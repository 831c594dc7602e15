"""A timeline in the JSON trace event format: a process for each graph, and a thread for each track."""

import json
from collections.abc import Iterator
from functools import cache
from typing import Any, TextIO

from aiesim.checks.result import Result
from aiesim.checks.tracks import Interval
from aiesim.report.timeline.coverage import coverage, timeline_of

TraceEvent = dict[str, Any]
_encode = json.JSONEncoder(separators=(",", ":")).encode


def write_perfetto(result: Result, file: TextIO) -> None:
    about = {"verdict": result.headline, "coverage": coverage(result), "aie_clock_mhz": result.aie_clock_mhz}
    file.write(f'{{"displayTimeUnit":"ns","otherData":{_encode(about)},"traceEvents":[\n')
    # Perfetto's viewer does not show otherData, so a mark at time 0 repeats it.
    file.write(_encode({"ph": "i", "s": "g", "name": "about this trace", "ts": 0, "pid": 0, "tid": 0, "args": about}))
    file.writelines(f",\n{event}" for event in _events(result))
    file.write("\n]}\n")


def _events(result: Result) -> Iterator[str]:
    timeline = timeline_of(result)
    processes = {group: pid for pid, group in enumerate(timeline.coverage, 1)}
    digits = len(str(len(timeline.tracks)))

    def nanoseconds(cycle: int) -> int:
        """Perfetto keeps whole nanoseconds. Rounding both ends of a slice keeps it clear of the next."""
        return round(cycle * 1000 / result.aie_clock_mhz)

    def stamp(cycle: int) -> float:
        """In microseconds, which Perfetto multiplies and truncates: 1.001 would be 1000 ns, and 1.0011 is 1001."""
        return (10 * nanoseconds(cycle) + 1) / 10_000

    @cache  # like lanes have the same intervals
    def fields(interval: Interval) -> str:
        length = (nanoseconds(interval.end) - nanoseconds(interval.start)) / 1000
        args: TraceEvent = {"start cycle": interval.start, "cycles": interval.end - interval.start}
        args |= {f"cycles {state}": cycles for state, cycles in interval.mix}
        args |= {"detail": interval.detail} if interval.detail else {}
        return _encode({"name": interval.state, "ts": stamp(interval.start), "dur": length, "args": args})[1:]

    for group, pid in processes.items():
        yield _metadata("process_name", pid, pid, name=group)
    for number, track in enumerate(timeline.tracks):
        # A thread with its process's number would be taken for the main one. The viewer sorts threads by name.
        pid, tid = processes[track.group], len(processes) + 1 + number
        yield _metadata("thread_name", pid, tid, name=f"{number:0{digits}} {track.name}")
        head = f'{{"ph":"X","cat":"{track.kind}","pid":{pid},"tid":{tid},'
        yield from (head + fields(interval) for interval in track.intervals)
        counter = {"ph": "C", "name": f"{track.name} backlog", "pid": pid, "tid": tid}
        for cycle, beats in timeline.backlog.get(track.name, ()):
            yield _encode(counter | {"ts": stamp(cycle), "args": {"beats": beats}})


def _metadata(kind: str, pid: int, tid: int, name: str) -> str:
    return _encode({"ph": "M", "name": kind, "pid": pid, "tid": tid, "args": {"name": name}})
