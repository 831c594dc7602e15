"""Very slow ports, and graphs of very different speeds."""

import pytest

import aiesim
from tests.engine.designs import INT32, port, scenario


def test_streams_keep_their_timing_after_minutes_of_hardware_time():
    stream = port(4, kind="stream")
    design = scenario(
        ("din", "k"),
        ("k", "dout"),
        sources={"din": {**INT32, "sample_rate": "1 Sa/s"}},
        kernels={"k": {"cycles": 4, "inputs": [stream], "outputs": [stream]}},
        sinks={"dout": INT32},
    )
    result = aiesim.run(design, iterations=50, full=True)
    latency = result.ports["dout"].latency_ns
    assert result.ok and result.effort.cycles > 1 << 36
    assert 0 < latency.last <= latency.first < 200


def test_an_iteration_of_minutes_is_refused():
    design = scenario(
        ("din", "mem"),
        ("mem", "dout"),
        sources={"din": {**INT32, "sample_rate": "1 Sa/s"}},
        buffers={"mem": {**INT32, "shape": [1000]}},
        sinks={"dout": INT32},
    )
    with pytest.raises(aiesim.InputError, match="one iteration is 500,000,000,000 cycles at din, past the limit"):
        aiesim.run(design)


def columns_from_slow_memory(bandwidth):
    return scenario(
        ("matrix", "dout", {"read": {"rearrange": "row column -> column row"}}),
        external_memory={"bandwidth": bandwidth},
        buffers={"matrix": {**INT32, "shape": [8, 8], "external": True}},
        sinks={"dout": INT32},
    )


def test_the_slowest_external_memory_keeps_its_rate():
    """Single words get a nineteenth of the bandwidth."""
    result = aiesim.run(columns_from_slow_memory("2.5 kB/s"))
    assert result.ports["dout"].mb_per_s == pytest.approx(0.0025 / 19)


@pytest.mark.parametrize("bandwidth", ["1 kB/s", "2 kB/s"])
def test_a_burst_of_seconds_is_refused(bandwidth):
    with pytest.raises(aiesim.InputError, match=r"one burst of matrix.out\[0\] keeps external memory busy for"):
        aiesim.run(columns_from_slow_memory(bandwidth))


def one_long_stall(edges):
    """Of a sink whose period is no round number of cycles, behind a source that sends once in 1,000 of its edges."""
    sink = {**INT32, "clock": "1.0000001 MHz", "stall": {"every": 10**12, "cycles": edges}}
    design = scenario(("din", "dout"), sources={"din": {**INT32, "sample_rate": "1 kSa/s"}}, sinks={"dout": sink})
    return aiesim.run(design | {"aie_clock": "1187.300007 MHz"}, nominal=True, fixes=False)


def test_the_longest_stall_gives_its_whole_backlog():
    assert one_long_stall(9 * 10**8).budgets["din"].fifo_depth_needed == pytest.approx(900_000, abs=100)


def test_a_stall_of_hours_is_refused():
    with pytest.raises(aiesim.InputError, match=r"dout stalls for 11,872,99[\d,]+ array cycles, past the limit"):
        one_long_stall(10**10)


def two_lanes(slow_rate):
    return scenario(
        *(("slow_in", "slow"), ("slow", "slow_out"), ("fast_in", "fast"), ("fast", "fast_out")),
        sources={"slow_in": {**INT32, "sample_rate": slow_rate}, "fast_in": INT32},
        buffers={name: {**INT32, "shape": [16], "num_buffers": 2} for name in ("slow", "fast")},
        sinks={"slow_out": INT32, "fast_out": INT32},
    )


def test_lanes_of_different_speeds_on_one_tile_keep_their_own_rates():
    result = aiesim.run(two_lanes("1.1 MSa/s"))
    assert result.ok and result.resources.memory_tiles == 1
    assert (result.ports["slow_out"].mb_per_s, result.ports["fast_out"].mb_per_s) == pytest.approx((4.4, 500), 1e-3)


def test_lanes_of_too_different_speeds_must_not_share_a_tile():
    with pytest.raises(aiesim.InputError, match="fast shares a memory tile with slow, but iterates over 10,000 times"):
        aiesim.run(two_lanes("1 kSa/s"))
    apart = {"buffers.slow.tile": [0, 0], "buffers.fast.tile": [1, 0]}
    assert aiesim.run(two_lanes("1 kSa/s"), set=apart).ok
