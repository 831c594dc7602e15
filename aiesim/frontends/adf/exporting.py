"""A scenario -> an ADF graph header, and an overlay with the rest of it."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from aiesim.compile.pipeline import compile_scenario
from aiesim.errors import InputError
from aiesim.formats.checksums import Mark
from aiesim.formats.cpp.names import HEADER_SUFFIXES
from aiesim.formats.outputs import OutputFile, OutputGuard
from aiesim.formats.yaml.tree import printable
from aiesim.frontends.adf.export.header import Header
from aiesim.frontends.adf.export.members import Members
from aiesim.frontends.adf.export.overlay import overlay_text
from aiesim.frontends.adf.export.program import Stimulus, main_text, write_stimulus
from aiesim.frontends.adf.overlays import check_output, claim_overlay, overlay_path
from aiesim.frontends.adf.translate.naming import identifier
from aiesim.scenario.model import Scenario
from aiesim.scenario.ports import PortRef


@dataclass(frozen=True)
class Exported:
    graph: str
    """The name of the C++ class."""
    overlay: Path
    """What C++ cannot hold. With it, an import of the header is the scenario again."""
    warnings: tuple[str, ...]
    files: tuple[Path, ...] = ()
    """The program with main(), and the data files of the sources that had none."""


def write_graph(
    design: Scenario, output: Path, force: bool, as_placed: Callable[[Scenario], Scenario], stimulus: Stimulus
) -> Exported:
    """`as_placed` adds what a run would find out about the placement."""
    check_output(output, HEADER_SUFFIXES, "graph.h")
    if not output.name.isprintable() or re.search(r'["\\]|\?\?', output.name):
        raise InputError(f"C++ cannot #include a file called {printable(output.name)}.", "Give -o a plainer name.")
    guard = OutputGuard(design.files, force)
    header_file, overlay_file = guard.claim(output, "cpp"), claim_overlay(guard, output)
    design = as_placed(design)
    members, compiled, folder = Members(design), compile_scenario(design), output.parent.resolve()
    stem = identifier(output.stem).removesuffix("graph").rstrip("_") or "top"
    header = Header(members, compiled, f"{stem}_graph", folder)
    text = header.text()
    rest = overlay_text(members, folder)
    warnings = [f"The hardware cannot run this design: {problem}" for problem in compiled.problems]
    warnings += [f"{old} is called {new} in C++." for old, new in members.names.items() if old != new]
    machine = compiled.machine
    sources = {end.name: end for graph in machine.graphs for end in graph.endpoints} if machine else {}
    program_file = _claim_if_free(guard, output.with_suffix(".cpp"), "cpp", warnings)
    data_files = {
        name: file
        for name, path in header.data_files.items()
        if name in sources and (file := _claim_if_free(guard, output.parent / path, "listed", warnings))
    }
    header_file.write(text)
    if program_file:
        program_file.write(main_text(header, output.name, machine))
    for name, file in data_files.items():
        assert machine
        with file.open() as opened:
            branches = header.switches.splits.get(PortRef(name, "out", 0), {})
            write_stimulus(opened, sources[name], machine, stimulus, branches)
    overlay = overlay_path(output)
    if overlay_file:
        overlay_file.write(rest)
    elif not (overlay.is_file() and overlay.read_bytes() == rest.encode()):
        warnings.append(f"{overlay} was kept, and differs from this scenario. Delete it and export again to renew it.")
    written = tuple(file.path for file in (program_file, *data_files.values()) if file)
    return Exported(header.name, overlay, tuple(warnings), written)


def _claim_if_free(guard: OutputGuard, path: Path, mark: Mark, warnings: list[str]) -> OutputFile | None:
    """A file that the user did not name is passed over with a warning, where it cannot be written."""
    try:
        return guard.claim(path, mark)
    except InputError as refusal:
        warnings.append(f"Not written: {refusal.cause}")
        return None
