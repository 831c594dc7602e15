"""Notices the kernels that take several instances as one: in a built-in FFT, or through a margin or a window."""

import numpy as np

from aiesim.checks.order.check import Numbering, OriginStream
from aiesim.checks.order.gaps import same_order
from aiesim.checks.order.history import history_words
from aiesim.checks.order.instances import NO_INSTANCE, InstanceOrigins, sample_instances
from aiesim.checks.order.watcher import Watcher
from aiesim.checks.upstream import Feeding
from aiesim.engine.values.origins import Origins
from aiesim.engine.values.parts import Place
from aiesim.engine.values.words import Words
from aiesim.machine.core import CorePort
from aiesim.machine.interface import Endpoint


class Mixing(Watcher):
    def __init__(self, port: CorePort, samples: int, sources: list[Endpoint], numbering: Numbering) -> None:
        """It looks at frames of so many `samples`."""
        super().__init__(Place("port", port.name), sources, numbering)
        part = numbering.part_bytes
        self.stream = OriginStream(part, part, max(1, samples * port.dtype.bytes // part), ignore_padding=False)

    def arrive(self, words: Words) -> None:
        frames = self.stream.blocks(words)
        if not self.found and frames.size and (origin := int(frames.max())) >= 0:
            instances = InstanceOrigins(self.numbering, self.numbering.sample_bytes(origin))
            self.found = self._mixed(sample_instances(frames, instances))

    def _mixed(self, instances: Origins) -> bool:
        """A frame is a row."""
        return bool(((instances >= 0) & (instances != instances.max(axis=1, keepdims=True))).any())


class HistoryMixing(Mixing):
    """A history joins each block to the one before, so the input must only ever see one instance."""

    _instance = NO_INSTANCE

    def _mixed(self, instances: Origins) -> bool:
        seen = np.append(instances, self._instance)
        self._instance = int(seen.max())
        return super()._mixed(seen[None])


class Turns(Mixing):
    """Blocks hold different instances, so a history is another instance's tail, whatever order is stated."""

    _instances: Origins | None = None  # of the first block

    def _mixed(self, instances: Origins) -> bool:
        blocks, _ = np.nonzero(instances >= 0)
        if not blocks.size:
            return False
        seen, numbers = np.unique(instances[instances >= 0], return_inverse=True)
        if self._instances is None:
            self._instances = seen
        pairs = np.unique(blocks * len(seen) + numbers)
        return len(pairs) < len(np.unique(blocks)) * len(seen) or not np.array_equal(seen, self._instances)


def mixing_watchers(
    feeding: Feeding, numbering: Numbering, whole_ffts: set[Place], rearranged: set[Place]
) -> list[Mixing]:
    """For the inputs that several instances may reach. At `whole_ffts` a check sees what each FFT takes.

    At the `rearranged` places a check spells out the order, so instances that lie side by side there are meant to.
    """
    watchers: list[Mixing] = []
    for routine in feeding.parts.routines:
        for number, port in enumerate(routine.inputs):
            place = Place("port", port.name)
            is_fft = routine.function == "fft" and number == 0 and place not in whole_ffts
            if not is_fft and not history_words(port):
                continue
            sources, stated = feeding.sources(place, "origins"), not rearranged.isdisjoint(same_order(place, feeding))
            if is_fft and not stated and any(source.instances > 1 for source in sources):
                watchers.append(Mixing(port, routine.points, sources, numbering))
            if history_words(port) and sum(source.instances for source in sources) > 1:
                watcher, samples = (Turns, port.samples) if stated else (HistoryMixing, 1)
                watchers.append(watcher(port, samples, sources, numbering))
    return watchers
