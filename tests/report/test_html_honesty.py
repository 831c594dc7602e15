"""The page must not look better than the verdict. Charts are judged by their pixels."""

import io
import re
import shlex

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import aiesim
from aiesim.report.alike import alike_messages
from tests.report.designs import chain, fold, traced

RED, GREEN, AMBER = (0xCF, 0x2B, 0x3A), (0x12, 0x80, 0x4F), (0xA5, 0x5F, 0x00)


def pixels(locator, colour):
    """A mask of those that have this colour, by row and column."""
    image = np.asarray(Image.open(io.BytesIO(locator.screenshot())).convert("RGB")).astype(int)
    return np.abs(image - colour).max(axis=2) < 24


def lanes(count, cycles):
    """Lanes of one kernel each, which has 320 cycles for a call. `cycles` gives some of them their own time."""
    port = {"dtype": "int32", "size": 16}
    design = {"sources": {}, "kernels": {}, "sinks": {}, "connections": []}
    for lane in range(count):
        design["sources"][f"din{lane}"] = {"dtype": "int32", "sample_rate": "62.5 MSa/s"}
        design["kernels"][f"k{lane}"] = {"cycles": cycles.get(lane, 100), "inputs": [port]}
        design["connections"] += chain(f"din{lane}", f"k{lane}")
    return design


@pytest.mark.parametrize(("lane", "cycles", "width"), [(127, 400, 1240), (70, 100_000, 360)])
def test_one_failing_lane_of_128_shows_where_it_is(lane, cycles, width, show):
    chart = show(aiesim.run(lanes(128, {lane: cycles}), fixes=False), width).locator(".instances")
    red, green = pixels(chart, RED).any(axis=0), pixels(chart, GREEN).any(axis=0)
    assert red.sum() >= 2 and np.flatnonzero(red).mean() / len(red) == pytest.approx((lane + 0.5) / 128, abs=0.02)
    assert (red | green).mean() > 0.97


def test_a_deep_fifo_only_puts_off_the_loss(show):
    result = aiesim.run(fold(cycles=450), set={"sources.din.fifo_depth": 8192}, trace=True, fixes=False)
    loss = result.budgets["din"].first_loss_ns * 1.25
    assert loss > 3 * result.timeline.backlog["din"][-1][0], "the trace must end long before the loss"
    page = show(result)
    red = pixels(page.locator("#backlog"), RED)
    assert not pixels(page.locator("#backlog"), GREEN).any()
    (marker, *_) = np.flatnonzero(red.mean(axis=0) > 0.7)
    assert 0.85 < marker / red.shape[1] < 0.97
    assert all(part.any() for part in np.array_split(red[:, 60:marker], 10, axis=1)), "the line must reach the loss"
    when = result.checks[0].message.partition("lost after ")[2].partition(". ")[0]
    expect(page.locator("#backlog-about")).to_contain_text(f"The first sample is lost after {when}.")


def test_a_pass_is_green_and_a_deadlock_is_not(show):
    rates = show(traced("pass")).locator("#rates")
    assert pixels(rates.locator("#backlog"), GREEN).any() and not pixels(rates.locator(".instances"), RED).any()
    backlog = show(traced("deadlock")).locator("#backlog")
    assert not pixels(backlog, GREEN).any() and pixels(backlog, RED).mean(axis=0).max() > 0.7


def test_a_fifo_that_is_too_short_is_red_whatever_the_margin(show):
    stalling = {"sinks.dout.stall": {"every": 4000, "cycles": 1500}, "sinks.dout.clock": "500 MHz"}
    result = aiesim.run(fold(), set=stalling, trace=True)
    assert result.verdict == "fail" and result.budgets["din"].margin >= 0 and result.fixes
    page = show(result)
    assert not pixels(page.locator("#rates .pair"), GREEN)[:190].any()
    assert pixels(page.locator(".figures div", has_text="Margin"), RED).any()
    expect(page.locator(".advice").first).to_contain_text(result.fixes[0].why)
    assert f"fifo_depth: {result.budgets['din'].fifo_depth_needed}" in page.text_content(".advice pre")


def test_the_worse_of_two_slow_kernels_is_not_folded_away(show, cli, tmp_path):
    result = aiesim.run(lanes(3, {0: 340, 2: 900}), trace=True, fixes=False)
    page = show(result)
    findings = page.locator("header .findings").first.locator("li.bad > div > p")
    expect(findings).to_contain_text(["The limit is k2", "The limit is k0"])
    assert all(finding.is_visible() for finding in findings.all())
    expect(page.locator("#timeline-group")).to_have_value("din2")
    expect(page.locator("#backlog-about")).to_contain_text("din2")
    aiesim.expand(result.scenario, output=tmp_path / "two.yaml")
    out = cli("run", tmp_path / "two.yaml").out
    assert 0 < out.index("The limit is k2") < out.index("The limit is k0") and "more like it" not in out


def test_messages_fold_only_if_their_figures_agree():
    texts = [
        "a.yaml:3: k0.in[0] needs 1,000 beats",
        "a.yaml:9: k17.in[2] needs 1,020 beats",
        "a.yaml:3: k1.in[0] needs 1,200 beats",
    ]
    assert alike_messages(texts) == [texts[:2], texts[2:]]


def test_a_failure_under_other_conditions_leaves_no_chart_green(show):
    """Each kernel has time enough on its own core, but their runtime ratios let the compiler join them."""
    port = {"dtype": "int32", "size": 64}
    kernel = {"cycles": 500, "runtime_ratio": 0.4, "inputs": [port], "outputs": [port]}
    design = {
        "sources": {"din": {"dtype": "int32", "sample_rate": "100 MSa/s"}},
        "kernels": {"a": kernel, "b": kernel},
        "sinks": {"dout": {"dtype": "int32"}},
        "connections": chain("din", "a", "b", "dout"),
    }
    result = aiesim.run(design, trace=True)
    assert result.verdict == "fail" and result.budgets["din"].met == 1
    page, tried = show(result), result.conditions
    assert not pixels(page.locator(".instances"), GREEN).any() and not pixels(page.locator("#backlog"), GREEN).any()
    expect(page.locator(".conditions")).to_contain_text(re.compile(f"{tried.tried} were tried.* {tried.failed} failed"))
    expect(page.locator("#timeline .caution")).to_be_visible()
    nominal, *options = shlex.split(page.text_content(".conditions pre"))
    assert nominal == "--nominal" and not aiesim.run(design, set=options[1::2], nominal=True).ok


def test_an_undecided_latency_is_amber_and_casts_no_doubt_on_a_budget(show):
    design = fold()
    design["expect"].append({"at": "dout", "max_latency": "1 us", "latency_error": "900 ns"})
    result = aiesim.run(design, trace=True, fixes=False)
    assert result.verdict == "unknown"
    page = show(result)
    assert pixels(page.locator("h1"), AMBER).any() and not pixels(page.locator("header"), GREEN).any()
    expect(page.locator(".graph:visible .box", has_text="dout")).to_contain_text("undecided")
    assert pixels(page.locator(".instances"), GREEN).any()
