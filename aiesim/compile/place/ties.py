"""What draws a node to a place: the streams that tie it to other nodes, and what earlier attempts have taught."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from aiesim.compile.design import BalancedDesign
from aiesim.compile.netlist.parts import DmaPort, NetEnd, NetTerminal
from aiesim.compile.place.interface import Interface
from aiesim.compile.place.lanes import Climb, compute_climb, interface_climb
from aiesim.machine.memory import Site


@dataclass(frozen=True)
class Attempt:
    fill: float = 1.0  # the part of a column's lanes that nodes may fill before they move on
    spread: float = 0.0  # what a core costs for each stream of the cores around it
    avoid: Mapping[Site, float] = field(default_factory=dict)  # added to the cost of a tile
    hints: Mapping[str, Site] = field(default_factory=dict)  # where cores lay before, for those not yet placed again
    keep: Mapping[str, Site] = field(default_factory=dict)  # where cores stay if they can


class Tie(NamedTuple):
    """A stream, seen from one of its ends."""

    own: NetEnd
    other: NetEnd
    sends: bool
    weight: float  # less for a branch of a broadcast, which shares its wires


class Ties:
    def __init__(self, design: BalancedDesign, interface: Interface) -> None:
        self.netlist, self.interface = design.netlist, interface
        self.of: dict[str, list[Tie]] = {}
        streams = [stream for stream in design.streams if not stream.cascade]
        branches = Counter(stream.source for stream in streams)
        for stream in streams:
            weight = branches[stream.source] ** -0.5
            self.of.setdefault(self.holder(stream.source), []).append(Tie(stream.source, stream.target, True, weight))
            self.of.setdefault(self.holder(stream.target), []).append(Tie(stream.target, stream.source, False, weight))

    def holder(self, end: NetEnd) -> str:
        """What is placed for this end: a core, a shared buffer, or the interface port itself."""
        if isinstance(end, NetTerminal) or end.name in self.interface:
            return end.name
        return end.buffer if isinstance(end, DmaPort) and end.tile == "memory" else self.netlist.kernels[end.node].core

    def climbs(self, ties: Iterable[Tie], from_memory: bool) -> list[Climb]:
        """Those of a shared buffer's streams, or of a core's streams to the interface row."""
        device, found = self.netlist.device, dict[tuple[NetEnd, bool], Climb]()
        for own, other, sends, _ in ties:
            if other.name in self.interface:
                found[other, False] = interface_climb(self.interface[other.name], not sends, device)
            elif from_memory and self.holder(other) in self.netlist.cores:
                found[own, True] = compute_climb(sends, device)
        return list(found.values())


def column_ranks(design: BalancedDesign, interface: Interface) -> list[int]:
    """Of equally good columns, the first that reaches the PL is taken, and then those east of it."""
    device = design.netlist.device
    first = device.first_pl_column if any(not port.dma for port in interface.values()) else device.dma_columns[0]
    return [column - first if column >= first else device.columns - 1 - column for column in range(device.columns)]
