"""The element types of AI Engine ports."""

from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

WORD_BYTES = 4


@dataclass(frozen=True)
class DType:
    """A sample is one component, or two (real, then imaginary) when it is complex."""

    name: str
    component_name: str
    component_bytes: int
    components: int = 1

    @property
    def bytes(self) -> int:
        return self.component_bytes * self.components

    @property
    def per_word(self) -> int:
        """The samples that a DMA can only move together."""
        return max(WORD_BYTES // self.bytes, 1)

    def samples_in(self, words: int) -> int:
        return words * WORD_BYTES // self.bytes

    @property
    def is_float(self) -> bool:
        return "float" in self.component_name

    @property
    def component(self) -> np.dtype[Any]:
        if self.component_name == "bfloat16":
            import ml_dtypes

            return cast(np.dtype[Any], np.dtype(ml_dtypes.bfloat16))
        return np.dtype(self.component_name)

    def to_samples(self, components: NDArray[Any]) -> NDArray[Any]:
        """Components along the last axis as NumPy samples. Complex types become complex128."""
        with np.errstate(invalid="ignore"):
            return components.astype(np.float64).view(np.complex128) if self.components == 2 else components

    def from_samples(self, samples: NDArray[Any]) -> NDArray[Any]:
        """The reverse. Integer types round to the nearest value, and saturate."""
        if self.components == 2:
            samples = np.ascontiguousarray(samples, np.complex128).view(np.float64)
        if self.is_float or samples.dtype == self.component:
            with np.errstate(over="ignore"):
                return np.ascontiguousarray(samples, self.component)
        limits = np.iinfo(self.component)
        if samples.dtype.kind in "iu":
            own = np.iinfo(samples.dtype)
            return samples.clip(max(limits.min, own.min), min(limits.max, own.max)).astype(self.component, order="C")
        rounded = np.rint(samples.astype(np.float64, copy=False))
        highest = limits.max if limits.bits < 64 else np.nextafter(limits.max, 0)
        return rounded.clip(limits.min, highest, out=rounded).astype(self.component, order="C")


DTYPES = {
    dtype.name: dtype
    for dtype in (
        *(DType(f"{sign}int{bits}", f"{sign}int{bits}", bits // 8) for bits in (8, 16, 32, 64) for sign in ("", "u")),
        DType("cint16", "int16", 2, components=2),
        DType("cint32", "int32", 4, components=2),
        DType("float", "float32", 4),
        DType("cfloat", "float32", 4, components=2),
        DType("float16", "float16", 2),
        DType("bfloat16", "bfloat16", 2),
        DType("cbfloat16", "bfloat16", 2, components=2),
    )
}
