"""A very large buffer, which keeps 32 bits of each word's origin and no value."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from aiesim.engine.values.cells import Cells
from aiesim.engine.values.origins import PAD, POSITION_MASK, UNWRITTEN
from aiesim.engine.values.words import Words
from aiesim.errors import InputError

_SPAN = 1 << 30  # a cell holds its word's position modulo this, and the latest write tells the rest


class PackedWords:
    """All its samples must be of one maker. `refusal` is raised if they are not."""

    def __init__(self, size: int, refusal: InputError) -> None:
        self.size, self.refusal = size, refusal
        self._latest: int | None = None

    @cached_property
    def _cells(self) -> NDArray[np.int32]:
        return np.full(self.size, UNWRITTEN, np.int32)

    def write(self, cells: Cells, words: Words) -> None:
        origins = words.origins.ravel()
        samples = origins if origins.min() >= 0 else origins[origins >= 0]
        if len(samples):
            lowest, highest = int(samples.min()), int(samples.max())
            if (lowest ^ highest | lowest ^ (lowest if self._latest is None else self._latest)) > POSITION_MASK:
                raise self.refusal
            self._latest = highest
        packed = origins >> 2 & _SPAN - 1
        self._cells[cells.where] = packed if samples is origins else np.where(origins < 0, origins, packed)

    def read(self, cells: Cells) -> Words:
        packed = self._cells[cells.where].astype(np.int64)
        first = ((self._latest or 0) >> 2) - _SPAN // 2
        origins = (first + (packed - first & _SPAN - 1)) << 2
        if packed.min() < 0:
            origins = np.where(packed < 0, packed, origins)
        if cells.pads is not None:
            origins[cells.pads] = PAD
        return Words(None, origins.reshape(1, -1, 1))
