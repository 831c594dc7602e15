"""Moves a graph's values and origins through its BDs' addresses and its kernels.

Locks keep every reader from a copy until it is written, and streams keep their order, so what a word holds cannot
depend on when it moves. The data therefore goes in whole fills and calls, many at once, apart from the stepper.
"""

from collections.abc import Callable, Iterator

import numpy as np

from aiesim.device.dtypes import WORD_BYTES
from aiesim.engine.data.calls import Calls
from aiesim.engine.data.fills import Fills, pass_words
from aiesim.engine.data.signals import Signal
from aiesim.engine.data.words import POSITION_BITS, Queue, Words
from aiesim.mapping.program import Channel, Endpoint, Graph, Kernel, Memory, PlPort, StreamEnd

Place = StreamEnd | Memory  # a memory stands for what the host puts into it or takes out
Tap = Callable[[Words], None]
_BATCH_WORDS = 1 << 16  # at one port: small enough for the processor's cache, large enough to hide NumPy's overhead


def part_bytes(graph: Graph) -> int:
    """The bytes that share one origin: a word, unless a kernel takes words apart."""
    split = [k.inputs[0].dtype.bytes for k in graph.kernels if any(port.order is not None for port in k.outputs)]
    return min([WORD_BYTES, *split])


class Dataflow:
    """A source's number in its origins is its place in `graph.endpoints`."""

    def __init__(self, graph: Graph, taps: dict[Place, list[Tap]]) -> None:
        self.graph, self.taps, self.done = graph, taps, 0
        self.part_bytes = part_bytes(graph)
        self.parts = WORD_BYTES // self.part_bytes
        self.queues: dict[Place, Queue] = {}
        self.targets: dict[Place, list[Place]] = {}
        for link in graph.links:
            self.targets.setdefault(link.producer, []).append(link.consumer)
        for memory in graph.memories:
            self.queues |= {port: Queue() for port in (*memory.writers, *memory.readers, memory)}
        self.queues |= {port: Queue() for kernel in graph.kernels for port in kernel.inputs if not port.memory}
        self.signals = {n: Signal(endpoint) for n, endpoint in enumerate(graph.endpoints) if endpoint.sends}
        self.fired: dict[Memory | Kernel, int] = dict.fromkeys([*graph.memories, *graph.kernels], 0)
        self.fills = {memory: Fills(memory, self.parts) for memory in graph.memories}
        self.calls = {kernel: Calls(kernel, self.parts) for kernel in graph.kernels}
        # Memories are in the direction of the data, and each kernel goes just after its last input's buffer.
        rank = {memory: place for place, memory in enumerate(graph.memories)}
        self.nodes = sorted(self.fired, key=lambda node: rank[node] if isinstance(node, Memory) else _rank(node, rank))

    def run(self, iterations: int) -> Iterator[int]:
        """Goes on until so many iterations have moved, and yields how many have after each batch."""
        largest = max([*self.graph.port_words().values(), *(m.words * m.fills for m in self.graph.memories)], default=1)
        batch = max(1, _BATCH_WORDS // largest)
        for done in range(self.done, iterations, batch):
            self.done = goal = min(iterations, done + batch)
            for number in self.signals:
                self._send(number, self.graph.endpoints[number], done, goal)
            while sum(self._fill(n, goal) if isinstance(n, Memory) else self._call(n, goal) for n in self.nodes):
                pass
            yield goal

    def starved(self) -> list[Kernel]:
        """The kernels whose inputs have not come, because they depend on the very call that needs them."""
        return [kernel for kernel in self.graph.kernels if self.fired[kernel] < self.done * kernel.calls]

    def _send(self, number: int, source: Endpoint, done: int, goal: int) -> None:
        start, words = (number << POSITION_BITS) + done * source.words * WORD_BYTES, (goal - done) * source.words
        origins = np.arange(start, start + words * WORD_BYTES, self.part_bytes).reshape(words, self.parts)
        sent = Words(self.signals[number].next_words(words), origins)
        (self._emit if isinstance(source.holder, PlPort) else self._deliver)(source.holder, sent)

    def _emit(self, port: Place, words: Words) -> None:
        for tap in self.taps.get(port, ()):
            tap(words)
        for target in self.targets[port]:
            self._deliver(target, words)

    def _deliver(self, port: Place, words: Words) -> None:
        for tap in self.taps.get(port, ()):
            tap(words)
        if port in self.queues:
            self.queues[port].put(words)

    def _fill(self, memory: Memory, goal: int) -> int:
        """Writes and reads as many fills as the writers have data for."""
        buffer = self.fills[memory]
        available = [self.queues[port].words // pass_words(port) for port in buffer.writers]
        fills = min([goal * memory.fills - self.fired[memory], max(1, _BATCH_WORDS // memory.words), *available])
        if not fills:
            return 0
        self.fired[memory] += fills
        contents = buffer.write([self.queues[port].take(fills * pass_words(port)) for port in buffer.writers], fills)
        for reader in memory.readers:
            (self._emit if isinstance(reader, Channel) else self._deliver)(reader, buffer.read(reader, contents))
        if not memory.readers:
            for tap in self.taps.get(memory, ()):
                tap(contents.shaped(-1))
        return fills

    def _call(self, kernel: Kernel, goal: int) -> int:
        """Makes as many calls as the inputs have data for."""
        done, inputs = self.fired[kernel], self.calls[kernel].inputs
        ends = [(p.uses(done) + self.queues[p].words // p.words) * p.every + p.at_call for p in inputs]
        calls = range(done, min([goal * kernel.calls, *ends]))
        if calls:
            self.fired[kernel] = calls.stop
            for port, words in self.calls[kernel].make([self.queues[port] for port in inputs], calls):
                (self._deliver if port.memory else self._emit)(port, words)
        return len(calls)


def _rank(kernel: Kernel, rank: dict[Memory, int]) -> float:
    inputs = [rank[port.memory] + 0.5 for port in kernel.inputs if port.memory]
    return max(inputs) if inputs else min((rank[p.memory] - 0.5 for p in kernel.outputs if p.memory), default=-1)
