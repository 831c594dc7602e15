"""The headers of packets, which the machine program counts among a sender's words, and the data pass does not."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable
from itertools import accumulate

from aiesim.engine.values.origins import HEADER
from aiesim.engine.values.words import Words
from aiesim.formats.plio.packets import header_word
from aiesim.machine.core import Core, CorePort
from aiesim.machine.dma import Channel
from aiesim.machine.memory import Site
from aiesim.machine.program import Machine
from aiesim.machine.routes import Route


class Headers:
    def __init__(self, machine: Machine, routes: Iterable[Route], in_word: int) -> None:
        self.machine, self.in_word = machine, in_word
        self._senders = {(route.packet_id, route.target): route.source for route in routes}
        self._sent: Counter[str] = Counter()  # by a core's port: its words, with the headers

    def word(self, packet_id: int, site: Site | None) -> Words:
        blank = Words.constant(1, self.in_word, HEADER)
        return Words(blank.values + header_word(packet_id, site), blank.origins)

    def arriving(self, packet_id: int, target: str) -> Words:
        sender = self.machine.actor[self.machine.owner[self._senders[packet_id, target]]]
        return self.word(packet_id, sender.site if isinstance(sender, Channel | Core) else None)

    def data_sent(self, port: CorePort, words: int) -> int:
        """How many of a core's next words are data."""
        starts = [0, *accumulate(packet.words for packet in port.packets)]

        def headers_among(first: int) -> int:
            rounds, rest = divmod(first, starts[-1])
            return rounds * len(port.packets) + bisect_left(starts, rest)

        before = self._sent[port.name]
        self._sent[port.name] += words
        return words - headers_among(before + words) + headers_among(before)
