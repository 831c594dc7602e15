"""External memory as one resource, against figures that users measured on NPUs."""

from fractions import Fraction

import pytest

import aiesim
from aiesim.access.descriptor import Addressing
from aiesim.compile.external import slowdown
from aiesim.device.catalog import load_device
from tests.designs.graphs import buffer, chain, changed, columns, gmio, graph, kernel, lanes, plio, tiles, wire


def reader(*shape, **fields):
    nodes = {"ddr": buffer(*shape, external=True), "mem": buffer(4096, num_buffers=2), "k": kernel(1, [4], [])}
    return graph(nodes, [wire("ddr", "mem", **fields), wire("mem", "k", read=tiles([4]))])


LINEAR, ROWS = reader(4096), reader(16384, 64, read=tiles([64, 64]))
LOOP = chain(din=buffer(4096, external=True), mem=buffer(4096, num_buffers=2), dout=buffer(4096, external=True))


def bytes_a_cycle(lane, count, top):
    result = aiesim.run(lanes(count, lane) | top)
    channels = sum(channel.tile == "shim" for channel in result.channels.values()) // count
    return sum(channels * 4096 * 4 / period.cycles for period in result.periods)


# Bytes a cycle: 16 channels reading, which is given as the bandwidth; one channel; 8 each way; 16 reading short rows.
NPU2 = {"Strix Halo": (31.4, 7.68, 42.0, 8.6), "Krackan": (54.1, 7.85, 48.8, 15.8), "Strix": (29.4, 6.36, 29.5, 6.9)}


@pytest.mark.parametrize("name", NPU2)
def test_the_figures_of_three_npu2_machines(name):
    memory = {"bandwidth": f"{NPU2[name][0] * 1810:.0f} MB/s"}
    if name == "Strix Halo":  # its figure for both ways exceeds that for reading, so this one is a fit
        memory["write_bandwidth"] = "114 GB/s"
    top = {"device": "npu2", "aie_clock": "1810 MHz", "external_memory": memory}
    rates = [bytes_a_cycle(lane, count, top) for lane, count in ((LINEAR, 16), (LINEAR, 1), (LOOP, 8), (ROWS, 16))]
    assert rates == pytest.approx(NPU2[name], rel=0.15)


def test_the_defaults_are_the_slowest_machine_that_was_published():
    npu1, npu2 = {"device": "npu1", "aie_clock": "1796 MHz"}, {"device": "npu2", "aie_clock": "1810 MHz"}
    assert [bytes_a_cycle(LOOP, 1, npu1) / 2, bytes_a_cycle(LINEAR, 8, npu1)] == pytest.approx([3.84, 26.5], rel=0.01)
    assert [bytes_a_cycle(LINEAR, n, npu2) for n in (1, 16)] == pytest.approx([6.36, 29.4], rel=0.01)


def test_gmios_share_one_bandwidth_and_the_verdict_says_what_it_assumed():
    lane = chain({"expect": [{"at": "dout", "min_mb_per_s": 4500}]}, din=gmio(), dout=gmio())
    assert "External memory is taken to give 17.9 GB/s" in aiesim.run(lane).headline
    crowded = aiesim.run(lanes(3, lane))
    assert crowded.verdict == "fail"
    assert crowded.bottleneck_reason.startswith("external memory is busy all the time, with 6 channels.")
    stated = aiesim.run(lanes(3, lane) | {"external_memory": {"bandwidth": "30 GB/s"}})
    assert stated.ok
    assert "External memory" not in stated.headline


def test_single_words_get_a_small_share_of_the_bandwidth():
    scenario = chain({"external_memory": {"bandwidth": "19 GB/s"}}, din=buffer(60, 50, external=True), dout=plio())
    assert aiesim.run(scenario).ports["dout"].mb_per_s == pytest.approx(5000, rel=0.01)
    strided = aiesim.run(changed(scenario, to_dout={"read": columns(60, 50)}))
    assert strided.ports["dout"].mb_per_s == pytest.approx(1000, rel=0.01)
    assert strided.bottleneck_reason.startswith("its short runs of addresses take 19 times their size")


@pytest.mark.parametrize(
    ("addressing", "next_bd", "factor"),
    [
        (Addressing(0, 4096), 0, 1),
        (Addressing(0, 4096, (1, 16), (16, 0), ((0, 0),) * 2), 0, 1),  # its rows touch
        (Addressing(0, 4096, (1, 100), (32, 0), ((0, 0),) * 2), 0, 1),
        (Addressing(0, 4096, (1, 100), (16, 0), ((0, 0),) * 2), 0, Fraction(76, 64)),
        (Addressing(0, 4096, (1, 2048), (50, 0), ((0, 0),) * 2), 0, 5),
        (Addressing(0, 4096, (1, 2064), (50, 0), ((0, 0),) * 2), 0, 1),
        (Addressing(0, 4096, (1, 2048), (512, 0), ((0, 0),) * 2), 0, 1),
        (Addressing(0, 50, iteration_step=1024, iteration_wrap=8), 0, 5),
        (Addressing(0, 50), 1024, 5),
        (Addressing(0, 50, (1024,)), 0, 250),
    ],
)
def test_what_runs_and_strides_cost(addressing, next_bd, factor):
    assert slowdown(addressing, next_bd, load_device().external) == factor


def test_a_read_starts_later_than_a_write():
    def latency(**nodes):
        return aiesim.run(chain(**nodes)).ports["dout"].latency_ns.first * 1.25

    assert latency(din=gmio()) == pytest.approx(750, abs=40)
    assert latency(dout=gmio()) == pytest.approx(170, abs=40)
