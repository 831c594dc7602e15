"""The memory accesses of one run of a BD: which bank each needs, and how many words it moves."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aiesim.access.descriptor import Addressing
from aiesim.engine.stepper.records import ACCESS, NO_BANK


@lru_cache(maxsize=256)
def accesses(bd: Addressing, origin: int, line: int, banks: int, tile_words: int, linear: bool) -> NDArray[Any]:
    """Banks count on from those of the tile at address 0 into its neighbours'. With no `banks`, none is needed.

    Successive words at consecutive addresses within one bank word, of `line` words, share an access.
    """
    offsets = bd.offsets() if bd.length else np.zeros(0, np.int64)
    pad = offsets < 0
    # A run of pad words reads nothing, and goes in lines as well.
    addresses = np.where(pad, np.arange(len(offsets)), offsets + origin)
    first = np.ones(len(offsets), bool)
    first[1:] = (np.diff(addresses) != 1) | (addresses[1:] % line == 0) | (pad[1:] != pad[:-1])
    starts = np.flatnonzero(first)
    table = np.empty(len(starts), ACCESS)
    table["words"] = np.diff(starts, append=len(offsets))
    table["bank"] = NO_BANK
    if banks:
        tile, address = np.divmod(addresses[starts], tile_words)
        bank = address // (tile_words // banks) if linear else address // line % banks
        table["bank"] = np.where(pad[starts], NO_BANK, tile * banks + bank)
    return table
