"""Works back from what the checks want to the order that each port of one side of a buffer must have."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from aiesim.access.synthesis.loops import Indices
from aiesim.checks.order.check import OrderCheck
from aiesim.checks.order.same_as import SameAs
from aiesim.diagnose.order_fix.ports import PatternedPort
from aiesim.diagnose.order_fix.probe import Probe
from aiesim.engine.values.origins import MAKER_SHIFT, PAD, POSITION_MASK, Origins
from aiesim.engine.values.parts import Place

FREE = -100  # where no check says what must be


@dataclass(frozen=True, eq=False)
class NeededOrder:
    cells: Indices
    longest: int  # a pass may go on after `cells`, up to this length, with samples that no check sees
    without_padding: bool = False  # the checks pass over the zeros that the port adds

    def allows(self, order: Indices) -> bool:
        order = order[order != PAD] if self.without_padding else order
        if not len(self.cells) <= len(order) <= self.longest:
            return False
        return bool(((order[: len(self.cells)] == self.cells) | (self.cells == FREE)).all())

    def completed(self, present: Indices) -> Indices | None:
        """With the present order where this leaves it free. None if the padding would be a guess."""
        length = len(present) if len(self.cells) <= len(present) <= self.longest else len(self.cells)
        cells = np.concatenate([self.cells, np.full(length - len(self.cells), FREE)])
        free = np.flatnonzero(cells == FREE)
        if self.without_padding or free.max(initial=-1) >= len(present):
            return None
        cells[free] = present[free]
        return cells


class _Demand(NamedTuple):
    """What the checks want of one reader."""

    positions: Indices  # in its stream, in elements
    origins: Origins
    order: Indices  # that these positions count through, again and again
    without_padding: bool


class Sides:
    """`ports` has the buffer's DMA ports. A kernel or the host takes the cells as they lie."""

    def __init__(self, probe: Probe, ports: dict[Place, PatternedPort], wanted: dict[OrderCheck, Origins]) -> None:
        self.probe, self.ports = probe, ports
        demands: dict[Place, list[_Demand]] = {}
        slices: dict[tuple[Place, Place, bool], list[_Demand]] = {}  # the checks of a join each want a part
        for check, origins in wanted.items():
            for reader, demand in self._demands(check, origins).items():
                if check.path.join.cuts:
                    slices.setdefault((reader, check.expected.place, demand.without_padding), []).append(demand)
                else:
                    demands.setdefault(reader, []).append(demand)
        for (reader, _, _), own in slices.items():
            positions = np.concatenate([each.positions for each in own])
            origins = np.concatenate([each.origins for each in own])
            demands.setdefault(reader, []).append(own[0]._replace(positions=positions, origins=origins))
        self.demands = {reader: max(own, key=lambda each: len(each.positions)) for reader, own in demands.items()}

    def reads(self) -> dict[Place, NeededOrder] | None:
        """None if no read patterns can give what is wanted."""
        contents = np.full(self.probe.cells, FREE)
        for writer in self.probe.writers:
            cells, stream = self.order(writer), self.probe.written(writer)
            contents[cells[: len(stream)]] = stream[: len(cells)]
        needed = {}
        for reader, demand in self.demands.items():
            if reader in self.ports:
                cells = np.where(demand.origins == PAD, PAD, _find(demand.origins, contents))
                if not (order := _needed(demand.positions, cells, demand.without_padding)):
                    return None
                needed[reader] = order
        return needed

    def writes(self) -> dict[Place, NeededOrder] | None:
        demands = self.demands.values()
        origins = np.concatenate([each.origins for each in demands])
        cells = np.concatenate([each.order[each.positions % len(each.order)] for each in demands])
        cells[np.concatenate([each.positions >= len(each.order) for each in demands])] = FREE  # of a later fill
        needed = {}
        for writer in self.probe.writers:
            positions = _find(origins, self.probe.written(writer))
            own = (positions != FREE) & (cells != PAD)
            if writer in self.ports and own.any():
                if not (order := _needed(positions[own], cells[own], without_padding=False)):
                    return None
                needed[writer] = order
        return needed

    def order(self, place: Place) -> Indices:
        return self.ports[place].order if place in self.ports else np.arange(self.probe.cells)

    def _demands(self, check: OrderCheck, wanted: Origins) -> dict[Place, _Demand]:
        probe, skips = self.probe, check.expected.stated.ignore_padding
        arrived = probe.arrived(check)
        makers, (positions, byte) = arrived >> MAKER_SHIFT, np.divmod(arrived & POSITION_MASK, probe.element)
        numbers = {reader: probe.numbering.makers.at(reader) for reader in probe.readers[check]}
        orders = {reader: self.order(reader) for reader in numbers}
        counts, padding = (arrived != PAD) | (not skips), set()
        for reader, order in orders.items():
            if skips and PAD in order and order.max() != PAD:
                own, data = makers == numbers[reader], order != PAD
                passes, within = np.divmod(positions[own], len(order))
                counts[own] = data[within]
                positions[own] = passes * data.sum() + np.cumsum(data)[within] - 1
                orders[reader] = order[data]
                padding.add(reader)
        seen = np.flatnonzero(counts)
        if isinstance(check, SameAs) and check.join.cuts:
            seen = seen[check.join.holds(0, len(seen), check.new_bytes // probe.unit)]
        seen = seen[: len(wanted)]
        found = {}
        for reader, number in numbers.items():
            own = np.flatnonzero((makers[seen] == number) & (byte[seen] == 0))
            found[reader] = _Demand(positions[seen[own]], wanted[own], orders[reader], reader in padding)
        return found


def _find(origins: Origins, among: Origins) -> Indices:
    """The first place of each, or FREE."""
    if not len(among):
        return np.full(len(origins), FREE)
    ranks = np.argsort(among, kind="stable")
    places = ranks[np.searchsorted(among[ranks], origins).clip(max=len(among) - 1)]
    return np.where(among[places] == origins, places, FREE)


def _needed(positions: Indices, cells: Indices, without_padding: bool) -> NeededOrder | None:
    """The first pass ends before the first position whose cell is FREE, since that belongs to a later fill.

    If a pass begins with padding, so does the next, and that is no part of the first.
    """
    later = positions[cells == FREE]
    end = int(later.min()) if len(later) else 0
    end -= int(positions[cells != PAD].min(initial=end)) if (cells[positions == 0] == PAD).any() else 0
    first = positions < end
    if not first.any():
        return None
    order = np.full(positions[first].max() + 1, FREE)
    order[positions[first]] = cells[first]
    return NeededOrder(order, end, without_padding) if np.array_equal(order[positions[first]], cells[first]) else None
