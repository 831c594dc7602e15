"""What lies behind the last wait of a hang, and how much is lacking there."""

from collections.abc import Iterator, Sequence

from aiesim.checks.dispatch.findings import line_of
from aiesim.checks.dispatch.runs import Hang, channel_named
from aiesim.checks.dispatch.tasks import task_words
from aiesim.diagnose.dispatch.loop_advice import odd_loop, with_loop_counts
from aiesim.diagnose.dispatch.shortfall import Shortfall, find_shortfall, least_initial_value
from aiesim.engine.events import Wait
from aiesim.engine.values.untimed.bounded import NOWHERE
from aiesim.machine.core import Core
from aiesim.machine.dma import Channel
from aiesim.machine.host import HostOp, Push, Sync
from aiesim.phrases import plural


def hang_advice(hang: Hang, chain: list[Wait], circle: str) -> str:
    """The chain begins at the host. `circle` names the actor to which it comes back, if it does."""
    last = chain[-1]
    if circle:
        return _circle(hang, chain, circle)
    if last.route and NOWHERE in last.route:
        return f"No flow joins {last.actor} to another channel. Add one."
    if last.blockers and isinstance(idle := hang.machine.actor[last.blockers[0]], Channel) and not idle.tasks:
        return _host_channel(hang, chain, idle)
    lacking = find_shortfall(hang, last, hang.dispatch * hang.ops)
    if not last.blockers:
        assert last.acquire
        needs = f", of which the dispatch needs {lacking.more('count')}" if lacking else ""
        return (
            f"Nothing ever releases {last.acquire.lock}{needs}. {_missing_release(hang, last.actor, last.acquire.lock)}"
        )
    ended = hang.machine.actor[last.blockers[0]]
    assert isinstance(ended, Channel | Core)
    needs = f", and the dispatch needs {_more_of(ended, last, lacking)}" if lacking else ""
    if isinstance(ended, Core):
        advice = f"{ended.name} has ended{needs}. Compare its loop counts with what the host sends and expects."
    else:
        advice = f"{ended.name} has run all its BDs{needs}. Raise its repeat count or its lengths, or make them a ring."
    return advice + _or_ask_for_less(hang, chain)


def unfinished_advice(hang: Hang, wait: Wait) -> str:
    """For a channel of the host that is left waiting on its stream."""
    channel = channel_named(hang.machine, wait.actor)
    words, moved = _words(channel, _pushes(hang.machine.host, channel)), _moved(hang, wait)
    if channel.writes:
        advice = "The array sends less than the task asks for"
    else:
        advice = "The array takes less than the task sends"
    if moved is not None:
        advice += f": {moved:,} of {plural(words, 'word')}, which is {words - moved:,} too few"
    return with_loop_counts(f"{advice}.", hang.machine)


def _missing_release(hang: Hang, actor: str, lock: str) -> str:
    """The lock of an objectFIFO is not in the program's text."""
    waiting, fifo_end = hang.machine.actor[actor], hang.machine.lock[lock].label
    tile = waiting.tile if isinstance(waiting, Channel) else "compute"
    if not fifo_end or tile == "shim":
        return "Add the release, or correct its initial value."
    if tile == "memory":
        return f"A memory tile has no core to do that: name the objectFIFO of {actor} in an aie.objectfifo.link."
    return f"Add an aie.objectfifo.release to the core that uses {fifo_end}."


def _circle(hang: Hang, chain: list[Wait], circle: str) -> str:
    first = [wait.actor for wait in chain].index(circle) + 1
    if first < len(chain):
        steps = f"Steps {first} to {len(chain)} wait for each other."
    else:
        steps = f"Step {first} waits for itself."
    for name in _locks_of_free_buffers(hang, chain[first - 1 :]):
        if value := least_initial_value(hang, lock := hang.machine.lock[name]):
            return f"{steps} Lock {name} starts at {lock.initial} ({line_of(lock.where)}), and needs at least {value}."
    look = "Look there for a missing release, a lock's initial value, or too little depth."
    return " ".join(filter(None, [steps, look, odd_loop(hang.machine)]))


def _locks_of_free_buffers(hang: Hang, waits: list[Wait]) -> Iterator[str]:
    """The user's own. More of any other count would end the hang too, but with data that was never written."""
    channels = {channel.name: channel for channel in hang.machine.channels}
    for wait in waits:
        if wait.acquire and not hang.machine.lock[wait.acquire.lock].label:
            fills = wait.actor in channels and channels[wait.actor].writes
            if fills or any(name in channels and not channels[name].writes for name in wait.blockers):
                yield wait.acquire.lock


def _more_of(ended: Channel | Core, last: Wait, lacking: Shortfall) -> str:
    if not last.acquire:
        return f"it to move {lacking.more('word')}"
    lock = last.acquire.lock
    first, *others = (op for acquires, op in ended.lock_operations() if not acquires and op.lock == lock)
    if first.value > 0 and all(op.value == first.value for op in others):
        return f"{lacking.more('release', first.value)} of {first.port or lock} like that on {line_of(first.where)}"
    return f"{lacking.more('count')} of {lock}"


def _host_channel(hang: Hang, chain: list[Wait], idle: Channel) -> str:
    """`idle` has run all the tasks that the host has given it."""
    host, place, last = hang.machine.host[: hang.dispatch * hang.ops], chain[0].place, chain[-1]
    pushes = _pushes(host[:place], idle)
    if last.reason == "token":
        waits = sum(isinstance(op, Sync) and op.channel == idle.name for op in host[:place]) + 1
        tokens = plural(sum(push.task.token for push in pushes), "token")
        return f"This is wait {waits} on {idle.name}, whose tasks give {tokens}. Add a transfer, or issue_token."
    if _pushes(host[place:], idle):
        lacking = find_shortfall(hang, last, place + 1)
        needs = f" The wait needs {_more_of(idle, last, lacking)}." if lacking else ""
        return f"The host starts the next transfer of {idle.name} only after this wait. Start it before.{needs}"
    lacking = find_shortfall(hang, last, len(host))
    given = f"The host gives {idle.name} {plural(len(pushes), 'task')}"
    given += f" of {plural(_words(idle, pushes), 'word')}{' in all' if len(pushes) > 1 else ''}" if pushes else ""
    needs = f"and the dispatch needs {_more_of(idle, last, lacking)}" if lacking else "which is too little"
    fix = "Add a transfer, or enlarge one." if pushes else "Add a transfer."
    if lacking and lacking.enough and not last.acquire and len(pushes) == hang.dispatch == 1:
        fix = _enlarged(hang, idle, pushes[0], lacking.amount) or fix
    advice = f"{given}, {needs}. {fix}{_or_ask_for_less(hang, chain)}"
    return with_loop_counts(advice, hang.machine) if pushes else advice


def _enlarged(hang: Hang, channel: Channel, push: Push, more: int) -> str:
    """Empty unless the task is one run of one BD."""
    bd = channel.bds[push.task.start]
    if push.task.repeat > 1 or bd.next is not None:
        return ""
    buffer, length = hang.machine.buffer[bd.buffer], bd.addressing.length
    if bd.addressing.iteration_wrap > 1 and not more % length:
        return f"Give the task of {line_of(bd.where)} repeat_count = {more // length:d}."
    old, new, held = (buffer.dtype.samples_in(words) for words in (length, length + more, buffer.words))
    fix = f"On {line_of(bd.where)}, change the length from {old:,} to {new:,} elements"
    if len(bd.addressing.steps) > 1:
        fix += ", and its sizes to match"
    if bd.addressing.base + length + more > buffer.words:
        fix += f", and enlarge {buffer.name}, which has {held:,}"
    if not channel.writes and not more % length:
        runs = 1 + more // length
        fix += f"; or send the same data {runs:,} times, with an outermost size of {runs:,} and a stride of 0"
        fix += f" (in a task, repeat_count = {runs - 1})"
    return f"{fix}."


def _or_ask_for_less(hang: Hang, chain: list[Wait]) -> str:
    """The fault may as well be in the transfer that the host waits for."""
    if hang.dispatch > 1 or len(chain) < 2 or not chain[1].sent or chain[1].reason != "empty":
        return ""
    channel, came = channel_named(hang.machine, chain[1].actor), chain[1].sent
    words = _words(channel, _pushes(hang.machine.host[: chain[0].place], channel))
    return f" Or ask {channel.name} for the {plural(came, 'word')} that it gets, not {words:,}." if came < words else ""


def _moved(hang: Hang, wait: Wait) -> int | None:
    """The words that a channel has moved in all, if its stream tells."""
    if not wait.route or NOWHERE in wait.route:
        return None
    if wait.reason == "empty":
        return wait.sent
    routes = [route for route in hang.machine.routes if wait.actor == route.source or wait.route[1] == route.target]
    return wait.sent - wait.value if all(route.packet_id is None for route in routes) else None


def _pushes(operations: Sequence[HostOp], channel: Channel) -> list[Push]:
    return [op for op in operations if isinstance(op, Push) and op.channel == channel.name]


def _words(channel: Channel, pushes: list[Push]) -> int:
    return sum(task_words(channel, push.task) for push in pushes)
