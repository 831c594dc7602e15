"""The values and origins that a kernel's calls put out, for many calls at once."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from aiesim.device.dtypes import WORD_BYTES
from aiesim.engine.data import functions
from aiesim.engine.data.words import INITIAL, NEW, PAD, Queue, Words
from aiesim.mapping.program import Kernel, KernelPort


class Calls:
    def __init__(self, kernel: Kernel, parts: int) -> None:
        self.kernel, self.parts, self.inputs, self.outputs = kernel, parts, kernel.inputs, kernel.outputs
        self._latest: dict[KernelPort, Words] = {}  # the block that an asynchronous input got last
        self._windows: dict[KernelPort, NDArray[np.uint32]] = {}  # an input's last block, with its margin

    def make(self, queues: list[Queue], calls: range) -> Iterator[tuple[KernelPort, Words]]:
        """Takes these calls' blocks from the inputs' queues, and gives each output's words."""
        blocks = [self._blocks(port, queue, calls) for port, queue in zip(self.inputs, queues, strict=True)]
        returned = self._call_function(blocks, calls) if callable(self.kernel.function) else None
        for port in self.outputs:
            using = calls[(port.at_call - calls.start) % port.every :: port.every]
            if not using:
                continue
            first = self._held(self.inputs[0], blocks[0], calls, using) if blocks else None
            if returned is not None:
                values = np.array(returned[port])
            elif first is None:
                values = np.zeros((len(using), port.words), np.uint32)
            else:
                values = functions.built_in(self.kernel, port, first.values)
            yield port, Words(values.reshape(-1), self._origins(port, first, len(using)).reshape(-1, self.parts))

    def _blocks(self, port: KernelPort, queue: Queue, calls: range) -> Words:
        """The blocks that these calls acquire. An asynchronous port's begin with the one that it has already."""
        count = port.uses(calls.stop) - port.uses(calls.start)
        pieces = [queue.take(count * port.words).shaped(count, port.words)] if count else []
        if port.every == 1:
            return pieces[0]
        blocks = Words.joined([self._latest.get(port) or Words.filled((1, port.words), self.parts, INITIAL), *pieces])
        self._latest[port] = blocks.rows(slice(-1, None))
        return blocks

    @staticmethod
    def _held(port: KernelPort, blocks: Words, calls: range, wanted: range) -> Words:
        """The block that an input has in each wanted call."""
        if port.every == 1:
            return blocks.rows(slice(wanted.start - calls.start, None, wanted.step))
        numbers = np.arange(wanted.start, wanted.stop, wanted.step)
        return blocks.rows((numbers - port.at_call) // port.every + 1 - port.uses(calls.start))

    def _origins(self, port: KernelPort, first: Words | None, count: int) -> NDArray[np.int64]:
        if first is None or not port.keeps_origins:
            return np.full(count * port.words * self.parts, NEW, np.int64)
        if port.order is None:
            return first.origins
        samples = self.inputs[0].words * WORD_BYTES // self.inputs[0].dtype.bytes
        return functions.reorder(first.origins, port.order, samples, PAD)

    def _call_function(self, blocks: list[Words], calls: range) -> dict[KernelPort, list[NDArray[np.uint32]]]:
        returned: dict[KernelPort, list[NDArray[np.uint32]]] = {port: [] for port in self.outputs}
        held = {port: self._held(port, own, calls, calls).values for port, own in zip(self.inputs, blocks, strict=True)}
        for row, call in enumerate(calls):
            arguments = [self._with_margin(port, rows[row], call) for port, rows in held.items()]
            for port, block in functions.call(self.kernel, arguments, call):
                returned[port].append(block)
        return returned

    def _with_margin(self, port: KernelPort, block: NDArray[np.uint32], call: int) -> NDArray[np.uint32]:
        margin = port.memory.margin_words if port.memory else 0
        if not margin:
            return block
        window = self._windows.get(port, np.zeros(margin + port.words, np.uint32))
        if port.used_in(call):
            window = self._windows[port] = np.concatenate([window[-margin:], block])
        return window
