"""Where data enters and leaves the array."""

from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from numpy.typing import NDArray

from aiesim.device.dtypes import DType
from aiesim.machine.marks import NAME, untimed
from aiesim.machine.memory import Site
from aiesim.machine.packets import Packet


@dataclass(frozen=True)
class Rests:
    """A sink's stalls, or the pauses of a data file. They come round again after every so many beats."""

    every: int
    after: tuple[tuple[int, int], ...]  # (beats that have moved, from 0 to `every`; edges to rest for), in order

    @property
    def edges(self) -> int:
        return sum(edges for _, edges in self.after)


@dataclass(frozen=True)
class Bursts:
    """A real-time source that sends so many beats at its rate, and then has none for a while."""

    beats: int
    gap: Fraction  # clock edges that are added before the next beat is due
    skipped: int = 0  # beats by which the first burst is shorter


@dataclass(frozen=True)
class Pace:
    """A port that moves at most one beat on each edge of its own clock."""

    beat_words: int
    period: Fraction
    interval: Fraction | None = None  # real-time: clock edges from one beat to the next
    fifo_beats: int = 0  # real-time: the FIFO in the PL
    rests: Rests | None = None
    latency: int | None = None  # to or from external memory, where it is stated
    bursts: Bursts | None = None

    def cycles(self, words: int) -> Fraction:
        """The least time for this many words in the long run, rests included."""
        resting = Fraction(self.rests.edges, self.rests.every) if self.rests else 0
        return Fraction(words, self.beat_words) * self.period * (1 + resting)

    def due_cycles(self, words: int) -> Fraction | None:
        """The time that a real-time port allows for this many words."""
        gaps = self.bursts.gap / self.bursts.beats if self.bursts else 0
        return self.interval and Fraction(words, self.beat_words) * self.period * (self.interval + gaps)


@dataclass(frozen=True)
class PlPort:
    """A PLIO or GMIO: a source if it `sends`, else a sink."""

    name: str = field(metadata=NAME)
    sends: bool
    pace: Pace
    words: int  # in one iteration of its graph
    gmio: bool = False
    packets: tuple[Packet, ...] = ()  # that it sends, round and round; its `words` include their headers
    memory_cycles: Fraction = Fraction(0)  # a GMIO: for how long each word keeps the shared external memory busy
    site: Site | None = untimed(None)
    where: str = untimed("")

    def iterations(self, beats: int) -> Fraction:
        """How many iterations so many beats make. After the numerator's worth, both begin together again."""
        return Fraction(beats * self.pace.beat_words, self.words)


@dataclass(frozen=True, eq=False)
class Endpoint:
    """A PL port of this name, or the host's side of an external buffer. Timing does not depend on it.

    The host fills or empties such a buffer `fills` times an iteration: pass n of each channel belongs to fill n.
    """

    name: str
    sends: bool
    dtype: DType
    words: int  # in one iteration
    actors: tuple[str, ...]  # the PL port, or the buffer's channels
    buffers: tuple[str, ...] = ()  # the copies of an external buffer
    fills: int = 0
    width: int = 32  # bits in a line of its data file
    instances: int = 1
    group: int = 1  # successive samples of one instance that are sent together
    unused: int = 0
    data: str = "noise"
    values: NDArray[Any] | None = field(default=None, repr=False)  # components to send first
    where: str = ""

    @property
    def samples(self) -> int:
        """In one iteration."""
        return self.dtype.samples_in(self.words)
