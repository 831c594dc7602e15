"""Resolves the port names of a scenario, and refuses wiring that cannot mean anything."""

import re
from collections import defaultdict
from dataclasses import dataclass
from typing import Literal

from aiesim.errors import InputError, suggest
from aiesim.formats.yaml.tree import shown
from aiesim.scenario.fields import IDENTIFIER
from aiesim.scenario.limits import MAX_NAME
from aiesim.scenario.model import NODE_SECTIONS, Buffer, Connection, Kernel, KernelPort, Scenario, Source, Terminal

Direction = Literal["in", "out"]
PORT = re.compile(rf"\s*({IDENTIFIER})(?:\.(in|out)(?:\[ *([0-9]{{1,9}}) *\])?)?\s*")
_SIDES: dict[Direction, str] = {"out": "from", "in": "to"}
_ACCESSES: dict[Direction, str] = {"out": "read", "in": "write"}


@dataclass(frozen=True, order=True)
class PortRef:
    node: str
    direction: Direction
    index: int


class Wiring:
    """`ends` has the `from` port and the `to` port of each connection, in the scenario's order."""

    def __init__(self, scenario: Scenario) -> None:
        self._scenario = scenario
        self._nodes = {name: node for section in NODE_SECTIONS for name, node in getattr(scenario, section).items()}
        self._buffer_ports: dict[tuple[str, Direction], set[int]] = defaultdict(set)
        # Connections declare a buffer's ports, so all are read before a bare name can be judged.
        for connection in scenario.connections:
            for direction, text in _ends(connection):
                if (match := PORT.fullmatch(text)) and match[2] in (None, direction):
                    self._buffer_ports[match[1], direction].add(int(match[3] or 0))
        self.ends: list[tuple[PortRef, PortRef]] = [
            (self._end(number, "out", connection.from_), self._end(number, "in", connection.to))
            for number, connection in enumerate(scenario.connections)
        ]
        self.users: dict[PortRef, list[int]] = {}  # the connections at each port
        for number, ends in enumerate(self.ends):
            for ref in ends:
                self.users.setdefault(ref, []).append(number)

    def port(self, text: str, where: str = "") -> PortRef:
        """The port that an expectation names. A bare name is a source's or sink's port, or a node's only input."""
        try:
            return self._resolve(text, None)
        except InputError as error:
            raise error.at(where) from None

    def name(self, ref: PortRef) -> str:
        return ref.node if isinstance(self._nodes[ref.node], Terminal) else f"{ref.node}.{ref.direction}[{ref.index}]"

    def ports(self, node: str, direction: Direction) -> list[PortRef]:
        """The ports on one side of a node that carry data, which a run-time parameter does not."""
        entry = self._nodes[node]
        if isinstance(entry, Kernel):
            indices = [index for index, port in enumerate(_side(entry, direction)) if port.kind != "parameter"]
        elif isinstance(entry, Buffer):
            indices = sorted(self._buffer_ports.get((node, direction), ()))
        else:
            indices = [0] if isinstance(entry, Source) == (direction == "out") else []
        return [PortRef(node, direction, index) for index in indices]

    def kind(self, ref: PortRef) -> str:
        """What a port belongs to: a source, a sink, a shared or external buffer, or a kernel port of some kind."""
        entry = self._nodes[ref.node]
        if isinstance(entry, Kernel):
            return f"{_side(entry, ref.direction)[ref.index].kind} port"
        if isinstance(entry, Buffer):
            return "buffer in external memory" if entry.external else "shared buffer"
        return "source" if isinstance(entry, Source) else "sink"

    def _end(self, number: int, direction: Direction, text: str) -> PortRef:
        try:
            return self._resolve(text, direction)
        except InputError as error:
            where = self._scenario.where("connections", number, _SIDES[direction])
            raise error.at(where) from None

    def _resolve(self, text: str, side: Direction | None) -> PortRef:
        if not (match := PORT.fullmatch(text)):
            raise InputError(f"{shown(text)} is not a port.", "Write node, node.in[0] or node.out[0].")
        node, written, index = match.groups()
        if node not in self._nodes:
            raise InputError(f"there is no node {shown(node)}.", suggest(node[:MAX_NAME], self._nodes))
        entry = self._nodes[node]
        direction: Direction = side or (
            "out" if written == "out" or (not written and isinstance(entry, Source)) else "in"
        )
        if written not in (None, direction):
            cause = f"`{_SIDES[direction]}` takes an {direction}put, but {text.strip()} is an {written}put."
            raise InputError(cause, "Data flows from an output to an input.")
        ref = PortRef(node, direction, int(index or 0))
        if index and isinstance(entry, Buffer) and ref.index in self._buffer_ports.get((node, direction), ()):
            return ref
        ports = self.ports(node, direction)
        if index and ref in ports:
            return ref
        if not index and len(ports) == 1:
            return ports[0]
        if index and isinstance(entry, Kernel) and ref.index < len(_side(entry, direction)):
            cause = f"{self.name(ref)} is a run-time parameter, which is always ready and carries no stream."
            raise InputError(cause, "Leave it unconnected, or give the port another kind.")
        if not ports:
            raise InputError(f"{node} has no {direction}put.", "Check the name, and the direction.")
        cause = (
            f"there is no port {text.strip()}."
            if index
            else f"{node} is ambiguous: it has {len(ports)} {direction}puts."
        )
        raise InputError(cause, suggest("", [self.name(port) for port in ports]))


def _side(kernel: Kernel, direction: Direction) -> tuple[KernelPort, ...]:
    return kernel.inputs if direction == "in" else kernel.outputs


def _ends(connection: Connection) -> tuple[tuple[Direction, str], ...]:
    return ("out", connection.from_), ("in", connection.to)


def resolve_ports(scenario: Scenario) -> Wiring:
    wiring = Wiring(scenario)
    for number in range(len(wiring.ends)):
        _check_connection(scenario, wiring, number)
    for ref, numbers in wiring.users.items():
        if len(numbers) > 1:
            _check_sharing(scenario, wiring, ref, numbers)
    for section in NODE_SECTIONS:
        for name in getattr(scenario, section):
            if section == "buffers":
                _check_buffer(scenario, wiring, name)
                continue
            for ref in wiring.ports(name, "in") + wiring.ports(name, "out"):
                if ref not in wiring.users:
                    fix = f"Add a connection {_SIDES[ref.direction]} it, or remove it."
                    where = scenario.where(section, name, f"{ref.direction}puts", ref.index)
                    raise InputError(f"{wiring.name(ref)} is not connected.", fix, where)
    return wiring


def _check_connection(scenario: Scenario, wiring: Wiring, number: int) -> None:
    connection, ends = scenario.connections[number], wiring.ends[number]
    kinds = [wiring.kind(ref) for ref in ends]
    for ref, kind in zip(ends, kinds, strict=True):
        key = _ACCESSES[ref.direction]
        if getattr(connection, key) and "buffer" not in kind:
            cause = f"`{key}` is a pattern at {wiring.name(ref)}, but a {kind} has no buffer to address."
            fix = "`read` is the pattern at `from`, and `write` the one at `to`. Move it, or remove it."
            raise InputError(cause, fix, scenario.where("connections", number, key))
        if getattr(connection, f"{key}_channel") is not None and kind != "shared buffer":
            cause = f"`{key}_channel` pins a memory tile's channel, but {wiring.name(ref)} is a {kind}."
            raise InputError(cause, "Remove it.", scenario.where("connections", number, f"{key}_channel"))
    if kinds.count("cascade port") == 1:
        cause = f"{wiring.name(ends[0])} is a {kinds[0]}, and {wiring.name(ends[1])} is a {kinds[1]}."
        raise InputError(cause, "A cascade joins two cascade ports.", scenario.where("connections", number))
    if "cascade port" in kinds and connection.fifo_depth:
        where = scenario.where("connections", number, "fifo_depth")
        raise InputError("a cascade cannot have a FIFO.", "Remove fifo_depth, or use stream ports.", where)


def _check_sharing(scenario: Scenario, wiring: Wiring, ref: PortRef, numbers: list[int]) -> None:
    name, second = wiring.name(ref), scenario.where("connections", numbers[1])
    own_port = f"Give each its own port: {ref.node}.{ref.direction}[0], {ref.node}.{ref.direction}[1], ..."
    connections, access = [scenario.connections[number] for number in numbers], _ACCESSES[ref.direction]
    if ref.direction == "in" and all(connection.packet_id is None for connection in connections):
        senders = " and ".join(wiring.name(wiring.ends[number][0]) for number in numbers[:2])
        fix = own_port if ref.node in scenario.buffers else "Merge streams in a buffer, or in a kernel with two inputs."
        fix += "" if ref.node in scenario.buffers else " To merge packets, give each connection a packet_id."
        raise InputError(f"two connections lead into {name}, from {senders}.", fix, second)
    if wiring.kind(ref) == "cascade port":
        raise InputError(f"{name} is a cascade, which cannot be broadcast.", "Connect it to one input.", second)
    for key in (access, f"{access}_channel"):
        first: dict[int | None, object] = {}  # each branch of a split or an ordered merge may have a pattern of its own
        for number, connection in zip(numbers, connections, strict=True):
            value = getattr(connection, key)
            tagged = key == access and any(getattr(pattern, "packet_port_id", -1) >= 0 for pattern in value)
            branch = connection.branch(access) if key == access and not tagged else None
            if value not in ((), None) and first.setdefault(branch, value) != value:
                what = f"from {name} are one broadcast" if ref.direction == "out" else f"into {name} are one merged"
                cause = f"the connections {what} stream, but they differ in `{key}`."
                fix = f"State it once for all. Or: {own_port[0].lower()}{own_port[1:]}"
                raise InputError(cause, fix, scenario.where("connections", number, key))


def _check_buffer(scenario: Scenario, wiring: Wiring, name: str) -> None:
    buffer, writers, readers = scenario.buffers[name], wiring.ports(name, "in"), wiring.ports(name, "out")
    gaps = [(ref, index) for side in (writers, readers) for index, ref in enumerate(side) if ref.index != index]
    if gaps:
        ref, index = gaps[0]
        cause = f"{wiring.name(ref)} is connected, but {name}.{ref.direction}[{index}] is not."
        fix = "Number a buffer's ports from 0, without gaps."
    elif not writers and not readers:
        cause, fix = f"{name} is not connected.", "Connect it, or remove it."
    elif not writers and buffer.initial_value is None and not buffer.external:
        cause, fix = f"nothing writes {name}.", "Add a connection to it, or give it an initial_value."
    elif not readers and not buffer.external:
        cause, fix = f"nothing reads {name}.", "Add a connection from it."
    elif buffer.initial_fills and not (writers and readers):
        cause = f"{name} has initial_fills, which applies only to a buffer that ports both write and read."
        fix = "Remove initial_fills."
    else:
        return
    raise InputError(cause, fix, scenario.where("buffers", name))


def node_of(name: str) -> str:
    """The node that a port belongs to."""
    return name.partition(".")[0]
