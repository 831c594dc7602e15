"""Gives logical tiles their sites. mlir-aie's placer may choose others."""

from collections import Counter, defaultdict
from dataclasses import replace

from aiesim.frontends.mlir_aie.design import ProgramDesign, ProgramTile
from aiesim.frontends.mlir_aie.fifos.declared import ObjectFifo
from aiesim.frontends.mlir_aie.refusals import PLACE_THEM, Illegal, Undecidable
from aiesim.frontends.mlir_aie.tiles import rows_of
from aiesim.machine.memory import Site


class Placer:
    """Cores go next to those that they talk to. Memory and interface tiles share a site only when none is free."""

    def __init__(
        self, design: ProgramDesign, fifos: list[ObjectFifo], addressed: list[tuple[ProgramTile, ProgramTile]]
    ) -> None:
        """In each pair of `addressed`, the first tile's core uses the second's memory."""
        self.design, self.addressed = design, addressed
        self.placed = [tile for tile in design.tiles if not tile.logical]
        pairs = [(fifo.producer, consumer.tile) for fifo in fifos for consumer in fifo.consumers]
        self.channels = Counter([*((fifo.producer, False) for fifo in fifos), *((tile, True) for _, tile in pairs)])
        self.numbered = defaultdict[ProgramTile, set[tuple[bool, int]]](set)  # the channels that its flows name
        for flow in design.flows:
            self.numbered[flow.source.tile].add((False, flow.source.number))
            for target in flow.targets:
                self.numbered[target.tile].add((True, target.number))
                pairs.append((flow.source.tile, target.tile))
        self.channels.update((tile, writes) for tile, own in self.numbered.items() for writes, _ in own)
        self.partners = defaultdict[ProgramTile, list[ProgramTile]](list)
        for first, second in (*pairs, *addressed):
            if first is not second:
                self.partners[first].append(second)
                self.partners[second].append(first)

    def place(self) -> None:
        for kind in ("compute", "memory", "shim"):
            waiting = [tile for tile in self.design.tiles if tile.logical and tile.kind == kind]
            while waiting:
                waiting.remove(tile := max(waiting, key=self._urgency))
                if not (sites := self._sites(tile)):
                    cause = f"there is no free {kind} tile for this logical tile."
                    raise Illegal("placement", cause, "Use fewer workers, or a device with more columns.", tile.where)
                tile.column, tile.row = site = min(sites, key=lambda site: self._cost(tile, site))
                if self._clashes(tile, site):
                    raise Undecidable(
                        f"no {kind} tile has the channels free that this one's flows name.", PLACE_THEM, tile.where
                    )
                self.placed.append(tile)

    def _urgency(self, tile: ProgramTile) -> tuple[int, ...]:
        pinned = (tile.column is not None) + (tile.row is not None)
        if tile.kind != "compute":
            return pinned, self.channels[tile, False] + self.channels[tile, True]
        cores = [other for other in self.partners[tile] if other.kind == "compute"]
        return pinned, sum(other in self.placed for other in cores), len(cores)

    def _sites(self, tile: ProgramTile) -> list[Site]:
        device, taken = self.design.device, {other.site for other in self.placed if other.kind == "compute"}
        columns = device.dma_columns if tile.kind == "shim" else range(device.columns)
        sites = (Site(column, row) for column in columns for row in rows_of(device, tile.kind))
        return [s for s in sites if tile.column in (None, s.column) and tile.row in (None, s.row) and s not in taken]

    def _clashes(self, tile: ProgramTile, site: Site) -> bool:
        return any(other.site == site and self.numbered[other] & self.numbered[tile] for other in self.placed)

    def _cost(self, tile: ProgramTile, site: Site) -> tuple[int, ...]:
        there = replace(tile, column=site.column, row=site.row)
        sharers = [other for other in self.placed if other.site == site]
        channels = max(sum(self.channels[each, writes] for each in (tile, *sharers)) for writes in (False, True))
        crowded = self._clashes(tile, site) or (bool(sharers) and channels > self.design.dma(tile).channels)
        near = [other for other in self.partners[tile] if other in self.placed]
        distance = sum(abs(other.site.column - site.column) for other in near)
        if tile.kind != "compute":
            return crowded, len(sharers), distance
        apart = sum(not there.sees(owner) for user, owner in self.addressed if user is tile and owner in self.placed)
        apart += sum(not user.sees(there) for user, owner in self.addressed if owner is tile and user in self.placed)
        shared = sum(there.sees(other) or other.sees(there) for other in near)
        coming = {other for other in self.partners[tile] if other.kind == "compute" and other not in near}
        free = self._sites(replace(tile, column=None, row=None))
        beside = sum(abs(other.column - site.column) + abs(other.row - site.row) == 1 for other in free)
        return apart, -shared, max(len(coming) - beside, 0), distance
