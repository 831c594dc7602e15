"""Named axes, overlapping runs, groups, resized samples, histories, and what a passed check may claim."""

import random

import numpy as np
import pytest

import aiesim
from aiesim.checks.order import contiguous, same_as
from tests.designs.graphs import (
    SAME,
    Saved,
    buffer,
    chain,
    changed,
    columns,
    failure,
    graph,
    kernel,
    lanes,
    plio,
    port,
    tiles,
    wire,
)


def run(scenario, *expect, **options):
    return aiesim.run(scenario | {"expect": list(expect)}, fixes=False, **options)


def refusal(scenario, *expect):
    with pytest.raises(aiesim.InputError) as error:
        run(scenario, *expect)
    return str(error.value)


@pytest.mark.parametrize("seed", range(12))
def test_rearrange_holds_just_where_numpy_gives_the_same_values(seed):
    rng = random.Random(seed)
    sizes = {name: rng.choice([2, 3]) for name in "abc"}
    read, stated = rng.sample(range(3), 3), rng.sample(range(3), 3)
    shape = list(sizes.values())
    loops = [(2 - axis, 1, shape[axis]) for axis in reversed(read)]
    scenario = changed(chain(din=plio(data="ramp"), mem=buffer(*shape[::-1])), to_dout={"read": tiles([1] * 3, *loops)})
    got = run(scenario, iterations=1, keep_data=True).data["dout"]
    for axes in (read, stated):
        check = SAME | {"rearrange": f"(a b c) -> ({' '.join('abc'[axis] for axis in axes)})", "axes": sizes}
        assert run(scenario, check).ok == np.array_equal(
            got, np.arange(len(got)).reshape(shape).transpose(axes).ravel()
        )


def test_rearrange_fails_in_the_users_axes():
    check = SAME | {"rearrange": "(row col) -> (col row)", "axes": {"row": 6, "col": 4}}
    assert failure(run(chain(mem=buffer(4, 6)), check), "order").startswith(
        "sample 1 at dout is wrong: expected row=1 col=0 [din instance 0 sample 4], got row=0 col=1 [din instance 0"
    )


def test_rearrange_counts_repeats():
    scenario = changed(chain(mem=buffer(8)), to_dout={"read": tiles([8], repetition=3)})
    assert run(scenario, SAME | {"rearrange": "n -> (3 n)", "axes": {"n": 8}}).ok
    assert not run(scenario, SAME | {"rearrange": "n -> (2 n)", "axes": {"n": 8}}).ok


def test_rearrange_as_a_kernels_origins():
    turned = {"rearrange": "(r c) -> (c r)", "axes": {"r": 2, "c": 4}}
    scenario = chain(din=plio(data="ramp"), k=kernel(9, 8, port(8, origins=turned)))
    result = run(scenario, SAME | turned, keep_data=True)
    assert result.ok
    assert list(result.data["dout"][:8]) == [0, 4, 1, 5, 2, 6, 3, 7]
    assert not run(scenario, SAME).ok


def test_same_as_starts_after_a_kernel_that_makes_new_data():
    scenario, check = chain(k=kernel(9, 8, 4), mem=buffer(4, 6)), {"at": "dout", "same_as": "k.out[0]"}
    assert run(scenario, check).headline.startswith("PASS: the order check at dout holds. Not checked: order of din,")
    text = "expected sample 1 of k.out[0], got sample 4 of k.out[0]"
    assert text in failure(run(changed(scenario, to_dout={"read": columns(4, 6)}), check), "order")


def test_samples_that_a_kernel_made_of_padding_are_told_apart():
    """An FFT fills its padded half with data, which the second buffer then shuffles."""
    scenario = changed(chain(a=buffer(4), k=kernel(9, 8), b=buffer(8)), to_k={"read": tiles([8])})
    check = {"at": "dout", "same_as": "k.out[0]"}
    assert run(scenario, check, SAME | {"ignore_padding": True}).ok
    assert not run(changed(scenario, to_dout={"read": {"order": [0, 1, 2, 3, 6, 7, 4, 5]}}), check).ok


def test_same_as_starts_at_a_constant_table():
    nodes = {"table": buffer(4, 6, initial_value=0), "mem": buffer(4, 6), "dout": plio()}
    scenario = graph(nodes, ["table > mem", wire("mem", "dout", read=columns(4, 6))])
    assert run(scenario, {"at": "dout", "same_as": "table.out[0]", "transposed": [6, 4]}).ok
    assert not run(scenario, {"at": "dout", "same_as": "table.out[0]"}).ok


@pytest.mark.parametrize(("old", "new"), [("cint16", "cint32"), ("int8", "int32"), ("int64", "int16")])
def test_keep_counts_samples(old, new):
    k = kernel(9, port(8, dtype=old), port(8, dtype=new, origins="keep"))
    scenario = chain(din=plio(dtype=old, instances=2), a=buffer(2, 8, dtype=old), k=k, dout=plio(dtype=new))
    data = run(scenario, SAME, keep_data=True).data
    assert np.array_equal(data["dout"], data["din"])
    assert run(scenario, SAME).ok
    text = "sample 1 at dout is wrong: expected din instance 0 sample 1, got din instance 1 sample 0"
    assert failure(run(scenario, {"at": "dout", "contiguous": 8}), "order").startswith(text)
    assert run(changed(scenario, din={"instances": 1}), {"at": "dout", "contiguous": 8}).ok


def test_a_sample_made_of_two_halves_is_not_passed_on_as_one():
    k = kernel(9, port(4, dtype="int64"), port(4, origins="keep"))
    scenario = chain(din=plio(dtype="int64"), mem=buffer(8), k=k)
    swapped = changed(scenario, to_k={"read": {"order": [0, 3, 2, 1, 4, 5, 6, 7]}})
    assert "got a mix of several samples" in failure(run(swapped, SAME), "order")


def test_samples_that_arrive_in_two_sizes_are_refused():
    nodes = {"din": plio(), "k": kernel(9, 4, port(4, dtype="int64", origins="keep")), "m": buffer(12), "dout": plio()}
    wires = [wire("din", "m.in[0]", write=tiles([4])), wire("k", "m.in[1]", write=tiles([8], offset=[4]))]
    assert "in two different sizes" in refusal(graph(nodes, ["din > k", *wires, "m > dout"]), SAME)


def test_hop_and_frame():
    scenario = chain(din=plio(instances=2), mem=buffer(2, 20))
    scenario = changed(scenario, to_dout={"read": tiles([1, 8], (1, 6, 3), (0, 1, 2))})
    runs = {"at": "dout", "contiguous": 8, "hop": 6}
    assert run(scenario, runs | {"frame": 20}).ok
    assert "expected din instance 0 sample 18, got din instance 0 sample 20" in failure(run(scenario, runs), "order")
    assert "meant to overlap, state hop: 6, and" in failure(run(scenario, {"at": "dout", "contiguous": 8}), "order")
    assert not run(scenario, runs | {"frame": 38}, iterations=1).ok
    assert not run(scenario, runs | {"hop": 4, "frame": 20}).ok


def test_a_group_keeps_successive_samples_together():
    half = {"dtype": "int16"}
    scenario = chain(din=plio(instances=3, group=2, **half), mem=buffer(2, 3, 4, **half), dout=plio(**half))
    sorting, runs = changed(scenario, to_dout={"read": tiles([2, 1, 4], (1, 1, 3))}), {"at": "dout", "contiguous": 8}
    assert run(sorting, runs).ok
    assert not run(changed(sorting, din={"group": 1}), runs).ok
    assert "expected din instance 0 sample 2, got din instance 1 sample 0" in failure(run(scenario, runs), "order")
    assert "expected din instance 1 sample 0, got din instance 0 sample 2" in failure(run(sorting, SAME), "order")


def with_history(instances, block, **history):
    scenario = chain(
        din=plio(instances=instances), mem=buffer(instances, 8), k=kernel(9, port(block, **history), block)
    )
    return changed(scenario, to_k={"read": columns(instances, 8)})


@pytest.mark.parametrize("at", ["k", "dout"])
@pytest.mark.parametrize(
    ("instances", "block", "history", "ok"),
    [
        (1, 8, {"margin": 4}, True),
        (1, 8, {"window": 3}, True),
        (2, 8, {"margin": 4}, False),
        (2, 8, {"margin": 16}, False),
        (2, 8, {"window": 2}, False),
        (2, 16, {"margin": 4}, False),  # only the block's second instance has a history
        (2, 16, {"margin": 16}, True),
        (2, 16, {"window": 2}, True),
    ],
)
def test_a_history_must_be_of_the_blocks_own_instances(at, instances, block, history, ok):
    assert run(with_history(instances, block, **history), {"at": at, "contiguous": 8}, iterations=1).ok == ok


def test_a_mixed_margin_is_explained():
    message = failure(run(with_history(2, 8, margin=4), {"at": "k", "contiguous": 8}), "order")
    assert message.startswith(
        "the margin of k.in[0] mixes instances: block 1 holds din instance 1 sample 0, "
        "but before it the kernel sees din instance 0 sample 7."
    )


def test_a_margin_beyond_the_check_is_listed_as_unchecked():
    result = run(with_history(2, 8, margin=4), {"at": "mem.out[0]", "contiguous": 8})
    assert result.unchecked[0] == "order of the instances in k.in[0]"


@pytest.mark.parametrize("at", ["k", "dout"])
def test_a_stated_order_does_not_excuse_instances_that_take_turns_on_a_margin(at):
    by_instance = {"at": at, "same_as": "din", "rearrange": "(n i) -> (i n)", "axes": {"n": 8, "i": 2}}
    assert run(with_history(2, 8, margin=4), by_instance).unchecked == ["order of the instances in k.in[0]", "rate"]
    side_by_side = run(with_history(2, 16, margin=16), by_instance)
    assert (side_by_side.unchecked == ["rate"]) == (at == "k")


def test_an_order_that_is_stated_beyond_another_pattern_says_nothing_of_a_margin():
    scenario = chain(din=plio(instances=2), k=kernel(9, port(16, margin=4), 16), mem=buffer(2, 8))
    by_instance = SAME | {"rearrange": "(n i) -> (i n)", "axes": {"n": 8, "i": 2}}
    result = run(changed(scenario, to_dout={"read": columns(2, 8)}), by_instance)
    assert result.unchecked == ["order of the instances in k.in[0]", "rate"]


COMPLEX = {"dtype": "cint16"}
MIXING = chain(din=plio(instances=4, **COMPLEX), k=kernel(9, port(16, **COMPLEX), function="fft"), dout=plio(**COMPLEX))


@pytest.mark.parametrize(
    "check",
    [{"at": "din", "contiguous": 1}, {"at": "k", "contiguous": 1}, {"at": "dout", "same_as": "k.out[0]"}],
    ids=["at the source", "runs of one", "two ends of a stream"],
)
def test_a_check_that_cannot_fail_earns_no_claim(check):
    scenario = changed(MIXING, k={"outputs": [port(16, kind="stream", **COMPLEX)]})
    result = run(scenario, check)
    assert result.headline.startswith("PASS: the graph runs without deadlock. Not checked: order,")
    assert "cannot fail" in result.warnings[0]
    assert not result.checks


def test_an_fft_of_mixed_instances_is_listed_unless_its_order_is_stated():
    assert run(MIXING, SAME).headline.startswith(
        "PASS: the order check at dout holds. Not checked: order of the instances in k.in[0],"
    )
    across = {"at": "k", "same_as": "din", "rearrange": "(n i) -> (n i)", "axes": {"n": 4, "i": 4}}
    assert run(MIXING, across).headline.startswith("PASS: samples arrive in order.")


def test_an_fft_that_mixes_instances_only_in_a_later_iteration_is_listed():
    result = run(changed(MIXING, din={"group": 88}), SAME)
    assert result.unchecked[0] == "order of the instances in k.in[0]"
    assert run(changed(MIXING, din={"group": 96}), SAME).headline.startswith("PASS: samples arrive in order.")


@pytest.mark.parametrize(("padded_to", "mixed"), [(20, True), (32, False)])
def test_an_fft_is_listed_if_ignored_padding_shifts_the_runs_against_it(padded_to, mixed):
    nodes = {"din": plio(instances=2, **COMPLEX), "mem": buffer(2, 16, **COMPLEX), "k": MIXING["kernels"]["k"]}
    scenario = changed(chain(**nodes, dout=plio(**COMPLEX)), to_k={"read": columns(2, padded_to)})
    result = run(scenario, {"at": "k", "contiguous": 16, "ignore_padding": True})
    assert result.unchecked == (["order of the instances in k.in[0]", "rate"] if mixed else ["rate"])


def test_the_verdict_does_not_say_in_order_while_an_order_is_unchecked():
    scenario = changed(chain(k=kernel(9, 24), mem=buffer(4, 6)), to_dout={"read": columns(4, 6)})
    headline = run(scenario, {"at": "k", "contiguous": 24}).headline
    assert headline.startswith("PASS: the order check at k.in[0] holds. Not checked: order through mem.out[0]")


def test_a_star_makes_a_check_for_each_match(tmp_path):
    scenario = lanes(3, chain(mem=buffer(4, 6), k=kernel(9, 24)))
    expect = [{"at": "dout_*", "same_as": "din_*"}, {"at": "mem_*.out[*]", "contiguous": 4}]
    scenario["connections"][4]["read"] = columns(4, 6)
    design = Saved(scenario | {"expect": expect}, tmp_path)
    stated = [(each.at, each.same_as) for each in aiesim.load(design.path).expect]
    assert stated == [(f"dout_{n}", f"din_{n}") for n in range(3)] + [(f"mem_{n}.out[0]", None) for n in range(3)]
    failed = {check.at: check.message for check in design.run().checks if not check.ok}
    assert failed.keys() == {"dout_1", "mem_1.out[0]"}
    assert failed["mem_1.out[0]"].startswith(design.at("expect[1]"))


REFUSED = [
    ({"contiguous": 8, "hop": 9}, "runs of 8 that begin every 9 samples would leave samples out."),
    ({"contiguous": 8, "hop": 6, "frame": 22}, "do not end with a frame of 22.\nUse a frame of 20 or 26 samples."),
    ({"contiguous": 8, "frame": 16}, "frame: this applies only with hop."),
    ({"same_as": "din", "hop": 4}, "hop: this applies only with contiguous."),
    ({"contiguous": 8, "rearrange": "a -> a"}, "rearrange: this applies only with same_as."),
    ({"same_as": "din", "axes": {"a": 2}}, "axes: this applies only with rearrange."),
    ({"same_as": "din", "rearrange": "a -> a", "transposed": [2, 2]}, "this applies only without rearrange."),
    ({"same_as": "din", "rearrange": "a b -> b a", "axes": {"a": 2}}, "rearrange does not give the size of b."),
    ({"same_as": "din", "transposed": [1 << 20, 1 << 20]}, "and the limit is 4,294,967,296."),
    ({"contiguous": 8, "latency_from": "din"}, "latency_from: this applies only with max_latency."),
    ({"max_latency": "1 us", "latency_from": "dim"}, "dim is not a source that feeds dout.\nDid you mean 'din'?"),
    ({"at": "fft*", "contiguous": 8}, "'fft*' matches nothing."),
    ({"at": "d*", "same_as": "*i*"}, "same_as has more stars than at"),
    ({"at": "*d*o*u*", "contiguous": 8}, "has more than 3 stars."),
]


@pytest.mark.parametrize(("check", "text"), REFUSED, ids=[text[:30] for _, text in REFUSED])
def test_expectations_that_make_no_sense(check, text):
    assert text in refusal(chain(mem=buffer(8)), {"at": "dout"} | check)


@pytest.mark.parametrize("rows", [4, 1 << 15])  # the longer block is not held
@pytest.mark.parametrize("dtype", ["int8", "int16"])
def test_narrow_samples_that_stay_side_by_side_are_named_by_their_own_axes(dtype, rows):
    axes = {"r": rows, "k": 2, "c": 8}
    matrix = buffer(16, rows, dtype=dtype, external=True)
    halves = {"read": {"rearrange": "r (k c) -> k r c", "axes": {"k": 2}}}
    scenario = graph({"a": matrix, "dout": plio(dtype=dtype)}, [wire("a", "dout", **halves)])
    check = {"at": "dout", "same_as": "a", "axes": axes}
    assert run(scenario, check | {"rearrange": "r k c -> k r c"}).ok
    message = failure(run(scenario, check | {"rearrange": "r k c -> r k c"}), "order")
    assert "sample 8 at dout is wrong: expected r=0 k=1 c=0 [a sample 8], got r=1 k=0 c=0 [a sample 16]" in message


@pytest.mark.parametrize("seed", range(40))
def test_runs_of_narrow_samples_get_the_same_verdict_together_as_one_by_one(seed, monkeypatch):
    rng = random.Random(seed)
    dtype, instances, group = rng.choice(["int8", "int16"]), rng.choice([1, 2]), rng.choice([2, 4, 8])
    read = rng.choice(
        [{}, {"rearrange": "n i g -> i n g", "axes": {"i": 2, "g": max(4, group)}}, tiles([16], (0, 8, 7))]
    )
    nodes = {"din": plio(dtype=dtype, instances=instances, group=group), "mem": buffer(64, dtype=dtype)}
    check = {"at": "dout", "contiguous": 16} | rng.choice([{}, {}, {"hop": 8, "frame": 64}, {"contiguous": 6}])
    design = changed(
        chain({"expect": [check]}, **nodes, dout=plio(dtype=dtype)), to_dout={"read": read} if read else {}
    )
    together = aiesim.run(design, nominal=True).checks
    monkeypatch.setattr(contiguous, "_together", lambda *_: 1)
    assert together == aiesim.run(design, nominal=True).checks


@pytest.mark.parametrize("seed", range(40))
def test_narrow_samples_that_grow_get_the_same_verdict_together_as_one_by_one(seed, monkeypatch):
    rng, grouped, move_together = random.Random(seed), [], same_as._move_together
    old, new = rng.choice([("int8", "int16"), ("int8", "int32"), ("int16", "int32"), ("int16", "cint32")])
    swapped = {"rearrange": "a b c -> b a c", "axes": {"a": 2, "b": 2, "c": 8}}
    pairs = {"rearrange": "x y z w -> x z y w", "axes": {"y": 2, "z": 2, "w": 2 if new == "int16" else 1}}
    before, after = ({"read": each} if rng.random() < 0.5 else {} for each in (swapped, pairs))
    widen = kernel(9, port(32, dtype=old), port(32, dtype=new, origins="keep"))
    nodes = {"din": plio(dtype=old), "narrow": buffer(32, dtype=old), "k": widen}
    nodes |= {"wide": buffer(32, dtype=new), "dout": plio(dtype=new)}
    wires = ["din > narrow", wire("narrow", "k", **before), "k > wide", wire("wide", "dout", **after)]
    design = graph(nodes, wires, expect=[SAME | rng.choice([{}, swapped])])
    monkeypatch.setattr(same_as, "_LONG_BLOCK", rng.choice([0, 1 << 18]))
    monkeypatch.setattr(same_as, "_move_together", lambda *given: grouped.append(move_together(*given)) or grouped[-1])
    together = aiesim.run(design, nominal=True).checks
    monkeypatch.setattr(same_as, "_move_together", lambda *_: False)
    assert all(grouped) and together == aiesim.run(design, nominal=True).checks
