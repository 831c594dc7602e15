"""The floorplan's geometry. Each lane has a track of its own, so that routes can be told apart and counted."""

from collections.abc import Iterator
from typing import NamedTuple

from aiesim.compile.route.switches import row_name, tile_type
from aiesim.machine.memory import Site
from aiesim.machine.program import Machine
from aiesim.machine.routes import Route, Wire
from aiesim.phrases import listed, plural
from aiesim.report.floorplan import Floorplan, beyond

TILE, GAP, LEFT, TOP = 62, 18, 104, 20  # pixels
_TRACK = 4
_LABEL = 15  # the top of a tile, which its name has to itself

PlanPoint = tuple[int, int]


class PlanShape(NamedTuple):
    x: int
    y: int
    width: int
    height: int
    kind: str
    tip: str
    label: str = ""
    share: float = 0  # of a boundary's lanes


class Line(NamedTuple):
    points: str
    kind: str
    tip: str
    end: PlanPoint


class FloorplanDrawing:
    def __init__(self, machine: Machine) -> None:
        self.machine, self.plan = machine, Floorplan(machine)
        self.cores = {core.name: core.site for core in machine.cores}
        self.width = LEFT + len(self.plan.columns) * (TILE + GAP) - GAP + 2
        self.height = TOP + len(self.plan.rows) * (TILE + GAP) - GAP + 2

    def corner(self, column: int, row: int) -> PlanPoint:
        return LEFT + (column - self.plan.columns[0]) * (TILE + GAP), TOP + (self.plan.rows[-1] - row) * (TILE + GAP)

    def row_name(self, row: int) -> str:
        return row_name(self.machine.device, row).removeprefix("the ")

    def tiles(self) -> Iterator[PlanShape]:
        for site in (Site(column, row) for column in self.plan.columns for row in self.plan.rows):
            tip, kind, names = [f"column {site.column}, {self.row_name(site.row)}"], "unused", []
            if tile := self.plan.tiles.get(site):
                names = tile.cores or [*tile.buffers] or tile.ports
                if tile.cores:
                    kind = "kernel"
                else:
                    kind = "source" if tile_type(self.machine.device, site.row) == "shim" else "buffer"
                parts = {"core": tile.cores, "buffers": [*tile.buffers], "ports": tile.ports}
                tip += [f"{what}: {listed(own)}" for what, own in parts.items() if own]
            label = f"{names[0]} +{len(names) - 1}" if names[1:] else "".join(names)
            yield PlanShape(*self.corner(*site), TILE, TILE, kind, "\n".join(tip), label)

    def boundaries(self) -> Iterator[PlanShape]:
        for boundary in self.plan.boundaries.values():
            site, side, used, lanes, sources = boundary
            first, last = (self._ends(Wire(*site, side, lane)) for lane in (0, lanes - 1))
            xs, ys = zip(*first, *last, strict=True)
            across, along = (2, 0) if side in ("north", "south") else (0, 2)
            x, y = min(xs) - across, min(ys) - along
            tip = f"{used} of {lanes} lanes {side} from column {site.column}, {self.row_name(site.row)}\n"
            tip += listed(sources)
            kind = "full" if boundary.full else "open"
            yield PlanShape(x, y, max(xs) + across - x, max(ys) + along - y, kind, tip, share=used / lanes)

    def routes(self) -> Iterator[Line]:
        for route in self.machine.routes:
            if points := self._cascade(route) if route.cascade else self._track(route):
                way = "a cascade" if route.cascade else plural(len(route.wires), "hop")
                packet = "" if route.packet_id is None else f", packet id {route.packet_id}"
                kind = "cascade" if route.cascade else "packets" if packet else "circuit"
                text = " ".join(f"{x},{y}" for x, y in points)
                yield Line(text, kind, f"{route.source} → {route.target}\n{way}{packet}", points[-1])

    def _ends(self, wire: Wire) -> tuple[PlanPoint, PlanPoint]:
        """Where it leaves its tile, and where it enters the next."""
        x, y = self.corner(wire.column, wire.row)
        track = _TRACK * wire.lane
        if wire.side == "north":
            return (x + 10 + track, y), (x + 10 + track, y - GAP)
        if wire.side == "south":
            return (x + 40 + track, y + TILE), (x + 40 + track, y + TILE + GAP)
        if wire.side == "east":
            return (x + TILE, y + _LABEL + 8 + track), (x + TILE + GAP, y + _LABEL + 8 + track)
        return (x, y + _LABEL + 28 + track), (x - GAP, y + _LABEL + 28 + track)

    def _track(self, route: Route) -> list[PlanPoint]:
        """It begins and ends a little inside a tile, and turns there at a right angle."""
        points: list[PlanPoint] = []
        for before, wire in zip((None, *route.wires), route.wires, strict=False):
            (x, y), entry = self._ends(wire)
            upright = wire.side in ("north", "south")
            if before is None:
                points.append(_further(entry, (x, y)))
            elif upright != (before.side in ("north", "south")):
                points.append((x, points[-1][1]) if upright else (points[-1][0], y))
            elif before.side != wire.side or before.lane != wire.lane:
                inside = _further(points[-2], points[-1], 20)
                points += [inside, (x, inside[1]) if upright else (inside[0], y)]
            points += [(x, y), entry]
        return points and [*points, _further(points[-2], points[-1])]

    def _cascade(self, route: Route) -> list[PlanPoint]:
        first, second = (self.cores[self.machine.owner[end]] for end in (route.source, route.target))
        if not (first and second):
            return []
        x, y = self.corner(*first)
        if second == beyond(first, "east"):
            return [(x + TILE - 3, y + 8), (x + TILE + GAP + 2, y + 8)]
        return [(x + 3, y + TILE - 3), (x + 3, y + TILE + GAP + 2)]


def _further(first: PlanPoint, second: PlanPoint, by: int = 4) -> PlanPoint:
    """Beyond the second point, on the line from the first."""
    x, y = (b + by * ((b > a) - (b < a)) for a, b in zip(first, second, strict=True))
    return x, y
