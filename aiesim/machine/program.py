"""The whole machine program, and the look-ups that its names need."""

from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property

from aiesim.device.model import Device
from aiesim.machine.core import Core, CorePort, Routine
from aiesim.machine.dma import Channel
from aiesim.machine.host import HostOp
from aiesim.machine.interface import Endpoint, PlPort
from aiesim.machine.marks import NAME, untimed
from aiesim.machine.memory import Lock, TileBuffer
from aiesim.machine.routes import Route

Actor = PlPort | Channel | Core
StreamEnd = PlPort | Channel | CorePort


@dataclass(frozen=True)
class Graph:
    """Actors that streams and locks tie together, so that they iterate together. They are listed along the data."""

    name: str = field(metadata=NAME)  # that of one of its endpoints or actors
    actors: tuple[str, ...] = field(metadata=NAME)
    iterations: int = 0  # that figures and files cover; 0 if its actors do not iterate, and it runs until it halts
    endpoints: tuple[Endpoint, ...] = untimed(())


@dataclass(frozen=True)
class Machine:
    """Every actor is in one graph, and so is the host if it has a sequence. Actors' names differ from each other."""

    device: Device
    clock: Fraction  # of the array, in hertz
    graphs: tuple[Graph, ...] = ()
    buffers: tuple[TileBuffer, ...] = ()
    locks: tuple[Lock, ...] = ()
    channels: tuple[Channel, ...] = ()
    cores: tuple[Core, ...] = ()
    pl_ports: tuple[PlPort, ...] = ()
    routes: tuple[Route, ...] = ()
    host: tuple[HostOp, ...] = ()

    @cached_property
    def actor(self) -> dict[str, Actor]:
        actors: list[Actor] = [*self.pl_ports, *self.channels, *self.cores]
        return {actor.name: actor for actor in actors}

    @cached_property
    def buffer(self) -> dict[str, TileBuffer]:
        return {buffer.name: buffer for buffer in self.buffers}

    @cached_property
    def lock(self) -> dict[str, Lock]:
        return {lock.name: lock for lock in self.locks}

    @cached_property
    def routine(self) -> dict[str, Routine]:
        return {routine.name: routine for core in self.cores for routine in core.routines}

    @cached_property
    def end(self) -> dict[str, StreamEnd]:
        """What a route can begin or end at."""
        ends: list[StreamEnd] = [*self.pl_ports, *self.channels]
        ends += [port for core in self.cores for port in core.ports if port.kind != "buffer"]
        return {end.name: end for end in ends}

    @cached_property
    def owner(self) -> dict[str, str]:
        """The actor that moves the words of each such end."""
        cores = {port.name: core.name for core in self.cores for port in core.ports if port.kind != "buffer"}
        return {name: cores.get(name, name) for name in self.end}

    @cached_property
    def graph_of(self) -> dict[str, Graph]:
        return {actor: graph for graph in self.graphs for actor in graph.actors}

    def words(self, end: str) -> int:
        """Through one end of a route, in one iteration."""
        port = self.end[end]
        return port.words * port.uses if isinstance(port, CorePort) else port.words
