"""The terminal report."""

import json
import re

import pytest

from tests.designs.graphs import chain, changed, kernel, lanes


def rows(text):
    return [" ".join(line.split()) for line in text.splitlines()]


def test_the_verdict_leads_and_like_lanes_share_a_row(cli):
    outcome = cli("run", "fft128_3d", "--nominal")
    assert outcome.status == 0
    assert rows(outcome.out)[0].startswith(
        "PASS: 128 of 128 instances hold 125 MSa/s (16 GSa/s in all); samples arrive in order."
    )
    assert {
        "din0..din15 (16) IN 65,536 4000.0 4000.0",
        "din0..din15 (16) 8 of 8 each 125 125 25.0% 0",
        "fft0_0..fft15_3 (64) 8 23.9%",
    } <= set(rows(outcome.out))


def test_the_odd_lane_has_its_own_row_and_is_the_bottleneck(cli):
    outcome = cli("run", "fft128_3d", "--set", "kernels.fft7_2.cycles=20436")
    assert outcome.status == 1
    assert "120 of 128 instances" in rows(outcome.out)[0]
    assert "din7 0 of 8 125 62.5 -50.0% no end" in rows(outcome.out)
    assert "Bottleneck: fft7_2;" in outcome.out


def test_a_count_of_instances_met_says_each_only_where_its_row_has_several_sources(cli):
    outcome = cli("run", "fft128_4d", "--nominal", "--set", "kernels.fft0.cycles=5076")
    budgets = [row.partition(" 125 ")[0] for row in rows(outcome.out) if row.startswith("din") and " of " in row]
    assert budgets == ["din0 0 of 8", "din1..din15 (15) 8 of 8 each"]


def test_a_row_names_its_first_and_last_lane_whichever_is_the_worst(cli):
    outcome = cli("run", "fft128_slow_kernel", "--set", "interleave.instances=32", "--set", "kernels.fft2.cycles=2701")
    assert any(row.startswith("din0..din3 (4) 0 of 8 each ") for row in rows(outcome.out))


@pytest.mark.parametrize(("count", "label"), [(4, "dout0, dout2 "), (10, "dout0, dout2..dout8 (5) ")])
def test_a_row_of_every_other_lane_shows_its_step(count, label, cli, tmp_path):
    design = lanes(count, chain(k=kernel(100, 64)))
    text = json.dumps(changed(design, **{f"k_{n}": {"cycles": 900} for n in range(1, count, 2)}))
    (tmp_path / "lanes.yaml").write_text(text.replace("dout_", "dout"))
    assert any(row.startswith(label) for row in rows(cli("run", tmp_path / "lanes.yaml").out))


def test_like_failures_are_told_once(cli):
    out = cli("run", "fft128_slow_kernel").out
    assert out.count("The limit is fft") == 1 and "(15 more like it)" in out


@pytest.mark.parametrize("scenario", ["fft128_slow_kernel", "beamformer"])
def test_a_narrow_terminal_cuts_no_number(cli, monkeypatch, scenario):
    wide = cli("run", scenario).out
    monkeypatch.setenv("COLUMNS", "40")
    narrow = cli("run", scenario).out
    numbers = re.compile(r"[0-9][0-9,.]*%?")
    assert narrow != wide and set(numbers.findall(wide)) <= set(numbers.findall(narrow))


def test_text_is_never_markup(cli, tmp_path):
    path = tmp_path / "[bold red]x.yaml"
    path.write_text(cli("expand", "wrong_tiling").out)
    assert "[bold red]x.yaml:" in cli("run", path).out
