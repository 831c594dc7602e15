"""Which kernels share a core, and which memories a core reaches."""

from aiesim.device.model import Device
from aiesim.errors import InputError
from aiesim.scenario.model import Scenario, Tile

Seat = Tile | str  # a core: its tile if that is pinned


def find_seats(scenario: Scenario) -> dict[str, Seat]:
    """The core of each kernel. One kernel's `tile` pins all that name the same `core`."""
    pinned: dict[str, tuple[str, Tile]] = {}
    for name, kernel in scenario.kernels.items():
        if kernel.core and kernel.tile:
            other, tile = pinned.setdefault(kernel.core, (name, kernel.tile))
            if tile != kernel.tile:
                cause = f"{other} and {name} share the core {kernel.core}, "
                cause += f"but are pinned to tiles {list(tile)} and {list(kernel.tile)}."
                raise InputError(cause, "Pin only one of them.", scenario.where("kernels", name, "tile"))
    seats: dict[str, Seat] = {}
    for name, kernel in scenario.kernels.items():
        shared = kernel.core and (pinned[kernel.core][1] if kernel.core in pinned else f"core {kernel.core}")
        seats[name] = kernel.tile or shared or name
    return seats


def reachable(tile: Tile, device: Device) -> set[Tile]:
    """The tiles whose memory a core addresses: its own, and those to the north, south and west."""
    column, row = tile
    around = (column, row + 1), (column, row - 1), (column - 1, row)
    return {tile, *((c, r) for c, r in around if c >= 0 and 0 <= r < device.compute_rows)}
