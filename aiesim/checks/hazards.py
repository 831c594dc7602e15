"""Cells that are read but never written, written by two ports, or written and never read. Every fill is alike."""

import math
from collections.abc import Container, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aiesim.checks.buffers import BufferUse, User, buffer_uses
from aiesim.checks.result import Check
from aiesim.engine.events import GraphRecord
from aiesim.engine.values.cells import PassCells, first_pass, linear_cells
from aiesim.errors import Problem
from aiesim.machine.dma import Channel
from aiesim.machine.memory import TileBuffer
from aiesim.machine.program import Graph, Machine
from aiesim.phrases import listed, plural
from aiesim.scenario.model import Scenario
from aiesim.scenario.ports import Wiring

_READ = 255


class SharedCell(NamedTuple):
    first: int  # of the writers
    second: int
    cell: int


class UnwrittenCell(NamedTuple):
    reader: int
    place: int  # in its stream
    cell: int


class UnreadWriter(NamedTuple):
    writer: int
    wholly: bool


@dataclass(frozen=True)
class Hazards:
    shared: SharedCell | None = None
    unwritten: tuple[UnwrittenCell, ...] = ()  # the first of each reader
    unread: int = 0  # cells
    first_unread: int = 0
    unread_writers: tuple[UnreadWriter, ...] = ()  # whose cells those are


def find_hazards(buffer: BufferUse, machine: Machine) -> Hazards:
    channels = {user: actor for user in buffer.users if isinstance(actor := machine.actor[user.actor], Channel)}
    patterned = any(channel.patterned for channel in channels.values())
    if len(buffer.writers) < 2 and not (patterned and buffer.writers and buffer.readers):
        return Hazards()
    words = buffer.first.words

    def passes(users: list[User]) -> tuple[PassCells, ...]:
        """A kernel may touch every cell."""
        return tuple(first_pass(channels[user]) if user in channels else (linear_cells(0, words),) for user in users)

    initialised = buffer.first.initial is not None
    return _hazards(passes(buffer.writers), passes(buffer.readers), words, initialised)


@lru_cache(maxsize=256)
def _hazards(writers: tuple[PassCells, ...], readers: tuple[PassCells, ...], words: int, initialised: bool) -> Hazards:
    # For each cell: its writer from 1, 0 if it has none, and _READ once it is read. The last stands for padding.
    marks, shared, unwritten = np.zeros(words + 1, np.uint8), None, []
    for number, own in enumerate(writers):
        for cells in (part for each in own for part in each.parts()):
            where = cells.where
            if number and not shared and (taken := (marks[where] > 0) & (marks[where] <= number)).any():
                cell = int(cells.addresses()[taken.argmax()])
                shared = SharedCell(int(marks[cell]) - 1, number, cell)
            marks[where] = number + 1
    marks[-1] = _READ
    for number, own in enumerate(readers):
        place, first = 0, None
        for cells in (part for each in own for part in each.parts()):
            where = cells.where
            written = marks[where] > 0
            if first is None and not written.all():
                first = UnwrittenCell(number, place + int(written.argmin()), int(cells.addresses()[written.argmin()]))
            marks[where] = written * np.uint8(_READ)
            place += cells.length
        unwritten += [first] if first and not initialised else []
    marks += 1  # so that _READ wraps round, and only the unread cells are above 1
    marks[-1] = 1  # padding is neither read nor unread
    losers = tuple(_unread_writers(writers, marks)) if marks.max() > 1 else ()
    unread = np.greater(marks, 1, out=marks.view(bool))
    return Hazards(shared, tuple(unwritten), int(np.count_nonzero(unread)), int(unread.argmax()), losers)


def _unread_writers(writers: tuple[PassCells, ...], marks: NDArray[np.uint8]) -> Iterator[UnreadWriter]:
    """In `marks`, a cell that is read is 0, and one that is written and not read is above 1."""
    for number, own in enumerate(writers):
        read = unread = False
        for cells in (part for each in own for part in each.parts()):
            found = marks[cells.where]
            read, unread = read or not found.all(), unread or bool((found > 1).any())
        if unread:
            yield UnreadWriter(number, wholly=not read)


def _cell(buffer: TileBuffer, word: int) -> str:
    element, shape = buffer.dtype.samples_in(word), buffer.shape
    coordinates = [element // math.prod(shape[:dimension]) % size for dimension, size in enumerate(shape)]
    return f"cell {element} of {buffer.label}" + (f" (at {coordinates}, dimension 0 first)" if len(shape) > 1 else "")


def _buffers(machine: Machine, graph: Graph) -> list[BufferUse]:
    """Where a graph does not iterate, its fills are not alike, and the race check does this work."""
    return list(buffer_uses(machine, graph).values()) if graph.iterations else []


def unwritten_readers(machine: Machine) -> frozenset[str]:
    """The channels for whose hazards the time of each word is needed."""
    buffers = [buffer for graph in machine.graphs for buffer in _buffers(machine, graph)]
    readers = [b.readers[found.reader].actor for b in buffers for found in find_hazards(b, machine).unwritten]
    return frozenset(name for name in readers if isinstance(machine.actor[name], Channel))


def check_hazards(scenario: Scenario, machine: Machine, graph: Graph, record: GraphRecord | None) -> Iterator[Check]:
    for buffer in _buffers(machine, graph):
        found = find_hazards(buffer, machine)
        if found.shared:
            first, second = (machine.end[buffer.writers[n].port] for n in (found.shared.first, found.shared.second))
            cause = f"{first.name} and {second.name} both write {_cell(buffer.first, found.shared.cell)}, so they race."
            fix = "Give each writer its own part of the buffer, with `offset`."
            yield Check.failed(Problem("hazard", cause, fix, second.name, second.where))
        for number, place, word in found.unwritten:
            reader, cell = buffer.readers[number], _cell(buffer.first, word)
            if isinstance(channel := machine.actor[reader.actor], Channel):
                logs = record.actors[channel.name].logs if record else []
                when = f" in cycle {int(logs[0][place]):,}" if logs and place < len(logs[0]) else ""
                cause = f"{channel.name} reads {cell}{when}, but nothing has written it."
                fix = (
                    "Make the write patterns cover it, keep the read within them, or give the buffer an initial_value."
                )
                yield Check.failed(Problem("hazard", cause, fix, channel.name, channel.where))
            elif not _skips_unwritten(scenario, reader.port):
                cause = f"nothing writes {cell}, and the kernel may read it."
                fix = "Make the `write` pattern cover it, or state skips_unwritten: true on that port."
                yield Check.undecided(Problem("hazard", cause, fix, reader.port, buffer.first.where))


def _skips_unwritten(scenario: Scenario, port: str) -> bool:
    ref = Wiring(scenario).port(port)
    return scenario.kernels[ref.node].inputs[ref.index].skips_unwritten


def dropped_samples(machine: Machine, as_stated: Container[str]) -> tuple[list[str], list[Problem]]:
    """What the verdict leaves out, and the warnings. A crop may be meant, but hardly a port that writes in vain.

    The ports `as_stated` lose only what the user has said is to be lost.
    """
    ports, warnings = [], []
    for buffer in (each for graph in machine.graphs for each in _buffers(machine, graph) if each.readers):
        for number, wholly in find_hazards(buffer, machine).unread_writers:
            if (port := buffer.writers[number].port) in as_stated:
                continue
            ports.append(port)
            if wholly:
                cause = f"nothing that {port} writes is ever read, so all its samples are lost."
                fix = f"Make the read patterns of {buffer.label} cover it, or check the `offset` of its write pattern."
                warnings.append(Problem("hazard", cause, fix, port, buffer.first.where))
    return [f"samples of {listed(ports, 3)} that nothing reads"] if ports else [], warnings


def never_read(buffer: BufferUse, machine: Machine) -> Problem | None:
    found, first = find_hazards(buffer, machine), buffer.first
    if not (found.unread and buffer.readers):
        return None
    samples, cell = plural(first.dtype.samples_in(found.unread), "sample"), _cell(first, found.first_unread)
    cause = f"each fill of {buffer.label} has {samples} written and never read, the first in {cell}."
    return Problem("hazard", cause, "Make the read patterns cover all that is written.", buffer.label, first.where)
