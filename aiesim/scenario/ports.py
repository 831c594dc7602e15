"""Resolves the port names of a scenario."""

import re
from collections import defaultdict
from dataclasses import dataclass
from typing import Literal

from aiesim.errors import InputError, suggest
from aiesim.formats.yaml.tree import shown
from aiesim.scenario.fields import IDENTIFIER
from aiesim.scenario.limits import MAX_NAME
from aiesim.scenario.model import Buffer, Connection, Kernel, KernelPort, Scenario, Source, Terminal

Direction = Literal["in", "out"]
PORT = re.compile(rf"\s*({IDENTIFIER})(?:\.(in|out)(?:\[ *([0-9]{{1,9}}) *\])?)?\s*")
END_KEYS: dict[Direction, str] = {"out": "from", "in": "to"}


@dataclass(frozen=True, order=True)
class PortRef:
    node: str
    direction: Direction
    index: int


class Wiring:
    """`ends` has the `from` port and the `to` port of each connection, in the scenario's order."""

    def __init__(self, scenario: Scenario) -> None:
        self._scenario = scenario
        self._nodes = scenario.nodes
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
            where = self._scenario.where("connections", number, END_KEYS[direction])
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
            cause = f"`{END_KEYS[direction]}` takes an {direction}put, but {text.strip()} is an {written}put."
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


def node_of(name: str) -> str:
    """The node that a port belongs to."""
    return name.partition(".")[0]
