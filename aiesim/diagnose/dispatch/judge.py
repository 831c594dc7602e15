"""Gathers every finding on an mlir-aie program into one result."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from aiesim.checks.dispatch.examination import examine
from aiesim.checks.dispatch.runs import Dispatches, Dispatching, Hang, least_words
from aiesim.checks.result import Check, Fix, Resources, Result
from aiesim.checks.routes import route_entries
from aiesim.checks.verdict import as_failures, headline, verdict_of, worst_first
from aiesim.compile.clocks import MEGA
from aiesim.compile.usage import tile_uses
from aiesim.diagnose.dispatch.depths import deeper_fifos
from aiesim.diagnose.dispatch.findings import HELD, Wording, first_hang, in_flight, later_dispatches, without_host
from aiesim.diagnose.dispatch.hang import without_chain
from aiesim.diagnose.dispatch.time_limits import time_checks
from aiesim.diagnose.judge import Judged
from aiesim.diagnose.request import Request
from aiesim.engine.events import Recording
from aiesim.engine.values.untimed.bounded import OutOfSteps
from aiesim.errors import Problem
from aiesim.frontends.mlir_aie.assembly import with_shared_parts
from aiesim.frontends.mlir_aie.fifos.pools import MemorySharing
from aiesim.frontends.mlir_aie.lowering import lower_program
from aiesim.frontends.mlir_aie.overlay import ProgramOverlay
from aiesim.frontends.mlir_aie.source import ProgramText
from aiesim.machine.program import Machine
from aiesim.phrases import duration, listed, plural

_UNTIMED = ("order", "time")  # what only a timed run checks
_MOST_LINKS = 2  # that a hang names
_WORST_FIRST = ("illegal", "deadlock", "fail", "unknown", "pass")


def judge_programs(texts: list[ProgramText], overlay: ProgramOverlay, request: Request) -> Judged:
    """Each runtime sequence is judged on a freshly loaded array, and the worst gives the result."""
    judged = [_DispatchTrial(text, overlay, request).judge() for text in texts]
    worst = min(range(len(texts)), key=lambda place: _WORST_FIRST.index(judged[place].result.verdict))
    if texts[1:]:
        verdicts = listed([f"{text.label} {each.result.verdict}" for text, each in zip(texts, judged, strict=True)])
        judged[worst].result.headline += f" This is {texts[worst].label}. Each on a freshly loaded array: {verdicts}."
    return judged[worst]


class _DispatchTrial:
    def __init__(self, text: ProgramText, overlay: ProgramOverlay, request: Request) -> None:
        self.text, self.overlay, self.request = text, overlay, request
        self.lowered = lowered = lower_program(text, overlay)
        host, compiled = overlay.host, lowered.compiled
        self.how = Dispatching(1 if lowered.reloads else host.dispatches, host.waits_for_queue, host.partly_written)
        self.wording = Wording(remarks=list(compiled.caveats))
        self.result = Result(
            "illegal",
            checks=[*map(Check.failed, compiled.problems), *map(Check.undecided, compiled.undecided)],
            warnings=list(map(str, compiled.warnings)),
            unchecked=list(_UNTIMED),
            routes=route_entries(lowered.routes),
            device=compiled.device.name,
            aie_clock_mhz=float(compiled.clock / MEGA),
            scenario=overlay,
            machine=compiled.machine,
        )

    def judge(self) -> Judged:
        result, compiled, recording = self.result, self.lowered.compiled, None
        if machine := compiled.machine:
            result.resources = Resources(len(tile_uses(machine)), len(machine.cores), 0, 0)
            recording = None if compiled.undecided else self._run(machine)
        if result.dispatch or self._holds:
            result.checks += time_checks(self.overlay, result, self.lowered.untimed)
        if self.request.strict:
            result.checks += as_failures(result.warnings)
        result.checks = worst_first(result.checks)
        result.verdict = "illegal" if compiled.problems else verdict_of(result.checks)
        if result.verdict == "deadlock":
            result.deadlock = [step.name for step in result.checks[0].waits]
        if self.lowered.placed and result.verdict != "illegal":
            self.wording.remarks.append("aiesim placed the logical tiles.")
        # A chain of waits stays out of the verdict line.
        brief = [without_chain(check) for check in result.checks]
        claims = "; ".join(self.wording.claims)
        result.headline = headline(replace(result, checks=brief), compiled.device, claims, self.wording.remarks)
        return Judged(result, recording)

    @property
    def _holds(self) -> bool:
        return all(check.ok for check in self.result.checks)

    def _run(self, machine: Machine) -> Recording | None:
        result, wording = self.result, self.wording
        if self.lowered.only_flows or not machine.graphs:
            flows = len(self.lowered.routes)
            wording.claims.append(f"{plural(flows, 'stream')} can be routed" if flows else "its buffers and locks fit")
            wording.remarks.append("The program runs nothing.")
            result.unchecked = []
            return None
        found = examine(machine, self.how)
        hung = first_hang(found)
        result.checks += [*([self._explained(*hung)] if hung else []), *found.findings.checks, *in_flight(found)]
        result.checks += map(Check.failed, self.lowered.swapped_calls)
        result.unchecked += self._left_open(machine)
        result.warnings += map(str, found.warnings)
        wording.remarks += [f"Only part of {problem.at} is written." for problem in found.warnings]
        if not machine.host:
            result.checks += without_host(machine, found, self.text.device.where, wording)
            return None
        if self._holds:
            result.checks += later_dispatches(found, self.how.dispatches is not None, wording)
        if self._holds and self.lowered.open_fifos and not self._finishes(self.overlay, "least"):
            result.checks.append(Check("deadlock", self.lowered.open_fifos[0], False, self._open(), decided=False))
        if self._holds:
            result.checks += [Check(kind, "", True, message) for kind, message in HELD.items()]
        if found.merged:
            result.warnings.append(f"the order in which packets reach {listed(found.merged)} depends on timing.")
        wanted = self.overlay.functions or self.overlay.expect or self.overlay.limits_time or self.request.trace
        can_be_timed = (found.rest or found.hang) and not self.lowered.swapped_calls
        return self._timed(machine) if wanted and can_be_timed else None

    def _left_open(self, machine: Machine) -> Iterator[str]:
        """What the file does not say, beside order and time."""
        if functions := self.lowered.writes_in_doubt:
            key = f"functions.{functions[0]}.writes"
            yield f"the order of the arguments of {listed(functions, 3)} (output first; state {key})"
        if len({route.source for route in machine.routes if route.packet_id is not None}) > 1:
            yield "packet flows that the compiler routes through one arbiter"

    def _explained(self, check: Check, hang: Hang) -> Check:
        """With what placement has to do with it, or else the links to suspect and the depth that clears it."""
        if self.lowered.open_fifos and self._finishes(self.overlay, "most"):
            return replace(check, decided=False, message=f"{self._open()}\n{check.message}")
        check = replace(check, message="\n".join([check.message, *self.lowered.uneven_links[:_MOST_LINKS]]))
        if not self.request.fixes:
            return check
        for fix in deeper_fifos(hang, self.lowered.pools, lambda depths: self._finishes(self._deeper(depths))):
            check = replace(check, message=f"{check.message}\n{fix.why}")
            if self._tried(fix).ok:
                self.result.fixes.append(fix)
                break
        return check

    def _deeper(self, depths: Mapping[str, object]) -> ProgramOverlay:
        return self.overlay.with_fifos({name: {"depth": depth} for name, depth in depths.items()})

    def _tried(self, fix: Fix) -> Result:
        request = Request(strict=self.request.strict, fixes=False)
        return _DispatchTrial(self.text, self.overlay.with_fifos(fix.overlay["objectfifos"]), request).judge().result

    def _finishes(self, overlay: ProgramOverlay, sharing: MemorySharing = "placed") -> bool | None:
        """Whether one dispatch does, with the least that streams can hold. None if that cannot be tried."""
        machine = lower_program(self.text, overlay, sharing).compiled.machine
        try:
            return not Dispatches(machine, 1, self.how, least_words).run(1) if machine else None
        except OutOfSteps:
            return None

    def _open(self) -> str:
        return (
            f"whether it hangs depends on the placer: {listed(self.lowered.open_fifos, 3)} holds more or fewer "
            "objects in shared memory than by DMA. Place those cores, or give such an objectFIFO via_DMA."
        )

    def _timed(self, machine: Machine) -> Recording | None:
        # These load the simulator.
        from aiesim.diagnose.dispatch.expected import with_stars_expanded
        from aiesim.diagnose.dispatch.misorder import explain_misorder
        from aiesim.diagnose.dispatch.timing import time_dispatch

        result, wording, shared = self.result, self.wording, with_shared_parts(machine, self.overlay.external_memory)
        if shared is None:
            return None
        result.machine = shared.machine
        result.scenario = self.overlay = with_stars_expanded(self.overlay, shared.machine)
        recording, contents = time_dispatch(self.overlay, self.lowered, shared.machine, self.request, result)
        if not result.dispatch:
            cause = "the dispatch does not finish in the timed run, where packet flows share their arbiters."
            if self._holds:
                result.checks.append(Check.undecided(Problem("deadlock", cause, "Look at it with --html.")))
            return recording
        result.checks += [*contents.checks, *map(Check.undecided, contents.undecided)]
        for orders in contents.misordered:
            tried = self._tried if self.request.fixes else None
            explain_misorder(result, orders, self.lowered.pattern_sites, recording, tried)
        result.warnings += map(str, contents.warnings)
        others = [each for each in result.unchecked if each not in _UNTIMED]
        result.unchecked = [*(contents.unchecked if self.overlay.expect else ["order"]), *others]
        wording.claims += filter(None, [contents.claim])
        if untimed := self.lowered.untimed:
            result.unchecked.append(f"kernel time (no cycles for {listed(untimed, 3)})")
        taken = f"{'at least ' if untimed else ''}{duration(result.dispatch.ns / 1e9)}"
        wording.remarks += [f"It takes {taken}; no such time was compared with an NPU's.", *shared.caveats]
        return recording
