"""Overlays, --set, Python values, and the places that messages point at."""

import pickle
from pathlib import Path

import numpy as np
import pytest

from aiesim.access.spellings import Strided, Tiling
from aiesim.errors import InputError
from aiesim.formats.yaml.parse import parse_yaml
from aiesim.scenario.load import build, load, read_documents
from aiesim.scenario.model import Scenario
from tests.scenario.designs import PLAIN, edited, loaded, refusal, saved

READ = "{tiling_dimension: [1, 2], tile_traversal: [{dimension: 0, stride: 1, wrap: 4}]}"
SIZES = "{sizes: [8], strides: [1]}"


@pytest.mark.parametrize(
    ("old", "new", "overlay", "setting"),
    [
        ("cycles: 10", "cycles: 20", "kernels: {k: {cycles: 20}}", "kernels.k.cycles=20"),
        ("cycles: 10", "cycles: 20", "kernels: {'*': {cycles: 20}}", "kernels.k*={cycles: 20}"),
        (", clock: 500 MHz", "", "sources: {din: {clock: null, sample_rate: null}}", "sources.din.clock=null"),
        ("size: 8}", "size: 8, every: 6}", "kernels: {k: {inputs: {0: {every: 6}}}}", "kernels.k.inputs[0].every=6"),
        ("size: 8}", "size: 4}", "kernels: {k: {inputs: [{dtype: cint16, size: 4}]}}", "kernels.k.inputs.*.size=4"),
        ("[4, 2]", "[4, 3]", "buffers: {mem: {shape: [4, 3]}}", "buffers.mem.shape.1=3"),
        (
            "to: k",
            "to: k\n    fifo_depth: 5",
            "connections: [{name: columns, fifo_depth: 5}]",
            "connections.col*.fifo_depth=5",
        ),
        (
            "to: mem}",
            "to: mem, fifo_depth: 5}",
            "connections: [{from: din, to: mem, fifo_depth: 5}]",
            "connections.0.fifo_depth=5",
        ),
        (
            "wrap: 4",
            "wrap: 2",
            "connections: {columns: {read: {tile_traversal: {0: {wrap: 2}}}}}",
            "connections.columns.read[0].tile_traversal[0].wrap=2",
        ),
        (READ, SIZES, f"connections: [{{name: columns, read: {SIZES}}}]", f"connections[1].read={SIZES}"),
        (
            READ,
            "{tiling_dimension: [8]}",
            "connections: {1: {read: [{tiling_dimension: [8]}]}}",
            "connections.1.read={tiling_dimension: [8], tile_traversal: null}",
        ),
        ("expect:\n  - {at: dout, same_as: din}", "", "expect: {0: null}\ntiming: {lock_cycles: null}", "expect=[]"),
    ],
)
def test_an_overlay_and_a_setting_equal_an_edit(old, new, overlay, setting):
    assert loaded(PLAIN, overlay) == loaded(set=[setting]) == loaded(edited(old, new)) != loaded()
    assert load(loaded(), set=[setting]) == loaded(edited(old, new))


def test_overlays_add_nodes_connections_and_expectations():
    overlay = "sinks: {tap: {dtype: cint16}}\nconnections: [{from: k, to: tap}]\nexpect: [{at: tap, contiguous: 2}]"
    scenario = loaded(PLAIN, overlay)
    assert [each.to for each in scenario.connections] == ["mem", "k", "dout", "tap"]
    assert [each.at for each in scenario.expect] == ["dout", "tap"]
    assert loaded(PLAIN, overlay, "sinks: {tap: null}\nconnections: {3: null}\nexpect: {1: null}") == loaded()


def test_a_bare_name_and_port_0_match():
    scenario = loaded(PLAIN, "connections: [{from: mem, to: 'k.in[0]', fifo_depth: 3}]")
    assert [each.fifo_depth for each in scenario.connections] == [0, 3, 0]


def test_a_bare_name_does_not_take_the_place_of_a_numbered_port():
    text = edited("to: k\n", "to: k.in[1]\n", edited("inputs: [", "inputs: [{dtype: int32, kind: parameter}, "))
    assert "two connections lead into k.in[1]" in refusal(text, "connections: [{from: mem, to: k}]")


def test_later_layers_win():
    layers = ("iterations: 2\ndescription: a", "iterations: 3\ndescription: b")
    scenario = loaded(PLAIN, *layers, set=["iterations=4", "iterations=5"])
    assert (scenario.iterations, scenario.description) == (5, "b")


def test_a_change_does_not_leak_through_an_alias():
    text = edited(
        "inputs: [{dtype: cint16, size: 8}]\n    outputs: [{dtype: cint16, size: 8}]",
        "inputs: &p [{dtype: cint16, size: 8}]\n    outputs: *p",
    )
    kernel = loaded(text, set=["kernels.k.inputs.0.size=4"]).kernels["k"]
    assert (kernel.inputs[0].size, kernel.outputs[0].size) == (4, 8)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("kernels.kk.cycles=2", "--set kernels.kk.cycles=2: kernels has no 'kk' to change.\nDid you mean 'k'?"),
        ("kernels.mem.cycles=2", "It is in buffers."),
        ("sinks.dot=null", "sinks has no 'dot' to delete.\nDid you mean 'dout'?"),
        ("kernels.fft*.cycles=2", "'fft*' matches nothing in kernels."),
        ("kernels.k.cylces=2", "unknown key 'cylces' in kernels.k.\nDid you mean 'cycles'?"),
        ("kernels.k.cylces=null", "Did you mean 'cycles'?"),
        ("kernels.k.inputs.1.size=2", "kernels.k.inputs has no item 1.\nGive a position from 0 to 0"),
        ("connections.colums.fifo_depth=2", "connections has no item 'colums'.\nDid you mean 'columns'?"),
        ("connections.0.write.offset=[1]", "needs the key 'tiling_dimension'"),
        ("kernel.k.cycles=2", "Did you mean 'kernels'?"),
        ("iterations", "there is no value.\nWrite key=value"),
        ("kernels..k=2", "'kernels..k' is not a path."),
        ("iterations=[1", "--set iterations=[1: this is not valid YAML"),
        ("repeat.0.for.i=2", "cannot change a repeat block"),
        ("interleave.theta=2", "interleave needs the key 'instances'"),
    ],
)
def test_bad_settings(setting, message):
    assert message in refusal(set=[setting])


def test_an_overlay_in_the_place_of_its_scenario():
    message = refusal('kernels: {"k_*": {cycles: 9}}')
    assert message.endswith("matches nothing in kernels.\nIf this file is an overlay, give it after its scenario.")


def test_cpp_in_the_place_of_a_scenario(cli):
    outcome = cli("run", saved("Top graph;", "graph.cpp"))
    assert outcome.status == 2
    assert "C++, where a YAML file belongs.\nMake a scenario of it first: aiesim import graph.cpp -o" in outcome.err


def test_an_overlay_names_a_connection_that_is_not_there():
    message = refusal(PLAIN, "\nconnections: [{name: colums, fifo_depth: 2}]")
    assert message.startswith("o1.yaml:2: connections has no 'colums' to change.\nDid you mean 'columns'?")


def test_files_are_relative_to_the_file_that_names_them(tmp_path):
    base = saved(edited("width: 64", "file: data/in.txt"), "a/d.yaml")
    overlay = saved("expect: [{at: dout, file: ../gold.txt}]", "b/o.yaml")
    scenario = load(base, [overlay], ["buffers.mem={external: true, file: here.txt}"])
    files = scenario.sources["din"].file, scenario.expect[1].file, scenario.buffers["mem"].file
    assert files == (tmp_path / "a/data/in.txt", tmp_path / "gold.txt", tmp_path / "here.txt")


def test_scenarios_are_found_by_path_or_bundled_name():
    assert load("fft128_4d") == load("configs/fft128_4d.yaml") == load(Path("configs/fft128_4d"))
    saved(PLAIN, "fft128_4d")
    assert load("fft128_4d") == loaded()


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("fft128_4", "Did you mean 'fft128_4d'?"),
        ("d", "Did you mean 'd.yaml'?"),
        ("x.yaml", "Check the path."),
        (".", "is a folder"),
    ],
)
def test_a_scenario_that_is_not_there(name, message):
    saved(PLAIN)
    with pytest.raises(InputError) as caught:
        load(name)
    assert message in str(caught.value)


def test_python_values():
    pattern = Strided(sizes=(8,), strides=(1,))
    overlay = {"kernels": {"k": {"function": np.conj}}, "buffers": {"mem": {"initial_value": np.arange(16)}}}
    scenario = load(parse_yaml(PLAIN, ""), [overlay], {"connections.1.read": pattern, "iterations": np.int64(3)})
    assert scenario.kernels["k"].function is np.conj
    assert (scenario.buffers["mem"].initial_value, scenario.iterations) == (tuple(range(16)), 3)
    assert scenario.connections[1].read == (pattern,)
    assert '"function":"python:conjugate"' in scenario.model_dump_json()
    assert load(scenario, set={"connections.1.read": Tiling(tiling_dimension=(8,))}).kernels["k"].function is np.conj


def test_a_dumped_model_loads_again():
    scenario = loaded()
    assert load(scenario.model_dump(mode="json", by_alias=True)) == load(scenario.model_dump()) == scenario


def test_a_mapping_that_holds_itself():
    loop = {}
    loop["sources"] = loop
    with pytest.raises(InputError, match="holds itself"):
        load(loop)


def test_places_follow_each_value_and_survive_pickling_and_reloading():
    first = loaded(PLAIN, "\nkernels: {k: {inputs: {0: {size: 4}}}}", set=["sinks.dout.width=64"])
    places = {
        ("kernels", "k"): "d.yaml:6",
        ("kernels", "k", "cycles"): "d.yaml:7",
        ("kernels", "k", "tile"): "d.yaml:6",
        ("kernels", "k", "inputs", 0, "dtype"): "d.yaml:8",
        ("kernels", "k", "inputs", 0, "size"): "o1.yaml:2",
        ("connections", 1, "read", 0, "tiling_dimension"): "d.yaml:17",
        ("sinks", "dout", "width"): "--set sinks.dout.width=64",
    }
    for scenario in (first, pickle.loads(pickle.dumps(first)), load(first, set=["description=x"])):
        assert {path: scenario.where(*path) for path in places} == places


def test_declared_at_comes_first_unless_the_value_was_changed():
    scenario = loaded(edited("cycles: 10", "cycles: 10\n    declared_at: graph.h:40"), "kernels: {k: {core: c}}")
    assert scenario.where("kernels", "k") == scenario.where("kernels", "k", "cycles") == "graph.h:40"
    assert scenario.where("kernels", "k", "core") == "o1.yaml:1"
    assert Scenario.model_validate(scenario.model_dump()).where("kernels", "k", "core") == "graph.h:40"


def test_documents_are_read_once_and_built_many_times():
    documents = pickle.loads(pickle.dumps(read_documents(saved(PLAIN))))
    Path("d.yaml").unlink()
    assert [build(documents, {"kernels.k.cycles": each}).kernels["k"].cycles for each in (1, 2)] == [1, 2]
    assert build(documents) == loaded()
