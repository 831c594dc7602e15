"""The places of an mlir-aie program at which an order may have gone wrong, the likeliest first."""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from aiesim.checks.order_paths import OrderPath
from aiesim.diagnose.dispatch.arrivals import GotAndWanted
from aiesim.engine.values.cells import bd_cells
from aiesim.engine.values.origins import UNWRITTEN
from aiesim.frontends.mlir_aie.design import LinkSite, PatternSite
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


def links_on(path: OrderPath, sites: Mapping[str, PatternSite]) -> list[LinkSite]:
    """The joins and distributes, the nearest to the check first."""
    ends = (sites[channel.name] for channel in path.channels if channel.name in sites)
    return list(dict.fromkeys(end.link for end in ends if end.link))


def misplaces_a_part(path: OrderPath, sites: Mapping[str, PatternSite], arrivals: GotAndWanted) -> bool:
    """Whether one part of a link arrives for another. No dimensions mend that: they move words only within one."""
    parts = [channel.bds[0].words for channel in path.channels if channel.name in sites and sites[channel.name].link]
    if not parts:
        return False
    got, wanted = arrivals.first_wrong_object(min(parts))
    return len(got) > 0 and UNWRITTEN not in got and not np.isin(got, wanted).any()


def suspects(path: OrderPath, sites: Mapping[str, PatternSite], arrivals: GotAndWanted | None) -> Iterator[str]:
    """A sentence for each kind. Within one, the nearest to the check comes first."""
    if patterned := [channel for channel in path.channels if reorders(channel)]:
        yield f"Check the pattern of {located(patterned)}."
    if path.reordering:
        yield f"Check the `origins` of {listed([port.name for port in path.reordering], _MOST_LISTED)}."
    if senders := [channel for channel in path.channels if any(bd.packet_id is not None for bd in channel.bds)]:
        yield f"Check the ids and the lengths of the packets of {located(senders)}."
    linear = [channel for channel in path.channels if not reorders(channel)]
    links = [link.where for link in links_on(path, sites)]
    check_links = f"Check the order of the objectFIFOs and their offsets in the link at {listed(links, _MOST_LISTED)}."
    if arrivals and misplaces_a_part(path, sites, arrivals):
        yield f"A whole object arrives in the place of another. {check_links}"
    elif not (arrivals and UNWRITTEN in arrivals.first_wrong_object(1).got):  # there, a transfer has left a gap
        yield from _missing_dimensions([channel for channel in linear if channel.name in sites])
        if links:
            yield check_links
    if others := [channel for channel in linear if channel.name not in sites]:
        yield f"Check the offsets and the order of the linear transfers of {located(others)}, or give them strides."


def _missing_dimensions(linear_ends: list[Channel]) -> Iterator[str]:
    ends = sorted(linear_ends, key=lambda end: end.tile != "memory")
    for writes in (True, False):
        if bare := [channel for channel in ends if channel.writes == writes]:
            yield f"A {keyword(bare[0])} may be missing at {located(bare)}."


def _scatters(bd: Bd) -> bool:
    addressing = bd.addressing
    leaps = addressing.iteration_wrap > 1 and addressing.iteration_step != addressing.length
    return leaps or bd_cells(addressing, 0).addressing is not None


def _where(channel: Channel) -> str:
    """The line of its pattern, or else of its first transfer."""
    return next((bd.where for bd in (*filter(_scatters, channel.bds), *channel.bds)), channel.where)
