"""Where the page and the traces are written, and what becomes of a path that will not do."""

import json
import os
import subprocess
import sys

import pytest

from aiesim.api.reports import write_trace, write_vcd
from aiesim.report.trace import perfetto
from tests.report.designs import DESIGNS, VERDICTS, traced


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


@pytest.mark.parametrize("option", ["--html", "--trace", "--vcd"])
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
