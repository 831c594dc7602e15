"""The whole machine program, and the look-ups that its names need."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property

from aiesim.device.model import Device
from aiesim.machine.core import Core, CorePort, Routine
from aiesim.machine.dma import Channel
from aiesim.machine.host import HostOp, HostWrite
from aiesim.machine.interface import Endpoint, Pace, PlPort
from aiesim.machine.marks import NAME, untimed
from aiesim.machine.memory import Lock, TileBuffer
from aiesim.machine.packets import Arbiter, Packet
from aiesim.machine.routes import Route

Actor = PlPort | Channel | Core | Arbiter
StreamEnd = PlPort | Channel | CorePort | Arbiter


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
    arbiters: tuple[Arbiter, ...] = ()
    host_writes: tuple[HostWrite, ...] = untimed(())

    @cached_property
    def links(self) -> list[Route]:
        """What words travel on: the circuits, and the pieces of packet routes between their arbiters."""
        pieces = [route for each in self.arbiters for route in (*each.inputs, *(b.route for b in each.outputs))]
        return [*(route for route in self.routes if route.packet_id is None), *dict.fromkeys(pieces)]

    @cached_property
    def actor(self) -> dict[str, Actor]:
        actors: list[Actor] = [*self.pl_ports, *self.channels, *self.cores, *self.arbiters]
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
        ends: list[StreamEnd] = [*self.pl_ports, *self.channels, *self.arbiters]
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


def delivered_words(machine: Machine) -> dict[str, int]:
    """By graph: the words that its routes deliver in one iteration."""
    words = dict.fromkeys((graph.name for graph in machine.graphs), 0)
    for route in machine.routes:
        words[machine.graph_of[machine.owner[route.target]].name] += machine.words(route.target)
    return words


def with_paces(machine: Machine, paces: Mapping[str, Pace]) -> Machine:
    """The PL ports that are not named keep theirs."""
    ports = (replace(port, pace=paces.get(port.name, port.pace)) for port in machine.pl_ports)
    return replace(machine, pl_ports=tuple(ports))


def uses_external_memory(actor: Actor) -> bool:
    """Whether it competes for the bandwidth that all interface channels share."""
    if isinstance(actor, Channel):
        return any(bd.memory_cycles for bd in actor.bds)
    return isinstance(actor, PlPort) and bool(actor.memory_cycles)


def packets_at_arbiters(machine: Machine) -> dict[Route, set[Packet]]:
    """The kinds of packet that can come on each input of an arbiter."""
    found: dict[Route, set[Packet]] = {route: set() for arbiter in machine.arbiters for route in arbiter.inputs}
    coming = [(route, packet) for route in found for packet in packets_sent(machine.end[route.source])]
    while coming:
        route, packet = coming.pop()
        if route in found and packet not in found[route]:
            found[route].add(packet)
            arbiter = machine.actor[route.target]
            assert isinstance(arbiter, Arbiter)
            coming += [(branch.route, packet) for branch in arbiter.outputs if branch.passes(packet)]
    return found


def packets_sent(end: StreamEnd) -> tuple[Packet, ...]:
    if isinstance(end, Channel):
        return tuple(Packet(bd.packet_id, bd.words) for bd in end.bds if bd.packet_id is not None)
    return () if isinstance(end, Arbiter) else end.packets
