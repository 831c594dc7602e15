"""A scenario, with the placement that aiesim found for it, as the text of an ADF graph."""

import math
import os
import textwrap
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from aiesim.access.respell import as_tilings
from aiesim.access.spellings import Tiling
from aiesim.device.dtypes import DTYPES, WORD_BYTES
from aiesim.errors import InputError
from aiesim.frontends.adf import spelling
from aiesim.frontends.adf.export.members import Members, is_asynchronous
from aiesim.frontends.adf.spelling import braced, fresh, string
from aiesim.mapping.cores import Seat, find_seats
from aiesim.mapping.program import Channel, Program
from aiesim.scenario.model import Buffer, Connection, Kernel, KernelPort, Sink, Source
from aiesim.scenario.ports import PortRef

Lines = Iterator[str]

_RATIO = 0.9  # of a core, where the scenario gives none
_GMIO_BURST_BYTES = 256
_WIDTH = 104  # of a statement in the constructor


def megahertz(terminal: Source | Sink) -> float | None:
    return float(f"{float(terminal.clock / 10**6):.15g}") if terminal.clock else None


class Header:
    def __init__(self, members: Members, program: Program, name: str, folder: Path) -> None:
        self.members, self.scenario, self.program, self.folder = members, members.scenario, program, folder
        self.name = fresh(name, members.taken)
        self.declarations: dict[str, list[str]] = defaultdict(list)  # by type
        self.functions: dict[tuple[object, tuple[str, ...]], str] = {}  # numbered kernels that are alike share one
        self.sites = {memory.name: memory.site for graph in program.graphs() for memory in graph.memories}
        self.seats = find_seats(self.scenario)
        self.cores: dict[Seat, list[str]] = defaultdict(list)
        for kernel_name, seat in self.seats.items():
            self.cores[seat].append(kernel_name)

    def text(self) -> str:
        scenario, done = self.scenario, set[PortRef]()
        paragraphs = [
            [line for name, end in (scenario.sources | scenario.sinks).items() for line in self._terminal(name, end)],
            *(list(self._buffer(name, buffer)) for name, buffer in scenario.buffers.items()),
            *(list(self._kernel(name, kernel)) for name, kernel in scenario.kernels.items()),
            *(list(self._connection(number, each, done)) for number, each in enumerate(scenario.connections)),
        ]
        body = "\n\n".join("\n".join(lines) for lines in paragraphs if lines)
        lines = [spelling.comment(scenario.description)] if scenario.description else []
        lines += ["// Written by aiesim export.", "#pragma once", "", "#include <adf.h>", ""]
        for (_, arguments), function in self.functions.items():
            lines += [f"void {function}(", *(f"    {each}," for each in arguments[:-1]), f"    {arguments[-1]});", ""]
        lines += [f"class {self.name} : public adf::graph {{", "public:"]
        for kind, names in self.declarations.items():
            lines += _wrapped(f"{kind} {', '.join(names)};", "    ")
        lines += ["", f"    {self.name}() {{", textwrap.indent(body, " " * 8), "    }", "};"]
        return "\n".join(lines) + "\n"

    def _declare(self, kind: str, name: str) -> str:
        self.declarations[kind].append(self.members.names[name])
        return self.members.names[name]

    def _terminal(self, name: str, terminal: Source | Sink) -> Lines:
        kind = f"adf::{'input' if isinstance(terminal, Source) else 'output'}_{terminal.interface}"
        arguments: list[object] = [string(name)]
        if terminal.interface == "gmio":
            arguments += [_GMIO_BURST_BYTES, math.ceil((terminal.bandwidth or self.program.clock * WORD_BYTES) / 10**6)]
        else:
            file = f"data/{name}.{terminal.format if isinstance(terminal, Sink) else 'txt'}"
            if isinstance(terminal, Source) and terminal.file:
                file = Path(os.path.relpath(terminal.file, self.folder)).as_posix()
            arguments += [f"adf::plio_{terminal.width}_bits", string(file)]
            if isinstance(terminal, Source) and terminal.hex:
                arguments += [megahertz(terminal) or 0.0, "true"]
            elif terminal.clock:
                arguments.append(megahertz(terminal))
        yield f"{self._declare(kind, name)} = {kind}::create({', '.join(map(str, arguments))});"

    def _buffer(self, name: str, buffer: Buffer) -> Lines:
        kind = f"adf::{'external' if buffer.external else 'shared'}_buffer<{buffer.dtype}>"
        member, wiring = self._declare(kind, name), self.members.wiring
        writers, readers = len(wiring.ports(name, "in")), len(wiring.ports(name, "out"))
        yield f"{member} = {kind}::create({braced(buffer.shape)}, {writers}, {readers});"
        yield f"adf::num_buffers({member}) = {buffer.num_buffers};"
        if buffer.repetition_count:
            yield f"adf::repetition_count({member}) = {buffer.repetition_count};"
        if buffer.initial_value is not None and not buffer.external:
            yield from _wrapped(f"adf::initial_value({member}) = {self._initial_value(name, buffer)};")
        site = self.sites.get(name)
        if tile := self._tile(name):
            address = buffer.address if site is None else site.address * WORD_BYTES
            places = f"adf::tile({tile})"
            if address is not None and address >= 0:
                starts = (
                    [address + copy * site.pitch * WORD_BYTES for copy in range(buffer.num_buffers)]
                    if site
                    else [address]
                )
                places = braced(f"adf::address({tile}, {start:#x})" for start in starts)
            yield from _wrapped(f"adf::location<adf::buffer>({member}) = {places};")

    def _tile(self, name: str) -> str:
        site = self.sites.get(name)
        return ", ".join(map(str, (site.column, site.row) if site else self.scenario.buffers[name].tile or ()))

    def _initial_value(self, name: str, buffer: Buffer) -> str:
        value, components = buffer.initial_value, DTYPES[buffer.dtype].components
        if buffer.dtype == "float16":
            where = self.scenario.where("buffers", name, "initial_value")
            raise InputError(f"the float16 initial_value of {name} cannot be exported.", "Use another type.", where)
        given = value if isinstance(value, tuple) else (value or 0,) * components
        numbers = [spelling.number(each) if DTYPES[buffer.dtype].is_float else str(int(each)) for each in given]
        samples = numbers if components == 1 else [braced(numbers[at : at + 2]) for at in range(0, len(numbers), 2)]
        if isinstance(value, tuple):
            return braced(samples)
        sample = f"{buffer.dtype}{samples[0]}" if components > 1 else f"{buffer.dtype}({samples[0]})"
        return f"std::vector<{buffer.dtype}>({math.prod(buffer.shape)}, {sample})"

    def _kernel(self, name: str, kernel: Kernel) -> Lines:
        ports = [(side, index, port) for side, listed in (("in", kernel.inputs), ("out", kernel.outputs))
                 for index, port in enumerate(listed)]  # fmt: skip
        stem = name.rstrip("_0123456789") or "aie"
        key = (stem, kernel.function, kernel.cycles), tuple(_argument(*port) for port in ports)
        if key not in self.functions:
            self.functions[key] = fresh(f"{stem}_kernel", self.members.taken)
        seat = self.seats[name]
        member, sharing = self._declare("adf::kernel", name), self.cores[seat]
        yield f"{member} = adf::kernel::create({self.functions[key]});"
        yield f"adf::source({member}) = {string(self.functions[key] + '.cc')};"
        yield f"adf::runtime<adf::ratio>({member}) = {kernel.runtime_ratio or round(_RATIO / len(sharing), 6)};"
        if kernel.repetition_count:
            yield f"adf::repetition_count({member}) = {kernel.repetition_count};"
        if isinstance(seat, tuple):
            yield f"adf::location<adf::kernel>({member}) = adf::tile{seat};"
        elif sharing[0] != name:
            first = self.members.names[sharing[0]]
            yield f"adf::location<adf::kernel>({member}) = adf::location<adf::kernel>({first});"
        written = 0
        for side, index, port in ports:
            own = self.members.port(PortRef(name, "in" if side == "in" else "out", index))
            if port.single_buffer:
                yield f"adf::single_buffer({own});"
            if port.tile:
                yield f"adf::location<adf::buffer>({own}) = adf::tile{port.tile};"
            if port.kind == "parameter":
                outer = fresh(f"{member}_{side}{index}", self.members.taken)
                self.declarations["adf::input_port" if side == "in" else "adf::inout_port"].append(outer)
                ends = (
                    (outer, f"adf::async({own})") if side == "in" else (f"adf::async({member}.inout[{written}])", outer)
                )
                written += side == "out"
                yield f"adf::connect<adf::parameter>({', '.join(ends)});"

    def _connection(self, number: int, connection: Connection, done: set[PortRef]) -> Lines:
        ends = self.members.wiring.ends[number]
        ports = ", ".join(map(self.members.port, ends))
        if connection.fifo_depth:
            net = fresh(f"net{number}", self.members.taken)
            yield f"adf::connect<> {net}({ports});"
            yield f"adf::fifo_depth({net}) = {connection.fifo_depth};"
        else:
            yield f"adf::connect({ports});"
        if ends[0] not in done:  # a broadcast states its pattern and channel once, on any of its connections
            done.add(ends[0])
            yield from self._access(ends[0], "read")
        yield from self._access(ends[1], "write")

    def _access(self, ref: PortRef, key: str) -> Lines:
        buffer, port, numbers = self.scenario.buffers.get(ref.node), self.members.port(ref), self.members.users[ref]
        number = next((n for n in numbers if getattr(self.scenario.connections[n], key)), numbers[0])
        patterns, element = getattr(self.scenario.connections[number], key), self.members.element(ref)
        if not element or not (patterns or buffer):
            return
        spelt = []
        for pattern in patterns or (Tiling(tiling_dimension=element[1]),):
            if not (tilings := as_tilings(pattern, element[1])):
                where = self.scenario.where("connections", number, key)
                raise InputError(f"ADF has no tiling for this pattern of {port}.", "Write it as a tiling.", where)
            spelt += ["\n".join(spelling.tiling(tiling)) for tiling in tilings]
        value = spelt[0] if len(spelt) == 1 else "{\n" + textwrap.indent(",\n".join(spelt), "    ") + ",\n}"
        yield f"adf::{key}_access({port}) = {value};"
        placed = self.program.ports.get(self.members.wiring.name(ref))
        channels = [getattr(self.scenario.connections[n], f"{key}_channel") for n in numbers]
        channels = [
            each for each in (placed.number if isinstance(placed, Channel) else None, *channels) if each is not None
        ]
        if buffer and channels and (tile := self._tile(ref.node)):
            yield f"adf::location<adf::dma>({port}) = adf::dma_channel(adf::memory_tile, {tile}, {channels[0]});"


def _argument(side: str, index: int, port: KernelPort) -> str:
    if port.kind == "parameter":
        return f"{port.dtype}{'&' * (side == 'out')} {side}{index}"
    if port.kind != "buffer":
        return f"{side}put_{port.kind}<{port.dtype}>* {side}{index}"
    margin = f", adf::margin<{port.margin}>" if port.margin else ""
    kind = f"adf::{side}put_{'async_' * is_asynchronous(port)}buffer"
    return f"{kind}<{port.dtype}, adf::extents<{port.size}>{margin}>& __restrict {side}{index}"


def _wrapped(statement: str, indent: str = "") -> list[str]:
    """Only for statements without strings."""
    return textwrap.wrap(statement, _WIDTH, initial_indent=indent, subsequent_indent=indent + "    ",
                         break_long_words=False, break_on_hyphens=False)  # fmt: skip
