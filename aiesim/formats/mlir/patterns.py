"""mlir-aie's access patterns as they are written: in elements, with the outermost dimension first."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from aiesim.formats.mlir.syntax import Group, Items, Op, after, groups
from aiesim.formats.mlir.types import Memref, memref

Resolve = Callable[[Op, Items], int]  # the number that a literal or a `%value` stands for


class Dimension(NamedTuple):
    size: int
    stride: int


@dataclass(frozen=True)
class WrittenBd:
    """An `aie.dma_bd` or a `dma_memcpy_nd`."""

    buffer: str  # its `%value`
    type: Memref
    offset: int
    length: int | None  # None if it is not stated
    dimensions: tuple[Dimension, ...] = ()
    pads: tuple[tuple[int, int], ...] = ()  # before and after


def _pairs(op: Op, items: Items, first: str, second: str) -> list[tuple[int, int]]:
    """Every `<first = a, second = b>`, however deep."""
    found = []
    for item in items:
        if isinstance(item, Group) and first in item.fields:
            found.append((op.integer(item.fields[first]), op.integer(item.fields.get(second, ()))))
        elif isinstance(item, Group):
            found += _pairs(op, item.items, first, second)
    return found


def dimensions(op: Op, items: Items) -> tuple[Dimension, ...]:
    """Of a list such as `[<size = 4, stride = 1>]`, or the older `[<4, 1>]`, among the items."""
    entries = [entry for group in groups(items, "[") for entry in groups(group.items, "<")]
    found = []
    for entry in entries:
        if "const_pad_before" in entry.fields:
            continue
        if len(entry.entries) != 2:
            raise op.error("has a dimension that is not <size = n, stride = m>.")
        size = entry.fields.get("size") or entry.fields.get("wrap") or entry.entries[0]
        stride = entry.fields.get("stride") or entry.fields.get("step") or entry.entries[1]
        found.append(Dimension(op.integer(size), op.integer(stride)))
    return tuple(found)


def pads(op: Op, items: Items) -> tuple[tuple[int, int], ...]:
    return tuple(_pairs(op, items, "const_pad_before", "const_pad_after"))


def _numbers(op: Op, items: Items, resolve: Resolve) -> list[int]:
    lists = groups(items[:1], "[")
    return [resolve(op, entry) for group in lists for entry in group.entries]


def _zipped(op: Op, sizes: list[int], strides: list[int]) -> tuple[Dimension, ...]:
    if len(sizes) != len(strides):
        raise op.error(f"has {len(sizes)} sizes but {len(strides)} strides.", "Give a stride for each size.")
    return tuple(map(Dimension, sizes, strides))


def decode_bd(op: Op, resolve: Resolve = Op.integer) -> WrittenBd:
    """`aie.dma_bd(%b : T, 0, 64, [<size, stride>])`, or `(%b : T offset = 0 len = 64 sizes = [] strides = [])`."""
    first, rest = op.argument(0), op.arguments[1:]
    everything = tuple(item for entry in op.arguments for item in entry)
    placed = [entry for entry in rest if not isinstance(entry[0], Group) and entry[1:2] != ("=",)]
    offset = after(everything, "offset") or (placed[0] if placed else (0,))
    length = after(everything, "len") or (placed[1] if placed[1:] else ())
    sizes, strides = (_numbers(op, after(everything, key), resolve) for key in ("sizes", "strides"))
    listed = dimensions(op, everything)
    return WrittenBd(
        op.operand(),
        memref(op, first, unsized=bool(length)),
        resolve(op, offset),
        resolve(op, length) if length else None,
        listed or _zipped(op, sizes, strides),
        pads(op, everything),
    )


def decode_memcpy(op: Op, resolve: Resolve = Op.integer) -> tuple[WrittenBd, tuple[int, ...]]:
    """`dma_memcpy_nd(%arg[offsets][sizes][strides])`, and its offsets. It starts at the sum of offset × stride."""
    entry = next((entry for entry in op.arguments if groups(entry, "[")), ())
    if len(lists := groups(entry, "[")) != 3 or not isinstance(entry[0], str):
        raise op.error("needs a buffer with [offsets][sizes][strides].")
    offsets, sizes, strides = (_numbers(op, (group,), resolve) for group in lists)
    if len(strides) == len(sizes) - 1:  # until July 2024 the innermost stride was not written
        strides.append(1)
    if len(offsets) != len(sizes) or len(sizes) != 4:
        raise op.error(f"has {len(offsets)} offsets and {len(sizes)} sizes.", "Give four of each.")
    listed = _zipped(op, sizes, strides)
    start = sum(offset * dimension.stride for offset, dimension in zip(offsets, listed, strict=True))
    return WrittenBd(entry[0], memref(op, op.items, unsized=True), start, None, listed), tuple(offsets)
