"""Which samples of a real-time source get anywhere, and whether those that a buffer drops are the stated ones."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aiesim.checks.order.check import Numbering
from aiesim.checks.upstream import Feeding
from aiesim.device.dtypes import WORD_BYTES
from aiesim.engine.values.parts import Place, endpoint_place
from aiesim.engine.values.words import Observer, Words
from aiesim.machine.interface import Endpoint, PlPort
from aiesim.scenario.nodes import Discards, Source


class _Seen:
    """Marks the parts of a source's first iteration that pass some places. Later iterations are alike."""

    def __init__(self, source: Endpoint, numbering: Numbering) -> None:
        self.part_bytes, self.first = numbering.part_bytes, numbering.makers.first_origin(endpoint_place(source))
        self.marks = np.zeros(source.words * WORD_BYTES // self.part_bytes, bool)

    def __call__(self, words: Words) -> None:
        parts = (words.origins.ravel() - self.first) >> (self.part_bytes.bit_length() - 1)
        self.marks[parts[parts.view(np.uint64) < len(self.marks)]] = True


class _Crossing(NamedTuple):
    """Of one source's samples: those that a port writes into a buffer, and those that are read out of it."""

    source: Endpoint
    written: _Seen
    read: _Seen


class Deliveries:
    """Of one graph. The answers are known once its first iteration has passed the `observers`."""

    def __init__(self, feeding: Feeding, numbering: Numbering, stated: Mapping[str, Source]) -> None:
        parts = feeding.parts
        self.feeding, self.numbering, self.stated = feeding, numbering, stated
        paced = {port.name for port in parts.actors if isinstance(port, PlPort) and port.sends and port.pace.interval}
        self.sources = {at: end for at, end in parts.endpoints.items() if end.name in paced}
        self.observers: list[tuple[Place, Observer]] = []
        self._delivered = {at: _Seen(source, numbering) for at, source in self.sources.items()}
        self._crossings: dict[str, list[_Crossing]] = {}  # by the port that writes
        ends = [Place("port", port.name) for port in parts.ports.values() if not port.output]
        ends += [at for at, end in parts.endpoints.items() if not end.sends]
        for end in ends if self.sources else ():
            self.observers += [(end, self._delivered[at]) for at in feeding.of(end, "none") if at in self.sources]
        if any(map(self._states_losses, self.sources.values())):
            for channel in parts.channels:
                if channel.writes and channel.tile != "compute":
                    self._watch(Place("stream", channel.name))

    def shares(self) -> dict[str, list[float]]:
        """By source: for each instance in use, the share that reaches a kernel or a sink."""
        return {end.name: self._shares(end, self._delivered[at].marks) for at, end in self.sources.items()}

    def dropping_as_stated(self) -> set[str]:
        """The write ports of shared buffers that lose no sample but those of `discards` and of `unused` instances."""
        return {
            port
            for port, crossings in self._crossings.items()
            if all(min(self._shares(each.source, each.read.marks | ~each.written.marks)) == 1 for each in crossings)
        }

    def _states_losses(self, source: Endpoint) -> bool:
        return bool(self.stated[source.name].discards or source.unused)

    def _watch(self, writer: Place) -> None:
        feeding = self.feeding
        starts = [at for at in feeding.of(writer, "none") if not feeding.before(at, "none")]
        sources = [self.sources[at] for at in starts if at in self.sources]
        if len(sources) < len(starts) or not any(map(self._states_losses, sources)):
            return  # nothing says which of its samples may be lost
        readers = [reader for buffer in feeding.after(writer, "none") for reader in feeding.after(buffer, "none")]
        for source in sources:
            written, read = _Seen(source, self.numbering), _Seen(source, self.numbering)
            self._crossings.setdefault(writer.name, []).append(_Crossing(source, written, read))
            self.observers += [(writer, written), *((reader, read) for reader in readers)]

    def _shares(self, source: Endpoint, kept: NDArray[np.bool_]) -> list[float]:
        if kept.all():
            return [1.0] * (source.instances - source.unused)
        whole = np.repeat(kept, self.numbering.part_bytes).reshape(-1, source.dtype.bytes).all(axis=1)
        return _instance_shares(source, np.asarray(whole), self.stated[source.name].discards)


def _instance_shares(source: Endpoint, kept: NDArray[np.bool_], discards: Discards | None) -> list[float]:
    """For each instance in use, the share that is `kept` of the samples that are meant to be."""
    samples = np.arange(math.lcm(source.group, discards.every if discards else 1))  # of an instance, in one cycle
    meant = (samples - discards.offset) % discards.every >= discards.samples if discards else samples >= 0
    # Over many iterations, a place of that cycle takes every place of the iteration that is congruent to it.
    classes = math.gcd(len(kept), source.instances * len(samples))
    shape = len(samples) // source.group, source.instances, source.group
    places = np.resize(kept.reshape(-1, classes).mean(axis=0), shape).swapaxes(0, 1).reshape(source.instances, -1)
    return [float(share) for share in places[: source.instances - source.unused, meant].mean(axis=1)]
