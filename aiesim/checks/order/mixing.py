"""Notices the built-in FFTs whose points come from several instances."""

from aiesim.checks.order.check import Numbering, OriginStream
from aiesim.checks.order.contiguous import InstanceOrigins
from aiesim.checks.order.history import sample_instances
from aiesim.checks.upstream import Feeding
from aiesim.engine.values.origins import scale_of
from aiesim.engine.values.parts import Place
from aiesim.engine.values.words import Words
from aiesim.machine.core import Routine


class Mixing:
    def __init__(self, routine: Routine, numbering: Numbering) -> None:
        port, part = routine.inputs[0], numbering.part_bytes
        self.place, self.numbering, self.mixes = Place("port", port.name), numbering, False
        self.stream = OriginStream(part, part, routine.points * port.dtype.bytes // part, ignore_padding=False)

    def arrive(self, words: Words) -> None:
        frames = self.stream.blocks(words)
        if frames.size and (origin := int(frames.max())) >= 0:
            size = int(self.numbering.makers.of(origin).dtype.bytes * 2.0 ** scale_of(origin))
            instances = sample_instances(frames, InstanceOrigins(self.numbering, max(1, size)))
            self.mixes |= bool(((instances >= 0) & (instances != instances.max(axis=1, keepdims=True))).any())


def mixing_watchers(feeding: Feeding, numbering: Numbering, settled: set[Place]) -> list[Mixing]:
    """One for each FFT that several instances reach, unless a check has `settled` what its input holds."""
    inputs = {Place("port", each.inputs[0].name): each for each in feeding.parts.routines if each.function == "fft"}
    return [
        Mixing(routine, numbering)
        for place, routine in inputs.items()
        if place not in settled and any(source.instances > 1 for source in feeding.sources(place, "origins"))
    ]
