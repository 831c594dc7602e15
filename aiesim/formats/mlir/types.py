"""Memref types, and the values in `dense<...>`."""

import re
from dataclasses import dataclass
from math import prod

from aiesim.device.dtypes import DTYPES, WORD_BYTES, DType
from aiesim.formats.mlir.syntax import Group, Items, Op, spelt

# Where aiesim has no such type, one of the same size stands in.
_SCALARS = {"f16": "float16", "bf16": "bfloat16", "f32": "float", "f64": "int64", "index": "int32", "i1": "int8"}
# Block floating point: the bytes of one block of values, with their shared exponent.
_BLOCKS = {'"v8bfp16ebs8"': 9, '"v16bfp16ebs16"': 17}


@dataclass(frozen=True)
class Memref:
    shape: tuple[int, ...]  # outermost first
    dtype: DType
    sized: bool = True  # else it is `memref<?xT>` or `memref<*xT>`, and counts as one element

    @property
    def strides(self) -> tuple[int, ...]:
        return tuple(prod(self.shape[axis + 1 :]) for axis in range(len(self.shape)))

    @property
    def elements(self) -> int:
        return prod(self.shape)

    @property
    def bytes(self) -> int:
        return self.elements * self.dtype.bytes

    @property
    def words(self) -> int:
        return -(-self.bytes // WORD_BYTES)


def memrefs(op: Op, items: Items, unsized: bool = False) -> list[Memref]:
    """Every memref type among the items, also within brackets. `op` is named in messages."""
    found = []
    for before, item in zip(("", *items), items, strict=False):
        if isinstance(item, Group):
            found += [_memref(op, item, unsized)] if before == "memref" else memrefs(op, item.items, unsized)
    return found


def memref(op: Op, items: Items, unsized: bool = False) -> Memref:
    if not (found := memrefs(op, items, unsized)):
        raise op.error("lacks a memref type.")
    return found[0]


def _memref(op: Op, group: Group, unsized: bool) -> Memref:
    first = group.entries[0] if group.entries else ()
    match = re.fullmatch(r"((?:(?:[0-9]{1,12}|[?*])x){0,16})(.+)", spelt(first).replace(" ", ""))
    name = match[2] if match else ""
    block = next((size for kind, size in _BLOCKS.items() if first and _holds(first[-1], kind)), 0)
    if block:
        dtype: DType | None = DType("bfp16", "uint8", block)
    elif whole := re.fullmatch(r"(u|s|)i(8|16|32|64)", name):
        dtype = DTYPES[f"{whole[1].strip('s')}int{whole[2]}"]
    else:
        dtype = DTYPES.get(_SCALARS.get(name, "uint8" if name.startswith("f8E") else ""))
    open_ended = bool(match and re.search(r"[?*]", match[1]))
    if match is None or dtype is None or (open_ended and not unsized):
        raise op.error(
            f"has the type memref<{spelt(first)}>, which aiesim does not read.",
            "It needs fixed sizes, and integers or floats of whole bytes.",
        )
    if open_ended:
        return Memref((), dtype, sized=False)
    shape = tuple(map(int, match[1].split("x")[:-1]))
    if 0 in shape:
        raise op.error(f"has the type memref<{spelt(first)}>, which holds nothing.", "Give it a size.")
    return Memref(shape, dtype)


def _holds(item: object, token: str) -> bool:
    return isinstance(item, Group) and token in item.items


def dense_literals(items: Items) -> list[str]:
    return [item for item in items if isinstance(item, str) and item.startswith("dense<")]


def dense_integers(literal: str) -> list[int] | None:
    """The elements in order, or one for them all. None unless they are written as whole numbers."""
    words = re.findall(r"[^\s,\[\]]+", literal.removeprefix("dense<").removesuffix(">"))
    return [int(word) for word in words] if all(re.fullmatch(r"-?[0-9]{1,20}", word) for word in words) else None
