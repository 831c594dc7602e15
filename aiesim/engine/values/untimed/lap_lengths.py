"""After how many BD runs, steps or packets an actor stands as it stood."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import cycle, islice

from aiesim.machine.core import Core, StepLoop
from aiesim.machine.dma import Channel
from aiesim.machine.packets import Arbiter, Packet
from aiesim.machine.program import Machine
from aiesim.machine.routes import Route

MOST_EVENTS = 1 << 14  # in one lap


def shortest_period(items: Sequence[object]) -> int:
    """The length of the shortest run of which the items are whole repeats."""
    return next(n for n in range(1, len(items) + 1) if len(items) % n == 0 and items[n:] == items[:-n])


def channel_lap(channel: Channel) -> int | None:
    """BD runs until the iteration counters, too, are back at 0."""
    if not (places := channel.loop()):
        return None
    wraps = ((channel.bds[place].addressing.iteration_wrap, runs) for place, runs in Counter(places).items())
    return len(places) * math.lcm(*(wrap // math.gcd(wrap, runs) for wrap, runs in wraps))


def endless_loop(core: Core) -> tuple[int, StepLoop]:
    """The loop in which its program ends, after the steps that come before it, such as those that fill a window."""
    loop, before = core.program, 0
    while loop.times and loop.body and isinstance(last := loop.body[-1], StepLoop):
        before += sum(1 for _ in islice(StepLoop(loop.body[:-1]).steps(), MOST_EVENTS + 1))
        loop = last
    return before, loop


def core_lap(core: Core) -> int | None:
    """Steps until every port, too, is back at its first buffer."""
    before, loop = endless_loop(core)
    if loop.times is not None or before > MOST_EVENTS:
        return None
    steps = list(islice(StepLoop(loop.body).steps(), MOST_EVENTS + 1))
    if not 0 < len(steps) <= MOST_EVENTS:
        return None
    # Kernels that share a core may be called in the same order many times over in one pass of the loop.
    length = shortest_period(steps)
    uses = Counter(move.port for step in steps[:length] for move in step.moves)
    rings = ((len(port.buffers), uses[port.name]) for port in core.ports if port.buffers)
    return length * math.lcm(*(copies // math.gcd(copies, used) for copies, used in rings))


def arbiter_lap(arbiter: Arbiter, machine: Machine) -> list[Packet] | None:
    """The packets that it forwards in an iteration, if those of every iteration are the same."""
    inputs = [_packets_on(route, machine) for route in arbiter.inputs] if not arbiter.chooses else []
    if not (inputs and all(inputs) and len(set(map(len, inputs))) == 1):
        return None
    return [packet for one_of_each in zip(*inputs, strict=True) for packet in one_of_each]


def _packets_on(route: Route, machine: Machine) -> list[Packet]:
    """In every iteration. Empty if they may differ, or are too many."""
    source = machine.end[route.source]
    if isinstance(source, Arbiter):
        branch = next(each for each in source.outputs if each.route == route)
        return list(filter(branch.passes, arbiter_lap(source, machine) or ()))
    if isinstance(source, Channel):
        bds = [source.bds[place] for place in source.loop() or ()]
        ring = [None if bd.packet_id is None else Packet(bd.packet_id, bd.words) for bd in bds]
        shift = source.runs % len(ring) if ring else 0
        alike = ring[shift:] + ring[:shift] == ring and source.runs <= MOST_EVENTS
        return list(filter(None, islice(cycle(ring), source.runs))) if alike else []
    rounds, rest = divmod(machine.words(route.source), sum(packet.words for packet in source.packets) or 1)
    return [] if rest or rounds * len(source.packets) > MOST_EVENTS else list(source.packets) * rounds
