"""Puts a hang into words, with the line of each wait."""

from dataclasses import replace

from aiesim.checks.dispatch.runs import Hang
from aiesim.checks.result import Blocked, Check
from aiesim.diagnose.deadlock.waits import chain_of_waits, describe
from aiesim.diagnose.dispatch.advice import hang_advice
from aiesim.engine.events import Wait
from aiesim.machine.dma import Channel


def hang_check(hang: Hang, opening: str, kind: str = "deadlock", first: str = "", advice: str = "") -> Check:
    """The chain begins at the host, unless there is `advice` for one that begins at `first`."""
    chain = chain_of_waits(hang.machine, hang.halt, first)
    steps = [
        _located(hang, wait, step) for wait, step in zip(chain, describe(hang.machine, hang.halt, chain), strict=True)
    ]
    lines = [opening, *(f"{number}. {step.sentence}" for number, step in enumerate(steps, 1))]
    lines.append(advice or hang_advice(hang, chain, steps[-1].waits_for))
    nodes = tuple(dict.fromkeys(step.node for step in steps))
    return Check(kind, first or steps[0].name, False, "\n".join(lines), nodes=nodes, waits=tuple(steps))


def without_chain(check: Check) -> Check:
    steps = {f"{number}. {step.sentence}" for number, step in enumerate(check.waits, 1)}
    return replace(check, message="\n".join(line for line in check.message.splitlines() if line not in steps))


def _located(hang: Hang, wait: Wait, step: Blocked) -> Blocked:
    actor, note = hang.machine.actor.get(wait.actor), ""
    if wait.acquire:
        where = wait.acquire.where
        if wait.acquire.lock not in step.sentence:
            note = f"; {wait.acquire.lock} holds {wait.value}, needs {abs(wait.acquire.value)}"
    else:
        where = actor.bds[wait.place].where if isinstance(actor, Channel) else hang.machine.host[wait.place].where
    return replace(step, sentence=f"{step.sentence.removesuffix('.')} ({where}{note}).")
