"""Moves many laps at once, as the rows of one array.

A lap may read what the one before left in a buffer, as with a window or a feedback loop. Each row must then
begin with what the row above ends with. So the laps move again from those ends, until that is so.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

from aiesim.engine.values.buffers import BufferWords
from aiesim.engine.values.calls import Calls
from aiesim.engine.values.folding import LapUse
from aiesim.engine.values.streams import Streams
from aiesim.engine.values.words import Outlet, Queue, Words

_MOST_TRIES = 4  # each follows the data through one more lap


class _Loop:
    """A stream that has both its ends within the lap. For a try, it stands in for that stream's queue."""

    def __init__(self, outlet: Outlet) -> None:
        self._outlet, self._seen, self.queue = outlet, 0, Queue(self._refill)

    def _refill(self) -> None:
        for piece in self._outlet.pieces[self._seen :]:
            self.queue.put(piece)
        self._seen = len(self._outlet.pieces)


@dataclass
class SideBySide:
    use: LapUse
    streams: Streams
    buffers: Mapping[str, BufferWords]
    carried: Collection[str]  # the buffers that a lap reads before it writes them
    loops: Mapping[str, Outlet]  # the streams within the lap, by their targets
    calls: Collection[Calls]
    replay: Callable[[int], None]  # makes the moves of one lap, with so many rows

    def move(self, laps: int) -> bool:
        """False, with nothing changed, if data goes round through too many laps, or waits in a loop between two."""
        queues = {name: self.streams.arriving[name] for name in self.use.streams if name in self.streams.arriving}
        if any(queues[name].words for name in self.loops):
            return False
        inputs = {queues[name]: queues[name].take(laps * self.use.streams[name]) for name in queues.keys() - self.loops}
        for link, count in self.use.forwarded.items():
            inputs[self.streams.arbitrated[link]] = self.streams.arbitrated[link].take(laps * count)
        before = {name: buffer.whole() for name, buffer in self.buffers.items()}
        starts = {name: words.last_row(laps) for name, words in before.items()}
        for _ in range(_MOST_TRIES):
            self._try(laps, inputs, starts)
            self.streams.arriving |= queues
            following = {name: self.buffers[name].whole().below(before[name]) for name in self.carried}
            if all(words.equals(starts[name]) for name, words in following.items()):
                self._keep(laps)
                return True
            self._undo(before)
            starts |= following
        for queue, words in inputs.items():
            queue.give_back(words)
        return False

    def _try(self, laps: int, inputs: Mapping[Queue, Words], starts: Mapping[str, Words]) -> None:
        self.streams.arriving |= {name: _Loop(outlet).queue for name, outlet in self.loops.items()}
        for queue, words in inputs.items():
            queue.give_back(words.in_rows(laps))
        for name, words in starts.items():
            self.buffers[name].replace(words)
        for each in self.calls:
            each.fold(laps, self.use.ports)
        self.replay(laps)

    def _keep(self, laps: int) -> None:
        for buffer in self.buffers.values():
            buffer.replace(buffer.whole().last_row(1))
        for each in self.calls:
            each.unfold(keep=True)
        for name in self.loops:
            self.streams.arriving[name].take(laps * self.use.streams[name])

    def _undo(self, before: Mapping[str, Words]) -> None:
        for name, words in before.items():
            self.buffers[name].replace(words)
        for each in self.calls:
            each.unfold(keep=False)
        self.streams.discard()
