"""Decides whether the laps of some actors can move side by side, and what one lap leaves to the next."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from aiesim.engine.values.calls import Calls
from aiesim.engine.values.cells import Cells, bd_cells, linear_cells
from aiesim.engine.values.host_side import HostPasses
from aiesim.engine.values.untimed.monitor import Forwarded, Lap, Moved, Transferred
from aiesim.machine.core import CorePort
from aiesim.machine.program import Machine


@dataclass
class LapUse:
    """What one lap touches."""

    channels: Counter[str] = field(default_factory=Counter)  # words
    ports: Counter[str] = field(default_factory=Counter)  # words, by a core's port
    streams: Counter[str] = field(default_factory=Counter)  # words, by a stream's end
    forwarded: Counter[tuple[str, str]] = field(default_factory=Counter)  # data words, by the source and the arbiter
    buffers: set[str] = field(default_factory=set)

    def largest(self, machine: Machine) -> int:
        sizes = [machine.buffer[name].words for name in self.buffers]
        return max([*sizes, *self.channels.values(), *self.ports.values(), self.forwarded.total(), 1])


def block_cells(machine: Machine, port: CorePort, buffer: str) -> Cells:
    """A block lies at the end of its buffer, behind any margin."""
    return linear_cells(machine.buffer[buffer].words - port.words, port.words)


def lap_use(lap: Lap) -> LapUse:
    use = LapUse()
    for event in lap.events:
        if isinstance(event, Transferred):
            bd = event.channel.bds[event.place]
            if bd.addressing.length:
                use.channels[event.channel.name] += bd.addressing.length
                use.streams[event.channel.name] += bd.addressing.length
                use.buffers.add(bd.buffer)
        elif isinstance(event, Moved):
            use.ports[event.port.name] += event.words
            use.buffers.update(event.buffers)
            if not event.buffers and event.words:
                use.streams[event.port.name] += event.words
        elif isinstance(event, Forwarded) and (words := event.words - (event.begun is not None)):
            use.forwarded[event.source, event.arbiter.name] += words
    return use


def moves_in_rows(lap: Lap, use: LapUse, calls: Iterable[Calls], passes: Mapping[str, HostPasses]) -> bool:
    if any(isinstance(event, Moved) and event.port.packets for event in lap.events):
        return False
    if any(not own.side_by_side or use.channels[name] % own.pass_words for name, own in passes.items()):
        return False
    return all(_calls_apart(lap, use, own) for own in calls)


def _calls_apart(lap: Lap, use: LapUse, calls: Calls) -> bool:
    """A Python function may remember, and an output that goes before the first input is made from an earlier lap's."""
    ports = calls.routine.ports
    if callable(calls.function) or any(use.ports[port.name] % port.words for port in ports):
        return False
    first, outputs = calls.inputs[:1], {port.name for port in ports if port.output}
    missing = first[0].words if first and use.ports[first[0].name] else 0
    for event in lap.events:
        if missing > 0 and isinstance(event, Moved):
            if event.port.name in outputs:
                return False
            missing -= event.words if event.port.name == first[0].name else 0
    return True


def carried_buffers(lap: Lap, machine: Machine, passes: Mapping[str, HostPasses]) -> list[str]:
    """Those in which a lap reads what the one before wrote."""
    accesses: dict[str, list[tuple[bool, Cells]]] = defaultdict(list)  # whether each writes, and where
    for event in lap.events:
        if isinstance(event, Transferred) and event.channel.name not in passes:
            bd = event.channel.bds[event.place]
            if bd.addressing.length:
                accesses[bd.buffer].append((event.channel.writes, bd_cells(bd.addressing, event.base)))
        elif isinstance(event, Moved):
            for buffer in event.buffers:
                accesses[buffer].append((event.port.output, block_cells(machine, event.port, buffer)))
    return [name for name, own in accesses.items() if _read_before_written(own, machine.buffer[name].words).any()]


def _read_before_written(accesses: list[tuple[bool, Cells]], size: int) -> NDArray[np.bool_]:
    written, early = np.zeros(size, bool), np.zeros(size, bool)
    for writes, cells in accesses:
        addresses = cells.addresses()
        addresses = addresses[addresses >= 0]
        if writes:
            written[addresses] = True
        else:
            early[addresses] |= ~written[addresses]
    return early & written
