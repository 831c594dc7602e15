"""One dispatch in time: its duration, where that goes, and the order of its data."""

from collections import Counter
from dataclasses import replace
from fractions import Fraction
from functools import partial

from aiesim.checks.contents import Contents, check_contents
from aiesim.checks.dispatch.host_buffers import MAX_WORDS, host_runs
from aiesim.checks.dispatch.loop_counts import WorkCounter
from aiesim.checks.dispatch.runs import Dispatches, Dispatching, most_words
from aiesim.checks.figures import channel_figures, kernel_figures, mb_per_s
from aiesim.checks.result import DispatchTime, Effort, PortFigures, Result
from aiesim.checks.tiles import tile_figures
from aiesim.diagnose.bottleneck.search import find_bottleneck
from aiesim.diagnose.dispatch.expected import resolve_in_program
from aiesim.diagnose.request import Request
from aiesim.engine.events import Recording
from aiesim.engine.options import Options
from aiesim.engine.simulate import simulate
from aiesim.engine.stepper.cache import compiled_stepper
from aiesim.errors import InputError
from aiesim.frontends.mlir_aie.lowering import LoweredProgram
from aiesim.frontends.mlir_aie.overlay import ProgramOverlay
from aiesim.machine.host import HOST
from aiesim.machine.program import Machine


def time_dispatch(
    overlay: ProgramOverlay, lowered: LoweredProgram, machine: Machine, request: Request, result: Result
) -> tuple[Recording, Contents]:
    """Fills in the result's figures, if the host comes to its end."""
    words = Counter[tuple[str, bool]]()
    for run in host_runs(machine):
        words[run.bd.buffer, not run.writes] += run.bd.addressing.length
    if max([0, *words.values(), *(machine.buffer[name].words for name, _ in words)]) > MAX_WORDS:
        cause = f"a host buffer, or what moves through it, is over the {MAX_WORDS:,} words that a timed run follows."
        raise InputError(cause, "Leave out functions, expect and the reports, or use smaller sizes.", overlay.where())
    progress, conditions = request.progress, lowered.compiled.conditions
    compiled_stepper(progress and (lambda text: progress(text, 0)))
    options = Options(trace=request.trace, progress=progress and partial(progress, "Simulating"))
    recording = simulate(machine, conditions, options)
    (graph,) = machine.graphs
    record = recording.graphs[graph.name]
    result.tiles = tile_figures(machine, recording, first_row=1)  # as in aie.tile
    result.effort = Effort(recording.cycles, recording.words)
    if not (span := record.actors[HOST].iterations.get(0)):
        return recording, Contents()
    # Only now, since what makes a dispatch hang may also cut the path of a check, and the hang says more.
    expected = resolve_in_program(overlay, machine, lowered.writers)
    cycles = max(span[1], 1)
    result.dispatch = DispatchTime(cycles, float(cycles * 10**9 / machine.clock))
    for end in graph.endpoints:
        moved = words[end.buffers[0], end.sends]
        rate = float(mb_per_s(moved, Fraction(cycles), machine.clock))
        result.ports[end.name] = PortFigures("in" if end.sends else "out", end.dtype.samples_in(moved), rate, rate)
    result.channels = {channel.name: channel_figures(channel, record) for channel in machine.channels if channel.bds}
    counter, calls = WorkCounter(), Counter[str]()
    Dispatches(machine, 1, Dispatching(), most_words, counter).run(1)
    for (routine, where), steps in counter.calls.items():
        calls[routine] += steps * lowered.calls[routine, where]
    for core in machine.cores:
        for name, figures in kernel_figures(core, graph, record).items():
            result.kernels[name] = replace(figures, calls=calls[name])
    limit = find_bottleneck(machine, conditions, recording, graph)
    result.bottleneck, result.bottleneck_reason = limit.name, limit.explained
    return recording, check_contents(overlay, machine, recording, expected) if overlay.expect else Contents()
