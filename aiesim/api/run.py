"""Simulating a scenario."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from aiesim.analysis.judge import Progress, Request, judge
from aiesim.api.reports import Reports
from aiesim.api.result import Result
from aiesim.engine.datapath.driver import compiled_stepper
from aiesim.errors import InputError
from aiesim.formats.outputs import OutputFile, OutputGuard
from aiesim.mapping.build import map_scenario
from aiesim.report.outputs import Outputs
from aiesim.scenario.load import load
from aiesim.scenario.model import Scenario

MAX_ITERATIONS = 1 << 40
COMPILING = "Compiling the simulator for this machine, which happens only once"


def load_simulator(progress: Progress | None) -> None:
    """Announces a first compile. Before many runs, this has it done once and not in every worker."""
    compiled_stepper(progress and (lambda: progress(COMPILING, 0)))


def run(
    scenario: str | Path | Mapping[str, Any] | Scenario,
    overlays: Sequence[str | Path | Mapping[str, Any]] = (),
    *,
    set: Mapping[str, object] | Sequence[str] = (),
    iterations: int | None = None,
    full: bool = False,
    strict: bool = False,
    inputs: Mapping[str, ArrayLike] | None = None,
    keep_data: bool = False,
    out: str | Path | None = None,
    trace: bool = False,
    html: str | Path | None = None,
    perfetto: str | Path | None = None,
    vcd: str | Path | None = None,
    force: bool = False,
    progress: Progress | None = None,
) -> Result:
    """Simulates a scenario: a file, a bundled name, a mapping of the same shape, or a `Scenario`.

    `overlays` and `set` change it first. `full` simulates every cycle of every lane, and `strict` makes warnings fail.
    `inputs` gives sources their samples, `keep_data` fills `Result.data` with those of every source and sink, and `out`
    is a folder for the sinks' files. `trace` fills `Result.timeline`, and so do `html`, `perfetto` and `vcd`, which are
    files for reports. `force` lets an output replace a file that aiesim did not write, though never an input.
    `progress(what, fraction)` is called on the way.

    Raises InputError for input that cannot be understood. A design that does not work is a verdict, not an exception.
    """
    loaded = load(scenario, overlays, set)
    if iterations is not None:
        if not 1 <= iterations <= MAX_ITERATIONS:
            raise InputError(f"{iterations} is not a number of iterations.", f"Give one from 1 to {MAX_ITERATIONS:,}.")
        loaded = loaded.model_copy(update={"iterations": iterations})
    guard = OutputGuard(loaded.files, force)
    reports = Reports(guard, html, perfetto, vcd)
    program = map_scenario(loaded, inputs)
    sinks = [end.name for graph in program.graphs() for end in graph.endpoints if not end.sends]
    sink_files = {} if out is None else _sink_files(sinks, loaded, Path(out), guard)
    if not program.problems:
        load_simulator(progress)
    outputs = Outputs(loaded, program.clock, sink_files, keep_data)
    listen = outputs.listen if keep_data or out is not None else None
    judged = judge(loaded, program, Request(full, strict, trace or reports.wanted, listen, out is not None, progress))
    judged.data = outputs.data
    result = Result(**vars(judged))
    reports.write(result)
    return result


def _sink_files(names: list[str], scenario: Scenario, folder: Path, guard: OutputGuard) -> dict[str, OutputFile]:
    """`names` has the sinks, and the external buffers that the host empties."""
    suffixes = {name: sink.format for name, sink in scenario.sinks.items()}
    return {name: guard.claim(folder / f"{name}.{suffixes.get(name, 'txt')}", "listed") for name in names}
