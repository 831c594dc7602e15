"""Takes the values that leave a graph: into arrays, or into files as aiesimulator writes them."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from fractions import Fraction
from typing import Any, TextIO

import numpy as np
from numpy.typing import NDArray

from aiesim.analysis.figures import moved_words
from aiesim.engine.data.flow import Place, Tap
from aiesim.engine.data.words import Words
from aiesim.engine.observation import GraphTiming
from aiesim.formats.outputs import OutputFile
from aiesim.formats.plio.write import write_beats, write_csv_header
from aiesim.mapping.program import Channel, Endpoint, Graph, PlPort
from aiesim.scenario.model import Scenario


class _Recorder:
    """One endpoint's words of the requested iterations."""

    def __init__(self, endpoint: Endpoint, graph: Graph, timing: GraphTiming, clock: Fraction) -> None:
        self.endpoint, self.timing, self.picoseconds = endpoint, timing, float(10**12 / clock)
        self.limit = endpoint.words * graph.iterations
        if timing.stuck:
            self.limit = min(self.limit, moved_words(endpoint, graph, timing))
        self.received = self.written = 0
        self.kept: list[NDArray[np.uint32]] | None = None
        self.file: TextIO | None = None
        self.csv = False
        self._rest: NDArray[np.uint32] = np.zeros(0, np.uint32)  # of a beat that is not yet whole
        producer = next((link.producer for link in graph.links if link.consumer is endpoint.holder), None)
        self._packet = producer.transfer.words if isinstance(producer, Channel) else 0  # TLAST ends each pass
        self._actor = graph.actors.index(endpoint.holder) if isinstance(endpoint.holder, PlPort) else None

    def __call__(self, words: Words) -> None:
        values = words.values[: self.limit - self.received]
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
        if self._actor is not None:
            iterations = range(start // endpoint.words, (end - 1) // endpoint.words + 1)
            cycles = np.concatenate([self.timing.log(self._actor, iteration) for iteration in iterations])
            times = np.rint(cycles[ends - 1 - iterations[0] * endpoint.words] * self.picoseconds).astype(np.int64)
        if self._packet:
            last = np.diff(ends // self._packet, prepend=start // self._packet) > 0
        write_beats(file, values.view(endpoint.dtype.component), endpoint.dtype, endpoint.width, times, last, self.csv)


class Outputs:
    def __init__(self, scenario: Scenario, clock: Fraction, files: Mapping[str, OutputFile], keep: bool) -> None:
        self.scenario, self.clock, self.files, self.keep = scenario, clock, files, keep
        self.data: dict[str, NDArray[Any]] = {}

    @contextmanager
    def listen(self, graph: Graph, timing: GraphTiming) -> Iterator[dict[Place, Tap]]:
        wanted = [endpoint for endpoint in graph.endpoints if self.keep or not endpoint.sends]
        recorders = [_Recorder(endpoint, graph, timing, self.clock) for endpoint in wanted]
        with ExitStack() as files:
            for recorder in recorders:
                endpoint = recorder.endpoint
                recorder.kept = [np.zeros(0, np.uint32)] if self.keep else None
                if not endpoint.sends and (output := self.files.get(endpoint.name)):
                    recorder.file = files.enter_context(output.open())
                    recorder.csv = output.path.suffix == ".csv"
                    if recorder.csv:
                        write_csv_header(recorder.file, endpoint.dtype, endpoint.width, stamps=True)
            yield {recorder.endpoint.holder: recorder for recorder in recorders}
        for recorder in recorders:
            if recorder.kept:
                dtype = recorder.endpoint.dtype
                self.data[recorder.endpoint.name] = dtype.to_samples(
                    np.concatenate(recorder.kept).view(dtype.component)
                )
