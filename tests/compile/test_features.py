"""Each kind of node and port, against rates that can be worked out by hand."""

import numpy as np
import pytest

import aiesim
from aiesim.device.catalog import device_names, load_device
from tests.compile.common import CALL, PORT, SHARED, stream
from tests.designs.graphs import (
    buffer,
    chain,
    changed,
    columns,
    gmio,
    graph,
    kernel,
    lanes,
    period,
    plio,
    port,
    tiles,
    wire,
)

IN_ORDER = [{"at": "dout", "same_as": "din"}]


@pytest.mark.parametrize("device", device_names())
def test_every_feature_at_once_on_every_device(device):
    terminal = gmio if device.startswith("npu") else lambda **fields: plio(clock="500 MHz", **fields)
    link = port(64, kind="cascade")
    nodes = {
        "din": terminal(instances=4, sample_rate="10 MSa/s"),
        "mem": buffer(4, 64, num_buffers=2),
        "taps": buffer(16, initial_value=3),
        "a": kernel(90, [port(64, num_buffers=3), port(16, every=4), port(1, kind="parameter")], link),
        "b": kernel(90, link, stream(64)),
        "c": kernel(90, stream(64), 64, core="last"),
        "d": kernel(90, port(64, margin=4), port(64, single_buffer=True), core="last"),
        "ddr": buffer(4, 64, external=True, num_buffers=2, bandwidth="2 GB/s", latency="100 ns"),
        "dout": terminal(stall={"every": 5, "cycles": 2}),
        "tap": terminal(),
    }
    wires = ["din > mem", wire("mem", "a.in[0]", read=columns(4, 64)), "mem > tap", "taps > a.in[1]", "a > b"]
    wires += [wire("b", "c", fifo_depth=32), "c > d", wire("d", "ddr", write=columns(4, 64)), "ddr > dout"]
    expect = [*IN_ORDER, {"at": "tap", "same_as": "din", "transposed": [64, 4]}, {"at": "c", "contiguous": 64}]
    result = aiesim.run(graph(nodes, wires, device=device, expect=expect), keep_data=True, strict=True)
    assert result.ok, result.checks
    assert np.array_equal(result.data["dout"], result.data["din"])
    assert result.ports["dout"].mb_per_s == 160
    assert ("has not been validated" in result.headline) == (device != "xcve2802")


@pytest.mark.parametrize(
    ("device", "clock", "words"),
    [("xcve2802", 1250, 1), ("xcve2302", 1000, 1), ("xc2ve3858", 1250, 2), ("npu1", 1024, 1), ("npu2", 1800, 2)],
)
def test_each_devices_clock_stream_and_banks(device, clock, words):
    top, path = {"device": device, "external_memory": {"bandwidth": "100 GB/s"}}, gmio(bandwidth="50 GB/s")
    scenario = chain(top, din=path, mem=buffer(65, 64, num_buffers=2), dout=path)
    linear = aiesim.run(scenario)
    assert linear.aie_clock_mhz == clock
    assert linear.ports["dout"].mb_per_s == pytest.approx(4 * words * clock, rel=0.005)
    assert len(linear.tiles[0].conflicts) == load_device(device).banks == 16 // words
    strided = aiesim.run(changed(scenario, to_dout={"read": columns(65, 64)}))
    assert strided.ports["dout"].mb_per_s == pytest.approx(4 * clock, rel=0.04)  # one access a cycle
    assert words == 1 or "its runs or its BDs are short" in strided.bottleneck_reason


def test_two_channels_on_one_bank_get_half_each_and_linear_banks_part_them():
    def rate(banks, second):
        nodes = {"mem": buffer(64, 256, initial_value=0, banks=banks), "a": plio(), "b": plio()}
        reads = [tiles([1, 128]), tiles([1, 128], offset=second)]
        scenario = graph(nodes, [wire("mem.out[0]", "a", read=reads[0]), wire("mem.out[1]", "b", read=reads[1])])
        return aiesim.run(scenario).ports["a"].mb_per_s / 5000

    assert rate("interleaved", [0, 128]) == pytest.approx(0.5, abs=0.01)
    assert rate("interleaved", [4, 0]) > 0.98
    assert rate("linear", [0, 128]) > 0.98
    assert rate("linear", [4, 0]) == pytest.approx(0.5, abs=0.01)


def test_a_broadcast_goes_at_the_pace_of_its_slowest_sink():
    nodes = {"din": plio(), "mem": buffer(256, num_buffers=2), "fast": plio(), "slow": plio(clock="125 MHz")}
    ports = aiesim.run(graph(nodes, ["din > mem", "mem > fast", "mem > slow"])).ports
    assert ports["fast"].mb_per_s == ports["slow"].mb_per_s == 1000


def test_lanes_that_share_only_a_read_only_buffer_keep_their_own_rates():
    nodes = {
        "table": buffer(8, initial_value=list(range(8))),
        "fast": plio(clock="250 MHz"),
        "slow": plio(clock="50 MHz"),
    }
    result = aiesim.run(graph(nodes, ["table.out[0] > fast", "table.out[1] > slow"]), keep_data=True)
    assert (result.ports["fast"].mb_per_s, result.ports["slow"].mb_per_s) == (2000, 400)
    assert list(result.data["fast"]) == list(range(8)) * 8


def test_neighbouring_kernels_share_a_buffer_unless_something_needs_a_dma():
    def channels(scenario):
        return sorted(aiesim.run(scenario).channels)

    scenario, ends = chain(a=kernel(9, 64), b=kernel(9, 64)), ["a.in[0]", "b.out[0]"]
    assert channels(scenario) == channels(changed(scenario, a={"tile": [4, 1]}, b={"tile": [4, 3]})) == ends
    for change in (
        {"to_b": {"fifo_depth": 1}},
        {"to_b": {"write": tiles([1], (0, 2, 32), (0, 1, 2))}},
        {"b": kernel(9, 32)},
        {"a": {"tile": [4, 1]}, "b": {"tile": [6, 1]}},
    ):
        assert channels(changed(scenario, **change)) == sorted([*ends, "a.out[0]", "b.in[0]"])


@pytest.mark.parametrize(
    "sharing",
    [
        ({"core": "c"}, {"core": "c"}),
        ({"tile": [2, 2]}, {"tile": [2, 2]}),
        ({"core": "c"}, {"core": "c", "tile": [2, 2]}),
    ],
    ids=["by name", "by tile", "one of them pinned"],
)
def test_kernels_on_one_core_add_up(sharing):
    scenario = chain(a=kernel(500, 64), b=kernel(300, 64))
    assert period(scenario) == 500 + CALL + 2 * PORT
    assert period(changed(scenario, a=sharing[0], b=sharing[1])) == 800 + 2 * (CALL + SHARED) + 2 * PORT


def test_calls_on_a_core_follow_the_data_whatever_the_names():
    nodes = {"z": kernel(50, 16, core="c"), "mem": buffer(48), "a": kernel(70, 24, core="c")}
    result = aiesim.run(chain({"expect": IN_ORDER}, **nodes), iterations=1)
    assert result.ok
    assert {name: figures.calls for name, figures in result.kernels.items()} == {"z": 3, "a": 2}


def test_an_asynchronous_port_pays_for_its_lock_once_in_its_round():
    assert period(chain(k=kernel(500, 8, port(8, every=4, at_call=3)))) == 4 * (500 + CALL + PORT) + PORT


def test_stream_ports_move_a_word_a_cycle_and_cascades_sixteen():
    assert period(chain(k=kernel(10, stream(400)))) == pytest.approx(400 + CALL, abs=1)
    link = port(1600, kind="cascade")
    assert period(chain(a=kernel(10, 4, link), b=kernel(10, link, 4))) == 100 + CALL + PORT


def test_gmio_latency_delays_the_data_but_not_its_rate():
    def dout(latency):
        scenario = chain(din=gmio(bandwidth="2 GB/s", latency=latency), mem=buffer(512, num_buffers=2))
        return aiesim.run(scenario).ports["dout"]

    near, far = dout("80 ns"), dout("880 ns")
    assert near.mb_per_s == far.mb_per_s == 2000
    assert far.latency_ns.first - near.latency_ns.first == pytest.approx(800, abs=2)


def test_a_timing_constant_can_be_overridden():
    assert period(chain({"timing": {"call_cycles": 120}}, k=kernel(500, 8))) == 500 + 120 + 2 * PORT


def test_a_design_that_fills_the_device():
    """304 kernels in 38 lanes, each with two buffers of a whole tile."""
    lane = chain(
        a=buffer(2048, 32, num_buffers=2), **{f"k{n}": kernel(900, 1024) for n in range(8)}, b=buffer(2048, 64)
    )
    result = aiesim.run(lanes(38, lane | {"expect": IN_ORDER}), iterations=1)
    assert result.ok
    assert (result.resources.kernels, result.resources.memory_tiles) == (304, 76)
