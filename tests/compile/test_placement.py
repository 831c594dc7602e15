"""Where shared buffers go, and why some fit nowhere."""

import random
from collections import Counter
from itertools import pairwise

import pytest

import aiesim
from tests.compile.common import compiled, fan, in_order
from tests.designs.graphs import (
    Saved,
    buffer,
    chain,
    changed,
    failure,
    graph,
    kernel,
    lanes,
    plio,
    side_by_side,
    tiles,
    wire,
)

TILE = 131072  # words


def mapped(scenario):
    program = compiled(scenario)
    assert not program.problems
    return program


def homes(scenario):
    return {copy.label: (copy.site.column, copy.site.row - 1) for copy in mapped(scenario).machine.buffers}


def test_a_lanes_buffers_stay_together_and_the_pl_columns_fill_before_rows():
    where = homes(lanes(40, chain(a=buffer(40000), b=buffer(40000))))
    assert all(where[f"a_{n}"] == where[f"b_{n}"] == (5 + n % 28, n // 28) for n in range(40))


def test_buffers_are_aligned_unless_their_address_is_pinned():
    scenario = chain(a=buffer(10, num_buffers=2), b=buffer(10), c=buffer(10, tile=[0, 0], address=12))
    (tile,) = aiesim.run(scenario).tiles
    assert tile.buffers == {"c": 12, "a": 256, "b": 768}
    assert (tile.s2mm, tile.mm2s, tile.locks, sum(tile.bds)) == (3, 3, 6, 8)


def test_pinned_channels_are_kept():
    result = aiesim.run(
        changed(chain(mem=buffer(8, tile=[5, 1])), to_mem={"write_channel": 3}, to_dout={"read_channel": 5})
    )
    assert [(tile.column, tile.row) for tile in result.tiles] == [(5, 1)]
    assert {name: channel.number for name, channel in result.channels.items()} == {"mem.in[0]": 3, "mem.out[0]": 5}


@pytest.mark.parametrize(("column", "neighbour"), [(4, 5), (37, 36)])
def test_a_large_buffer_spills_into_a_neighbour(column, neighbour):
    top = {"expect": [{"at": "dout", "same_as": "din"}]}
    result = aiesim.run(
        chain(top, mem=buffer(TILE * 3 // 4, num_buffers=2, tile=[column, 0])), iterations=2, strict=True
    )
    assert result.ok
    assert {tile.column: tile.bytes for tile in result.tiles} == {column: 4 * TILE, neighbour: 2 * TILE}


def test_an_unpinned_spill_warns_and_its_fix_works(tmp_path):
    scenario = chain(mem=buffer(TILE + 64))
    design = Saved(scenario, tmp_path)
    (warning,) = map(str, mapped(design.path).warnings)
    assert warning.startswith(design.at("mem") + "mem spills into a neighbour of memory tile [5, 0]")
    assert warning.endswith("Pin it with tile: [5, 0].")
    assert not mapped(changed(scenario, mem={"tile": [5, 0]})).warnings


def test_large_buffers_go_first_when_small_ones_would_be_in_their_way():
    small, large = (lanes(17, chain(**{name: buffer(size)})) for name, size in (("s", TILE // 4), ("t", TILE * 3 // 4)))
    for section in ("sources", "sinks"):
        large[section] = {f"z{name}": node for name, node in large[section].items()}
    large["connections"] = [
        {k: f"z{v}" if str(v).startswith("d") else v for k, v in c.items()} for c in large["connections"]
    ]
    assert {tile.bytes for tile in mapped(side_by_side(small, large) | {"device": "xcve2302"}).tiles} == {4 * TILE}


def test_the_compilers_bds_are_spread_when_they_can_be_and_warned_of_when_not():
    pattern = tiles([4, 4, 1], (0, 4, 2), (1, 4, 2), (2, 1, 10))  # 20 BDs in AMD's compiler
    apart = [fan(name, 1, buffer(8, 8, 10), read=pattern) for name in "abc"]
    assert len(mapped(side_by_side(*apart)).tiles) == 2
    (warning,) = mapped(fan("a", 3, buffer(8, 8, 10), read=pattern)).warnings
    assert "AMD's compiler will probably run out of BDs in memory tile [5, 0]" in warning.cause
    assert all(f"a.out[{n}] 20" in warning.cause for n in range(3))


@pytest.mark.parametrize(("readers", "columns"), [(7, {9: 6, 10: 1}), (12, {8: 2, 9: 6, 10: 4})])
def test_ports_beyond_six_take_the_first_channels_of_the_neighbours(readers, columns):
    scenario = in_order("mem", readers, buffer(64, tile=[9, 0]))
    channels = [channel for channel in compiled(scenario).machine.channels if not channel.writes]
    assert Counter(channel.site.column for channel in channels) == columns
    assert all(channel.number < 4 for channel in channels if channel.site.column != 9)
    result = aiesim.run(scenario)
    assert result.ok
    assert "AMD's compiler may refuse mem" in result.headline


def test_a_neighbour_that_lends_channels_has_fewer_for_its_own_buffers():
    scenario = fan("mem", 10, buffer(64, tile=[0, 0]))
    scenario["buffers"]["own"] = buffer(8, initial_value=0, tile=[1, 0])
    for n in range(3):
        scenario["sinks"][f"t{n}"] = plio()
        scenario["connections"].append(wire(f"own.out[{n}]", f"t{n}"))
    (problem,) = compiled(scenario).problems
    assert problem.kind == "resources" and "ports need MM2S channels" in problem.cause


PINNED = {"tile": [2, 0]}
MISFITS = {
    "a tile that is not there": (
        chain(mem=buffer(8, tile=[38, 0])), "mem",
        "mem is pinned to memory tile [38, 0], which xcve2802 lacks.\nChoose one from [0, 0] to [37, 1].",
        {"mem": {"tile": [37, 1]}},
    ),
    "more than two tiles": (
        chain(mem=buffer(TILE, num_buffers=3)), "mem",
        "mem fits no memory tile: it needs 1,572,864 bytes, and a tile with a neighbour has 1,048,576.",
        {"mem": {"num_buffers": 2}},
    ),
    "an odd address": (
        chain(mem=buffer(8, address=6, **PINNED)), "mem",
        "mem does not fit memory tile [2, 0]: its address 6 is not that of a word in the tile.",
        {"mem": {"address": 8}},
    ),
    "an address past the end": (
        chain(mem=buffer(8, address=4 * TILE, **PINNED)), "mem",
        "mem does not fit memory tile [2, 0]: its address 524288 is not that of a word in the tile.",
        {"mem": {"address": 4 * TILE - 4}},
    ),
    "overlapping addresses": (
        chain(a=buffer(64, address=0, **PINNED), b=buffer(64, address=252, **PINNED)), "b",
        "b does not fit memory tile [2, 0]: it needs 256 bytes from address 252, and the tile has 524,288 and holds a "
        "at 0 to 256.",
        {"b": {"address": 256}},
    ),
    "a full tile": (
        side_by_side(fan("a", 1, buffer(TILE // 2, **PINNED)), fan("b", 1, buffer(TILE // 2 + 64, **PINNED))), "b",
        "b does not fit memory tile [2, 0]: it needs 262,400 bytes, and the tile has 524,288 and holds a at 0 to "
        "262,144.",
        {"b": {"shape": [TILE // 2]}},
    ),
    "a spill past the array's edge": (
        chain(mem=buffer(8, address=4 * TILE - 4, tile=[37, 0])), "mem",
        "mem does not fit memory tile [37, 0]: it needs 32 bytes from address 524,284, and the tile has 524,288; no "
        "neighbour has room for the rest.",
        {"mem": {"tile": [36, 0]}},
    ),
    "mixed bank modes": (
        chain(a=buffer(8, **PINNED), b=buffer(8, banks="linear", **PINNED)), "b",
        "b does not fit memory tile [2, 0]: a is there, with the other bank mode.",
        {"a": {"banks": "linear"}},
    ),
    "fifteen readers": (
        fan("mem", 15, buffer(8)), "mem",
        "mem fits no memory tile: 15 ports need MM2S channels (mem.out[0], mem.out[1],",
        None,
    ),
    "seven ports of two buffers": (
        side_by_side(fan("a", 4, buffer(8, **PINNED)), fan("b", 3, buffer(8, **PINNED))), "b",
        "b does not fit memory tile [2, 0]: 7 ports need MM2S channels (a.out[0],",
        {"b": {"tile": [3, 0]}},
    ),
    "too many buffers for a tile each": (
        lanes(18, chain(mem=buffer(8))) | {"device": "xcve2302", "buffers_per_tile": 1}, "mem_17",
        "mem_17 finds no room in the 17 memory tiles of xcve2302 at 1 to a tile.",
        None,
    ),
    "too many BDs": (
        fan("mem", 2, buffer(8, num_buffers=13)), "mem",
        "mem fits no memory tile: a pool runs out of BDs whichever channels are chosen: even channels need 39 of 24",
        {"mem": {"num_buffers": 12}},
    ),
    "a channel that is not there": (
        changed(chain(mem=buffer(8)), to_mem={"write_channel": 6}), "mem",
        "mem fits no memory tile: its ports find no channels (mem.in[0] on 6): each direction has channels 0 to 5",
        {"to_mem": {"write_channel": 5}},
    ),
    "one channel for two ports": (
        changed(
            chain(a=buffer(8, **PINNED), b=buffer(8, **PINNED)), to_a={"write_channel": 1}, to_b={"write_channel": 1}
        ),
        "b",
        "b does not fit memory tile [2, 0]: its ports find no channels (a.in[0] on 1, b.in[0] on 1)",
        {"to_b": {"write_channel": None}},
    ),
    "five readers of a spilling buffer": (
        fan("mem", 5, buffer(TILE + 64)), "mem",
        "mem fits no memory tile: its ports find no channels: each direction has channels 0 to 5, one for each port, "
        "and only 0 to 3 reach the neighbour tile",
        {"mem": {"shape": [TILE]}},
    ),
    "a full device": (
        lanes(18, chain(mem=buffer(TILE - 64))) | {"device": "xcve2302"}, "mem_17",
        "mem_17 finds no room in the 17 memory tiles of xcve2302: all buffers need 9,211 of 8,704 KiB, 18 of 102 input",
        {"mem_17": {"shape": [64]}},
    ),
}  # fmt: skip


@pytest.mark.parametrize(("scenario", "entry", "text", "fix"), MISFITS.values(), ids=MISFITS)
def test_what_does_not_fit(scenario, entry, text, fix, tmp_path):
    design = Saved(scenario, tmp_path)
    result = design.run()
    assert result.verdict == "illegal"
    assert failure(result, "resources").startswith(design.at(entry) + text)
    if fix:
        mapped(changed(scenario, **fix))


def test_buffers_that_fit_only_across_the_tiles_borders_are_unknown_until_they_are_pinned():
    words = TILE * 5 // 8
    scenario = lanes(18, chain(mem=buffer(words))) | {"device": "xcve2302"}
    result = aiesim.run(scenario)
    assert result.verdict == "unknown"
    assert "though a packing may exist: all buffers need 5,760 of 8,704 KiB" in result.checks[0].message
    pins = {f"mem_{n}": {"tile": [n * words // TILE, 0], "address": 4 * (n * words % TILE)} for n in range(18)}
    assert mapped(changed(scenario, **pins)).machine


def test_the_memory_tiles_of_a_column_send_at_most_ten_streams():
    scenario = side_by_side(fan("a", 6, buffer(8, tile=[9, 0])), fan("b", 5, buffer(8, tile=[9, 1])))
    text = "11 streams must leave the tiles of column 9 from memory row 0 to memory row 1, and only 10 wires lead out"
    assert failure(aiesim.run(scenario), "routing").startswith(text)
    assert mapped(changed(scenario, b={"tile": [10, 1]})).machine


@pytest.mark.parametrize("seed", range(15))
def test_random_packings_keep_every_limit(seed):
    rng = random.Random(seed)
    sizes = [7, 1000, 30000, 70000, TILE + 5]
    fans = [
        fan(f"m{n}", rng.randint(1, 4), buffer(size, num_buffers=rng.randint(1, 3) if size < 70000 else 1))
        for n, size in enumerate(rng.choices(sizes, k=28))
    ]
    machine = mapped(side_by_side(*fans)).machine
    spans, channels, bds, streams = [], [], {}, {}
    for copy in machine.buffers:
        start = copy.site.column * TILE + copy.address
        spans.append((copy.site.row, start, copy.words))
        assert start >= 0 and copy.address % 64 == 0
    for channel in machine.channels:
        assert channel.number < (4 if machine.buffer[channel.bds[0].buffer].words > TILE else 6)
        channels.append((channel.site, channel.writes, channel.number))
        pool, way = (channel.site, channel.number % 2), (channel.site.column, channel.writes)
        bds[pool], streams[way] = bds.get(pool, 0) + len(channel.bds), streams.get(way, 0) + 1
    spans.sort()
    assert all(a[0] != b[0] or a[1] + a[2] <= b[1] for a, b in pairwise(spans))
    assert len(set(channels)) == len(channels)
    assert max(bds.values()) <= 24
    assert max(streams.values()) <= 10


def test_the_order_of_entries_changes_nothing():
    scenario = lanes(5, chain(a=buffer(96, num_buffers=2), k=kernel(70, 32), b=buffer(48)))
    backwards = {k: dict(reversed(v.items())) if isinstance(v, dict) else v[::-1] for k, v in scenario.items()}
    assert aiesim.run(backwards).to_dict() == aiesim.run(scenario).to_dict()


def test_names_that_differ_only_in_a_number_or_its_absence():
    names = ["out", "out0", "out00", "out1a", "out_", "out10"]
    nodes = {"din": plio()} | {name: plio() for name in names}
    assert set(aiesim.run(graph(nodes, [f"din > {name}" for name in names])).ports) == {"din", *names}
