"""Takes the values that leave a graph: into arrays, or into files as aiesimulator writes them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any, TextIO

import numpy as np
from numpy.typing import NDArray

from aiesim.checks.figures import moved_words
from aiesim.checks.values import takes_packets
from aiesim.device.dtypes import DTYPES
from aiesim.engine.events import GraphRecord
from aiesim.engine.values.cells import first_pass
from aiesim.engine.values.origins import HEADER
from aiesim.engine.values.parts import Place, endpoint_place
from aiesim.engine.values.words import Observer, Words
from aiesim.formats.outputs import OutputFile
from aiesim.formats.plio.write import write_beats, write_csv_header
from aiesim.machine.dma import Channel
from aiesim.machine.interface import Endpoint
from aiesim.machine.program import Graph, Machine, packets_sent


class _Recorder:
    """The words that pass one place in the requested iterations."""

    def __init__(self, limit: int) -> None:
        self.limit, self.received = limit, 0

    def __call__(self, words: Words) -> None:
        if count := min(words.length, self.limit - self.received):
            self.received += count
            self._take(words.part(0, count))

    def _take(self, words: Words) -> None:
        raise NotImplementedError


class _Keeper(_Recorder):
    def __init__(self, limit: int) -> None:
        super().__init__(limit)
        self.kept = [np.zeros(0, np.uint32)]

    def _take(self, words: Words) -> None:
        self.kept.append(words.values[0])


class _Writer(_Recorder):
    """TLAST ends each packet, or each pass of a channel, and with it the beat."""

    def __init__(
        self, limit: int, endpoint: Endpoint, machine: Machine, record: GraphRecord, file: TextIO, csv: bool
    ) -> None:
        super().__init__(limit)
        self.endpoint, self.record, self.file, self.csv = endpoint, record, file, csv
        self.picoseconds, self.beat, self.dtype = float(10**12 / machine.clock), endpoint.width // 32, endpoint.dtype
        self.iteration_words = 0 if endpoint.buffers else machine.words(endpoint.name)
        routes = [route for route in machine.routes if route.target == endpoint.name]
        senders = [machine.end[route.source] for route in routes]
        self.packet_sizes, self.pass_words = set[int](), 0
        if takes_packets(endpoint, machine):
            self.packet_sizes = {packet.words for sender in senders for packet in packets_sent(sender)}
            self.dtype = DTYPES["uint32" if endpoint.dtype.name.startswith("u") else "int32"]
        elif senders and isinstance(senders[0], Channel):
            self.pass_words = sum(cells.length for cells in first_pass(senders[0]))
        self._written = 0
        self._rest: NDArray[np.uint32] = np.zeros(0, np.uint32)  # of a packet or a beat that is not yet whole
        if csv:
            write_csv_header(file, self.dtype, endpoint.width, stamps=True)

    def _take(self, words: Words) -> None:
        start, self._rest = self.received - words.length, np.concatenate([self._rest, words.values[0]])
        if self.packet_sizes:
            headers = start + np.flatnonzero(words.origins[0, :, 0] == HEADER)
            ends = headers[headers > 0]
        elif size := self.pass_words:
            ends = np.arange(start // size + 1, self.received // size + 1) * size
        else:
            self._write(self.received - self.received % self.beat, np.zeros(0, np.int64))
            return
        # All beats up to a short one are written together.
        short = np.flatnonzero(np.diff(ends, prepend=self._written) % self.beat)
        for group in np.split(ends, short + 1):
            if len(group):
                self._write(int(group[-1]), group)

    def finish(self) -> None:
        self._write(self.received, np.array([self.received] if len(self._rest) in self.packet_sizes else [], np.int64))

    def _write(self, end: int, packet_ends: NDArray[np.int64]) -> None:
        start, times = self._written, None
        if start == end:
            return
        values, self._rest, self._written = self._rest[: end - start], self._rest[end - start :], end
        ends = np.minimum(np.arange(start + self.beat, end + self.beat, self.beat), end)
        if words := self.iteration_words:
            iterations = range(start // words, (end - 1) // words + 1)
            logs = [self.record.log(self.endpoint.name, iteration) for iteration in iterations]
            cycles = logs[0] if len(logs) == 1 else np.concatenate(logs)
            times = np.rint(cycles[ends - 1 - iterations[0] * words] * self.picoseconds).astype(np.int64)
        last, components = np.isin(ends, packet_ends), values.view(self.dtype.component)
        write_beats(self.file, components, self.dtype, self.endpoint.width, times, last, self.csv)


class Outputs:
    def __init__(self, machine: Machine, files: Mapping[str, OutputFile], keep: bool) -> None:
        """The timed run must have logged each PL sink that has a file."""
        self.machine, self.files, self.keep = machine, files, keep
        self.data: dict[str, NDArray[Any]] = {}

    @contextmanager
    def listen(self, graph: Graph, record: GraphRecord) -> Iterator[dict[Place, Observer]]:
        machine, listeners = self.machine, defaultdict[Place, list[_Recorder]](list)
        keepers: dict[Endpoint, _Keeper] = {}
        writers = []
        halt, iterations = record.halt if graph.iterations else None, max(1, graph.iterations)
        with ExitStack() as files:
            for endpoint in graph.endpoints:
                place, limit = endpoint_place(endpoint), endpoint.words * iterations
                limit = min(limit, moved_words(endpoint, machine, halt)) if halt else limit
                if self.keep:
                    keepers[endpoint] = _Keeper(limit)
                    listeners[place].append(keepers[endpoint])
                if not endpoint.sends and (output := self.files.get(endpoint.name)):
                    if takes_packets(endpoint, machine):
                        place, limit = Place("packets", endpoint.name), machine.words(endpoint.name) * iterations
                        limit = min(limit, halt.moved.get(endpoint.name, 0)) if halt else limit
                    file, csv = files.enter_context(output.open()), output.path.suffix == ".csv"
                    writers.append(_Writer(limit, endpoint, machine, record, file, csv))
                    listeners[place].append(writers[-1])
            yield {place: partial(_tell, own) for place, own in listeners.items()}
            for writer in writers:
                writer.finish()
        for endpoint, keeper in keepers.items():
            dtype = endpoint.dtype
            self.data[endpoint.name] = dtype.to_samples(np.concatenate(keeper.kept).view(dtype.component))


def _tell(recorders: list[_Recorder], words: Words) -> None:
    for recorder in recorders:
        recorder(words)
