"""Stimulus and expected output for a testbench of the PL side."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from numpy.typing import ArrayLike

from aiesim.api.result import Result
from aiesim.api.run import run, with_iterations
from aiesim.checks.expectations import resolve
from aiesim.compile.pipeline import compile_scenario
from aiesim.diagnose.request import Progress
from aiesim.engine.values.parts import GraphParts
from aiesim.engine.values.signals import Signal
from aiesim.errors import InputError
from aiesim.formats.outputs import OutputGuard
from aiesim.machine.interface import Endpoint
from aiesim.machine.program import Machine
from aiesim.report.testbench import beat_count, slot_count, write_hex, write_lanes, write_text
from aiesim.scenario.load import Overlay, Settings, load
from aiesim.scenario.model import Scenario

MAX_SAMPLES = 1 << 26  # of all ports together, since they are held until the verdict is known
MAX_SLOTS = 1 << 20  # rows of lanes.csv


@dataclass(frozen=True)
class BenchPort:
    name: str
    sends: bool  # a source
    width: int  # bits in a beat
    beats: int


@dataclass(frozen=True)
class Bench:
    result: Result
    ports: list[BenchPort] = field(default_factory=list)  # empty, like `files`, unless the design passes
    files: list[Path] = field(default_factory=list)


def _lanes(scenario: Scenario, machine: Machine, endpoints: dict[str, Endpoint]) -> list[tuple[Endpoint, Endpoint]]:
    """Each source, and each sink that is checked to give a source's samples one for one, with that source."""
    lanes = {name: (end, end) for name, end in endpoints.items() if end.sends}
    for expected in (each for graph in resolve(scenario, machine).values() for each in graph):
        stated, sink, path = expected.stated, expected.sink, expected.same_as
        source = endpoints.get(path.reference.name) if path and path.reference else None
        unchanged = not (stated.transposed or stated.rearrange or stated.ignore_padding)
        if sink and source and source.sends and unchanged and sink.samples == source.samples:
            lanes[sink.name] = sink, source
    return list(lanes.values())


def _stimulus_words(machine: Machine) -> dict[str, int]:
    """By source. A kernel with a window needs later blocks before it gives the last of the iterations asked for."""
    words: dict[str, int] = {}
    for graph in machine.graphs:
        ports = [port for port in GraphParts(machine, graph).ports.values() if port.window > 1]
        ahead = sum(-(-(port.window - 1) // port.uses) for port in ports)
        words |= {end.name: end.words * (graph.iterations + ahead) for end in graph.endpoints if end.sends}
    return words


def _check_size(scenario: Scenario, machine: Machine, lanes: list[tuple[Endpoint, Endpoint]]) -> None:
    if packets := next((port for port in machine.pl_ports if port.packets), None):
        cause = f"{packets.name} carries packets, and a testbench has no signal for their TLAST."
        raise InputError(cause, "aiesim run --out writes the sinks' packets in AMD's format.", packets.where)
    samples = sum(graph.iterations * end.samples for graph in machine.graphs for end in graph.endpoints)
    if samples > MAX_SAMPLES:
        cause = f"the testbench would have {samples:,} samples, and the limit is {MAX_SAMPLES:,}."
        raise InputError(cause, "Ask for fewer iterations.", scenario.where("iterations"))
    if (slots := sum(slot_count(*lane) for lane in lanes)) > MAX_SLOTS:
        cause = f"lanes.csv would have {slots:,} rows, and the limit is {MAX_SLOTS:,}."
        raise InputError(cause, "Use fewer instances or smaller groups.", scenario.where("sources"))


def write_testbench(
    scenario: Overlay | Scenario,
    out: str | Path,
    overlays: Sequence[Overlay] = (),
    *,
    set: Settings = (),
    iterations: int | None = None,
    inputs: Mapping[str, ArrayLike] | None = None,
    force: bool = False,
    progress: Progress | None = None,
) -> Bench:
    """Runs a scenario and, if it passes, writes NAME.txt and NAME.hex for each source and sink, and lanes.csv.

    The arguments are those of `run`, and `out` is the folder.
    """
    loaded = with_iterations(load(scenario, overlays, set), iterations)
    if not (machine := compile_scenario(loaded, inputs).machine):
        return Bench(run(loaded, inputs=inputs))
    endpoints = {end.name: end for graph in machine.graphs for end in graph.endpoints}
    lanes = _lanes(loaded, machine, endpoints)
    _check_size(loaded, machine, lanes)
    guard = OutputGuard(loaded.files, force)
    names = [*(f"{name}.{suffix}" for name in endpoints for suffix in ("txt", "hex")), "lanes.csv"]
    files = {name: guard.claim(Path(out) / name, "listed") for name in names}
    result = run(loaded, inputs=inputs, keep_data=True, progress=progress)
    if not result.ok:
        return Bench(result)
    ports, stimulus = [], _stimulus_words(machine)
    for name, endpoint in endpoints.items():
        if endpoint.sends:
            components = Signal(endpoint).next_words(stimulus[name]).view(endpoint.dtype.component)
        else:
            components = endpoint.dtype.from_samples(result.data[name])
        ports.append(BenchPort(name, endpoint.sends, endpoint.width, beat_count(endpoint, components)))
        with files[f"{name}.txt"].open() as text, files[f"{name}.hex"].open() as hexadecimal:
            write_text(text, endpoint, components)
            write_hex(hexadecimal, endpoint, components)
    with files["lanes.csv"].open() as table:
        write_lanes(table, lanes)
    return Bench(result, ports, [file.path for file in files.values()])
