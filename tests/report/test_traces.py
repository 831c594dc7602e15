"""`--trace` and `--vcd`, read back by parsers that share no code with the writers."""

import json
import os
import subprocess
import sys
from decimal import Decimal
from itertools import pairwise

import pytest
from vcd.reader import TokenKind, tokenize
from vcdvcd import VCDVCD

import aiesim
from aiesim.api.reports import write_trace, write_vcd
from aiesim.report.trace import perfetto
from tests.report.designs import DESIGNS, VERDICTS, traced

# The fields that the trace event format asks of each phase.
PHASES = {
    "X": {"name": str, "cat": str, "ts": Decimal, "dur": Decimal, "args": dict},
    "C": {"name": str, "ts": Decimal, "args": dict},
    "M": {"name": str, "args": dict},
    "i": {"name": str, "ts": int, "s": str, "args": dict},
}
OPTIONS = ("--html", "--trace", "--vcd")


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


def test_an_interrupted_write_keeps_the_old_file(tmp_path, monkeypatch):
    def interrupt(result):
        raise KeyboardInterrupt

    (tmp_path / "trace.json").write_text("old")
    monkeypatch.setattr(perfetto, "_events", interrupt)
    with pytest.raises(KeyboardInterrupt):
        write_trace(traced("pass"), tmp_path / "trace.json", force=True)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"trace.json": "old"}


def test_a_link_is_written_through(tmp_path):
    (tmp_path / "latest.vcd").symlink_to(tmp_path / "real.vcd")
    write_vcd(traced("pass"), tmp_path / "latest.vcd")
    assert (tmp_path / "latest.vcd").is_symlink()
    assert "$enddefinitions" in (tmp_path / "real.vcd").read_text()


@pytest.mark.parametrize("name", VERDICTS)
def test_command_writes_all_three_and_keeps_its_status(name, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "design.yaml").write_text(json.dumps(DESIGNS[name]))
    outcome = cli("run", "design.yaml", "--html", "[b]é/r.html", "--trace", "t.json", "--vcd", "t.vcd")
    assert (outcome.status, outcome.err) == (int(name != "pass"), "")
    assert "Wrote [b]é/r.html, t.json, t.vcd. The trace" in outcome.out
    assert sorted(path.name for path in tmp_path.rglob("*.*")) == ["design.yaml", "r.html", "t.json", "t.vcd"]
    assert json.loads(cli("run", "design.yaml", "--html", "r.html", "--json").out)["verdict"] == name


@pytest.mark.parametrize("option", OPTIONS)
@pytest.mark.parametrize(
    ("path", "reason"),
    [
        ("folder", "it is a folder"),
        ("file/report", "Not a directory"),
        ("pipe", "it is not an ordinary file"),
        ("overlay.yaml", "that is the name of a scenario"),
        ("x" * 300, "File name too long"),
    ],
    ids=["folder", "under a file", "pipe", "scenario", "long"],
)
def test_a_bad_path_is_reported_before_the_run(option, path, reason, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("aiesim.api.run.judge", lambda *_, **__: pytest.fail("it ran"))
    os.mkdir("folder")
    os.mkfifo("pipe")
    (tmp_path / "file").touch()
    outcome = cli("run", "fft128_4d", option, path)
    assert (outcome.status, outcome.out, outcome.err) == (
        2,
        "",
        f"cannot write {path}: {reason}.\nChoose another path.\n",
    )
    assert sorted(os.listdir()) == ["file", "folder", "pipe"]


def test_a_plain_run_loads_no_report_library():
    command = [sys.executable, "-X", "importtime", "-c", "from aiesim.cli.main import main; main()", "run", "tiling_4d"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert loaded & {"simpy", "jinja2", "vcd", "aiesim.report.html"} == {"simpy"}


def test_two_reports_cannot_share_a_file(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    outcome = cli("run", "fft128_4d", "--html", "new/out", "--vcd", tmp_path / "new/out")
    assert (outcome.status, outcome.err) == (2, "two outputs would be written to new/out.\nGive each its own file.\n")
    assert os.listdir() == []
