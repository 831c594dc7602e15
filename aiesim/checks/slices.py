"""The part of a port's samples that `select` picks, and the parts that no check picks."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aiesim.access.rearrange import NamedAxis
from aiesim.errors import InputError
from aiesim.phrases import plural


class SelectedAxis(NamedTuple):
    name: str
    size: int
    pitch: int  # the samples from one index to the next
    chosen: int


@dataclass(frozen=True)
class Slice:
    """Of block after block. Without cuts, it is the whole stream."""

    axes: tuple[NamedAxis, ...] = ()  # of a whole block, outermost first
    cuts: tuple[SelectedAxis, ...] = ()  # outermost first

    @property
    def count(self) -> int:
        """How many such slices make the whole."""
        return math.prod(cut.size for cut in self.cuts)

    def holds(self, start: int, count: int, parts: int) -> NDArray[np.bool_]:
        """Which of so many places of the stream lie in it, where a sample takes `parts` places."""
        inside = np.ones(count, bool)
        for cut in self.cuts if count else ():
            first, within = divmod(start, cut.pitch * parts)
            run = min(cut.pitch * parts, count)  # a longer one reaches beyond these places
            indices = np.arange(first, first + min(cut.size, count + 1)) % cut.size
            skipped = max(0, run - (cut.pitch * parts - within))
            pattern = np.repeat((indices == cut.chosen)[: count // run + 2], run)
            inside &= np.tile(pattern, -(-(skipped + count) // len(pattern)))[skipped : skipped + count]
        return inside

    def places(self, samples: NDArray[np.int64]) -> NDArray[np.int64]:
        """Where its own samples, counted from 0, lie in the stream."""
        for cut in reversed(self.cuts):
            outer, inner = np.divmod(samples, cut.pitch)
            samples = (outer * cut.size + cut.chosen) * cut.pitch + inner
        return samples


WHOLE = Slice()


def slice_of(axes: tuple[NamedAxis, ...], select: Mapping[str, int]) -> Slice:
    cuts = []
    for place, (name, size) in enumerate(axes):
        if select.get(name, 0) >= size:
            cause = f"select has {name}: {select[name]}, but the indices of that axis go from 0 to {size - 1}."
            raise InputError(cause, "Use one of those, or change its size under axes.")
        if name in select and size > 1:
            cuts.append(SelectedAxis(name, size, math.prod(axis.size for axis in axes[place + 1 :]), select[name]))
    return Slice(axes, tuple(cuts))


def unselected(slices: Iterable[tuple[str, Slice]]) -> Iterator[str]:
    """Names what these slices of these ports leave out. Only slices that are cut alike complete each other."""
    alike: dict[tuple[str, tuple[tuple[int, int], ...]], list[Slice]] = {}
    for port, each in slices:
        if each.cuts:
            alike.setdefault((port, tuple((cut.size, cut.pitch) for cut in each.cuts)), []).append(each)
    for (port, _), own in alike.items():
        cuts = own[0].cuts
        sizes = [cut.size for cut in cuts]
        taken = {int(np.ravel_multi_index([cut.chosen for cut in each.cuts], sizes)) for each in own}
        if missing := own[0].count - len(taken):
            first = np.unravel_index(min(set(range(len(taken) + 1)) - taken), sizes)
            indices = " ".join(f"{cut.name}={index}" for cut, index in zip(cuts, first, strict=True))
            yield f"{port} where {indices}" + (f" (and {plural(missing - 1, 'more slice')})" if missing > 1 else "")
