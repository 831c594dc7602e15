"""The element types of AI Engine ports."""

from dataclasses import dataclass
from typing import Any

import numpy as np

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
    def is_float(self) -> bool:
        return "float" in self.component_name

    @property
    def component(self) -> np.dtype[Any]:
        if self.component_name == "bfloat16":
            import ml_dtypes

            return np.dtype(ml_dtypes.bfloat16)
        return np.dtype(self.component_name)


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
