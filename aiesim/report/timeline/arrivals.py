"""Follows one iteration's origins as far as the shared buffers, to tell which sample lands in which cell."""

import numpy as np

from aiesim.checks.tracks import Arrivals
from aiesim.device.dtypes import WORD_BYTES
from aiesim.engine.events import Recording
from aiesim.engine.values.cells import first_pass
from aiesim.engine.values.flow import Dataflow
from aiesim.engine.values.origins import ABSENT, MAKER_SHIFT, MIXED, UNWRITTEN, Makers, Origins, split_origins, unscaled
from aiesim.engine.values.part_size import part_bytes
from aiesim.engine.values.parts import GraphParts, Place
from aiesim.engine.values.words import Words
from aiesim.machine.dma import Channel
from aiesim.machine.program import Machine, delivered_words

MAX_WORDS = 1 << 23  # that are followed, in all graphs together


def find_arrivals(machine: Machine, recording: Recording) -> dict[str, Arrivals]:
    found: dict[str, Arrivals] = {}
    left, delivered = MAX_WORDS, delivered_words(machine)
    for graph in machine.graphs:
        parts = GraphParts(machine, graph)
        writers = [channel for channel in parts.channels if channel.writes and channel.tile != "compute"]
        words = delivered[graph.name]
        if writers and graph.iterations and words <= left:
            left -= words
            found |= _follow(parts, writers, recording)
    return found


def _follow(parts: GraphParts, writers: list[Channel], recording: Recording) -> dict[str, Arrivals]:
    pieces: dict[str, list[Words]] = {channel.name: [] for channel in writers}
    observers = {Place("stream", name): [own.append] for name, own in pieces.items()}
    flow = Dataflow(parts, observers, recording, with_values=False)
    list(flow.run(1))
    endpoints, found = tuple(endpoint.name for endpoint in parts.graph.endpoints), {}
    for channel in writers:
        size = parts.dtype_at(Place("stream", channel.name)).bytes
        words, arrived = sum(cells.length for cells in first_pass(channel)), pieces[channel.name]
        if sum(piece.length for piece in arrived) >= words:
            origins = split_origins(Words.joined(arrived).part(0, words).origins, part_bytes(parts), size)
            samples = origins[:: len(origins) * size // (words * WORD_BYTES)]
            found[channel.name] = Arrivals(endpoints, _of_sources(samples, flow.makers))
    return found


def _of_sources(origins: Origins, makers: Makers) -> Origins:
    """The page tells sources' samples apart. It shows a kernel's data as MIXED, and initial values as ABSENT."""
    codes = np.array([{"source": 0, "port": MIXED, "initial": ABSENT}[maker.kind] for maker in makers.all] or [0])
    code = np.where(
        origins < UNWRITTEN, MIXED, np.where(origins < 0, origins, codes[np.maximum(origins, 0) >> MAKER_SHIFT])
    )
    return np.where(code < 0, code, unscaled(origins))
