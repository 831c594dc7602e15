"""A scenario -> an ADF graph header, and an overlay with the rest of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

from aiesim.formats.outputs import OutputGuard
from aiesim.formats.yaml.write import to_text
from aiesim.frontends.adf.export.header import Header, megahertz
from aiesim.frontends.adf.export.members import Members, is_asynchronous
from aiesim.frontends.adf.overlays import check_output, claim_overlay, overlay_path
from aiesim.frontends.adf.translate.graph import Entry
from aiesim.frontends.adf.translate.naming import identifier
from aiesim.mapping.build import map_scenario
from aiesim.scenario.dump import to_tree
from aiesim.scenario.load import Overlay, Settings, load
from aiesim.scenario.model import GRAPH_SECTIONS, Kernel, Scenario, Sink, Source
from aiesim.scenario.ports import PortRef

# The keys that the header holds. All others go in the overlay, so that a new key is never lost.
_TERMINAL = {"dtype", "interface", "width", "clock"}
_BUFFER = {"dtype", "shape", "num_buffers", "repetition_count", "tile", "address", "external"}
_KERNEL = {"inputs", "outputs", "repetition_count", "core", "tile", "runtime_ratio"}
_PORT = {"dtype", "size", "kind", "single_buffer", "margin", "tile"}


@dataclass(frozen=True)
class Exported:
    graph: str
    """The name of the C++ class."""
    overlay: Path
    """What C++ cannot hold. With it, an import of the header is the scenario again."""
    warnings: tuple[str, ...]


def export_graph(
    scenario: Overlay | Scenario,
    output: str | Path,
    overlays: Sequence[Overlay] = (),
    *,
    set: Settings = (),
    force: bool = False,
) -> Exported:
    """Writes a scenario as an ADF graph header, and the rest of it as an overlay beside that, unless there is one."""
    output = Path(output)
    check_output(output, (".h", ".hh", ".hpp", ".hxx"), "graph.h")
    design = load(scenario, overlays, set)
    guard = OutputGuard(design.files, force)
    header_file, overlay_file = guard.claim(output, "cpp"), claim_overlay(guard, output)
    members, program, folder = Members(design), map_scenario(design), output.parent.resolve()
    name = identifier(output.stem).removesuffix("graph").rstrip("_") or "top"
    header = Header(members, program, f"{name}_graph", folder)
    text = header.text()
    rest = _overlay(members, folder)
    warnings = [f"The hardware cannot run this design: {problem}" for problem in program.problems]
    warnings += [f"{old} is called {new} in C++." for old, new in members.names.items() if old != new]
    header_file.write(text)
    overlay = overlay_path(output)
    if overlay_file:
        overlay_file.write(rest)
    elif not (overlay.is_file() and overlay.read_bytes() == rest.encode()):
        warnings.append(f"{overlay} was kept, and differs from this scenario. Delete it and export again to renew it.")
    return Exported(header.name, overlay, tuple(warnings))


def _without(entry: Entry, held: set[str]) -> Entry:
    return {key: value for key, value in entry.items() if key not in held and key != "declared_at"}


def _overlay(members: Members, folder: Path) -> str:
    rest = _rest(members, to_tree(members.scenario, folder))
    return "# What the C++ header cannot hold.\n" + to_text(rest, block=GRAPH_SECTIONS)


def _rest(members: Members, tree: Entry) -> Entry:
    design = members.scenario
    rest = _without(tree, set(GRAPH_SECTIONS))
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
        {"from": members.port(start), "to": members.port(end), "name": connection.name}
        for connection, (start, end) in zip(design.connections, members.wiring.ends, strict=True)
        if connection.name
    ]
    rest["expect"] = [
        entry | {key: _port_name(entry[key], members) for key in ("at", "same_as") if key in entry}
        for entry in tree.get("expect", ())
    ]
    return {key: value for key, value in rest.items() if value}


def _port_name(text: str, members: Members) -> str:
    ref = members.wiring.port(text)
    return members.port(ref) if members.element(ref) else members.names[ref.node]


def _terminal(name: str, terminal: Source | Sink, entry: Entry, members: Members) -> Entry:
    held = _TERMINAL | ({"file", "hex", "format"} if terminal.interface == "plio" else set())
    is_source = isinstance(terminal, Source)
    numbers = members.users[PortRef(name, "out" if is_source else "in", 0)]
    others = [members.element(members.wiring.ends[number][is_source]) for number in numbers]
    if any(not other or other[0] != terminal.dtype for other in others):  # an import takes the type from them
        held.remove("dtype")
    if terminal.clock and Fraction(str(megahertz(terminal))) * 10**6 != terminal.clock:
        held.remove("clock")
    return _without(entry, held)


def _kernel(name: str, kernel: Kernel, entry: Entry, members: Members) -> Entry:
    rest = _without(entry, _KERNEL)
    for key, ports in (("inputs", kernel.inputs), ("outputs", kernel.outputs)):
        for index, port in enumerate(ports):
            facts: dict[str, Any] = _without(entry[key][index], _PORT)
            if port.kind in ("stream", "cascade"):
                facts["size"] = port.size
            elif is_asynchronous(port):
                facts |= {"every": port.every, "at_call": port.at_call, "hold": port.hold}
            if facts:
                place = members.index(PortRef(name, "in" if key == "inputs" else "out", index))
                rest.setdefault(key, {})[place] = facts
    return rest
