"""The floorplan, in `aiesim machine` and on the page."""

from playwright.sync_api import expect

import aiesim
from aiesim.api.machine import machine_program
from tests.route.graphs import chains


def test_the_listing_shows_tiles_and_lanes():
    scenario = chains(4, 1, terminal={"column": 9})
    for lane in range(4):
        scenario["kernels"][f"k{lane}_0"]["tile"] = [9, lane] if lane < 3 else [10, 0]
    lines = str(machine_program(scenario)).split("Floorplan\n")[1].splitlines()
    rows = {int(line[:4]): line[4:].split() for line in lines[1:12:2]}
    assert lines[0].split() == ["9", "10"]
    assert [rows[row][0] for row in (5, 4, 3, 2, 0)] == ["C", "C", "C", ".", "I"]
    assert lines[2].split() == ["1/1"] and lines[4].split() == ["2/2"]
    up, down = (
        sum(int(each.rstrip("*").split("/")[way]) for each in lines[10].replace("*", "* ").split()) for way in (0, 1)
    )
    assert (up, down) == (4, 4)


def test_a_full_boundary_is_marked():
    assert "6/0*" in str(machine_program("validation/normalization_v3")).split("Interface tile")[0]


def test_the_page_draws_every_route_and_names_it(show):
    result = aiesim.run(chains(2, 2, "cascade"), nominal=True)
    page = show(result)
    assert page.locator(".floorplan .route.circuit").count() == len(result.routes) == 4
    assert page.locator(".floorplan .route.cascade").count() == 2
    assert page.locator(".floorplan .tile.kernel").count() == 4
    page.locator(".floorplan .tile.kernel").first.hover(position={"x": 31, "y": 30})
    expect(page.locator("#tip:visible")).to_contain_text("core: k0_0")
