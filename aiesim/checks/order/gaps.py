"""Notices a margin or a window whose samples do not follow each other in the signal, as when blocks are dealt out."""

from collections.abc import Iterator

import numpy as np

from aiesim.checks.order.arbitration import Arbitration
from aiesim.checks.order.check import Numbering, OrderCheck
from aiesim.checks.order.contiguous import Contiguous
from aiesim.checks.order.history import history_words
from aiesim.checks.order.instances import InstanceOrigins, after_gaps, neighbours
from aiesim.checks.order.watcher import Watcher
from aiesim.checks.upstream import Feeding
from aiesim.engine.values.origins import MAKER_SHIFT, Origins, split_origins
from aiesim.engine.values.parts import Place
from aiesim.engine.values.words import Words


class GapWatcher(Watcher):
    """Watches samples on their way to the input `history`, twice round so that it sees one period join the next."""

    def __init__(self, history: str, place: Place, feeding: Feeding, numbering: Numbering) -> None:
        super().__init__(place, feeding.sources(place, "origins"), numbering)
        self.history, self.period = history, 2 * self.period
        self._is_initial = np.array([maker.kind == "initial" for maker in numbering.makers.all])
        self._latest: Origins = np.zeros(0, np.int64)  # of each instance

    def arrive(self, words: Words) -> None:
        origins = words.origins[words.origins >= 0]
        origins = origins[~self._is_initial[origins >> MAKER_SHIFT]]
        if self.found or not origins.size:
            return
        part, size = self.numbering.part_bytes, self.numbering.sample_bytes(int(origins.max()))
        unit, signal = min(part, size), InstanceOrigins(self.numbering, size)
        origins = np.concatenate([self._latest, split_origins(origins, part, unit)])
        earlier, later = neighbours(signal.of(origins))
        self.found = bool(after_gaps(signal.positions(origins), earlier, unit).any())
        self._latest = origins[later >= len(origins)]


def gap_watchers(feeding: Feeding, numbering: Numbering) -> list[GapWatcher]:
    histories = [name for name, port in feeding.parts.ports.items() if history_words(port)]
    watchers = [GapWatcher(name, place, feeding, numbering) for name in histories for place in _inputs(name, feeding)]
    if watchers:
        arbitration = Arbitration(feeding.parts)
        for watcher in watchers:
            watcher.found |= bool(arbitration.doubt(feeding.of(watcher.place, "origins"), "order", watcher.history, ""))
    return watchers


def _inputs(history: str, feeding: Feeding) -> list[Place]:
    """That input, and the first of each kernel that makes new data for it: new origins hide an earlier gap."""
    parts, inputs = feeding.parts, [Place("port", history)]
    for place in inputs:
        for kind, name in feeding.of(place, "origins"):
            if kind == "port" and parts.ports[name].output and not parts.ports[name].keeps_origins:
                firsts = (Place("port", port.name) for port in parts.routine_of[name].inputs[:1])
                inputs += [first for first in firsts if first not in inputs]
    return inputs


def is_stated(place: Place, checks: list[OrderCheck], feeding: Feeding) -> bool:
    """Whether a check spells out the order at this place, so that its gaps are meant."""
    stating = [check.expected.place for check in checks if check.path.rearrangement or isinstance(check, Contiguous)]
    return any(at in same_order(place, feeding) or place in same_order(at, feeding) for at in stating)


def same_order(place: Place, feeding: Feeding) -> Iterator[Place]:
    """The place, and those upstream of it as far as nothing reorders, splits or merges the samples."""
    parts = feeding.parts
    patterned = [channel for channel in parts.channels if channel.patterned]
    before_pattern = {Place("stream", channel.name) for channel in patterned if channel.writes}
    after_change = {Place("stream", channel.name) for channel in patterned if not channel.writes}
    after_change |= {Place("port", name) for name, port in parts.ports.items() if port.order is not None}
    after_change |= {parts.end_place(route.target) for route in parts.routes if route.packet_id is not None}
    for each in feeding.of(place, "origins"):
        yield each
        earlier = feeding.before(each, "origins")
        if each in after_change or len(earlier) != 1 or earlier[0] in before_pattern:
            return
