"""Refuses packet connections that cannot mean anything."""

from collections import defaultdict

from aiesim.errors import InputError
from aiesim.phrases import listed
from aiesim.scenario.model import Scenario
from aiesim.scenario.packets import port_patterns
from aiesim.scenario.ports import PortRef, Wiring


def check_packets(scenario: Scenario, wiring: Wiring) -> None:
    shared: dict[str, list[int]] = defaultdict(list)
    seen: set[tuple[PortRef, PortRef]] = set()
    for number, connection in enumerate(scenario.connections):
        _check_connection(scenario, wiring, number)
        if connection.packet_id is not None and wiring.ends[number] in seen:
            cause = f"this is a second connection from {connection.from_} to {connection.to}."
            raise InputError(cause, "Keep one: their packets may share an id.", scenario.where("connections", number))
        seen.add(wiring.ends[number])
        if connection.shared_stream:
            shared[connection.shared_stream].append(number)
    for ref, numbers in wiring.users.items():
        _check_port(scenario, wiring, ref, numbers)
    for name, numbers in shared.items():
        _check_shared_stream(scenario, wiring, name, numbers)


def _check_connection(scenario: Scenario, wiring: Wiring, number: int) -> None:
    connection, (start, _) = scenario.connections[number], wiring.ends[number]
    kind = wiring.kind(start)

    def refuse(key: str, cause: str, fix: str) -> InputError:
        return InputError(cause, fix, scenario.where("connections", number, key))

    if connection.packet_id is None:
        for key in ("packet_size", "merge_order", "shared_stream"):
            if getattr(connection, key) is not None:
                raise refuse(key, f"`{key}` applies only to packets.", "Add a packet_id, or remove it.")
    elif kind == "cascade port":
        raise refuse("packet_id", "a cascade cannot carry packets.", "Remove packet_id, or use stream ports.")
    elif connection.packet_size and "buffer" in kind:
        cause = f"{wiring.name(start)} is a {kind}, whose pattern decides the size of its packets."
        raise refuse("packet_size", cause, "Remove packet_size.")
    elif connection.merge_order is not None and connection.shared_stream:
        raise refuse("merge_order", "an ordered merge on a shared stream is not modelled.", "Remove one of the two.")
    elif kind == "source" and scenario.sources[start.node].bursts:
        raise refuse("packet_id", "packets from a source with bursts are not modelled.", "Remove one of the two.")


def _check_port(scenario: Scenario, wiring: Wiring, ref: PortRef, numbers: list[int]) -> None:
    connections, name = [scenario.connections[number] for number in numbers], wiring.name(ref)
    key, where = "read" if ref.direction == "out" else "write", scenario.where("connections", numbers[-1])
    if len({each.packet_id is None for each in connections}) > 1:
        cause = f"some connections of {name} carry packets and some do not, but a port is one or the other."
        raise InputError(cause, "Give each of them a packet_id.", where)
    orders = [each.merge_order for each in connections]
    if key == "write" and set(orders) not in ({None}, set(range(len(orders)))):
        cause = f"the connections into {name} have the merge_order {listed([str(n).lower() for n in orders])}."
        raise InputError(cause, f"Number them from 0 to {len(orders) - 1}, or give none a merge_order.", where)
    branches = {each.branch(key) for each in connections}
    parts = [part.branch for part in port_patterns(connections, key)]
    if parts == [None]:
        if key == "read" and len(branches) > 1 and "buffer" in wiring.kind(ref):
            cause = f"{name} sends packets of {len(branches)} ids, but nothing says which part of the buffer each gets."
            raise InputError(cause, "Give each connection its own `read`, or each tiling a packet_port_id.", where)
        return
    counted = "packet_id" if key == "read" else "merge_order"
    if None in branches:
        cause = f"a tiling of {name} has a packet_port_id, but its connection has no {counted}."
        raise InputError(cause, f"Remove packet_port_id, or give each connection of the port a {counted}.", where)
    if set(parts) != branches:
        said = listed(["none" if part is None else part for part in parts])
        cause = f"the patterns of {name} are for the branches {said}, but its connections have the {counted} "
        raise InputError(f"{cause}{listed(sorted(map(str, branches)))}.", "Give each branch a pattern.", where)
    if key == "write" and parts != sorted(branches, key=lambda branch: branch or 0) * (len(parts) // len(branches)):
        cause = f"the patterns of {name} take its branches in the order {listed(parts)}, which is not modelled."
        raise InputError(cause, "An ordered merge takes them in turn: list the patterns in that order.", where)


def _check_shared_stream(scenario: Scenario, wiring: Wiring, name: str, numbers: list[int]) -> None:
    """On one stream, only the id tells where a packet goes."""
    targets: dict[tuple[int | None, PortRef], set[PortRef]] = defaultdict(set)
    for number in numbers:
        targets[scenario.connections[number].packet_id, wiring.ends[number][0]].add(wiring.ends[number][1])
    first: dict[int | None, PortRef] = {}
    for (packet_id, source), own in targets.items():
        if targets[packet_id, other := first.setdefault(packet_id, source)] != own:
            cause = f"{wiring.name(other)} and {wiring.name(source)} both send the id {packet_id} on {name}, "
            where = scenario.where("connections", numbers[-1], "packet_id")
            raise InputError(f"{cause}but to different ports.", "Give each its own packet_id.", where)
