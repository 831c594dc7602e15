import re
import shutil

import numpy as np
import pytest

from aiesim.api.run import run
from aiesim.api.tiling import tiling_order
from aiesim.compile.pipeline import compile_scenario
from aiesim.frontends.adf.importing import import_graph
from aiesim.frontends.adf.starter import starter_overlay
from aiesim.scenario.load import load
from tests.adf.sources import GRAPHS, line_of, uncommented_starter

REAL_TIME = {
    "sources": {"*": {"instances": 8, "sample_rate": "125 MSa/s"}},
    "kernels": {"*": {"cycles": 400, "function": "fft", "points": 256}},
    "expect": [{"at": "lane_1_fft", "contiguous": 256}, {"at": "dout_1", "same_as": "din_1"}],
}
SHORT_FORM = {
    "interleave": {
        "instances": 16,
        "sample_rate": "125 MSa/s",
        "dtype": "cint16",
        "points": 256,
        "plio_width": 64,
        "pl_clock": "500 MHz",
        "theta": 4,
        "batch": 2,
        "kernel_interleave": 4,
        "kernel": {"function": "fft", "cycles_per_instance": 200},
    }
}


@pytest.fixture
def project(tmp_path, monkeypatch, compiled_once):
    """A folder with an awkward name, whose sources were saved on Windows."""
    folder = tmp_path / 'my "aie" $pröject'
    (folder / "src").mkdir(parents=True)
    for name in ("fold.h", "fold.cpp"):
        (folder / "src" / name).write_text("\ufeff" + (GRAPHS / name).read_text(), newline="\r\n")
    monkeypatch.chdir(folder)
    return folder


def test_a_graph_with_host_and_kernel_code_runs_like_the_short_form(project):
    imported = import_graph("src/fold.cpp", defines=["FOLD_POINTS=256"])
    assert list(imported.scenario.kernels) == ["lane_0_fft", "lane_1_fft"]
    assert imported.scenario.kernels["lane_0_fft"].declared_at == "src/" + line_of("fold.h", "create_object")
    tiles = {name: buffer.tile for name, buffer in imported.scenario.buffers.items()}
    assert tiles == {"lane_0_rows": (5, 0), "lane_0_columns": (5, 0), "lane_1_rows": (6, 0), "lane_1_columns": (6, 0)}
    ours, theirs = run(imported.scenario, [REAL_TIME]).to_dict(), run(SHORT_FORM).to_dict()
    assert ours["verdict"] == theirs["verdict"] == "pass"
    assert ours["ports"]["dout_1"]["mb_per_s"] == theirs["ports"]["dout1"]["mb_per_s"] == pytest.approx(4000)
    assert ours["kernels"]["lane_1_fft"]["busy"] == pytest.approx(theirs["kernels"]["fft1"]["busy"])


def test_the_command_writes_a_scenario_and_never_replaces_the_overlay(project, cli):
    (project / "data").mkdir()
    (project / "data" / "in0.txt").write_text("1 2 3 4\n" * 1024)
    arguments = ("import", "src/fold.cpp", "-D", "FOLD_POINTS=256", "-o", "out/fold.yaml")
    first = cli(*arguments)
    assert first.status == 0
    assert "Wrote out/fold.yaml: 2 sources, 4 buffers, 2 kernels, 2 sinks." in first.out
    assert "din_1: generated data, since its data file does not exist" in first.out
    assert "lane_0_fft, lane_1_fft: a call takes 0 cycles" in first.out
    assert "aiesim run out/fold.yaml out/fold.overlay.yaml" in first.out
    assert load("out/fold.yaml", ["out/fold.overlay.yaml"]).sources["din_0"].file == project / "data" / "in0.txt"

    overlay = project / "out" / "fold.overlay.yaml"
    overlay.write_text(edited := re.sub("^# ", "", overlay.read_text(), flags=re.M))
    assert "Kept your overlay" in cli(*arguments).out
    assert overlay.read_text() == edited
    assert load("out/fold.yaml", [overlay]).kernels["lane_1_fft"].cycles == 1000


def test_later_errors_point_at_the_cpp(project):
    import_graph("src/fold.cpp", "fold.yaml", defines=["FOLD_POINTS=256"])
    result = run("fold.yaml", set=["buffers.lane_0_rows.dtype=int16"])
    assert result.verdict == "illegal"
    assert any("src/" + line_of("fold.h", "read_access") in check.message for check in result.checks)


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_top_takes_the_place_of_the_global_graph(compiler, monkeypatch):
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    monkeypatch.setenv("CXX", compiler)
    design = import_graph(GRAPHS / "fold_and_more.h", top="Lane<2, FOLD_POINTS>", defines=["FOLD_POINTS=32"]).scenario
    assert (list(design.sources), list(design.buffers), list(design.sinks)) == (
        ["feed"],
        ["rows", "columns"],
        ["drain"],
    )
    assert design.buffers["rows"].shape == (2, 2, 32)
    assert (design.sources["feed"].dtype, design.sources["feed"].width) == ("cint16", 128)


@pytest.fixture(scope="module")
def habits():
    return import_graph(GRAPHS / "habits.h")


def ports(kernel):
    return [port.model_dump(exclude_defaults=True) for port in kernel.inputs + kernel.outputs]


def test_each_spelling_of_a_tiling_gives_its_order(habits):
    result = run(habits.scenario, inputs={"in": np.arange(1, 1025)}, keep_data=True, iterations=1)
    assert result.verdict == "pass"
    grid = np.arange(1, 33).reshape(4, 8)
    assert list(result.data["swapped"]) == [*grid[:, 4:].flat, *grid[:, :4].flat]
    assert list(result.data["padded"]) == [0, 1, 2, 0, 0, 17, 18, 0] * 2
    assert list(result.data["transposed"]) == list(grid.T.flat)


def test_a_buffer_descriptor_counts_words(habits):
    read = next(each.read for each in habits.scenario.connections if each.from_ == "frame.out[0]")
    assert tiling_order(read, shape=[64, 4]).tolist() == np.arange(256).reshape(4, 64)[[0, 2, 1, 3]].ravel().tolist()


def test_locations_and_fifos(habits):
    design = habits.scenario
    assert (design.buffers["mem"].tile, design.buffers["mem"].address) == ((7, 1), 0x100)
    assert (design.kernels["k_0_0"].tile, design.kernels["k_1_0"].tile) == ((3, 2), (5, 2))
    assert ports(design.kernels["k_1_0"]) == [
        {"dtype": "int32", "size": 32, "tile": (5, 3)},
        {"dtype": "int32", "size": 32, "single_buffer": True},
    ]
    assert design.sources["in"].column == 7
    into = {connection.to: connection for connection in design.connections}
    assert (into["swapped"].fifo_depth, into["padded"].read_channel) == (32, 5)
    assert design.kernels["stages_0"].core == design.kernels["stages_1"].core == "stages_0"


def test_signatures(habits):
    kernels = habits.scenario.kernels
    assert ports(kernels["fir"]) == [
        {"dtype": "cint16", "size": 128, "margin": 8},
        {"dtype": "int32", "kind": "parameter"},
        {"dtype": "int16", "kind": "parameter"},
        {"dtype": "cint16", "size": 64},
    ]
    assert ports(kernels["smooth"])[0] == {"dtype": "float", "size": 32, "margin": 16}
    assert [(port.dtype, port.kind) for port in kernels["head"].outputs] == [("int64", "cascade")]
    assert [port["size"] for port in ports(kernels["fewer"])] == [96, 24]
    assert kernels["stages_1"].inputs[0].size == 48
    assert kernels["painter"].runtime_ratio == 0.25


def test_interfaces(habits):
    sources, sinks, buffers = habits.scenario.sources, habits.scenario.sinks, habits.scenario.buffers
    assert (sources["Samples"].dtype, sources["Samples"].width, sources["Samples"].clock) == ("cint16", 64, 250e6)
    assert (sources["in"].clock, sinks["padded"].format) == (312.5e6, "csv")
    assert (sources["ddr"].interface, sinks["result"].interface, sources["Chain_In"].dtype) == ("gmio", "gmio", "int32")
    assert (buffers["frame"].external, buffers["constants"].initial_value) == (True, -3)


def test_asynchronous_ports_are_given_rates_that_balance(habits):
    _, weights, total = ports(habits.scenario.kernels["weigher"])
    assert (weights["every"], weights["hold"], total["every"], total["at_call"]) == (4, 4, 4, 3)


def assumed_ports(scenario):
    return {
        f"{name}.{side}[{index}]"
        for name, kernel in scenario.kernels.items()
        for side in ("inputs", "outputs")
        for index, port in enumerate(getattr(kernel, side))
        if port.assumed
    }


@pytest.mark.parametrize(
    ("port", "key", "settles"),
    [
        ("smooth.outputs[0]", "size=32", True),
        ("head.outputs[0]", "size=32", True),
        ("weigher.inputs[1]", "every=4", True),
        ("weigher.outputs[0]", "at_call=3", True),
        ("weigher.outputs[0]", "hold=0", True),
        ("weigher.inputs[1]", "size=8", False),  # which does not say when the buffer is used
        ("smooth.outputs[0]", "origins=new", False),
    ],
)
def test_a_rate_is_assumed_until_it_is_given(habits, port, key, settles):
    before, after = assumed_ports(habits.scenario), assumed_ports(load(habits.scenario, set=[f"kernels.{port}.{key}"]))
    assert port in before
    assert after == (before - {port} if settles else before)


def test_the_verdict_names_assumed_rates_until_the_overlay_gives_them(habits):
    assert not any(port.startswith("fir.") for port in assumed_ports(habits.scenario))
    assert "port rates (assumed for head.in[0], head.out[0], " in run(habits.scenario, iterations=1).headline
    starter = starter_overlay(habits.scenario)
    assert re.search(r"outputs:\n#  +0: {every: 4, at_call: 3, hold: 1} .* hold: 0 if", starter)
    given = {"kernels": uncommented_starter(habits.scenario)["kernels"]}
    assert "assumed" not in run(habits.scenario, [given], iterations=1).headline


def test_the_starter_keeps_the_rates_of_an_array_of_unlike_kernels():
    def stream(size):
        return [{"dtype": "int32", "kind": "stream", "size": size, "assumed": True}]

    design = load(
        {
            "kernels": {"k_0": {"outputs": stream(8)}, "k_1": {"inputs": stream(4)}},
            "connections": [{"from": "k_0", "to": "k_1"}],
        }
    )
    given = load(design, [uncommented_starter(design)])
    assert [(each.cycles, ports(each)) for each in given.kernels.values()] == [
        (1000, [{"dtype": "int32", "kind": "stream", "size": size}]) for size in (8, 4)
    ]


@pytest.mark.parametrize(
    "note",
    [
        "weigher.in[1]: asynchronous, and acquired once and kept for 4 calls",
        "smooth.out[0]: a stream, moving 32 samples a call",
        "painter.in[0]: a type that aiesim does not know is taken as uint32",
        "fir.in[1]: the host serves this synchronous parameter without delay",
        "painter, fewer: each has its own core",
        "external memory has the device's default bandwidth",
        "the clock is a quarter of the array's",
    ],
)
def test_what_is_assumed_is_said(habits, note):
    assert any(note in line for line in habits.assumed)


def test_what_is_left_out_is_named_with_its_line(habits):
    expected = {
        "area_group": "location<graph>: aiesim places the graph itself",
        "adf::bank(5": "location<buffer>: the tile is kept, but not the place within it",
        "create(idle)": "sleeper: has no port that carries data",
        "create(history)": "smooth: its stack, heap and tables may be large, and are not counted in its tile's memory",
        "spare = ": "spare: not connected to anything",
        "dimensions(painter": "painter.in[0]: dimensions() has no effect on this kind of port",
    }
    found = {line.rpartition("/")[2] for line in habits.left_out}
    assert found == {f"{line_of('habits.h', text)}: {note}" for text, note in expected.items()}


TABLES = """#include <adf.h>
using namespace adf;
extern int32 small[16], large[4096], open_ended[];
void plain(input_buffer<int32, extents<8>>&, output_buffer<int32, extents<8>>&);
template <int N> void tuned(input_buffer<int32, extents<8>>&, output_buffer<int32, extents<8>>&, const int32 (&)[N]);
struct Filter {
    int32 (&taps)[64];
    void run(input_buffer<int32, extents<8>>&, output_buffer<int32, extents<8>>&);
    static void registerKernelClass() { REGISTER_FUNCTION(Filter::run); REGISTER_PARAMETER(taps); }
};
struct Top : graph {
    kernel with_small, with_large, with_open_ended, few_taps, many_taps, object;
    port<input> in, few, many;
    port<output> out;
    Top() {
        connect(parameter::array(small), with_small = kernel::create(plain));
        connect(parameter::array(large), with_large = kernel::create(plain));
        connect(with_open_ended = kernel::create(plain), parameter::array(open_ended));
        connect<parameter>(few, async((few_taps = kernel::create(tuned<16>)).in[1]));
        connect<parameter>(many, async((many_taps = kernel::create(tuned<1024>)).in[1]));
        object = kernel::create_object<Filter>(std::vector<int32>(64));
        kernel* chain[] = {&with_small, &with_large, &with_open_ended, &few_taps, &many_taps, &object};
        connect(in, with_small.in[0]);
        for (int n = 0; n < 5; ++n) connect(chain[n]->out[0], chain[n + 1]->in[0]);
        connect(object.out[0], out);
    }
};
"""


LOOSE = "runtime<ratio>(few_taps = kernel::create(tuned<16>)) = 0.9;"


def test_tables_that_may_crowd_a_tile_are_named(tmp_path):
    (tmp_path / "graph.h").write_text(TABLES, encoding="utf-8")
    left_out = import_graph(tmp_path / "graph.h").left_out
    named = [line.split(": ")[1] for line in left_out if "tables may be large" in line]
    assert sorted(named) == ["many_taps", "object", "with_large", "with_open_ended"]


def test_what_amds_compiler_would_miss_is_named(tmp_path):
    text = TABLES.replace("connect<parameter>(few, async((few_taps = kernel::create(tuned<16>)).in[1]));", LOOSE)
    (tmp_path / "graph.h").write_text(text, encoding="utf-8")
    imported = import_graph(tmp_path / "graph.h")
    assert [line.split(": ")[1] for line in imported.left_out if "nothing is connected" in line] == ["few_taps.in[1]"]
    assert "a parameter that is not connected" in imported.scenario.left_out
    [unrated] = [line for line in imported.assumed if "no runtime<ratio>" in line]
    assert "many_taps" in unrated and "few_taps" not in unrated


def test_what_is_left_out_and_could_matter_reaches_the_verdict(habits):
    doubts = set(habits.scenario.left_out)
    assert doubts >= {"location<graph>", "large stacks, heaps and tables", "the host's time for synchronous parameters"}
    assert "spare" not in doubts
    for settings, named in (([], True), (["left_out=[]"], False)):
        caveats = compile_scenario(load(habits.scenario, set=settings)).caveats
        assert any("The import left out" in each for each in caveats) == named
