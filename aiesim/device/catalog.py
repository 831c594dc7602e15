"""Reads the device files. Each one may extend another, and gives every value a status and a source."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from aiesim.device.model import Device, Dma, Dram, Fact, Switches, TileType, Timing
from aiesim.errors import InputError, suggest

DEFAULT_DEVICE = "xcve2802"
_TILES: tuple[TileType, ...] = ("compute", "memory", "shim")
_DATA = Path(__file__).parent / "data"


def device_names() -> list[str]:
    return sorted(path.stem for path in _DATA.glob("*.toml"))


def _facts(path: Path) -> dict[str, Fact]:
    sections = tomllib.loads(path.read_text(encoding="utf-8"))
    facts = _facts(_DATA / sections.pop("extends")) if "extends" in sections else {}
    for section, entries in sections.items():
        facts |= {f"{section}.{name}": Fact(*entry) for name, entry in entries.items()}
    return facts


@cache
def load_device(name: str = DEFAULT_DEVICE) -> Device:
    if name not in device_names():
        raise InputError(f"unknown device '{name}'.", suggest(name, device_names()))
    facts = _facts(_DATA / f"{name}.toml")

    def section(prefix: str) -> dict[str, Any]:
        return {
            key.removeprefix(f"{prefix}."): tuple(fact.value) if isinstance(fact.value, list) else fact.value
            for key, fact in facts.items()
            if key.startswith(f"{prefix}.")
        }

    return Device(
        name=name,
        **section("array"),
        memory=Dma("memory", **section("dma"), **section("memory")),
        compute=Dma("compute", **section("dma"), **section("compute")),
        shim=Dma("shim", **section("dma"), **section("shim")),
        switches=Switches(
            slaves={tile: section("slaves")[tile] for tile in _TILES},
            masters={tile: section("masters")[tile] for tile in _TILES},
            crossings={tile: section(f"{tile}_crossings") for tile in _TILES},
            **section("switch"),
        ),
        external=Dram(**section("external")),
        timing=Timing(**section("timing")),
        mlir_aie_timing=section("mlir_aie_timing"),
        timing_ranges=section("timing_ranges"),
        facts=facts,
    )
