"""Runs a machine program, and gathers every finding into one result."""

from functools import partial
from typing import NamedTuple

from aiesim.checks.budget import count_instances
from aiesim.checks.contents import Contents, check_contents
from aiesim.checks.endless import run_for_ever
from aiesim.checks.expectations import Expected, resolve
from aiesim.checks.figures import stopped_port
from aiesim.checks.hazards import unwritten_readers
from aiesim.checks.result import Check, Effort, Resources, Result
from aiesim.checks.routes import route_entries
from aiesim.checks.tiles import tile_figures
from aiesim.checks.upstream import Upstream
from aiesim.checks.values import moved_words
from aiesim.checks.verdict import headline, unchecked_timing, verdict_of, worst_first
from aiesim.compile.compiled import Compiled
from aiesim.compile.usage import tile_uses
from aiesim.diagnose.deadlock.explain import explain_deadlocks
from aiesim.diagnose.deadlock.tightest import deadlocks_on_short_routes
from aiesim.diagnose.design import Design
from aiesim.diagnose.fixes import passing, proposed
from aiesim.diagnose.order_fix.mend import with_order_fixes
from aiesim.diagnose.rate_margin import keeps_pace, rate_margins
from aiesim.diagnose.request import Request
from aiesim.diagnose.running import Running
from aiesim.diagnose.shared_cores import check_shared_cores
from aiesim.diagnose.what_if import alike_islands
from aiesim.engine.events import Recording
from aiesim.engine.options import Options
from aiesim.errors import InputError
from aiesim.scenario.model import Scenario


class Judged(NamedTuple):
    result: Result
    recording: Recording | None  # under the stated conditions; None if there was nothing to simulate


def judge(scenario: Scenario, compiled: Compiled, request: Request) -> Judged:
    device, machine = compiled.device, compiled.machine
    result = Result("illegal", scenario=scenario, device=device.name, aie_clock_mhz=float(compiled.clock / 10**6))
    plios = [sum(t.interface == "plio" for t in terminals.values()) for terminals in (scenario.sources, scenario.sinks)]
    result.resources = Resources(len(tile_uses(machine)) if machine else 0, len(scenario.kernels), *plios)
    result.machine, result.warnings = machine, list(map(str, compiled.warnings))
    if machine is None:
        result.verdict = "illegal" if compiled.problems else "unknown"
        result.checks = [*map(Check.failed, compiled.problems), *map(Check.undecided, compiled.undecided)]
        result.unchecked, result.instances = ["order", "rate"], count_instances(scenario, {}, [])
        result.headline = headline(result, device)
        return Judged(result, None)
    result.routes = route_entries(machine.routes)
    design = Design(scenario, compiled, request.documents, request.inputs)
    recording = _run(design, request, result)
    if request.fixes and not result.ok:
        result.fixes = passing(design, proposed(result.checks), partial(_passes, request))
    return Judged(result, recording)


def _passes(request: Request, design: Design) -> bool:
    try:
        return judge(design.scenario, design.compiled, Request(strict=request.strict, fixes=False)).result.ok
    except InputError:
        return False


def _checks_of(design: Design) -> list[Check]:
    return judge(design.scenario, design.compiled, Request(fixes=False)).result.checks


def _run(design: Design, request: Request, result: Result) -> Recording:
    scenario, machine, compiled = design.scenario, design.machine, design.compiled
    expected = resolve(scenario, machine)
    options = Options(
        full=request.full,
        trace=request.trace,
        logged=request.logged | unwritten_readers(machine),
        progress=request.progress and partial(request.progress, "Simulating"),
    )
    recording = run_for_ever(machine, compiled.conditions, options)
    checking = request.progress and partial(request.progress, "Checking the data")
    contents = check_contents(scenario, machine, recording, expected, request.listen, request.full, checking)
    result.checks += with_order_fixes(design, contents) if request.fixes else contents.checks
    result.warnings += map(str, contents.warnings)
    running = _running_graphs(design, recording, expected, contents)
    _report(design, recording, running, result)
    holds = all(check.ok for check in result.checks)
    if holds and (shared := check_shared_cores(design, recording, expected, _checks_of)):
        result.checks.append(shared.check)
    if len(running) == len(machine.graphs) and (deadlocks := deadlocks_on_short_routes(design)):
        result.checks += deadlocks
        result.deadlock = list(dict.fromkeys(step.name for check in deadlocks for step in check.waits))
    result.checks += map(Check.undecided, (*compiled.undecided, *contents.undecided))
    if request.strict:
        result.checks += [Check("warning", "", False, warning) for warning in result.warnings]
    result.checks = worst_first(result.checks)
    rated = {name for name, graph in running.items() if graph.rated}
    result.unchecked = [*contents.unchecked, *unchecked_timing(scenario, machine, rated)]
    result.verdict = verdict_of(result.checks)
    result.headline = headline(result, machine.device, contents.claim, compiled.caveats)
    return recording


def _running_graphs(
    design: Design, recording: Recording, expected: dict[str, list[Expected]], contents: Contents
) -> dict[str, Running]:
    """By name, those that no deadlock has stopped."""
    conditions, upstream, running = design.compiled.conditions, Upstream(design.machine), {}
    for alike in alike_islands(design.machine, conditions):
        records = [(graph, recording.graphs[graph.name]) for graph in alike[0].graphs]
        if any(record.outcome in ("halted", "unjudged") for _, record in records):
            continue
        paced = any(keeps_pace(alike[0], graph, record) for graph, record in records)
        margins = rate_margins(alike[0], conditions) if paced else [0.0] * len(records)
        for island in alike:
            for graph, margin in zip(island.graphs, margins, strict=True):
                own = expected[graph.name]
                running[graph.name] = Running(design, island, graph, recording, own, contents.shares, margin, upstream)
    return running


def _report(design: Design, recording: Recording, running: dict[str, Running], result: Result) -> None:
    machine = design.machine
    for graph in machine.graphs:
        if graph.name in running:
            running[graph.name].report(result)
        else:
            halt = recording.graphs[graph.name].halt
            for end in graph.endpoints:
                result.ports[end.name] = stopped_port(end, graph, moved_words(end, machine, halt) if halt else 0)
    if len(running) < len(machine.graphs):
        deadlocks = explain_deadlocks(design, recording)
        result.checks += deadlocks
        result.deadlock = list(dict.fromkeys(step.name for check in deadlocks for step in check.waits))
    else:
        proved = all(record.outcome == "proved" for record in recording.graphs.values())
        result.steady_state = "proved" if proved else "measured"
        limit = min((running[graph.name] for graph in machine.graphs), key=Running.urgency).bottleneck()
        result.bottleneck, result.bottleneck_reason = limit.name, f"{limit.reason}. {limit.fix}"
    free_msps = [rate for graph in running.values() for rate in graph.free_msps()]
    result.instances = count_instances(design.scenario, result.budgets, free_msps)
    result.tiles = tile_figures(machine, recording)
    result.effort = Effort(recording.cycles, recording.words)
