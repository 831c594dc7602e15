"""Works out dimensions with which the ends of objectFIFOs might mend an order. None of them has been tried yet."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

import numpy as np

from aiesim.access.descriptor import Addressing
from aiesim.access.respell import bd_as_strided
from aiesim.access.synthesis.loops import Indices, outlines
from aiesim.checks.order.check import OrderCheck
from aiesim.checks.result import Fix
from aiesim.checks.upstream import Feeding
from aiesim.device.dtypes import WORD_BYTES
from aiesim.diagnose.dispatch.arrivals import GotAndWanted
from aiesim.diagnose.dispatch.suspects import keyword, located, reorders
from aiesim.engine.values.parts import Place
from aiesim.formats.mlir.patterns import Dimension
from aiesim.frontends.mlir_aie.design import PatternSite
from aiesim.machine.dma import Channel

_MOST_OF_A_KIND = 6  # each costs a whole run


def new_dimensions(
    failed: list[OrderCheck], sites: Mapping[str, PatternSite], arrivals: GotAndWanted | None
) -> Iterator[Fix]:
    """The likeliest first. To remove a pattern comes last, since its writer meant something by it."""
    groups = sorted(_side_by_side(failed, sites), key=lambda group: _unlikelihood(group[0], failed[0]))
    if arrivals:
        yield from islice(_reordered(groups, failed[0], sites, arrivals), _MOST_OF_A_KIND)
    yield from islice((_fix(group, (), sites) for group in groups if reorders(group[0])), _MOST_OF_A_KIND)


def _reordered(
    groups: list[tuple[Channel, ...]], failed: OrderCheck, sites: Mapping[str, PatternSite], arrivals: GotAndWanted
) -> Iterator[Fix]:
    for group in groups:
        dtype = failed.numbering.parts.dtype_at(Place("stream", group[0].name))
        addresses = _wanted_addresses(group[0], arrivals)
        if addresses is not None and (dimensions := _dimensions(addresses, dtype.bytes)):
            yield _fix(group, dimensions, sites)


def _fix(channels: tuple[Channel, ...], dimensions: tuple[Dimension, ...], sites: Mapping[str, PatternSite]) -> Fix:
    """No dimensions remove those that the channels have."""
    fifos: dict[str, Any] = {}
    for site in (sites[channel.name] for channel in channels):
        fifos.setdefault(site.fifo, {"dimensions": {}})["dimensions"][site.end] = list(map(list, dimensions))
    ends, attribute = located(channels), keyword(channels[0])
    spelt = ", ".join(f"<size = {size}, stride = {stride}>" for size, stride in dimensions)
    why = f"give {ends} {attribute} [{spelt}]" if dimensions else f"remove the {attribute} of {ends}"
    return Fix(why, {"objectfifos": fifos})


def _side_by_side(failed: list[OrderCheck], sites: Mapping[str, PatternSite]) -> Iterator[tuple[Channel, ...]]:
    """Like ends with as much before them, as are those of the branches of a join. One at least is the first check's."""
    feeding = Feeding(failed[0].numbering.parts)
    groups = defaultdict[object, dict[str, Channel]](dict)
    for channel in (each for check in failed for each in check.path.channels if each.name in sites and each.bds):
        before, own = len(feeding.of(Place("stream", channel.name), "origins")), channel.bds[0].addressing
        groups[before, channel.tile, channel.writes, own.length, own.steps, own.wraps][channel.name] = channel
    on_path = {channel.name for channel in failed[0].path.channels}
    return (tuple(group.values()) for group in groups.values() if on_path & group.keys())


def _unlikelihood(channel: Channel, check: OrderCheck) -> tuple[bool, ...]:
    """A change before a core also changes what its kernel sees."""
    way = list(check.path.scales)
    later = way[: way.index(Place("stream", channel.name))]
    before_core = any(Place("port", port.name) in later for port in check.path.outputs)
    return before_core, not reorders(channel), channel.tile != "memory", not channel.writes


def _wanted_addresses(channel: Channel, arrivals: GotAndWanted) -> Indices | None:
    """Of the words of its BD, if nothing after it reorders. They follow from the first object that is wrong."""
    addressing = channel.bds[0].addressing
    length = addressing.length
    if not length or any(map(any, addressing.pads)):
        return None
    got, wanted = arrivals.first_wrong_object(length)
    if len(got) < length or not np.array_equal(np.sort(got), np.sort(wanted)):
        return None
    sources = np.empty(length, np.int64)  # for each place, that of the word which belongs there
    sources[np.argsort(wanted, kind="stable")] = np.argsort(got, kind="stable")
    old = addressing.offsets()
    if not channel.writes:
        return old[sources]
    return np.argsort(sources)[old] if old.max() < length else None


def _dimensions(addresses: Indices, element_bytes: int) -> tuple[Dimension, ...]:
    """Empty if they are in order, or are no nest of loops."""
    outline = next(outlines(addresses), None)
    if outline is None or len(outline.loops) < 2:
        return ()
    steps, wraps = tuple(loop.stride or 1 for loop in outline.loops), [loop.wrap for loop in outline.loops]
    addressing = Addressing(0, len(addresses), steps, (*wraps[:-1], 0), ((0, 0),) * len(steps))
    strided = bd_as_strided(addressing, element_bytes, len(addresses) * WORD_BYTES // element_bytes)
    return tuple(map(Dimension, strided.sizes, strided.strides)) if strided else ()
