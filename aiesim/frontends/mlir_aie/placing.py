"""Gives logical tiles their sites. mlir-aie's placer may choose others."""

from collections import Counter, defaultdict
from dataclasses import replace

from aiesim.device.model import Device
from aiesim.frontends.mlir_aie.design import Design, Tile
from aiesim.frontends.mlir_aie.fifos.declared import Fifo
from aiesim.frontends.mlir_aie.refusals import Illegal
from aiesim.frontends.mlir_aie.tiles import rows_of
from aiesim.machine.memory import Site


def place_tiles(design: Design, fifos: list[Fifo], neighbours: list[tuple[Tile, Tile]]) -> None:
    """In each pair of `neighbours`, the first tile's core addresses the second's memory."""
    pairs = [(fifo.producer, consumer.tile) for fifo in fifos for consumer in fifo.consumers]
    pairs += [(flow.source.tile, target.tile) for flow in design.flows for target in flow.targets]
    partners = defaultdict[Tile, list[Tile]](list)
    for first, second in pairs:
        partners[first].append(second)
        partners[second].append(first)
    sends = Counter([*(fifo.producer for fifo in fifos), *(p.tile for p in {flow.source for flow in design.flows})])
    receives = Counter(target for _, target in pairs)
    placed = [tile for tile in design.tiles if not tile.logical]

    def cost(tile: Tile, site: Site) -> tuple[int, ...]:
        there = replace(tile, column=site.column, row=site.row)
        sharers = [tile, *(other for other in placed if other.site == site)]
        channels = max(sum(counts[other] for other in sharers) for counts in (sends, receives))
        near = [other for other in partners[tile] if other in placed]
        apart = sum(not there.sees(b) for a, b in neighbours if a is tile and b in placed)
        apart += sum(not a.sees(there) for a, b in neighbours if b is tile and a in placed)
        shared = sum(there.sees(other) or other.sees(there) for other in near if tile.kind == "compute")
        distance = sum(abs(other.site.column - site.column) for other in near)
        return len(sharers) > 1 and channels > design.dma(tile).channels, len(sharers), apart, -shared, distance

    for kind in ("compute", "memory", "shim"):
        waiting = [tile for tile in design.tiles if tile.logical and tile.kind == kind]
        # Those with a column or row go first, and among the rest those that need the most channels.
        waiting.sort(key=lambda t: (t.column is None, t.row is None, kind != "compute" and -sends[t] - receives[t]))
        for tile in waiting:
            taken = {other.site for other in placed if other.kind == "compute"}
            sites = [site for site in _sites(design.device, tile) if site not in taken]
            if not sites:
                cause = f"there is no free {kind} tile for this logical tile."
                raise Illegal("placement", cause, "Use fewer workers, or a device with more columns.", tile.where)
            tile.column, tile.row = min(sites, key=lambda site: cost(tile, site))
            placed.append(tile)


def _sites(device: Device, tile: Tile) -> list[Site]:
    columns = device.dma_columns if tile.kind == "shim" else range(device.columns)
    sites = [Site(column, row) for column in columns for row in rows_of(device, tile.kind)]
    return [site for site in sites if tile.column in (None, site.column) and tile.row in (None, site.row)]
