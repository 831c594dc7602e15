"""Finds, by experiment, the least that a deadlocked graph's streams and buffers would have to hold."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

from aiesim.checks.buffers import BufferUse, buffer_uses
from aiesim.diagnose.deadlock.waits import chain_of_waits
from aiesim.diagnose.design import Design
from aiesim.diagnose.overlays import more_copies, together
from aiesim.diagnose.what_if import graph_alone, with_fifos
from aiesim.engine.events import Halt, Wait
from aiesim.engine.options import Bound, Options
from aiesim.engine.simulate import simulate
from aiesim.machine.conditions import Conditions
from aiesim.machine.core import Core
from aiesim.machine.dma import Channel
from aiesim.machine.program import Machine
from aiesim.scenario.limits import MAX_FIFO_WORDS

# A balanced graph that gets this far has come round to its start.
_FEW = Options(rates_only=True, bound=Bound(words=0, fewest=4, most=4, patience=1))


@dataclass(frozen=True)
class Shortage:
    """With all of this the graph runs, and with less of any part it does not. Empty if nothing is enough."""

    words: dict[str, int] = field(default_factory=dict)  # of FIFO to add, by the stream's target
    copies: dict[str, int] = field(default_factory=dict)  # in all, by the label of a buffer between two kernels

    def __bool__(self) -> bool:
        return bool(self.words or self.copies)

    def renamed(self, machine: Machine, alike: Machine) -> "Shortage":
        """For a graph that differs only in its names."""
        targets = {old.target: new.target for old, new in zip(machine.routes, alike.routes, strict=True)}
        labels = {old.label: new.label for old, new in zip(machine.buffers, alike.buffers, strict=True)}
        return Shortage(
            {targets[target]: words for target, words in self.words.items()},
            {labels[label]: copies for label, copies in self.copies.items()},
        )


def halt_of(alone: Machine, conditions: Conditions) -> Halt | None:
    return simulate(alone, conditions, _FEW).graphs[alone.graphs[0].name].halt


def find_shortage(design: Design, alone: Machine, halt: Halt) -> Shortage:
    """`alone` is the halted graph by itself."""
    search = _Search(design, alone)
    enough = search.enough(halt)
    return search.least(enough) if enough else enough


class _Search:
    def __init__(self, design: Design, alone: Machine) -> None:
        self.design, self.alone = design, alone
        self.buffers = buffer_uses(alone, alone.graphs[0])
        self.machines: dict[frozenset[tuple[str, int]], Machine | None] = {frozenset(): alone}

    def _machine(self, trial: Shortage) -> Machine | None:
        """None if the copies do not fit."""
        copies = frozenset((label, n) for label, n in trial.copies.items() if n > self.buffers[label].copies)
        if copies not in self.machines:
            fix = together(more_copies(self.design, self.buffers[label], count) for label, count in copies)
            amended, actor = self.design.amended(fix.overlay), self.alone.graphs[0].actors[0]
            self.machines[copies] = graph_alone(amended.machine, amended.machine.graph_of[actor]) if amended else None
        machine = self.machines[copies]
        return machine and with_fifos(machine, trial.words)

    def _runs(self, trial: Shortage) -> bool:
        machine = self._machine(trial)
        return machine is not None and not halt_of(machine, self.design.compiled.conditions)

    def enough(self, halt: Halt | None) -> Shortage:
        """Enlarges whatever is full on the chain of waits, until the graph runs."""
        found, machine = Shortage(), self.alone
        while halt:
            chain = chain_of_waits(machine, halt)
            larger = self._deeper(found, chain) or self._with_more_copies(found, chain)
            if not larger or not (enlarged := self._machine(larger)):
                return Shortage()
            found, machine = larger, enlarged
            halt = halt_of(machine, self.design.compiled.conditions)
        return found

    def _deeper(self, found: Shortage, chain: list[Wait]) -> Shortage | None:
        # Where one branch of a broadcast is full, the next often is too.
        full = {wait.route[0] for wait in chain if wait.route and wait.reason == "full"}
        words = {
            route.target: min(2 * self.alone.words(route.target), MAX_FIFO_WORDS - route.fifo_words)
            for route in self.alone.routes
            if route.source in full and not route.cascade and route.target not in found.words
        }
        return replace(found, words=found.words | words) if words else None

    def _with_more_copies(self, found: Shortage, chain: list[Wait]) -> Shortage | None:
        waiting = {(wait.actor, wait.acquire.port) for wait in chain if wait.acquire}
        for buffer in self.buffers.values():
            if waiting.intersection(buffer.writers) and self._between_kernels(buffer):
                now = found.copies.get(buffer.label, buffer.copies)
                trials = (replace(found, copies=found.copies | {buffer.label: n}) for n in (2 * now, now + 1))
                if larger := next(filter(self._machine, trials), None):
                    return larger
        return None

    def _between_kernels(self, buffer: BufferUse) -> bool:
        return all(isinstance(self.alone.actor[user.actor], Core) for user in buffer.users)

    def least(self, found: Shortage) -> Shortage:
        words, copies = dict(found.words), dict(found.copies)

        def runs(sizes: dict[str, int], name: str, size: int) -> bool:
            sizes[name] = size
            return self._runs(Shortage(words, copies))

        for label, most in found.copies.items():
            copies[label] = _least(partial(runs, copies, label), self.buffers[label].copies, most, most)
        guess = 0
        # The last to be shrunk keeps what is needed, so that is a shared buffer's stream where there is a choice.
        for target in sorted(words, key=self._into_shared_buffer):
            words[target] = _least(partial(runs, words, target), 0, words[target], guess)
            guess = words[target] or guess  # branches are often alike
        return Shortage(
            {target: count for target, count in words.items() if count},
            {label: count for label, count in copies.items() if count > self.buffers[label].copies},
        )

    def _into_shared_buffer(self, target: str) -> bool:
        end = self.alone.end[target]
        return isinstance(end, Channel) and end.tile != "compute"


def _least(runs: Callable[[int], bool], low: int, high: int, guess: int) -> int:
    """`high` is known to run."""
    if runs(low):
        return low
    if low < guess <= high and runs(guess) and not runs(guess - 1):
        return guess
    return bisect_left(range(high), True, low + 1, key=runs)
