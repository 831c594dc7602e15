"""A small floorplan in text."""

from collections.abc import Iterator

from aiesim.machine.memory import Site
from aiesim.machine.routes import Side
from aiesim.report.floorplan import Floorplan

_COLUMNS = 24  # side by side
_KEY = (
    "C a core, M buffers alone, I interface ports. Between rows, the lanes in use up/down;",
    "between columns, those of the busier direction. * marks a boundary that is full.",
)


def floorplan_lines(plan: Floorplan) -> Iterator[str]:
    if not plan.tiles:
        return
    for first in range(0, len(plan.columns), _COLUMNS):
        columns = plan.columns[first : first + _COLUMNS]
        yield "   " + "".join(f"{column:>3} " for column in columns).rstrip()
        for row in reversed(plan.rows):
            yield f"{row:>2}   " + "".join(_tile(plan, Site(column, row)) for column in columns).rstrip()
            if row:
                yield ("    " + "".join(_upright(plan, Site(column, row)) for column in columns)).rstrip()
    yield from _KEY


def _tile(plan: Floorplan, site: Site) -> str:
    """With the boundary east of it."""
    tile, east = plan.tiles.get(site), Site(site.column + 1, site.row)
    letter = "." if not tile else "C" if tile.cores else "M" if tile.buffers else "I"
    used = max(plan.used(site, "east"), plan.used(east, "west"))
    return f"{letter} {used or ' '}{_mark(plan, (site, 'east'), (east, 'west'))}"


def _upright(plan: Floorplan, site: Site) -> str:
    """The boundary below it."""
    below = Site(site.column, site.row - 1)
    up, down = plan.used(below, "north"), plan.used(site, "south")
    return f"{up}/{down}{_mark(plan, (below, 'north'), (site, 'south'))}" if up or down else "    "


def _mark(plan: Floorplan, *ways: tuple[Site, Side]) -> str:
    boundaries = filter(None, map(plan.boundaries.get, ways))
    return "*" if any(boundary.full for boundary in boundaries) else " "
