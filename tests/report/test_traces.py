"""`--trace` and `--vcd`, read back by parsers that share no code with the writers."""

import json
import os
from decimal import Decimal
from itertools import pairwise

import pytest
from vcd.reader import TokenKind, tokenize
from vcdvcd import VCDVCD

import aiesim
from aiesim.api.reports import write_trace, write_vcd
from tests.report.designs import DESIGNS, VERDICTS, traced

# The fields that the trace event format asks of each phase.
PHASES = {
    "X": {"name": str, "cat": str, "ts": Decimal, "dur": Decimal, "args": dict},
    "C": {"name": str, "ts": Decimal, "args": dict},
    "M": {"name": str, "args": dict},
    "i": {"name": str, "ts": int, "s": str, "args": dict},
}


def tracks_of(result):
    return result.timeline.tracks if result.timeline else ()


@pytest.mark.parametrize("name", [*VERDICTS, "flagship"])
def test_perfetto_trace_has_every_interval_in_order(name, tmp_path):
    result = traced(name)
    write_trace(result, tmp_path / "trace.json")
    trace = json.loads((tmp_path / "trace.json").read_text(), parse_float=Decimal, parse_constant=pytest.fail)
    assert trace["otherData"]["coverage"].startswith("The trace is empty" if name == "illegal" else "The trace covers")
    names, slices, counters = {}, {}, {}
    for event in trace["traceEvents"]:
        assert {key: type(value) for key, value in event.items()} == {"ph": str, "pid": int, "tid": int} | PHASES[
            event["ph"]
        ]
        if event["name"] in ("thread_name", "process_name"):
            names[event["tid"]] = event["args"]["name"]
        elif event["ph"] == "X":
            slices.setdefault((names[event["pid"]], names[event["tid"]].partition(" ")[2]), []).append(event)
        elif event["ph"] == "C":
            counters.setdefault(event["name"], []).append(event["args"]["beats"])
    assert list(slices) == [(track.group, track.name) for track in tracks_of(result)]
    for track, events in zip(tracks_of(result), slices.values(), strict=True):
        assert [(e["args"]["start cycle"], e["name"]) for e in events] == [(i.start, i.state) for i in track.intervals]
        assert all(abs(e["ts"] * 1000 - e["args"]["start cycle"] * Decimal("0.8")) <= 0.5 for e in events)
        assert all(a["dur"] >= 0 and a["ts"] + a["dur"] == b["ts"] for a, b in pairwise(events))  # overlaps are dropped
        read = [(int(float(e["ts"]) * 1000), int(float(e["dur"]) * 1000)) for e in events]  # as Perfetto does
        assert all(start + length <= following for (start, length), (following, _) in pairwise(read))
    backlog = result.timeline.backlog if result.timeline else {}
    assert counters == {f"{source} backlog": [beats for _, beats in points] for source, points in backlog.items()}


@pytest.mark.parametrize("name", ["pass", "fail", "deadlock"])
def test_vcd_has_one_wire_high_for_each_interval(name, tmp_path):
    result = traced(name)
    write_vcd(result, tmp_path / "run.vcd")
    dump = VCDVCD(str(tmp_path / "run.vcd"))
    assert dump.timescale["timescale"] == Decimal("1e-12")
    for track in result.timeline.tracks:
        scope = track.name.replace("[", "").replace("]", "").replace(" copy ", ".copy")
        states = {interval.state for interval in track.intervals}
        wires = {state: dump[f"aiesim.din.{scope}.{state.replace(' ', '_')}"] for state in states}
        for interval in track.intervals:
            for picosecond in (interval.start * 800, interval.end * 800 - 1):
                assert [state for state, wire in wires.items() if wire[picosecond] != "0"] == [interval.state]
        assert {wire[track.intervals[-1].end * 800] for wire in wires.values()} == {"x"}
    backlog = dump["aiesim.din.din.backlog"]
    assert all(int(backlog[cycle * 800], 2) == beats for cycle, beats in result.timeline.backlog["din"])


@pytest.mark.parametrize(
    ("name", "comment", "texts"),
    [
        ("deadlock", "The deadlock at its end lasts for ever.", {"lock_stall", "full", "deadlock"}),
        ("illegal", "The trace is empty, since an illegal design does not run.", {"illegal"}),
    ],
)
def test_vcd_says_what_it_covers_and_names_its_states(name, comment, texts, tmp_path):
    write_vcd(traced(name), tmp_path / "run.vcd")
    with (tmp_path / "run.vcd").open("rb") as file:
        tokens = list(tokenize(file))
    assert comment in next(token.comment for token in tokens if token.kind is TokenKind.COMMENT)
    assert texts <= {token.string_change.value for token in tokens if token.kind is TokenKind.CHANGE_STRING}


@pytest.mark.parametrize("write", [write_trace, write_vcd])
def test_an_untraced_result_is_refused(write, tmp_path):
    with pytest.raises(aiesim.InputError, match=r"this result has no timeline\.\nRun the scenario with trace=True"):
        write(aiesim.run(DESIGNS["pass"]), tmp_path / "new" / "trace")
    assert os.listdir(tmp_path) == []
