"""Kernels that AMD's compiler may put on one core must hold their rate there."""

import pytest

import aiesim
from tests.designs.graphs import chain, changed, failure, kernel, lanes, plio, port

DIN = plio(sample_rate="100 MSa/s")  # 256 samples in 3,200 cycles


def pair(cycles, ratios=(0.4, 0.4), top=None, din=DIN):
    a, b = (kernel(cycles, 256, runtime_ratio=ratio) for ratio in ratios)
    return chain(top, din=din, a=a, b=b)


def test_kernels_that_are_busier_than_their_ratios_fail_and_the_fix_passes():
    result = aiesim.run(pair(2500))
    assert result.verdict == "fail"
    message = failure(result, "rate")
    assert "the runtime ratios of a, b add up to 0.8, so AMD's compiler may put them on one core" in message
    assert "they need 159% of a core" in message
    assert aiesim.run(pair(2500), [result.fixes[0].overlay]).ok


@pytest.mark.parametrize(
    "scenario",
    [
        pair(1500),
        pair(2500, (0.6, 0.5)),
        pair(2500, (0.4, None)),
        pair(2500, din=plio()),
        changed(pair(2500), a={"tile": [8, 0]}, b={"tile": [9, 0]}),
        changed(pair(2500), **{name: {"outputs": [port(256, kind="stream")]} for name in "ab"}),
    ],
    ids=["light", "ratios over 1", "no ratio", "no rate to hold", "pinned apart", "one stream port a core"],
)
def test_what_cannot_share_a_core_or_holds_its_rate_there_passes(scenario):
    assert aiesim.run(scenario).ok


def test_an_expected_rate_or_latency_counts_too():
    def verdict(din, cycles, **expected):
        return aiesim.run(pair(cycles, top={"expect": [{"at": "dout", **expected}]}, din=din)).verdict

    assert [verdict(plio(), 2500, min_mb_per_s=rate) for rate in (240, 260)] == ["pass", "fail"]
    apart = aiesim.run(pair(2500, (1, 1), din=plio())).ports["dout"].latency_ns.last
    assert verdict(plio(), 2500, max_latency=f"{apart * 1.05:.0f} ns") == "fail"


def test_a_latency_that_is_in_doubt_on_one_core_is_no_pass():
    def run(limit_ns, **changes):
        expect = [{"at": "dout", "max_latency": f"{limit_ns:.0f} ns", "latency_error": "1 us"}]
        return aiesim.run(changed(pair(2500, top={"expect": expect}, din=plio()), **changes), fixes=False)

    one_core = {name: {"core": "c", "runtime_ratio": None} for name in "ab"}
    together = run(10**6, **one_core).ports["dout"].latency_ns.last
    assert run(together + 2000).ok
    assert run(together + 500, **one_core).verdict == "unknown"
    result = run(together + 500)
    assert result.verdict == "unknown"
    assert "may put them on one core. Whether they hold their latency there could not be decided." in result.headline


def test_kernels_of_different_lanes_may_share_a_core():
    def verdict(count, ratio):
        return aiesim.run(lanes(count, chain(din=DIN, k=kernel(1200, 256, runtime_ratio=ratio)))).verdict

    assert [verdict(2, 0.3), verdict(3, 0.3), verdict(3, 0.34)] == ["pass", "fail", "pass"]


def test_the_busiest_sharing_is_found_though_it_leaves_out_the_busiest_kernel():
    nodes = {
        "big": kernel(2500, 256, runtime_ratio=0.6),
        "a": kernel(1700, 256, runtime_ratio=0.5),
        "b": kernel(1700, 256, runtime_ratio=0.5),
        "small": kernel(100, 256, runtime_ratio=0.3),
    }
    assert "ratios of a, b add up to 1," in failure(aiesim.run(chain(din=DIN, **nodes)), "rate")
