"""No command replaces one of its inputs, nor a file that aiesim did not write unless it is forced to."""

import json
import os
import shutil
from pathlib import Path

import pytest

import aiesim
from aiesim.formats.checksums import LISTING
from aiesim.scenario.bundled import find_bundled

DESIGN = {
    "sources": {"rx": {"dtype": "int32", "file": "data/rx.txt"}},
    "buffers": {"mem": {"dtype": "int32", "shape": [4]}},
    "sinks": {"tx": {"dtype": "int32"}},
    "connections": [{"from": "rx", "to": "mem"}, {"from": "mem", "to": "tx"}],
    "expect": [{"at": "tx", "file": "data/tx.txt"}],
}
GRAPH = """#include <adf.h>
#include "sizes.inc"
struct Top : adf::graph {
    adf::input_plio rx = adf::input_plio::create("rx", adf::plio_32_bits, "data/rx.txt");
    adf::output_plio tx = adf::output_plio::create("tx", adf::plio_32_bits, "tx.txt");
    adf::shared_buffer<int32> mem = adf::shared_buffer<int32>::create({SIZE}, 1, 1);
    Top() { adf::connect(rx.out[0], mem.in[0]); adf::connect(mem.out[0], tx.in[0]); }
};
"""
SCENARIO = ["designs/a.yaml", "designs/a.overlay.yaml"]
READ = [*SCENARIO, "designs/data/rx.txt", "designs/data/tx.txt"]
SMALL = ["--set", "interleave.instances=4"]
# Each command, the file that it writes, and the files that it reads.
WRITERS = {
    "sinks": (["run", *SCENARIO, "--out", "out"], "out/tx.txt", READ),
    "html": (["run", *SCENARIO, "--html", "out/r.html"], "out/r.html", READ),
    "trace": (["run", *SCENARIO, "--trace", "out/t.json"], "out/t.json", READ),
    "vcd": (["run", *SCENARIO, "--vcd", "out/t.vcd"], "out/t.vcd", READ),
    "expand": (["expand", *SCENARIO, "-o", "out/e.yaml"], "out/e.yaml", READ),
    "export": (["export", *SCENARIO, "-o", "out/g.h"], "out/g.h", READ),
    "rows": (["sweep", *SCENARIO, "--vary", "iterations=1", "-o", "out/s.csv"], "out/s.csv", READ),
    "plot": (["sweep", *SCENARIO, "--vary", "iterations=1", "--plot", "out/s.html"], "out/s.html", READ),
    "junit": (["regress", "designs", "--junit", "out/j.xml"], "out/j.xml", [*READ, "designs/a.baseline.json"]),
    "plan": (["plan", "need.yaml", *SMALL, "-o", "out/p.yaml"], "out/p.yaml", ["need.yaml"]),
    "picture": (["tiling", "walk.yaml", "--picture", "out/w.svg"], "out/w.svg", ["walk.yaml"]),
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    os.makedirs("designs/data")
    os.mkdir("out")
    files = {
        "designs/a.yaml": json.dumps(DESIGN),
        "designs/a.overlay.yaml": "description: mine\n",
        "designs/data/rx.txt": "1\n2\n3\n4\n",
        "designs/data/tx.txt": "1\n2\n3\n4\n",
        "need.yaml": find_bundled("requirements/fft128").read_text(encoding="utf-8"),
        "walk.yaml": "buffer_dimension: [4]\ntiling_dimension: [4]\n",
    }
    for name, text in files.items():
        Path(name).write_text(text, encoding="utf-8")


def snapshot():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def refused(cli, command, words):
    before = snapshot()
    outcome = cli(*command)
    assert (outcome.status, outcome.out) == (2, "") and words in outcome.err, outcome.err
    assert snapshot() == before


@pytest.mark.parametrize("name", WRITERS)
def test_a_file_is_replaced_only_while_it_is_ours(name, cli):
    command, output, _ = WRITERS[name]
    path = Path(output)
    path.write_text("mine\n")
    refused(cli, command, f"{output} exists, and aiesim did not write it")
    assert cli(*command, "--force").status < 2 and path.read_text(encoding="utf-8") != "mine\n"
    assert cli(*command).status < 2
    path.write_bytes(b" " + path.read_bytes())
    refused(cli, command, "or it was changed since")


@pytest.mark.parametrize("link", [os.symlink, os.link])
@pytest.mark.parametrize("name", WRITERS)
def test_no_input_is_replaced_even_by_force(name, link, cli):
    command, output, inputs = WRITERS[name]
    Path("designs/a.baseline.json").write_text("{}")
    for given in inputs:
        link(os.path.abspath(given), output)
        refused(cli, [*command, "--force"], f"{output} is an input of this command")
        os.unlink(output)


def test_an_import_keeps_its_headers_and_what_the_user_changed(cli):
    Path("top.h").write_text(GRAPH)
    Path("sizes.inc").write_text("#define SIZE 4\n")
    os.symlink("sizes.inc", "linked.yaml")
    refused(cli, ["import", "top.h", "-o", "linked.yaml", "--force"], "is an input of this command (sizes.inc)")
    refused(cli, ["import", "top.h", "-o", "need.yaml"], "aiesim did not write it")
    assert [cli("import", "top.h", "-o", "top.yaml").status for _ in range(2)] == [0, 0]
    with open("top.yaml", "a") as file:
        file.write("iterations: 3\n")
    refused(cli, ["import", "top.h", "-o", "top.yaml"], "it was changed since")


def test_a_reference_is_safe_even_if_aiesim_wrote_it_or_it_is_missing(cli):
    command = ["run", "designs/a.yaml", "--out", "designs/data", "--force"]
    assert cli(*command, "--set", "expect=null").status == 0
    refused(cli, command, "designs/data/tx.txt is an input")
    os.unlink("designs/data/tx.txt")
    refused(cli, command, "designs/data/tx.txt is an input")


def test_a_file_that_only_one_point_of_a_sweep_reads(cli):
    Path("other.csv").write_text("CMD, D\nDATA:4, 1\n")
    vary = ["--vary", "sources.rx.file=designs/data/rx.txt,other.csv"]
    refused(cli, ["sweep", "designs/a.yaml", *vary, "-o", "other.csv", "--force"], "is an input")


def test_one_bad_output_stops_all_of_them(cli):
    Path("notes.vcd").write_text("mine")
    refused(cli, ["run", *SCENARIO, "--out", "new", "--html", "r.html", "--vcd", "notes.vcd"], "notes.vcd exists")
    refused(cli, ["run", *SCENARIO, "--out", "out", "--vcd", "out/tx.txt"], "two outputs would be written to")
    refused(cli, ["run", *SCENARIO, "--out", "new", "--vcd", "new"], "one output would be the folder of another")


def test_sink_files_hold_nothing_but_beats_and_a_copy_is_the_users(cli):
    aiesim.run("designs/a.yaml", out="out")
    assert os.listdir("out") == ["tx.txt"]
    lines = Path("out/tx.txt").read_text().splitlines()
    assert [line for line in lines if not line.startswith("T")] == ["1 ", "2 ", "3 ", "4 "]
    os.mkdir("golden")
    shutil.copyfile("out/tx.txt", "golden/tx.txt")
    refused(cli, ["run", "designs/a.yaml", "--out", "golden"], "aiesim did not write it")


def test_without_extended_attributes_the_folder_lists_our_files(cli, monkeypatch):
    monkeypatch.delattr(os, "setxattr", raising=False)
    command = ["run", "designs/a.yaml", "--out", "out"]
    assert [cli(*command).status for _ in range(2)] == [0, 0]
    assert len(Path("out", LISTING).read_text().splitlines()) == 1
    Path("out/tx.txt").write_text("7\n")
    refused(cli, command, "it was changed since")


def test_what_counts_as_a_change(cli):
    command, path = ["expand", "designs/a.yaml", "-o", "e.yaml"], Path("e.yaml")
    path.touch()
    assert cli(*command).status == 0, "an empty file has nothing to lose"
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert cli(*command).status == 0, "Git changes line ends"
    path.chmod(0o444)
    refused(cli, command, "it was changed since")


def test_a_picture_takes_its_path_as_text_like_every_other_output():
    aiesim.draw_tiling(aiesim.explain_tiling("walk.yaml"), "out/w.svg")
    assert Path("out/w.svg").read_text().startswith("<svg")


@pytest.mark.parametrize("write", [aiesim.write_html, aiesim.write_trace, aiesim.write_vcd])
def test_the_api_keeps_the_same_rule(write):
    result = aiesim.run(aiesim.load("designs/a.yaml"), set={"iterations": 1}, trace=True)
    with pytest.raises(aiesim.InputError, match="is an input"):
        write(result, "designs/data/rx.txt", force=True)
    Path("notes").write_text("mine")
    with pytest.raises(aiesim.InputError, match="did not write it"):
        write(result, "notes")
    write(result, "notes", force=True)
    assert Path("notes").read_text(encoding="utf-8") != "mine"


def test_a_page_names_a_scenario_whose_file_name_is_not_utf8():
    name = os.fsdecode(b"designs/m\xfcller.yaml")
    shutil.copy("designs/a.yaml", name)
    aiesim.write_html(aiesim.run(name, trace=True), "out/r.html")
    assert r"m\udcfcller.yaml" in Path("out/r.html").read_text(encoding="utf-8")
