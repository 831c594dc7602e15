"""A verdict holds for a run that never ends, however rare the event that would break it."""

import copy
import math

import pytest

import aiesim
from aiesim.checks.endless import probes
from tests.engine.agreement import compiled
from tests.engine.designs import INT32, port, scenario
from tests.engine.seeds import seeds
from tests.oracles.cycles.model import CycleModel
from tests.oracles.random_stalls import random_stalling

PL = {**INT32, "clock": "500 MHz"}


def lane(source, sink, *expect, cycles=10):
    design = scenario(
        ("din", "k"),
        ("k", "dout"),
        sources={"din": PL | source},
        kernels={"k": {"cycles": cycles, "inputs": [port(32)], "outputs": [port(32)]}},
        sinks={"dout": PL | sink},
        expect=[{"at": "dout", **one} for one in expect],
    )
    return design | {"aie_clock": "1250 MHz"}


def stall(every, cycles):
    return {"stall": {"every": every, "cycles": cycles}}


def failed(result):
    return [check.kind for check in result.checks if not check.ok]


def test_a_stall_once_a_minute_needs_the_fifo_that_it_would_need_at_once():
    design = lane({"sample_rate": "250 MSa/s"}, stall(15 * 10**9 + 7, 4000))
    result = aiesim.run(design)
    needed = result.budgets["din"].fifo_depth_needed
    assert failed(result) == ["budget"]
    assert 2000 - 320 < needed < 2000  # half of the stall's edges bring a sample, and the array holds a few hundred
    assert result.budgets["din"].first_loss_ns == pytest.approx(60e9, rel=1e-3)
    assert [aiesim.run(design, set={"sources.din.fifo_depth": n}).verdict for n in (needed - 1, needed)] == [
        "fail",
        "pass",
    ]


def test_a_latency_limit_sees_a_late_stall():
    design = lane({"sample_rate": "250 MSa/s", "fifo_depth": 5000}, stall(10**6 + 1, 4000), {"max_latency": "8 us"})
    assert failed(aiesim.run(design)) == ["latency"]
    assert aiesim.run(design, set={"expect.0.max_latency": "10 us"}).ok


def test_rare_stalls_that_are_never_caught_up_miss_the_budget_whatever_the_fifo():
    design = lane({"sample_rate": "499 MSa/s", "fifo_depth": 10**6}, stall(10**6, 4000))
    budget = aiesim.run(design).budgets["din"]
    assert budget.fifo_depth_needed is None
    assert budget.msps[0] == pytest.approx(500 / 1.004, rel=1e-4)


def test_a_rare_stall_slows_a_graph_that_a_kernel_limits():
    rate = aiesim.run(lane({}, stall(320_000, 400_000), cycles=966)).ports["dout"].mb_per_s
    calm = aiesim.run(lane({}, {}, cycles=966)).ports["dout"].mb_per_s
    assert rate == pytest.approx(320_000 * 4 / (320_000 * 4 / calm + 400_000 / 500), rel=2e-3)


def test_the_stalls_of_two_sinks_can_follow_each_other():
    design = lane({"sample_rate": "250 MSa/s"}, stall(10**6 + 3, 2000))
    alone = aiesim.run(design).budgets["din"].fifo_depth_needed
    design["sinks"]["copy"] = PL | stall(10**6 + 33, 2000)
    design["connections"].append({"from": "k", "to": "copy"})
    assert aiesim.run(design).budgets["din"].fifo_depth_needed > alone + 900


def test_a_source_a_few_ppm_faster_than_its_sink_fills_the_buffers_in_the_end():
    def latency_holds(clock):
        design = lane({"clock": clock}, {"clock": "100 MHz"}, {"max_latency": "1 us"})
        return aiesim.run(design).ok

    assert latency_holds("99.9999 MHz") and not latency_holds("100.0001 MHz")


def test_a_burst_longer_than_the_search_still_builds_its_backlog():
    source = {"sample_rate": "50 MSa/s", "bursts": {"samples": 32 * 1200, "period": "2 ms"}}
    result = aiesim.run(lane(source, {}, cycles=956), nominal=True, fixes=False)  # 1,000 with the call's overhead
    assert result.budgets["din"].fifo_depth_needed == pytest.approx(32 * 1200 * 0.2, rel=0.05)


def test_what_takes_too_long_to_play_out_is_unknown(monkeypatch):
    monkeypatch.setattr(probes, "MAX_ITERATIONS", 100)
    source = {"sample_rate": "50 MSa/s", "fifo_depth": 10**6, "bursts": {"samples": 32 * 5000, "period": "9 ms"}}
    result = aiesim.run(lane(source, {}, cycles=966))
    assert result.verdict == "unknown"
    assert "bursts of din take too many iterations to play out" in result.headline


@pytest.mark.parametrize(("extra", "window", "verdict"), [(0, 1, "pass"), (10, 1, "fail"), (0, 2, "fail")])
def test_a_latency_counts_the_rest_after_a_long_burst(extra, window, verdict):
    source = {"sample_rate": "50 MSa/s", "bursts": {"samples": 32 * 3000 + extra, "period": "3 ms"}}
    design = lane(source, {}, {"max_latency": "5 us"})
    design["kernels"]["k"]["inputs"][0]["window"] = window
    assert aiesim.run(design, nominal=True, fixes=False).verdict == verdict


@pytest.mark.parametrize("samples", [32768, 32767, 32704, 16383, 16352, 10922, 32769])
def test_a_latency_counts_the_most_rests_that_a_block_ever_holds(samples):
    source = PL | {"sample_rate": "500 MSa/s", "bursts": {"samples": samples, "period": f"{2 * samples + 100_000} ns"}}
    buffer = {**INT32, "shape": [32768], "num_buffers": 2}
    design = scenario(("din", "m"), ("m", "dout"), sources={"din": source}, buffers={"m": buffer}, sinks={"dout": PL})
    rests = max((first + 32767) // samples for first in range(0, samples, math.gcd(samples, 32768)))
    for limit, verdict in (100 * rests + 60, "fail"), (100 * rests + 110, "pass"):
        limited = design | {"aie_clock": "1250 MHz", "expect": [{"at": "dout", "max_latency": f"{limit} us"}]}
        assert aiesim.run(limited, nominal=True, fixes=False).verdict == verdict


def mean_rate_only(samples, cycles=40_550):
    """The kernel is too slow for a burst that never ends, and has the rests to catch up in."""
    source = {"sample_rate": "500 MSa/s", "bursts": {"samples": samples, "period": f"{8 * samples} ns"}}
    design = lane(source, {}, cycles=cycles)
    design["kernels"]["k"] |= {"inputs": [port(4096)], "outputs": [port(4096)]}
    return design


@pytest.mark.parametrize(("samples", "beats"), [(4097, 21), (4151, 1810), (2731, 1314)])
def test_a_burst_gets_the_fifo_that_its_worst_place_in_an_iteration_needs(samples, beats):
    """The beats are the largest backlog in a plain run of twice as many iterations as the burst has places."""
    assert aiesim.run(mean_rate_only(samples), nominal=True, fixes=False).budgets["din"].fifo_depth_needed == beats


def test_a_burst_with_too_many_places_is_undecided_unless_the_mean_rate_is_missed(monkeypatch):
    monkeypatch.setattr(probes, "MAX_ITERATIONS", 2000)
    assert aiesim.run(mean_rate_only(4095), nominal=True, fixes=False).verdict == "unknown"
    assert aiesim.run(mean_rate_only(4095, cycles=42_000), nominal=True, fixes=False).verdict == "fail"


def test_a_late_design_is_told_of_full_buffers_only_if_a_source_has_no_rate():
    for source, told in ({}, True), ({"sample_rate": "50 MSa/s"}, False):
        (message,) = [
            check.message for check in aiesim.run(lane(source, {}, {"max_latency": "1 ns"})).checks if not check.ok
        ]
        assert ("no sample_rate" in message) == told


def test_long_bursts_that_meet_at_a_kernel_must_rest_together():
    def source(times):
        return PL | {"sample_rate": "50 MSa/s", "bursts": {"samples": 33_600 * times, "period": f"{times} ms"}}

    design = lane(source(1), {})
    design["sources"]["other"] = source(2)
    design["sources"]["other"]["fifo_depth"] = 1000
    design["kernels"]["k"]["inputs"].append(port(32))
    design["connections"][0]["to"] = "k.in[0]"
    design["connections"].append({"from": "other", "to": "k.in[1]"})
    assert aiesim.run(design, nominal=True, fixes=False).verdict == "fail"  # 16,400 samples arrive while din rests
    assert aiesim.run(design, set={"sources.other.fifo_depth": 20_000}, nominal=True, fixes=False).verdict == "unknown"
    assert aiesim.run(design, set={"sources.other": source(1)}, nominal=True).ok


def sharing_memory(a, b):
    """Two lanes of 4 GB/s each, into an external memory that takes 5."""
    source = {**INT32, "width": 128, "sample_rate": "1000 MSa/s"}
    design = scenario(
        *(pair for n in "ab" for pair in ((n, f"m{n}"), (f"m{n}", f"o{n}"))),
        sources={"a": source | a, "b": source | b},
        buffers={f"m{n}": {**INT32, "shape": [256], "num_buffers": 2} for n in "ab"},
        sinks={f"o{n}": {**INT32, "interface": "gmio"} for n in "ab"},
    )
    return design | {"aie_clock": "1250 MHz", "external_memory": {"bandwidth": "5 GB/s"}}


def bursts(start, period, samples=4096):
    return {"start": f"{start} us", "bursts": {"samples": samples, "period": f"{period} us"}}


@pytest.mark.parametrize(("period", "verdict"), [(20, "pass"), (40, "pass"), (20.001, "fail")])
def test_bursts_of_unlike_periods_meet_in_the_end(period, verdict):
    design = sharing_memory(bursts(0, 20), bursts(10, period))
    assert aiesim.run(design, nominal=True, fixes=False).verdict == verdict


@pytest.mark.parametrize(("start", "verdict"), [(200, "pass"), (380, "fail")])
def test_a_graph_may_rest_while_its_neighbour_has_a_long_burst(start, verdict):
    design = sharing_memory(bursts(0, 400, 65536), bursts(start, 400, 65536))
    assert aiesim.run(design, nominal=True, fixes=False).verdict == verdict


def test_a_rate_is_measured_after_a_late_neighbour_has_begun():
    free = {"sample_rate": None, "clock": "301 MHz"}
    design = sharing_memory(free, free | {"start": "500 us", "clock": "307 MHz"})
    assert aiesim.run(design, nominal=True).ports["oa"].mb_per_s == pytest.approx(2500, rel=0.01)


def tightened(design):
    """With just the FIFOs that it is said to need."""
    design, result = copy.deepcopy(design), aiesim.run(design, iterations=8)
    for name, budget in result.budgets.items():
        (design["sources"] | design["sinks"])[name]["fifo_depth"] = budget.fifo_depth_needed or 0
    return design


@pytest.mark.parametrize("seed", seeds(0, 4))
def test_the_verdict_does_not_depend_on_the_iterations(seed, tmp_path):
    design = random_stalling(seed, tmp_path) | {"expect": [{"at": "dout", "max_latency": "700 ns"}]}
    results = [aiesim.run(design, iterations=iterations) for iterations in (1, 1400)]
    assert len({(result.verdict, str(result.budgets), *(c.message for c in result.checks)) for result in results}) == 1


@pytest.mark.parametrize("seed", seeds(20, 5))
def test_no_pass_is_contradicted_by_a_long_run_of_the_model(seed, tmp_path):
    design = tightened(random_stalling(seed, tmp_path))
    program = compiled(design)
    model = CycleModel(program.machine, program.conditions).run(cycles=100_000)
    ports, words = model.actors, program.machine.words("din")
    longest = max(
        out - first for first, out in zip(ports["din"].cycles[::words], ports["dout"].cycles[::words], strict=False)
    )
    if aiesim.run(design, iterations=8).ok:
        for each in program.machine.pl_ports:
            assert max((beats for _, beats in ports[each.name].backlogs), default=0) <= each.pace.fifo_beats, each.name
        just_under = f"{math.floor((longest - 1) * 800)} ps"
        assert not aiesim.run(design | {"expect": [{"at": "dout", "max_latency": just_under}]}, iterations=8).ok
    else:
        assert any(budget.fifo_depth_needed is None for budget in aiesim.run(design, iterations=8).budgets.values())
