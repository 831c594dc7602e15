"""Which kernels share a core, and which memories a core can address."""

from typing import NamedTuple

from aiesim.device.model import Device
from aiesim.errors import InputError
from aiesim.phrases import natural
from aiesim.scenario.model import Scenario, Tile


class CoreChoice(NamedTuple):
    name: str
    pin: Tile | None


def choose_cores(scenario: Scenario) -> dict[str, CoreChoice]:
    """The core of each kernel. One kernel's `tile` pins all that name the same `core`."""
    pinned: dict[str, tuple[str, Tile]] = {}
    for name, kernel in scenario.kernels.items():
        if kernel.core and kernel.tile:
            other, tile = pinned.setdefault(kernel.core, (name, kernel.tile))
            if tile != kernel.tile:
                cause = f"{other} and {name} share the core {kernel.core}, "
                cause += f"but are pinned to tiles {list(tile)} and {list(kernel.tile)}."
                raise InputError(cause, "Pin only one of them.", scenario.where("kernels", name, "tile"))
    sharing: dict[Tile | str, list[str]] = {}  # by the core's tile, or else by a name for it
    for name in sorted(scenario.kernels, key=natural):
        kernel = scenario.kernels[name]
        pin = pinned[kernel.core][1] if kernel.core and kernel.core in pinned else kernel.tile
        sharing.setdefault(pin or (f"core {kernel.core}" if kernel.core else name), []).append(name)
    return {
        name: CoreChoice("+".join(names), None if isinstance(core, str) else core)
        for core, names in sharing.items()
        for name in names
    }


def inner_tile(device: Device) -> Tile:
    """One whose core addresses as many memories as any does."""
    return 1, device.compute_rows // 2


def addressable(tile: Tile, device: Device) -> list[Tile]:
    """The tiles whose memory a core addresses: its own, and then those to the west, south and north."""
    column, row = tile
    around = (column - 1, row), (column, row - 1), (column, row + 1)
    return [tile, *[(c, r) for c, r in around if c >= 0 and 0 <= r < device.compute_rows]]
