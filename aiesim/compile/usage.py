"""What a machine program uses of each memory tile."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from aiesim.compile.place.addresses import aligned, pieces
from aiesim.device.dtypes import WORD_BYTES
from aiesim.machine.dma import Channel
from aiesim.machine.memory import Site
from aiesim.machine.program import Machine


@dataclass(frozen=True)
class TileUse:
    site: Site
    buffers: Mapping[str, int]  # the byte address of each one's first copy, from this tile's start
    bytes: int
    s2mm: int
    mm2s: int
    bds: tuple[int, ...]  # of each pool
    locks: int


def tile_uses(machine: Machine) -> tuple[TileUse, ...]:
    """Row by row."""
    dma = machine.device.memory
    copies = [(copy, copy.site) for copy in machine.buffers if copy.tile == "memory" and copy.site]
    starts = {(copy.label, site, copy.address) for copy, site in copies}
    firsts: dict[str, int] = {}  # counted from the start of the row
    addresses: dict[Site, dict[str, int]] = defaultdict(dict)
    words: Counter[Site] = Counter()
    for copy, home in copies:
        label = copy.label
        first = firsts.setdefault(label, home.column * dma.memory_words + copy.address)
        followed = (copy.label, home, copy.address + aligned(copy.words)) in starts  # then the gap is lost too
        size = aligned(copy.words) if followed else copy.words
        for side, extent in pieces(copy.address, size, dma.memory_words).items():
            site = Site(home.column + side, home.row)
            words[site] += extent.end - extent.start
            addresses[site][label] = (first - site.column * dma.memory_words) * WORD_BYTES
    channels: dict[Site, list[Channel]] = defaultdict(list)
    for channel in machine.channels:
        if channel.tile == "memory" and channel.site:
            channels[channel.site].append(channel)
    locks = Counter(lock.site for lock in machine.locks if lock.tile == "memory")
    uses = []
    for site in sorted({*words, *channels}, key=lambda site: (site.row, site.column)):
        pools = [0] * dma.bd_pools
        for channel in channels[site]:
            pools[(channel.number or 0) % dma.bd_pools] += len(channel.bds)
        s2mm = sum(channel.writes for channel in channels[site])
        buffers = dict(sorted(addresses[site].items(), key=lambda entry: entry[1]))
        mm2s = len(channels[site]) - s2mm
        uses.append(TileUse(site, buffers, words[site] * WORD_BYTES, s2mm, mm2s, tuple(pools), locks[site]))
    return tuple(uses)
