"""Order checks, and what a verdict says that it did not check."""

import random

import numpy as np
import pytest

import aiesim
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
    plio,
    port,
    side_by_side,
    tiles,
    wire,
)  # fmt: skip


def reading(pattern, *expect, shape=(4, 8), **source):
    scenario = chain({"expect": list(expect)}, din=plio(**source), mem=buffer(*shape))
    return changed(scenario, to_dout={"read": pattern})


def runs(length):
    return {"at": "dout", "contiguous": length}


@pytest.mark.parametrize("seed", range(60))
def test_verdicts_equal_those_of_looking_at_the_values(seed):
    """With a ramp, a value is its position in the source."""
    rng = random.Random(seed)
    width, height = rng.choice([(2, 4), (4, 6), (3, 8)])
    instances, length = rng.choice([1, width, width, 2 * width]), rng.choice([1, 2, height, height, 2 * height])
    tall = rng.choice([height, height, height // 2])
    loops = [(0, 1, rng.choice([width, width, width - 1])), (1, tall, rng.choice([1, height // tall]))]
    pattern = rng.choice([tiles([1, tall], *rng.sample(loops, 2))] * 4 + [tiles([width, height])])
    scenario = reading(pattern, shape=(width, height), instances=instances, data="ramp")
    values = aiesim.run(scenario, keep_data=True, iterations=32 * length).data["dout"]
    blocks = values.reshape(-1, length)
    own = [blocks[blocks[:, 0] % instances == n].ravel() for n in range(instances)]
    contiguous = all(len(got) and np.array_equal(got, n + instances * np.arange(len(got))) for n, got in enumerate(own))
    assert aiesim.run(scenario | {"expect": [runs(length)]}, iterations=1).ok == contiguous
    assert aiesim.run(scenario | {"expect": [SAME]}, iterations=1).ok == np.array_equal(values, np.arange(len(values)))


def test_an_error_that_shows_only_in_the_second_iteration_fails_a_run_of_one(tmp_path):
    design = Saved(reading(tiles([4, 7]), runs(4)), tmp_path)
    result = design.run(iterations=1)
    assert "sample 28 at dout is wrong: expected din instance 0 sample 28, got din instance 0 sample 32" in failure(
        result, "order"
    )
    never_read = "each fill of mem has 4 samples written and never read, the first in cell 28 of mem (at [0, 7],"
    assert failure(result, "hazard").startswith(design.at("mem") + never_read)


def test_an_instance_that_no_check_sees():
    result = aiesim.run(reading(columns(3, 8), runs(8), instances=4))
    assert "no `contiguous` check sees instance 3 of din." in failure(result, "order")
    assert aiesim.run(reading(columns(3, 8), runs(8), instances=4, unused=1)).ok


def test_a_source_that_is_dropped_behind_a_check_that_passes():
    nodes = {"a": plio(), "b": plio(), "mem": buffer(16), "dout": plio()}
    wires = [wire("a", "mem.in[0]", write=tiles([8])), wire("b", "mem.in[1]", write=tiles([8], offset=[8]))]
    result = aiesim.run(graph(nodes, [*wires, wire("mem", "dout", read=tiles([8]))], expect=[runs(8)]))
    assert "8 samples written and never read, the first in cell 8 of mem." in failure(result, "hazard")


def test_transposed():
    assert aiesim.run(reading(columns(4, 8), SAME | {"transposed": [8, 4]})).ok
    message = failure(aiesim.run(reading(columns(4, 8), SAME | {"transposed": [4, 8]})), "order")
    assert "expected din instance 0 sample 8, got din instance 0 sample 4" in message


def test_a_transpose_of_int16_finished_in_the_kernel():
    """The DMA moves pairs, and the kernel parts them."""
    half = {"dtype": "int16"}
    parting = tiles([1, 8], (0, 1, 2), buffer_dimension=[2, 8])

    def design(origins):
        nodes = {"mem": buffer(4, 8, **half), "k": kernel(9, port(16, **half), port(16, origins=origins, **half))}
        scenario = chain({"expect": [runs(8)]}, din=plio(instances=4, **half), **nodes, dout=plio(**half))
        return changed(scenario, to_k={"read": tiles([2, 8], (0, 2, 2))})

    assert aiesim.run(design(parting)).ok
    assert "sample 1 at dout is wrong" in failure(aiesim.run(design("keep")), "order")


@pytest.mark.parametrize("check", [SAME, runs(32)], ids=["same_as", "contiguous"])
def test_padding_fails_unless_it_is_ignored(check):
    padded = tiles([6, 8], offset=[-1, 0])
    assert "got padding" in failure(aiesim.run(reading(padded, check)), "order")
    assert aiesim.run(reading(padded, check | {"ignore_padding": True})).ok


def test_samples_that_arrive_twice_or_not_at_all():
    assert "sample 32 at dout is wrong" in failure(aiesim.run(reading(tiles([4, 8], repetition=2), SAME)), "order")
    outside = reading(tiles([4, 8], offset=[-4, 0]), runs(4) | {"ignore_padding": True})
    assert "no samples arrive at dout." in failure(aiesim.run(outside), "order")
    outside["expect"] = [SAME | {"ignore_padding": True}]
    assert "fewer samples arrive at dout" in failure(aiesim.run(outside), "order")


def test_an_initial_value_in_place_of_a_sample():
    scenario = changed(reading(None, SAME), mem={"initial_value": 0}, to_mem={"write": tiles([4, 7])})
    assert "got a buffer's initial value" in failure(aiesim.run(scenario), "order")


def test_a_graph_with_no_pattern_is_told_that_it_needs_one():
    message = failure(aiesim.run(reading(None, runs(8), instances=4)), "order")
    assert message.splitlines()[1] == "Every port before it is linear: give one of them a `read` or `write` pattern."


def test_a_pattern_that_counts_in_another_type_than_its_stream_has():
    scenario = reading(columns(4, 8), {"at": "dout", "same_as": "din", "transposed": [8, 4]})
    assert aiesim.run(scenario).ok
    message = failure(aiesim.run(changed(scenario, mem={"dtype": "cint32"})), "order")
    assert "The pattern of mem.out[0] counts in cint32, but dout has int32." in message
    assert "counts in" not in failure(aiesim.run(reading(columns(4, 8), SAME)), "order")


TWO = side_by_side(chain(mem=buffer(8)), graph({"x": plio(), "y": plio()}, ["x > y"]))
UNCHECKABLE = {
    "new data": (
        chain({"expect": [SAME]}, k=kernel(9, 8, 4)),
        "the order at dout cannot be checked, because k.out[0] makes new data. It has 4 int32 (",
    ),
    "data said to be new": (chain({"expect": [SAME]}, k=kernel(9, 8, port(8, origins="new"))), "the order at dout"),
    "another graph": (TWO | {"expect": [SAME | {"same_as": "x"}]}, "the samples at dout do not come from x."),
    "no source": (
        graph({"t": buffer(8, initial_value=0), "dout": plio()}, ["t > dout"], expect=[runs(8)]),
        "no source's samples reach dout, so they have no order.",
    ),
    "half samples": (
        chain({"expect": [runs(3)]}, din=plio(dtype="int64")),
        "runs of 3 int32 at dout are not whole samples of one size.",
    ),
    "an endless proof": (
        chain({"expect": [runs(100003)]}, mem=buffer(4096)),
        "this check and the graph's iterations line up only after 100,003",
    ),
}  # fmt: skip


@pytest.mark.parametrize(("scenario", "text"), UNCHECKABLE.values(), ids=UNCHECKABLE)
def test_checks_that_cannot_be_made(scenario, text, tmp_path):
    design = Saved(scenario, tmp_path)
    with pytest.raises(aiesim.InputError) as error:
        design.run()
    assert str(error.value).startswith(design.at("expect[0]") + text)


def test_a_strict_run_fails_on_a_warning():
    result = aiesim.run(chain({"expect": [SAME]}), strict=True)
    assert result.headline.startswith("FAIL: there are warnings, and the run is strict.")


def test_the_verdict_names_what_it_did_not_check():
    assert aiesim.run(chain()).headline == "PASS: the graph runs without deadlock. Not checked: order, rate."
    partly = changed(TWO, x={"sample_rate": "1 MSa/s"}) | {"expect": [SAME]}
    assert aiesim.run(partly).unchecked == ["order of x", "rate of din"]
    assert "kernel time (cycles is 0 by default for k)" in aiesim.run(chain(k=kernel(None, 8))).unchecked


def test_a_pattern_after_the_last_check_is_named():
    scenario = chain({"expect": [{"at": "k", "contiguous": 8}]}, k=kernel(9, 32), mem=buffer(4, 8))
    assert aiesim.run(changed(scenario, to_dout={"read": tiles([4, 8])})).unchecked == ["rate"]
    assert aiesim.run(changed(scenario, to_dout={"read": columns(4, 8)})).unchecked[0] == "order through mem.out[0]"


@pytest.mark.parametrize("check", [{"at": "dout", "same_as": "mem.out[0]"}, {"at": "mem.in[0]", "same_as": "din"}])
def test_a_pattern_just_outside_a_check_is_named(check):
    scenario = chain({"expect": [check]}, a=kernel(9, 32), mem=buffer(4, 8), b=kernel(9, 32))
    scenario = changed(scenario, to_mem={"write": columns(4, 8)}, to_b={"read": columns(4, 8)})
    assert aiesim.run(scenario).unchecked[0] == "order through mem.in[0], mem.out[0]"


def test_a_kernels_own_reordering_is_a_suspect():
    scenario = chain({"expect": [SAME]}, k=kernel(9, 8, port(8, origins=tiles([1], (0, 2, 4), (0, 1, 2)))))
    assert failure(aiesim.run(scenario), "order").splitlines()[1] == "Check the pattern of the `origins` of k.out[0]."


def test_json_has_the_keys_of_the_contract():
    printed = aiesim.run("fft128_4d", set=["interleave.instances=8"]).to_dict()
    assert printed["steady_state"] == "proved"
    assert {check["kind"] for check in printed["checks"]} == {"order", "budget"}
    assert set(printed["checks"][0]) == {"kind", "at", "ok", "message"}
    assert set(printed["ports"]["dout0"]) == {"direction", "samples", "mb_per_s", "average_mb_per_s", "latency_ns"}
    assert "latency_ns" not in printed["ports"]["din0"]
    assert set(printed["instances"]) >= {"count", "required_msps", "slowest_msps", "met", "margin"}
    assert printed["kernels"] == {"fft0": {"calls": 32, "busy": pytest.approx(2444 / 2560)}}
    assert printed["resources"] == {"memory_tiles": 1, "kernels": 1, "plio_in": 1, "plio_out": 1}
