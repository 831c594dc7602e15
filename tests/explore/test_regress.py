import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

from aiesim import InputError
from aiesim.explore.regression.regress import regress
from tests.explore.designs import chain, save

HERE = Path(__file__).parent


@pytest.fixture
def folder(tmp_path):
    save(tmp_path / "designs/a.yaml", chain())
    assert regress(tmp_path / "designs", update=True).ok
    return tmp_path / "designs"


def edit(folder, change):
    stored = json.loads((folder / "a.baseline.json").read_text())
    change(stored)
    (folder / "a.baseline.json").write_text(json.dumps(stored))


def test_our_own_benchmarks_have_not_moved():
    found = regress(HERE.parent.parent / "benchmarks/scenarios", strict=True, jobs=1)
    assert found.ok, found
    assert {case.verdict for case in found.cases} == {"pass", "fail", "deadlock", "illegal"}


def test_a_format_1_baseline_still_opens(folder):
    shutil.copy(HERE / "format1.baseline.json", folder / "a.baseline.json")
    assert [case.status for case in regress(folder).cases] == ["same"]


def test_a_regression_is_printed_exits_1_and_is_accepted_by_update(cli, folder, tmp_path):
    assert cli("regress", folder).status == 0
    save(folder / "a.yaml", chain(500))
    outcome = cli("regress", folder, "--junit", tmp_path / "junit.xml")
    assert outcome.status == 1 and "verdict: pass -> fail, worse" in outcome.out
    assert "ports.dout.mb_per_s: 800 -> 588.2353 (-26.5%), worse" in outcome.out  # 400 of 544 cycles
    suite = ElementTree.parse(tmp_path / "junit.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures"), suite.get("errors")) == ("1", "1", "0")
    assert suite.find("testcase[@name='a']/failure").get("message") == "verdict: pass -> fail, worse"
    assert cli("regress", folder, "--update").status == 0
    assert json.loads(cli("regress", folder, "--json").out)["cases"][0]["status"] == "same"


@pytest.mark.parametrize(
    ("figure", "stored", "status"),
    [
        ("ports.dout.mb_per_s", lambda now: now * 1.0009, "same"),
        ("ports.dout.mb_per_s", lambda now: now * 1.0011, "regressed"),
        ("ports.dout.mb_per_s", lambda now: now * 0.99, "improved"),
        ("ports.dout.latency_ns.last", lambda now: now / 1.009, "same"),
        ("ports.dout.latency_ns.last", lambda now: now / 1.011, "regressed"),
        ("ports.dout.latency_ns.first", lambda now: now * 1.1, "improved"),
        ("budgets.din.margin", lambda now: now + 0.004, "same"),
        ("budgets.din.margin", lambda now: now + 0.006, "regressed"),
        ("resources.kernels", lambda now: now - 1, "regressed"),
        ("resources.kernels", lambda now: now + 1, "improved"),
        ("instances.met", lambda now: now + 1, "regressed"),
        ("ports.gone.mb_per_s", lambda now: 1, "regressed"),
    ],
)
def test_each_figure_has_its_direction_and_tolerance(folder, figure, stored, status):
    edit(folder, lambda tree: tree["figures"].update({figure: stored(tree["figures"].get(figure))}))
    found = regress(folder)
    assert (found.cases[0].status, found.ok) == (status, status != "regressed")
    assert regress(folder, strict=True).ok == (status == "same")


def test_a_check_that_is_dropped_or_a_fault_no_longer_caught_is_a_regression(folder):
    save(folder / "a.yaml", chain() | {"expect": []})
    assert "check order dout: passed -> absent, worse" in repr(regress(folder))
    save(folder / "a.yaml", chain())
    edit(folder, lambda tree: tree.update(verdict="fail"))
    assert not regress(folder).ok


def test_update_keeps_stated_tolerances_and_an_unchanged_file(folder):
    edit(folder, lambda tree: tree["tolerances"].update(latency=0.5, margin=0.5))
    text = (folder / "a.baseline.json").read_text()
    assert regress(folder, update=True).cases[0].status == "same" and (folder / "a.baseline.json").read_text() == text
    save(folder / "a.yaml", chain(230))
    assert regress(folder).ok and regress(folder, update=True).cases[0].status == "updated"
    assert json.loads((folder / "a.baseline.json").read_text())["tolerances"]["latency"] == 0.5


def test_nothing_unmatched_passes_in_silence(folder):
    (folder / "sub").mkdir()
    (folder / "a.yaml").rename(folder / "sub/b.yml")
    save(folder / "_overlay.yaml", {"iterations": 2})
    found = regress(folder)
    assert [(c.name, c.status, c.ok) for c in found.cases] == [("a", "orphan", False), ("sub/b", "new", False)]
    assert not regress(folder, update=True).ok and (folder / "a.baseline.json").exists()


def test_what_starts_with_an_underscore_is_passed_over_with_its_baseline(folder):
    shutil.copytree(folder, folder / "_old")
    for name in "a.yaml", "a.baseline.json":
        shutil.copy(folder / name, folder / f"_{name}")
    save(folder / "_old/a.yml", chain())
    assert [(case.name, case.status) for case in regress(folder).cases] == [("a", "same")]


def test_a_broken_scenario_exits_2_and_the_others_still_run(cli, folder, tmp_path):
    (folder / "<b\x01>.yaml").write_text("sorces: {}\n")
    outcome = cli("regress", folder, "--update", "--junit", tmp_path / "junit.xml", "--jobs", 2)
    assert outcome.status == 2 and "unknown key 'sorces'" in outcome.err and "1 error, 1 same" in outcome.out
    assert ElementTree.parse(tmp_path / "junit.xml").find(".//testcase[@name='<b?>']/error") is not None


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"verdict"', "<<<<<<< HEAD\n", "a.baseline.json:8: the baseline is not JSON"),
        ('"format": 1', '"format": 2', "is in format 2, and this release reads format 1"),
        ('"rate"', '"rates"', "Did you mean 'rate'"),
        ("0.001", "NaN", "tolerances.rate"),
        ("0.001", "5", "tolerances.rate"),
        ("0.001", "[" * 100_000, "far too large"),
        (None, "[]", "not a JSON object"),
    ],
    ids=range(7),
)
def test_a_bad_baseline_is_an_error_and_is_never_overwritten(folder, old, new, message):
    path = folder / "a.baseline.json"
    path.write_text(text := path.read_text().replace(old, new) if old else new)
    (case,) = regress(folder, update=True).cases
    assert case.status == "error" and message in case.message and path.read_text() == text


def test_a_baseline_saved_on_windows(folder):
    path = folder / "a.baseline.json"
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n").replace(b"  ", b"\t"))
    assert regress(folder, strict=True).ok


def test_bad_folders(folder, tmp_path):
    (tmp_path / "empty").mkdir()
    save(folder / "a.yml", chain())
    for name, message in ("empty", "no scenarios"), ("absent", "not a folder"), ("designs", "would share a baseline"):
        with pytest.raises(InputError, match=message):
            regress(tmp_path / name)


@pytest.mark.parametrize("overlay", ["a.overlay.yaml", "a.overlay.yml", "_a.overlay.yaml"])
def test_an_overlay_goes_with_the_scenario_of_its_name(overlay, cli, tmp_path):
    save(tmp_path / "a.yaml", chain())
    assert cli("regress", tmp_path, "--update").status == 0
    (tmp_path / overlay).write_text("expect: [{at: dout, min_mb_per_s: 100000}]\n")
    outcome = cli("regress", tmp_path, "--json")
    (case,) = json.loads(outcome.out)["cases"]
    assert (outcome.status, case["name"], case["verdict"]) == (1, "a", "fail")


def test_an_overlay_without_a_scenario_is_not_passed_over(cli, tmp_path):
    save(tmp_path / "a.yaml", chain())
    (tmp_path / "b.overlay.yaml").touch()
    outcome = cli("regress", tmp_path)
    assert outcome.status == 2 and "b.overlay.yaml is the overlay of no scenario.\nAdd b.yaml" in outcome.err
