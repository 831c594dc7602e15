"""Tilings as ADF C++."""

import textwrap
from collections.abc import Iterable, Sequence

from aiesim.access.spellings import Tiling


def braced(values: Iterable[object]) -> str:
    return "{" + ", ".join(map(str, values)) + "}"


def _tiling(tiling: Tiling) -> str:
    """The fields are in an order that every release of ADF accepts."""
    lines = [f".{key} = {braced(getattr(tiling, key))}," for key in ("buffer_dimension", "tiling_dimension", "offset")]
    if tiling.tile_traversal:
        lines.append(".tile_traversal = {")
        for loop in tiling.tile_traversal:
            lines.append(f"    {{.dimension = {loop.dimension}, .stride = {loop.stride}, .wrap = {loop.wrap}}},")
        lines.append("},")
    if tiling.packet_port_id >= 0:
        lines.append(f".packet_port_id = {tiling.packet_port_id},")
    if tiling.repetition != 1:
        lines.append(f".repetition = {tiling.repetition},")
    if tiling.boundary_dimension:
        lines.append(f".boundary_dimension = {braced(tiling.boundary_dimension)},")
    return "\n".join(["adf::tiling({", *(f"    {line}" for line in lines), "})"])


def tilings_cpp(tilings: Sequence[Tiling]) -> str:
    """What is assigned to read_access or write_access. Each tiling must have its shapes and its offset filled in."""
    if len(tilings) == 1:
        return _tiling(tilings[0])
    return "{\n" + textwrap.indent(",\n".join(map(_tiling, tilings)), "    ") + ",\n}"
