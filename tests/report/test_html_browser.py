"""The page in a real browser."""

import pytest
from playwright.sync_api import expect

import aiesim
from tests.report.designs import VERDICTS, fold, traced

COLOUR_AT = """(canvas, [x, y]) => '#' + [...canvas.getContext('2d').getImageData(x, y, 1, 1).data.slice(0, 3)]
    .map((part) => part.toString(16).padStart(2, '0')).join('')"""


def cycles_in_view(page):
    _, first, _, last = page.inner_text("#timeline-range").replace(",", "").split()
    return int(first), int(last)


@pytest.mark.parametrize("name", VERDICTS)
def test_every_verdict_fits_a_phone_in_the_dark(name, show):
    result = traced(name)
    page = show(result, 360, "dark")
    expect(page.locator("h1")).to_contain_text(name.upper())
    for check in result.checks:
        if not check.ok:
            expect(page.locator("header")).to_contain_text(check.message.splitlines()[-1])
    expect(page.locator(".graph:visible .box.bad")).to_have_count(
        {"pass": 0, "fail": 1, "deadlock": 2, "illegal": 2}[name]
    )
    if name != "deadlock":
        expect(page.locator("#buffer-status")).to_contain_text("has read")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(14, 17, 23)"


def test_the_timeline_zooms_and_pans(show):
    page = show(traced("flagship"))
    whole = traced("flagship").timeline.coverage["din0"].cycles
    page.click("#zoom-all")
    assert cycles_in_view(page) == (0, whole)
    page.click("#zoom-in")
    assert cycles_in_view(page) == pytest.approx((0, whole / 2), abs=1)
    canvas = page.locator("#timeline-canvas")
    canvas.drag_to(canvas, source_position={"x": 900, "y": 100}, target_position={"x": 600, "y": 100})
    first, last = cycles_in_view(page)
    assert first > 0.1 * whole and last - first == pytest.approx(whole / 2, abs=1)
    page.keyboard.down("Control")
    page.mouse.wheel(0, -100)
    page.keyboard.up("Control")
    expect(page.locator("#timeline-range")).not_to_contain_text(f"{first:,}")
    assert first < cycles_in_view(page)[0] < cycles_in_view(page)[1] < last
    for _ in range(20):
        page.keyboard.press("+")
    first, last = cycles_in_view(page)
    assert last - first == 16


def test_a_bar_has_its_states_colour_and_details(show):
    page = show(traced("fail"))
    for kind in ("Ports", "Channels", "Locks"):
        page.get_by_role("button", name=kind).click()
    canvas = page.locator("#timeline-canvas")
    canvas.hover(position={"x": 700, "y": 30})
    expect(page.locator("#tip:visible")).to_contain_text("work: running")
    _, call, cycles = page.inner_text("#tip").splitlines()
    interval = next(
        i for t in traced("fail").timeline.tracks if t.name == "work" for i in t.intervals if i.detail == call
    )
    assert cycles.startswith(f"cycles {interval.start:,} to {interval.end:,} ")
    running = page.evaluate("getComputedStyle(document.body).getPropertyValue('--running')")
    assert running in {canvas.evaluate(COLOUR_AT, [x, 29]) for x in (700, 702)}


def test_all_lanes_scroll_and_a_tile_names_its_collisions(show):
    result = traced("flagship")
    page = show(result)
    page.select_option("#timeline-group", "")
    page.eval_on_selector("#timeline-rows", "rows => rows.scrollTop = rows.scrollHeight")
    page.hover("#timeline-canvas", position={"x": 30, "y": 628})
    page.mouse.down()
    page.mouse.up()
    expect(page.locator("#tip:visible")).to_contain_text("dout15")
    page.click('[data-tile="5"]')
    worst = result.tiles[5].collisions[0]
    expect(page.locator("[data-collisions]:visible")).to_contain_text(f"{worst.loser} loses to {worst.winner}")


def test_the_fold_steps_through_rows_and_then_columns(show):
    page = show(traced("flagship"))
    status, cells = page.locator("#buffer-status"), page.locator("#buffer-cells")

    def press(button, moved, sample):
        page.click(f"#buffer-{button}")
        expect(status).to_have_text(f"{moved} of 8,192 {sample}")

    expect(page.locator(".stream .note")).to_have_text(["runs of 1 sample", "runs of 1,024 samples"])
    press("start", "in0.in[0] has written 0", "Nothing has moved yet.")
    empty = cells.evaluate(COLOUR_AT, [125, 30])
    press("next", "in0.in[0] has written 1", "din0 instance 0, sample 0, into [0, 0, 0, 0]")
    assert empty != cells.evaluate(COLOUR_AT, [125, 30]) == "#6ea8f7"
    press("next-run", "in0.in[0] has written 8", "din0 instance 7, sample 0, into [1, 0, 3, 0]")
    press("read", "in0.out[0] has read 1", "din0 instance 0, sample 0, from [0, 0, 0, 0]")
    press("next-run", "in0.out[0] has read 1,024", "din0 instance 0, sample 1,023, from [0, 0, 0, 1023]")
    press("next", "in0.out[0] has read 1,025", "din0 instance 1, sample 0, from [1, 0, 0, 0]")
    press("back", "in0.out[0] has read 1,024", "din0 instance 0, sample 1,023, from [0, 0, 0, 1023]")
    page.click("#buffer-play")
    expect(status).to_contain_text("din0 instance 1,")
    page.select_option("#buffer-choice", "out3")
    expect(page.locator(".stream .note")).to_have_text(["runs of 1,024 samples", "runs of 1 sample"])
    press("write", "out3.in[0] has written 1", "din3 instance 0, sample 0, into [0, 0, 0, 0]")


def test_padding_and_a_buffer_that_only_the_host_fills(show):
    padded = {"tiling_dimension": [6, 2], "offset": [-1, 0]}
    design = {
        "buffers": {"table": {"dtype": "int32", "shape": [4, 2], "initial_value": 7}},
        "sinks": {"dout": {"dtype": "int32"}},
        "connections": [{"from": "table", "to": "dout", "read": padded}],
    }
    page = show(aiesim.run(design, trace=True))
    expect(page.locator("#buffer-write")).to_be_disabled()
    page.click("#buffer-read")
    expect(page.locator("#buffer-status")).to_have_text("table.out[0] has read 1 of 12 padding")
    page.click("#buffer-next-run")
    expect(page.locator("#buffer-status")).to_contain_text("5 of 12 what the buffer held from the start, from [3, 0]")


def test_users_text_stays_text(show):
    text = "</title></script><b id=\"mine\">bold</b> & {{ 6 * 7 }} 'é'"
    design = fold(cycles=600) | {"description": text}
    design["sources"]["din"]["declared_at"] = text
    result = aiesim.run(design, trace=True)
    page = show(result)
    assert page.title() == f"FAIL: {text}"
    expect(page.locator(".about")).to_contain_text(text)
    expect(page.locator(".findings").first).to_contain_text(text)
    expect(page.locator("#mine")).to_have_count(0)
    page.goto("about:blank")
    page.set_content(result._repr_html_())
    expect(page.locator(".aiesim")).to_contain_text(text)
    expect(page.locator("#mine")).to_have_count(0)
