"""A design as the nodes and links that the graph draws: from its scenario, or else from its machine program."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

from aiesim.checks.buffers import BufferUse, buffer_uses
from aiesim.checks.result import Result
from aiesim.machine.program import Machine
from aiesim.phrases import natural, plural, rate
from aiesim.scenario.model import NODE_SECTIONS, Buffer, Kernel, Scenario, Sink, Source, Terminal
from aiesim.scenario.ports import Wiring


@dataclass(frozen=True)
class Described:
    kind: str
    lines: tuple[str, ...]


class Joint(NamedTuple):
    """Two nodes, and the ports by which data goes from one to the other."""

    tail: str
    head: str
    ports: tuple[str, str]


@dataclass(frozen=True)
class Network:
    nodes: dict[str, Described]
    joints: list[Joint]
    owners: dict[str, str]  # the node of each port, channel and node


def network(result: Result) -> Network:
    scenario = result.scenario
    if result.machine and not (scenario and scenario.connections):
        return _of_machine(result.machine)
    return _of_scenario(scenario or Scenario())


def _of_scenario(scenario: Scenario) -> Network:
    wiring = Wiring(scenario)
    nodes = {
        name: Described(section.removesuffix("s"), _lines(node))
        for section in NODE_SECTIONS
        for name, node in getattr(scenario, section).items()
    }
    joints = [Joint(tail.node, head.node, (wiring.name(tail), wiring.name(head))) for tail, head in wiring.ends]
    owners = {wiring.name(port): port.node for ends in wiring.ends for port in ends}
    return Network({name: nodes[name] for name in sorted(nodes, key=natural)}, joints, owners | {n: n for n in nodes})


def _copies(count: int) -> str:
    return {1: "one copy", 2: "ping-pong"}.get(count, f"{count} copies")


def _size(shape: tuple[int, ...]) -> str:
    return " × ".join(f"{size:,}" for size in shape)


def _lines(node: Terminal | Buffer | Kernel) -> tuple[str, ...]:
    if isinstance(node, Kernel):
        cycles = "no cycles given" if node.call_cycles is None else plural(node.call_cycles, "cycle")
        return (f"fft, {cycles}" if node.function == "fft" else cycles,)
    if isinstance(node, Buffer):
        return _size(node.shape), f"{node.dtype}, {'external' if node.external else _copies(node.num_buffers)}"
    port = "GMIO" if node.interface == "gmio" else f"{node.width} bits"
    first = f"{node.dtype}, {port}"
    instances = node.instances - node.unused if isinstance(node, Source) else 1
    if isinstance(node, Source | Sink) and node.sample_rate:
        return first, f"{instances:,} × {rate(node.sample_rate)}" if instances > 1 else rate(node.sample_rate)
    if instances > 1:
        return first, plural(instances, "instance")
    return (first, f"{float(node.clock) / 1e6:,.5g} MHz") if node.clock else (first,)


def _of_machine(machine: Machine) -> Network:
    uses = [use for graph in machine.graphs for use in buffer_uses(machine, graph).values()]
    nodes = {port.name: Described("source" if port.sends else "sink", ()) for port in machine.pl_ports}
    nodes |= {use.label: Described("buffer", _buffer_lines(use)) for use in uses}
    owners: dict[str, list[str]] = {}
    for core in machine.cores:
        nodes[core.name] = Described("kernel", (plural(len(core.routines), "function"),))
        owners |= {routine.name: [core.name] for routine in core.routines}
        owners |= {port.name: [core.name] for port in core.ports}
    cores = {core.name for core in machine.cores}
    channels: dict[str, list[str]] = {}  # one may have the name of its buffer, or of a core's port
    for use in uses:
        for user in use.users:
            if user.actor not in cores:
                channels.setdefault(user.actor, []).append(use.label)
    owners |= {name: [name] for name in nodes} | channels
    joints = [
        Joint(tail, head, (route.source, route.target))
        for route in machine.routes
        for tail, head in product(owners.get(route.source, ()), owners.get(route.target, ()))
    ]
    joints += [joint for use in uses for joint in _shared_memory(use, cores)]
    return Network(nodes, joints, {name: own[0] for name, own in owners.items()})


def _buffer_lines(use: BufferUse) -> tuple[str, ...]:
    first = use.first
    where = "external" if use.tile == "shim" else f"{use.tile} tile, {_copies(use.copies)}"
    return f"{_size(first.shape)} {first.dtype.name}" if first.shape else plural(first.words, "word"), where


def _shared_memory(use: BufferUse, cores: set[str]) -> Iterator[Joint]:
    yield from (Joint(user.actor, use.label, (user.port, use.label)) for user in use.writers if user.actor in cores)
    yield from (Joint(use.label, user.actor, (use.label, user.port)) for user in use.readers if user.actor in cores)
