"""A scenario -> an ADF graph header, and an overlay with the rest of it."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from aiesim.compile.pipeline import compile_scenario
from aiesim.formats.outputs import OutputGuard
from aiesim.frontends.adf.export.header import Header
from aiesim.frontends.adf.export.members import Members
from aiesim.frontends.adf.export.overlay import overlay_text
from aiesim.frontends.adf.overlays import check_output, claim_overlay, overlay_path
from aiesim.frontends.adf.translate.naming import identifier
from aiesim.scenario.model import Scenario


@dataclass(frozen=True)
class Exported:
    graph: str
    """The name of the C++ class."""
    overlay: Path
    """What C++ cannot hold. With it, an import of the header is the scenario again."""
    warnings: tuple[str, ...]


def write_graph(design: Scenario, output: Path, force: bool, as_placed: Callable[[Scenario], Scenario]) -> Exported:
    """`as_placed` adds what a run would find out about the placement."""
    check_output(output, (".h", ".hh", ".hpp", ".hxx"), "graph.h")
    guard = OutputGuard(design.files, force)
    header_file, overlay_file = guard.claim(output, "cpp"), claim_overlay(guard, output)
    design = as_placed(design)
    members, compiled, folder = Members(design), compile_scenario(design), output.parent.resolve()
    name = identifier(output.stem).removesuffix("graph").rstrip("_") or "top"
    header = Header(members, compiled, f"{name}_graph", folder)
    text = header.text()
    rest = overlay_text(members, folder)
    warnings = [f"The hardware cannot run this design: {problem}" for problem in compiled.problems]
    warnings += [f"{old} is called {new} in C++." for old, new in members.names.items() if old != new]
    header_file.write(text)
    overlay = overlay_path(output)
    if overlay_file:
        overlay_file.write(rest)
    elif not (overlay.is_file() and overlay.read_bytes() == rest.encode()):
        warnings.append(f"{overlay} was kept, and differs from this scenario. Delete it and export again to renew it.")
    return Exported(header.name, overlay, tuple(warnings))
