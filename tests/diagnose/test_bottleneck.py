"""The bottleneck is what really limits: relieving it raises the rate, and relieving something else does not."""

import re

import pytest

import aiesim
from tests.designs.graphs import (
    buffer,
    chain,
    changed,
    columns,
    gmio,
    graph,
    kernel,
    period,
    plio,
    port,
    side_by_side,
    tiles,
    wire,
)  # fmt: skip

SLOW = {"clock": "400 MHz"}
FAST = {"clock": "625 MHz"}
BASE = chain(din=plio(**SLOW), mem=buffer(1024, num_buffers=2), a=kernel(200, 256), b=kernel(150, 256))
STREAM = port(64, kind="stream")


def reconverging():
    """k takes din directly, and again after a buffer that delays it by a block."""
    nodes = {"din": plio(), "mem": buffer(1024, num_buffers=2), "k": kernel(9, [256, 256], 256), "dout": plio()}
    return graph(
        nodes, ["din > mem", wire("din", "k.in[0]", name="direct", fifo_depth=512), "mem > k.in[1]", "k > dout"]
    )


def conflicting():
    """Two readers go down columns that lie in one bank."""
    nodes = {"mem": buffer(64, 256, initial_value=0), "k": kernel(100, 256), "dout": plio(), "other": plio()}
    reads = [wire(f"mem.out[{n}]", to, name=f"read{n}", read=tiles([1, 256])) for n, to in enumerate(("k", "other"))]
    return graph(nodes, [*reads, "k > dout"])


def feedback():
    """a takes b's result one call late, so they take turns."""
    nodes = {"din": plio(), "a": kernel(300, [64, port(64, every=2, at_call=1)], 64), "dout": plio()}
    nodes["b"] = kernel(900, 64, [64, port(64, every=2)])
    return graph(nodes, ["din > a.in[0]", "a > b", "b.out[0] > dout", "b.out[1] > a.in[1]"])


# name: (scenario, the bottleneck, part of the reason, a change that relieves it, one that relieves something else)
CASES = {
    "kernel": (changed(BASE, b={"cycles": 600}), "b", "computes for 2,576", {"b": {"cycles": 500}}, {"din": FAST}),
    "PLIO": (BASE, "din", "width and clock it takes 1,600", {"din": FAST}, {"a": {"cycles": 10}}),
    "sink stall": (
        changed(BASE, dout={"stall": {"every": 4, "cycles": 4}}), "dout", "with its stalls it takes 2,048",
        {"dout": {"stall": None}}, {"din": FAST},
    ),
    "single shared buffer": (
        changed(BASE, mem={"num_buffers": 1}), "mem", "one copy", {"mem": {"num_buffers": 2}}, {"b": {"cycles": 10}},
    ),
    "single kernel buffer": (
        changed(BASE, b=kernel(250, 256, port(256, single_buffer=True))), "b.out[0]", "Remove single_buffer",
        {"b": kernel(250, 256)}, {"din": FAST},
    ),
    "single buffer beside a nearly full PLIO": (
        changed(BASE, din={"clock": "300 MHz"}, b=kernel(270, 256, port(256, single_buffer=True))), "b.out[0]",
        "one copy", {"b": kernel(270, 256)}, {"din": FAST},
    ),
    "bank conflicts": (
        conflicting(), "mem.out[0]", "bank conflicts with mem.out[1]",
        {"read0": {"read": tiles([1, 256], offset=[4, 0])}}, {"k": {"cycles": 1}},
    ),
    "GMIO bandwidth": (
        chain(din=gmio(bandwidth="1 GB/s"), a=kernel(200, 256)), "din", "at its bandwidth it takes 1,280",
        {"din": {"bandwidth": "2 GB/s"}}, {"din": {"latency": "1 ns"}},
    ),
    "external bandwidth": (
        chain(a=kernel(200, 256), dout=buffer(256, external=True, bandwidth="1 GB/s")), "dout.in[0]", "bandwidth",
        {"dout": {"bandwidth": "2 GB/s"}}, {"a": {"cycles": 10}},
    ),
    "shared core": (
        changed(BASE, a={"core": "c", "cycles": 300}, b={"core": "c"}), "a", "its core, a+b, computes for 2,104",
        {"a": {"core": None}}, {"din": FAST},
    ),
    "shallow FIFO": (
        reconverging(), "k.in[0]", "Add fifo_depth", {"direct": {"fifo_depth": 1500}}, {"mem": {"num_buffers": 4}},
    ),
    "stream ports": (
        chain(a=kernel(10, STREAM)), "a", "its streams move one word a cycle",
        {"a": kernel(10, 64)}, {"a": {"cycles": 1}},
    ),
    "tiny calls": (
        chain(mem=buffer(64, num_buffers=2), a=kernel(2, 8)), "a", "entering calls",
        {"a": kernel(8, 32)}, {"mem": {"num_buffers": 3}},
    ),
    "short runs on a wide stream": (
        changed(
            chain({"device": "xc2ve3858"}, din=gmio(), mem=buffer(65, 64, num_buffers=2), dout=gmio()),
            to_dout={"read": columns(65, 64)},
        ),
        "mem.out[0]", "its runs or its BDs are short", {"to_dout": {"read": None}}, {"dout": {"latency": "1 ns"}},
    ),
    "a loop": (feedback(), "b", "computes", {"b": {"cycles": 800}}, {"din": {"width": 128}}),
}  # fmt: skip


@pytest.mark.parametrize(("scenario", "name", "reason", "relief", "other"), CASES.values(), ids=CASES)
def test_only_relieving_the_bottleneck_raises_the_rate(scenario, name, reason, relief, other):
    def rate(design):
        return aiesim.run(design).ports["dout"].mb_per_s

    result = aiesim.run(scenario)
    assert result.bottleneck == name
    assert reason in result.bottleneck_reason
    before = result.ports["dout"].mb_per_s
    assert rate(changed(scenario, **relief)) > 1.02 * before
    assert rate(changed(scenario, **other)) == pytest.approx(before, rel=0.003)


def test_what_is_equally_slow_is_named_too():
    scenario = changed(BASE, dout=SLOW)
    assert aiesim.run(scenario).bottleneck_reason.endswith("Then dout would limit it to about the same rate.")
    assert period(changed(scenario, din=FAST)) == period(scenario)


def test_a_stage_of_a_loop_says_how_long_it_waits_for_the_others():
    result = aiesim.run(feedback())
    computing, waiting = (int(n.replace(",", "")) for n in re.findall(r"for ([\d,]+)", result.bottleneck_reason))
    assert "as in a feedback loop" in result.bottleneck_reason
    assert computing + waiting == pytest.approx(result.periods[0].cycles, abs=1)
    assert "waits" not in aiesim.run(changed(BASE, b={"cycles": 600})).bottleneck_reason


def test_a_stream_at_its_full_rate():
    assert "its stream runs at the full rate" in aiesim.run(chain(mem=buffer(1024, num_buffers=2))).bottleneck_reason


def test_a_failing_graph_comes_before_a_slower_one():
    slow = graph({"x": plio(clock="10 MHz"), "y": plio()}, ["x > y"])
    assert aiesim.run(side_by_side(BASE, slow)).bottleneck == "x"
    assert aiesim.run(side_by_side(BASE, slow) | {"expect": [{"at": "dout", "min_mb_per_s": 4000}]}).bottleneck == "din"


def test_each_channels_time_adds_up_and_says_what_it_waits_for():
    channels = aiesim.run(changed(BASE, b={"cycles": 1000})).channels
    for c in channels.values():
        assert c.transferring + c.lock_stall + c.starvation + c.backpressure + c.memory_stall == pytest.approx(1)
        assert c.transferring == pytest.approx(256 / 1034, abs=0.005)
    assert channels["mem.out[0]"].backpressure > 0.7
    assert channels["a.in[0]"].lock_stall > 0.7
    assert aiesim.run(BASE).channels["mem.in[0]"].starvation == pytest.approx(1 - 400 / 625, abs=0.01)


def test_a_tile_says_which_bank_and_who_collided():
    result = aiesim.run(conflicting())
    (tile,) = result.tiles
    assert tile.conflicts[0] == pytest.approx(1000, rel=0.02)
    assert not any(tile.conflicts[1:])
    assert {(c.loser, c.winner) for c in tile.collisions} == {
        ("mem.out[0]", "mem.out[1]"),
        ("mem.out[1]", "mem.out[0]"),
    }
    assert result.channels["mem.out[0]"].memory_stall == pytest.approx(0.5, abs=0.02)
