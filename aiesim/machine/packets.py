"""Packet switching: the arbiters of the stream switches, which packet routes share."""

from dataclasses import dataclass, field

from aiesim.machine.marks import NAME, untimed
from aiesim.machine.routes import Route


@dataclass(frozen=True)
class Packet:
    id: int
    words: int  # with its header


@dataclass(frozen=True)
class Branch:
    """A master port of an arbiter. It gets a copy of every packet that has one of its ids."""

    route: Route
    ids: tuple[int, ...]
    drop_header: bool = False

    def passes(self, packet: Packet) -> bool:
        """Whether the packet goes on from here with its header."""
        return packet.id in self.ids and not self.drop_header


@dataclass(frozen=True)
class Arbiter:
    """Grants one input at a time, round robin, and holds the grant to the end of the packet.

    Its routes are the pieces of the machine's packet routes that end or begin at it.
    """

    name: str = field(metadata=NAME)
    inputs: tuple[Route, ...]
    outputs: tuple[Branch, ...]
    ordered: bool = False  # it takes one packet from each input in turn, and waits for it
    words: int = 0  # that it takes in one iteration of its graph, with the headers
    input_words: tuple[int, ...] = untimed(())  # the same, for each input
    where: str = untimed("")

    @property
    def chooses(self) -> bool:
        """Whether timing decides which input it grants."""
        return len(self.inputs) > 1 and not self.ordered
