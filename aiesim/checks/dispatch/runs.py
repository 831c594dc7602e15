"""Untimed runs of several dispatches, with the least that streams can hold and with the most."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

from aiesim.engine.events import Halt
from aiesim.engine.values.untimed.bounded import BoundedExecution, StreamMonitor
from aiesim.machine.dma import Channel
from aiesim.machine.program import Machine
from aiesim.machine.routes import Route

MAX_STEPS = 6_000_000  # of one run
MAX_STEPS_AT_LOAD = 200_000  # before the host has done anything
_DETOUR = 2  # hops by which another router's way may be longer


@dataclass(frozen=True)
class Dispatching:
    """How the host uses the program."""

    dispatches: int | None = None  # that must work; None for as many as it is made for
    waits_for_queue: bool = False
    partly_written: tuple[str, ...] = ()  # host buffers of which a dispatch is meant to write only a part


@dataclass(frozen=True)
class Hang:
    machine: Machine  # with the sequence once for each dispatch
    halt: Halt
    dispatch: int  # from 1
    ops: int  # of the host, in one dispatch
    how: Dispatching


def channel_named(machine: Machine, name: str) -> Channel:
    channel = machine.actor[name]
    assert isinstance(channel, Channel)
    return channel


def least_words(machine: Machine, route: Route) -> int:
    """None at all, but where it was measured."""
    tiles = channel_named(machine, route.source).tile, channel_named(machine, route.target).tile
    return (
        machine.device.switches.packet_path_words if route.packet_id is not None and tiles == ("shim", "compute") else 0
    )


def most_words(machine: Machine, route: Route, awaited: Collection[str] = ()) -> int:
    """`awaited` names channels whose token the host would otherwise wait for in vain."""
    timing, source = machine.device.timing, channel_named(machine, route.source)
    path = (route.hops + _DETOUR) * timing.switch_words + timing.local_switch_words + 2 * timing.dma_fifo_words
    # What the interface tile holds lies before any fork, so there it helps only to give the token early.
    forks = sum(other.source == route.source for other in machine.routes) > 1
    ahead = source.tile == "shim" and (source.name in awaited or not forks)
    return (least_words(machine, route) or path) + ahead * machine.device.switches.shim_read_words


class Dispatches:
    """Up to so many of them, on one loaded configuration."""

    def __init__(
        self,
        machine: Machine,
        count: int,
        how: Dispatching,
        holds: Callable[[Machine, Route], int],
        monitor: StreamMonitor | None = None,
        laggard: str = "",
    ) -> None:
        self.ops, self.done, self.how = len(machine.host), 0, how
        self.machine = replace(machine, host=machine.host * count)
        depth = machine.device.shim.queue_depth if how.waits_for_queue else None
        self.execution = BoundedExecution(
            self.machine, lambda route: holds(machine, route), monitor or StreamMonitor(), depth, laggard
        )

    def run(self, count: int) -> Hang | None:
        """Until so many are done in all."""
        if not self.execution.host.done:
            self.execution.run(0, MAX_STEPS_AT_LOAD)
        finished = self.execution.run(count * self.ops, MAX_STEPS if count and self.ops else MAX_STEPS_AT_LOAD)
        self.done = count if finished else self.execution.host.done // self.ops
        return None if finished else Hang(self.machine, self.execution.halt(), self.done + 1, self.ops, self.how)
