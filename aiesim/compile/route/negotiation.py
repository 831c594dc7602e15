"""Negotiated congestion: nets that want one port are rerouted in turn, while that port gets dearer."""

import math
import random
from collections.abc import Iterator
from itertools import chain, count

from aiesim.compile.route.nets import Net, Nets, Unroutable
from aiesim.compile.route.occupancy import Occupancy
from aiesim.compile.route.search import TreeSearch

_FIRST_PRESSURE = 3.0  # a taken wire costs more than the shortest detour round it
_GROWTH = 1.2
_MOST_PRESSURE = 12.0  # past this, history would no longer count, and the same nets would take turns for ever
_HISTORY = 0.4
_REGROW = 5  # rounds after which a whole tree is grown afresh


class Negotiation:
    def __init__(self, nets: Nets, strangers_share: bool) -> None:
        self.nets = nets.ordered
        self.occupancy = Occupancy(nets, strangers_share)
        self.search = TreeSearch(self.occupancy)

    def rounds(self) -> Iterator[dict[int, list[Net]]]:
        """Gives the conflicts that each round leaves, and ends when there are none."""
        occupancy, shuffler, waiting = self.occupancy, random.Random(0), self.nets
        occupancy.pressure = _FIRST_PRESSURE
        conflicts: dict[int, list[Net]] = {}
        for number in count():
            for net in waiting:
                if number and net.packet_id is None and net in occupancy.paths and not occupancy.has_rivals(net):
                    continue  # those who went before it have made way
                paths = occupancy.remove(net)
                # A broadcast mostly keeps its branches that are in nobody's way.
                clear = {t: path for t, path in paths.items() if conflicts.keys().isdisjoint(chain(*path))}
                if not self.search.grow(net, clear if number % _REGROW and len(clear) < len(paths) else {}):
                    raise _no_path(net)
            if not (conflicts := occupancy.conflicts()):
                return
            yield conflicts
            self._remember(conflicts)
            occupancy.pressure = min(occupancy.pressure * _GROWTH, _MOST_PRESSURE)
            involved = {net for nets in conflicts.values() for net in nets}
            # An interface port can move only while none of its nets is routed.
            for pin, ports in [*occupancy.chosen.items()]:
                if len(pin.nets) > 1 and (ports[0] in conflicts or involved.issuperset(pin.nets)):
                    involved.update(pin.nets)
                    for net in pin.nets:
                        occupancy.remove(net)
            waiting = [net for net in self.nets if net in involved]
            shuffler.shuffle(waiting)

    def shorten(self) -> None:
        """Takes back the detours that are no longer needed."""
        occupancy = self.occupancy
        if not occupancy.history:  # no net has moved, so each detour is as needed as when it was taken
            return
        occupancy.history, occupancy.pressure = {}, math.inf
        for net in self.nets:
            if (hops := len(occupancy.wires(net))) > net.least_hops + sum(net.targets.values()):
                before = occupancy.remove(net)
                better = self.search.grow(net, {}) and len(occupancy.wires(net)) < hops
                if not (better and occupancy.switches_fit(net)):
                    occupancy.remove(net)
                    for target, path in before.items():
                        occupancy.add(net, target, path)

    def _remember(self, conflicts: dict[int, list[Net]]) -> None:
        """Where a whole side is full, all its lanes get dearer, or the nets would only swap them."""
        occupancy, history = self.occupancy, self.occupancy.history
        dearer = set(conflicts)
        for port in conflicts.keys() & occupancy.users.keys():
            lanes = occupancy.graph.lanes_beside(port)
            if all(occupancy.users.get(lane) or lane in occupancy.reserved for lane in lanes):
                dearer.update(lanes)
        for port in dearer:
            history[port] = history.get(port, 0.0) + _HISTORY


def _no_path(net: Net) -> Unroutable:
    fifos = any(net.targets.values())
    cause = f"no way through the switches{' and enough of their FIFOs' if fifos else ''} was found for {net.name}."
    fix = "Lower its fifo_depth." if fifos else "Choose other ports, or free those that other streams end at."
    return Unroutable(cause, fix, net.flows, proved=False)
