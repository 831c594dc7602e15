"""Turns a scenario's nodes and connections into ports, memories, DMA channels and links."""

import math
import re
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from aiesim.access.lowering import lower
from aiesim.device.dtypes import DTYPES, WORD_BYTES
from aiesim.device.model import TileType
from aiesim.errors import InputError, Problem
from aiesim.mapping.cores import find_seats, reachable
from aiesim.mapping.kernels import build_kernel
from aiesim.mapping.pacing import external_pace, terminal_pace
from aiesim.mapping.program import Channel, Endpoint, Kernel, KernelPort, Link, Memory, PlPort, Program, StreamEnd
from aiesim.scenario.model import NODE_SECTIONS, Buffer, Patterns, Scenario, Tile
from aiesim.scenario.ports import PORT, PortRef

Node = PlPort | Memory | Kernel
_lower = lru_cache(maxsize=1024)(lower)  # lanes repeat their patterns


@dataclass(frozen=True)
class Edge:
    """A connection, as the balance equations see it."""

    producer: Node
    consumer: Node
    output: StreamEnd
    input: StreamEnd
    where: str


def natural(name: str) -> tuple[list[str | int], str]:
    """Sorts lane2 before lane10. The mapping follows names, so the order of a file's entries cannot matter."""
    return [int(part) if place % 2 else part for place, part in enumerate(re.split(r"([0-9]+)", name))], name


class Netlist:
    def __init__(self, scenario: Scenario, program: Program) -> None:
        self.scenario, self.program = scenario, program
        self.wiring = program.wiring
        self.seats = find_seats(scenario)
        self.nodes: dict[str, Node] = {}
        self.endpoints: dict[Node, Endpoint] = {}
        self.edges: list[Edge] = []
        self.links: list[Link] = []
        self.ends: dict[PortRef, StreamEnd] = {}  # the port as the user sees it: a kernel's, not its DMA channel
        for name in sorted([*scenario.sources, *scenario.buffers, *scenario.kernels, *scenario.sinks], key=natural):
            self.nodes[name] = self._node(name)
        outputs: dict[PortRef, list[int]] = {}
        for number, (output, _) in enumerate(self.wiring.ends):
            outputs.setdefault(output, []).append(number)
        for output in sorted(outputs, key=_port_order):
            self._connect(output, sorted(outputs[output], key=lambda number: _port_order(self.wiring.ends[number][1])))
        for name, buffer in scenario.buffers.items():
            memory = self.nodes[name]
            assert isinstance(memory, Memory)
            memory.writers.sort(key=lambda port: natural(port.name))
            if buffer.file and memory.writers:
                cause = f"{name} has a file, but the host fills only a buffer that no port writes."
                raise InputError(cause, "Remove the file, or use initial_value.", self.where(name, "file"))
            if buffer.external and not (memory.readers and (memory.writers or memory.initial is not None)):
                width = 8 * max(WORD_BYTES, memory.dtype.bytes)
                self.endpoints[memory] = Endpoint(name, not memory.writers, memory.dtype, memory, width)

    def where(self, name: str, *keys: str) -> str:
        """The line of a kernel's port, or else of the node."""
        port, scenario = PORT.fullmatch(name), self.scenario
        assert port
        node, direction, index = port.groups()
        section = next(section for section in NODE_SECTIONS if node in getattr(scenario, section))
        within = (f"{direction}puts", int(index)) if index and section == "kernels" else ()
        return scenario.where(section, node, *within, *keys)

    def tile_of(self, kernel: str) -> Tile | None:
        """Where a kernel's core is pinned."""
        seat = self.seats[kernel]
        return None if isinstance(seat, str) else seat

    def _node(self, name: str) -> Node:
        scenario = self.scenario
        if name in scenario.buffers:
            return self._buffer(name, scenario.buffers[name])
        if name in scenario.kernels:
            kernel, ports = build_kernel(name, scenario, self.program)
            self.ends |= ports
            return kernel
        source = scenario.sources.get(name)
        terminal = source or scenario.sinks[name]
        pace = terminal_pace(name, terminal, scenario, self.program)
        port = PlPort(name, source is not None, pace, gmio=terminal.interface == "gmio")
        self.ends[PortRef(name, "out" if source else "in", 0)] = port
        dtype = DTYPES[terminal.dtype]
        endpoint = self.endpoints[port] = Endpoint(name, port.sends, dtype, port, max(terminal.width, 8 * dtype.bytes))
        if source:
            endpoint.instances, endpoint.unused, endpoint.data = source.instances, source.unused, source.data
        return port

    def _buffer(self, name: str, buffer: Buffer) -> Memory:
        dtype = DTYPES[buffer.dtype]
        words = -(-math.prod(buffer.shape) * dtype.bytes // WORD_BYTES)
        tile: TileType = "shim" if buffer.external else "memory"
        memory = Memory(name, tile, dtype, words, buffer.num_buffers, where=self.scenario.where("buffers", name))
        if buffer.initial_value is not None:
            given = np.array(buffer.initial_value, dtype.component).reshape(-1)
            # One value stands for all: a single word or sample of it is enough, and is repeated on use.
            count = words * WORD_BYTES if len(given) > 1 else max(WORD_BYTES, dtype.component_bytes)
            memory.initial = np.resize(given, -(-count // dtype.component_bytes)).view(np.uint32)
        return memory

    def _connect(self, output: PortRef, numbers: list[int]) -> None:
        connections = self.scenario.connections
        if len(numbers) == 1 and self._share_memory(numbers[0]):
            return
        stating = next((number for number in numbers if connections[number].read), numbers[0])
        pin = next((connections[n].read_channel for n in numbers if connections[n].read_channel is not None), None)
        producer = self._stream_end(output, connections[stating].read, pin, stating)
        for number in numbers:
            connection, target = connections[number], self.wiring.ends[number][1]
            consumer = self._stream_end(target, connection.write, connection.write_channel, number)
            if producer and consumer:
                where = self._add_edge(number)
                self.links.append(Link(producer, consumer, connection.fifo_depth, where=where))

    def _add_edge(self, number: int) -> str:
        output, target = self.wiring.ends[number]
        where = self.scenario.where("connections", number)
        ends = self.ends[output], self.ends[target]
        self.edges.append(Edge(self.nodes[output.node], self.nodes[target.node], *ends, where))
        return where

    def _share_memory(self, number: int) -> bool:
        """Joins two kernels through one buffer, where nothing about the connection calls for a DMA."""
        connection, (output, target) = self.scenario.connections[number], self.wiring.ends[number]
        writer, reader = self.ends.get(output), self.ends.get(target)
        if not (isinstance(writer, KernelPort) and isinstance(reader, KernelPort) and writer.memory and reader.memory):
            return False
        if connection.read or connection.write or connection.fifo_depth or writer.words != reader.words:
            return False
        first, second = self.scenario.kernels[output.node], self.scenario.kernels[target.node]
        choices = [reachable(tile, self.program.device) for ref in (output, target) if (tile := self.tile_of(ref.node))]
        choices += [{port.tile} for port in (first.outputs[output.index], second.inputs[target.index]) if port.tile]
        if choices and not set.intersection(*choices):
            return False
        memory = writer.memory
        memory.copies, memory.margin_words = min(memory.copies, reader.memory.copies), reader.memory.margin_words
        memory.readers, reader.memory = [reader], memory
        if self.seats[output.node] == self.seats[target.node]:
            memory.copies, writer.locked, reader.locked = 1, False, False
        self._add_edge(number)
        return True

    def _stream_end(self, ref: PortRef, patterns: Patterns, pin: int | None, number: int) -> StreamEnd | None:
        """What moves the words of a port: itself, or a new DMA channel. None if no DMA can."""
        end, memory = self.ends.get(ref), self.nodes[ref.node]
        shape: tuple[int, ...]
        if isinstance(end, KernelPort) and end.memory:
            memory, shape = end.memory, (end.words * WORD_BYTES // end.dtype.bytes,)
        elif end:
            return end
        else:
            shape = self.scenario.buffers[ref.node].shape
        assert isinstance(memory, Memory)
        name, writes = self.wiring.name(ref), ref.direction == "in"
        where = self.scenario.where("connections", number, "write" if writes else "read")
        try:
            lowered = _lower(patterns, shape, memory.dtype, self.program.device.dma(memory.tile), writes, _PORT)
        except InputError as error:
            raise InputError(error.cause.replace(_PORT, name), error.fix.replace(_PORT, name), where) from None
        self.program.problems += [_about(problem, name, where) for problem in lowered.problems]
        self.program.warnings += [_about(warning, name, where) for warning in lowered.warnings]
        if lowered.transfer is None:
            return None
        channel = Channel(
            name, memory, writes, lowered.transfer, bool(patterns), lowered.compiler_bds or 0, where=where
        )
        channel.number = pin
        if memory.tile == "shim":
            channel.pace = external_pace(self.scenario.buffers[ref.node], self.program)
        (memory.writers if writes else memory.readers).append(channel)
        self.ends.setdefault(ref, channel)
        return channel


_PORT = "{port}"  # stands for the port's name in lowering's messages, so that equal patterns are lowered once


def _about(problem: Problem, name: str, where: str) -> Problem:
    cause, fix = problem.cause.replace(_PORT, name), problem.fix.replace(_PORT, name)
    return replace(problem, cause=cause, fix=fix, at=name, where=where)


def _port_order(ref: PortRef) -> tuple[object, int]:
    return natural(ref.node), ref.index
