"""A scenario whose C++ has changed since its import."""

import shutil
from pathlib import Path

import pytest

from aiesim.api.export import export_graph
from aiesim.api.run import run
from aiesim.errors import InputError
from aiesim.frontends.adf.importing import import_graph
from aiesim.scenario.load import load

GRAPH = """\
#include <adf.h>
#include "sizes.h"
void work(input_buffer<int32>&, output_buffer<int32>&);
struct Top : adf::graph {
    adf::input_port in;
    adf::output_port out;
    adf::kernel k = adf::kernel::create(work);
    Top() {
        adf::dimensions(k.in[0]) = adf::dimensions(k.out[0]) = {SIZE};
        adf::connect(in, k.in[0]);
        adf::connect(k.out[0], out);
    }
} top;
#include "host_only.h"
"""


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("imported")
    (folder / "$include").mkdir()
    (folder / "$include" / "sizes.h").write_text("#define SIZE 64\n")
    (folder / "graph.h").write_text(GRAPH)
    import_graph(folder / "graph.h", folder / "build" / "design.yaml", includes=[folder / "$include"])
    return folder


@pytest.fixture(autouse=True)
def moved_project(imported, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(imported, tmp_path / "project"))


def test_the_sources_are_the_users_files_that_were_read():
    sources = [each.file for each in load("build/design.yaml").imported_from]
    assert sources == [Path("graph.h").resolve(), Path("$include/sizes.h").resolve()]


@pytest.mark.parametrize(
    "command", [["run"], ["machine"], ["margins"], ["testbench", "-o", "bench"], ["sweep", "--vary", "iterations=1,2"]]
)
def test_a_changed_header_is_refused_by_every_command(cli, command):
    Path("$include/sizes.h").write_text("#define SIZE 65536\n")
    done = cli(command[0], "build/design.yaml", *command[1:])
    line = next(n for n, text in enumerate(Path("build/design.yaml").read_text().splitlines(), 1) if "sizes.h" in text)
    assert (done.status, done.out) == (2, "")
    assert f"design.yaml:{line}: sizes.h has changed since this scenario was imported.\nRun aiesim import" in done.err


def test_both_ways_out_of_the_refusal_work():
    Path("$include/sizes.h").write_text("#define SIZE 128\n")
    Path("graph.h").write_text(GRAPH + "// edited")
    with pytest.raises(InputError, match=r"graph\.h, sizes\.h have changed"):
        run("build/design.yaml")
    assert run("build/design.yaml", set=["imported_from=null"]).scenario.kernels["k"].inputs[0].size == 64
    import_graph("graph.h", "build/design.yaml", includes=["$include"])
    assert run("build/design.yaml").scenario.kernels["k"].inputs[0].size == 128


def test_line_endings_are_no_change():
    for path in map(Path, ("graph.h", "$include/sizes.h", "build/design.yaml")):
        path.write_text(path.read_text(), newline="\r\n")
    result = run("build/design.yaml")
    assert result.ok
    assert "import" not in result.headline


def test_a_scenario_without_its_sources_runs_and_says_so():
    result = run(shutil.move("build/design.yaml", "design.yaml"))
    assert result.ok
    assert "The graph may have changed since its import: graph.h, sizes.h cannot be found." in result.headline


def test_an_export_does_not_hand_its_sources_on():
    assert "imported_from" not in export_graph("build/design.yaml", "exported.h").overlay.read_text()
