"""What a reader must be able to find on the page."""

import json
import re

import pytest
from playwright.sync_api import expect

import aiesim
from tests.report.designs import PORT, chain, fold, mlir_program, traced

# Notes each text that a canvas is given, with its place.
SPY = """() => {
  const fillText = CanvasRenderingContext2D.prototype.fillText;
  window.written = [];
  CanvasRenderingContext2D.prototype.fillText = function (text, x, y) {
    written.push([this.canvas.id, String(text), y]);
    fillText.apply(this, arguments);
  };
}"""


def timeline_rows(page):
    """The texts of each row, from the left."""
    page.evaluate(SPY)
    page.click("#zoom-all")
    rows = {}
    for canvas, text, y in page.evaluate("written"):
        if canvas == "timeline-canvas":
            rows.setdefault(y, []).append(text)
    return list(rows.values())


def test_the_page_says_what_was_run(show, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "slow.yaml").write_text(json.dumps(fold(cycles=600) | {"description": "Fails, because it is slow"}))
    (tmp_path / "mend.yaml").write_text("kernels: {work: {cycles: 90}}")
    page = show(aiesim.run("slow.yaml", ["mend.yaml"], set=["iterations=3"]))
    assert page.title() == "PASS: slow.yaml mend.yaml --set iterations=3"
    expect(page.locator(".given code")).to_have_text(["slow.yaml", "mend.yaml", "--set iterations=3"])
    expect(page.locator(".about")).to_contain_text("Before these changes, described as")


@pytest.mark.parametrize("streams", [False, True])
def test_a_deadlocks_waits_are_numbered_and_each_port_has_a_row(streams, show):
    port = PORT | {"kind": "stream"} if streams else PORT
    design = {
        "sources": {"din": {"dtype": "int32"}},
        "kernels": {
            "acc": {"cycles": 50, "inputs": [PORT, port], "outputs": [port]},
            "delay": {"cycles": 50, "inputs": [port], "outputs": [port]},
        },
        "connections": [*chain("din", "acc.in[0]"), *chain("acc", "delay", "acc.in[1]")],
    }
    result = aiesim.run(design, trace=True)
    page, waits = show(result), result.checks[0].waits
    rows = timeline_rows(page)
    assert len(waits) >= 2
    for number, wait in enumerate(waits, 1):
        box = page.locator(".graph:visible .box", has=page.locator(".title", has_text=wait.node))
        assert str(number) in box.locator("text.wait").all_text_contents()
        (row,) = (row for row in rows if row[:2] == [str(number), wait.name])
        assert row[-1].startswith("waits for ")
        for name in re.findall(r"\w+\.(?:in|out)\[\d+\]", wait.sentence):
            assert any(name in row[:2] for row in rows), name


def test_every_buffer_that_fits_no_tile_is_marked(show):
    design = fold()
    design["buffers"] = {name: buffer | {"shape": [4, 1 << 17]} for name, buffer in design["buffers"].items()}
    design["connections"] = chain("din", "mem", "work", "mirror", "dout")
    page = show(aiesim.run(design))
    expect(page.locator(".graph:visible .box.bad .title")).to_have_text(["mem", "mirror"])


def test_a_failed_order_check_shows_the_pattern_at_fault(show):
    page = show(aiesim.run("wrong_tiling", trace=True, fixes=False))
    expect(page.locator(".graph:visible .box.bad")).to_contain_text(["order fails", "at fault"])
    assert page.get_attribute(".graph:visible .arrow.bad", "data-tip") == "mem.out[0] → fft.in[0]"
    expect(page.locator(".stream", has=page.locator(".fault"))).to_contain_text(re.compile(r"mem\.out.*tile_traversal"))


def test_long_names_are_whole_and_a_shared_core_has_its_load(show):
    first, second = "channel_estimator_stage_a", "channel_estimator_stage_b"
    kernel = {"cycles": 150, "core": "one", "inputs": [PORT], "outputs": [PORT]}
    design = {
        "sources": {"din": {"dtype": "int32", "sample_rate": "100 MSa/s"}},
        "buffers": {f"{name}_memory": {"dtype": "int32", "shape": [64], "num_buffers": 2} for name in (first, second)},
        "kernels": {first: kernel, second: kernel},
        "sinks": {"dout": {"dtype": "int32"}},
        "connections": chain("din", f"{first}_memory", first, second, f"{second}_memory", "dout"),
    }
    result = aiesim.run(design, trace=True)
    page = show(result)
    for box in page.locator(".graph:visible .box").all():
        body = box.locator(".body").bounding_box()
        for text in box.locator("text:not(.flag)").all():
            drawn = text.bounding_box()
            assert drawn["x"] + drawn["width"] < body["x"] + body["width"], text.text_content()
    assert {first, second, f"{second}_memory"} <= set(page.locator(".graph:visible .title").all_text_contents())
    expect(page.locator("#tiles .legend")).to_have_text(f"{first}_memory {second}_memory", use_inner_text=True)
    total = sum(kernel.busy for kernel in result.kernels.values())
    expect(page.locator(".graph:visible .core")).to_have_text([f"shared core, {total:.0%} in all"] * 2)
    expect(page.locator(".stack.core")).to_contain_text(f"{total:.0%} in all")
    assert {first, second} <= {row[0] for row in timeline_rows(page)}


def test_after_back_the_selectors_agree_with_what_is_drawn(show):
    page = show(traced("flagship"))
    page.select_option("#buffer-choice", "out3")
    page.select_option("#timeline-group", "din5")
    page.goto("about:blank")
    page.go_back()
    expect(page.locator("#buffer-about")).to_contain_text("The first fill")
    page.wait_for_load_state()
    expect(page.locator("#buffer-about")).to_contain_text(f"of {page.input_value('#buffer-choice')},")
    assert page.input_value("#timeline-group") in [row[0] for row in timeline_rows(page)]


def test_zoom_closes_in_on_the_first_call_and_a_tip_follows_the_keys(show):
    result = traced("flagship")
    page = show(result)
    first = next(i.start for t in result.timeline.tracks if t.name == "fft0" for i in t.intervals if i.detail)
    for _ in range(6):
        page.click("#zoom-in")
    low, high = (int(word.replace(",", "")) for word in page.inner_text("#timeline-range").split()[1::2])
    assert 0 < low < first < high
    page.click("#zoom-all")
    page.click("#zoom-in")
    page.click("#timeline-canvas", position={"x": 600, "y": 36})
    tip = page.locator("#tip:visible")
    expect(tip).to_contain_text("din0")
    before = tip.text_content()
    page.dispatch_event("body", "scroll")  # the one that brought the canvas into view may come as late as this
    for _ in range(4):
        page.keyboard.press("ArrowRight")
    expect(tip).to_contain_text("din0")
    expect(tip).not_to_have_text(before)
    page.evaluate("scrollBy(0, 22)")  # one row
    expect(tip).to_contain_text("in0.in[0]")


@pytest.mark.parametrize(("words", "verdict"), [(16, "pass"), (32, "deadlock")])
def test_an_mlir_aie_program_is_drawn_from_its_machine(words, verdict, show, tmp_path):
    (path := tmp_path / "copy.mlir").write_text(mlir_program(words))
    result = aiesim.run(path, trace=True)
    assert result.verdict == verdict
    page = show(result)
    expect(page.locator(".graph:visible .box")).to_have_count(5)
    expect(page.locator(".graph:visible .arrow")).to_have_count(4)
    assert bool(page.locator(".graph:visible .box.bad").count()) == (verdict == "deadlock")
    host, *_ = (row for row in timeline_rows(page) if "the host" in row[:2])
    assert (host[0] == "1") == (verdict == "deadlock")
    with pytest.raises(aiesim.InputError, match="is an input"):
        aiesim.write_html(result, path, force=True)
