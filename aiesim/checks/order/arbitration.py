"""Where timing decides an order: at a lock that several actors count down, and at a merge of packets."""

from collections.abc import Iterable

from aiesim.engine.values.parts import GraphParts, Place
from aiesim.engine.values.untimed.ties import contested_locks
from aiesim.errors import Problem
from aiesim.machine.dma import Channel
from aiesim.machine.packets import Arbiter
from aiesim.phrases import listed


class Arbitration:
    def __init__(self, parts: GraphParts) -> None:
        self.parts, self.locks = parts, contested_locks(parts)
        self.merges: dict[str, list[str]] = {}  # the sources of each target that takes their packets as they come
        for target in dict.fromkeys(route.target for route in parts.routes if route.packet_id is not None):
            sources = list(dict.fromkeys(route.source for route in parts.routes if route.target == target))
            if len(sources) > 1 and self._unordered(target):
                self.merges[target] = sources

    def doubt(self, places: Iterable[Place], kind: str, at: str, where: str, run_words: int = 0) -> Problem | None:
        """If what passes these places depends on who is granted first. Packets of whole runs may come in any order."""
        names = {name for _, name in places}
        names |= {core.name for core in self.parts.cores if any(port.name in names for port in core.ports)}
        held = f"the check at {at} holds as simulated, but"
        for lock, takers in self.locks.items():
            if names.intersection(takers):
                cause = f"{held} {listed(takers, 3)} compete for {lock}, so other timing may give another order."
                return Problem(kind, cause, "Give each of them a lock of its own, or check before them.", at, where)
        for target, sources in self.merges.items():
            if target in names and not (run_words and all(self._whole_runs(end, run_words) for end in sources)):
                cause = f"{held} the packets of {listed(sources, 3)} reach {target} in an order that timing decides."
                return Problem(kind, cause, "Give the merge an order, or check before it.", at, where)
        return None

    def _unordered(self, end: str) -> bool:
        senders = [self.parts.machine.end[link.source] for link in self.parts.links if link.target == end]
        arbiters = [sender for sender in senders if isinstance(sender, Arbiter)]
        return any(each.chooses or self._unordered(each.name) for each in arbiters)

    def _whole_runs(self, source: str, run_words: int) -> bool:
        end = self.parts.machine.end[source]
        assert not isinstance(end, Arbiter)
        payloads = (
            [bd.addressing.length for bd in end.bds] if isinstance(end, Channel) else [p.words - 1 for p in end.packets]
        )
        return all(words % run_words == 0 for words in payloads)
