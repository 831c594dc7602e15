"""An ADF C++ graph -> a scenario."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from aiesim.device.catalog import DEFAULT_DEVICE
from aiesim.errors import InputError
from aiesim.formats.outputs import OutputFile, OutputGuard
from aiesim.formats.yaml.tree import Map, Seq, printable
from aiesim.frontends.adf.capture.recorder import record
from aiesim.frontends.adf.overlays import check_output, claim_overlay, overlay_path
from aiesim.frontends.adf.starter import starter_overlay
from aiesim.frontends.adf.translate.entries import describe
from aiesim.frontends.adf.translate.graph import AdfGraph
from aiesim.frontends.adf.translate.locations import Locations
from aiesim.frontends.adf.translate.packets import describe_packets, follow_packet_files, state_patterns_once
from aiesim.frontends.adf.translate.parts import AdfNode, Entry
from aiesim.frontends.adf.translate.rates import assume_rates
from aiesim.frontends.adf.translate.steps import assume_steps
from aiesim.frontends.adf.translate.terminals import describe_terminals
from aiesim.phrases import one_line
from aiesim.scenario.documents import Document
from aiesim.scenario.dump import to_yaml
from aiesim.scenario.load import build
from aiesim.scenario.model import NODE_SECTIONS, Scenario
from aiesim.scenario.python_values import as_tree

MAX_TIMEOUT = 86_400


@dataclass(frozen=True)
class Imported:
    scenario: Scenario
    assumed: tuple[str, ...]
    """Values that C++ cannot tell. An overlay changes them."""
    left_out: tuple[str, ...]
    """Constraints that the scenario does not keep, each with its line."""
    overlay: Path | None = None
    """The overlay beside the output."""
    overlay_is_new: bool = False


def import_graph(
    source: str | Path,
    output: str | Path | None = None,
    *,
    top: str | None = None,
    includes: Sequence[str | Path] = (),
    defines: Sequence[str] = (),
    timeout: float = 60,
    force: bool = False,
) -> Imported:
    """Compiles and RUNS the C++ in `source` as far as it takes to construct its graphs, and returns them as a scenario.

    `top` is the class to construct, with any arguments. `includes` and `defines` are the compiler's -I and -D, and
    `timeout` is the seconds that each step may take. With `output`, the scenario is written there, and a starter
    overlay beside it unless there is one. `force` lets it replace a file that aiesim did not write.
    """
    source, folders = Path(source), [Path(folder) for folder in includes]
    _check_arguments(source, defines, timeout)
    guard, scenario_file, overlay_file = OutputGuard([source], force), None, None
    if output is not None:
        check_output(Path(output), (".yaml", ".yml"), "graph.yaml")
        scenario_file, overlay_file = guard.claim(output, "yaml"), claim_overlay(guard, Path(output))
    recorded = record(source, top, folders, defines, timeout)
    graph = AdfGraph(recorded)
    for macro, where in recorded.unset.items():
        graph.assumed.add(macro, "not defined, so #if takes it as 0. If your build defines it, give it with -D", where)
    if not graph.nodes:
        raise InputError("the graph is empty.", "Check --top and the -D options.", str(source))
    describe(graph)
    describe_packets(graph)
    home = source.absolute().parent
    describe_terminals(graph, [Path.cwd(), home, *home.parents[:2], *folders])
    follow_packet_files(graph)
    Locations(graph).apply()
    assume_rates(graph)
    assume_steps(graph)
    state_patterns_once(graph)
    _note_defaults(graph)
    imported = Imported(_scenario(graph, recorded.checksums), graph.assumed.lines(), graph.left_out.lines())
    if scenario_file is None:
        return imported
    guard.add_inputs([*map(os.path.relpath, recorded.checksums), *imported.scenario.files])
    return _write(imported, source, scenario_file, overlay_file)


def _check_arguments(source: Path, defines: Sequence[str], timeout: float) -> None:
    if not (os.path.isfile(source) and os.access(source, os.R_OK)):
        raise InputError(f"cannot read the file {printable(str(source))}.", "Name graph.cpp, or the graph's header.")
    for define in defines:
        if not define.partition("=")[0].partition("(")[0].isidentifier():
            raise InputError(f"-D {printable(define)} does not name a macro.", "Write -D NAME or -D NAME=VALUE.")
    if not 0 < timeout <= MAX_TIMEOUT:
        raise InputError(f"{timeout:g} is not a time limit.", f"Give more than 0 and at most {MAX_TIMEOUT:,} seconds.")


def _note_defaults(graph: AdfGraph) -> None:
    kernels = [node for node in graph.nodes if node.kind == "kernel"]
    for kernel in kernels:
        graph.assumed.add(kernel.name, "a call takes 0 cycles, and copies its first input")
        if "runtime_ratio" not in kernel.entry:
            graph.assumed.add(kernel.name, "no runtime<ratio>, so it gets a whole core. State one for AMD's compiler")
    free = [kernel for kernel in kernels if not {"tile", "core"} & kernel.entry.keys()]
    ratios = {kernel.name: kernel.entry.get("runtime_ratio", 1) for kernel in free}
    if len(ratios) > 1 and math.fsum((lowest := sorted(ratios.values()))[:2]) <= 1:
        for name in (name for name, ratio in ratios.items() if ratio + lowest[0] <= 1):
            graph.assumed.add(name, "each has its own core; its runtime ratio allows a shared one, which a run tries")
    graph.assumed.add("device", f"{DEFAULT_DEVICE}, at its default speed grade and clock")


def _section(node: AdfNode) -> str:
    if node.is_terminal:
        return "sources" if node.kind.startswith("input") else "sinks"
    return "buffers" if node.is_buffer else "kernels"


def _scenario(graph: AdfGraph, checksums: Mapping[Path, str]) -> Scenario:
    """Each entry is placed at its C++ line, so that the scenario's own checks point there."""

    def located(entry: Entry, where: str) -> tuple[Map, str]:
        return as_tree(entry | {"declared_at": where} if where else entry, where), where

    tree = Map()
    tree.put("left_out", as_tree(list(graph.doubts), ""), "")
    sources = [{"file": file, "checksum": checksum} for file, checksum in checksums.items()]
    tree.put("imported_from", as_tree(sources, ""), "")
    for section in NODE_SECTIONS:
        tree.put(section, Map(), "")
    for node in graph.nodes:
        tree[_section(node)].put(node.name, *located(node.entry, node.where))
    tree.put("connections", Seq("", (located(link.entry, link.entry["declared_at"]) for link in graph.links)), "")
    return build((Document(tree, Path.cwd(), literal=True),))


def _write(imported: Imported, source: Path, output: OutputFile, starter: OutputFile | None) -> Imported:
    overlay = overlay_path(output.path)
    comments = [f"Imported from {source}. The next import replaces this file: make changes in {overlay.name}."]
    comments += [f"Assumed: {note}" for note in imported.assumed] + [f"Left out: {note}" for note in imported.left_out]
    with output.open() as file:
        file.writelines(f"# {one_line(comment)}\n" for comment in comments)
        file.write(to_yaml(imported.scenario, output.path.parent))
    if starter:
        starter.write(starter_overlay(imported.scenario))
    return replace(imported, overlay=overlay, overlay_is_new=bool(starter))
