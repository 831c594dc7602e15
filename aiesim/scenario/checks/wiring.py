"""Refuses connections that cannot mean anything, and ports that have none."""

from aiesim.errors import InputError
from aiesim.scenario.model import NODE_SECTIONS, Scenario
from aiesim.scenario.packets import packet_port_id
from aiesim.scenario.ports import END_KEYS, Direction, PortRef, Wiring

_PATTERN_KEYS: dict[Direction, str] = {"out": "read", "in": "write"}


def check_wiring(scenario: Scenario, wiring: Wiring) -> None:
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
                    fix = f"Add a connection {END_KEYS[ref.direction]} it, or remove it."
                    where = scenario.where(section, name, f"{ref.direction}puts", ref.index)
                    raise InputError(f"{wiring.name(ref)} is not connected.", fix, where)


def _check_connection(scenario: Scenario, wiring: Wiring, number: int) -> None:
    connection, ends = scenario.connections[number], wiring.ends[number]
    kinds = [wiring.kind(ref) for ref in ends]
    for ref, kind in zip(ends, kinds, strict=True):
        key = _PATTERN_KEYS[ref.direction]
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
    connections, access = [scenario.connections[number] for number in numbers], _PATTERN_KEYS[ref.direction]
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
            tagged = key == access and any(packet_port_id(pattern) is not None for pattern in value)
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
