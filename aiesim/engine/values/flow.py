"""Moves a graph's values and origins as an untimed run of its machine program moves its words."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set
from functools import partial

import numpy as np

from aiesim.device.dtypes import WORD_BYTES
from aiesim.engine.events import Recording
from aiesim.engine.values.buffers import Memories
from aiesim.engine.values.calls import Calls
from aiesim.engine.values.cells import PART_WORDS, Cells, bd_cells
from aiesim.engine.values.endpoints import Endpoints
from aiesim.engine.values.folding import block_cells, carried_buffers, lap_use, moves_in_rows
from aiesim.engine.values.headers import Headers
from aiesim.engine.values.host_side import ReadingPasses
from aiesim.engine.values.origins import Makers
from aiesim.engine.values.part_size import part_bytes
from aiesim.engine.values.parts import GraphParts, Place
from aiesim.engine.values.side_by_side import SideBySide
from aiesim.engine.values.streams import Streams
from aiesim.engine.values.untimed.execution import Execution
from aiesim.engine.values.untimed.monitor import Forwarded, Lap, LapMonitor, Moved, Transferred
from aiesim.engine.values.words import Observer
from aiesim.machine.core import Core, CorePort, Step
from aiesim.machine.dma import Channel
from aiesim.machine.interface import PlPort
from aiesim.machine.packets import Arbiter, Branch, Packet

_BATCH_ORIGINS = 1 << 19  # at one port: few enough for the last-level cache, enough to hide NumPy's overhead
# The C library hands freed memory back to the system, and each batch would fault it in again. Once it has seen a larger
# block freed, it keeps that much.
np.empty(1 << 24, np.uint8)


class Dataflow(LapMonitor):
    """Without values, sources send zeros and no function is called: origins do not depend on either.

    Words get new origins at the `renumbered` places: outputs of kernels, and whatever reads a buffer.
    """

    def __init__(
        self,
        parts: GraphParts,
        observers: Mapping[Place, Sequence[Observer]],
        recording: Recording | None = None,
        with_values: bool = True,
        renumbered: Set[Place] = frozenset(),
    ) -> None:
        self.parts, self.machine, self.graph, self.makers = parts, parts.machine, parts.graph, Makers(parts)
        self.in_word, self.done = WORD_BYTES // part_bytes(parts), 0
        self._batch_words = _BATCH_ORIGINS // self.in_word
        self.calls = {
            each.name: Calls(each, self.makers, self.in_word, with_values, renumbered) for each in parts.routines
        }
        self._calls_of = {port: self.calls[routine.name] for port, routine in parts.routine_of.items()}
        self._streams = Streams(parts, observers)
        self._headers = Headers(self.machine, parts.routes, self.in_word)
        self._buffers = Memories(self.machine, self.makers, self.in_word, with_values)
        self._cells: dict[tuple[str, int, int], Cells] = {}
        self._endpoints = Endpoints(parts, self._streams, self._buffers, with_values)
        self._passes = self._endpoints.passes
        self._laps: dict[Lap, SideBySide] = {}
        self._rows = 1  # laps that move at once
        self._ports_seen: set[str] = set()
        self._next_origins: dict[str, int] = {}  # of the renumbered input buffers
        for place in renumbered:
            if place.kind != "port":
                self._streams.outlets[place].next_origin = self.makers.first_origin(place)
            elif not parts.ports[place.name].output:
                self._next_origins[place.name] = self.makers.first_origin(place)
        record, grants = (recording.graphs.get(self.graph.name), recording.grants) if recording else (None, None)
        self._execution = Execution(self.machine, self.graph, self, record, grants)
        if self.graph.iterations:
            self._execution.shared.most_words = PART_WORDS

    def run(self, iterations: int) -> Iterator[float]:
        """Goes on until so many iterations have passed each observer, if they can, and yields after each batch."""
        if not self.graph.iterations:
            self._run_to_the_end()
            return
        sizes = [*map(self.machine.words, self._streams.sending), *(e.words for e in self.graph.endpoints)]
        largest = max([1, *sizes])
        batch, parts = max(1, self._batch_words // largest), largest // PART_WORDS
        if (lap := self._execution.lap_iterations()) <= batch:
            batch -= batch % lap
        while self.done < iterations:
            part = 0
            while parts > 1 and self._execution.run_part(self.done + 1, parts):
                part = min(parts, part + 1)
                self._endpoints.fill(self.done + part / parts)
                self._flush()
                yield self.done + part / parts
            self._advance(min(iterations, (self.done // batch + 1) * batch))
            yield self.done
        # A window, or a buffer that is kept for several calls, needs the start of the next iterations.
        idle, patience = 0, 1 + sum(port.window for port in self.parts.ports.values())
        while (missing := self.missing(iterations)) and idle < patience:
            self._advance(self.done + 1)
            idle = idle + 1 if self.missing(iterations) == missing else 0

    def missing(self, iterations: int) -> Counter[Place]:
        """The words by which observers are short of so many iterations."""
        observed = self._streams.observed
        return Counter({place: iterations * self.parts.words_at(place) for place in observed}) - observed

    def finish(self) -> None:
        for calls in self.calls.values():
            calls.finish()

    def sent(self, port: PlPort, words: int) -> None:
        source = self._endpoints.sources[port.name]
        source.send(words * source.endpoint.words // port.words if port.packets else words)

    def transferred(self, channel: Channel, place: int, base: int) -> None:
        name, bd = channel.name, channel.bds[place]
        if bd.packet_id is not None and name not in self._streams.switched:
            self._streams.sending[name].pieces.append(
                self._headers.word(bd.packet_id, channel.site).last_row(self._rows)
            )
        if not bd.addressing.length:
            return
        cells = self._cells.get((name, place, base))
        if cells is None:
            cells = self._cells[name, place, base] = bd_cells(bd.addressing, base)
        self._transfer(channel, bd.buffer, cells, bd.words)

    def transferred_part(self, channel: Channel, place: int, base: int, words: range) -> None:
        bd = channel.bds[place]
        self._transfer(channel, bd.buffer, bd_cells(bd.addressing, base).part(words), len(words))

    def _transfer(self, channel: Channel, buffer: str, cells: Cells, words: int) -> None:
        passes = self._passes.get(channel.name)
        memory = passes or self._buffers.get(buffer) or self._buffers.packed(buffer) or self._buffers[buffer]
        if channel.writes:
            memory.write(cells, self._streams.arriving[channel.name].take(cells.length))
        else:
            self._streams.sending[channel.name].pieces.append(memory.read(cells))
        if passes:
            passes.end(words)

    def forwarded(
        self, arbiter: Arbiter, source: str, words: int, branches: list[Branch], begun: Packet | None
    ) -> None:
        """Only the data passes the arbiters. A header is made for the receiver that keeps it."""
        streams, words = self._streams, words - (begun is not None)
        data = [streams.arbitrated[source, arbiter.name].take(words)] if words else []
        for branch in branches:
            target, pieces = self.machine.end[branch.route.target], data
            if begun and not (branch.drop_header or isinstance(target, Arbiter)):
                pieces = [self._headers.arriving(begun.id, target.name).last_row(self._rows), *data]
            if isinstance(target, PlPort):
                if whole := streams.outlets.get(Place("packets", target.name)):
                    whole.pieces += pieces
                pieces = data
            streams.branches[arbiter.name, target.name].pieces += pieces

    def entered(self, core: Core, step: Step) -> None:
        self.calls[step.routine].enter()

    def moved(self, core: Core, step: Step, port: CorePort, words: int, buffers: tuple[str, ...]) -> None:
        name = port.name
        calls = self._calls_of[name]
        if port.packets:
            port, words = self.parts.ports[name], self._headers.data_sent(port, words)
        if not buffers:
            if port.output and words:
                self._streams.sending[name].pieces.append(calls.give(port, words))
            elif words:
                calls.take(port, self._streams.arriving[name].take(words))
            return
        if port.output:
            blocks = [calls.give(port, words)]
            self._buffers[buffers[0]].write(block_cells(self.machine, port, buffers[0]), blocks[0])
        else:
            blocks = [self._buffers[buffer].read(block_cells(self.machine, port, buffer)) for buffer in buffers]
            if name in self._next_origins:
                first, size = self._next_origins[name], words * WORD_BYTES
                blocks = [each.renumbered(first + n * size) for n, each in enumerate(blocks)]
                self._next_origins[name] += size
            calls.see(port, blocks)
        if outlet := self._streams.outlets.get(Place("port", name)):
            outlet.pieces += blocks[-1:] if name in self._ports_seen else blocks  # each block of a window once
            self._ports_seen.add(name)

    def laps_at_once(self, lap: Lap) -> int:
        use, streams = lap_use(lap), self._streams
        laps, calls = self._batch_words // use.largest(self.machine), {self._calls_of[port] for port in use.ports}
        passes = {name: self._passes[name] for name in use.channels if name in self._passes}
        if laps <= 1 or self._next_origins.keys() & use.ports or not moves_in_rows(lap, use, calls, passes):
            return 0
        carried = carried_buffers(lap, self.machine, passes)
        within = (link for link in self.parts.links if link.source in use.streams and link.target in use.streams)
        loops = {link.target: streams.sending[link.source] for link in within}
        # Neither the host's passes nor a fresh numbering can be taken back for another try.
        if ((carried or loops) and passes) or any(outlet.next_origin is not None for outlet in loops.values()):
            return 0
        buffers = {name: self._buffers[name] for name in use.buffers}
        buffers |= {name: own.buffer for name, own in passes.items() if own.buffer}
        self._laps[lap] = SideBySide(use, streams, buffers, carried, loops, calls, partial(self._replay, lap))
        return laps

    def repeated(self, lap: Lap, times: int) -> bool:
        self._flush()
        for name, words in self._laps[lap].use.channels.items():
            if isinstance(own := self._passes.get(name), ReadingPasses):
                own.fills.give_back(own.fills.take(times * words // own.pass_words * own.buffer.size).in_rows(times))
        moved = self._laps[lap].move(times)
        self._flush()
        return moved

    def _replay(self, lap: Lap, rows: int) -> None:
        self._rows = rows
        for event in lap.events:
            if isinstance(event, Transferred):
                self.transferred(*event)
            elif isinstance(event, Moved):
                self.moved(*event)
            elif isinstance(event, Forwarded):
                self.forwarded(*event)
        self._rows = 1

    def _advance(self, iterations: int) -> None:
        self.done = iterations
        self._endpoints.fill(iterations)
        self._execution.run(iterations)
        self._flush()

    def _run_to_the_end(self) -> None:
        if not self.done:
            self.done = 1
            self._endpoints.fill_once()
            self._execution.run()
            self._endpoints.empty_once()
            self._flush()

    def _flush(self) -> None:
        for passes in self._passes.values():
            passes.flush()
        self._streams.flush()
