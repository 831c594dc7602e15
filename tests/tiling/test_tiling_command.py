import json
import os
import resource
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from aiesim.access.spellings import Strided
from aiesim.api.tiling import compare_tilings, explain_tiling, tiling_order
from tests.access.ports import strided, tiling

FOUR_D = tiling([4, 4, 4, 4], [4, 1, 1, 4], [0, 0, 0, 0], (2, 1, 4), (1, 1, 4))
TRANSPOSE = tiling([4, 2], [1, 2], (), (0, 1, 4))


@pytest.fixture
def saved(tmp_path):
    def save(content, name="t.yaml"):
        (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content), newline="")
        return tmp_path / name

    return save


def test_json_of_a_legal_pattern(cli, saved):
    outcome = cli("tiling", saved(FOUR_D), "--json")
    result = json.loads(outcome.out)
    assert (outcome.status, result["legal"], result["problems"], result["warnings"]) == (0, True, [], [])
    assert result["order"][:20] == [0, 1, 2, 3, 64, 65, 66, 67, 128, 129, 130, 131, 192, 193, 194, 195, 16, 17, 18, 19]
    assert [(bd["steps"], bd["wraps"]) for bd in result["bds"]] == [([1, 64, 16, 4], [4, 4, 4, 0])]
    assert result["spellings"]["mlir-aie"] == [strided([4, 4, 4, 4], [4, 16, 64, 1], buffer_length=256)]
    assert result["banks"] == {"accesses": [4] * 16, "longest_run": 4}


def test_an_illegal_pattern_still_has_its_order_and_its_line(cli, saved):
    path = saved(f"dtype: int16\n\ntiling: {json.dumps(TRANSPOSE)}")
    outcome = cli("tiling", path, "--json")
    result = json.loads(outcome.out)
    assert (outcome.status, result["legal"], result["bds"]) == (1, False, [])
    assert result["order"] == [0, 4, 1, 5, 2, 6, 3, 7]
    assert result["problems"][0].startswith(f"{path}:3: the read moves single int16 samples")
    assert cli("tiling", path, "--dtype", "cint16").status == 0


def test_the_text_shows_order_cells_banks_descriptors_and_spellings(cli, saved):
    lines = cli("tiling", saved(tiling([8], [4], [-1], (0, 2, 2)))).out.splitlines()
    assert {
        "Legal: a read of int32 on a memory tile of xcve2802, buffer [8].",
        "  0: Z 0 1 2 1 2 3 4",
        "  1 2 3 6 7 . . .",
        "Elements: 8, of which 1 are padding",
        "Cells skipped: 3 (5, 6, 7)",
        "Cells read more than once: 2 (1, 2)",
        "Banks touched: 2 of 16, in 3 accesses; the longest run on one bank is 2",
        "   0     0       4  1/3 pad 1,0  1/0          -",
        "  Task 0: BDs 0-1, repeat count 1",
        "  - {offset: 1, sizes: [4], strides: [1], buffer_length: 8}",
    } <= set(lines)


def test_a_spelling_that_one_descriptor_cannot_hold_is_marked(cli, saved):
    outcome = cli("tiling", saved(tiling([2, 1024], [1, 1024], (), (0, 1, 2))))
    assert outcome.status == 0
    assert "mlir-aie (fastest dimension last), illegal as written:" in outcome.out


def test_long_orders_are_cut_unless_asked_for(cli, saved):
    path = saved(tiling([4096], [4096]))
    assert "--full prints every row" in cli("tiling", path).out
    assert "  2048: 2048 2049" in cli("tiling", path, "--full").out


@pytest.mark.parametrize(
    "content",
    [
        TRANSPOSE,
        [TRANSPOSE],
        {"tiling": TRANSPOSE, "tile": "compute", "direction": "write"},
        {"tilings": [TRANSPOSE]},
        {"write": TRANSPOSE},
        TRANSPOSE | {"dtype": "float"},
        {"pattern": strided([4, 2], [1, 4])},
        {"shape": [4, 2], "tiling": TRANSPOSE | {"buffer_dimension": None}},
        "\ufeff# was adf::tiling({})\r\nsizes: [4, 2]\r\n\r\nstrides: [1, 4]\r\n",
    ],
)
def test_forms_of_the_file(cli, saved, content):
    assert json.loads(cli("tiling", saved(content), "--json").out)["order"] == [0, 4, 1, 5, 2, 6, 3, 7]


def test_options_win_over_the_file(cli, saved):
    path = saved({"tiling": tiling([8], [12]), "direction": "write"})
    assert [cli("tiling", path, *more).status for more in ([], ["--read"], ["--read", "--tile", "shim"])] == [1, 0, 1]


@pytest.mark.parametrize(
    ("size", "tile", "status", "message"),
    [
        (16384, "compute", 0, "Legal"),
        (16385, "compute", 1, "uses a buffer of 65,540 bytes, but a compute tile holds 65,536."),
        (131073, "memory", 0, "more than the 524,288 of one memory tile"),
        (262145, "memory", 1, "or 1,048,576 with its neighbours' memory"),
        (1 << 36, "shim", 0, "Legal"),
    ],
)
def test_the_buffer_must_fit_the_tile(cli, saved, size, tile, status, message):
    outcome = cli("tiling", saved(tiling([size], [4])), "--tile", tile)
    assert (outcome.status, message in outcome.out) == (status, True)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", [], "t.yaml: there is no pattern here"),
        ("tilings: []", [], "t.yaml:1: there is no pattern here"),
        ("tiling: {}\npattern: {}", [], "t.yaml:2: 'tiling' and 'pattern' are both given"),
        ("read: {}\ndirection: write", [], "t.yaml:2: direction contradicts the key 'read'"),
        ("tiling_dimension: [4]", [], "t.yaml:1: the buffer's shape is not known"),
        ("tiling_dimension: [4]", ["--shape", "4,4"], "t.yaml:1: tiling_dimension [4] has rank 1"),
        ("tiling_dimension: [4]", ["--shape", "4;4"], "--shape '4;4' is not a list of sizes"),
        ("tiling_dimension: [4]", ["--shape", "0"], "shape[0] must be at least 1"),
        ("tiling_dimension: [4]\nofset: [0]", [], "t.yaml:2: unknown key 'ofset'"),
        ("tiling_dimension: [4]\nphase: 1", [], "t.yaml:2: phase: a phase other than 0 is not modelled"),
        ("tiling_dimension: [4]\npacket_port_id: 32", [], "t.yaml:2: packet_port_id must be at most 31"),
        ("domain_size: [4, 0]", ["--shape", "8,8"], "t.yaml:1: domain_size[1] is 0, but the buffer [8, 8] has that"),
        ("sizes: [4, 4]\nstrides: [1]", [], "sizes has 2 entries but strides has 1"),
        ("sizes: [4]\nstrides: [1]\ndtype: int23", [], "t.yaml:3: dtype: unknown type 'int23'.\nDid you mean"),
        ("sizes: [4]\nstrides: [1]\ndevice: x", [], "t.yaml:3: unknown device 'x'"),
        (TRANSPOSE, ["--tile", "mem"], "unknown tile 'mem'"),
        (TRANSPOSE, ["--picture", "p.png"], "it is drawn as SVG"),
        (strided([4], [-1]), ["--picture", "p.svg"], "has no order to draw"),
        (tiling([1 << 25], [1 << 25]), ["--picture", "p.svg"], "the limit to draw it is 16,777,216"),
        (tiling([1 << 33], [1 << 33]), [], "more than the limit of 4,294,967,296"),
        (tiling([1 << 20], [1 << 20], [-1], repetition=65), [], "more than the limit of 67,108,864"),
        pytest.param([strided([1], [1])] * 257, [], "the limit of 256 patterns", id="long list"),
        pytest.param(" " * (1 << 20) + "x", [], "larger than the limit of 1,048,576 bytes", id="long file"),
    ],
)
def test_input_that_is_not_understood(cli, saved, monkeypatch, tmp_path, content, options, message):
    monkeypatch.chdir(tmp_path)
    outcome = cli("tiling", saved(content), *options)
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err
    assert [path.name for path in tmp_path.iterdir()] == ["t.yaml"]


def test_an_order_below_index_0_is_undefined(cli, saved):
    path = saved(strided([4], [-1]))
    result = json.loads(cli("tiling", path, "--json").out)
    assert (result["order"], result["legal"]) == (None, False)
    assert "has no order to compare" in cli("tiling", path, "--equals", path).err


def test_the_tilings_of_two_packets_keep_their_order_and_a_bd_each():
    halves = [tiling([8], [4], [0], packet_port_id=0), tiling([8], [4], [4], packet_port_id=1)]
    result = explain_tiling(halves, write=True)
    assert result.order.tolist() == list(range(8))
    assert [(bd.base, bd.length) for bd, _ in result.lowered.transfer.runs()] == [(0, 4), (4, 4)]
    assert explain_tiling([half | {"packet_port_id": 0} for half in halves]).lowered.transfer.bd_count == 1


def test_comparing_two_patterns(cli, saved):
    path = saved(TRANSPOSE)
    same = cli("tiling", path, "--equals", saved(strided([4, 2], [1, 4]), "same.yaml"), "--dtype", "int16")
    assert (same.status, same.out.startswith("Equal"), "The second is illegal" in same.out) == (0, True, True)
    short = saved(strided([3, 2], [1, 4]), "short.yaml")
    other = cli("tiling", path, "--equals", short)
    assert (other.status, "from position 6" in other.out, "(ended)" in other.out) == (1, True, True)
    assert json.loads(cli("tiling", path, "--equals", short, "--json").out)["first_difference"] == 6
    assert compare_tilings(TRANSPOSE, strided([8], [1])).position == 1


def test_the_picture_labels_each_cell_with_its_first_visit(cli, saved, tmp_path):
    assert cli("tiling", saved(tiling([4, 2], [2, 2], (), (0, 1, 2))), "--picture", tmp_path / "p.svg").status == 0
    cells = ElementTree.parse(tmp_path / "p.svg").findall("{*}g")
    assert [cell.findtext("{*}text") for cell in cells] == ["0", "1", "5", None, "2", "3", "7", None]
    assert [cell.find("{*}path") is not None for cell in cells] == [False, True, False, False] * 2


def test_the_api_takes_objects_dicts_text_and_paths(saved):
    path = saved(TRANSPOSE)
    for source in (Strided(sizes=(4, 2), strides=(1, 4)), TRANSPOSE, json.dumps(TRANSPOSE), path, str(path)):
        assert tiling_order(source).tolist() == explain_tiling(source).order.tolist() == [0, 4, 1, 5, 2, 6, 3, 7]


def test_standard_input_and_no_numba():
    script = "import sys\nfrom aiesim.cli.main import main\ntry: main()\nfinally: assert 'numba' not in sys.modules"
    text = "\ufefftiling({.buffer_dimension = {N},\r\n .tiling_dimension = {N / 2}})"
    command = [sys.executable, "-c", script, "tiling", "-", "-DN=6", "--json"]
    done = subprocess.run(command, input=text.encode(), capture_output=True, check=True)
    assert json.loads(done.stdout)["order"] == [0, 1, 2]


@pytest.mark.parametrize(
    ("name", "content", "arguments"),
    [
        ("t.yaml", tiling([1 << 20], [1 << 20], repetition=1 << 30), ["tiling", "t.yaml"]),
        ("t.h", "".join(f"#define M{n} M{n + 1} M{n + 1} M{n + 1}\n" for n in range(30)) + "M0", ["tiling", "t.h"]),
        ("d.csv", "CMD, D\nDATA:99999999999, 1", ["show", "d.csv", "1D", "4"]),
    ],
    ids=["pattern", "macros", "csv"],
)
def test_input_past_a_limit_is_refused_under_a_cap_on_memory_and_time(saved, tmp_path, name, content, arguments):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    saved(content, name)
    command = [sys.executable, "-c", "from aiesim.cli.main import main; main()", *arguments]
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run(command, cwd=tmp_path, env=environment, preexec_fn=cap, capture_output=True, text=True)
    assert (done.returncode, "more than the limit" in done.stderr) == (2, True)
