"""The places of an mlir-aie program at which an order may have gone wrong, the likeliest first."""

from collections.abc import Iterable, Iterator, Mapping

from aiesim.checks.order_paths import OrderPath
from aiesim.engine.values.cells import bd_cells
from aiesim.frontends.mlir_aie.design import PatternSite
from aiesim.machine.dma import Bd, Channel
from aiesim.phrases import listed

_MOST_LISTED = 4


def reorders(channel: Channel) -> bool:
    """The host's transfers always have sizes and strides, though most are linear."""
    return any(map(_scatters, channel.bds))


def keyword(channel: Channel) -> str:
    return "dimensionsFromStream" if channel.writes else "dimensionsToStream"


def located(channels: Iterable[Channel]) -> str:
    return listed([f"{channel.name} ({_where(channel)})" for channel in channels], _MOST_LISTED)


def suspects(path: OrderPath, sites: Mapping[str, PatternSite]) -> Iterator[str]:
    """A sentence for each kind. Within one, the nearest to the check comes first."""
    if patterned := [channel for channel in path.channels if reorders(channel)]:
        yield f"Check the pattern of {located(patterned)}."
    if path.reordering:
        yield f"Check the `origins` of {listed([port.name for port in path.reordering], _MOST_LISTED)}."
    if senders := [channel for channel in path.channels if any(bd.packet_id is not None for bd in channel.bds)]:
        yield f"Check the ids and the lengths of the packets of {located(senders)}."
    linear = [channel for channel in path.channels if not reorders(channel)]
    ends = sorted((channel for channel in linear if channel.name in sites), key=lambda end: end.tile != "memory")
    for writes in (True, False):
        if bare := [channel for channel in ends if channel.writes == writes]:
            yield f"A {keyword(bare[0])} may be missing at {located(bare)}."
    on_path = (sites[channel.name] for channel in path.channels if channel.name in sites)
    if links := list(dict.fromkeys(site.link_where for site in on_path if site.link_where)):
        yield f"Check the order of the objectFIFOs and their offsets in the link at {listed(links, _MOST_LISTED)}."
    if others := [channel for channel in linear if channel.name not in sites]:
        yield f"Check the offsets and the order of the linear transfers of {located(others)}, or give them strides."


def _scatters(bd: Bd) -> bool:
    addressing = bd.addressing
    leaps = addressing.iteration_wrap > 1 and addressing.iteration_step != addressing.length
    return leaps or bd_cells(addressing, 0).addressing is not None


def _where(channel: Channel) -> str:
    """The line of its pattern, or else of its first transfer."""
    return next((bd.where for bd in (*filter(_scatters, channel.bds), *channel.bds)), channel.where)
