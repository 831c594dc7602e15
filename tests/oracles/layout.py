"""Checks a placed and routed machine program against the manuals' rules. It shares no code with the placer."""

from collections import Counter
from itertools import pairwise

from tests.oracles.switches import ARRAYS, beyond, check_wires

PL_COLUMNS = {"xcve2802": range(5, 33), "xcve2302": range(2, 14), "xc2ve3858": range(4, 28)}
DMA_COLUMNS = {"xcve2802": (2, 3, 6, 7, 14, 15, 22, 23, 30, 31, 34, 35), "xcve2302": (2, 3, 6, 7, 10, 11)}


def check_layout(machine):
    _check_cores(machine)
    _check_compute_tiles(machine)
    _check_interface(machine)
    _check_routes(machine)


def _check_cores(machine):
    columns, memory_rows, compute_rows = ARRAYS[machine.device.name]
    assert len({core.site for core in machine.cores}) == len(machine.cores)
    for core in machine.cores:
        column, row = core.site
        assert 0 <= column < columns and memory_rows < row <= memory_rows + compute_rows
        for site in (machine.buffer[name].site for port in core.ports for name in port.buffers):
            assert site in [(column, row), (column, row + 1), (column, row - 1), (column - 1, row)]
            assert site.column >= 0 and memory_rows < site.row <= memory_rows + compute_rows


def _check_compute_tiles(machine):
    spans = sorted((b.site, b.address, b.address + b.words) for b in machine.buffers if b.tile == "compute")
    assert all(end <= 16384 for _, _, end in spans)
    assert all(a[0] != b[0] or a[2] <= b[1] for a, b in pairwise(spans))
    channels = [channel for channel in machine.channels if channel.tile != "memory"]
    assert len({(each.site, each.writes, each.number) for each in channels}) == len(channels)
    bds = Counter()
    for channel in channels:
        assert channel.number in (0, 1)
        assert channel.tile == "shim" or all(machine.buffer[bd.buffer].site == channel.site for bd in channel.bds)
        bds[channel.site] += len(channel.bds)
    locks = Counter(lock.site for lock in machine.locks if lock.tile == "compute")
    assert max([*bds.values(), *locks.values(), 0]) <= 16


def _check_interface(machine):
    name = machine.device.name
    dma_columns = DMA_COLUMNS.get(name, range(ARRAYS[name][0]))
    ports = Counter()
    for port in machine.pl_ports:
        assert port.site.row == 0 and port.site.column in (dma_columns if port.gmio else PL_COLUMNS[name])
        ports[port.site, port.sends] += 2 if port.pace.beat_words == 4 and not port.gmio else 1
    for channel in (channel for channel in machine.channels if channel.tile == "shim"):
        assert channel.site.row == 0 and channel.site.column in dma_columns
        ports[channel.site, not channel.writes] += 1
    assert all(count <= (8 if sends else 6) for (_, sends), count in ports.items())


def _check_routes(machine):
    legs = []
    for route in machine.routes:
        first, last = (machine.actor[machine.owner[end]].site for end in (route.source, route.target))
        if route.cascade:
            assert (last.column - first.column, last.row - first.row) in [(1, 0), (0, -1)]
            continue
        tiles = [first, *(beyond(wire)[:2] for wire in route.wires)]
        assert [wire[:2] for wire in route.wires] == tiles[:-1] and tiles[-1] == last
        assert route.hops == len(route.wires)
        # A stream that passes through a FIFO may leave that switch on any lane.
        parts = [[wire] for wire in route.wires] if route.fifo_words else [route.wires]
        legs += [{"from": route.source, "packet_id": route.packet_id, "wires": wires} for wires in parts]
    check_wires(machine.device.name, legs)
