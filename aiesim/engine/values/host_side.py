"""How the host fills and empties external buffers.

Where a graph iterates, pass n of each channel belongs to the host's fill n, whatever the other channels are doing. So
each channel sees a copy of its own.
"""

from collections.abc import Callable

import numpy as np

from aiesim.engine.values.buffers import BufferWords
from aiesim.engine.values.origins import UNTOUCHED
from aiesim.engine.values.signals import Signal
from aiesim.engine.values.words import Outlet, Queue, Words
from aiesim.machine.interface import Endpoint


class Supply:
    """What a source sends, or the host puts into a buffer."""

    def __init__(self, endpoint: Endpoint, first_origin: int, parts: int, outlet: Outlet, with_values: bool) -> None:
        self.endpoint, self.first_origin, self.parts, self.outlet = endpoint, first_origin, parts, outlet
        self.signal = Signal(endpoint) if with_values else None
        self.words = 0

    def send(self, words: int) -> Words:
        values = self.signal.next_words(words) if self.signal else np.zeros(words, np.uint32)
        sent = Words.numbered(values, self.parts, self.first_origin + self.words * values.itemsize)
        self.words += words
        self.outlet.pieces.append(sent)
        self.outlet.flush()
        return sent


class HostPasses:
    """One channel's passes over an external buffer."""

    def __init__(self, before: Words, pass_words: int) -> None:
        self.buffer, self.pass_words = BufferWords(before), pass_words
        self._moved = 0

    def begin(self) -> None:
        """Called before a BD moves words."""

    def end(self, words: int) -> None:
        self._moved = (self._moved + words) % self.pass_words


class ReadingPasses(HostPasses):
    def __init__(self, before: Words, pass_words: int, supply: Supply) -> None:
        super().__init__(before, pass_words)
        self.fills = Queue(lambda: supply.send(supply.endpoint.words))
        supply.outlet.observers.append(self.fills.put)

    def begin(self) -> None:
        if not self._moved:
            self.buffer.replace(self.fills.take(self.buffer.size))


class WritingPasses(HostPasses):
    def __init__(self, before: Words, pass_words: int, ended: Callable[[], None]) -> None:
        self._untouched = Words.constant(before.length, before.origins.shape[2], UNTOUCHED)
        super().__init__(self._untouched, pass_words)
        self.outlet = Outlet()
        self.passes = Queue(self.outlet.flush)
        self.outlet.observers += [self.passes.put, lambda _: ended()]

    def end(self, words: int) -> None:
        super().end(words)
        if not self._moved:
            written = self.buffer.whole()
            self.outlet.pieces.append(written)
            self.buffer.replace(self._untouched.last_row(len(written.values)))


class Emptying:
    """Gives the host each fill that all the buffer's channels have finished."""

    def __init__(self, before: Words, pass_words: dict[str, int], outlet: Outlet) -> None:
        self.before, self.outlet = before, outlet
        self.writers = {name: WritingPasses(before, words, self._empty) for name, words in pass_words.items()}

    def _empty(self) -> None:
        size = self.before.length
        if fills := min(writer.passes.words for writer in self.writers.values()) // size:
            values, origins = self.before
            for writer in self.writers.values():
                written = writer.passes.take(fills * size).in_rows(fills)
                untouched = written.origins == UNTOUCHED
                values = np.where(untouched[..., 0], values, written.values)
                origins = np.where(untouched, origins, written.origins)
            self.outlet.pieces.append(Words(values, origins))
            self.outlet.flush()
