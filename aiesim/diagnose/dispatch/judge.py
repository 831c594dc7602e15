"""Gathers every finding on an mlir-aie program into one result."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from aiesim.checks.dispatch.examination import Examination, examine
from aiesim.checks.dispatch.runs import Dispatches, Dispatching, Hang, least_words
from aiesim.checks.dispatch.state import used_up
from aiesim.checks.dispatch.tasks import unfinished
from aiesim.checks.result import Check, Fix, Resources, Result
from aiesim.checks.routes import route_entries
from aiesim.checks.verdict import headline, verdict_of, worst_first
from aiesim.compile.usage import tile_uses
from aiesim.diagnose.dispatch.depths import Depths, deeper_fifos
from aiesim.diagnose.dispatch.hang import hang_check
from aiesim.diagnose.judge import Judged
from aiesim.diagnose.request import Request
from aiesim.engine.events import Recording
from aiesim.errors import Problem
from aiesim.frontends.mlir_aie.assembly import with_shared_parts
from aiesim.frontends.mlir_aie.fifos.pools import Sharing
from aiesim.frontends.mlir_aie.lowering import LoweredProgram, lower_program
from aiesim.frontends.mlir_aie.overlay import FifoFacts, ProgramOverlay
from aiesim.frontends.mlir_aie.source import ProgramText
from aiesim.machine.program import Machine
from aiesim.phrases import duration, listed, plural

_WORST_FIRST = ("illegal", "deadlock", "fail", "unknown", "pass")


def judge_programs(texts: list[ProgramText], overlay: ProgramOverlay, request: Request) -> Judged:
    """Each runtime sequence is judged on a freshly loaded array, and the worst gives the result."""
    judged = [_Trial(text, overlay, request).judge() for text in texts]
    worst = min(range(len(texts)), key=lambda place: _WORST_FIRST.index(judged[place].result.verdict))
    if texts[1:]:
        verdicts = listed([f"{text.label} {each.result.verdict}" for text, each in zip(texts, judged, strict=True)])
        judged[worst].result.headline += f" This is {texts[worst].label}. Each on a freshly loaded array: {verdicts}."
    return judged[worst]


@dataclass
class _Trial:
    text: ProgramText
    overlay: ProgramOverlay
    request: Request

    @cached_property
    def lowered(self) -> LoweredProgram:
        return lower_program(self.text, self.overlay)

    @cached_property
    def how(self) -> Dispatching:
        host = self.overlay.host
        return Dispatching(1 if self.lowered.reloads else host.dispatches, host.waits_for_queue, host.partly_written)

    def judge(self) -> Judged:
        lowered, compiled = self.lowered, self.lowered.compiled
        device, machine = compiled.device, compiled.machine
        result = Result(
            "illegal", scenario=self.overlay, device=device.name, aie_clock_mhz=float(compiled.clock / 10**6)
        )
        result.checks = [*map(Check.failed, compiled.problems), *map(Check.undecided, compiled.undecided)]
        result.machine, result.unchecked = machine, ["order", "time"]
        result.routes = route_entries(lowered.routes)
        self.remarks, self.claims, recording = list(compiled.caveats), list[str](), None
        if machine:
            result.resources = Resources(len(tile_uses(machine)), len(machine.cores), 0, 0)
        if machine and not compiled.undecided:
            recording = self._run(machine, result)
        if self.request.strict:
            result.checks += [Check("warning", "", False, warning) for warning in result.warnings]
        result.checks = worst_first(result.checks)
        result.verdict = "illegal" if compiled.problems else verdict_of(result.checks)
        result.deadlock = [
            step.name for check in result.checks if check.kind == "deadlock" and check.decided for step in check.waits
        ]
        if lowered.placed and result.verdict != "illegal":
            self.remarks.append("aiesim placed the logical tiles.")
        result.headline = headline(result, device, "; ".join(self.claims), self.remarks)
        return Judged(result, recording)

    def _run(self, machine: Machine, result: Result) -> Recording | None:
        if self.lowered.only_flows or not machine.graphs:
            flows = len(self.lowered.routes)
            self.claims.append(f"{plural(flows, 'stream')} can be routed" if flows else "its buffers and locks fit")
            self.remarks.append("The program runs nothing.")
            result.unchecked = []
            return None
        found = examine(machine, self.how)
        result.checks += [*self._hangs(found, result), *found.findings.checks, *self._outlasting(found)]
        result.warnings += map(str, found.warnings)
        self.remarks += [f"Only part of {problem.at} is written." for problem in found.warnings]
        if not machine.host:
            result.checks += self._without_host(machine, found)
            return None
        if all(check.ok for check in result.checks):
            result.checks += [*self._next_dispatch(found), *self._other_placement("least")]
        if all(check.ok for check in result.checks):
            result.checks += [Check(kind, "", True, message) for kind, message in _HELD.items()]
        if len({route.source for route in machine.routes if route.packet_id is not None}) > 1:
            result.unchecked.append("packet flows that the compiler routes through one arbiter")
        if found.merged:
            result.warnings.append(f"the order in which packets reach {listed(found.merged)} depends on timing.")
        if self.overlay.functions or self.overlay.expect or self.request.trace:
            return self._timed(result)
        return None

    def _hangs(self, found: Examination, result: Result) -> Iterator[Check]:
        if found.hang and found.hang.dispatch == 1:
            when = f"if {found.laggard} is slow" if found.laggard else "whatever the kernels' times"
            check = hang_check(found.hang, f"deadlock: the dispatch hangs, {when}.")
            if self.lowered.open_fifos and self._finishes(self.overlay, "most"):
                yield replace(check, decided=False, message=f"{self._placement_doubt()}\n{check.message}")
            else:
                yield self._with_depths(check, found.hang, result)
        elif found.hang:
            yield self._later_hang(found, found.hang)
        elif found.tight:
            opening = (
                "the dispatch finishes only if its streams hold enough words, which is not certain. If they hold none:"
            )
            check = hang_check(
                found.tight, opening, advice="Give the data a buffer to wait in, or reorder the transfers."
            )
            yield self._with_depths(replace(check, decided=False), found.tight, result)

    def _with_depths(self, check: Check, hang: Hang, result: Result) -> Check:
        if not self.request.fixes:
            return check

        def amended(depths: Depths) -> ProgramOverlay:
            changed = {name: FifoFacts(depth=tuple(each)) for name, each in depths.items()}
            return self.overlay.model_copy(update={"objectfifos": self.overlay.objectfifos | changed})

        for fix in deeper_fifos(hang, self.lowered.pools, lambda depths: self._finishes(amended(depths), "placed")):
            check = replace(check, message=f"{check.message}\n{fix.why}.")
            facts = {name: FifoFacts(**each) for name, each in fix.overlay["objectfifos"].items()}
            overlay = self.overlay.model_copy(update={"objectfifos": self.overlay.objectfifos | facts})
            if _Trial(self.text, overlay, Request(strict=self.request.strict, fixes=False)).judge().result.ok:
                result.fixes.append(Fix(f"{fix.why}.", fix.overlay))
                break
        return check

    def _finishes(self, overlay: ProgramOverlay, sharing: Sharing) -> bool | None:
        """Whether one dispatch does, with the least that streams can hold. None if the program does not fit."""
        machine = lower_program(self.text, overlay, sharing).compiled.machine
        return machine and not Dispatches(machine, 1, self.how, least_words).run(1)

    def _placement_doubt(self) -> str:
        return (
            f"whether it hangs depends on the placer: {listed(self.lowered.open_fifos, 3)} holds more or fewer "
            "objects in shared memory than by DMA. Place those cores, or give such an objectFIFO via_DMA."
        )

    def _other_placement(self, sharing: Sharing) -> Iterator[Check]:
        if self.lowered.open_fifos and not self._finishes(self.overlay, sharing):
            yield Check("deadlock", self.lowered.open_fifos[0], False, self._placement_doubt(), decided=False)

    def _outlasting(self, found: Examination) -> Iterator[Check]:
        for task in {task.channel.name: task for task in reversed(found.outlasting)}.values():
            problem = unfinished(task)
            if task.ended is None and found.rest and task.channel.name in found.rest.halt.waits:
                opening = str(replace(problem, fix=""))
                yield hang_check(found.rest, opening, "unfinished", task.channel.name, problem.fix)
            else:
                yield Check.failed(problem)

    def _next_dispatch(self, found: Examination) -> Iterator[Check]:
        succession = found.succession
        claim = "finishes for any kernel times, with no race and nothing in flight"
        hang = succession.hang
        if hang and (self.how.dispatches or not used_up(hang)):
            yield self._later_hang(found, hang)
            return
        self.claims.append(f"{'the' if hang or succession.done == 1 else 'each'} dispatch {claim}")
        if hang:
            served = "one dispatch" if succession.done == 1 else f"{succession.done} dispatches"
            self.remarks.append(f"It serves only {served} for each load: by then {used_up(hang)}.")
        elif succession.lasts:
            self.remarks.append(f"{succession.lasts[1]} ends after about {succession.lasts[0]:,} dispatches.")

    def _later_hang(self, found: Examination, hang: Hang) -> Check:
        drift = f" After the first, {listed(found.succession.drift, 3)}." if found.succession.drift else ""
        opening = f"a dispatch does not leave the array as it found it, and dispatch {hang.dispatch} hangs.{drift}"
        return hang_check(hang, opening, "unfinished")

    def _without_host(self, machine: Machine, found: Examination) -> Iterator[Check]:
        waits = found.rest.halt.waits if found.rest else {}
        if machine.cores and not any(core.name in waits for core in machine.cores):
            self.claims.append("every core comes to its end, with no race")
        elif found.rest:
            cause = "the program fits and can be routed, but it has no runtime sequence, and so no dispatch to judge."
            yield Check.undecided(
                Problem("unknown", cause, "Add an aie.runtime_sequence.", where=self.text.device.where)
            )

    def _timed(self, result: Result) -> Recording:
        from aiesim.diagnose.dispatch.timing import time_dispatch

        assert result.machine
        shared = with_shared_parts(result.machine, self.overlay.external_memory)
        result.machine, caveats = shared.machine, shared.caveats
        recording, contents = time_dispatch(self.overlay, self.lowered, result.machine, self.request, result)
        result.checks += [*contents.checks, *map(Check.undecided, contents.undecided)]
        result.warnings += map(str, contents.warnings)
        if self.overlay.expect:
            result.unchecked[:1] = contents.unchecked
            self.claims += filter(None, [contents.claim])
        if result.dispatch:
            result.unchecked.remove("time")
            least = "at least " if self.lowered.untimed else ""
            self.remarks += [
                f"It takes {least}{duration(result.dispatch.ns / 1e9)}; no such time was compared with an NPU's.",
                *caveats,
            ]
            result.unchecked += [f"kernel time (no cycles for {listed(self.lowered.untimed, 3)})"] if least else []
        return recording


_HELD = {
    "deadlock": "the dispatch finishes, even if its streams hold nothing",
    "race": "a lock, stream or token orders every two accesses to a cell",
    "queue": "no task queue can overflow",
    "descriptor": "no BD is rewritten while a task may use it",
    "unfinished": "no transfer is in flight when the host returns",
}
