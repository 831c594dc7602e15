"""What a C++ header cannot hold, as an overlay for an import of that header."""

from fractions import Fraction
from pathlib import Path
from typing import Any

from aiesim.formats.yaml.write import to_text
from aiesim.frontends.adf.export.header import megahertz
from aiesim.frontends.adf.export.members import Members, is_asynchronous
from aiesim.frontends.adf.translate.parts import Entry
from aiesim.scenario.dump import to_tree
from aiesim.scenario.model import GRAPH_SECTIONS, Kernel, KernelPort, Sink, Source
from aiesim.scenario.ports import PortRef

# The keys that the header holds. All others go in the overlay, so that a new key is never lost.
_TERMINAL = {"dtype", "interface", "width", "clock", "column"}
_BUFFER = {"dtype", "shape", "num_buffers", "repetition_count", "tile", "address", "external"}
_KERNEL = {"inputs", "outputs", "repetition_count", "core", "tile", "runtime_ratio"}
_CONNECTION = {"from", "to", "read", "write", "fifo_depth", "read_channel", "write_channel"}
_CONNECTION |= {"packet_id", "merge_order", "shared_stream"}
_PORT = {"dtype", "size", "kind", "single_buffer", "margin", "tile"}


def _without(entry: Entry, held: set[str]) -> Entry:
    return {key: value for key, value in entry.items() if key not in held and not key.endswith("declared_at")}


def overlay_text(members: Members, folder: Path) -> str:
    rest = _rest(members, to_tree(members.scenario, folder))
    return "# What the C++ header cannot hold.\n" + to_text(rest, block=GRAPH_SECTIONS)


def _rest(members: Members, tree: Entry) -> Entry:
    design = members.scenario
    rest = _without(tree, {*GRAPH_SECTIONS, "imported_from"})  # an import of the header has sources of its own
    sections: dict[str, Entry] = {
        "sources": {name: _terminal(name, end, tree["sources"][name], members) for name, end in design.sources.items()},
        "buffers": {
            name: _without(tree["buffers"][name], _BUFFER if buffer.external else _BUFFER | {"initial_value"})
            for name, buffer in design.buffers.items()
        },
        "kernels": {name: _kernel(name, each, tree["kernels"][name], members) for name, each in design.kernels.items()},
        "sinks": {name: _terminal(name, end, tree["sinks"][name], members) for name, end in design.sinks.items()},
    }
    for section, entries in sections.items():
        rest[section] = {members.names[name]: entry for name, entry in entries.items() if entry}
    rest["connections"] = [
        {"from": members.port(start), "to": members.port(end)} | facts
        for entry, (start, end) in zip(tree.get("connections", ()), members.wiring.ends, strict=True)
        if (facts := _connection(entry, start, members))
    ]
    rest["expect"] = [
        entry | {key: _port_name(entry[key], members) for key in ("at", "same_as", "latency_from") if key in entry}
        for entry in tree.get("expect", ())
    ]
    return {key: value for key, value in rest.items() if value}


def _connection(entry: Entry, start: PortRef, members: Members) -> Entry:
    rest = _without(entry, _CONNECTION)
    if "packet_id" in entry and "buffer" not in members.wiring.kind(start):
        rest.setdefault("packet_size", None)  # so that a size which an import assumes does not stand
    return rest


def _port_name(text: str, members: Members) -> str:
    if text in members.names:
        return members.names[text]
    ref = members.wiring.port(text)
    return members.port(ref) if members.element(ref) else members.names[ref.node]


def _terminal(name: str, terminal: Source | Sink, entry: Entry, members: Members) -> Entry:
    held = _TERMINAL | ({"file", "hex", "format"} if terminal.interface == "plio" else set())
    is_source = isinstance(terminal, Source)
    numbers = members.wiring.users[ref := PortRef(name, "out" if is_source else "in", 0)]
    others = [members.element(end) for number in numbers for end in members.wiring.ends[number] if end != ref]
    # An import takes the type from the other ends.
    if members.takes_packets(ref) or any(not other or other[0] != terminal.dtype for other in others):
        held.remove("dtype")
    if terminal.clock and Fraction(str(megahertz(terminal))) * 10**6 != terminal.clock:
        held.remove("clock")
    generated = isinstance(terminal, Source) and terminal.interface == "plio" and not terminal.file
    return _without(entry, held) | ({"file": None} if generated else {})  # the header's file is for AMD's simulators


def _moves_when_its_code_says(port: KernelPort) -> bool:
    return port.kind in ("stream", "cascade") or is_asynchronous(port)


def _kernel(name: str, kernel: Kernel, entry: Entry, members: Members) -> Entry:
    rest = _without(entry, _KERNEL)
    outputs = {f"out[{n}]": f"out[{members.index(PortRef(name, 'out', n))}]" for n in range(len(kernel.outputs))}
    if kernel.steps:
        rest["steps"] = [
            step | {"ports": [outputs.get(port, port) for port in step["ports"]]} if "ports" in step else step
            for step in entry["steps"]
        ]
    elif sum(map(_moves_when_its_code_says, kernel.inputs + kernel.outputs)) > 1:
        rest["steps"] = None  # so that an order which an import assumes does not stand
    for key, ports in (("inputs", kernel.inputs), ("outputs", kernel.outputs)):
        for index, port in enumerate(ports):
            ref = PortRef(name, "in" if key == "inputs" else "out", index)
            facts: dict[str, Any] = _without(entry[key][index], _PORT)
            if port.kind in ("stream", "cascade"):
                facts |= {"size": port.size, "dtype": port.dtype} if members.takes_packets(ref) else {"size": port.size}
            elif is_asynchronous(port):
                facts |= {"every": port.every, "at_call": port.at_call, "hold": port.hold}
            if facts:
                rest.setdefault(key, {})[members.index(ref)] = facts
    return rest
