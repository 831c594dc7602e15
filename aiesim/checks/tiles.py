"""What each memory tile holds, and who collides at its banks."""

from collections import defaultdict

from aiesim.checks.result import Collision, TileFigures
from aiesim.compile.usage import tile_uses
from aiesim.engine.events import Recording
from aiesim.machine.memory import Site
from aiesim.machine.program import Machine


def tile_figures(machine: Machine, recording: Recording, first_row: int = 0) -> list[TileFigures]:
    """`first_row` is the number that the design gives to the lowest memory row."""
    sites = {channel.name: channel.site for channel in machine.channels}
    collisions: dict[Site | None, list[Collision]] = defaultdict(list)
    for (loser, winner), count in sorted(recording.collisions.items(), key=lambda item: -item[1]):
        collisions[sites[loser]].append(Collision(loser, winner, count))
    return [
        TileFigures(
            name=f"[{use.site.column}, {use.site.row - 1 + first_row}]",
            column=use.site.column,
            row=use.site.row - 1,
            buffers=dict(use.buffers),
            bytes=use.bytes,
            s2mm=use.s2mm,
            mm2s=use.mm2s,
            bds=use.bds,
            locks=use.locks,
            conflicts=tuple(recording.conflicts.get(use.site, [0.0] * machine.device.banks)),
            collisions=tuple(collisions[use.site]),
        )
        for use in tile_uses(machine)
    ]
