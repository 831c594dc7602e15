"""Whether other patterns would lose samples. An order check cannot tell, if they are not the ones that it follows."""

import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from aiesim.access.spellings import PAD
from aiesim.access.synthesis.loops import Indices
from aiesim.engine.values.parts import Place

Orders = Mapping[Place, Indices]  # the cells that each port of a buffer takes in one pass


def loses_samples(writers: list[Place], before: Orders, after: Orders, cells: int) -> bool:
    """Whether a sample that was read out of the buffer no longer is."""
    for writer in writers:
        was, now = (_delivered(writer, writers, orders, cells) for orders in (before, after))
        # Where the passes differ in length, two of their places meet in some fill if they are congruent.
        classes = math.gcd(len(was), len(now))
        if (was.reshape(-1, classes).any(axis=0) & ~now.reshape(-1, classes).all(axis=0)).any():
            return True
    return False


def _delivered(writer: Place, writers: list[Place], orders: Orders, cells: int) -> NDArray[np.bool_]:
    """For each sample of the writer's pass: it is the last to be written to its cell, and that cell is read."""
    read = np.zeros(cells, bool)
    for port, order in orders.items():
        if port not in writers:
            read[order[order != PAD]] = True
    order = orders[writer]
    stored, last = np.flatnonzero(order != PAD), np.full(cells, -1)
    np.maximum.at(last, order[stored], stored)
    delivered = np.zeros(len(order), bool)
    delivered[last[read & (last >= 0)]] = True
    return delivered
