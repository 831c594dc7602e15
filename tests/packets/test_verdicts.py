"""Splits, merges and shared streams: their order, their rates and their deadlocks."""

import json
import random

import numpy as np
import pytest

from aiesim.api.run import run
from aiesim.compile.pipeline import compile_scenario
from aiesim.scenario.load import load
from tests.packets.designs import INT32, WIDE, between_buffers, fan, kernel, rows, side_by_side

IN_ORDER = [{"at": "dout", "same_as": "din"}]


def rate(result, port="dout"):
    return result.to_dict()["ports"][port]["mb_per_s"]


@pytest.mark.parametrize("kind", ["buffer", "stream"])
def test_a_source_sends_to_the_branches_in_turn_and_an_ordered_merge_undoes_that(kind):
    design = fan(kind=kind, expect=IN_ORDER)
    for n in range(3):
        design["kernels"][f"k{n}"] |= {"cycles": 300 - 100 * n, "function": lambda x, n=n: x + 1000 * n}
    result = run(design, inputs={"din": np.arange(96)}, keep_data=True)
    assert result.verdict == "pass"
    assert result.data["dout"].tolist() == [value + 1000 * (value // 16 % 3) for value in range(96)]


def test_a_merge_in_the_wrong_order_fails():
    swapped = ["connections.3.merge_order=1", "connections.4.merge_order=0"]
    result = run(fan(expect=IN_ORDER), set=swapped)
    assert result.verdict == "fail"
    assert "Check each connection's packet_id and merge_order" in result.checks[0].message


def test_the_machine_program_shows_the_arbiters(cli, tmp_path):
    (tmp_path / "fan.json").write_text(json.dumps(fan(2)))
    text = cli("machine", tmp_path / "fan.json").out
    assert "din.split: takes din; sends 0 to k0.in[0]; 1 to k1.in[0]" in text
    assert "dout.merge: takes k0.out[0], k1.out[0] in turn; sends 0, 1 to dout" in text


@pytest.mark.parametrize(("instances", "verdict"), [(4, "pass"), (2, "unknown")])
def test_runs_pass_a_merge_without_an_order_only_if_each_instance_has_one_branch(instances, verdict):
    design = fan(
        4, False, {"instances": instances, "sample_rate": "5 MSa/s"}, expect=[{"at": "dout", "contiguous": 16}]
    )
    design["buffers"] = {"mem": INT32 | {"shape": [instances, 64 // instances], "num_buffers": 2}}
    for n, connection in enumerate(design["connections"][:4]):
        connection |= {
            "from": "mem",
            "read": {"tiling_dimension": [1, 16], "offset": [n % instances, n // instances * 16]},
        }
    design["connections"].append({"from": "din", "to": "mem"})
    assert run(design, nominal=True).verdict == verdict


def test_an_order_that_timing_decides_never_passes():
    lucky = run(fan(ordered=False, source={"sample_rate": "50 MSa/s"}, expect=IN_ORDER))
    assert lucky.verdict == "unknown"
    assert "in an order that timing decides" in str([check.message for check in lucky.checks])
    assert run(fan(ordered=False, expect=IN_ORDER), set=["kernels.k0.cycles=900"]).verdict == "fail"


@pytest.mark.parametrize(("width", "size", "beats"), [(32, 16, 17), (64, 16, 9), (128, 16, 5), (128, 15, 4)])
@pytest.mark.parametrize("end", ["source", "sink"])
def test_a_header_and_a_short_last_beat_take_their_time_on_a_plio(end, width, size, beats):
    result = run(fan(size=size, cycles=0, **{end: {"width": width, "clock": "100 MHz"}}))
    assert rate(result) == pytest.approx(4 * size * 100 / beats, rel=1e-4)


def test_a_real_time_source_needs_room_for_its_headers():
    def verdict(sample_rate):
        return run(fan(source={"width": 32, "clock": "170 MHz", "sample_rate": sample_rate, "fifo_depth": 8})).verdict

    assert (verdict("159 MSa/s"), verdict("161 MSa/s")) == ("pass", "fail")


def test_a_circuit_also_ends_a_beat_with_each_buffer():
    design = {
        "sources": {"din": WIDE},
        "buffers": {"mem": INT32 | {"shape": [5], "num_buffers": 2}},
        "sinks": {"dout": WIDE | {"clock": "20 MHz"}},
        "connections": [{"from": "din", "to": "mem"}, {"from": "mem", "to": "dout"}],
    }
    assert rate(run(design)) == pytest.approx(4 * 5 * 20 / 2)


def test_tilings_choose_their_branches():
    assert run(between_buffers()).verdict == "pass"
    crossed = {"connections": {n: {"read": rows((1, 0, 2))} for n in (1, 2, 3)}}
    result = run(between_buffers(), [crossed], inputs={"din": np.arange(48)}, keep_data=True)
    assert result.verdict == "fail"
    assert result.data["dout"].tolist() == np.arange(48).reshape(3, 16)[[1, 0, 2]].ravel().tolist()


def test_each_branch_may_have_a_pattern_of_its_own():
    design = between_buffers()
    for n in range(3):
        row = {"sizes": [16], "strides": [1], "offset": 16 * n}
        design["connections"][1 + n]["read"] = design["connections"][4 + n]["write"] = row
    assert run(design).verdict == "pass"


def test_a_kernel_shares_each_call_among_its_branches():
    design = fan(kind="stream", expect=IN_ORDER)
    design["kernels"]["first"] = kernel(96, "stream")
    for connection in design["connections"][:3]:
        connection |= {"from": "first", "packet_size": 16}
    design["connections"].append({"from": "din", "to": "first"})
    result = run(design, inputs={"din": np.arange(192)}, keep_data=True)
    assert (result.verdict, result.data["dout"].tolist()) == ("pass", list(range(192)))


def test_one_full_branch_holds_up_the_others():
    design = fan(2, size=256)
    design["kernels"] = {
        "join": {"cycles": 10, "inputs": [INT32 | {"size": 256}] * 2, "outputs": [INT32 | {"size": 4}]}
    }
    design["connections"] = [
        *({"from": "din", "to": f"join.in[{n}]", "packet_id": n} for n in range(2)),
        {"from": "join", "to": "dout"},
    ]
    assert run(design, set=["connections.0.packet_size=512", "connections.1.packet_size=512"]).verdict == "pass"
    stuck = run(design, set=["connections.0.packet_size=1024", "connections.1.packet_size=1024"])
    assert stuck.verdict == "deadlock"
    assert "din.split" in str([check.message for check in stuck.checks])


def test_a_held_grant_deadlocks_streams_that_would_run_apart():
    """The second kernel's packet begins first, and cannot end before the first kernel's has passed."""
    block, stream = INT32 | {"size": 256}, INT32 | {"size": 256, "kind": "stream"}
    design = {
        "kernels": {
            "slow": {"cycles": 2000, "outputs": [block]},
            "quick": {"cycles": 10, "outputs": [block]},
            "join": {"cycles": 10, "inputs": [block, stream], "outputs": [block]},
        },
        "sinks": {"dout": WIDE},
        "connections": [
            {"from": "slow", "to": "join.in[0]", "packet_id": 0},
            {"from": "quick", "to": "join.in[1]", "packet_id": 1},
            {"from": "join", "to": "dout"},
        ],
    }
    assert run(design).verdict == "pass"
    shared = [f"connections.{n}.shared_stream=wire" for n in range(2)]
    assert run(design, set=shared).verdict == "deadlock"
    # With the other one first it runs, though only the timing makes that so.
    design["kernels"]["quick"]["cycles"] = 2000
    design["kernels"]["slow"]["steps"] = [{"ports": ["out[0]"], "cycles": 1900}, {"cycles": 100}]
    design["kernels"]["quick"]["steps"] = [{"cycles": 100}, {"ports": ["out[0]"], "cycles": 1900}]
    assert run(design, set=shared, nominal=True).verdict == "pass"
    lucky = run(design, set=shared)
    assert lucky.verdict == "unknown"
    assert "deadlocks if the packets of quick.out[0] come late" in lucky.headline


def test_a_merge_that_runs_in_any_order_passes():
    design = between_buffers() | {"expect": []}
    for connection in design["connections"][4:7]:
        del connection["merge_order"], connection["write"]
    assert run(design).verdict == "pass"


@pytest.mark.parametrize(
    ("rates", "sharing", "verdict"),
    [
        (("900 MSa/s", "600 MSa/s"), (), "pass"),
        (("900 MSa/s", "600 MSa/s"), (2, 3), "fail"),
        (("400 MSa/s", "100 MSa/s"), (2, 3), "pass"),
        (("400 MSa/s", "100 MSa/s"), (0, 1), "fail"),  # a slow source holds the grant while its packet trickles in
    ],
)
def test_a_shared_stream_carries_one_packet_at_a_time(rates, sharing, verdict):
    shared = {"connections": {n: {"packet_id": n % 2, "shared_stream": "wire"} for n in sharing}} if sharing else {}
    assert run(side_by_side(rates), [shared], nominal=True).verdict == verdict


def test_a_merge_takes_branches_of_different_rates():
    design = side_by_side(("400 MSa/s", "100 MSa/s")) | {"sinks": {"dout": WIDE}, "expect": []}
    design["connections"][2:] = [{"from": f"k{n}", "to": "dout", "packet_id": n} for n in range(2)]
    result = run(design, nominal=True)
    assert (result.verdict, rate(result)) == ("pass", pytest.approx(2000))


def test_an_ordered_merge_of_many_says_that_the_compiler_may_refuse_it():
    assert "one arbiter orders at most 4 inputs" in run(fan(5)).headline
    assert "arbiter" not in run(fan(4)).headline


@pytest.mark.parametrize("seed", range(12))
def test_random_fans_deliver_every_sample_and_count_every_word(seed):
    rng = random.Random(seed)
    branches, ordered = rng.randint(1, 4), rng.random() < 0.5
    design = fan(branches, ordered, {"width": rng.choice([32, 64, 128])}, {"width": rng.choice([32, 64, 128])})
    sizes = [rng.choice([3, 8, 21, 64]) for _ in range(branches)]
    for n, size in enumerate(sizes):
        design["kernels"][f"k{n}"] = kernel(size, rng.choice(["buffer", "stream"]), rng.choice([0, 50, 400]))
    total = 5 * sum(sizes)
    result = run(design, inputs={"din": np.arange(total)}, keep_data=True)
    got = result.data["dout"].tolist()
    assert result.verdict == "pass"
    assert (got if ordered else sorted(got)) == list(range(total))
    assert {each.words for each in compile_scenario(load(design)).machine.arbiters} == {sum(sizes) + branches}


@pytest.mark.parametrize("history", [{"window": 3}, {"margin": 4}])
@pytest.mark.parametrize(
    ("instances", "group", "shared"), [(3, 16, False), (3, 8, True), (2, 16, True), (2, 480, True), (2, 65535, True)]
)
def test_a_history_behind_a_split_is_unchecked_only_if_instances_share_it(history, instances, group, shared):
    design = fan(source={"instances": instances, "group": group}, expect=IN_ORDER)
    result = run(design, [{"kernels": {"k1": {"inputs": {0: history}}}}], nominal=True)
    assert result.ok
    assert ("order of the instances in k1.in[0]" in result.unchecked) == shared
