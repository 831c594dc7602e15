"""Where a graph's data comes from, and where the host takes it."""

import math

from aiesim.engine.values.buffers import Memories
from aiesim.engine.values.cells import PART_WORDS, first_pass, in_order
from aiesim.engine.values.host_side import (
    Emptying,
    HostPasses,
    LinearPasses,
    NumberedPasses,
    PackedPasses,
    ReadingPasses,
    SourceWords,
)
from aiesim.engine.values.parts import GraphParts, Place
from aiesim.engine.values.streams import Streams

_SMALL_FILL = 1 << 16  # words. Smaller ones are held, so that many can move at once


class Endpoints:
    """It chooses how each large buffer is held before any word moves, so one that is too large is refused at once."""

    def __init__(self, parts: GraphParts, streams: Streams, memories: Memories, with_values: bool) -> None:
        self.parts, self.streams, self.memories, self.with_values = parts, streams, memories, with_values
        self.sources: dict[str, SourceWords] = {}
        self.passes: dict[str, HostPasses] = {}  # by channel
        for place, endpoint in parts.endpoints.items():
            if endpoint.sends:
                first, outlet = memories.makers.first_origin(place), streams.outlets[place]
                self.sources[endpoint.name] = SourceWords(endpoint, first, memories.in_word, outlet, with_values)
            if endpoint.buffers and parts.graph.iterations:
                self.passes |= self._passes(place)
        if parts.graph.iterations:
            of_the_host = {name for endpoint in parts.graph.endpoints for name in endpoint.buffers}
            for buffer in parts.buffers:
                if buffer.name not in of_the_host:
                    memories.packed(buffer.name)

    def fill(self, iterations: float) -> None:
        """The host fills its buffers up to so many iterations, as far as anybody looks."""
        for source in self.sources.values():
            if source.endpoint.buffers and source.outlet.observers:
                words = math.ceil(iterations * source.endpoint.words) - source.words
                for start in range(0, words, PART_WORDS):
                    source.send(min(PART_WORDS, words - start))

    def fill_once(self) -> None:
        """Before a graph that does not iterate."""
        for source in self.sources.values():
            for buffer in map(self.memories.__getitem__, source.endpoint.buffers):
                buffer.replace(source.send(buffer.size))

    def empty_once(self) -> None:
        """After it."""
        for place, endpoint in self.parts.endpoints.items():
            if not endpoint.sends and place in self.streams.observed:
                self.streams.outlets[place].pieces += [self.memories[name].whole() for name in endpoint.buffers]

    def _passes(self, place: Place) -> dict[str, HostPasses]:
        machine, endpoint, outlet = self.parts.machine, self.parts.endpoints[place], self.streams.outlets[place]
        buffer = machine.buffer[endpoint.buffers[0]]
        pass_words = {actor: machine.words(actor) // endpoint.fills for actor in endpoint.actors}
        channels = [channel for channel in self.parts.channels if channel.name in pass_words]
        if endpoint.sends:
            source = self.sources[endpoint.name]
            if not self.with_values and buffer.words > _SMALL_FILL:
                return {actor: NumberedPasses(words, buffer.words, source) for actor, words in pass_words.items()}
            before = self.memories.at_first(buffer.name)
            return {actor: ReadingPasses(words, before, source) for actor, words in pass_words.items()}
        if place not in self.streams.observed:
            return {actor: HostPasses(words) for actor, words in pass_words.items()}
        if len(channels) == 1 and in_order(first_pass(channels[0]), buffer.words):
            return {actor: LinearPasses(words, outlet) for actor, words in pass_words.items()}
        if len(channels) == 1 and (packed := self.memories.packed(buffer.name)):
            return {actor: PackedPasses(words, packed, outlet) for actor, words in pass_words.items()}
        return dict(Emptying(self.memories.at_first(buffer.name), pass_words, outlet).writers)
