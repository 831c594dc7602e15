"""Checks routes against the manuals' switch tables. It shares no code or data with the router."""

from collections import defaultdict

ARRAYS = {  # columns, memory rows, compute rows
    "xcve2802": (38, 2, 8),
    "xcve2302": (17, 1, 2),
    "xc2ve3858": (36, 2, 4),
    "npu1": (4, 1, 4),
    "npu2": (8, 1, 4),
    "npu1_1col": (1, 1, 4),
    "npu2_1col": (1, 1, 4),
}
STEPS = {"north": (0, 1), "south": (0, -1), "east": (1, 0), "west": (-1, 0)}
FACING = {"north": "south", "south": "north", "east": "west", "west": "east"}
COMMON = {"north": (4, 6), "south": (6, 4), "control": (1, 1)}  # slaves, masters
SIDEWAYS = {"east": (4, 4), "west": (4, 4), "fifo": (1, 1)}
COUNTS = {
    "compute": COMMON | SIDEWAYS | {"dma": (2, 2), "core": (1, 1), "trace": (2, 0)},
    "memory": COMMON | {"dma": (6, 6), "trace": (1, 0)},
    "interface": COMMON | SIDEWAYS | {"south": (8, 6), "trace": (1, 0)},
}


def kind(device, row):
    return "interface" if row == 0 else "memory" if row <= ARRAYS[device][1] else "compute"


def exists(device, port, master):
    column, row, bundle, number = port
    columns, memory_rows, compute_rows = ARRAYS[device]
    inside = 0 <= column < columns and 0 <= row <= memory_rows + compute_rows
    return inside and 0 <= number < COUNTS[kind(device, row)].get(bundle, (0, 0))[master]


def may_cross(device, slave, master):
    tile, (a, m), (b, n) = kind(device, slave[1]), slave[2:], master[2:]
    if tuple(slave[:2]) != tuple(master[:2]):
        return False
    if a == "trace":
        special = {"compute": [("dma", 0)], "memory": [("dma", 5)], "interface": [("east", 0), ("west", 0)]}[tile]
        return (
            b in ("south", "fifo")
            or (b, n) in special
            or (device, tile, b, n) == ("xc2ve3858", "interface", "north", 0)
        )
    if a == "control":
        return b != "control" and (b != "dma" or (tile, n) == ("memory", 5))
    if a == b == "core":
        return False
    if a == b and a != "fifo" and (tile, a) != ("interface", "south"):
        return m == n
    return m == n or not (tile == "memory" and a in STEPS and b in STEPS)


def beyond(master):
    column, row, bundle, number = master
    if bundle == "fifo":
        return tuple(master)
    return column + STEPS[bundle][0], row + STEPS[bundle][1], FACING[bundle], number


def as_south_port(device, port, master):
    if port[1] == 0 and port[2] == "dma":
        ports = ((1, 3) if device == "xc2ve3858" else (2, 3)) if master else (3, 7)
        return port[0], 0, "south", ports[port[3]]
    return tuple(port)


def check_wires(device, routes):
    """For the `routes` of `run --json`: wires exist, connect, obey the crossing rules, and carry one circuit."""
    circuits, packets, feeders = {}, set(), {}
    for route in routes:
        wires = [tuple(wire) for wire in route["wires"]]
        for before, wire in zip([None, *wires], wires, strict=False):
            assert exists(device, wire, True) and exists(device, beyond(wire), False), wire
            assert before is None or may_cross(device, beyond(before), wire), (before, wire)
            if route["packet_id"] is None:
                assert circuits.setdefault(wire, route["from"]) == route["from"], wire
                assert before is None or feeders.setdefault(wire, before) == before, wire
            else:
                packets.add(wire)
    assert not packets & circuits.keys()


def check_routing(device, flows, routing, keep_apart=()):
    """Returns the number of wires in use."""
    assert routing.problem is None, routing.problem
    drivers, modes, south, arbiters = {}, {}, {}, defaultdict(set)
    wanted = defaultdict(set)
    for flow, branches in zip(flows, routing.branches, strict=True):
        for place, (target, branch) in enumerate(zip(flow.targets, branches, strict=True)):
            crossings = [(tuple(slave), tuple(master)) for slave, master in branch.crossings]
            _check_end(device, flow.source, crossings[0][0], False, south)
            _check_end(device, target, crossings[-1][1], True, south)
            assert [tuple(wire) for wire in branch.wires] == [m for _, m in crossings[:-1] if m[2] != "fifo"]
            assert [beyond(master) for _, master in crossings[:-1]] == [slave for slave, _ in crossings[1:]]
            assert len({master for _, master in crossings}) == len(crossings)
            others = {tuple(m) for other in branches if other is not branch for _, m in other.crossings}
            own_fifos = sum(master[2] == "fifo" and master not in others for _, master in crossings[:-1])
            assert own_fifos == (flow.fifos[place] if flow.fifos else 0)
            for slave, master in crossings:
                assert exists(device, slave, False) and exists(device, master, True), (slave, master)
                assert may_cross(device, slave, master), (slave, master)
                for port in ("slave", slave), ("master", master):
                    assert modes.setdefault(port, flow.packet_id is None) == (flow.packet_id is None), port
                if flow.packet_id is None:
                    assert drivers.setdefault(master, slave) == slave, master
            if flow.packet_id is not None:
                wanted[crossings[0][0], flow.packet_id].add(crossings[-1][1])
                used = [(*master[:2], routing.listeners[master].arbiter) for _, master in crossings]
                assert [tuple(arbiter) for arbiter in branch.arbiters] == used
                arbiters[flow.name].update(used)
    ends = set().union(*wanted.values())
    for (source, packet_id), targets in wanted.items():
        assert sorted(_deliveries(routing, source, packet_id, ends)) == sorted(targets)
    for first, second in keep_apart:
        assert not arbiters[first] & arbiters[second]
    return len({wire for branches in routing.branches for branch in branches for wire in branch.wires})


def _check_end(device, end, port, master, south):
    if not hasattr(end, "columns"):
        assert port == as_south_port(device, end, master)
        assert south.setdefault((port, master), port) == port
        return
    column, row, bundle, number = port
    assert column in end.columns and (row, bundle) == (0, "south")
    assert south.setdefault((end, master), port) == port
    numbers = [number, number + 1] if end.wide else [number]
    assert not (end.wide and number % 2)
    assert master or not end.fast or not {3, 7} & set(numbers)
    assert not end.dma or port in [as_south_port(device, (column, 0, "dma", n), master) for n in (0, 1)]
    for n in numbers:
        assert south.setdefault(((column, 0, "south", n), master), end) == end


def _deliveries(routing, slave, packet_id, ends, depth=0):
    """Where a packet arrives, going by the slots and arbiters alone."""
    assert depth < 200 and len(routing.slots[slave]) <= 4
    slot = next(slot for slot in routing.slots[slave] if packet_id & slot.mask == slot.id & slot.mask)
    assert 0 <= slot.arbiter < 6 and 0 <= slot.msel < 4
    for master, listener in routing.listeners.items():
        if master[:2] == slave[:2] and listener.arbiter == slot.arbiter and slot.msel in listener.msels:
            yield from (
                [tuple(master)] if master in ends else _deliveries(routing, beyond(master), packet_id, ends, depth + 1)
            )
