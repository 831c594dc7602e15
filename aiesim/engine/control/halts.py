"""Where a graph stands when nothing in it can move any more, and who waits for whom."""

import numpy as np

from aiesim.engine.control.arbiter import ArbiterProcess
from aiesim.engine.control.core import CoreProcess
from aiesim.engine.control.dma import ChannelProcess
from aiesim.engine.control.host import HostProcess
from aiesim.engine.control.process import Context, Process
from aiesim.engine.counts import NEVER
from aiesim.engine.events import Halt, Wait, host_wait
from aiesim.engine.stepper.records import BLOCKED
from aiesim.machine.host import HOST, SetLock
from aiesim.machine.lock_users import LockUsers


def find_halt(processes: list[Process], context: Context, users: dict[str, LockUsers]) -> Halt:
    layout, names = context.layout, {process.name for process in processes}
    machine, state = layout.machine, layout.state
    links = [n for n, route in enumerate(layout.routes) if machine.owner[route.source] in names]
    rings = [state.ring[end["ring"] : end["ring"] + end["mask"] + 1] for end in state.ends[::2][links]]
    cycle = max((int(ring.max()) for ring in rings), default=0)
    moved = {layout.routes[n].source: int(state.ends["count"][2 * n]) for n in links}
    moved |= {layout.routes[n].target: int(state.ends["count"][2 * n + 1]) for n in links}
    releases = {(process.name, port): count for process in processes for port, count in process.releases().items()}
    blocked = _blocked_links(links, context)
    waits = {}
    for process in processes:
        if wait := _wait(process, context, users, releases, blocked):
            waits[process.name] = wait
        if process.log_start >= 0:  # what it moved of the iteration that it will never finish
            port = state.ports[process.port]
            process.keep_log(int(port["log"]) - process.log_start if port["state"] == BLOCKED else 0)
            process.record.logs.append(np.concatenate(process.log))
    own = [name for name, user in users.items() if not names.isdisjoint((*user.takers, *user.releasers))]
    iterations = {process.name: process.finished_iterations() for process in processes}
    return Halt(cycle, waits, iterations, moved, releases, {name: context.locks[name].value for name in own})


def _blocked_links(links: list[int], context: Context) -> dict[int, tuple[int, bool]]:
    """By the port that waits for it: a link, and whether that is full. A full one is named first."""
    ends, blocked = context.layout.state.ends, {}
    for full in (False, True):
        for number in reversed(links):
            producer, consumer = ends[2 * number], ends[2 * number + 1]
            own, peer = (producer, consumer) if full else (consumer, producer)
            if peer["count"] < peer["peer_needs"] != NEVER:
                blocked[int(own["port"])] = number, full
    return blocked


def _wait(
    process: Process,
    context: Context,
    users: dict[str, LockUsers],
    releases: dict[tuple[str, str], int],
    blocked: dict[int, tuple[int, bool]],
) -> Wait | None:
    layout, name = context.layout, process.name
    if process.ended or (isinstance(process, ChannelProcess) and not process.task):
        return None
    if isinstance(process, HostProcess):
        command = layout.machine.host[process.place]
        assert not isinstance(command, SetLock)
        return host_wait(command, process.place)
    if isinstance(process, ArbiterProcess) and not process.packet:
        sources = [process.actor.inputs[place].source for place in process.wanted(process.last)]
        return Wait(name, "empty", tuple(layout.machine.owner[source] for source in sources), route=(sources[0], name))
    routine, call = process.standing() if isinstance(process, CoreProcess) else ("", 0)
    place = process.place if isinstance(process, ChannelProcess) else 0
    if acquire := process.waiting:
        releasers = users[acquire.lock].releasers
        blockers = sorted(releasers, key=lambda actor: min(releases.get((actor, port), 0) for port in releasers[actor]))
        if users[acquire.lock].set_by_host:
            blockers.append(HOST)
        value = context.locks[acquire.lock].value
        return Wait(name, "lock", tuple(blockers), acquire, value, routine=routine, call=call, place=place)
    number, full = blocked[process.port]
    route, (sent, taken) = layout.routes[number], layout.state.ends["count"][2 * number :][:2].tolist()
    return Wait(
        name,
        "full" if full else "empty",
        (layout.machine.owner[route.target if full else route.source],),
        value=sent - taken,
        route=(route.source, route.target),
        capacity=layout.fifos[number].capacity,
        sent=sent,
        routine=routine,
        call=call,
        place=place,
    )
