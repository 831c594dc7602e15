"""Why a core found no place, and whether that proves that it has none."""

from aiesim.compile.netlist.cores import inner_tile
from aiesim.compile.netlist.parts import Netlist
from aiesim.compile.place.core_memories import CoreMemories, Need, Piece, capacity
from aiesim.compile.refusal import NoProgram
from aiesim.device.dtypes import WORD_BYTES
from aiesim.errors import Problem
from aiesim.phrases import listed
from aiesim.scenario.model import Tile

_RESOURCES = ("bytes", "input DMA channels", "output DMA channels", "BDs", "locks")  # in the order of a Need
_FIX = "Use smaller or single buffers or fewer ports, or leave free tiles beside such kernels."


def no_room_for_core(core: str, pieces: list[Piece], netlist: Netlist) -> NoProgram:
    """The proofs count only buffers that are the core's alone, since DMAs could take a shared one elsewhere."""
    kernel, device = netlist.cores[core][0], netlist.device
    memories = CoreMemories(device)
    memories.cores = dict(netlist.core_pins)
    certain = [piece for piece in pieces if len(piece.cores) == 1]
    options = {piece: tiles for piece in certain if (tiles := memories.options(piece))}
    if cause := _crowded(core, options, capacity(device)):
        return NoProgram(Problem("resources", cause, _FIX, kernel.name, kernel.where), proved=True)
    own = [piece for piece in certain if piece.cores == (core,)]
    memories.cores.setdefault(core, inner_tile(device))  # unpinned, it gets the best place
    free = kernel.pin or not any(piece.pin for piece in own)
    if free and not memories.settle(own) and memories.exhausted:
        cause = f"{_names(own)} cannot be packed into the tiles that {core} addresses."
        return NoProgram(Problem("resources", cause, _FIX, kernel.name, kernel.where), proved=True)
    cause = f"no place was found for {core} and its buffers, though one may exist."
    fix = "Pin the kernels and their buffers with `tile`, or use smaller or single buffers."
    return NoProgram(Problem("resources", cause, fix, kernel.name, kernel.where), proved=False)


def _crowded(core: str, options: dict[Piece, list[Tile]], each: Need) -> str | None:
    """Pinned buffers that, with all that they could push aside, need more than their tiles have."""
    for resource, noun in enumerate(_RESOURCES):
        users = {piece: set(tiles) for piece, tiles in options.items() if piece.need[resource]}
        tiles = set[Tile]().union(*(where for piece, where in users.items() if core in piece.cores))
        while True:
            inside = [piece for piece, where in users.items() if where <= tiles]
            need, scale = sum(piece.need[resource] for piece in inside), WORD_BYTES if resource == 0 else 1
            if need > each[resource] * len(tiles):
                return (
                    f"{_names(inside)} need {need * scale:,} {noun}, and the {len(tiles)} tiles that their pinned "
                    f"cores address have {each[resource] * len(tiles) * scale:,}."
                )
            wider = tiles.union(*(where for where in users.values() if where & tiles))
            if wider == tiles:
                break
            tiles = wider
    return None


def _names(pieces: list[Piece]) -> str:
    return listed([*dict.fromkeys(piece.name for piece in pieces)])
