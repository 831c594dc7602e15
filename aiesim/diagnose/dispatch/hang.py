"""Puts a hang into words, with the line of each wait and what usually lies behind its last one."""

from dataclasses import replace

from aiesim.checks.dispatch.runs import Hang
from aiesim.checks.result import Blocked, Check
from aiesim.diagnose.deadlock.waits import chain_of_waits, describe
from aiesim.engine.events import Wait
from aiesim.engine.values.bounded import NOWHERE
from aiesim.machine.dma import Channel
from aiesim.machine.host import Push, Sync
from aiesim.phrases import plural


def hang_check(hang: Hang, opening: str, kind: str = "deadlock", first: str = "", advice: str = "") -> Check:
    """The chain begins at `first`, or else at the host."""
    chain = chain_of_waits(hang.machine, hang.halt, first)
    steps = [
        _located(hang, wait, step) for wait, step in zip(chain, describe(hang.machine, hang.halt, chain), strict=True)
    ]
    lines = [opening, *(f"{number}. {step.sentence}" for number, step in enumerate(steps, 1))]
    lines.append(advice or _cause(hang, chain, steps[-1].waits_for))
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


def _cause(hang: Hang, chain: list[Wait], circle: str) -> str:
    machine, last = hang.machine, chain[-1]
    if circle:
        names = [wait.actor for wait in chain]
        first = names.index(circle) + 1
        steps = (
            f"Steps {first} to {len(chain)} wait for each other"
            if first < len(chain)
            else f"Step {first} waits for itself"
        )
        return f"{steps}. Look there for a missing release, a lock's initial value, or too little depth."
    if last.route and NOWHERE in last.route:
        return f"No flow joins {last.actor} to another channel. Add one."
    if not last.blockers:
        assert last.acquire
        return f"Nothing ever releases {last.acquire.lock}. Add the release, or correct its initial value."
    idle = machine.actor.get(last.blockers[0])
    if not isinstance(idle, Channel):
        return (
            f"{last.blockers[0]} has ended. Compare its loop counts and releases with what the host sends and expects."
        )
    if idle.tasks:
        return f"{idle.name} has run all its BDs. Compare its repeat count and lengths with what the other end moves."
    done = machine.host[: chain[0].place] if chain[0].reason in ("token", "queue") else machine.host
    pushes = [op for op in done if isinstance(op, Push) and op.channel == idle.name]
    if last.reason == "token":
        waits = sum(isinstance(op, Sync) and op.channel == idle.name for op in done) + 1
        tokens = plural(sum(push.task.token for push in pushes), "token")
        return f"This is wait {waits} on {idle.name}, whose tasks give {tokens}. Add a transfer, or issue_token."
    later = any(
        isinstance(op, Push) and op.channel == idle.name for op in machine.host[len(done) : hang.dispatch * hang.ops]
    )
    if later:
        return f"The host starts the next transfer of {idle.name} only after this wait. Start it before."
    return f"The host gives {idle.name} {plural(len(pushes), 'task')}, too little. Add a transfer, or enlarge one."
