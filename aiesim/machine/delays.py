"""What streams and steps cost under given conditions. docs/timing.md states these rules."""

import math
from fractions import Fraction
from typing import NamedTuple

from aiesim.device.model import Device, Timing
from aiesim.machine.conditions import Conditions
from aiesim.machine.core import Core, CorePort, Step
from aiesim.machine.dma import Channel
from aiesim.machine.interface import Pace, PlPort
from aiesim.machine.packets import Arbiter
from aiesim.machine.program import Machine, StreamEnd
from aiesim.machine.routes import Route


class Fifo(NamedTuple):
    """All the FIFOs on a route, as one."""

    latency: int
    capacity: int


def route_fifo(route: Route, machine: Machine, timing: Timing) -> Fifo:
    device, ends = machine.device, (machine.end[route.source], machine.end[route.target])
    if route.cascade:
        parts = [Fifo(timing.cascade_cycles, timing.cascade_beats * device.cascade_words)]
    else:
        parts = [Fifo(route.hops * timing.switch_cycles, route.hops * timing.switch_words)]
        if not isinstance(ends[1], Arbiter):
            parts.append(Fifo(timing.local_switch_cycles, timing.local_switch_words))
        parts.append(Fifo(_added_fifo_cycles(route.fifo_words, device, timing), 0))
        parts += [_end_fifo(end, machine, timing) for end in (ends[1:] if route.forked else ends)]
    latency, capacity = map(sum, zip(*parts, strict=True))
    # Whatever the constants, a word takes a cycle, and both ends can make their largest move.
    return Fifo(max(latency, 1), max(capacity, sum(_largest_move(end, device) for end in ends)) + route.fifo_words)


def _added_fifo_cycles(words: int, device: Device, timing: Timing) -> int:
    """Each switch FIFO is one more crossing. A deep FIFO is one crossing, and then a way through a tile's memory."""
    if words < device.switches.dma_fifo_words:
        return math.ceil(words / device.switches.fifo_words) * timing.local_switch_cycles
    return timing.local_switch_cycles + channel_wake_cycles(timing) + timing.read_cycles


def _end_fifo(end: StreamEnd, machine: Machine, timing: Timing) -> Fifo:
    if isinstance(end, CorePort | Arbiter):
        return Fifo(0, 0)
    if end.pace is None:
        assert isinstance(end, Channel)
        reading = 0 if end.writes else timing.read_cycles
        return Fifo(reading + timing.neighbour_cycles * reaches_neighbour(end, machine), timing.dma_fifo_words)
    if isinstance(end, PlPort) and not end.gmio:
        return Fifo(timing.crossing_cycles, timing.crossing_beats * end.pace.beat_words)
    usual = timing.external_cycles if end.sends else timing.external_write_cycles
    cycles = usual if end.pace.latency is None else end.pace.latency
    # Enough requests are outstanding to keep up the stated bandwidth.
    return Fifo(cycles, timing.dma_fifo_words + math.ceil(cycles / end.pace.period))


def _largest_move(end: StreamEnd, device: Device) -> int:
    if isinstance(end, CorePort):
        return beat_words(end, device)
    if isinstance(end, Arbiter):
        return device.stream_words
    return end.pace.beat_words if end.pace else device.bank_words


def beat_words(port: CorePort, device: Device) -> int:
    """A core moves one word of a stream, or one beat of a cascade, in a cycle."""
    return device.cascade_words if port.kind == "cascade" else 1


def columns_reached(channel: Channel, machine: Machine) -> set[int]:
    """The columns of the memory tiles that a channel's buffers lie in."""
    if channel.tile != "memory":
        return set()
    size, columns = machine.device.memory.memory_words, set[int]()
    for buffer in map(machine.buffer.__getitem__, set(channel.buffers)):
        assert buffer.site
        first, last = buffer.address // size, (buffer.address + buffer.words - 1) // size
        columns.update(range(buffer.site.column + first, buffer.site.column + last + 1))
    return columns


def reaches_neighbour(channel: Channel, machine: Machine) -> bool:
    return any(channel.site and column != channel.site.column for column in columns_reached(channel, machine))


def channel_wake_cycles(timing: Timing) -> int:
    """From the release or the push that a channel waits for, until it starts."""
    return timing.start_cycles + 2 * timing.lock_cycles


def transfer_cycles(words: int, pace: Pace | None, device: Device) -> Fraction:
    """The least time that a stream, and a port's own clock and rests, take for so many words."""
    on_the_stream = Fraction(words, device.stream_words)
    return max(on_the_stream, pace.cycles(words)) if pace else on_the_stream


def unhindered_cycles(words: int, pace: Pace | None, device: Device) -> int:
    """The same for a port that keeps its sample rate, however slow that is."""
    due = pace.due_cycles(words) if pace else None
    return math.ceil(max(transfer_cycles(words, pace, device), due or 0))


class StepCost(NamedTuple):
    overhead: int  # entering the call, and taking the locks
    body: int  # if no stream holds it up
    beats: int  # on its busiest stream or cascade

    @property
    def cycles(self) -> int:
        return max(1, self.overhead + self.body)


def step_costs(core: Core, device: Device, conditions: Conditions) -> dict[Step, StepCost]:
    timing = conditions.timing
    widths = {port.name: beat_words(port, device) for port in core.ports if port.kind != "buffer"}
    entering = timing.call_cycles + (timing.shared_call_cycles if len(core.routines) > 1 else 0)
    costs = {}
    for step in core.program.written():
        if step not in costs:
            overhead = entering * step.enters + timing.port_cycles * len(step.acquires)
            beats = max((-(-move.words // widths[move.port]) for move in step.moves if move.port in widths), default=0)
            cycles = math.floor(step.cycles * conditions.speeds.get(step.routine, 1))
            costs[step] = StepCost(overhead, max(cycles, beats), beats)
    return costs
