"""Runs a machine program, and gathers every finding into one result."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import NamedTuple

from aiesim.checks.budget import count_instances
from aiesim.checks.contents import Contents, check_contents, refuse_large_buffers
from aiesim.checks.figures import moved_words, stopped_port
from aiesim.checks.result import Check, Effort, Fix, Resources, Result
from aiesim.checks.routes import route_entries
from aiesim.checks.tiles import tile_figures
from aiesim.checks.upstream import Upstream
from aiesim.checks.verdict import as_failures, headline, unchecked_timing, verdict_of, worst_first
from aiesim.compile.compiled import Compiled
from aiesim.diagnose.deadlock.explain import explain_deadlocks
from aiesim.diagnose.deadlock.grants import grant_doubts
from aiesim.diagnose.deadlock.tightest import tightest
from aiesim.diagnose.design import Design
from aiesim.diagnose.fixes.contention import contention_fixes
from aiesim.diagnose.fixes.copies import copy_fixes
from aiesim.diagnose.fixes.fold import fold_fixes, group_fixes
from aiesim.diagnose.fixes.passing import in_two_steps, passing, proposed
from aiesim.diagnose.fixes.plios import plio_fixes
from aiesim.diagnose.latency_error import latency_doubts
from aiesim.diagnose.order_fix.mend import with_order_fixes
from aiesim.diagnose.placement import Timed, time_design
from aiesim.diagnose.rate_margin import flat_out, keeps_pace, rate_margins
from aiesim.diagnose.request import Request
from aiesim.diagnose.running import Running
from aiesim.diagnose.shared_cores import check_shared_cores
from aiesim.diagnose.tally import Tally
from aiesim.diagnose.what_if import alike_islands
from aiesim.engine.events import Recording
from aiesim.errors import InputError
from aiesim.phrases import listed
from aiesim.scenario.model import Scenario


class Judged(NamedTuple):
    result: Result
    recording: Recording | None  # under the stated conditions; None if there was nothing to simulate


def judge(scenario: Scenario, compiled: Compiled, request: Request) -> Judged:
    if compiled.machine is None:
        result = _blank_result(scenario, compiled)
        result.verdict = "illegal" if compiled.problems else "unknown"
        result.checks = [*map(Check.failed, compiled.problems), *map(Check.undecided, compiled.undecided)]
        result.unchecked, result.instances = ["order", "rate"], count_instances(scenario, {}, [])
        result.headline = headline(result, compiled.device)
        if request.fixes:
            design = Design(scenario, compiled, request.documents, request.inputs)
            result.fixes = passing(design, group_fixes(design), partial(_passes, request))
        return Judged(result, None)
    refuse_large_buffers(scenario, compiled.machine, sinks_wanted=request.listen is not None)
    timed = time_design(Design(scenario, compiled, request.documents, request.inputs), request)
    result = _result(timed, request)
    if request.fixes and not result.ok:
        result.fixes = _fixes(timed, result, request)
        result.fixes = result.fixes or in_two_steps(timed.design, result.checks, partial(_fixes_of, request))
    return Judged(result, timed.recording)


def _fixes(timed: Timed, result: Result, request: Request) -> list[Fix]:
    design = timed.design
    kinds = chain(
        proposed(result.checks),
        copy_fixes(design, result),
        plio_fixes(design),
        contention_fixes(timed),
        fold_fixes(design, result),
        group_fixes(design),
    )
    return passing(design, kinds, partial(_passes, request))


def _fixes_of(request: Request, design: Design) -> list[Fix]:
    quiet = Request(strict=request.strict, nominal=request.nominal, memos=request.memos)
    try:
        timed = time_design(design, quiet)
        return _fixes(timed, _result(timed, quiet), quiet)
    except InputError:
        return []


def _blank_result(scenario: Scenario, compiled: Compiled) -> Result:
    plios = [sum(t.interface == "plio" for t in terminals.values()) for terminals in (scenario.sources, scenario.sinks)]
    return Result(
        "illegal",
        warnings=list(map(str, compiled.warnings)),
        resources=Resources(len(compiled.tiles), len(scenario.kernels), *plios),
        routes=route_entries(compiled.machine.routes) if compiled.machine else [],
        device=compiled.device.name,
        aie_clock_mhz=float(compiled.clock / 10**6),
        scenario=scenario,
        machine=compiled.machine,
    )


def _verdict_only(request: Request) -> Request:
    hurried = Request(fixes=False, hurry=True, verdict_only=True)
    return replace(hurried, strict=request.strict, nominal=request.nominal, memos=request.memos)


def result_if_passing(design: Design, request: Request) -> Result | None:
    """It spends nothing on explaining a failure."""
    timed = time_design(design, request := _verdict_only(request))
    result = None if timed.survey.failing else _result(timed, request)
    return result if result and result.ok else None


def _passes(request: Request, design: Design) -> bool:
    try:
        return result_if_passing(design, request) is not None
    except InputError:
        return False


def _checks_of(request: Request, design: Design) -> list[Check]:
    request = _verdict_only(request)
    return _result(time_design(design, request), request).checks


def _result(timed: Timed, request: Request) -> Result:
    design, recording = timed.design, timed.recording
    scenario, machine, compiled = design.scenario, design.machine, design.compiled
    result = _blank_result(scenario, compiled)
    checking = request.progress and partial(request.progress, "Checking the data")
    contents = check_contents(scenario, machine, recording, timed.expected, request.listen, request.full, checking)
    result.checks += with_order_fixes(design, contents) if request.fixes else contents.checks
    result.warnings += map(str, contents.warnings)
    if request.strict:
        result.checks += as_failures(result.warnings)
    halts = any(record.halt for record in recording.graphs.values())
    tally = Tally(timed, request.nominal, fails_as_stated=halts or verdict_of(result.checks) == "fail")
    running = _running_graphs(timed, contents, with_margins=not request.verdict_only)
    _report(timed, running, result, with_bottleneck=not request.verdict_only)
    tight = None if request.nominal else tightest(design)
    if deadlocks := explain_deadlocks(design, recording, tight):
        result.checks += deadlocks
        result.deadlock = list(dict.fromkeys(step.name for check in deadlocks if check.decided for step in check.waits))
    holds = not request.nominal and all(check.ok for check in result.checks)
    if tight and not halts and (deadlocks or holds):  # it looks only for deadlocks, so it clears no other failure
        tally.add(tight.witness if deadlocks else None)
    if holds:
        result.checks += latency_doubts(machine, recording, timed.expected)
        result.checks += grant_doubts(machine, compiled.conditions, recording)
    if holds and (shared := check_shared_cores(design, recording, timed.expected, partial(_checks_of, request))):
        result.checks.append(shared.check)
        tally.add(shared.witness)
    result.checks = worst_first([*result.checks, *map(Check.undecided, (*compiled.undecided, *contents.undecided))])
    rated = {name for name, graph in running.items() if graph.rated}
    result.unchecked = [*contents.unchecked, *unchecked_timing(scenario, machine, rated)]
    result.verdict, result.conditions = verdict_of(result.checks), tally.conditions()
    result.headline = headline(result, machine.device, contents.claim, [*tally.remarks(result), *_caveats(compiled)])
    return result


def _caveats(compiled: Compiled) -> Iterator[str]:
    yield from compiled.caveats
    if names := list(dict.fromkeys(w.at for w in compiled.warnings if w.kind in ("bds", "placement"))):
        yield f"AMD's compiler will probably refuse {listed(names, 2)}: see the warnings."


def _running_graphs(timed: Timed, contents: Contents, with_margins: bool) -> dict[str, Running]:
    """By name, those that no deadlock has stopped."""
    design, recording = timed.design, timed.recording
    conditions, upstream, running = design.compiled.conditions, Upstream(design.machine), {}
    for alike in alike_islands(design.machine, conditions):
        records = [(graph, recording.graphs[graph.name]) for graph in alike[0].graphs]
        if not all(record.runs_for_ever for _, record in records):
            continue
        paced = with_margins and any(keeps_pace(alike[0], graph, record) for graph, record in records)
        faster = flat_out(alike[0], conditions) if paced else None
        margins = rate_margins(alike[0], conditions, faster) if faster else [0.0] * len(records)
        for island in alike:
            for graph, margin in zip(island.graphs, margins, strict=True):
                running[graph.name] = Running(
                    design, island, graph, recording, timed.expected[graph.name], contents.shares, margin, upstream,
                    conditions, timed.survey.findings.get(graph.name, []), faster if island is alike[0] else None,
                )  # fmt: skip
    return running


def _report(timed: Timed, running: dict[str, Running], result: Result, with_bottleneck: bool) -> None:
    machine, recording = timed.design.machine, timed.recording
    for graph in machine.graphs:
        if graph.name in running:
            running[graph.name].report(result)
        else:
            halt = recording.graphs[graph.name].halt
            for end in graph.endpoints:
                result.ports[end.name] = stopped_port(end, graph, moved_words(end, machine, halt) if halt else 0)
    if len(running) == len(machine.graphs):
        proved = all(record.outcome == "proved" for record in recording.graphs.values())
        result.steady_state = "proved" if proved else "measured"
    if len(running) == len(machine.graphs) and with_bottleneck:
        limit = min((running[graph.name] for graph in machine.graphs), key=Running.urgency).bottleneck()
        result.bottleneck, result.bottleneck_reason = limit.name, limit.explained
    free_msps = [rate for graph in running.values() for rate in graph.free_msps()]
    result.instances = count_instances(timed.design.scenario, result.budgets, free_msps)
    result.tiles = tile_figures(machine, recording)
    result.effort = Effort(recording.cycles, recording.words)
