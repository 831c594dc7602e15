import re
from itertools import pairwise

import numpy as np
import pytest

from aiesim.api.export import export_graph
from aiesim.api.run import run
from aiesim.errors import InputError
from aiesim.formats.plio.packets import read_packets
from aiesim.frontends.adf.importing import import_graph
from aiesim.scenario.bundled import bundled
from aiesim.scenario.load import load
from tests.adf.sources import import_together, through
from tests.packets.designs import fan

HOSTILE = 'x"); std::abort(); //\n#error text ??/\n*/ \\'
BUNDLED = [name for name in bundled() if not name.startswith("requirements/")]  # those are for the planner
INT32 = {"dtype": "int32"}


def assert_same_run(first, second, renamed=lambda name: name):
    results = [run(design, keep_data=True) for design in (first, second)]
    ours, theirs = (result.to_dict() for result in results)
    for key in ("verdict", "resources", "instances", "steady_state"):
        assert ours[key] == theirs[key], key
    for key in ("ports", "kernels"):
        assert {renamed(name): figures for name, figures in ours[key].items()} == theirs[key], key
    assert sorted((c["kind"], c["ok"]) for c in ours["checks"]) == sorted(
        (c["kind"], c["ok"]) for c in theirs["checks"]
    )
    for name, values in results[0].data.items():
        np.testing.assert_array_equal(values, results[1].data[renamed(name)])


@pytest.fixture(scope="module")
def all_bundled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exported")
    exported = [export_graph(name, folder / f"g{number}.h") for number, name in enumerate(BUNDLED)]
    return dict(zip(BUNDLED, import_together(folder, exported), strict=True))


@pytest.mark.parametrize("name", BUNDLED)
def test_a_bundled_scenario_survives_export_and_import(all_bundled, name):
    assert_same_run(name, all_bundled[name]())


def test_awkward_names_and_text_survive_and_stay_text(tmp_path, cli):
    data = tmp_path / HOSTILE.replace("/", "|")
    data.write_text("a\n" * 4096)
    stream, parameter = INT32 | {"kind": "stream", "size": 24}, INT32 | {"kind": "parameter"}
    design = load(
        {
            "description": HOSTILE,
            "sources": {"EOF": INT32 | {"file": data, "hex": True, "clock": "333.25 MHz"}},
            "buffers": {
                "int32": INT32 | {"shape": [4, 6], "banks": "linear"},
                "table": {"dtype": "cfloat", "shape": [2], "initial_value": [0.5, -1, 2, 3]},
                "zeros": {"dtype": "bfloat16", "shape": [8], "initial_value": 1.5},
            },
            "kernels": {
                "run": {
                    "cycles": 50,
                    "core": "both",
                    "inputs": [parameter, INT32 | {"size": 24}, {"dtype": "cfloat", "size": 2, "every": 3, "hold": 2}],
                    "outputs": [parameter, INT32 | {"size": 24, "origins": {"sizes": [2, 12], "strides": [1, 2]}}],
                },
                "last": {
                    "cycles": 9,
                    "core": "both",
                    "inputs": [INT32 | {"size": 24, "margin": 4}],
                    "outputs": [stream],
                },
            },
            "sinks": {"NULL": {"dtype": "cint16", "interface": "gmio"}, "ones": {"dtype": "bfloat16"}},
            "connections": [
                {"from": "EOF", "to": "int32", "fifo_depth": 8, "name": "first"},
                {"from": "int32", "to": "run.in[1]", "read": {"sizes": [4, 6], "strides": [1, 4]}},
                {"from": "table", "to": "run.in[2]"},
                {"from": "run.out[1]", "to": "last"},
                {"from": "last", "to": "NULL"},
                {"from": "zeros", "to": "ones"},
            ],
            "expect": [{"at": "last", "same_as": "run.out[1]"}],
        }
    )
    exported = export_graph(design, tmp_path / "graph.h")
    assert "run is called n_run_ in C++." in exported.warnings
    imported = import_graph(tmp_path / "graph.h", tmp_path / "graph.yaml")
    assert not imported.overlay_is_new
    again = load(tmp_path / "graph.yaml", [imported.overlay])
    assert (again.description, again.sources["n_EOF_"].file) == (HOSTILE, data)
    assert run(design).verdict == "pass"
    assert_same_run(design, again, lambda name: re.sub("^(EOF|NULL|run)$", r"n_\1_", name))


def test_a_core_pinned_by_one_kernel_and_what_is_known_of_rates_survive(tmp_path):
    block, stream = INT32 | {"size": 16}, INT32 | {"size": 16, "kind": "stream"}
    guessed = {"assumed": True}
    design = load(
        {
            "sources": {"din": INT32},
            "kernels": {
                "a": {"cycles": 300, "core": "both", "inputs": [stream | guessed], "outputs": [block | guessed]},
                "b": {
                    "cycles": 200,
                    "core": "both",
                    "tile": [4, 1],
                    "inputs": [block],
                    "outputs": [block | {"hold": 0}],
                },
                "c": {"cycles": 10, "inputs": [block], "outputs": [stream]},
            },
            "sinks": {"dout": INT32},
            "connections": [{"from": start, "to": end} for start, end in pairwise(["din", "a", "b", "c", "dout"])],
        }
    )
    exported = export_graph(design, tmp_path / "graph.h")
    assert (tmp_path / "graph.h").read_text().count("output_async_buffer") == 2
    again = load(import_graph(tmp_path / "graph.h").scenario, [exported.overlay])
    assert [each.runtime_ratio for each in again.kernels.values()] == [0.45, 0.45, 0.9]
    assert again.kernels["a"].tile == again.kernels["b"].tile == (4, 1)
    assert "port rates (assumed for a.in[0], a.out[0])" in run(again).unchecked
    assert_same_run(design, again)


def test_the_command_writes_the_placement_and_keeps_an_overlay(tmp_path, cli):
    header, overlay = tmp_path / "fft.h", tmp_path / "fft.overlay.yaml"
    overlay.write_text("mine")
    outcome = cli("export", "fft128_4d", "-o", header)
    assert outcome.status == 0
    assert "with the class fft_graph" in outcome.out
    assert "was kept, and differs" in outcome.out
    assert overlay.read_text() == "mine"
    text = header.read_text()
    pins = [text.count(f"location<adf::{kind}>") for kind in ("buffer", "dma", "kernel", "PLIO")]
    scenario = load("fft128_4d")
    kernels, plios = len(scenario.kernels), len(scenario.sources) + len(scenario.sinks)
    assert (text.count("void "), pins) == (1, [len(scenario.buffers) + 2 * kernels, 64, kernels, plios])


def test_the_program_and_its_data_files_stand_without_the_overlay(tmp_path):
    design = fan(size=5)
    design["sources"]["plain"], design["sinks"]["ddr"] = {"dtype": "cint16", "width": 64}, INT32 | {"interface": "gmio"}
    design["buffers"] = {"mem": {"dtype": "cint16", "shape": [3]}}
    design["connections"] += [{"from": "plain", "to": "mem"}, {"from": "mem", "to": "ddr"}]
    for connection in design["connections"][:3]:
        connection["packet_id"] += 10
    exported = export_graph(design | {"iterations": 3}, tmp_path / "graph.h")
    main = (tmp_path / "graph.cpp").read_text()
    assert "top.ddr.aie2gm_nb(adf::GMIO::malloc(36), 36);\n    top.run(3);" in main
    imported = import_graph(tmp_path / "graph.cpp").scenario
    assert {*imported.data_files, tmp_path / "graph.cpp"} == set(exported.files)
    assert read_packets(imported.sources["din"].file, 128).ids == [0, 1, 2] * 3
    ours, theirs = run(design, keep_data=True, iterations=3), run(imported, keep_data=True)
    for name in ("din", "plain", "dout"):
        np.testing.assert_array_equal(theirs.data[name], ours.data[name])


def test_a_program_of_the_users_own_is_kept(tmp_path):
    (tmp_path / "graph.cpp").write_text("mine")
    exported = export_graph(fan(), tmp_path / "graph.h")
    assert (tmp_path / "graph.cpp").read_text() == "mine"
    assert exported.warnings[0].startswith(f"Not written: {tmp_path / 'graph.cpp'} exists")
    assert export_graph(fan(), tmp_path / "graph.h", force=True).files[0].read_text() != "mine"


def test_an_expectation_may_name_an_external_buffer(tmp_path):
    design = {
        "buffers": {"ddr": INT32 | {"shape": [8], "external": True}},
        "sinks": {"dout": INT32},
        "connections": [{"from": "ddr", "to": "dout"}],
        "expect": [{"at": "dout", "same_as": "ddr"}],
    }
    assert "same_as: ddr" in export_graph(design, tmp_path / "graph.h").overlay.read_text()


def test_a_design_that_does_not_fit_is_exported_with_a_warning(tmp_path):
    exported = export_graph(through(INT32 | {"shape": [1 << 20]}), tmp_path / "graph.h")
    assert exported.warnings[0].startswith("The hardware cannot run this design")
    assert "location" not in (tmp_path / "graph.h").read_text()


@pytest.mark.parametrize(
    ("design", "output", "words"),
    [
        (
            through(INT32 | {"shape": [8]}, read={"offset": 7, "sizes": [8], "strides": [-1]}),
            "g.h",
            "ADF has no tiling",
        ),
        (through({"dtype": "float16", "shape": [8], "initial_value": 1}), "g.h", "float16 initial_value of mem"),
        ("fft128_4d", 'a"b.h', "cannot #include a file called"),
        ("fft128_4d", "design.yaml", "will not write to"),
    ],
)
def test_what_cannot_be_exported_writes_nothing(tmp_path, design, output, words):
    with pytest.raises(InputError, match=words):
        export_graph(design, tmp_path / output)
    assert not list(tmp_path.iterdir())
