"""A margin or a window must hold the samples that come just before its block in the signal."""

import pytest

import aiesim
from tests.designs.graphs import SAME, buffer, chain, changed, columns, failure, graph, kernel, plio, port, tiles, wire

RUNS = {"at": "dout", "contiguous": 16}
IN_ORDER = "PASS: samples arrive in order."
BOTH = "order from block to block in k0.in[0], k1.in[0]"
HISTORIES = pytest.mark.parametrize("history", [{"window": 2}, {"window": 3}, {"margin": 4}, {"margin": 32}], ids=str)


def run(scenario, *expect):
    return aiesim.run(scenario | {"expect": list(expect)}, fixes=False, nominal=True)


def two_kernels(history):
    return {f"k{n}": kernel(20, port(16, **history), 16) for n in range(2)}


def dealt_as_packets(history, **source):
    wires = [wire("din", f"k{n}", packet_id=n) for n in range(2)]
    wires += [wire(f"k{n}", "dout", packet_id=n, merge_order=n) for n in range(2)]
    return graph({"din": plio(**source), **two_kernels(history), "dout": plio()}, wires)


def dealt_by_patterns(history, **source):
    nodes = {"din": plio(**source), "a": buffer(16, 2), **two_kernels(history), "b": buffer(16, 2), "dout": plio()}
    wires = [wire(f"a.out[{n}]", f"k{n}", read=tiles([16, 1], offset=[0, n])) for n in range(2)]
    wires += [wire(f"k{n}", f"b.in[{n}]", write=tiles([16, 1], offset=[0, n])) for n in range(2)]
    return graph(nodes, ["din > a", *wires, "b > dout"])


DEALT = pytest.mark.parametrize("dealt", [dealt_as_packets, dealt_by_patterns])


@HISTORIES
@DEALT
def test_dealt_blocks_fail_a_check_of_runs(dealt, history):
    failed = {check.at: check.message for check in run(dealt(history), RUNS).checks if not check.ok}
    assert failed.keys() == {"k0.in[0]", "k1.in[0]"}
    assert (
        "of k0.in[0] does not join its blocks: block 1 holds din instance 0 sample 32, "
        "but before it the kernel sees din instance 0 sample 15."
    ) in failed["k0.in[0]"]


@HISTORIES
@DEALT
@pytest.mark.parametrize("check", [SAME, SAME | {"rearrange": "(a b) -> (a b)", "axes": {"a": 2, "b": 16}}])
def test_dealt_blocks_are_listed_under_any_other_check(dealt, history, check):
    result = run(dealt(history), check)
    assert result.ok
    assert result.unchecked[0] == BOTH


@DEALT
def test_blocks_may_be_dealt_without_a_history_or_by_instance(dealt):
    assert run(dealt({}), SAME, RUNS).headline.startswith(IN_ORDER)
    assert run(dealt({"margin": 4}, instances=2, group=16), SAME, RUNS).ok
    assert "block to block" not in run(dealt({"margin": 4}, instances=2, group=16), SAME).headline


def test_blocks_that_are_dealt_before_a_kernel_makes_new_data_are_listed():
    nodes = {"din": plio(), "first": kernel(9, 32, port(32, kind="stream")), **two_kernels({"window": 2})}
    wires = ["din > first"]
    for n in range(2):
        nodes |= {f"halve{n}": kernel(9, 32, 16), f"dout{n}": plio()}
        wires += [wire("first", f"halve{n}", packet_id=n), f"halve{n} > k{n}", f"k{n} > dout{n}"]
    assert run(graph(nodes, wires), {"at": "first.out[0]", "same_as": "din"}).unchecked[0] == BOTH


def test_a_history_across_a_transpose_is_listed_unless_that_order_is_stated():
    scenario = chain(a=buffer(4, 8), k=kernel(9, port(8, margin=4), 8), b=buffer(4, 8))
    scenario = changed(scenario, to_k={"read": columns(4, 8)}, to_b={"write": columns(4, 8)})
    for check in (SAME, RUNS):
        result = run(scenario, check)
        assert (result.ok, result.unchecked[0]) == (True, "order from block to block in k.in[0]")
    for at in ("a.out[0]", "k.in[0]", "k.out[0]"):
        assert run(scenario, SAME, SAME | {"at": at, "transposed": [8, 4]}).headline.startswith(IN_ORDER)


def test_blocks_that_change_places_fail_too():
    swapped = [tiles([16], offset=[16]), tiles([16])]
    scenario = chain(a=buffer(32), k=kernel(9, port(16, margin=4), 16), b=buffer(32))
    scenario = changed(scenario, to_k={"read": swapped}, to_b={"write": swapped})
    assert "block 1 holds din instance 0 sample 0, but" in failure(run(scenario, RUNS), "order")


def test_a_history_after_a_merge_that_timing_orders_is_listed():
    nodes = {"din": plio(), "first": kernel(9, 16, port(16, kind="stream")), **two_kernels({})}
    nodes["last"] = kernel(9, port(16, margin=4), 16)
    wires = [wire(a, b, packet_id=n) for n in range(2) for a, b in [("first", f"k{n}"), (f"k{n}", "last")]]
    scenario = graph(nodes | {"dout": plio()}, ["din > first", *wires, "last > dout"])
    result = run(scenario, {"at": "first.out[0]", "same_as": "din"})
    assert result.unchecked[0] == "order from block to block in last.in[0]"


@pytest.mark.parametrize(
    ("old", "new"), [("int8", "int8"), ("int16", "int32"), ("cint32", "cint16"), ("int64", "int64")]
)
@pytest.mark.parametrize("check", [SAME, RUNS])
def test_a_history_of_samples_of_any_size_has_no_gap(old, new, check):
    resize = kernel(9, port(48, dtype=old), port(48, dtype=new, origins="keep"))
    filtering = kernel(9, port(16, dtype=new, margin=16), port(16, dtype=new))
    scenario = chain(din=plio(dtype=old), resize=resize, k=filtering, dout=plio(dtype=new))
    assert run(scenario, check).headline.startswith(IN_ORDER)


def test_a_history_of_new_data_or_of_a_buffer_that_starts_full_has_no_gap():
    delay = buffer(16, num_buffers=2, initial_value=0, initial_fills=1)
    scenario = chain(halve=kernel(9, 32, 16), delay=delay, k=kernel(9, port(16, window=2), 16))
    assert run(scenario, {"at": "halve.in[0]", "contiguous": 32}).headline.startswith(IN_ORDER)
