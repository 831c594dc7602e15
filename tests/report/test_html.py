"""What the page is made from: the folded graph, its layout, the buffers' contents, and the notebook's summary."""

import base64
import pickle
import random
import re
import zlib
from itertools import combinations

import numpy as np
import pytest

import aiesim
from aiesim.report.html import buffers, graph, layout
from aiesim.report.html.graph import diagram
from aiesim.report.html.page import page
from aiesim.scenario.ports import Wiring
from tests.report.designs import DESIGNS, PORT, VERDICTS, chain, fold, traced


def boxes(result):
    return {box.names[0]: (len(box.names), box.mark.text) for box in diagram(result).boxes}


def contents(result, name):
    """The buffer's view, and the (instance, sample) that each of its cells ends up with."""
    found = buffers.Buffers(result, result.scenario, Wiring(result.scenario))
    view, cells = next(view for view in found.views if view["name"] == name), {}
    for port in view.get("writers", ()):
        packed = (zlib.decompress(base64.b64decode(found.arrays[port[key]])) for key in ("cells", "owners", "samples"))
        for cell, *held in zip(*(np.frombuffer(raw, "<i4").cumsum().tolist() for raw in packed), strict=True):
            cells[cell] = tuple(held)
    return view, [cells[cell] for cell in sorted(cells)]


def test_like_lanes_fold_into_one():
    assert boxes(traced("flagship")) == {
        "din0": (16, ""), "in0": (16, ""), "fft0": (16, "first to limit"), "out0": (16, ""), "dout0": (16, "")
    }  # fmt: skip


def test_a_lane_that_differs_stands_apart():
    result = aiesim.run("fft128_3d", set={"kernels.fft7_2.cycles": 20_000})
    found = boxes(result)
    assert (found["din0"], found["din7"], found["fft7_2"]) == ((15, ""), (1, "budget fails"), (1, "bottleneck"))
    assert (found["fft0_0"], found["fft7_0"]) == ((60, ""), (3, ""))


def test_a_count_of_instances_met_says_each_only_where_its_row_has_several_sources():
    result = aiesim.run("fft128_3d", set={"interleave.instances": 24, "kernels.fft0_0.cycles": 20_000}, nominal=True)
    table = page(result).partition("<th>Instances met</th>")[2].partition("</table>")[0]
    rows = [" ".join(re.sub("<.*?>", "", row).split()) for row in table.split("<tr>")[1:]]
    assert [row.partition(" 125 ")[0] for row in rows] == ["din0 0 of 8", "din1 +1 like it 8 of 8 each"]


def test_a_deadlock_marks_its_circle_and_nothing_else():
    result = traced("deadlock")
    assert {name for name, (_, mark) in boxes(result).items() if mark} == {"acc", "delay"}
    marked = {arrow.connections for arrow in diagram(result).arrows if arrow.bad}
    assert marked == {"acc.out[1] → delay.in[0]", "delay.out[0] → acc.in[1]"}


def test_a_huge_graph_keeps_what_is_near_the_finding(monkeypatch):
    monkeypatch.setattr(graph, "MAX_BOXES", 3)
    result = traced("pass")
    result = type(result)(**vars(result) | {"bottleneck": "mirror"})
    assert set(boxes(result)) == {"work", "mirror", "dout"}
    assert "The 3 boxes nearest to the findings are drawn, of 5." in page(result)
    assert len(boxes(type(result)(**vars(result) | {"bottleneck": None}))) == 3


@pytest.mark.parametrize("seed", range(40))
@pytest.mark.parametrize("downward", [False, True])
def test_layout_keeps_boxes_apart_and_joins_the_right_ones(seed, downward):
    rng = random.Random(seed)
    size = rng.randint(1, 14)
    edges = list({(rng.randrange(size), rng.randrange(size)) for _ in range(rng.randint(0, 2 * size))})
    drawing = layout.Layers(size, edges).draw(downward)
    for x, y in drawing.corners:
        assert 0 <= x <= drawing.width - layout.WIDTH and 0 <= y <= drawing.height - layout.HEIGHT
    for a, b in combinations(drawing.corners, 2):
        assert abs(a[0] - b[0]) >= layout.WIDTH or abs(a[1] - b[1]) >= layout.HEIGHT
    for edge, path in zip(edges, drawing.paths, strict=True):
        points = re.findall(r"(-?[\d.]+),(-?[\d.]+)", path)
        for box, (x, y) in zip(edge, (points[0], points[-1]), strict=True):
            left, top = drawing.corners[box]
            assert -0.2 <= float(x) - left <= layout.WIDTH + 0.2 and -0.2 <= float(y) - top <= layout.HEIGHT + 0.2


ROWS = [(instance, sample) for sample in range(16) for instance in range(4)]


def test_instances_are_followed_through_a_kernel_into_the_mirror():
    assert contents(traced("pass"), "mem")[1] == contents(traced("pass"), "mirror")[1] == ROWS


def test_a_wrong_mirror_shows_what_really_lands_in_it():
    design = fold()
    del design["connections"][2]["write"]
    assert contents(aiesim.run(design, trace=True), "mirror")[1] == sorted(ROWS)


@pytest.mark.parametrize("dtype", ["int8", "int16", "cint32"])
def test_samples_of_any_size_have_their_own_cell(dtype):
    design = {
        "sources": {"din": {"dtype": dtype, "instances": 4, "width": 64}},
        "buffers": {name: {"dtype": dtype, "shape": [64]} for name in ("first", "second")},
        "sinks": {"dout": {"dtype": dtype, "width": 64}},
        "connections": chain("din", "first", "second", "dout"),
    }
    view, cells = contents(aiesim.run(design, trace=True), "second")
    assert (view["columns"], cells) == (4, ROWS)


@pytest.mark.parametrize("result", [lambda: traced("illegal"), lambda: aiesim.run(fold())], ids=["illegal", "untraced"])
def test_without_a_trace_only_a_sources_own_buffer_has_instances(result):
    assert contents(result(), "mem")[1] == ROWS
    assert {owner for owner, _ in contents(result(), "mirror")[1]} == {buffers.UNKNOWN}


def test_a_kernels_new_data_has_no_instance():
    design = fold() | {"expect": []}
    design["kernels"]["work"]["outputs"] = [PORT | {"origins": "new"}]
    view, cells = contents(aiesim.run(design, trace=True), "mirror")
    assert view["sources"] == [] and max(owner for owner, _ in cells) < 0


@pytest.mark.parametrize(
    ("limit", "reason"),
    [
        ("MAX_CELLS", "it has more than the 63 cells that this view can show."),
        ("MAX_SAMPLES", "the page already holds as many patterns as it can."),
    ],
)
def test_what_is_too_large_is_named(limit, reason, monkeypatch):
    monkeypatch.setattr(buffers, limit, 63)
    assert contents(traced("pass"), "mirror")[0]["refusal"] == f"mirror is not shown: {reason}"


def test_an_untraced_result_still_has_a_page():
    text = page(aiesim.run(DESIGNS["pass"]))
    assert "This run was not traced." in text and "Instances against budget" in text


def test_the_flagships_page_is_small_and_reproducible():
    text = page(traced("flagship"))
    assert len(text) < 500_000
    assert text == page(aiesim.run("fft128_4d", trace=True))


@pytest.mark.parametrize("name", VERDICTS)
def test_notebook_summary_needs_no_trace(name):
    result = pickle.loads(pickle.dumps(aiesim.run(DESIGNS[name])))
    text = result._repr_html_()
    assert isinstance(result, aiesim.Result)
    assert f">{name.upper()}<" in text
    assert "<script" not in text and len(text) < 12_000
    assert all(
        line.startswith((".aiesim", "<style>/*"))
        for line in re.search("(?s)<style>.*(?=</style>)", text)[0].splitlines()
    )
