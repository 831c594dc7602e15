"""Simulating a scenario."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from aiesim.api.reports import Reports
from aiesim.api.result import Result
from aiesim.compile.pipeline import compile_scenario
from aiesim.diagnose.judge import Judged, judge
from aiesim.diagnose.request import Progress, Request
from aiesim.engine.stepper.cache import compiled_stepper
from aiesim.errors import InputError
from aiesim.formats.outputs import OutputFile, OutputGuard
from aiesim.report.sinks import Outputs
from aiesim.report.timeline.backlog import real_time_sources
from aiesim.report.timeline.build import build_timeline
from aiesim.scenario.documents import program_path, read_documents, read_settings
from aiesim.scenario.load import build, load
from aiesim.scenario.model import Scenario

MAX_ITERATIONS = 1 << 40


def load_simulator(progress: Progress | None) -> None:
    """Announces a first compile. Before many runs, this has it done once and not in every worker."""
    compiled_stepper(progress and (lambda text: progress(text, 0)))


def run(
    scenario: str | Path | Mapping[str, Any] | Scenario,
    overlays: Sequence[str | Path | Mapping[str, Any]] = (),
    *,
    set: Mapping[str, object] | Sequence[str] = (),
    iterations: int | None = None,
    full: bool = False,
    strict: bool = False,
    nominal: bool = False,
    inputs: Mapping[str, ArrayLike] | None = None,
    keep_data: bool = False,
    out: str | Path | None = None,
    trace: bool = False,
    html: str | Path | None = None,
    perfetto: str | Path | None = None,
    vcd: str | Path | None = None,
    fixes: bool = True,
    fix: str | Path | None = None,
    force: bool = False,
    progress: Progress | None = None,
) -> Result:
    """Simulates a scenario: a file, a bundled name, a mapping of the same shape, or a `Scenario`.
    A file whose name ends in .mlir is an mlir-aie program.

    `overlays` and `set` change it first. `full` simulates every cycle of every lane, and `strict` makes warnings fail.
    `nominal` judges one run under the stated values, and tries no other start phases, kernel times or constants.
    `inputs` gives sources their samples, `keep_data` fills `Result.data` with those of every source and sink, and `out`
    is a folder for the sinks' files. `trace` fills `Result.timeline`, and so do `html`, `perfetto` and `vcd`, which are
    files for reports. `fixes=False` saves the runs that fill `Result.fixes`, and `fix` is a file for the first of them.
    `force` lets an output replace a file that aiesim did not write, though never an input.
    `progress(what, fraction)` is called on the way.

    Raises InputError for input that cannot be understood. A design that does not work is a verdict, not an exception.
    """
    fixes = fixes or fix is not None
    if program := program_path(scenario):
        if iterations is not None or inputs or keep_data or out is not None:
            cause = "an mlir-aie program has no iterations, and only the order of its data is followed."
            raise InputError(cause, "Leave out --iterations, --out, inputs and keep_data.", str(program))
        # Its reader and its checks take a tenth of a second to load.
        from aiesim.diagnose.dispatch.judge import judge_programs
        from aiesim.frontends.mlir_aie.source import read_programs

        texts, overlay = read_programs(program, overlays, set)
        reports = Reports(OutputGuard(overlay.files, force), html, perfetto, vcd, fix)
        request = Request(strict=strict, trace=trace or reports.need_trace, fixes=fixes, progress=progress)
        return _delivered(judge_programs(texts, overlay, request), request, {}, reports)
    finished = isinstance(scenario, Scenario) and not overlays and not set
    documents = () if finished else read_documents(scenario, overlays) + read_settings(set)
    loaded = with_iterations(build(documents) if documents else load(scenario), iterations)
    guard = OutputGuard(loaded.files, force)
    reports = Reports(guard, html, perfetto, vcd, fix)
    compiled = compile_scenario(loaded, inputs)
    request = Request(
        full=full, strict=strict, trace=trace or reports.need_trace, fixes=fixes, progress=progress, nominal=nominal,
        documents=documents, inputs=inputs,
    )  # fmt: skip
    outputs = None
    if machine := compiled.machine:
        sinks = [end.name for graph in machine.graphs for end in graph.endpoints if not end.sends]
        sink_files = {} if out is None else _sink_files(sinks, loaded, Path(out), guard)
        outputs = Outputs(machine, sink_files, keep_data)
        logged = sink_files.keys() & loaded.sinks.keys()  # for their time stamps
        if request.trace:
            logged |= real_time_sources(machine)
        listen = outputs.listen if keep_data or sink_files else None
        request = replace(request, listen=listen, logged=frozenset(logged))
        load_simulator(progress)
    result = _delivered(judge(loaded, compiled, request), request, compiled.conditions.starts, reports)
    result.data = outputs.data if outputs else {}
    return result


def with_iterations(scenario: Scenario, iterations: int | None) -> Scenario:
    if iterations is None:
        return scenario
    if not 1 <= iterations <= MAX_ITERATIONS:
        raise InputError(f"{iterations} is not a number of iterations.", f"Give one from 1 to {MAX_ITERATIONS:,}.")
    return scenario.model_copy(update={"iterations": iterations})


def run_for_verdict(scenario: Scenario, strict: bool = False) -> Result:
    """For searches over designs. A pass is that of `run`, and a failure is the first found rather than the worst."""
    request = Request(strict=strict, fixes=False, hurry=True)
    return Result(**vars(judge(scenario, compile_scenario(scenario), request).result))


def _delivered(judged: Judged, request: Request, starts: Mapping[str, int], reports: Reports) -> Result:
    result = Result(**vars(judged.result))
    if request.trace and result.machine and judged.recording:
        result.timeline = build_timeline(result.machine, judged.recording, result.verdict == "deadlock", starts)
    reports.write(result)
    return result


def _sink_files(names: list[str], scenario: Scenario, folder: Path, guard: OutputGuard) -> dict[str, OutputFile]:
    """`names` has the sinks, and the external buffers that the host empties."""
    suffixes = {name: sink.format for name, sink in scenario.sinks.items()}
    return {name: guard.claim(folder / f"{name}.{suffixes.get(name, 'txt')}", "listed") for name in names}
