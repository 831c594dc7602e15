"""What a call sees of earlier blocks, through a margin or a window, must be what comes before its own block."""

import numpy as np

from aiesim.checks.order.check import Numbering, OrderCheck, OriginStream
from aiesim.checks.order.contiguous import Contiguous
from aiesim.checks.order.instances import NO_INSTANCE, InstanceOrigins, after_gaps, neighbours, sample_instances
from aiesim.checks.result import Check
from aiesim.device.dtypes import WORD_BYTES
from aiesim.engine.values.origins import Origins
from aiesim.engine.values.parts import Place, endpoint_place
from aiesim.engine.values.words import Observer, Words
from aiesim.errors import Problem
from aiesim.machine.core import CorePort
from aiesim.scenario.ports import node_of

_FIXES = {
    "mixes instances": "Give each instance a kernel of its own",
    "does not join its blocks": "Check with same_as if that is meant. If not, give one kernel all the blocks in order",
}


def history_words(port: CorePort) -> int:
    return 0 if port.output else port.margin_words + (port.window - 1) * port.words


class HistoryCheck(OrderCheck):
    """It adds to a `contiguous` check, which sees that each instance's own samples follow each other."""

    def __init__(self, port: CorePort, runs: Contiguous, numbering: Numbering) -> None:
        super().__init__(runs.expected, runs.path, numbering)
        self.port, self.runs, self.place = port, runs, Place("port", port.name)
        source = runs.path.sources[0]
        scale = runs.path.scales[endpoint_place(source)] - runs.path.scales[self.place]
        self.instances = InstanceOrigins(numbering, max(1, int(source.dtype.bytes * 2.0**scale)))
        unit = min(numbering.part_bytes, self.instances.sample_bytes)
        self.block, self.history = (words * WORD_BYTES // unit for words in (port.words, history_words(port)))
        self.stream = OriginStream(numbering.part_bytes, unit, self.block, ignore_padding=False)
        self._kept: Origins = np.zeros(0, np.int64)  # the last blocks, as far as a history goes back
        self._fault = ""

    def observers(self) -> dict[Place, Observer]:
        return {self.place: self._arrive}

    def period(self) -> int:
        return self.runs.period()

    def result(self) -> Check:
        port = self.port
        kind = f"window of {port.window} blocks" if port.window > 1 else "margin"
        if not self.failure:
            return Check("order", port.name, True, f"its {kind} holds the earlier samples of the same instances")
        cause = f"the {kind} of {port.name} {self._fault}: {self.failure}."
        fix = f"{_FIXES[self._fault]}, or remove the history and read overlapping runs (`hop`)."
        return Check.failed(Problem("order", cause, fix, port.name, self.expected.where), (node_of(port.name),))

    def _arrive(self, words: Words) -> None:
        if self.failure or not (arrived := self.stream.blocks(words)).size:
            return
        origins = np.concatenate([self._kept, arrived.ravel()])
        if not self.instances.is_one_run(origins, self.stream.unit):  # which is usual, and far quicker to see
            self._find_fault(origins)
        self.checked += arrived.size
        self._kept = origins[-(-(-self.history // self.block) * self.block) :]

    def _find_fault(self, origins: Origins) -> None:
        block, history = self.block, self.history
        instances = sample_instances(origins, self.instances)
        earlier, later = neighbours(instances)
        places = np.arange(len(origins))
        starts = places - places % block
        # Lonely: its instance is not in the history. Stray: it is in the history of a block without its instance.
        lonely = (starts >= history) & (earlier < starts - history)
        stray = (places >= starts + block - history) & (later >= starts + 2 * block)
        stray &= starts + block < len(origins)
        mixed = (lonely | stray) & (instances != NO_INSTANCE)
        gaps = after_gaps(self.instances.positions(np.maximum(origins, 0)), earlier, self.stream.unit)
        gaps &= instances != NO_INSTANCE
        # A block with a gap inside is rearranged, perhaps on purpose. The verdict lists that as not checked.
        gaps &= ~(gaps & (earlier >= starts)).reshape(-1, block).any(axis=1).repeat(block)
        if mixed.any():
            place = int(mixed.argmax())
            before, own = (starts[place] - 1, place) if lonely[place] else (place, starts[place] + block)
            self._note("mixes instances", origins, before, own)
        elif gaps.any():
            place = int(gaps.argmax())
            self._note("does not join its blocks", origins, earlier[place], place)

    def _note(self, fault: str, origins: Origins, before: int, own: int) -> None:
        number, describe = (self.checked - len(self._kept) + own) // self.block, self.numbering.describe
        self._fault = fault
        self.failure = (
            f"block {number} holds {describe(int(origins[own]))}, "
            f"but before it the kernel sees {describe(int(origins[before]))}"
        )
