"""An origin says which bytes a word holds: who made them, and their position in that maker's stream.

A kernel may keep samples and change their size. Positions then count the bytes of the resized stream, and the origin's
scale says by which power of two they have grown.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from aiesim.device.dtypes import DType
from aiesim.engine.values.parts import GraphParts

Origins = NDArray[np.int64]

MAKER_SHIFT, _SCALE_SHIFT, _SCALES = 44, 40, 16
POSITION_MASK = (1 << _SCALE_SHIFT) - 1
# What is no sample. MIXED: a kernel made one sample of parts of several. ABSENT: an input that has not come yet.
PAD, MIXED, ABSENT, UNWRITTEN, HEADER, UNTOUCHED = -1, -2, -3, -4, -5, -6


@dataclass(frozen=True)
class Maker:
    """A source, a kernel's output that makes new data, or the initial value of a buffer."""

    name: str
    kind: Literal["source", "kernel", "initial"]
    dtype: DType
    instances: int = 1
    group: int = 1
    unused: int = 0


class Makers:
    """Those of one graph, by number. Its endpoints come first."""

    def __init__(self, parts: GraphParts) -> None:
        self.all = [Maker(e.name, "source", e.dtype, e.instances, e.group, e.unused) for e in parts.graph.endpoints]
        self.all += [Maker(port.name, "kernel", port.dtype) for port in parts.ports.values() if port.output]
        labels = {b.label or b.name: b.dtype for b in parts.buffers if b.initial is not None}
        self.all += [Maker(label, "initial", dtype) for label, dtype in labels.items()]
        self._numbers = {(maker.kind, maker.name): number for number, maker in enumerate(self.all)}

    def number(self, kind: Literal["source", "kernel", "initial"], name: str) -> int:
        return self._numbers[kind, name]

    def first_origin(self, kind: Literal["source", "kernel", "initial"], name: str) -> int:
        return self.number(kind, name) << MAKER_SHIFT

    def of(self, origin: int) -> Maker:
        return self.all[origin >> MAKER_SHIFT]


def scale_of(origin: int) -> int:
    """The power of two by which kernels have resized the sample."""
    return ((origin >> _SCALE_SHIFT) + _SCALES // 2) % _SCALES - _SCALES // 2


def unscaled(origins: Origins) -> Origins:
    """Where the same samples begin in their maker's own stream."""
    scales = ((origins >> _SCALE_SHIFT) + _SCALES // 2) % _SCALES - _SCALES // 2
    positions = (origins & POSITION_MASK) << np.maximum(-scales, 0) >> np.maximum(scales, 0)
    return origins >> MAKER_SHIFT << MAKER_SHIFT | positions


def split_origins(origins: Origins, part_bytes: int, into_bytes: int) -> Origins:
    """One origin for each `into_bytes`, flat, from one for each `part_bytes`."""
    flat = origins.reshape(-1)
    if into_bytes >= part_bytes:
        return flat
    return (flat[:, None] + np.arange(0, part_bytes, into_bytes) * (flat >= 0)[:, None]).reshape(-1)


def resize_origins(origins: Origins, part_bytes: int, old_bytes: int, new_bytes: int) -> Origins:
    """The origins of the same samples at another size, flat, and one for each `part_bytes` as before."""
    unit = min(part_bytes, old_bytes)
    parts = split_origins(origins, part_bytes, unit).reshape(-1, old_bytes // unit)
    first = parts[:, :1]
    whole = (parts == first + np.arange(0, old_bytes, unit)).all(axis=1, keepdims=True) & (first % old_bytes == 0)
    scale = ((first >> _SCALE_SHIFT) + new_bytes.bit_length() - old_bytes.bit_length()) % _SCALES
    position = (first & POSITION_MASK) // old_bytes * new_bytes
    starts = first >> MAKER_SHIFT << MAKER_SHIFT | scale << _SCALE_SHIFT | position
    code = np.where((parts == first).all(axis=1, keepdims=True) & (first < 0), first, MIXED)
    return np.where(whole & (first >= 0), starts + np.arange(0, new_bytes, part_bytes), code).reshape(-1)
