"""The values that a source sends: its own data first, then generated data."""

import zlib
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aiesim.device.dtypes import WORD_BYTES, DType
from aiesim.machine.interface import Endpoint

_NOISE_SAMPLES = 16381  # a prime, so that no frame or instance repeats another
_NOISE_LEVELS = 511  # small enough that an unscaled FFT of a few thousand points does not saturate 16 bits


class Signal:
    def __init__(self, source: Endpoint) -> None:
        self._source = source
        self._sent = 0  # components

    def next_words(self, words: int) -> NDArray[np.uint32]:
        given = self._source.values
        start, end = self._sent, self._sent + words * WORD_BYTES // self._source.dtype.component_bytes
        self._sent = end
        if given is None or start >= len(given):
            return self._generated(start, end).view(np.uint32)
        own = given[start:end]
        return np.concatenate([own, self._generated(start + len(own), end)]).view(np.uint32)

    def _generated(self, start: int, end: int) -> NDArray[Any]:
        dtype = self._source.dtype
        if self._source.data == "ramp":
            with np.errstate(over="ignore"):
                return np.arange(start, end).astype(dtype.component)
        noise = _noise(self._source.name, dtype)
        first = start % len(noise)
        return np.concatenate([noise[first:], *[noise] * ((first + end - start - 1) // len(noise))])[: end - start]


@lru_cache(maxsize=256)
def _noise(name: str, dtype: DType) -> NDArray[Any]:
    levels = min(_NOISE_LEVELS, 2 ** (8 * dtype.component_bytes) - 1)
    random = np.random.default_rng(zlib.crc32(name.encode()))
    # Steps that are never zero: each sample differs from the one before.
    steps = random.integers(1, levels, (dtype.components, _NOISE_SAMPLES), np.int32)
    noise = np.cumsum(steps, axis=1, dtype=np.int32) % levels
    return (noise - (0 if dtype.component.kind == "u" else levels // 2)).T.astype(dtype.component, order="C").ravel()
