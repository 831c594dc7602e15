"""Follows one iteration's origins as far as the shared buffers, to tell which sample lands in which cell."""

from aiesim.analysis.experiments import changed
from aiesim.checks.tracks import Arrivals
from aiesim.device.dtypes import WORD_BYTES
from aiesim.engine.data.flow import Dataflow, Place, Tap
from aiesim.engine.data.words import Words, split_origins
from aiesim.mapping.program import Channel, Graph, Program

MAX_WORDS = 1 << 23  # that are followed, in all graphs together


def find_arrivals(program: Program) -> dict[str, Arrivals]:
    found: dict[str, Arrivals] = {}
    left = MAX_WORDS
    for graph in program.graphs():
        writers = [channel for channel in graph.channels if channel.writes and channel.memory.tile != "compute"]
        if writers and (words := graph.stream_words) <= left:
            left -= words
            found |= _follow(graph, writers)
    return found


def _follow(graph: Graph, writers: list[Channel]) -> dict[str, Arrivals]:
    pieces: dict[Channel, list[Words]] = {channel: [] for channel in writers}
    taps: dict[Place, list[Tap]] = {channel: [pieces[channel].append] for channel in writers}
    flow = Dataflow(graph, taps)
    # Origins do not depend on values, and a user's function must not be called a second time.
    with changed((kernel, "function", "copy") for kernel in graph.kernels):
        list(flow.run(1))
    endpoints, found = tuple(endpoint.name for endpoint in graph.endpoints), {}
    for channel, arrived in pieces.items():
        size, words = channel.memory.dtype.bytes, channel.transfer.words
        if sum(len(piece.values) for piece in arrived) >= words:
            origins = split_origins(Words.joined(arrived).origins[:words], flow.part_bytes, size)
            found[channel.name] = Arrivals(endpoints, origins[:: len(origins) * size // (words * WORD_BYTES)].copy())
    return found
