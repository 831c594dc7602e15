"""Turns a scenario's nodes and connections into buffers, DMA ports and streams."""

import math
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aiesim.access.descriptor import Addressing, RepeatedChain, Transfer, written_out
from aiesim.access.lowering import lower
from aiesim.compile.clocks import array_clock
from aiesim.compile.netlist.cores import addressable, choose_cores
from aiesim.compile.netlist.kernels import build_kernel, port_problems
from aiesim.compile.netlist.pacing import Pacing
from aiesim.compile.netlist.packets import plan_packets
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
from aiesim.device.dtypes import DTYPES, WORD_BYTES, DType
from aiesim.device.model import Device, TileType
from aiesim.errors import InputError, Problem
from aiesim.phrases import natural
from aiesim.scenario.model import Buffer, Scenario
from aiesim.scenario.packets import port_patterns
from aiesim.scenario.ports import PortRef, Wiring

_lower = lru_cache(maxsize=1024)(lower)  # lanes repeat their patterns
_PORT = "{port}"  # stands for the port's name in those messages, so that equal patterns are lowered once


class Built(NamedTuple):
    netlist: Netlist | None  # None if there are `problems`
    problems: tuple[Problem, ...]
    warnings: tuple[Problem, ...]


def build_netlist(scenario: Scenario, device: Device, unshared: frozenset[str] = frozenset()) -> Built:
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
        self.problems: list[Problem] = []
        self.warnings: list[Problem] = []

    def build(self) -> Built:
        scenario = self.scenario
        names = sorted(scenario.nodes, key=natural)  # so that the order of a file's entries cannot matter
        for name in names:
            if name not in scenario.buffers:
                self.nodes[name] = self._kernel(name) if name in scenario.kernels else self._terminal(name)
        users = self.wiring.users
        for output in sorted((ref for ref in users if ref.direction == "out"), key=_port_order):
            self._connect(output, sorted(users[output], key=lambda number: _port_order(self.wiring.ends[number][1])))
        for name, buffer in scenario.buffers.items():
            self.nodes[name] = self.buffers[name] = self._buffer(name, buffer)
        if self.problems:
            return Built(None, tuple(self.problems), tuple(self.warnings))
        nodes, streams = {name: self.nodes[name] for name in names}, tuple(self.streams)
        rounds, files = plan_packets(streams, scenario)
        edges, ties = share_packets(self.edges, streams, rounds, nodes)
        netlist = Netlist(scenario, self.device, self.clock, nodes, self.buffers, streams, edges, rounds, files, ties)
        return Built(netlist, (), tuple(self.warnings))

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
            first.name, "compute", first.dtype, (first.samples,), first.words, copies, (writer,), (reader,),
            first.where, margin_words=own[-1].margin_words, pin=pin,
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
                self.streams.append(NetStream(producer, consumer, connection.fifo_depth, where, number, *switching))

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
        default = reader.window if cores[0] == cores[1] else reader.window + 1
        copies = min((port.copies for port in (writer, reader) if port.copies), default=default)
        if copies < reader.window:
            return False
        self._kernel_buffer(writer, reader, copies)
        self._add_edge(number, writer, reader)
        return True

    def _stream_end(self, ref: PortRef) -> NetEnd | None:
        """What moves the words of a port: itself, or a new DMA channel. None if no DMA can."""
        name = self.wiring.name(ref)
        end = self.ends.get(name)
        if end is None:
            stated = self.scenario.buffers[ref.node]
            tile: TileType = "shim" if stated.external else "memory"
            port = self._dma_port(ref, ref.node, stated.shape, DTYPES[stated.dtype], tile)
            if port:
                self.dma_ports.setdefault(ref.node, []).append(port)
            return port
        if isinstance(end, NetTerminal) or end.kind != "buffer":
            return end
        port = self._dma_port(ref, name, (end.samples,), end.dtype, "compute")
        if port:
            self._kernel_buffer(port if port.writes else end, end if port.writes else port, end.dma_copies)
        return port

    def _dma_port(
        self, ref: PortRef, buffer: str, shape: tuple[int, ...], dtype: DType, tile: TileType
    ) -> DmaPort | None:
        """None if its patterns are illegal. Any of a port's connections may state its pattern or its channel."""
        name, writes, dma = self.wiring.name(ref), ref.direction == "in", self.device.dma(tile)
        key, users = "write" if writes else "read", {n: self.scenario.connections[n] for n in self.wiring.users[ref]}
        number = next((n for n, each in users.items() if getattr(each, key)), next(iter(users)))
        pin = next((pin for each in users.values() if (pin := getattr(each, f"{key}_channel")) is not None), None)
        where, parts = self.scenario.where("connections", number, key), port_patterns([*users.values()], key)
        patterns = tuple(pattern for part in parts for pattern in part.patterns)
        try:
            lowered = _lower(patterns, shape, dtype, dma, writes, _PORT)
        except InputError as error:
            raise InputError(error.cause.replace(_PORT, name), error.fix.replace(_PORT, name), where) from None
        self.problems += [_about(problem, name, where) for problem in lowered.problems]
        self.warnings += [_about(warning, name, where) for warning in lowered.warnings]
        if (transfer := lowered.transfer) is None:
            return None
        ids: list[int] = []
        if len(parts) > 1 and not writes:
            # No BD serves two branches of a split, since it holds their id. So each is lowered alone.
            bds: list[Addressing] = []
            for part in parts:
                own = _lower(part.patterns, shape, dtype, dma, writes, _PORT)
                if own.transfer is None:
                    self.problems += [_about(problem, name, where) for problem in own.problems]
                    return None
                bds += written_out(own.transfer)
                ids += [part.branch or 0] * len(written_out(own.transfer))
            transfer = Transfer((RepeatedChain(tuple(bds)),))
        return DmaPort(
            name=name,
            node=ref.node,
            buffer=buffer,
            tile=tile,
            dtype=dtype,
            writes=writes,
            transfer=transfer,
            split_ids=tuple(ids),
            patterned=bool(patterns),
            compiler_bds=lowered.compiler_bds or 0,
            number=pin,
            pace=self.pacing.external(self.scenario.buffers[buffer]) if tile == "shim" else None,
            where=where,
        )


def _words_per_firing(port: NetEnd, mover: NetEnd) -> Fraction:
    if isinstance(mover, NetTerminal):
        return Fraction(1)
    words = mover.transfer.words if isinstance(mover, DmaPort) else mover.words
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
