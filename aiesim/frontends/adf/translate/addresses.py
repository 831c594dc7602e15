"""The addresses of shared buffers. A scenario holds that of the first copy, and the others follow it."""

import math
from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

from aiesim.compile.place.addresses import ALIGNMENT
from aiesim.device.catalog import load_device
from aiesim.device.dtypes import DTYPES, WORD_BYTES
from aiesim.errors import InputError
from aiesim.frontends.adf.translate.graph import AdfGraph
from aiesim.frontends.adf.translate.parts import AdfNode, Entry

_ALIGNMENT_BYTES = ALIGNMENT * WORD_BYTES


class StatedAddresses(NamedTuple):
    copies: list[int]  # in bytes, from the start of the first copy's tile
    where: str


def from_first_tile(place: Entry, first: Entry) -> Entry:
    """A copy in the east or west neighbour has an address as seen from the first copy's tile."""
    if not all(each["kind"] == "address" and len(each["numbers"]) >= 3 for each in (place, first)):
        return place
    (column, row, address), (home, home_row, _) = place["numbers"][-3:], first["numbers"][-3:]
    if row != home_row or abs(column - home) != 1:
        return place
    return place | {"numbers": [home, row, address + (column - home) * load_device().memory.memory_bytes]}


def keep_addresses(stated: Mapping[AdfNode, StatedAddresses], graph: AdfGraph) -> None:
    """The buffers have their tiles already."""
    tile_bytes = load_device().memory.memory_bytes
    spans = {buffer: _span(buffer.entry, addresses[0]) for buffer, (addresses, _) in stated.items()}
    for buffer, (addresses, where) in stated.items():
        span = spans[buffer]
        if addresses != list(span[: len(addresses)]):
            _check_overlaps(buffer, stated, tile_bytes)
            neighbours = [spans[b] for b in spans if b is not buffer and b.entry["tile"] == buffer.entry["tile"]]
            in_the_way = any(other.start < span.stop and span.start < other.stop for other in neighbours)
            if in_the_way or span.stop > tile_bytes or not all(0 <= each < tile_bytes for each in addresses):
                reason = "the tile is kept, but aiesim puts the copies one after another"
                graph.leave_out("location<buffer>", reason, where)
                continue
        buffer.entry["address"] = span.start
        if any((address - span.start) % _ALIGNMENT_BYTES for address in addresses):
            reason = f"the copies after the first follow at multiples of {_ALIGNMENT_BYTES} bytes"
            graph.leave_out("location<buffer>", reason, where)


def _check_overlaps(buffer: AdfNode, stated: Mapping[AdfNode, StatedAddresses], tile_bytes: int) -> None:
    """For copies that the scenario will not keep at their addresses, where a run could not find this."""
    copies = [
        (other, other.entry["tile"][0] * tile_bytes + address)
        for other, (addresses, _) in stated.items()
        if other.entry["tile"][1] == buffer.entry["tile"][1]
        for address in addresses
    ]
    for (first, start), (second, later) in pairwise(sorted(copies, key=lambda copy: copy[1])):
        if later - start < _bytes(first.entry):
            cause = f"a copy of {second.name} begins {later - start:,} bytes into one of {first.name}."
            fix = f"Move one: a copy of {first.name} has {_bytes(first.entry):,} bytes."
            raise InputError(cause, fix, stated[buffer].where)


def _bytes(buffer: Entry) -> int:
    return max(1, math.prod(buffer["shape"]) * DTYPES[buffer["dtype"]].bytes)


def _span(buffer: Entry, address: int) -> range:
    """Where aiesim starts each copy. It stops where the last one ends."""
    size = _bytes(buffer)
    pitch = -(-size // _ALIGNMENT_BYTES) * _ALIGNMENT_BYTES
    return range(address, address + (buffer.get("num_buffers", 1) - 1) * pitch + size, pitch)
