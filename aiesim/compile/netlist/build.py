"""Turns a scenario's nodes and connections into buffers, DMA ports and streams."""

import math
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from aiesim.access.lowering import lower
from aiesim.compile.clocks import array_clock
from aiesim.compile.netlist.cores import addressable, choose_cores, natural
from aiesim.compile.netlist.kernels import build_kernel, port_problems
from aiesim.compile.netlist.pacing import Pacing
from aiesim.compile.netlist.packets import Packets
from aiesim.compile.netlist.parts import (
    BufferPort,
    DmaPort,
    NetBuffer,
    NetEdge,
    NetEnd,
    NetKernel,
    Netlist,
    NetNode,
    NetPort,
    NetStream,
    NetTerminal,
)
from aiesim.compile.netlist.shares import share_packets
from aiesim.device.dtypes import DTYPES, WORD_BYTES
from aiesim.device.model import Device, TileType
from aiesim.errors import InputError, Problem
from aiesim.scenario.model import Buffer, Scenario
from aiesim.scenario.packets import port_patterns
from aiesim.scenario.ports import PortRef, Wiring

_lower = lru_cache(maxsize=1024)(lower)  # lanes repeat their patterns
_PORT = "{port}"  # stands for the port's name in those messages, so that equal patterns are lowered once


def build_netlist(scenario: Scenario, device: Device, unshared: frozenset[str] = frozenset()) -> Netlist:
    """`unshared` names kernels' outputs whose consumers lie too far away to share their buffers."""
    return _NetlistBuilder(scenario, device, unshared).build()


class _NetlistBuilder:
    def __init__(self, scenario: Scenario, device: Device, unshared: frozenset[str]) -> None:
        self.unshared = unshared
        self.scenario, self.device, self.clock = scenario, device, array_clock(scenario, device)
        self.wiring, self.cores = Wiring(scenario), choose_cores(scenario)
        self.pacing = Pacing(scenario, device, self.clock)
        self.nodes: dict[str, NetNode] = {}
        self.ends: dict[str, NetTerminal | NetPort] = {}
        self.dma_ports: dict[str, list[DmaPort]] = {}  # by buffer
        self.consumers: dict[PortRef, NetEnd | None] = {}
        self.buffers: dict[str, NetBuffer] = {}
        self.streams: list[NetStream] = []
        self.edges: list[NetEdge] = []
        self.packets = Packets(scenario)
        self.connections: dict[NetStream, int] = {}
        self.problems: list[Problem] = []
        self.warnings: list[Problem] = []

    def build(self) -> Netlist:
        scenario = self.scenario
        names = sorted([*scenario.sources, *scenario.buffers, *scenario.kernels, *scenario.sinks], key=natural)
        for name in names:
            if name not in scenario.buffers:
                self.nodes[name] = self._kernel(name) if name in scenario.kernels else self._terminal(name)
        users = self.wiring.users
        for output in sorted((ref for ref in users if ref.direction == "out"), key=_port_order):
            self._connect(output, sorted(users[output], key=lambda number: _port_order(self.wiring.ends[number][1])))
        for name, buffer in scenario.buffers.items():
            self.nodes[name] = self.buffers[name] = self._buffer(name, buffer)
        nodes = {name: self.nodes[name] for name in names}
        packets, edges, ties = self.packets, self.edges, list[NetEdge]()
        if not self.problems:
            packets.plan(self.streams, self.connections)
            edges, ties = share_packets(edges, self.streams, packets.rounds, nodes)
        lists = tuple(self.streams), tuple(edges), tuple(self.problems), tuple(self.warnings)
        return Netlist(
            scenario, self.device, self.clock, nodes, self.buffers, *lists, packets.rounds, packets.files, tuple(ties)
        )

    def _kernel(self, name: str) -> NetKernel:
        self.problems += port_problems(name, self.scenario)
        kernel = build_kernel(name, self.cores[name], self.scenario)
        self.ends |= {port.name: port for port in kernel.ports}
        return kernel

    def _terminal(self, name: str) -> NetTerminal:
        sends = name in self.scenario.sources
        stated = self.scenario.sources[name] if sends else self.scenario.sinks[name]
        self.problems += self.pacing.problems(name, stated)
        pace, where = self.pacing.terminal(stated), self.scenario.where("sources" if sends else "sinks", name)
        gmio, fast = stated.interface == "gmio", self.pacing.is_fast(stated)
        self.ends[name] = terminal = NetTerminal(name, sends, DTYPES[stated.dtype], pace, gmio, fast, where)
        return terminal

    def _buffer(self, name: str, buffer: Buffer) -> NetBuffer:
        dtype, ports = DTYPES[buffer.dtype], sorted(self.dma_ports.get(name, ()), key=lambda port: natural(port.name))
        words = -(-math.prod(buffer.shape) * dtype.bytes // WORD_BYTES)
        if buffer.file and any(port.writes for port in ports):
            cause = f"{name} has a file, but the host fills only a buffer that no port writes."
            where = self.scenario.where("buffers", name, "file")
            raise InputError(cause, "Remove the file, or use initial_value.", where)
        return NetBuffer(
            name=name,
            tile="shim" if buffer.external else "memory",
            dtype=dtype,
            shape=buffer.shape,
            words=words,
            copies=buffer.num_buffers,
            writers=tuple(port for port in ports if port.writes),
            readers=tuple(port for port in ports if not port.writes),
            where=self.scenario.where("buffers", name),
            initial=_initial_words(buffer, words),
            initial_fills=buffer.initial_fills,
            pin=buffer.tile,
            address=buffer.address,
            linear=buffer.banks == "linear",
        )

    def _kernel_buffer(self, writer: BufferPort, reader: BufferPort, copies: int) -> None:
        own = [port for port in (writer, reader) if isinstance(port, NetPort)]
        first, pin = own[0], own[0].pin or own[-1].pin
        self.buffers[first.name] = NetBuffer(
            first.name, "compute", first.dtype, _shape(first), first.words, copies, (writer,), (reader,), first.where,
            margin_words=own[-1].margin_words, pin=pin,
        )  # fmt: skip

    def _connect(self, output: PortRef, numbers: list[int]) -> None:
        connections = self.scenario.connections
        if len(numbers) == 1 and self._share_memory(numbers[0]):
            return
        producer = self._stream_end(output)
        for number in numbers:
            connection, target = connections[number], self.wiring.ends[number][1]
            if target not in self.consumers:
                self.consumers[target] = self._stream_end(target)
            if producer and (consumer := self.consumers[target]):
                where = self._add_edge(number, producer, consumer)
                switching = connection.packet_id, connection.merge_order, connection.shared_stream or ""
                self.streams.append(NetStream(producer, consumer, connection.fifo_depth, where, *switching))
                self.connections[self.streams[-1]] = number

    def _add_edge(self, number: int, producer: NetEnd, consumer: NetEnd) -> str:
        output, target = self.ends.get(producer.name, producer), self.ends.get(consumer.name, consumer)
        nodes, where = [ref.node for ref in self.wiring.ends[number]], self.scenario.where("connections", number)
        supplied, needed = _words_per_firing(output, producer), _words_per_firing(target, consumer)
        self.edges.append(NetEdge(nodes[0], nodes[1], output, target, supplied, needed, where))
        return where

    def _share_memory(self, number: int) -> bool:
        """Joins two kernels through one buffer, where nothing about the connection calls for a DMA."""
        connection = self.scenario.connections[number]
        writer, reader = (self.ends.get(self.wiring.name(ref)) for ref in self.wiring.ends[number])
        if not (isinstance(writer, NetPort) and isinstance(reader, NetPort) and writer.kind == reader.kind == "buffer"):
            return False
        if connection.read or connection.write or connection.fifo_depth or writer.words != reader.words:
            return False
        if connection.packet_id is not None or writer.name in self.unshared:
            return False
        cores = self.cores[writer.node], self.cores[reader.node]
        choices = [set(addressable(core.pin, self.device)) for core in cores if core.pin]
        choices += [{port.pin} for port in (writer, reader) if port.pin]
        if choices and not set.intersection(*choices):
            return False
        # Kernels of one core never run at once, so a spare copy would gain them nothing.
        default = reader.window + (cores[0] != cores[1])
        copies = min((port.copies for port in (writer, reader) if port.copies), default=default)
        if copies < reader.window:
            return False
        self._kernel_buffer(writer, reader, copies)
        self._add_edge(number, writer, reader)
        return True

    def _stream_end(self, ref: PortRef) -> NetEnd | None:
        """What moves the words of a port: itself, or a new DMA channel. None if no DMA can."""
        name, writes = self.wiring.name(ref), ref.direction == "in"
        end, pace = self.ends.get(name), None
        tile: TileType
        if end is None:
            stated = self.scenario.buffers[ref.node]
            buffer, shape, dtype = ref.node, stated.shape, DTYPES[stated.dtype]
            tile, pace = ("shim", self.pacing.external(stated)) if stated.external else ("memory", None)
        elif isinstance(end, NetPort) and end.kind == "buffer":
            buffer, shape, dtype, tile = name, _shape(end), end.dtype, "compute"
        else:
            return end
        key, stating = "write" if writes else "read", {n: self.scenario.connections[n] for n in self.wiring.users[ref]}
        number = next((n for n, each in stating.items() if getattr(each, key)), next(iter(stating)))
        pin = next((pin for each in stating.values() if (pin := getattr(each, f"{key}_channel")) is not None), None)
        where, parts = self.scenario.where("connections", number, key), port_patterns([*stating.values()], key)
        patterns, dma = tuple(pattern for part in parts for pattern in part.patterns), self.device.dma(tile)
        try:
            lowered = _lower(patterns, shape, dtype, dma, writes, _PORT)
        except InputError as error:
            raise InputError(error.cause.replace(_PORT, name), error.fix.replace(_PORT, name), where) from None
        self.problems += [_about(problem, name, where) for problem in lowered.problems]
        self.warnings += [_about(warning, name, where) for warning in lowered.warnings]
        if (transfer := lowered.transfer) is None:
            return None
        if len(parts) > 1 and not writes:
            own = [(part.branch, _lower(part.patterns, shape, dtype, dma, writes, _PORT).transfer) for part in parts]
            transfer = self.packets.split(name, own)
        port = DmaPort(
            name, ref.node, buffer, tile, dtype, writes, transfer, bool(patterns), lowered.compiler_bds or 0,
            pin, pace, where,
        )  # fmt: skip
        if isinstance(end, NetPort):
            copies = end.copies or end.window + 1
            self._kernel_buffer(port if writes else end, end if writes else port, copies)
        else:
            self.dma_ports.setdefault(buffer, []).append(port)
        return port


def _shape(port: NetPort) -> tuple[int, ...]:
    return (port.words * WORD_BYTES // port.dtype.bytes,)


def _words_per_firing(port: NetEnd, mover: NetEnd) -> Fraction:
    words = 1 if isinstance(mover, NetTerminal) else mover.transfer.words if isinstance(mover, DmaPort) else mover.words
    return Fraction(words, port.every if isinstance(port, NetPort) else 1)


def _initial_words(buffer: Buffer, words: int) -> NDArray[np.uint32] | None:
    if buffer.initial_value is None:
        return None
    dtype = DTYPES[buffer.dtype]
    given = np.array(buffer.initial_value, dtype.component).reshape(-1)
    # One value stands for all: a single word or sample of it is enough, and is repeated on use.
    count = words * WORD_BYTES if len(given) > 1 else max(WORD_BYTES, dtype.component_bytes)
    return np.resize(given, -(-count // dtype.component_bytes)).view(np.uint32)


def _about(problem: Problem, name: str, where: str) -> Problem:
    cause, fix = problem.cause.replace(_PORT, name), problem.fix.replace(_PORT, name)
    return replace(problem, cause=cause, fix=fix, at=name, where=where)


def _port_order(ref: PortRef) -> tuple[object, int]:
    return natural(ref.node), ref.index
