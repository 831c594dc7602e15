"""What a port, channel or kernel is waiting for when it waits, in words."""

from collections import defaultdict

from aiesim.checks.tracks import TrackState
from aiesim.engine.events import Wait
from aiesim.machine.core import Core, Routine
from aiesim.machine.dma import Channel
from aiesim.machine.interface import PlPort
from aiesim.machine.memory import LockOp
from aiesim.machine.program import Machine
from aiesim.phrases import listed
from aiesim.report.timeline.activity import stream_wait

_MOST = 3  # names in one phrase


class Causes:
    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._far_ends: dict[str, list[str]] = defaultdict(list)
        for route in machine.routes:
            self._far_ends[route.source].append(route.target)
            self._far_ends[route.target].append(route.source)

    def of_port(self, actor: PlPort | Channel) -> dict[TrackState, str]:
        state = stream_wait(actor)
        causes = {state: self._stream(actor.name, sends=state == "backpressure")}
        if isinstance(actor, Channel):
            causes["lock stall"] = _any_of(
                [self._lock(bd.acquire, actor.name) for bd in actor.bds if bd.acquire], "one of its locks"
            )
        return {state: cause for state, cause in causes.items() if cause}

    def of_kernel(self, core: Core, routine: Routine) -> dict[TrackState, str]:
        steps = [step for step in core.program.written() if step.routine in (routine.name, "")]
        causes: dict[TrackState, str] = {
            "lock stall": _any_of(
                [self._lock(acquire, core.name) for step in steps for acquire in step.acquires], "one of its buffers"
            ),
            "stream stall": _any_of(
                [self._stream(p.name, p.output) for p in routine.ports if p.kind != "buffer"], "one of its streams"
            ),
        }
        return {state: cause for state, cause in causes.items() if cause}

    def for_ever(self, wait: Wait) -> str:
        blockers = listed(wait.blockers, _MOST) or "nobody"
        if wait.acquire:
            return f"it waits for {self._lock(wait.acquire, wait.actor)}, from {blockers}"
        if wait.route:
            source, target = wait.route
            awaited = f"room in the stream to {target}" if wait.reason == "full" else f"words from {source}"
            return f"it waits for {awaited}"
        return f"it waits for {'a token from' if wait.reason == 'token' else 'room in the queue of'} {blockers}"

    def _stream(self, end: str, sends: bool) -> str:
        others = listed(self._far_ends[end], _MOST)
        return others and f"{'room in the stream to' if sends else 'words from'} {others}"

    def _lock(self, acquire: LockOp, taker: str) -> str:
        actor, label = self._machine.actor[taker], self._machine.lock[acquire.lock].label
        if isinstance(actor, Channel) and label:
            return f"a {'free' if actor.writes else 'full'} copy of {label}"
        for port in actor.ports if isinstance(actor, Core) else ():
            if port.name == acquire.port:
                return f"a {'free' if port.output else 'full'} buffer at {port.name}"
        return f"the lock {acquire.lock}"


def _any_of(phrases: list[str], many: str) -> str:
    distinct = list(dict.fromkeys(filter(None, phrases)))
    return " or ".join(distinct) if len(distinct) <= 2 else many
