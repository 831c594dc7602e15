"""Cells that are read but never written, written by two ports, or written and never read. Every fill is alike."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from aiesim.access.descriptor import Transfer
from aiesim.analysis.phrases import plural
from aiesim.device.dtypes import WORD_BYTES
from aiesim.engine.dataflow import addresses
from aiesim.errors import Problem
from aiesim.mapping.program import Channel, KernelPort, Memory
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


def two_writers(memory: Memory, hazards: Hazards, scenario: Scenario) -> Problem:
    assert hazards.shared
    first, second = (memory.writers[number] for number in hazards.shared[:2])
    cause = f"{first.name} and {second.name} both write {_cell(memory, hazards.shared[2], scenario)}, so they race."
    where = second.where if isinstance(second, Channel) else memory.where
    return Problem("hazard", cause, "Give each writer its own part of the buffer, with `offset`.", second.name, where)


def unwritten_read(
    memory: Memory, reader: Channel | KernelPort, word: int, cycle: int | None, scenario: Scenario
) -> Problem:
    cell = _cell(memory, word, scenario)
    if isinstance(reader, KernelPort):
        cause = f"nothing writes {cell}, so the kernel must not read it."
        return Problem("hazard", cause, "Check the `write` pattern of its connection.", reader.name, memory.where)
    cause = f"{reader.name} reads {cell}{'' if cycle is None else f' in cycle {cycle}'}, but nothing has written it."
    fix = "Make the write patterns cover it, keep the read within them, or give the buffer an initial_value."
    return Problem("hazard", cause, fix, reader.name, reader.where)


def never_read(memory: Memory, hazards: Hazards, scenario: Scenario) -> Problem:
    assert hazards.unread
    words, first = hazards.unread
    samples = plural(words * WORD_BYTES // memory.dtype.bytes, "sample")
    cause = f"each fill of {memory.name} has {samples} written and never read, the first in {_cell(memory, first, scenario)}."
    return Problem("hazard", cause, "Make the read patterns cover all that is written.", memory.name, memory.where)
