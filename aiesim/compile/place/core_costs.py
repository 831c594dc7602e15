"""What each compute tile would cost a core: mostly the hops of its streams."""

import numpy as np
from numpy.typing import NDArray

from aiesim.compile.design import BalancedDesign
from aiesim.compile.netlist.parts import NetEnd
from aiesim.compile.place.cascades import Costs
from aiesim.compile.place.lanes import Lanes
from aiesim.compile.place.ties import Attempt, Ties, column_ranks
from aiesim.compile.placement import Placement, compute_site, compute_tile
from aiesim.machine.memory import Site
from aiesim.scenario.model import Tile

_SIDEWAYS = 3.5  # a hop east or west costs more than one north or south, so that a lane keeps to its column
_CLAIMED = 12.0  # for a column above the memory tiles of other graphs, whose kernels will want it
_HOME = 0.3  # for each column away from where the graph began
_ROW = 0.2  # for each row further from the memory tiles
_UNSHARED = 40.0  # for a buffer between kernels that would need DMAs
_KEEP = 1e7  # taken off for a tile that the core should stay on
# The steps east and north to the cores with which a core has a memory in common.
_SHARING = [(0, -2), (0, -1), (0, 1), (0, 2), *((side, up) for side in (-1, 1) for up in (-1, 0, 1))]


class CoreCosts:
    def __init__(
        self, design: BalancedDesign, placement: Placement, ties: Ties, lanes: Lanes, attempt: Attempt
    ) -> None:
        self.device = device = design.netlist.device
        self.placement, self.ties, self.lanes, self.attempt = placement, ties, lanes, attempt
        self.columns, self.rows = np.indices((device.columns, device.compute_rows))
        self.base = _ROW * self.rows + 1e-3 * np.array(column_ranks(design, ties.interface))[:, None]
        for site, cost in attempt.avoid.items():
            if site.row > device.memory_rows:
                self.base[compute_tile(site, device)] += cost
        self.free = np.ones(self.base.shape, np.bool_)
        self.tiles: dict[str, Tile] = {}
        self.nearest_consumer: dict[NetEnd, Costs] = {}  # of each broadcast: the hops that its tree would grow by
        self.graph_of = {core: number for number, graph in enumerate(design.graphs) for core in graph.cores}
        self.claims: dict[int, set[int]] = {}  # by graph: the columns of its memory tiles
        self.homes: dict[int, int] = {}
        for core, graph in self.graph_of.items():
            for tie in ties.of.get(core, ()):
                if tie.other.name in placement.channels:
                    column = placement.channels[tie.other.name].site.column
                    self.claims.setdefault(graph, set()).add(column)
                    self.homes.setdefault(graph, column)
        self.claimed = set[int]().union(*self.claims.values())

    def of(self, core: str, partners: list[str]) -> Costs:
        """`partners` has a core for each buffer that this one could share."""
        graph, ties = self.graph_of[core], self.ties.of.get(core, [])
        costs: Costs = self.base.copy()
        costs[[*self.claimed - self.claims.get(graph, set())]] += _CLAIMED
        if site := self.attempt.keep.get(core):
            costs[compute_tile(site, self.device)] -= _KEEP
        if graph in self.homes:
            costs += _HOME * abs(self.columns - self.homes[graph])
        for tie in ties:
            holder = self.ties.holder(tie.other)
            if holder in self.ties.interface:
                (climb,) = self.ties.climbs([tie], from_memory=False)
                away = [abs(self.lanes.nearest(climb, column) - column) for column in range(self.device.columns)]
                costs += tie.weight * (self.rows + _SIDEWAYS * np.array(away)[:, None])
            elif holder != core and (site := self._site(tie.other)):
                costs += tie.weight * self.hops(site)
            if not tie.sends and (siblings := self.nearest_consumer.get(tie.other)) is not None:
                costs += siblings
        for partner in partners:
            if partner in self.tiles:
                alone = np.zeros(costs.shape, np.bool_)
                alone[self.tiles[partner]] = True
                hops = self.hops(compute_site(self.tiles[partner], self.device))
                costs += np.where(_sharing(alone), _ROW * hops / _SIDEWAYS, _UNSHARED + hops)
        if waiting := len(set(partners) - self.tiles.keys()):
            costs += _UNSHARED * np.maximum(waiting - _sharing(self.free), 0)
        return costs

    def placed(self, core: str, tile: Tile) -> None:
        ties = self.ties.of.get(core, [])
        self.tiles[core], self.free[tile] = tile, False
        self.homes.setdefault(self.graph_of[core], tile[0])
        self.lanes.take(self.ties.climbs(ties, from_memory=False), tile[0])
        hops = abs(self.columns - tile[0]) + abs(self.rows - tile[1])
        for tie in ties:
            if tie.weight < 1 and not tie.sends:
                self.nearest_consumer[tie.other] = np.minimum(self.nearest_consumer.get(tie.other, np.inf), hops)
        if self.attempt.spread:
            self.base += self.attempt.spread * len(ties) / (1 + hops) ** 2

    def site_of(self, end: NetEnd) -> Site:
        """Once all cores are placed."""
        if port := self.ties.interface.get(end.name):
            return Site(self.lanes.ports.get(end.name, port.columns[0]), 0)
        site = self._site(end)
        assert site
        return site

    def _site(self, end: NetEnd) -> Site | None:
        holder, channels = self.ties.holder(end), self.placement.channels
        if holder in self.tiles:
            return compute_site(self.tiles[holder], self.device)
        return channels[end.name].site if end.name in channels else self.attempt.hints.get(holder)

    def hops(self, site: Site) -> Costs:
        column, row = compute_tile(site, self.device)
        return np.asarray(_SIDEWAYS * abs(self.columns - column) + abs(self.rows - row), np.float64)


def _sharing(cores: NDArray[np.bool_]) -> NDArray[np.int64]:
    """For each tile, how many of the marked cores address some memory that its own core does."""
    columns, rows = cores.shape
    padded = np.zeros((columns + 2, rows + 4), np.int64)
    padded[1:-1, 2:-2] = cores
    counts = np.zeros(cores.shape, np.int64)
    for east, up in _SHARING:
        counts += padded[1 + east : 1 + east + columns, 2 + up : 2 + up + rows]
    return counts
