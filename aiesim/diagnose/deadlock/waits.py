"""Puts into words who waits for whom in a halted graph."""

from collections import Counter

from aiesim.checks.buffers import BufferUse, User, buffer_uses
from aiesim.checks.result import Blocked
from aiesim.engine.events import Halt, Wait
from aiesim.machine.core import Core
from aiesim.machine.dma import Channel
from aiesim.machine.host import HOST, SetLock
from aiesim.machine.program import Machine
from aiesim.phrases import plural
from aiesim.scenario.ports import node_of


def chain_of_waits(machine: Machine, halt: Halt, first: str = "") -> list[Wait]:
    """Follows the waits from `first`, until they come round in a circle or end at an actor that nobody could help.

    Without `first`, it begins at the host, or else at a core, and leaves out the way into a circle.
    """
    cores = (name for name in halt.waits if isinstance(machine.actor.get(name), Core))
    start = first or (HOST if HOST in halt.waits else next(cores, next(iter(halt.waits))))
    chain: dict[str, Wait] = {}
    actor = start
    while actor in halt.waits and actor not in chain:
        wait = chain[actor] = halt.waits[actor]
        actor = _blocker(wait, halt)
    circle = list(chain).index(actor) if actor in chain and not first and start != HOST else 0
    return list(chain.values())[circle:]


def _blocker(wait: Wait, halt: Halt) -> str:
    """Empty if all who could help have ended."""
    return next((name for name in wait.blockers if name in halt.waits), "")


def describe(machine: Machine, halt: Halt, chain: list[Wait]) -> tuple[Blocked, ...]:
    uses = buffer_uses(machine, machine.graph_of[chain[0].actor])
    steps = []
    for wait in chain:
        name = wait.routine or wait.actor
        if wait.acquire:
            because = _lock(machine, halt, wait, uses.get(machine.lock[wait.acquire.lock].label))
        else:
            because = _stream(machine, wait) if wait.route else _host(machine, wait)
        if not (blocker := _blocker(wait, halt)):
            because += f"; {wait.blockers[0]} has nothing more to do" if wait.blockers else "; nothing can change that"
        who = f"{name}, in call {wait.call}," if wait.routine and wait.call else name
        sentence = f"{who} is blocked because {because}."
        steps.append(Blocked(name, node_of(name), wait.actor, blocker, sentence, wait.route))
    return tuple(steps)


def is_cascade(machine: Machine, wait: Wait) -> bool:
    return any(route.cascade and (route.source, route.target) == wait.route for route in machine.routes)


def _stream(machine: Machine, wait: Wait) -> str:
    assert wait.route
    stream = f"the {'cascade' if is_cascade(machine, wait) else 'stream'} from {wait.route[0]} to {wait.route[1]}"
    if wait.reason == "full":
        return f"{stream} is full ({wait.value:,} of {wait.capacity:,} words)"
    return f"{stream} is empty, after {plural(wait.sent, 'word')}"


def _host(machine: Machine, wait: Wait) -> str:
    operation = machine.host[wait.place]
    assert not isinstance(operation, SetLock)
    if wait.reason == "token":
        return f"it waits for {operation.channel} to finish a task"
    return f"the task queue of {operation.channel} is full"


def _lock(machine: Machine, halt: Halt, wait: Wait, buffer: BufferUse | None) -> str:
    assert wait.acquire
    own = User(wait.actor, wait.acquire.port or wait.actor)
    others = [user for user in buffer.users if user != own] if buffer else []
    if not buffer or own not in buffer.users or not others:
        needs = f"at least {-wait.acquire.value}" if wait.acquire.value < 0 else f"exactly {wait.acquire.value}"
        return f"lock {wait.acquire.lock} holds {wait.value}, and it needs {needs}"

    def blocks(user: User) -> int:
        return _blocks_released(machine, halt, user)

    writes = own in buffer.writers
    opposite = [user for user in (buffer.readers if writes else buffer.writers) if user != own]
    other = min(opposite or others, key=lambda user: (user.actor not in wait.blockers, blocks(user)))
    if not opposite:
        return f"the host cannot {'empty' if writes else 'refill'} {buffer.label} until {other.port} is done"
    who = _named(machine, halt, other, buffer)
    if not writes:
        return f"{own.port} has no block to read: {who} has written {plural(blocks(other), 'block')}"
    name = f"the buffer of {own.port}" if buffer.tile == "compute" else buffer.label
    return f"{name} is full ({buffer.copies} of {plural(buffer.copies, 'block')}), and {who} has not released it"


def _named(machine: Machine, halt: Halt, user: User, buffer: BufferUse) -> str:
    core = machine.actor[user.actor]
    if not isinstance(core, Core):
        return "its DMA channel" if user.port == buffer.label else user.port
    name = next(routine.name for routine in core.routines for port in routine.ports if port.name == user.port)
    standing = halt.waits[core.name].routine if core.name in halt.waits else ""
    return f"{name}, which waits for its turn on the core," if standing not in ("", name) else name


def _blocks_released(machine: Machine, halt: Halt, user: User) -> int:
    channel = machine.actor[user.actor]
    if not isinstance(channel, Channel):
        return halt.releases.get(user, 0)
    # A channel may take and release several locks for each block, as for the parts of a join.
    releases = sum(bool(bd.release) for bd in channel.bds)
    blocks = max(Counter(bd.acquire.lock for bd in channel.bds if bd.acquire).values(), default=1)
    return halt.releases.get((user.actor, ""), 0) * blocks // max(releases, 1)
