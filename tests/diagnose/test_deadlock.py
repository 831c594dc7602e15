"""Deadlocks: the chain of waits, and fixes that work when they are applied."""

import copy
import re

import pytest

import aiesim
from tests.designs.graphs import (
    Saved,
    buffer,
    chain,
    changed,
    failure,
    graph,
    kernel,
    lanes,
    plio,
    port,
    side_by_side,
)
from tests.oracles.random_graphs import random_scenario


def with_depths(scenario, message, less=0):
    """The scenario with each FIFO that a message asks for."""
    scenario = copy.deepcopy(scenario)
    for depth, *ends in re.findall(r"fifo_depth: (\d+) from (\S+) to (\w+(?:\.in\[\d+\])?)", message):
        names = [{end, re.sub(r"\.\w+\[0\]", "", end)} for end in ends]
        (connection,) = [c for c in scenario["connections"] if c["from"] in names[0] and c["to"] in names[1]]
        connection["fifo_depth"] = int(depth) - less
    return scenario


def detour(direct, block=256):
    """k takes din directly, and also through a buffer that holds back a whole block."""
    nodes = {"din": plio(), "mem": buffer(block), "k": kernel(9, [direct, direct["size"]], 16), "dout": plio()}
    return graph(nodes, ["din > mem", "din > k.in[0]", "mem > k.in[1]", "k > dout"])


def forked(first, **fields):
    """a's first output goes straight to b, and its second through a buffer that takes four calls to fill."""
    nodes = {"din": plio(), "a": kernel(9, 64, [first, 64], **fields), "mem": buffer(256), "dout": plio()}
    nodes["b"] = kernel(9, [first, 64], 64, **fields)
    return graph(nodes, ["din > a", "a.out[0] > b.in[0]", "a.out[1] > mem", "mem > b.in[1]", "b > dout"])


@pytest.mark.parametrize(
    ("direct", "shortage"),
    [(port(32), "needs 8, holds 2 (blocks of 32 samples)."), (port(32, kind="stream"), "(words of FIFO).")],
    ids=["buffer", "stream"],
)
def test_the_fifo_depth_given_is_the_least_that_clears_it(direct, shortage, tmp_path):
    scenario = detour(direct)
    design = Saved(scenario, tmp_path)
    result = design.run(iterations=1)
    message = failure(result, "deadlock")
    assert result.headline.startswith("DEADLOCK: ")
    assert {"din", "mem.in[0]", "k"} <= set(result.deadlock)
    assert message.splitlines()[-2].startswith(design.at("connections[1]") + "k.in[0] needs ")
    assert message.splitlines()[-2].endswith(shortage)
    assert aiesim.run(with_depths(scenario, message)).ok
    assert aiesim.run(with_depths(scenario, message, less=1)).verdict == "deadlock"


def test_a_second_copy_is_offered_where_it_is_enough():
    scenario = detour(port(128, single_buffer=True))
    assert "\nRemove single_buffer from k.in[0]; or set" in failure(aiesim.run(scenario), "deadlock")
    assert aiesim.run(detour(port(128))).ok


def test_more_copies_of_a_shared_buffer_are_offered():
    nodes = {"din": plio(), "big": buffer(1024), "small": buffer(256), "k": kernel(9, [8, 8], 8), "dout": plio()}
    scenario = graph(nodes, ["din > big", "din > small", "big > k.in[0]", "small > k.in[1]", "k > dout"])
    message = failure(aiesim.run(scenario), "deadlock")
    assert (
        "small.in[0] is blocked because small is full (1 of 1 block), and small.out[0] has not released it" in message
    )
    assert "\nGive small num_buffers: 4; or set fifo_depth" in message
    assert [aiesim.run(changed(scenario, small={"num_buffers": n})).verdict for n in (3, 4)] == ["deadlock", "pass"]


@pytest.mark.parametrize(("frame", "offered"), [(1024, True), (256, False)])
def test_read_ports_are_offered_only_where_they_would_help(frame, offered):
    def design(second_port):
        nodes = {"din": plio(), "mem": buffer(frame), "sum": kernel(9, 1024, 4), "dout": plio()}
        nodes["k"] = kernel(9, [128, port(4, every=8)], 128)
        return graph(nodes, ["din > mem", "mem.out[0] > sum", f"{second_port} > k.in[0]", "sum > k.in[1]", "k > dout"])

    assert ("its own read port of mem" in failure(aiesim.run(design("mem.out[0]")), "deadlock")) == offered
    assert aiesim.run(design("mem.out[1]")).ok == offered


@pytest.mark.parametrize(("pin", "offered"), [({}, True), ({"tile": [0, 0]}, False)])
def test_read_ports_are_offered_only_where_they_fit(pin, offered):
    """Eleven ports need the channels of both neighbours, and a tile at the edge has only one."""
    takers = {f"k{n}": kernel(9, [128, port(4, every=8)], []) for n in range(10)}
    wires = [f"{source} > {name}.in[{n}]" for name in takers for n, source in enumerate(("mem", "sum"))]
    nodes = {"din": plio(), "mem": buffer(1024, **pin), "sum": kernel(9, 1024, 4), **takers}
    message = failure(aiesim.run(graph(nodes, ["din > mem", "mem > sum", *wires]), fixes=False), "deadlock")
    assert message.count("needs 8, holds 2") == 10
    assert ("read port" in message) == offered


@pytest.mark.parametrize("fields", [{}, {"core": "c"}], ids=["two cores", "one core"])
def test_the_buffer_between_two_kernels_is_too_small(fields):
    scenario = forked(port(64), **fields)
    message = failure(aiesim.run(scenario), "deadlock")
    assert f"b.in[0] needs 4, holds {1 if fields else 2} (blocks of 64 samples)." in message
    assert ("b, which waits for its turn on the core," in message) == bool(fields)
    assert aiesim.run(with_depths(scenario, message)).ok


def test_a_full_cascade_is_offered_no_fifo():
    message = failure(aiesim.run(forked(port(64, kind="cascade"))), "deadlock")
    assert "the cascade from a.out[0] to b.in[0] is full (64 of 64 words)" in message
    assert "fifo_depth" not in message


def test_an_early_release_lets_a_neighbour_take_the_cascade():
    def fir(hold):
        cascade = port(256, kind="cascade")
        nodes = {"din": plio(), "a": kernel(300, 256, [port(256, hold=hold), cascade]), "dout": plio()}
        nodes["b"] = kernel(300, [256, cascade], 256)
        wires = ["din > a", "a.out[0] > b.in[0]", "a.out[1] > b.in[1]", "b > dout"]
        return graph(nodes, wires) | {"expect": [{"at": "dout", "same_as": "din"}]}

    assert "give that port hold: 0" in failure(aiesim.run(fir(1)), "deadlock")
    result = aiesim.run(fir(0), trace=True)
    assert result.ok and result.periods[0].cycles == 300 + 44


def test_a_loop_needs_data_to_start_with():
    def loop(**late):
        nodes = {"din": plio(), "a": kernel(9, [8, port(8, **late)], 8), "dout": plio()}
        nodes["b"] = kernel(9, 8, [8, port(8, every=late.get("every", 1))])
        return graph(nodes, ["din > a.in[0]", "a > b", "b.out[0] > dout", "b.out[1] > a.in[1]"])

    result = aiesim.run(loop())
    lines = failure(result, "deadlock").splitlines()
    assert result.headline.startswith("DEADLOCK: a, b wait for each other.")
    assert lines[1:3] == [
        "1. a, in call 1, is blocked because a.in[1] has no block to read: b has written 0 blocks.",
        "2. b, in call 1, is blocked because b.in[0] has no block to read: a has written 0 blocks.",
    ]
    assert "A loop needs data to start with" in lines[3]
    assert aiesim.run(loop(every=2, at_call=1)).ok


def test_the_host_waits_for_every_port_of_an_external_buffer():
    nodes = {"ddr": buffer(4096, external=True), "mem": buffer(8192), "k": kernel(9, [8, 8], 8), "dout": plio()}
    scenario = graph(nodes, ["ddr.out[0] > mem", "ddr.out[1] > k.in[0]", "mem > k.in[1]", "k > dout"])
    assert "the host cannot refill ddr until ddr.out[1] is done" in failure(aiesim.run(scenario), "deadlock")


@pytest.mark.parametrize("tile", [[0, 0], [1, 0]], ids=["on its tile", "elsewhere"])
def test_a_deadlock_is_found_beside_a_graph_that_runs(tile):
    running = lanes(1, chain(din=plio(sample_rate="1 MSa/s"), other=buffer(64, num_buffers=2, tile=tile)))
    result = aiesim.run(side_by_side(changed(detour(port(32)), mem={"tile": [0, 0]}), running))
    assert (result.verdict, result.steady_state, result.bottleneck) == ("deadlock", None, None)
    assert result.ports["dout"].samples == 0


def test_like_lanes_each_get_their_own_names():
    messages = [check.message for check in aiesim.run(lanes(3, detour(port(32)) | {"device": "xcve2302"})).checks]
    assert [f"from din_{n} to k_{n}.in[0]." in message for n, message in enumerate(messages)] == [True] * 3


def test_the_advice_clears_random_deadlocks():
    cleared = 0
    for seed in range(24, 50):
        scenario = random_scenario(seed, lanes=1)
        messages = [check.message for check in aiesim.run(scenario, fixes=False).checks if check.kind == "deadlock"]
        if messages and all("fifo_depth" in message for message in messages):
            assert aiesim.run(with_depths(scenario, "\n".join(messages)), fixes=False).verdict in ("pass", "fail"), seed
            cleared += 1
    assert cleared >= 2


@pytest.mark.parametrize(
    ("guess", "asked"), [({"assumed_order": True}, "steps for a"), ({"inputs": {1: {"assumed": True}}}, "for a.in[1]")]
)
def test_a_deadlock_that_rests_on_a_guess_is_unknown(guess, asked):
    nodes = {"din": plio(), "a": kernel(9, [8, 8], 8), "b": kernel(9, 8, [8, 8]), "dout": plio()}
    loop = graph(nodes, ["din > a.in[0]", "a > b", "b.out[0] > dout", "b.out[1] > a.in[1]"])
    result = aiesim.run(loop, [{"kernels": {"a": guess}}])
    assert (result.verdict, result.deadlock) == ("unknown", [])
    assert result.headline.startswith("UNKNOWN: it deadlocks, but perhaps only") and asked in result.headline
