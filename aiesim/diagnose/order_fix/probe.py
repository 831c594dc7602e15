"""A run in which one buffer's readers number what they read. That shows which of their samples each check sees."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from aiesim.checks.buffers import BufferUse
from aiesim.checks.order.check import OrderCheck
from aiesim.checks.order.contiguous import Contiguous
from aiesim.checks.order.same_as import SameAs
from aiesim.checks.upstream import Feeding
from aiesim.device.dtypes import WORD_BYTES
from aiesim.engine.values.flow import Dataflow
from aiesim.engine.values.origins import MAKER_SHIFT, Origins, split_origins, unscaled
from aiesim.engine.values.part_size import smallest_part
from aiesim.engine.values.parts import Place
from aiesim.engine.values.words import Words

_MOST_WORDS = 1 << 22  # that are kept of one place
_MOST_ITERATIONS = 1 << 14


@dataclass
class Kept:
    """The first words that pass a place."""

    pieces: list[Words] = field(default_factory=list)
    words: int = 0

    def __call__(self, words: Words) -> None:
        if self.words < _MOST_WORDS:
            self.pieces.append(words.part(0, _MOST_WORDS - self.words))
            self.words += self.pieces[-1].length

    def joined(self, parts: int) -> Words:
        self.pieces = [Words.joined(self.pieces or [Words.constant(0, parts, 0)])]
        return self.pieces[0]


class Probe:
    """Its origins are unscaled, so that those before and after a kernel that resizes samples can be compared."""

    def __init__(self, buffer: BufferUse, checks: list[OrderCheck], feeding: Feeding) -> None:
        """`checks` are those whose samples cross the buffer."""
        self.checks, self.numbering, self.element = checks, checks[0].numbering, buffer.first.dtype.bytes
        self.cells = buffer.first.words * WORD_BYTES // self.element
        self.unit = min(smallest_part(feeding.parts), self.element, *(check.unit for check in checks))
        memory = Place("buffer", buffer.label)
        self.writers = sorted(feeding.before(memory, "none"))
        self.readers = {
            check: [place for place in check.path.scales if memory in feeding.before(place, "none")] for check in checks
        }
        places = [*self.writers, *(place for check in checks for place in check.observers())]
        self._kept = {place: Kept() for place in places}
        renumbered = {place for check in checks for place in (*self.readers[check], *check.path.renumbered)}
        observers = {place: [kept] for place, kept in self._kept.items()}
        self._run(Dataflow(feeding.parts, observers, with_values=False, renumbered=renumbered))

    def written(self, writer: Place) -> Origins:
        """One origin for each element of a writer's stream."""
        return self._origins(writer)[:: self.element // self.unit]

    def arrived(self, check: OrderCheck) -> Origins:
        return self._origins(check.expected.place)

    def same_as(self, check: SameAs) -> Origins:
        """What is to arrive."""
        fresh = SameAs(check.expected, self.numbering)
        blocks = fresh.leaving.blocks(self._words(check.reference))
        return unscaled(split_origins(fresh.wanted(blocks) if len(blocks) else blocks, fresh.unit, self.unit))

    def _words(self, place: Place) -> Words:
        return self._kept[place].joined(WORD_BYTES // self.numbering.part_bytes)

    def _origins(self, place: Place) -> Origins:
        return unscaled(split_origins(self._words(place).origins, self.numbering.part_bytes, self.unit))

    def _run(self, flow: Dataflow) -> None:
        """Until every port has gone well past the first fill, whatever its pattern should be."""
        iterations = 1
        while iterations <= _MOST_ITERATIONS:
            list(flow.run(iterations))
            share = min(self._shares())
            if share >= 1 or max(kept.words for kept in self._kept.values()) >= _MOST_WORDS:
                return
            most = _MOST_WORDS / max(1, *(kept.words for kept in self._kept.values()))
            iterations = math.ceil(iterations * max(2, min(most, 1 / share if share else 2)))

    def _shares(self) -> Iterator[float]:
        """Of what is needed, how much has come."""
        yield from (self._kept[writer].words * WORD_BYTES / self.element / (3 * self.cells) for writer in self.writers)
        for check in self.checks:
            needed = 3 * self.cells * self.element / self.unit * _repeats(check)
            due = len(self.same_as(check)) * check.join.count if isinstance(check, SameAs) else None
            arrived = self.arrived(check)[:due]
            for reader in self.readers[check]:
                yield np.count_nonzero(arrived >> MAKER_SHIFT == self.numbering.makers.at(reader)) / needed


def _repeats(check: OrderCheck) -> float:
    """How often it wants each sample."""
    if isinstance(check, Contiguous):
        return check.run / check.hop
    return check.path.rearrangement.size / check.path.rearrangement.source_size if check.path.rearrangement else 1
