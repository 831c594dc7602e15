"""A scenario, with the placement that aiesim found for it, as the text of an ADF graph."""

import math
import os
import textwrap
from collections import defaultdict
from itertools import count
from pathlib import Path

from aiesim.compile.compiled import Compiled
from aiesim.device.dtypes import DTYPES, WORD_BYTES
from aiesim.errors import InputError
from aiesim.formats.cpp.write import braced
from aiesim.frontends.adf.export.connections import connection_lines
from aiesim.frontends.adf.export.members import Members, is_asynchronous
from aiesim.frontends.adf.export.packets import SplitsAndMerges
from aiesim.frontends.adf.export.pins import Lines, Pins
from aiesim.frontends.adf.export.spelling import comment, fresh, string
from aiesim.scenario.model import Buffer, Kernel, KernelPort, Sink, Source
from aiesim.scenario.ports import PortRef

_RATIO = 0.9  # of a core, where the scenario gives none
_GMIO_BURST_BYTES = 256
_WIDTH = 104  # of a statement in the constructor


def megahertz(terminal: Source | Sink) -> float | None:
    return float(f"{float(terminal.clock / 10**6):.15g}") if terminal.clock else None


class Header:
    def __init__(self, members: Members, compiled: Compiled, name: str, folder: Path) -> None:
        self.members, self.scenario, self.clock, self.folder = members, members.scenario, compiled.clock, folder
        self.name = fresh(name, members.taken)
        self.declarations: dict[str, list[str]] = defaultdict(list)  # by type
        self.functions: dict[tuple[object, tuple[str, ...]], str] = {}  # numbered kernels that are alike share one
        self.pins, self.switches = Pins(members, compiled), SplitsAndMerges(members)
        self.parameters: dict[str, str] = {}  # the types of the ports that the host must set
        self.data_files = {  # for the sources that have none
            name: f"data/{self.name}_{name}.txt"
            for name, source in self.scenario.sources.items()
            if source.interface == "plio" and not source.file
        }

    def text(self) -> str:
        scenario = self.scenario
        paragraphs = [
            [line for name, end in (scenario.sources | scenario.sinks).items() for line in self._terminal(name, end)],
            *(list(self._buffer(name, buffer)) for name, buffer in scenario.buffers.items()),
            *(list(self._kernel(name, kernel)) for name, kernel in scenario.kernels.items()),
            list(self.switches.lines()),
            *(
                list(connection_lines(n, self.members, self.pins, self.switches))
                for n in range(len(scenario.connections))
            ),
        ]
        for member, kind in self.switches.types.items():
            self.declarations[kind].append(member)
        body = "\n\n".join("\n".join(lines) for lines in paragraphs if lines)
        lines = [comment(scenario.description)] if scenario.description else []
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
            arguments += [_GMIO_BURST_BYTES, math.ceil((terminal.bandwidth or self.clock * WORD_BYTES) / 10**6)]
        else:
            file = f"data/{name}.{terminal.format}" if isinstance(terminal, Sink) else self.data_files.get(name, "")
            if isinstance(terminal, Source) and terminal.file:
                file = Path(os.path.relpath(terminal.file, self.folder)).as_posix()
            arguments += [f"adf::plio_{terminal.width}_bits", string(file)]
            if isinstance(terminal, Source) and terminal.hex:
                arguments += [megahertz(terminal) or 0.0, "true"]
            elif terminal.clock:
                arguments.append(megahertz(terminal))
        yield f"{self._declare(kind, name)} = {kind}::create({', '.join(map(str, arguments))});"
        yield from self.pins.terminal(name, terminal)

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
        yield from (line for statement in self.pins.buffer(name) for line in _wrapped(statement))

    def _initial_value(self, name: str, buffer: Buffer) -> str:
        value, components = buffer.initial_value, DTYPES[buffer.dtype].components
        if buffer.dtype == "float16":
            where = self.scenario.where("buffers", name, "initial_value")
            raise InputError(f"the float16 initial_value of {name} cannot be exported.", "Use another type.", where)
        given = value if isinstance(value, tuple) else (value or 0,) * components
        numbers = [repr(each) if DTYPES[buffer.dtype].is_float else str(int(each)) for each in given]
        samples = numbers if components == 1 else [braced(numbers[at : at + 2]) for at in range(0, len(numbers), 2)]
        if isinstance(value, tuple):
            return braced(samples)
        sample = f"{buffer.dtype}{samples[0]}" if components > 1 else f"{buffer.dtype}({samples[0]})"
        return f"std::vector<{buffer.dtype}>({math.prod(buffer.shape)}, {sample})"

    def _kernel(self, name: str, kernel: Kernel) -> Lines:
        ports = {PortRef(name, "in", index): port for index, port in enumerate(kernel.inputs)}
        ports |= {PortRef(name, "out", index): port for index, port in enumerate(kernel.outputs)}
        arguments = tuple(_argument(ref, port, self.members.takes_packets(ref)) for ref, port in ports.items())
        stem = name.rstrip("_0123456789") or "aie"
        key = (stem, kernel.function, kernel.cycles), arguments
        if key not in self.functions:
            self.functions[key] = fresh(f"{stem}_kernel", self.members.taken)
        member, sharing = self._declare("adf::kernel", name), self.pins.sharing[self.pins.cores[name].name]
        yield f"{member} = adf::kernel::create({self.functions[key]});"
        yield f"adf::source({member}) = {string(self.functions[key] + '.cc')};"
        yield f"adf::runtime<adf::ratio>({member}) = {kernel.runtime_ratio or round(_RATIO / len(sharing), 6)};"
        if kernel.repetition_count:
            yield f"adf::repetition_count({member}) = {kernel.repetition_count};"
        yield from self.pins.kernel(name)
        yield from self._kernel_ports(member, ports)

    def _kernel_ports(self, member: str, ports: dict[PortRef, KernelPort]) -> Lines:
        inouts = count()
        for ref, port in ports.items():
            own, side, index = self.members.port(ref), ref.direction, ref.index
            if port.single_buffer:
                yield f"adf::single_buffer({own});"
            yield from self.pins.kernel_buffer(ref, port.tile)
            if port.kind == "parameter":
                outer = fresh(f"{member}_{side}{index}", self.members.taken)
                if side == "in":
                    self.declarations["adf::input_port"].append(outer)
                    self.parameters[outer] = port.dtype
                    yield f"adf::connect<adf::parameter>({outer}, adf::async({own}));"
                else:
                    self.declarations["adf::inout_port"].append(outer)
                    yield f"adf::connect<adf::parameter>(adf::async({member}.inout[{next(inouts)}]), {outer});"


def _argument(ref: PortRef, port: KernelPort, packets: bool) -> str:
    side, index = ref.direction, ref.index
    if packets and port.kind == "stream":
        return f"{side}put_pktstream* {side}{index}"
    if port.kind == "parameter":
        return f"{port.dtype}{'&' if side == 'out' else ''} {side}{index}"
    if port.kind != "buffer":
        return f"{side}put_{port.kind}<{port.dtype}>* {side}{index}"
    margin = f", adf::margin<{port.margin}>" if port.margin else ""
    kind = f"adf::{side}put_{'async_' if is_asynchronous(port) else ''}buffer"
    return f"{kind}<{port.dtype}, adf::extents<{port.size}>{margin}>& __restrict {side}{index}"


def _wrapped(statement: str, indent: str = "") -> list[str]:
    """Only for statements without strings."""
    return textwrap.wrap(statement, _WIDTH, initial_indent=indent, subsequent_indent=indent + "    ",
                         break_long_words=False, break_on_hyphens=False)  # fmt: skip
