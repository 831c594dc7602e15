"""What each memory tile holds, and who collides at its banks."""

from aiesim.checks.result import Collision, TileFigures
from aiesim.device.dtypes import WORD_BYTES
from aiesim.engine.observation import IslandTiming
from aiesim.engine.old_islands import first_column
from aiesim.mapping.program import Channel, Program


def tile_figures(program: Program, timings: list[IslandTiming]) -> list[TileFigures]:
    conflicts: dict[tuple[int, int], list[float]] = {}
    collisions: dict[tuple[int, int], list[Collision]] = {}
    for island, timing in zip(program.islands, timings, strict=True):
        west, actors = first_column(island), [graph.actors for graph in island.graphs]
        conflicts |= {(west + column, row): banks for (column, row), banks in timing.conflicts.items()}
        for pair, count in sorted(timing.collisions.items(), key=lambda item: -item[1]):
            loser, winner = (actors[graph][actor] for graph, actor in pair)
            assert isinstance(loser, Channel) and loser.memory.site
            tile = loser.memory.site.column, loser.memory.site.row
            collisions.setdefault(tile, []).append(Collision(loser.name, winner.name, count))
    sites = {memory.name: memory.site for graph in program.graphs() for memory in graph.memories if memory.site}
    size, figures = program.device.memory.memory_bytes, []
    for use in program.tiles:
        tile = use.column, use.row
        addresses = {
            name: sites[name].address * WORD_BYTES + (sites[name].column - use.column) * size for name in use.buffers
        }
        banks = tuple(conflicts.get(tile, [0.0] * program.device.banks))
        losses = tuple(collisions.get(tile, ()))
        figures.append(TileFigures(*tile, addresses, use.bytes, use.s2mm, use.mm2s, use.bds, use.locks, banks, losses))
    return figures
