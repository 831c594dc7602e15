"""Takes the values that leave a graph: into arrays, or into files as aiesimulator writes them."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any, TextIO

import numpy as np
from numpy.typing import NDArray

from aiesim.checks.hazards import first_pass
from aiesim.checks.values import moved_words
from aiesim.engine.events import GraphRecord
from aiesim.engine.values.parts import Place, endpoint_place
from aiesim.engine.values.words import Observer, Words
from aiesim.formats.outputs import OutputFile
from aiesim.formats.plio.write import write_beats, write_csv_header
from aiesim.machine.dma import Channel
from aiesim.machine.interface import Endpoint
from aiesim.machine.program import Graph, Machine


class _Recorder:
    """One endpoint's words of the requested iterations."""

    def __init__(self, endpoint: Endpoint, machine: Machine, graph: Graph, record: GraphRecord) -> None:
        self.endpoint, self.record, self.picoseconds = endpoint, record, float(10**12 / machine.clock)
        self.limit = endpoint.words * max(1, graph.iterations)
        if record.halt and graph.iterations:
            self.limit = min(self.limit, moved_words(endpoint, machine, record.halt))
        self.received = self.written = 0
        self.kept: list[NDArray[np.uint32]] | None = None
        self.file: TextIO | None = None
        self.csv = False
        self._rest: NDArray[np.uint32] = np.zeros(0, np.uint32)  # of a beat that is not yet whole
        producer = next((machine.end[route.source] for route in machine.routes if route.target == endpoint.name), None)
        # TLAST ends each pass.
        self._packet = sum(cells.length for cells in first_pass(producer)) if isinstance(producer, Channel) else 0

    def __call__(self, words: Words) -> None:
        values = words.values[0, : self.limit - self.received]
        self.received += len(values)
        if self.kept is not None:
            self.kept.append(values)
        if self.file and len(values):
            values, beat = np.concatenate([self._rest, values]), self.endpoint.width // 32
            whole = len(values) if self.received == self.limit else len(values) - len(values) % beat
            self._write(self.file, values[:whole], beat)
            self._rest = values[whole:]

    def _write(self, file: TextIO, values: NDArray[np.uint32], beat: int) -> None:
        endpoint, start, end = self.endpoint, self.written, self.written + len(values)
        self.written, times, last = end, None, None
        if start == end:
            return
        ends = np.minimum(np.arange(start + beat, end + beat, beat), end)
        if not endpoint.buffers:
            iterations = range(start // endpoint.words, (end - 1) // endpoint.words + 1)
            cycles = np.concatenate([self.record.log(endpoint.name, iteration) for iteration in iterations])
            times = np.rint(cycles[ends - 1 - iterations[0] * endpoint.words] * self.picoseconds).astype(np.int64)
        if self._packet:
            last = np.diff(ends // self._packet, prepend=start // self._packet) > 0
        write_beats(file, values.view(endpoint.dtype.component), endpoint.dtype, endpoint.width, times, last, self.csv)


class Outputs:
    def __init__(self, machine: Machine, files: Mapping[str, OutputFile], keep: bool) -> None:
        """The timed run must have logged each PL sink that has a file."""
        self.machine, self.files, self.keep = machine, files, keep
        self.data: dict[str, NDArray[Any]] = {}

    @contextmanager
    def listen(self, graph: Graph, record: GraphRecord) -> Iterator[dict[Place, Observer]]:
        wanted = [endpoint for endpoint in graph.endpoints if self.keep or not endpoint.sends]
        recorders = [_Recorder(endpoint, self.machine, graph, record) for endpoint in wanted]
        with ExitStack() as files:
            for recorder in recorders:
                endpoint = recorder.endpoint
                recorder.kept = [np.zeros(0, np.uint32)] if self.keep else None
                if not endpoint.sends and (output := self.files.get(endpoint.name)):
                    recorder.file = files.enter_context(output.open())
                    recorder.csv = output.path.suffix == ".csv"
                    if recorder.csv:
                        write_csv_header(recorder.file, endpoint.dtype, endpoint.width, stamps=True)
            yield {endpoint_place(recorder.endpoint): recorder for recorder in recorders}
        for recorder in recorders:
            if recorder.kept:
                dtype = recorder.endpoint.dtype
                self.data[recorder.endpoint.name] = dtype.to_samples(
                    np.concatenate(recorder.kept).view(dtype.component)
                )
