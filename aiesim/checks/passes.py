"""Moves one graph's data past its checks: enough iterations to prove the order for ever, or all that are needed."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from aiesim.checks.order.check import OrderCheck
from aiesim.checks.order.history import history_words
from aiesim.checks.order.same_as import SameAs
from aiesim.checks.order.watcher import Watcher
from aiesim.engine.events import Recording
from aiesim.engine.values.flow import Dataflow
from aiesim.engine.values.parts import GraphParts, Place
from aiesim.engine.values.words import Observer, Words
from aiesim.errors import InputError

MAX_PROOF_WORDS = 1 << 28
_LONG_ITERATION = 1 << 22  # words


class _Gate:
    """Lets through whole iterations, as far as it is open, though some actors run ahead."""

    def __init__(self, observer: Observer, words: int) -> None:
        self.observer, self.words = observer, words
        self._passed, self._allowed, self._then_shut = 0, 0.0, False
        self._held: list[Words] = []

    def open(self, iterations: float, then_shut: bool = False) -> None:
        self._allowed = iterations * self.words if iterations < math.inf else iterations
        held, self._held, self._then_shut = self._held, [], then_shut
        for words in held:
            self(words)

    def __call__(self, words: Words) -> None:
        count = int(min(words.length, self._allowed - self._passed))
        self._passed += count
        if count:
            self.observer(words.part(0, count))
        if count < words.length and not self._then_shut:
            self._held.append(words.part(count))


class _Prepared(NamedTuple):
    flow: Dataflow
    once: list[_Gate]  # before the observers of the first iteration
    proving: list[_Gate]  # before the checks
    watching: list[_Gate]


@dataclass
class DataPass:
    """Checks can share a pass unless one numbers an output's samples afresh that another follows through it."""

    checks: list[OrderCheck] = field(default_factory=list)
    first: list[tuple[Place, Observer]] = field(default_factory=list)  # that need to see only the first iteration
    every: list[tuple[Place, Observer]] = field(default_factory=list)  # of all that were asked for
    watchers: list[Watcher] = field(default_factory=list)
    renumbered: set[Place] = field(default_factory=set)
    kept: set[Place] = field(default_factory=set)
    with_values: bool = False

    def takes(self, check: OrderCheck) -> bool:
        kept = {Place("port", port.name) for port in check.path.outputs}
        if kept & self.renumbered or check.path.renumbered & self.kept:
            return False
        self.checks.append(check)
        self.kept |= kept
        self.renumbered |= check.path.renumbered
        return True

    def prepare(self, parts: GraphParts, recording: Recording | None) -> _Prepared:
        """Moves nothing yet. Raises InputError if a buffer is too large for this pass."""
        observers: dict[Place, list[Observer]] = defaultdict(list)

        def gated(pairs: Iterable[tuple[Place, Observer]]) -> list[_Gate]:
            gates = []
            for place, observer in pairs:
                gates.append(_Gate(observer, parts.words_at(place)))
                observers[place].append(gates[-1])
            return gates

        once, proving = gated(self.first), gated(pair for check in self.checks for pair in check.observers().items())
        watching = gated((each.place, each.arrive) for each in self.watchers)
        for place, observer in self.every:
            observers[place].append(observer)
        flow = Dataflow(parts, observers, recording, self.with_values, self.renumbered)
        return _Prepared(flow, once, proving, watching)

    def run(
        self, parts: GraphParts, recording: Recording | None, asked: int, progress: Callable[[float], None]
    ) -> tuple[Dataflow, list[Place]]:
        """Also gives the places that got less than was due."""
        flow, once, proving, watching = self.prepare(parts, recording)
        for gate in once + proving + watching:
            gate.open(1 if parts.graph.iterations else math.inf)
        needs_all = self.with_values or bool(once or self.watchers)

        def move(iterations: int, total: int) -> bool:
            """Whether it has gone all the way, and not given up because every check has failed."""
            for done in flow.run(iterations):
                progress(done / total)
                if not needs_all and all(check.failure for check in self.checks):
                    return False
            return True

        if not move(1, max(2, asked)) or not parts.graph.iterations:
            flow.finish()
            return flow, []
        delayed = _delayed(parts) if once or self.watchers else 0
        proofs, endless = _proofs([check for check in self.checks if not check.failure], parts)
        periods = [each.period for each in self.watchers if not each.found]
        needed = max([max(periods, default=1) + delayed, *proofs])
        iterations = max(asked, needed)
        for gate in watching:
            gate.open(needed, then_shut=True)
        for gate in once:
            gate.open(1 + delayed, then_shut=True)
        for gate in proving:
            gate.open(iterations)
        whole = move(iterations, iterations)
        flow.finish()
        for check, period in endless.items():
            if not check.failure:
                cause = f"this check and the graph's iterations line up only after {period:,} iterations."
                raise InputError(
                    cause, "Use a run or block length that divides the port's samples.", check.expected.where
                )
        return flow, list(flow.missing(iterations)) if whole else []


def _delayed(parts: GraphParts) -> int:
    """The most iterations by which buffers that start full can hold samples back."""
    written = {bd.buffer for channel in parts.channels if channel.writes for bd in channel.bds}
    return sum(buffer.initial is not None and buffer.name in written for buffer in parts.buffers)


def _proofs(checks: list[OrderCheck], parts: GraphParts) -> tuple[list[int], dict[OrderCheck, int]]:
    """The iterations that each check needs; and those that would need too many, with their periods.

    Each iteration's origins are those of the one before, moved on by an iteration. So a check that holds through two of
    its own periods holds for ever. `same_as` also compares the totals, so one period does where two are costly.
    Asynchronous ports, histories and buffers that start full can lag by some more.
    """
    lagging = _delayed(parts) + sum(
        port.uses < routine.calls for routine in parts.routines for port in routine.inputs[:1]
    )
    lagging += sum(-(-history_words(port) // (port.words * port.uses)) for port in parts.ports.values())
    largest = max(
        [*(endpoint.words for endpoint in parts.graph.endpoints), *(each.expected.words for each in checks)], default=1
    )
    needed, endless = [], {}
    for check in checks:
        period = check.period()
        periods = 1 if isinstance(check, SameAs) and largest > _LONG_ITERATION else 2
        if period > 1 and (periods * period + lagging) * largest > MAX_PROOF_WORDS:
            endless[check], period = period, 1  # it may still fail soon
            periods = 3
        needed.append(periods * period + lagging)
    return needed, endless
