"""The order in which memory tiles are offered to shared buffers: those whose streams can run straight come first."""

from collections.abc import Callable, Iterable, Iterator

from aiesim.compile.design import BalancedDesign
from aiesim.compile.netlist.parts import NetBuffer
from aiesim.compile.place.lanes import Lanes
from aiesim.compile.place.ties import Attempt, Tie, Ties, column_ranks
from aiesim.compile.place.tiles import MemoryTile
from aiesim.compile.placement import memory_site


class TileOrder:
    def __init__(self, design: BalancedDesign, ties: Ties, attempt: Attempt) -> None:
        self.ties, self.attempt = ties, attempt
        self.ranks = column_ranks(design, ties.interface)
        self.lanes = Lanes(design.netlist.device, attempt.fill)
        self.columns = {core: pin[0] for core, pin in design.netlist.core_pins.items()}  # and of the buffers so far

    def ranked(
        self, tiles: Iterable[MemoryTile], buffers: list[NetBuffer], usable: Callable[[MemoryTile], bool]
    ) -> Iterator[MemoryTile]:
        """Most buffers take the first that is offered, so the others are ranked only when they are asked for."""
        ties = self._ties(buffers)
        climbs = self.ties.climbs(ties, from_memory=True)
        pulls = [
            (self.columns[name], tie.weight) for tie in ties if (name := self.ties.holder(tie.other)) in self.columns
        ]
        columns: dict[int, float] = {}
        later = []
        for tile in filter(usable, sorted(tiles, key=lambda tile: (tile.row, self.ranks[tile.column]))):
            if tile.column not in columns:
                pull = sum(weight * abs(tile.column - column) for column, weight in pulls)
                columns[tile.column] = pull + self.lanes.sideways(climbs, tile.column)
            if cost := columns[tile.column] + self.attempt.avoid.get(memory_site((tile.column, tile.row)), 0):
                later.append((cost, tile))
            else:
                yield tile
        yield from (tile for _, tile in sorted(later, key=lambda each: each[0]))

    def placed(self, tile: MemoryTile, buffers: list[NetBuffer]) -> None:
        self.lanes.take(self.ties.climbs(self._ties(buffers), from_memory=True), tile.column)
        self.columns |= {buffer.name: tile.column for buffer in buffers}

    def _ties(self, buffers: list[NetBuffer]) -> list[Tie]:
        return [tie for buffer in buffers for tie in self.ties.of.get(buffer.name, ())]
