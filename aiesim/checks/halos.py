"""Order checks whose axes reach further than their sizes say, with a `halo`, or less far, with a `crop`."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aiesim.access.rearrange import NamedAxis
from aiesim.errors import InputError, suggest
from aiesim.scenario.model import Expectation

Groups = Sequence[Sequence[NamedAxis]]  # the brackets before the arrow, outermost first


def axis_ranges(stated: Expectation, groups: Groups, after: Sequence[NamedAxis]) -> dict[str, range]:
    """The indices that each axis after the arrow runs through."""
    ranges = {axis.name: range(axis.size) for axis in after}
    moved = [axis.name for group in groups for axis in group if axis.name in ranges]
    for key, sign, amounts in ("halo", 1, stated.halo), ("crop", -1, stated.crop):
        for name, amount in amounts.items():
            if name not in moved:
                cause = f"{key} has the axis {name[:100]!r}, which does not stand on both sides of the arrow."
                raise InputError(cause, suggest(name, moved))
            first, last = (amount, amount) if isinstance(amount, int) else amount
            ranges[name] = range(ranges[name].start - sign * first, ranges[name].stop + sign * last)
            if not ranges[name]:
                raise InputError(
                    f"crop leaves nothing of the axis {name}.", "Its size under axes is that before the crop."
                )
    return ranges


def halo_order(groups: Groups, ranges: Mapping[str, range], select: Mapping[str, int]) -> NDArray[np.int64]:
    """For each sample that arrives, its place in the reference's block. Beyond its bracket it is padding, or -1."""
    running = {name: np.arange(own.start, own.stop) for name, own in ranges.items() if name not in select}
    indices: dict[str, Any] = {**select, **dict(zip(running, np.ix_(*running.values()), strict=True))}
    places = np.zeros([len(own) for own in running.values()], np.int64)
    inside = np.ones(places.shape, bool)
    for group in groups:
        size, within = math.prod(axis.size for axis in group), np.int64(0)
        for axis in group:
            within = within * axis.size + indices.get(axis.name, 0)
        places = places * size + within
        inside &= (within >= 0) & (within < size)
    return np.where(inside, places, -1).ravel()


def in_whole_groups(order: NDArray[np.int64], samples: int) -> bool:
    """Whether it takes so many samples at a time, from a multiple of that, or as much padding."""
    if len(order) % samples:
        return False
    groups = order.reshape(-1, samples)
    whole = np.where(groups[:, :1] < 0, -1, groups[:, :1] // samples * samples + np.arange(samples))
    return np.array_equal(groups, whole)
