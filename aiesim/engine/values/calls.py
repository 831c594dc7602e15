"""The values and origins that one kernel's calls put out. An output is made from the inputs that have come so far."""

from collections import Counter
from collections.abc import Sequence, Set
from typing import Any

import numpy as np

from aiesim.device.dtypes import WORD_BYTES
from aiesim.engine.values import functions
from aiesim.engine.values.functions import CallWords
from aiesim.engine.values.origins import ABSENT, PAD, Makers, Origins, resize_origins
from aiesim.engine.values.parts import Place
from aiesim.engine.values.words import Words
from aiesim.machine.core import CorePort, Routine


class Calls:
    def __init__(
        self, routine: Routine, makers: Makers, in_word: int, with_values: bool, renumbered: Set[Place]
    ) -> None:
        """A word has `in_word` origins. Without values no function is called, since origins do not depend on it."""
        self.routine, self.in_word, self.inputs = routine, in_word, routine.inputs
        self.function = routine.function if with_values else None
        self.peaks: dict[str, float] = {}  # by an fft's output: its largest component, before saturation
        self._held = {port.name: Words.constant(port.words, in_word, ABSENT) for port in self.inputs}
        self._windows = {port.name: [self._held[port.name]] * port.window for port in self.inputs if port.window > 1}
        self._margins = {p.name: np.zeros((1, p.margin_words), np.uint32) for p in self.inputs if p.margin_words}
        self._moved = dict.fromkeys((port.name for port in routine.ports), 0)  # words, in all
        self._first_origins = {port.name: makers.first_origin(Place("port", port.name)) for port in routine.outputs}
        self._keeping = {port.name for port in routine.outputs if port.keeps_origins}
        self._keeping -= {name for kind, name in renumbered if kind == "port"}
        self._made: dict[str, Words] = {}  # the blocks that follow from the inputs so far
        self._returned: Sequence[Any] | None = ()  # None if the Python function has yet to see those inputs
        self._rows = 1
        self._lap_words: Counter[str] = Counter()
        self._unfolded = self._moved, self.peaks  # as they were before the laps

    def enter(self) -> None:
        self.finish()
        self._made, self._returned = {}, None

    def finish(self) -> None:
        """A Python function sees all the inputs of each call, even of one that puts nothing out."""
        if self._returned is None and callable(self.function):
            self._call()

    def see(self, port: CorePort, window: list[Words]) -> None:
        """The next use of an input buffer, with the oldest block first."""
        name = port.name
        if port.margin_words and callable(self.function):
            history = [self._margins[name], self._held[name].values]
            self._margins[name] = np.concatenate(history, axis=1)[:, -port.margin_words :]
        if name in self._windows:
            self._windows[name] = window
        self._held[name], self._made, self._returned = window[0], {}, None

    def take(self, port: CorePort, words: Words) -> None:
        """The next words of an input stream, which replace those of the block before."""
        name, start = port.name, 0
        while start < words.length:
            place, held = self._moved[name] % port.words, self._held[name]
            length = min(words.length - start, port.words - place)
            piece = words if length == words.length else words.part(start, start + length)
            if length < port.words:
                piece = Words.joined([held.part(0, place), piece, held.part(place + length)])
            self._held[name] = piece
            self._moved[name] += length
            start += length
        self._made, self._returned = {}, None

    def give(self, port: CorePort, count: int) -> Words:
        """The next words of an output."""
        name, pieces = port.name, []
        while count:
            place = self._moved[name] % port.words
            block = self._made.pop(name, None) or self._make(port, self._moved[name] - place)
            length = min(count, port.words - place)
            if place + length < port.words:
                self._made[name] = block
            pieces.append(block if length == port.words else block.part(place, place + length))
            self._moved[name] += length
            count -= length
        return Words.joined(pieces)

    def fold(self, laps: int, lap_words: Counter[str]) -> None:
        """From now on, each move stands for those of so many laps."""
        self._rows, self._lap_words, self._made = laps, lap_words, {}
        self._held = {name: words.last_row(laps) for name, words in self._held.items()}
        self._unfolded = dict(self._moved), dict(self.peaks)

    def unfold(self, keep: bool) -> None:
        """Without `keep`, it is as if those laps had not moved."""
        if keep:
            for name in self._moved:
                self._moved[name] += (self._rows - 1) * self._lap_words[name]
        else:
            self._moved, self.peaks = self._unfolded
        self.fold(1, Counter())

    def _call(self) -> Sequence[Any]:
        arguments = [Words.joined(self._windows.get(p.name) or [self._held[p.name]]).values for p in self.inputs]
        for place, port in enumerate(self.inputs):
            if port.margin_words:
                arguments[place] = np.concatenate([self._margins[port.name], arguments[place]], axis=1)
        self._returned = functions.call(self.routine, arguments)
        return self._returned

    def _make(self, port: CorePort, position: int) -> Words:
        first = self._held[self.inputs[0].name] if self.inputs else None
        values = self._values(port, first)
        if first is None or port.name not in self._keeping:
            return Words(values, self._new_origins(port, position))
        if port.order is not None or port.words != first.length:
            return Words(values, self._moved_origins(port, first.origins))
        return first.without_values() if values is None else Words(values, first.origins)

    def _values(self, port: CorePort, first: Words | None) -> CallWords | None:
        if callable(self.function):
            returned = self._returned or self._call()
            number = next(n for n, output in enumerate(self.routine.outputs) if output.name == port.name)
            return functions.returned_block(self.routine, port, returned[number])
        if first is None or self.function is None:
            return None
        if self.function != "fft":
            return functions.copy(self.inputs[0], port, first.values)
        spectra, peak = functions.fft(self.inputs[0].dtype, port.dtype, self.routine.points, first.values)
        self.peaks[port.name] = max(peak, self.peaks.get(port.name, 0.0))
        return spectra

    def _new_origins(self, port: CorePort, position: int) -> Origins:
        first = self._first_origins[port.name] + position * WORD_BYTES
        origins = Words.numbered(None, port.words, self.in_word, first).origins
        if self._rows == 1:
            return origins
        return origins + np.arange(self._rows).reshape(-1, 1, 1) * self._lap_words[port.name] * WORD_BYTES

    def _moved_origins(self, port: CorePort, origins: Origins) -> Origins:
        source = self.inputs[0]
        if port.order is not None:
            origins = functions.reorder(origins, port.order, source.samples, PAD)
        if functions.resizes(source, port):
            part, old, new = WORD_BYTES // self.in_word, source.dtype.bytes, port.dtype.bytes
            together = max(1, part // min(old, new))  # samples that share an origin, before or after
            origins = resize_origins(origins, part, together * old, together * new)
        return origins.reshape(self._rows, -1, self.in_word)
