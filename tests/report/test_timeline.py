"""The timeline against closed forms, the result's own figures, and rules that every trace must keep."""

from collections import Counter

import pytest

import aiesim
from aiesim.device.catalog import load_device
from aiesim.report.html.page import page
from aiesim.report.timeline import build as timeline
from aiesim.report.timeline.coverage import coverage
from tests.oracles.random_graphs import random_scenario
from tests.report.designs import DESIGNS, fold, traced


def tracks(result):
    return {(track.name, track.kind): track.intervals for track in result.timeline.tracks}


def cycles_by_state(intervals):
    total = Counter()
    for interval in intervals:
        total.update(dict(interval.mix or [(interval.state, interval.end - interval.start)]))
    return total


def test_tracing_changes_no_figure_and_is_off_by_default():
    plain = aiesim.run(DESIGNS["pass"])
    assert plain.timeline is None
    assert plain.to_dict() == traced("pass").to_dict()


def test_tracks_follow_the_data():
    names = [track.name for track in traced("pass").timeline.tracks if track.kind != "lock"]
    assert names == [
        "din", "mem.in[0]", "mem.out[0]", "work.in[0]", "work", "work.out[0]", "mirror.in[0]", "mirror.out[0]", "dout"
    ]  # fmt: skip


def test_a_call_takes_its_cycles_and_its_overhead():
    timing = load_device("xcve2802").timing
    calls = [i for i in tracks(traced("pass"))["work", "kernel"] if i.state == "running"]
    assert len(calls) >= 8
    assert {call.end - call.start for call in calls} == {100 + timing.call_cycles + 2 * timing.port_cycles}
    assert calls[-1].start - calls[-2].start == 400  # 16 samples at 50 MSa/s, in cycles of 1250 MHz


def test_each_run_of_one_bd_is_an_interval_of_its_own():
    design = {
        "buffers": {"table": {"dtype": "int32", "shape": [64], "initial_value": 7}},
        "sinks": {"dout": {"dtype": "int32", "width": 128}},
        "connections": [{"from": "table", "to": "dout"}],
    }
    runs = [i for i in tracks(aiesim.run(design, trace=True))["table.out[0]", "channel"] if i.detail]
    assert len(runs) >= 8 and max(run.end - run.start for run in runs) < 2 * 64


def test_a_copy_goes_round_its_four_states():
    states = [interval.state for interval in tracks(traced("pass"))["mem copy 1", "lock"]]
    assert states[:9] == ["free", "writing", "full", "reading"] * 2 + ["free"]


def test_late_states_have_the_shares_of_the_steady_figures():
    result = traced("flagship")
    for name in ("in0.in[0]", "in0.out[0]", "fft0.in[0]", "out0.out[0]"):
        intervals = [i for i in tracks(result)[name, "channel"] if i.start > 80_000]
        late = cycles_by_state(i for i in intervals if i.start < intervals[0].start + 2 * result.periods[0].cycles)
        figures = result.channels[name]
        assert late["transferring"] / late.total() == pytest.approx(figures.transferring, abs=0.02)
        assert late["memory stall"] / late.total() == pytest.approx(figures.memory_stall, abs=0.02)
        assert late["lock stall"] / late.total() == pytest.approx(figures.lock_stall, abs=0.02)


def test_backlog_grows_by_the_shortfall():
    result = traced("fail")
    assert {beats for _, beats in traced("pass").timeline.backlog["din"]} == {0}
    points = aiesim.run(DESIGNS["fail"], iterations=64, full=True, trace=True).timeline.backlog["din"]
    (early, few), (late, many) = points[len(points) // 2], points[-1]
    short = 4 * (50 - result.instances.slowest_msps) / 1250  # beats a cycle
    assert (many - few) / (late - early) == pytest.approx(short, rel=0.1)


def test_a_deadlock_shows_what_each_did_until_then():
    result = traced("deadlock")
    found, covered = tracks(result), result.timeline.coverage["din"]
    assert [interval.state for interval in found["acc", "kernel"]] == ["lock stall", "deadlock"]
    assert found["acc.in[0] copy 1", "lock"][-1][1:3] == (covered.cycles, "full")
    assert found["din", "source"][-2].detail == f"stops for good after {result.ports['din'].samples - 128} words"
    assert found["dout", "sink"][0][:3] == (0, covered.deadlock_at, "starvation")
    unsent = covered.cycles * 100 / 1250 - result.ports["din"].samples
    assert result.timeline.backlog["din"][-1] == (covered.cycles, pytest.approx(unsent, abs=1.5))


def test_a_long_run_is_cut_and_says_so(monkeypatch):
    monkeypatch.setattr(timeline, "MAX_SPANS", 40)
    result = aiesim.run(DESIGNS["pass"], trace=True)
    assert 30 <= sum(bool(i.detail) and "before" not in i.detail for t in tracks(result).values() for i in t) <= 42
    assert coverage(result).endswith("It ends at the limit on its size; the verdict rests on a longer run.")


def test_tracing_does_not_call_a_kernels_function_again():
    calls = []

    def count(trace):
        calls.clear()
        aiesim.run(fold(function=lambda block: calls.append(1) or block), trace=trace)
        return len(calls)

    assert count(trace=True) == count(trace=False) > 0


@pytest.mark.parametrize("seed", [*range(7), *range(11, 19), *range(38, 50), 61])
def test_random_graphs_give_whole_tracks_and_a_page(seed):
    result = aiesim.run(random_scenario(seed), trace=True, nominal=True, fixes=False)
    for track in result.timeline.tracks if result.timeline else ():
        assert [i.start for i in track.intervals] == [0, *(i.end for i in track.intervals)][: len(track.intervals)]
        for interval in track.intervals:
            assert interval.start < interval.end <= result.timeline.coverage[track.group].cycles
            assert cycles_by_state([interval]).total() == interval.end - interval.start
    for name, points in result.timeline.backlog.items() if result.steady_state == "proved" else ():
        assert result.budgets[name].fifo_depth_needed in (None, max(beats for _, beats in points))
    assert f"<title>{result.verdict.upper()}" in page(result)


def test_a_loop_comes_after_what_feeds_it():
    names = [track.name for track in traced("deadlock").timeline.tracks]
    assert names[0] == "din" and names[-1] == "dout"


@pytest.mark.parametrize("source", [{"start": "3 us"}, {"bursts": {"samples": 96, "period": "6 us"}}], ids=str)
def test_backlog_follows_a_late_start_and_bursts(source):
    design = fold(cycles=1000 if "bursts" in source else 100)
    design["sources"]["din"] |= source | {"fifo_depth": 1000}
    result = aiesim.run(design, trace=True, nominal=True)
    points = result.timeline.backlog["din"]
    assert result.ok and max(beats for _, beats in points) == result.budgets["din"].fifo_depth_needed
