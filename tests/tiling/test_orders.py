"""`rearrange` and `order`, as users write them."""

import json
import tracemalloc

import pytest

import aiesim
from aiesim.scenario.dump import to_yaml

TRANSPOSE = {"rearrange": "(n i) -> (i n)", "axes": {"i": 4, "n": 2}}


@pytest.mark.parametrize(
    ("pattern", "shape", "order"),
    [
        (TRANSPOSE, None, [0, 4, 1, 5, 2, 6, 3, 7]),
        ({"write": TRANSPOSE}, None, [0, 2, 4, 6, 1, 3, 5, 7]),
        ({"rearrange": "(n i) -> (i n)", "axes": {"i": 4}}, [2, 4], [0, 4, 1, 5, 2, 6, 3, 7]),
        ({"rearrange": "r c -> c r"}, [3, 2], [0, 3, 1, 4, 2, 5]),
        ({"rearrange": "... r c -> ... c r"}, [2, 2, 1, 2], [0, 2, 1, 3, 4, 6, 5, 7]),
        ({"rearrange": "(b n) -> b 2 n", "axes": {"n": 2}}, [4], [0, 1, 0, 1, 2, 3, 2, 3]),
        ({"rearrange": "in\ttensor ->\n tensor () in", "axes": {"in": 2, "tensor": 2}}, None, [0, 2, 1, 3]),
        ([{"order": [3, -1]}, {"rearrange": "n -> n"}], [4], [3, -1, 0, 1, 2, 3]),
    ],
)
def test_the_order(pattern, shape, order):
    assert aiesim.tiling_order(pattern, shape).tolist() == order
    assert aiesim.explain_tiling(pattern, shape=shape).order.tolist() == order


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("rearrange: a b", "t.yaml:1: rearrange needs one arrow"),
        ("rearrange: a, b -> b a", "not understood: Unknown character ','"),
        ("rearrange: (a 2) -> a", "has a number before the arrow"),
        ("rearrange: a b -> a", "the axis b only before the arrow"),
        ("rearrange: a -> a b", "so it is a repeat, and its size is not given"),
        ("write: {rearrange: a -> a 2}", "a write stores each element once"),
        ("rearrange: row col -> col row\naxes: {rows: 2}", "Did you mean 'row'?"),
        ("rearrange: a b -> b a\naxes: {a: 2}", "does not give the size of b"),
        ("rearrange: (a b) -> b a\nshape: [8]", "does not give the size of a and b"),
        ("rearrange: a b -> b a\naxes: {a: 3}\nshape: [8]", "3 (a) = 3 elements, which does not divide the 8"),
        ("rearrange: a b -> b a\naxes: {a: 2, b: 2}\nshape: [8]", "2 (a) x 2 (b) = 4 elements, which is not the 8"),
        ("rearrange: a -> a" + " 2" * 16, "has 17 axes, and the limit is 16"),
        ("rearrange: a -> a\naxes: {a: 0}", "t.yaml:2: axes.a must be at least 1"),
        ("rearrange: a b -> b a\naxes: {a: 1000000, b: 1000000}", "more than the limit of 4,294,967,296"),
        ("axes: {a: 2}", "needs the key 'rearrange'"),
        ("order: 3", "order: this is not a list of whole numbers"),
        ("order: []", "order: the list is empty"),
        ("order: [0, 1.5]", "item 1 is not a whole number"),
        ("order: [0, true]", "item 1 is not a whole number"),
        ("order: [0, -2]", "-2 is not an index"),
        ("order: [0]\noffset: [1]", "t.yaml:2: 'offset' belongs to another spelling"),
    ],
)
def test_input_that_is_not_understood(cli, tmp_path, text, message):
    (tmp_path / "t.yaml").write_text(text)
    outcome = cli("tiling", tmp_path / "t.yaml")
    assert outcome.status == 2 and message in outcome.err


def test_each_printed_spelling_reads_back_with_the_same_order(cli, tmp_path):
    wanted = tmp_path / "wanted.yaml"
    wanted.write_text('{rearrange: "(n i) -> (i n)", axes: {i: 8, n: 1024}}')  # 1024 overflows a wrap field
    _, yaml, cpp, mlir_aie, *_ = (part.partition("\n")[2] for part in cli("tiling", wanted).out.split("\n\n"))
    for text in yaml, cpp, *mlir_aie.splitlines():
        comparison = aiesim.compare_tilings(wanted, text + "\n")
        assert comparison.equal and comparison.second.legal


def test_json_of_an_order_that_no_dma_can_give(cli, tmp_path):
    (tmp_path / "t.yaml").write_text(json.dumps(TRANSPOSE))
    outcome = cli("tiling", tmp_path / "t.yaml", "--dtype", "int16", "--json")
    result = json.loads(outcome.out)
    assert (outcome.status, result["cpp"], result["order"]) == (1, None, [0, 4, 1, 5, 2, 6, 3, 7])
    assert aiesim.tiling_order(result["nearest"]["tilings"]).tolist() == [0, 1, 4, 5, 2, 3, 6, 7]
    assert aiesim.tiling_order(result["nearest"]["kernel"]).tolist() == [0, 2, 1, 3]


def test_a_very_large_buffer_gets_its_tiling_without_an_array_of_its_size(cli, tmp_path):
    (tmp_path / "t.yaml").write_text("{rearrange: r c -> c r, shape: [8192, 8192], tile: shim}")
    cli("tiling", tmp_path / "t.yaml", "--shape", "4,4")  # loads the libraries
    tracemalloc.start()
    outcome = cli("tiling", tmp_path / "t.yaml")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert outcome.status == 0 and peak < 4 << 20
    assert ".tiling_dimension = {1, 8192}" in outcome.out and "Elements: 67,108,864." in outcome.out
    ((bd,),) = aiesim.explain_tiling(tmp_path / "t.yaml").lowered.transfer.chains
    assert (bd.length, bd.steps, bd.wraps) == (1 << 26, (8192, 1 << 20, 1), (128, 64, 0))


@pytest.fixture
def design(tmp_path):
    (tmp_path / "s.yaml").write_text("""
sources: {din: {dtype: int32}}
buffers: {mem: {dtype: int32, shape: [8]}}
sinks: {dout: {dtype: int32}}
connections:
  - {from: din, to: mem, write: {rearrange: "(r c) -> (c r)", axes: {r: 2}}}
  - {from: mem, to: dout, read: {order: [0, 1, 2, 3, 4, 5, 6, 7]}}
expect: [{at: dout, same_as: din, transposed: [2, 4]}]
""")
    return tmp_path / "s.yaml"


def test_a_scenario_runs_them_and_survives_expansion(design, tmp_path):
    assert aiesim.run(design).ok
    (tmp_path / "again.yaml").write_text(to_yaml(aiesim.load(design)))
    assert aiesim.load(tmp_path / "again.yaml").connections == aiesim.load(design).connections


def test_an_overlay_changes_one_axis_or_replaces_the_pattern(cli, design):
    assert cli("run", design, "--set", "connections.0.write.axes.r=4").status == 1
    assert cli("run", design, "--set", "connections.0.write={rearrange: a b -> b a, axes: {a: 2}}").status == 0
    assert cli("run", design, "--set", "connections.0.write={order: [0, 2, 4, 6, 1, 3, 5, 7]}").status == 0
