"""The DMA ports of a buffer, with their patterns as the user wrote them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aiesim.access.legality import Port
from aiesim.access.order import element_order
from aiesim.access.spellings import Pattern
from aiesim.diagnose.design import Design
from aiesim.machine.dma import Channel


@dataclass(frozen=True, eq=False)
class PatternedPort:
    port: Port
    patterns: tuple[Pattern, ...]
    connections: tuple[int, ...]  # that state them; the first of the port's, if none does
    where: str

    @property
    def key(self) -> str:
        return "write" if self.port.write else "read"

    @cached_property
    def order(self) -> NDArray[np.int64]:
        return element_order(self.patterns, self.port.shape, self.port.write)

    def overlay(self, patterns: tuple[Pattern, ...]) -> dict[str, Any]:
        written = [pattern.model_dump(mode="json", exclude_defaults=True) for pattern in patterns]
        return {"connections": {str(number): {self.key: written} for number in self.connections}}


def patterned_port(channel: Channel, design: Design) -> PatternedPort:
    machine, wiring, connections = design.machine, design.wiring, design.scenario.connections
    buffer, key = machine.buffer[channel.bds[0].buffer], "write" if channel.writes else "read"
    own = [number for number, ends in enumerate(wiring.ends) if wiring.name(ends[channel.writes]) == channel.name]
    stating = [number for number in own if getattr(connections[number], key)] or own[:1]
    port = Port(channel.name, buffer.shape, buffer.dtype, machine.device.dma(channel.tile), channel.writes)
    return PatternedPort(port, getattr(connections[stating[0]], key), tuple(stating), channel.where)
