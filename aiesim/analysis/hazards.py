"""Cells that are read but never written, written by two ports, or written and never read. Every fill is alike."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from aiesim.access.descriptor import Transfer
from aiesim.checks.result import Check, Result
from aiesim.device.dtypes import WORD_BYTES
from aiesim.engine.data.fills import addresses
from aiesim.engine.observation import GraphTiming
from aiesim.errors import Problem
from aiesim.mapping.channels import channels_of
from aiesim.mapping.program import Channel, Graph, KernelPort, Memory
from aiesim.phrases import plural
from aiesim.scenario.model import Scenario

Passes = tuple[Transfer | None, ...]  # None: a kernel, which may touch every cell


@dataclass(frozen=True)
class Hazards:
    shared: tuple[int, int, int] | None  # two writers, and their first common cell
    unwritten: tuple[tuple[int, int, int], ...]  # a reader, and the place in its stream and cell of its first such read
    unread: tuple[int, int] | None  # how many cells, and the first


def _passes(ports: list[Channel | KernelPort]) -> Passes:
    return tuple(port.transfer if isinstance(port, Channel) else None for port in ports)


def find_hazards(memory: Memory) -> Hazards:
    if len(memory.writers) < 2 and not any(channel.patterned for channel in channels_of([memory])):
        return Hazards(None, (), None)
    initialised = memory.initial is not None or not memory.writers
    return _hazards(_passes(memory.writers), _passes(memory.readers), memory.words, initialised)


@lru_cache(maxsize=1024)
def _hazards(writers: Passes, readers: Passes, words: int, initialised: bool) -> Hazards:
    def cells(transfer: Transfer | None) -> NDArray[np.int64]:
        touched = None if transfer is None else addresses(transfer, words)
        return np.arange(words) if touched is None else touched

    writer_of, shared = np.full(words, -1, np.int32), None
    for number, written in enumerate(map(cells, writers)):
        if shared is None and len(common := written[writer_of[written] >= 0]):
            shared = int(writer_of[common[0]]), number, int(common[0])
        writer_of[written] = number
    unread, unwritten = writer_of >= 0, []
    for number, read in enumerate(map(cells, readers)):
        unread[read[read >= 0]] = False
        if not initialised and len(places := np.flatnonzero((read >= 0) & (writer_of[read] < 0))):
            unwritten.append((number, int(places[0]), int(read[places[0]])))
    return Hazards(shared, tuple(unwritten), (int(unread.sum()), int(unread.argmax())) if unread.any() else None)


def _cell(memory: Memory, word: int, scenario: Scenario) -> str:
    element = word * WORD_BYTES // memory.dtype.bytes
    shape = scenario.buffers[memory.name].shape if memory.name in scenario.buffers else ()
    coordinates = [element // math.prod(shape[:dimension]) % size for dimension, size in enumerate(shape)]
    return f"cell {element} of {memory.name}" + (f" (at {coordinates}, dimension 0 first)" if len(shape) > 1 else "")


def unwritten_readers(graph: Graph) -> list[Channel]:
    readers = [m.readers[number] for m in graph.memories for number, _, _ in find_hazards(m).unwritten]
    return [reader for reader in readers if isinstance(reader, Channel)]


def check_hazards(graph: Graph, timing: GraphTiming, scenario: Scenario, result: Result) -> None:
    for memory in graph.memories:
        found = find_hazards(memory)
        if found.shared:
            first, second = (memory.writers[number] for number in found.shared[:2])
            assert isinstance(second, Channel)
            cell = _cell(memory, found.shared[2], scenario)
            cause = f"{first.name} and {second.name} both write {cell}, so they race."
            fix = "Give each writer its own part of the buffer, with `offset`."
            result.checks.append(Check.failed(Problem("hazard", cause, fix, second.name, second.where)))
        for number, place, word in found.unwritten:
            reader, cell = memory.readers[number], _cell(memory, word, scenario)
            if isinstance(reader, KernelPort):  # which cells a kernel reads is not known
                cause, fix = f"nothing writes {cell}, so the kernel must not read it.", "Check its `write` pattern."
                result.warnings.append(str(Problem("hazard", cause, fix, reader.name, memory.where)))
                continue
            logs = timing.actors[graph.actors.index(reader)].logs
            when = f" in cycle {int(logs[0][place]):,}" if logs and place < len(logs[0]) else ""
            cause = f"{reader.name} reads {cell}{when}, but nothing has written it."
            fix = "Make the write patterns cover it, keep the read within them, or give the buffer an initial_value."
            result.checks.append(Check.failed(Problem("hazard", cause, fix, reader.name, reader.where)))


def never_read(memory: Memory, hazards: Hazards, scenario: Scenario) -> Problem:
    assert hazards.unread
    words, first = hazards.unread
    samples = plural(words * WORD_BYTES // memory.dtype.bytes, "sample")
    cell = _cell(memory, first, scenario)
    cause = f"each fill of {memory.name} has {samples} written and never read, the first in {cell}."
    return Problem("hazard", cause, "Make the read patterns cover all that is written.", memory.name, memory.where)
