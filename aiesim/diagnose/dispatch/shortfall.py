"""Finds by experiment how much a hang lacks: words, or counts of a lock."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from aiesim.checks.dispatch.examination import examine
from aiesim.checks.dispatch.runs import MAX_STEPS, Dispatches, Hang, least_words, most_words
from aiesim.diagnose.deadlock.waits import chain_of_waits
from aiesim.engine.events import Halt, Wait
from aiesim.engine.values.untimed.bounded import NOWHERE, BoundedExecution, OutOfSteps
from aiesim.machine.memory import Lock
from aiesim.phrases import plural
from aiesim.scenario.limits import MAX_LOCK_VALUE

_MOST_WAITS = 200_000  # that one experiment looks at


class Shortfall(NamedTuple):
    amount: int
    enough: bool  # else the host still hangs with it, or the experiment was cut short

    def more(self, noun: str, each: int = 1) -> str:
        """Such as `3 more releases`, where a release gives `each`."""
        return f"{'' if self.enough else 'at least '}{plural(-(-self.amount // each), f'more {noun}')}"


def find_shortfall(hang: Hang, unserved: Wait, operations: int) -> Shortfall | None:
    """What that wait must be given in all, for the host to get through so many operations.

    Whenever the host's chain of waits ends at an actor that nobody serves, that actor is given just what it lacks.
    """
    machine, found = replace(hang.machine, host=hang.machine.host[:operations]), None
    for holds in (least_words, most_words):
        given, enough = _serve(Dispatches(machine, 1, hang.how, holds).execution)
        if amount := given[_wanted(unserved)]:
            found = Shortfall(amount, enough)
        if enough:
            break
    return found


def _serve(execution: BoundedExecution) -> tuple[Counter[object], bool]:
    """What was given, and whether that was enough. A stream that has been emptied once is emptied to the end."""
    machine, given, waits = execution.machine, Counter[object](), 0
    with suppress(OutOfSteps):
        while waits < _MOST_WAITS:
            finished, halt = execution.run(len(machine.host), MAX_STEPS), execution.halt()
            full = [wait for wait in halt.waits.values() if wait.reason == "full" and wait.route in given]
            if finished and not full:
                return given, True
            wait = full[0] if finished else chain_of_waits(machine, halt)[-1]
            if not _can_be_served(wait, halt):
                break
            given[_wanted(wait)] += execution.relieve(wait)
            waits += len(halt.waits)
    return given, False


def _wanted(wait: Wait) -> object:
    return wait.acquire.lock if wait.acquire else wait.route


def _can_be_served(wait: Wait, halt: Halt) -> bool:
    if any(blocker in halt.waits for blocker in wait.blockers):
        return False
    return wait.acquire.value < 0 if wait.acquire else wait.route is not None and NOWHERE not in wait.route


def least_initial_value(hang: Hang, lock: Lock) -> int | None:
    """With which the dispatches neither hang nor race."""
    once = replace(hang.machine, host=hang.machine.host[: hang.ops])
    for value in range(lock.initial + 1, MAX_LOCK_VALUE + 1):
        machine = replace(once, locks=tuple(replace(k, initial=value) if k is lock else k for k in once.locks))
        try:
            if Dispatches(machine, 1, hang.how, least_words).run(1):
                continue
        except OutOfSteps:
            return None
        found = examine(machine, hang.how)
        return None if found.hang or found.succession.hang or found.findings.checks else value
    return None
