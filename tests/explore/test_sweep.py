import csv
import io
import json
import os
import shutil
import signal
import subprocess
import sys
import time

import pytest

from aiesim import InputError, run, workers
from aiesim.explore.sweeping.sweep import sweep
from aiesim.explore.sweeping.view import SweepInterrupted
from tests.explore.designs import MOST_OVERHEAD, PERIOD, chain, numbers, save, with_files

MOST = PERIOD - MOST_OVERHEAD
GRID = [f"kernels.k.cycles=100,{MOST},{MOST + 1},-1", "sinks.dout.clock=500 MHz,900 MHz"]
VERDICTS = ["pass", "illegal", "pass", "illegal", "fail", "illegal", "error", "error"]


def test_rows_come_in_grid_order_and_agree_with_single_runs(cli, tmp_path):
    path = save(tmp_path / "a.yaml", chain())
    outcome = cli("sweep", path, "--vary", GRID[0], "--vary", GRID[1], "--json", "-o", tmp_path / "rows.json")
    rows = json.loads(outcome.out)["runs"]
    assert outcome.status == 0 and [row["verdict"] for row in rows] == VERDICTS
    assert rows[4]["set"] == {"kernels.k.cycles": MOST + 1, "sinks.dout.clock": "500 MHz"}
    alone = run(path, set=rows[4]["set"])
    assert (rows[4]["margin"], rows[4]["mb_per_s"]) == (alone.instances.margin, alone.ports["dout"].mb_per_s)
    assert rows[1]["message"].startswith("--vary sinks.dout.clock: dout runs at 900 MHz")
    assert json.loads((tmp_path / "rows.json").read_text())["runs"] == rows
    assert sorted(each.name for each in tmp_path.iterdir()) == ["a.yaml", "rows.json"]


def test_the_table_gives_reasons_and_a_count(cli, tmp_path):
    out = cli("sweep", save(tmp_path / "a.yaml", chain()), "--vary", GRID[0], "--set", "iterations=2").out
    assert f"fail at {MOST + 1}:" in out and "4 points: 2 pass, 1 fail, 1 error." in out


def test_workers_give_the_same_rows_and_find_files_from_the_callers_folder(tmp_path, monkeypatch):
    assert sweep(chain(), vary=GRID, jobs=2).runs == sweep(chain(), vary=GRID, jobs=1).runs
    path = with_files(tmp_path)
    monkeypatch.chdir(tmp_path / "data")
    found = sweep(path, vary="sources.din.file=in.txt,other.txt", jobs=2)
    assert [row.verdict for row in found.runs] == ["pass", "fail"]


def test_a_long_sweep_moves_to_workers_by_itself(monkeypatch):
    monkeypatch.setattr("joblib.cpu_count", lambda: 2)
    assert set(dict(workers.run_each(lambda _: os.getpid(), range(4), None)).values()) == {os.getpid()}
    monkeypatch.setattr(workers, "_WORTH_WORKERS_SECONDS", 0)
    found = dict(workers.run_each(lambda _: os.getpid(), range(4), None))
    assert [found[place] == os.getpid() for place in range(4)] == [True, False, False, False]


def test_a_point_that_raises_or_kills_its_worker_is_a_row(tmp_path):
    functions = [lambda *_: 1 / 0, "copy", lambda *_: os._exit(1), "copy"]
    rows = sweep(with_files(tmp_path), vary={"kernels.k.function": functions}, jobs=2).runs
    assert [row.verdict for row in rows] == ["error", "pass", "error", "pass"]
    assert "division by zero" in rows[0].message and "worker process died" in rows[2].message
    assert [row.crashed for row in rows] == [True, False, True, False]


def test_a_crash_is_status_3_and_the_rows_are_still_printed(cli, tmp_path, monkeypatch):
    for module in ("sweeping.point", "regression.regress"):
        monkeypatch.setattr(f"aiesim.explore.{module}.run", lambda *_, **__: 1 / 0)
    path = save(tmp_path / "a.yaml", chain())
    for command in (["sweep", path, "--vary", "iterations=1,2"], ["regress", tmp_path]):
        outcome = cli(*command, "--json")
        assert outcome.status == 3 and "ZeroDivisionError" in outcome.err and '"crashed": true' in outcome.out


def test_it_is_status_2_if_every_run_refuses_its_input(cli, tmp_path):
    outcome = cli("sweep", with_files(tmp_path), "--vary", "iterations=1,2", "--set", "sources.din.file=absent.txt")
    assert outcome.status == 2 and "2 points: 2 error." in outcome.out and "absent.txt" in outcome.err


def test_a_plot_without_plotly_is_refused_before_the_sweep(cli, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "plotly", None)
    outcome = cli(
        "sweep", "tiling_4d", "--vary", "iterations=1", "--plot", tmp_path / "p.html", "-o", tmp_path / "r.csv"
    )
    assert outcome.status == 2 and "pip install plotly" in outcome.err and not list(tmp_path.iterdir())


def interrupt_after(count):
    seen = []

    def progress(what, fraction):
        seen.append(what.startswith("Point"))
        if sum(seen) == count:
            raise KeyboardInterrupt

    return progress


def test_an_interrupted_sweep_keeps_its_rows_and_resumes(tmp_path):
    whole, out = sweep(chain(), vary=GRID), tmp_path / "rows.csv"
    with pytest.raises(SweepInterrupted) as stop:
        sweep(chain(), vary=GRID, jobs=1, out=out, progress=interrupt_after(5))
    assert stop.value.sweep.runs == whole.runs[:5] and stop.value.sweep.missing == 3 and not out.exists()
    with (tmp_path / "rows.csv.partial").open("a") as journal:
        journal.write('["cut short", {"verdi')
    resumed = sweep(chain(), vary=GRID, out=out)
    assert resumed.resumed == 5 and resumed.runs == whole.runs
    assert out.read_text() == whole.to_csv() and not (tmp_path / "rows.csv.partial").exists()


def test_no_row_is_reused_once_its_scenario_or_data_has_changed(tmp_path):
    path, options = with_files(tmp_path), {"vary": "kernels.k.cycles=100,200", "resume": tmp_path / "journal"}
    assert sweep(path, **options).resumed == 0
    assert sweep(path, **options | {"vary": "kernels.k.cycles=100..300:100"}).resumed == 2
    assert sweep(path, set={"aie_clock": "1 GHz"}, **options).resumed == 0
    assert sweep(path, strict=True, **options).resumed == 0
    numbers(tmp_path / "data/in.txt", 9)
    assert [row.verdict for row in sweep(path, **options).runs] == ["fail", "fail"]


@pytest.mark.parametrize("varied", [False, True])
def test_no_row_is_reused_that_rests_on_a_python_function(varied, tmp_path):
    path, gain = with_files(tmp_path), [1]
    function = {"kernels.k.function": lambda block: block * gain[0]}
    options = {"vary": {"iterations": [1]}, "set": function}
    if varied:
        options = {"vary": {key: [value] for key, value in function.items()}}
    verdicts = []
    for _ in range(2):
        verdicts += [row.verdict for row in sweep(path, resume=tmp_path / "journal", **options).runs]
        gain[0] = 2
    assert verdicts == ["pass", "fail"]


def test_ctrl_c_prints_the_finished_rows(tmp_path):
    command = [sys.executable, "-c", "from aiesim.cli.main import main; main()", "sweep"]
    command += [save(tmp_path / "a.yaml", chain()), "--vary", "kernels.k.cycles=1..9999", "--jobs", "2"]
    journal = tmp_path / "journal"
    with subprocess.Popen(
        [*command, "--resume", journal, "--json"], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True,
        start_new_session=True, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:  # fmt: skip
        while process.poll() is None and not (journal.exists() and journal.read_text().count("\n") > 20):
            time.sleep(0.05)
        os.killpg(process.pid, signal.SIGINT)
        out, err = process.communicate()
    found = json.loads(out)
    assert process.returncode == 130 and "again to resume" in err and "Traceback" not in err
    assert len(found["runs"]) >= 19 and len(found["runs"]) + found["missing"] == 9999


def test_csv_cells_never_become_formulas():
    texts = ["=1+1", "+A1", "-2M", "@SUM(A1)", " =1", "a\n=1", "a;=1"]
    found = sweep(chain(367), vary={"description": texts})
    rows = list(csv.DictReader(io.StringIO(found.to_csv())))
    assert [row["description"] for row in rows] == ["'=1+1", "'+A1", "'-2M", "'@SUM(A1)", "' =1", "a =1", "a;=1"]
    assert float(rows[0]["margin"]) == found.runs[0].margin < 0


def test_users_text_stays_text_in_a_terminal_and_a_notebook():
    found = sweep(chain(), vary={"description": ["[red]x[/]", "<b>y</b>", "\x1b[2J"]})
    assert "[red]x[/]" in repr(found) and "\x1b" not in repr(found) and "&lt;b&gt;y" in found._repr_html_()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"vary": "kernels.k.cycels=1..50000"}, "--vary kernels.k.cycels: unknown key"),
        ({"vary": "aie_clock=1000,1100"}, "has no unit"),
        ({"jobs": 0}, "not a number of jobs"),
        ({"jobs": 2, "scheduler": "tcp://127.0.0.1:1"}, "not both"),
        ({"out": "rows.txt"}, "End its name in .csv or .json"),
        ({"plot": "a.yaml/plot.html"}, "Not a directory"),
        ({"resume": "a.yaml"}, "is an input of this command"),
        ({"resume": "notes.txt"}, "not the journal of a sweep"),
        ({"resume": "a.yaml/journal"}, "cannot write"),
    ],
)
def test_bad_sweeps(options, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    text = save(tmp_path / "a.yaml", chain()).read_text()
    with pytest.raises(InputError, match=message):
        sweep("a.yaml", **{"vary": GRID} | options)
    assert (tmp_path / "a.yaml").read_text() == text


def test_one_format_on_stdout(cli):
    outcome = cli("sweep", "fft128_4d", "--vary", "iterations=1", "--csv", "--json")
    assert outcome.status == 2 and "both print to stdout" in outcome.err


def test_many_lines_become_maps():
    found = sweep(chain(), vary={"iterations": range(1, 12), "kernels.k.cycles": range(-11, 1)})
    assert [trace.type for trace in found.figure().data] == ["scatter"] * 2 + ["heatmap"] * 3


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_the_plot_draws_every_point_in_a_browser_without_a_network(tmp_path):
    from playwright.sync_api import sync_playwright

    hostile = "</script><b>x</b><script>document.title='run'</script>"
    sweep(chain(), vary={"description": ["plain", hostile], "kernels.k.cycles": [1, 367, -1]}, plot=tmp_path / "p.html")
    with sync_playwright() as playwright:
        page, events = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(offline=True), []
        page.on("request", lambda request: events.append(request.url))
        page.on("pageerror", events.append)
        page.goto((tmp_path / "p.html").as_uri())
        page.wait_for_selector(".point", state="attached")
        assert page.locator(".subplot.xy .point").count() == 6
        assert f"description {hostile}" in page.locator(".legendtext").all_text_contents()
        assert page.title() == "aiesim sweep" and events == [(tmp_path / "p.html").as_uri()]


def test_a_nominal_sweep_tries_no_other_conditions(cli, tmp_path):
    arguments = ["sweep", save(tmp_path / "a.yaml", chain()), "--vary", "kernels.k.cycles=344,350,357", "--json"]
    verdicts = [
        [row["verdict"] for row in json.loads(cli(*arguments, *more).out)["runs"]] for more in ([], ["--nominal"])
    ]
    assert verdicts == [["pass", "fail", "fail"], ["pass", "pass", "fail"]]
