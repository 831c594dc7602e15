"""An origin says which bytes a word holds: who made them, and their position in that maker's stream.

A kernel may keep samples and change their size. Positions then count the bytes of the resized stream, and the origin's
scale says by which power of two they have grown.
"""

from dataclasses import dataclass
from typing import Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

from aiesim.device.dtypes import DType
from aiesim.engine.values.parts import GraphParts, Place

Origins = NDArray[np.int64]
_Origin = TypeVar("_Origin", int, Origins)

MAKER_SHIFT, _SCALE_SHIFT, _SCALES = 44, 40, 16
POSITION_MASK = (1 << _SCALE_SHIFT) - 1
# What is no sample. MIXED: a kernel made one sample of parts of several. ABSENT: an input that has not come yet.
PAD, MIXED, ABSENT, UNWRITTEN, HEADER, UNTOUCHED = -1, -2, -3, -4, -5, -6


@dataclass(frozen=True)
class Maker:
    """A source, the initial value of a buffer, or a port that makes new data or whose words are numbered afresh."""

    name: str
    kind: Literal["source", "initial", "port"]
    dtype: DType
    instances: int = 1
    group: int = 1


class Makers:
    """Those of one graph, by number. Its endpoints come first."""

    def __init__(self, parts: GraphParts) -> None:
        makers = {at: Maker(e.name, "source", e.dtype, e.instances, e.group) for at, e in parts.endpoints.items()}
        ports = [*(Place("port", name) for name in parts.ports), *(Place("stream", c.name) for c in parts.channels)]
        makers |= {place: Maker(place.name, "port", parts.dtype_at(place)) for place in ports}
        labels = {b.label: b.dtype for b in parts.buffers if b.initial is not None}
        makers |= {Place("buffer", label): Maker(label, "initial", dtype) for label, dtype in labels.items()}
        self.all = list(makers.values())
        self._numbers = {place: number for number, place in enumerate(makers)}

    def at(self, place: Place) -> int:
        return self._numbers[place]

    def first_origin(self, place: Place) -> int:
        return self._numbers[place] << MAKER_SHIFT

    def of(self, origin: int) -> Maker:
        return self.all[origin >> MAKER_SHIFT]


def scaled(first_origin: int, scale: int) -> int:
    """That of a maker, once its samples are resized by this power of two."""
    return first_origin | scale % _SCALES << _SCALE_SHIFT


def scale_of(origin: _Origin) -> _Origin:
    """The power of two by which kernels have resized the sample."""
    scale: _Origin = ((origin >> _SCALE_SHIFT) + _SCALES // 2) % _SCALES - _SCALES // 2
    return scale


def unscaled(origins: Origins) -> Origins:
    """Where the same samples begin in their maker's own stream."""
    if not (origins[origins >= 0] >> _SCALE_SHIFT & _SCALES - 1).any():
        return origins
    scales = scale_of(origins)
    positions = (origins & POSITION_MASK) << np.maximum(-scales, 0) >> np.maximum(scales, 0)
    return np.where(origins < 0, origins, origins >> MAKER_SHIFT << MAKER_SHIFT | positions)


def split_origins(origins: Origins, part_bytes: int, into_bytes: int) -> Origins:
    """One origin for each `into_bytes`, flat, from one for each `part_bytes`."""
    flat = origins.reshape(-1)
    if into_bytes >= part_bytes:
        return flat
    parts = parts_from(flat, part_bytes, into_bytes)
    if flat.min(initial=0) < 0:
        parts.reshape(len(flat), -1)[flat < 0] = flat[flat < 0, None]
    return parts


def parts_from(firsts: Origins, whole_bytes: int, part_bytes: int) -> Origins:
    """Flat: the origins of all the parts, from that of each first one."""
    if whole_bytes == part_bytes:
        return firsts.reshape(-1)
    parts = np.empty((firsts.size, whole_bytes // part_bytes), np.int64)
    for part in range(parts.shape[1]):  # NumPy is slow along so short an axis
        np.add(firsts.reshape(-1), part * part_bytes, out=parts[:, part])
    return parts.reshape(-1)


def resize_origins(origins: Origins, part_bytes: int, old_bytes: int, new_bytes: int) -> Origins:
    """The origins of the same samples at another size, flat, and one for each `part_bytes` as before."""
    unit = min(part_bytes, old_bytes)
    parts = split_origins(origins, part_bytes, unit).reshape(-1, old_bytes // unit)
    first, growth = parts[:, 0], new_bytes.bit_length() - old_bytes.bit_length()
    # Mostly all are whole samples of one maker. Then one of them stands for all, in everything but its position.
    some, every = np.bitwise_or.reduce(first), np.bitwise_and.reduce(first)
    alike = first[:1] if not (some ^ every) & (~POSITION_MASK | old_bytes - 1) else first
    whole = (alike >= 0) & (alike & (old_bytes - 1) == 0)
    for part in range(1, parts.shape[1]):
        whole = whole & (parts[:, part] == first + part * unit)
    starts = first & POSITION_MASK
    (np.left_shift if growth > 0 else np.right_shift)(starts, abs(growth), out=starts)
    starts |= alike & (-1 << MAKER_SHIFT) | (alike + (growth << _SCALE_SHIFT)) & ((_SCALES - 1) << _SCALE_SHIFT)
    resized = parts_from(starts, max(new_bytes, part_bytes), part_bytes)
    if not whole.all():
        whole = np.broadcast_to(whole, len(parts))
        broken = parts[~whole]
        one_code = (broken == broken[:, :1]).all(axis=1) & (broken[:, 0] < 0)
        resized.reshape(len(parts), -1)[~whole] = np.where(one_code, broken[:, 0], MIXED)[:, None]
    return resized
