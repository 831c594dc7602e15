"""DMA channels, their buffer descriptors (BDs), and their task queues."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

from aiesim.access.descriptor import Addressing
from aiesim.device.model import TileType
from aiesim.machine.interface import Pace
from aiesim.machine.marks import NAME, untimed
from aiesim.machine.memory import LockOp, Site


@dataclass(frozen=True)
class Bd:
    """It acquires, moves its words, and releases. One of length 0 is there only for its locks."""

    buffer: str = field(metadata=NAME)
    addressing: Addressing
    acquire: LockOp | None = None
    release: LockOp | None = None
    next: int | None = None  # a place in the channel's `bds`
    packet_id: int | None = None  # MM2S: a header word with this id goes first
    memory_cycles: Fraction = Fraction(0)  # an interface tile: for how long each word keeps external memory busy
    where: str = untimed("")

    @property
    def words(self) -> int:
        """On the stream, with the header."""
        return self.addressing.length + (self.packet_id is not None)


class BdChain(NamedTuple):
    places: list[int]  # of its BDs, each once
    back_to: int | None  # the place to which the last leads; None if the chain ends there


def bd_chain(bds: Sequence[Bd], start: int) -> BdChain:
    places: dict[int, None] = {}
    place: int | None = start
    while place is not None and place not in places:
        places[place], place = None, bds[place].next
    return BdChain(list(places), place)


@dataclass(frozen=True)
class Task:
    """Runs the chain from one BD so many times. A chain that leads back into itself never ends."""

    start: int  # a place in the channel's `bds`
    repeat: int = 1
    token: bool = False  # it tells the host when it is done


@dataclass(frozen=True)
class Channel:
    """S2MM if it `writes` memory, else MM2S."""

    name: str = field(metadata=NAME)
    tile: TileType
    writes: bool
    bds: tuple[Bd, ...]
    tasks: tuple[Task, ...] = ()  # queued at the start; the host may push more
    requeued: bool = False  # the host pushes each of those again as it ends, and is never late
    site: Site | None = None  # a memory tile's channel always has a site and a number
    number: int | None = None
    pace: Pace | None = None  # an interface tile's channel always has one
    runs: int = 0  # of BDs, in one iteration of its graph
    words: int = 0  # likewise
    patterned: bool = untimed(False)  # the user gave it an access pattern
    where: str = untimed("")

    @property
    def sends(self) -> bool:
        """Into its stream, as a source does."""
        return not self.writes

    @property
    def buffers(self) -> list[str]:
        return [bd.buffer for bd in self.bds]

    def lock_operations(self) -> Iterator[tuple[bool, LockOp]]:
        """As (whether it is an acquire, the operation)."""
        yield from ((True, bd.acquire) for bd in self.bds if bd.acquire)
        yield from ((False, bd.release) for bd in self.bds if bd.release)

    def loop(self) -> list[int] | None:
        """The places of the BDs that it runs again and again, from its very start; None if it does not."""
        places: list[int] = []
        for number, task in enumerate(self.tasks):
            chain, back_to = bd_chain(self.bds, task.start)
            if back_to is not None:
                return chain if (number, back_to) == (0, task.start) else None
            places += chain * task.repeat
        return places if self.requeued and places else None

    def chain(self, task: Task) -> Iterator[int]:
        """The places of the BDs that a task runs, in order."""
        for _ in range(task.repeat):
            place: int | None = task.start
            while place is not None:
                yield place
                place = self.bds[place].next
