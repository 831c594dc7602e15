"""How the host fills and empties external buffers.

Where a graph iterates, pass n of each channel belongs to the host's fill n, whatever the other channels are doing. So
each channel sees a copy of its own.
"""

from collections.abc import Callable

import numpy as np

from aiesim.device.dtypes import WORD_BYTES
from aiesim.engine.values.buffers import BufferWords
from aiesim.engine.values.cells import PART_WORDS, Cells
from aiesim.engine.values.origins import PAD, UNTOUCHED, parts_from
from aiesim.engine.values.packed import PackedWords
from aiesim.engine.values.signals import Signal
from aiesim.engine.values.words import Outlet, Queue, Words
from aiesim.machine.interface import Endpoint


class SourceWords:
    """What a source sends, or the host puts into a buffer."""

    def __init__(self, endpoint: Endpoint, first_origin: int, in_word: int, outlet: Outlet, with_values: bool) -> None:
        self.endpoint, self.first_origin, self.in_word, self.outlet = endpoint, first_origin, in_word, outlet
        self.signal = Signal(endpoint) if with_values else None
        self.words = 0

    def send(self, words: int) -> Words:
        values = self.signal.next_words(words) if self.signal else None
        sent = Words.numbered(values, words, self.in_word, self.first_origin + self.words * WORD_BYTES)
        self.words += words
        self.outlet.pieces.append(sent)
        self.outlet.flush()
        return sent


class HostPasses:
    """One channel's passes over an external buffer. Unless a kind of its own says more, nobody looks at them."""

    side_by_side = True  # whether several can move at once, as rows

    def __init__(self, pass_words: int) -> None:
        self.pass_words = pass_words
        self.buffer: BufferWords | None = None  # where a kind keeps the pass
        self._moved = 0  # words, in all

    def read(self, cells: Cells) -> Words:
        raise NotImplementedError

    def write(self, cells: Cells, words: Words) -> None:
        pass

    def end(self, words: int) -> None:
        """Called when a BD, or a part of one, has moved."""
        self._moved += words

    def flush(self) -> None:
        pass


class ReadingPasses(HostPasses):
    buffer: BufferWords

    def __init__(self, pass_words: int, before: Words, source: SourceWords) -> None:
        super().__init__(pass_words)
        self.buffer, self.fills = BufferWords(before), Queue(lambda: source.send(before.length))
        source.outlet.observers.append(self.fills.put)

    def read(self, cells: Cells) -> Words:
        if not self._moved % self.pass_words:
            self.buffer.replace(self.fills.take(self.buffer.size))
        return self.buffer.read(cells)


class NumberedPasses(HostPasses):
    """Without values, an origin follows from its address, so that a large fill need not be held."""

    side_by_side = False

    def __init__(self, pass_words: int, size: int, source: SourceWords) -> None:
        super().__init__(pass_words)
        self.size, self.source = size, source

    def read(self, cells: Cells) -> Words:
        first = self.source.first_origin + self._moved // self.pass_words * self.size * WORD_BYTES
        origins = parts_from(cells.addresses() * WORD_BYTES + first, WORD_BYTES, WORD_BYTES // self.source.in_word)
        origins = origins.reshape(cells.length, -1)
        if cells.pads is not None:
            origins[cells.pads] = PAD
        return Words(None, origins[None])


class LinearPasses(HostPasses):
    """Those of a buffer's only writer, which fills it in order. The host gets the stream as it is."""

    def __init__(self, pass_words: int, outlet: Outlet) -> None:
        super().__init__(pass_words)
        self.outlet = outlet

    def write(self, cells: Cells, words: Words) -> None:
        self.outlet.pieces.append(words)


class PackedPasses(HostPasses):
    """Those of the only writer of a very large buffer. Every pass writes the same cells."""

    side_by_side = False

    def __init__(self, pass_words: int, memory: PackedWords, outlet: Outlet) -> None:
        super().__init__(pass_words)
        self.memory, self.outlet = memory, outlet

    def write(self, cells: Cells, words: Words) -> None:
        self.memory.write(cells, words)

    def end(self, words: int) -> None:
        super().end(words)
        if not self._moved % self.pass_words:
            for cells in Cells(0, self.memory.size).parts():
                self.outlet.pieces.append(self.memory.read(cells))
                self.outlet.flush()


class WritingPasses(HostPasses):
    buffer: BufferWords

    def __init__(self, pass_words: int, before: Words, ended: Callable[[], None]) -> None:
        super().__init__(pass_words)
        self._untouched = Words.constant(before.length, before.origins.shape[2], UNTOUCHED)
        self.buffer, self.outlet = BufferWords(self._untouched), Outlet()
        self.passes = Queue(self.outlet.flush)
        self.outlet.observers += [self.passes.put, lambda _: ended()]

    def write(self, cells: Cells, words: Words) -> None:
        self.buffer.write(cells, words)

    def end(self, words: int) -> None:
        super().end(words)
        if not self._moved % self.pass_words:
            written = self.buffer.whole()
            self.outlet.pieces.append(written)
            self.buffer.replace(self._untouched.last_row(written.rows))

    def flush(self) -> None:
        self.outlet.flush()


class Emptying:
    """Gives the host each fill that all the buffer's channels have finished."""

    def __init__(self, before: Words, pass_words: dict[str, int], outlet: Outlet) -> None:
        self.before, self.outlet = before, outlet
        self.writers = {name: WritingPasses(words, before, self._empty) for name, words in pass_words.items()}

    def _empty(self) -> None:
        size = self.before.length
        fills = min(writer.passes.words for writer in self.writers.values()) // size
        if not fills:
            return
        rows = fills if size <= PART_WORDS else 1  # small fills go all at once, and large ones part by part
        for cells in [*Cells(0, size).parts()] * (fills // rows):
            before = self.before.part(cells.start, cells.start + cells.length)
            values, origins = before.values, before.origins
            for writer in self.writers.values():
                written = writer.passes.take(rows * cells.length).in_rows(rows)
                untouched = written.origins == UNTOUCHED
                values = np.where(untouched[..., 0], values, written.values)
                origins = np.where(untouched, origins, written.origins)
            self.outlet.pieces.append(Words(values, origins))
            self.outlet.flush()
