"""A port's patterns as ADF tilings that give the same order, and are as legal as they were."""

import math
from itertools import chain

from aiesim.access.lowering import lower
from aiesim.access.nest import to_nest, view_of
from aiesim.access.respell import as_tilings, reshapings
from aiesim.access.spellings import Addressed, Pattern, Tiling
from aiesim.device.dtypes import DType
from aiesim.device.model import Dma


def as_adf(
    patterns: tuple[Pattern, ...], shape: tuple[int, ...], dtype: DType, dma: Dma, write: bool
) -> list[Tiling] | None:
    """None where ADF has no such tilings. No pattern is the whole buffer in order."""

    def is_legal(*tilings: Pattern) -> bool:
        return lower(tilings, shape, dtype, dma, write, "").transfer is not None

    def spelt(pattern: Addressed) -> Tiling | None:
        for tiling in as_tilings(pattern, shape) or ():
            if isinstance(pattern, Tiling) or not is_legal(pattern):
                return tiling
            ways = chain([tiling], reshapings(to_nest(tiling, shape), view_of(tiling, shape)))
            return next(filter(is_legal, ways), None)
        return None

    if not patterns:
        # The buffer's own shape may have more dimensions than a BD, or rows that are not whole words.
        whole = [
            Tiling(buffer_dimension=view, tiling_dimension=view, offset=(0,) * len(view))
            for view in (shape, (math.prod(shape),))
        ]
        return [next(filter(is_legal, whole), whole[0])]
    lowered = lower(patterns, shape, dtype, dma, write, "")
    tilings = [tiling for pattern in lowered.patterns if (tiling := spelt(pattern))]
    complete = 0 < len(tilings) == len(lowered.patterns)
    return tilings if complete and (lowered.transfer is None or is_legal(*tilings)) else None
