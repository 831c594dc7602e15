"""A watcher never fails a design. It notices an order that no check covers, which the verdict then lists."""

import math

from aiesim.checks.order.check import Numbering
from aiesim.checks.order.instances import instance_period
from aiesim.engine.values.parts import Place
from aiesim.engine.values.words import Words
from aiesim.machine.interface import Endpoint

_MOST_WORDS = 1 << 18  # of a source, that are moved to see its instances come round


class Watcher:
    """Watches one input for its `period`, the iterations after which the same instances arrive again."""

    def __init__(self, place: Place, sources: list[Endpoint], numbering: Numbering) -> None:
        self.place, self.numbering = place, numbering
        self.period = math.lcm(*map(instance_period, sources))
        # What would take too long to watch counts as found.
        self.found = self.period > 1 and self.period * max(source.words for source in sources) > _MOST_WORDS

    def arrive(self, words: Words) -> None:
        raise NotImplementedError
