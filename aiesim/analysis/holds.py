"""Who holds each copy of a buffer when, worked out from the BDs and calls of its ports."""

from collections.abc import Iterator
from itertools import pairwise, zip_longest

from aiesim.checks.tracks import Interval, State
from aiesim.engine.datapath.records import NEVER
from aiesim.engine.observation import Span
from aiesim.mapping.program import Channel, KernelPort, Memory

Holder = Channel | KernelPort
Hold = tuple[int, int]  # from a lock's acquisition to its release, or to NEVER


class Holds:
    def __init__(self) -> None:
        self._holds: dict[Holder, list[Hold]] = {}
        self._known: dict[Holder, int] = {}  # up to which cycle all of a port's holds are known

    def note(self, port: Holder, spans: list[Span], first: int, every: int, length: int) -> None:
        """A hold begins with one span in `every`, and lasts for `length` of them, or until a call's body began."""
        starts = [span.start for span in spans[first::every]]
        ends = [span.end if length else span.began for span in spans[first + max(length - 1, 0) :: every]]
        self._holds[port] = list(zip_longest(starts, ends, fillvalue=NEVER))
        self._known[port] = spans[-1].end if spans else 0

    def take_for_ever(self, ports: list[Holder], since: int) -> int:
        """For a BD or call that a deadlock caught, and that left no span. Returns when its locks let it start."""
        start = max([since, *map(self._next_opens, ports)])
        for port in ports:
            early = isinstance(port, KernelPort) and not port.hold
            self._holds[port].append((start, start if early else NEVER))
        return start

    def _next_opens(self, port: Holder) -> int:
        memory, turn = port.memory, len(self._holds[port])
        assert memory
        others, turn = (memory.readers, turn - memory.copies) if port in memory.writers else (memory.writers, turn)
        return max((self._holds[other][turn][1] for other in others if turn >= 0), default=0)

    def intervals(self, memory: Memory, copy: int, until: int | None) -> tuple[Interval, ...]:
        """As far as they are known, unless nothing changes `until` some cycle."""
        # A side that has no ports never holds up the other.
        written: State = "full" if memory.readers else "free"
        read: State = "free" if memory.writers else "full"
        changes: dict[int, State] = {0: read}
        writing, reading = (self._side(ports, copy, memory.copies) for ports in (memory.writers, memory.readers))
        for write, take in zip_longest(writing, reading):
            if write:
                changes |= {write[0]: "writing", write[1]: written}
            if take:
                changes |= {take[0]: "reading", take[1]: read}
        known = until or min(self._known[port] for port in (*memory.writers, *memory.readers))
        cycles = sorted(cycle for cycle in changes if cycle < known)
        return tuple(Interval(start, end, changes[start]) for start, end in pairwise([*cycles, known]))

    def _side(self, ports: list[Holder], copy: int, copies: int) -> Iterator[Hold]:
        """From the first port's acquisition of a copy to the last one's release."""
        for holds in zip_longest(*(self._holds[port][copy::copies] for port in ports), fillvalue=(NEVER, NEVER)):
            yield min(start for start, _ in holds), max(end for _, end in holds)
