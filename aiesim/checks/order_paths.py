"""The way that the samples of an order check take, and whether the check can be made on it."""

import math
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aiesim.access.rearrange import NamedAxis, Rearrangement, stated_axes
from aiesim.access.spellings import Rearrange
from aiesim.checks.halos import Groups, axis_ranges, halo_order
from aiesim.checks.slices import WHOLE, Slice, slice_of
from aiesim.checks.upstream import Feeding
from aiesim.connectivity import descendants
from aiesim.engine.values.functions import resizes
from aiesim.engine.values.parts import GraphParts, Place
from aiesim.errors import InputError
from aiesim.machine.core import CorePort
from aiesim.machine.dma import Channel
from aiesim.machine.interface import Endpoint
from aiesim.scenario.model import Expectation

MAX_BLOCK_SAMPLES = 1 << 24
MAX_SOURCE_BLOCK_SAMPLES = 1 << 32  # from a source, whose blocks need not be held


@dataclass(frozen=True, eq=False)
class OrderPath:
    scales: dict[Place, int]  # each place on it, the nearest first; by what power of two its samples grow from there
    reference: Place | None  # of same_as, where it begins
    rearrangement: Rearrangement | None
    sources: tuple[Endpoint, ...]  # whose samples the check sees
    channels: tuple[Channel, ...]  # whose patterns lie on it
    outputs: tuple[CorePort, ...]  # of kernels on it, which keep their origins
    renumbered: frozenset[Place]  # the outputs just before the reference, whose samples count as new for this check
    split: Slice = WHOLE  # of the reference's samples, those that are rearranged
    join: Slice = WHOLE  # of the samples that arrive, those that are compared
    halo: NDArray[np.int64] | None = None  # with a halo or a crop: the places in the reference's block, -1 for padding
    forks_at: str = ""  # where samples of the reference may leave it for other ports
    joined_at: str = ""  # where other samples than the reference's enter it

    @property
    def patterned(self) -> list[Channel]:
        return [channel for channel in self.channels if channel.patterned]

    @property
    def reordering(self) -> list[CorePort]:
        return [port for port in self.outputs if port.order is not None]


def contiguous_path(stated: Expectation, place: Place, feeding: Feeding, where: str) -> OrderPath:
    assert stated.contiguous
    parts, at = feeding.parts, place.name
    covered = feeding.of(place, "origins")
    _refuse_new_data(_outputs(covered, parts), parts, at, where)
    sources = feeding.sources(place, "origins")
    if not sources:
        raise InputError(f"no source's samples reach {at}, so they have no order.", "Remove the check.", where)
    path = _path(covered, feeding, where, sources)
    dtype, sending = parts.dtype_at(place), {at: end for at, end in parts.endpoints.items() if end in sources}
    sizes = {end.dtype.bytes * 2.0 ** path.scales[at] for at, end in sending.items()}
    for key in ("contiguous", "hop", "frame"):
        if (samples := getattr(stated, key)) and (
            len(sizes) > 1 or samples * dtype.bytes % max(sizes) or min(sizes) < 1
        ):
            what = "runs" if key == "contiguous" else f"{key}s"
            cause = f"{what} of {samples} {dtype.name} at {at} are not whole samples of one size."
            raise InputError(cause, "Use same_as here, or check where the sources' own type is in use.", where)
    return path


def same_as_path(stated: Expectation, place: Place, reference: Place, feeding: Feeding, where: str) -> OrderPath:
    parts, at = feeding.parts, place.name
    covered = feeding.of(place, "origins", stop_at=reference)
    if reference not in covered[1:]:
        behind = [port for port in _outputs(covered, parts) if reference in feeding.of(Place("port", port.name), "all")]
        _refuse_new_data(behind, parts, at, where)
        cause = f"the samples at {at} do not come from {reference.name}."
        raise InputError(cause, "same_as takes a port upstream; a kernel passes on its first input.", where)
    held = reference not in parts.endpoints or stated.halo or stated.crop
    try:
        rearrangement, split, join, halo = _rearranged(stated, MAX_BLOCK_SAMPLES if held else MAX_SOURCE_BLOCK_SAMPLES)
    except InputError as error:
        raise error.at(where) from None
    own = _downstream(reference, covered, feeding)
    forks = [each.name for each in own[1:] if not set(feeding.after(each, "origins")) <= set(own)]
    joins = [each.name for each in own if each != reference and not set(feeding.before(each, "origins")) <= set(own)]
    if join.cuts:
        covered = own  # the other slices come by ways of which this check says nothing
    # A kernel may turn equal origins, such as those of padding, into different values.
    between = [each for each in covered if each != reference]
    makers = {port.name for port in _outputs(feeding.of(reference, "none"), parts)}
    renumbered = frozenset(Place("port", name) for name in makers - {port.name for port in _outputs(between, parts)})
    sources = feeding.sources(reference, "origins")
    path = _path(covered, feeding, where, sources, reference, rearrangement, renumbered)
    return replace(
        path, split=split, join=join, halo=halo, forks_at=next(iter(forks), ""), joined_at=next(iter(joins), "")
    )


def _downstream(reference: Place, covered: list[Place], feeding: Feeding) -> list[Place]:
    """Those of `covered` that the reference's samples can pass."""
    inside = set(covered)
    steps = [(place, later) for place in covered for later in feeding.after(place, "origins") if later in inside]
    reached = {reference} | descendants(steps, [reference])[reference]
    return [place for place in covered if place in reached]


def _outputs(places: list[Place], parts: GraphParts) -> list[CorePort]:
    return [parts.ports[name] for kind, name in places if kind == "port" and parts.ports[name].output]


def _refuse_new_data(outputs: list[CorePort], parts: GraphParts, at: str, where: str) -> None:
    for port in outputs:
        if not port.keeps_origins:
            cause = f"the order at {at} cannot be checked, because {port.name} makes new data."
            fix = f'Check from there on, with same_as: "{port.name}", or state the `origins` of what writes it.'
            inputs = parts.routine_of[port.name].inputs
            if inputs and inputs[0].words != port.words:
                own, first = (f"{each.samples:,} {each.dtype.name}" for each in (port, inputs[0]))
                cause += f" It has {own} ({port.where}), where {inputs[0].name} has {first}."
                fix = f"If that is a mistake, correct the size.\n{fix}"
            raise InputError(cause, fix, where)


class _Rearranged(NamedTuple):
    """It takes a slice of the reference to a slice of what arrives."""

    rearrangement: Rearrangement | None = None
    split: Slice = WHOLE
    join: Slice = WHOLE
    halo: NDArray[np.int64] | None = None


def _rearranged(stated: Expectation, most: int) -> _Rearranged:
    if not (stated.transposed or stated.rearrange):
        return _Rearranged()
    groups, after = _axes(stated)
    before, ranges = tuple(chain(*groups)), axis_ranges(stated, groups, after)
    arriving = tuple(NamedAxis(name, own.stop - own.start) for name, own in ranges.items())
    select = {axis: int(index) for axis, index in stated.select.items()}
    split, join = slice_of(before, select), slice_of(arriving, select)
    if (size := max(math.prod(axis.size for axis in side) for side in (before, arriving))) > most:
        cause = f"this check takes blocks of {size:,} samples, and the limit is {most:,}."
        raise InputError(cause, "It applies to block after block, so leave out the outer axes that stay put.")
    target = tuple(axis for axis in after if axis.name not in select)
    halo = halo_order(groups, ranges, select) if stated.halo or stated.crop else None
    if halo is not None and halo.max() < 0:
        raise InputError("this check expects nothing but padding.", "Check its halo and its crop.")
    if halo is not None and stated.ignore_padding:
        halo = halo[halo >= 0]
    return _Rearranged(Rearrangement(tuple(axis for axis in before if axis in target), target), split, join, halo)


def _axes(stated: Expectation) -> tuple[Groups, tuple[NamedAxis, ...]]:
    if stated.transposed:
        rows, columns = NamedAxis("row", stated.transposed[0]), NamedAxis("column", stated.transposed[1])
        return [(rows, columns)], (columns, rows)
    assert stated.rearrange
    return stated_axes(Rearrange(rearrange=stated.rearrange, axes=stated.axes), stated.select)


def _path(
    covered: list[Place],
    feeding: Feeding,
    where: str,
    sources: list[Endpoint],
    reference: Place | None = None,
    rearrangement: Rearrangement | None = None,
    renumbered: frozenset[Place] = frozenset(),
) -> OrderPath:
    parts, place = feeding.parts, covered[0]
    actors = [parts.machine.actor[name] for kind, name in covered if kind == "stream"]
    # A channel's stream lies before its write pattern, and after its read pattern.
    channels = [
        actor
        for actor in actors
        if isinstance(actor, Channel) and Place("stream", actor.name) != (place if actor.writes else reference)
    ]
    outputs = [port for port in _outputs([each for each in covered if each != reference], parts) if port.keeps_origins]
    scales = _scales(covered, reference, feeding, where)
    return OrderPath(scales, reference, rearrangement, tuple(sources), tuple(channels), tuple(outputs), renumbered)


def _scales(covered: list[Place], reference: Place | None, feeding: Feeding, where: str) -> dict[Place, int]:
    parts, scales = feeding.parts, {covered[0]: 0}
    for place in covered:
        for earlier in feeding.before(place, "origins") if place != reference else ():
            scale = scales[place]
            if place.kind == earlier.kind == "port" and parts.ports[place.name].output:
                first, output = parts.ports[earlier.name], parts.ports[place.name]
                scale += round(math.log2(output.dtype.bytes / first.dtype.bytes)) if resizes(first, output) else 0
            if scales.setdefault(earlier, scale) != scale:
                cause = f"the samples of {earlier.name} reach {covered[0].name} in two different sizes."
                raise InputError(cause, "Check each way before they meet.", where)
    return {place: scales[place] for place in covered}
