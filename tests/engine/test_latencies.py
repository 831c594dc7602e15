"""Each timing constant against sums from docs/timing.md. The PL clock is the array's, so any cycle is an edge."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from aiesim.api.run import run
from aiesim.device.catalog import load_device
from tests.engine.designs import INT32, observed, port, scenario

DEFAULTS = load_device("xcve2802").timing
PL = {**INT32, "clock": "500 MHz"}
GMIO = {**INT32, "interface": "gmio"}
ENDS = {"sources": {"din": PL}, "sinks": {"dout": PL}}
THROUGH = ("din", "node"), ("node", "dout")
COLUMN_FIRST = {"tiling_dimension": [1, 2], "tile_traversal": [{"dimension": 0, "stride": 1, "wrap": 2}]}


def path(t, hops):
    return hops * t.switch_cycles + t.local_switch_cycles


def hand_over(t):
    return t.start_cycles + 2 * t.lock_cycles


def through_tile(t, spills=0):
    written = t.crossing_cycles + path(t, 1) + spills + 3  # the last of four words is sent in cycle 3
    return written + 1 + hand_over(t) + t.read_cycles + spills + path(t, 1) + t.crossing_cycles


def through_kernel(t):
    call = t.crossing_cycles + path(t, 3) + 3 + 1 + t.lock_cycles
    read = call + t.call_cycles + 2 * t.port_cycles + 10 + hand_over(t)
    return read + t.read_cycles + path(t, 3) + t.crossing_cycles


def through_cascade(t):
    return t.call_cycles + 7 + t.cascade_cycles + path(t, 3) + t.crossing_cycles


# A design, the cycle in which its sink takes the first word, and the constants on which that depends.
PATHS = {
    "wire": (
        scenario(("din", "dout"), sources={"din": PL | {"column": 8}}, sinks={"dout": PL | {"column": 9}}),
        lambda t: 2 * t.crossing_cycles + path(t, 1),
        "crossing switch local_switch",
    ),
    "gmio": (
        scenario(("din", "dout"), sources={"din": GMIO}, sinks={"dout": GMIO}),
        lambda t: t.external_cycles + t.external_write_cycles + path(t, 0),
        "external external_write",
    ),
    "tile": (scenario(*THROUGH, **ENDS, buffers={"node": {**INT32, "shape": [4]}}), through_tile, "start lock read"),
    "spill": (
        scenario(*THROUGH, **ENDS, buffers={"node": {**INT32, "shape": [4], "tile": [5, 0], "address": 524_280}}),
        lambda t: through_tile(t, t.neighbour_cycles),
        "neighbour",
    ),
    "kernel": (
        scenario(*THROUGH, **ENDS, kernels={"node": {"cycles": 10, "inputs": [port(4)], "outputs": [port(4)]}}),
        through_kernel,
        "call port lock switch",
    ),
    "cascade": (
        scenario(
            ("first", "second"),
            ("second", "dout"),
            sinks={"dout": PL},
            kernels={
                "first": {"cycles": 8, "outputs": [port(16, kind="cascade")]},
                "second": {"inputs": [port(16, kind="cascade")], "outputs": [port(1, kind="stream")]},
            },
        ),
        through_cascade,
        "cascade call",
    ),
}
CASES = [(name, f"{constant}_cycles") for name, (_, _, constants) in PATHS.items() for constant in constants.split()]


@pytest.mark.parametrize(("name", "constant"), CASES)
@pytest.mark.parametrize("change", [0, 1])
def test_the_first_word_arrives_on_time_and_no_earlier(name, constant, change):
    design, cycle, _ = PATHS[name]
    timing = {constant: getattr(DEFAULTS, constant) + change}
    assert observed(design | {"timing": timing})["dout"].logs[0][0] == cycle(replace(DEFAULTS, **timing))
    assert (cycle(replace(DEFAULTS, **timing)) > cycle(DEFAULTS)) == bool(change)


@pytest.mark.parametrize("name", ["wire", "gmio", "tile", "spill", "kernel"])
def test_max_latency_holds_to_the_cycle(name):
    design, cycle, _ = PATHS[name]
    design = design | {"sources": {"din": design["sources"]["din"] | {"sample_rate": "1 MSa/s"}}}
    waited = 3 * 499 * (name not in ("wire", "gmio"))  # for the rest of a block of four samples
    verdicts = [
        run(
            design | {"expect": [{"at": "dout", "max_latency": f"{2 * (cycle(DEFAULTS) + waited - early)} ns"}]},
            nominal=True,
        ).verdict
        for early in (0, 1)
    ]
    assert verdicts == ["pass", "fail"]


def period(design, **timing):
    return run(design | {"timing": timing}).periods[0].cycles


@pytest.mark.parametrize("cycles", [0, 1, 2, 5])
def test_a_stream_port_idles_after_each_bd(cycles):
    table = scenario(("w", "dout"), buffers={"w": {**INT32, "shape": [64], "initial_value": 0}}, sinks={"dout": PL})
    kernel = scenario(("k", "dout"), kernels={"k": {"outputs": [port(64)]}}, sinks={"dout": PL})
    assert period(table, memory_gap_cycles=cycles) == period(kernel, compute_gap_cycles=cycles) == 64 + cycles


@pytest.mark.parametrize("cycles", [1, 2, 5])
def test_the_memory_side_idles_between_bds(cycles):
    buffers = {"w": {**INT32, "shape": [2, 2], "initial_value": 0}}
    design = scenario(("w", "dout", {"read": COLUMN_FIRST}), buffers=buffers, sinks={"dout": PL})
    assert period(design, chain_cycles=cycles) == 4 + cycles


@pytest.mark.parametrize("constant", ["switch_words", "local_switch_words", "crossing_beats", "dma_fifo_words"])
@pytest.mark.parametrize("change", [0, 1])
def test_a_stream_holds_what_its_parts_do(constant, change):
    t = SimpleNamespace(**vars(DEFAULTS) | {constant: getattr(DEFAULTS, constant) + change})
    kernel = {"inputs": [port(8, single_buffer=True), port(8)], "outputs": [port(8)]}  # it waits for its own output
    design = scenario(("din", "k.in[0]"), ("k", "k.in[1]"), sources={"din": PL}, kernels={"k": kernel})
    sent = run(design | {"timing": vars(t)}, iterations=99).ports["din"].samples
    assert sent == 8 + t.crossing_beats + 3 * t.switch_words + t.local_switch_words + t.dma_fifo_words


@pytest.mark.parametrize(("beats", "verdict"), [(4, "deadlock"), (5, "pass")])
def test_a_cascade_holds_its_beats(beats, verdict):
    kernels = {
        "first": {"outputs": [port(5 * 16, kind="cascade"), port(4)]},
        "second": {"inputs": [port(5 * 16, kind="cascade"), port(4)]},
    }
    design = scenario(("first.out[0]", "second.in[0]"), ("first.out[1]", "second.in[1]"), kernels=kernels)
    assert run(design | {"timing": {"cascade_beats": beats}}).verdict == verdict


def test_max_latency_sees_a_pause_late_in_a_file(tmp_path):
    path = tmp_path / "late.csv"
    path.write_text("CMD,D,TLAST,TKEEP\nDATA:6002,1,0,-1\nSTALL:5000\nDATA:1998,1,0,-1\n")
    design = scenario(*THROUGH, **ENDS, buffers={"node": {**INT32, "shape": [4]}})
    design |= {"sources": {"din": {**PL, "file": str(path)}}, "expect": [{"at": "dout", "max_latency": "1 us"}]}
    assert [check.kind for check in run(design).checks if not check.ok] == ["latency"]
