"""Moves a graph's values and origins through its BDs' addresses and its kernels.

Locks keep every reader from a copy until it is written, and streams keep their order, so what a word holds cannot
depend on when it moves. The data therefore goes in whole fills and calls, many at once, apart from the stepper.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from aiesim.access.descriptor import Transfer
from aiesim.device.dtypes import WORD_BYTES
from aiesim.engine import functions
from aiesim.engine.signals import Signal
from aiesim.engine.words import INITIAL, NEW, PAD, POSITION_BITS, UNWRITTEN, Queue, Words
from aiesim.mapping.program import Channel, Endpoint, Graph, Kernel, KernelPort, Memory, PlPort, StreamEnd

Place = StreamEnd | Memory  # a memory stands for what the host puts into it or takes out
Tap = Callable[[Words], None]
_BATCH_WORDS = 1 << 15  # at one port: small enough for the processor's cache, large enough to hide NumPy's overhead


@lru_cache(maxsize=64)
def addresses(transfer: Transfer, words: int) -> NDArray[np.int64] | None:
    """The cells of one pass in stream order, or None if that is simply all of them."""
    cells = transfer.addresses()
    return None if len(cells) == words and np.array_equal(cells, np.arange(words)) else cells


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
        self.history: dict[KernelPort, Words] = {}  # an input's latest block
        self.margins: dict[KernelPort, NDArray[np.uint32]] = {}
        # Memories are in the direction of the data, and each kernel goes just before its first output's buffer.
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
        inputs: list[Channel | KernelPort | Memory] = [*memory.writers] or [memory] * (memory.initial is None)
        available = [self.queues[port].words // _pass_words(port) for port in inputs]
        fills = min([goal * memory.fills - self.fired[memory], max(1, _BATCH_WORDS // memory.words), *available])
        if fills <= 0:
            return 0
        self.fired[memory] += fills
        contents = None
        for port in inputs:
            words = self.queues[port].take(fills * _pass_words(port)).shaped(fills, _pass_words(port))
            cells = addresses(port.transfer, memory.words) if isinstance(port, Channel) else None
            if cells is None and len(inputs) == 1:
                contents = words
                break
            contents = contents or self._blank(memory, fills)
            for fill in range(fills) if memory.words > fills else [slice(None)]:  # a row at a time is NumPy's fast way
                contents.values[fill][..., slice(None) if cells is None else cells] = words.values[fill]
                _scatter_origins(contents.origins[fill], cells, words.origins[fill])
        contents = contents or self._blank(memory, fills)
        for reader in memory.readers:
            if isinstance(reader, Channel):
                self._emit(reader, _gather(contents, addresses(reader.transfer, memory.words)))
            else:
                self._deliver(reader, contents.shaped(-1))
        if not memory.readers:
            for tap in self.taps.get(memory, ()):
                tap(contents.shaped(-1))
        return fills

    def _blank(self, memory: Memory, fills: int) -> Words:
        blank = Words.filled((fills, memory.words), self.parts, UNWRITTEN if memory.initial is None else INITIAL)
        if memory.initial is not None and memory.initial.any():
            blank.values[:] = np.tile(memory.initial, -(-memory.words // len(memory.initial)))[: memory.words]
        return blank

    def _call(self, kernel: Kernel, goal: int) -> int:
        """Makes as many calls as the inputs have data for."""
        done, inputs = self.fired[kernel], kernel.inputs
        blocks_for = [port.uses(done) + self.queues[port].words // port.words for port in inputs]
        end = min([goal * kernel.calls, *(n * p.every + p.at_call for n, p in zip(blocks_for, inputs, strict=True))])
        if end <= done:
            return 0
        self.fired[kernel], calls = end, np.arange(done, end)
        blocks = [self._blocks(port, done, end) for port in inputs]
        used = [calls % port.every == port.at_call for port in kernel.outputs]
        returned = self._call_function(kernel, blocks, used, done, end) if callable(kernel.function) else None
        for number, (port, mask) in enumerate(zip(kernel.outputs, used, strict=True)):
            count = int(mask.sum())
            if not count:
                continue
            first = self._held(inputs[0], blocks[0], done, calls[mask]) if inputs else None
            if returned is not None:
                values = np.array(returned[number])
            else:
                values = (
                    functions.built_in(kernel, port, first.values)
                    if first
                    else np.zeros((count, port.words), np.uint32)
                )
            words = Words(values.reshape(-1), self._origins(kernel, port, first, count).reshape(-1, self.parts))
            (self._deliver if port.memory else self._emit)(port, words)
        return end - done

    def _blocks(self, port: KernelPort, done: int, end: int) -> Words:
        """The blocks that these calls acquire. An asynchronous port's begin with the one that it already holds."""
        count = port.uses(end) - port.uses(done)
        pieces = [self.queues[port].take(count * port.words).shaped(count, port.words)] if count else []
        if port.every == 1:
            return pieces[0]
        blocks = Words.joined([self.history.get(port) or Words.filled((1, port.words), self.parts, INITIAL), *pieces])
        self.history[port] = blocks.rows(slice(-1, None))
        return blocks

    @staticmethod
    def _held(port: KernelPort, blocks: Words, done: int, calls: NDArray[np.int64]) -> Words:
        """The block that an input holds in each of these calls."""
        if port.every > 1:
            return blocks.rows((calls - port.at_call) // port.every + 1 - port.uses(done))
        return blocks if len(calls) == len(blocks.values) else blocks.rows(calls - done)

    def _origins(self, kernel: Kernel, port: KernelPort, first: Words | None, count: int) -> NDArray[np.int64]:
        if first is None or not port.keeps_origins:
            return np.full(count * port.words * self.parts, NEW, np.int64)
        if port.order is None:
            return first.origins
        source = kernel.inputs[0]
        return functions.reorder(first.origins, port.order, source.words * WORD_BYTES // source.dtype.bytes, PAD)

    def _call_function(
        self, kernel: Kernel, blocks: list[Words], used: list[NDArray[np.bool_]], done: int, end: int
    ) -> list[list[NDArray[np.uint32]]]:
        assert callable(kernel.function)
        returned: list[list[NDArray[np.uint32]]] = [[] for _ in used]
        held = [
            self._held(port, b, done, np.arange(done, end)).values
            for port, b in zip(kernel.inputs, blocks, strict=True)
        ]
        for row in range(end - done):
            arguments = [
                self._with_margin(port, rows[row], done + row) for port, rows in zip(kernel.inputs, held, strict=True)
            ]
            wanted = [bool(mask[row]) for mask in used]
            results = iter(functions.call(kernel, kernel.function, arguments, wanted))
            for outputs, is_wanted in zip(returned, wanted, strict=True):
                outputs += [next(results)] if is_wanted else []
        return returned

    def _with_margin(self, port: KernelPort, block: NDArray[np.uint32], call: int) -> NDArray[np.uint32]:
        margin = port.memory.margin_words if port.memory else 0
        if not margin:
            return block
        window = self.margins.get(port, np.zeros(margin + port.words, np.uint32))
        if call % port.every == port.at_call:
            window = self.margins[port] = np.concatenate([window[-margin:], block])
        return window


def _rank(kernel: Kernel, rank: dict[Memory, int]) -> float:
    inputs = [rank[port.memory] + 0.5 for port in kernel.inputs if port.memory]
    return max(inputs) if inputs else min((rank[p.memory] - 0.5 for p in kernel.outputs if p.memory), default=-1)


def _pass_words(port: Channel | KernelPort | Memory) -> int:
    return port.transfer.words if isinstance(port, Channel) else port.words


def _scatter_origins(into: NDArray[np.int64], cells: NDArray[np.int64] | None, origins: NDArray[np.int64]) -> None:
    for part in range(into.shape[-1]):
        into[..., part][..., slice(None) if cells is None else cells] = origins[..., part]


def _gather(contents: Words, cells: NDArray[np.int64] | None) -> Words:
    if cells is None:
        return contents.shaped(-1)
    words = Words(contents.values.take(cells, axis=1, mode="clip"), contents.origins.take(cells, axis=1, mode="clip"))
    if (pads := cells < 0).any():
        words.values[:, pads], words.origins[:, pads] = 0, PAD
    return words.shaped(-1)
