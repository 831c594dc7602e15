"""The device that a program names, and its tiles."""

import re
from dataclasses import replace

from aiesim.device.catalog import load_device
from aiesim.device.model import Device, TileType
from aiesim.formats.mlir.syntax import Op, spelt
from aiesim.frontends.mlir_aie.design import ProgramDesign, ProgramTile
from aiesim.frontends.mlir_aie.refusals import Illegal, not_modelled

MAX_TILES = 512
_KINDS: dict[str, TileType] = {"CoreTile": "compute", "MemTile": "memory", "ShimNOCTile": "shim", "ShimPLTile": "shim"}


def named_device(op: Op, instead: str = "") -> Device:
    """`instead` replaces the name in `aie.device(...)`."""
    name = instead or spelt(op.argument(0))
    if name in ("ipu", "npu"):  # npu1 until April and May 2024, with the column that has no interface DMA
        return _columns(load_device("npu1"), 5)
    if name in ("npu1", "npu2", "xcve2302", "xcve2802", "xc2ve3858"):
        return load_device(name)
    sliced = re.fullmatch(r"(npu[12])_([1-8])col", name)
    if sliced and int(sliced[2]) <= load_device(sliced[1]).columns:
        return _columns(load_device(sliced[1]), int(sliced[2]))
    if name.startswith("xcvc"):
        raise not_modelled(op, f"the first generation of AI Engine, which {name} has", "It covers AIE-ML and later.")
    raise op.error(
        f"names the unknown device '{name}'.",
        "Use npu1, npu2, a slice such as npu1_1col, xcve2302 or xcve2802, there or with --set device=npu1.",
    )


def _columns(device: Device, columns: int) -> Device:
    return replace(device, columns=columns, dma_columns=tuple(range(columns)))


def rows_of(device: Device, kind: TileType) -> range:
    first_compute = 1 + device.memory_rows
    rows = {"memory": range(1, first_compute), "compute": range(first_compute, first_compute + device.compute_rows)}
    return rows.get(kind, range(1))


def declare_tile(design: ProgramDesign, op: Op) -> ProgramTile:
    device, logical = design.device, op.name == "aie.logical_tile"
    column, row = (None if logical and op.argument(n) == ("?",) else op.integer(op.argument(n)) for n in range(2))
    if logical:
        written = spelt(op.groups("<")[0].items) if op.groups("<") else ""
        if written not in _KINDS:
            raise op.error(f"has the unknown type '{written}'.", f"Choose from: {', '.join(_KINDS)}.")
        kinds = [_KINDS[written]]
    else:
        kinds = list(dict.fromkeys(_KINDS.values()))
    kinds = [kind for kind in kinds if row is None or row in rows_of(device, kind)]
    if not kinds or not 0 <= (column or 0) < device.columns:
        raise Illegal(
            "placement",
            f"the device has no such tile in column {'?' if column is None else column}, row {row}: it has columns 0 "
            f"to {device.columns - 1}, and compute tiles in rows {1 + device.memory_rows} to "
            f"{rows_of(device, 'compute')[-1]}.",
            "Move the tile, or name a larger device.",
            op.where,
        )
    tile = ProgramTile(kinds[0], column, row, op.where, logical and None in (column, row))
    if len(design.tiles) == MAX_TILES:
        raise op.error(f"is one more than the limit of {MAX_TILES} tiles.", "Declare each tile once.")
    design.tiles.append(tile)
    return tile
