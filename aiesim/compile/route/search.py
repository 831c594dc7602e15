"""Grows a net's tree, one A* search for each branch.

Prices depend on the net and change with every branch, so the search is written out here and not left to a library.
"""

import heapq
import math
from collections.abc import Iterator
from functools import lru_cache

from aiesim.compile.route.nets import Net, NetPin, Path
from aiesim.compile.route.occupancy import Occupancy
from aiesim.compile.route.switches import PORTS, rows_between

_DEPTH = 0.25  # of each hop of the tree that a new branch follows: it keeps a broadcast's latencies near the least
_ARRIVED = -1


class TreeSearch:
    def __init__(self, occupancy: Occupancy) -> None:
        self.occupancy, self.graph = occupancy, occupancy.graph
        self.steps = 0  # the work done so far

    def grow(self, net: Net, kept: dict[NetPin, Path]) -> bool:
        """Routes a net that has no paths, round those that it keeps. If a target cannot be reached, it gets none."""
        tree: dict[int, Path] = {}  # the way to each slave at which a branch may begin
        for target in sorted(net.targets, key=lambda target: target not in kept):
            path = kept.get(target) or self._path(net, tree, target)
            if not path:
                self.occupancy.remove(net)
                return False
            self.occupancy.add(net, target, path)
            for depth, (slave, master) in enumerate(path):
                if slave not in tree:
                    tree[slave] = path[:depth]
                if net.targets[target] and self.graph.port(master).bundle == "fifo":
                    break
        return True

    def _path(self, net: Net, tree: dict[int, Path], target: NetPin) -> Path | None:
        starts = {slave: _DEPTH * len(way) for slave, way in tree.items()} or self.occupancy.ports(net.source)
        # A circuit needs only the cheapest lane of a side, unless it must turn back.
        one_lane = net.packet_id is None and not net.targets[target] and net.least_hops > 0
        path = one_lane and self._branch(net, starts, target, one_lane=True)
        path = path or self._branch(net, starts, target, one_lane=False)
        return path and self._joined(net, target, tree.get(path[0][0], []) + path)

    def _joined(self, net: Net, target: NetPin, path: Path) -> Path:
        """From the first wire that it shares with packets of its own id, a net must go their way."""
        if net.packet_id is not None:
            for place, (_, master) in enumerate(path):
                for other in filter(net.may_join, self.occupancy.users.get(master, ())):
                    theirs = self.occupancy.paths[other][target]
                    return path[: place + 1] + theirs[[master for _, master in theirs].index(master) + 1 :]
        return path

    def _branch(self, net: Net, starts: dict[int, float], target: NetPin, one_lane: bool) -> Path | None:
        """A state is a slave, plus the graph's size for each FIFO on the way to it."""
        graph, occupancy, size, fifos = self.graph, self.occupancy, self.graph.size, net.targets[target]
        price = occupancy.price(net)
        goals: dict[int, dict[int, float]] = {}
        for master, cost in occupancy.ports(target).items():
            goals.setdefault(master // PORTS, {})[master] = cost
        columns = occupancy.chosen.get(target)
        sideways = _columns_away((graph.site(columns[0]).column,) if columns else target.columns, graph.columns)
        straight, turning = (
            [rows_between(graph.device, r, target.row, t) for r in range(graph.rows)] for t in (False, True)
        )

        def estimate(column: int, row: int) -> int:
            return sideways[column] + turning[row] if sideways[column] else straight[row]

        best = dict(starts)
        came: dict[int, tuple[int, int]] = {}  # the state before, and the master taken from there
        heap = [
            (cost + estimate(*graph.site(slave)) + fifos, -cost, order, slave)
            for order, (slave, cost) in enumerate(starts.items())
        ]
        heapq.heapify(heap)

        def way_back(state: int) -> Iterator[tuple[int, int]]:
            while state in came:
                state, master = came[state]
                yield state % size, master

        def visit(state: int, cost: float, ahead: int, before: int, master: int) -> None:
            if cost < best.get(state, math.inf):
                best[state], came[state] = cost, (before, master)
                heapq.heappush(heap, (cost + ahead, -cost, -1 if state == _ARRIVED else len(best), state))

        while heap:
            _, negative, _, state = heapq.heappop(heap)
            if state == _ARRIVED:
                return [*way_back(state)][::-1]
            if (cost := -negative) > best[state]:
                continue
            self.steps += 1
            taken, slave = divmod(state, size)
            if taken == fifos:
                for master, extra in goals.get(slave // PORTS, {}).items():
                    if graph.drives(slave, master):
                        visit(_ARRIVED, cost + extra + occupancy.crossing_price(net, slave, master), 0, state, master)
            used = {master for _, master in way_back(state)} if fifos else ()
            for site, lanes, fifo, keeps_lane in graph.exits(slave):
                if (now := taken + fifo) > fifos:
                    continue
                offers = [(price(slave, master), master, onward) for master, onward in lanes if master not in used]
                ahead = estimate(*site) + fifos - now
                for extra, master, onward in [min(offers)] if one_lane and not keeps_lane else offers:
                    visit(onward + now * size, cost + extra, ahead, state, master)
        return None


@lru_cache(maxsize=256)
def _columns_away(columns: tuple[int, ...], count: int) -> list[int]:
    return [min(abs(column - other) for other in columns) for column in range(count)]
