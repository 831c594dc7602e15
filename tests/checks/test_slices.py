"""Order checks across a split or a join, and samples that are written and never read."""

import itertools
import json
import math
import random

import pytest

import aiesim
from aiesim.access.rearrange import NamedAxis
from aiesim.checks.order import same_as
from aiesim.checks.slices import slice_of
from tests.designs.graphs import Saved, buffer, changed, failure, graph, kernel, plio, port, tiles, wire

AXES = {"k": 2, "r": 4, "c": 8}
SPLIT = {"at": "mm_*.in[0]", "same_as": "din", "rearrange": "k r c -> c r", "axes": AXES, "select": {"k": "*"}}
JOIN = {"at": "dout", "same_as": "mm_*.out[0]", "rearrange": "c r -> k r c", "axes": AXES, "select": {"k": "*"}}
FIRST_IN = SPLIT | {"at": "mm_0.in[0]", "select": {"k": 0}}
FIRST_OUT = JOIN | {"same_as": "mm_0.out[0]", "select": {"k": 0}}
WHOLE_OUT = {"at": "dout", "same_as": "mm_0.out[0]", "rearrange": "c r -> r c", "axes": {"r": 4, "c": 8}}


def dealt(reads, writes, shape, inputs, outputs, expect):
    """One kernel for each pair of patterns, between two buffers of one shape."""
    nodes = {"din": plio(), "deal": buffer(*shape), "join": buffer(*shape), "dout": plio()}
    wires = ["din > deal", wire("join", "dout", name="out")]
    for n, (read, write) in enumerate(zip(reads, writes, strict=True)):
        nodes[f"mm_{n}"] = kernel(9, inputs, outputs)
        wires.append(wire(f"deal.out[{n}]", f"mm_{n}", read=read, name=f"read{n}"))
        wires.append(wire(f"mm_{n}", f"join.in[{n}]", write=write, name=f"write{n}"))
    return graph(nodes, wires, expect=list(expect))


def half(row, column=0):
    return tiles([1, 4], (0, 1, 8), offset=[column, row])


def halves(*expect, **changes):
    patterns = [half(0), half(4)]
    return changed(dealt(patterns, patterns, [8, 8], 32, port(32, origins="new"), expect), **changes)


def test_a_star_that_selects_passes_over_names_without_a_number():
    renamed = json.loads(json.dumps(halves(SPLIT, JOIN)).replace("join", "mm_all"))
    assert aiesim.run(renamed).headline == "PASS: samples arrive in order. Not checked: rate."


def wrong_orders(result):
    return [check for check in result.checks if check.kind == "order" and not check.ok]


def looped(sizes, memory, loops, k):
    """The cells of slice k of a buffer whose axes lie in the order `memory`, in the order of these loops."""
    cells = []
    for counters in itertools.product(*(range(sizes[axis]) for axis in loops)):
        index, cell = dict(zip(loops, counters, strict=True)) | {"k": k}, 0
        for axis in memory:
            cell = cell * sizes[axis] + index[axis]
        cells.append(cell)
    return cells


@pytest.mark.parametrize("long_block", [0, 1 << 18], ids=["as it arrives", "in blocks"])
@pytest.mark.parametrize("seed", range(12))
def test_a_slice_holds_just_where_nested_loops_give_the_same_cells(seed, long_block, monkeypatch):
    monkeypatch.setattr(same_as, "_LONG_BLOCK", long_block)
    rng = random.Random(seed)
    sizes = {"k": rng.choice([2, 3]), "a": rng.choice([2, 4]), "b": 4}
    real = rng.sample("kab", 3), rng.sample("ab", 2)
    said = real if seed % 2 else (rng.sample("kab", 3), rng.sample("ab", 2))
    memory, loops = (" ".join(side) for side in said)
    slices, size = range(sizes["k"]), sizes["a"] * sizes["b"]
    expect = [
        SPLIT | {"rearrange": f"{memory} -> {loops}", "axes": sizes},
        JOIN | {"rearrange": f"{loops} -> {memory}", "axes": sizes},
    ]
    patterns = [{"order": looped(sizes, *real, k)} for k in slices]
    result = aiesim.run(dealt(patterns, patterns, [math.prod(sizes.values())], size, size, expect), fixes=False)
    wrong = [k for k in slices if looped(sizes, *real, k) != looped(sizes, *said, k)]
    assert sorted(check.at for check in wrong_orders(result)) == ["dout"] * len(wrong) + [
        f"mm_{k}.in[0]" for k in wrong
    ]
    assert ("samples arrive in order" in result.headline) == (not wrong)


def test_two_selected_axes_and_a_repeat():
    sizes = {"i": 2, "r": 2, "j": 2, "c": 4, "again": 3}
    nodes = {"din": plio(), "mem": buffer(8, 4)} | {f"k{i}_{j}": kernel(9, 24, []) for i in (0, 1) for j in (0, 1)}
    wires = [
        wire(f"mem.out[{2 * i + j}]", f"k{i}_{j}", read=tiles([4, 2], (0, 0, 3), offset=[4 * j, 2 * i]))
        for i, j in itertools.product((0, 1), repeat=2)
    ]
    check = {"at": "k*_*", "same_as": "din", "rearrange": "i r j c -> again r c", "axes": sizes}
    scenario = graph(nodes, ["din > mem", *wires], expect=[check | {"select": {"i": "*", "j": "*"}}])
    assert "samples arrive in order" in aiesim.run(scenario).headline
    scenario["expect"] = [check | {"at": "k0_0", "select": {"i": 0, "j": 0}}]
    assert "order of din where i=0 j=1 (and 2 more slices)" in aiesim.run(scenario).unchecked


@pytest.mark.parametrize("dtype", ["int8", "int16", "cint32"])
def test_a_join_of_samples_that_a_kernel_has_resized(dtype):
    patterns = [tiles([4, 4], offset=[4 * k, 0]) for k in (0, 1)]
    check = {"at": "dout", "same_as": "mm_*.in[0]", "rearrange": "r c -> r k c", "axes": {"r": 4, "k": 2, "c": 4}}
    scenario = dealt(patterns, patterns, [8, 4], 16, port(16, dtype=dtype, origins="keep"), [JOIN | check])
    scenario = changed(scenario, join={"dtype": dtype}, dout={"dtype": dtype})
    assert aiesim.run(scenario).ok
    result = aiesim.run(changed(scenario, write0={"write": patterns[1]}, write1={"write": patterns[0]}))
    assert [check.message.split(" at dout")[0][-8:] for check in wrong_orders(result)] == ["sample 0", "sample 4"]
    assert result.fixes


@pytest.mark.parametrize(
    ("expect", "unchecked"),
    [
        ([SPLIT, JOIN], []),
        ([FIRST_IN, FIRST_IN, JOIN], ["order of din where k=1", "order through deal.out[1]"]),
        ([SPLIT, FIRST_OUT], ["order of dout where k=1", "order through join.in[1]"]),
    ],
)
def test_slices_that_no_check_selects_are_not_checked(expect, unchecked):
    result = aiesim.run(halves(*expect))
    assert (result.verdict, result.unchecked) == ("pass", [*unchecked, "rate"])
    assert ("samples arrive in order" in result.headline) == (not unchecked)


def test_a_failure_names_the_slice_in_the_users_axes():
    message = failure(aiesim.run(halves(SPLIT, read1={"read": half(0)})), "order")
    assert "sample 0 at mm_1.in[0] is wrong: expected k=1 r=0 c=0 [din instance 0 sample 32], got" in message
    assert "rearranged k r c -> c r for k=1)" in message


@pytest.mark.parametrize(
    ("changes", "why"),
    [
        ({"read1": {"read": half(0)}}, "Set offset[1] to 4 in the read pattern of deal.out[1]."),
        ({"read1": {"read": half(0, 4)}}, "Set offset to [0, 4] in the read pattern of deal.out[1]."),
        ({"write1": {"write": half(0)}}, "Set offset[1] to 4 in the write pattern of join.in[1]."),
        (
            {"write0": {"write": tiles([1, 1], (0, 1, 8), (1, 1, 4))}},
            "Swap loops 0 and 1 of tile_traversal in the write",
        ),
        ({"out": {"read": tiles([1, 1], (1, 1, 8), (0, 1, 8))}}, "Swap loops 0 and 1 of tile_traversal in the read"),
    ],
)
def test_a_pattern_of_a_split_or_a_join_is_mended(changes, why):
    assert aiesim.run(halves(SPLIT, JOIN, **changes)).fixes[0].why.startswith(why)


def test_a_plain_check_across_a_split_or_a_join_points_to_select():
    split = failure(aiesim.run(halves({"at": "mm_0", "same_as": "din"})), "order")
    assert "\nmm_0.in[0] gets only a part of din, which is split at deal. If that is meant, put an axis k only" in split
    join = failure(aiesim.run(halves(WHOLE_OUT)), "order")
    assert "\ndout gets the data of several ports, which meet at join. To compare one slice of it with mm_0" in join
    assert "select" not in failure(aiesim.run(halves(FIRST_IN, read0={"read": half(4)})), "order")


def test_no_fix_drops_what_another_writer_gives():
    result = aiesim.run(halves(WHOLE_OUT))
    assert not result.fixes
    assert "mend it" not in failure(result, "order")


def test_no_fix_takes_a_slice_from_the_only_port_that_reads_it():
    result = aiesim.run(halves(FIRST_IN, read0={"read": half(4)}, read1={"read": half(0)}))
    assert "read pattern" not in failure(result, "order")
    assert all("samples of" not in aiesim.run(result.scenario, [fix.overlay]).headline for fix in result.fixes)


def test_no_fix_shortens_a_fill_that_an_unchecked_port_reads_too():
    check = {"at": "mm_0", "same_as": "din", "rearrange": "r c -> c r", "axes": {"r": 4, "c": 8}}
    scenario = halves(check, read1={"read": half(0, 8)})
    scenario["connections"][0]["write"] = tiles([8, 8])
    assert "mend it" not in failure(aiesim.run(scenario), "order")


def test_a_change_that_is_illegal_does_not_hide_that_of_another_buffer():
    wanting_all = {"at": "mm_0", "same_as": "din", "rearrange": "k r c -> k c r", "axes": AXES}
    result = aiesim.run(halves(wanting_all, JOIN, write1={"write": half(0)}))
    assert any("set offset[1] to 4 in the write pattern of join.in[1]" in each.message for each in wrong_orders(result))


def test_a_writer_that_nothing_reads_is_a_warning():
    scenario = halves(WHOLE_OUT, out={"read": tiles([8, 4])})
    result = aiesim.run(scenario)
    assert result.ok
    assert "samples of join.in[1] that nothing reads" in result.unchecked
    assert "nothing that join.in[1] writes is ever read, so all its samples are lost." in result.warnings[0]
    assert aiesim.run(scenario, strict=True).verdict == "fail"


@pytest.mark.parametrize(
    ("check", "message"),
    [
        (FIRST_IN | {"select": {}}, "If this port gets one slice along it, say which, as in select: {k: 0}."),
        (FIRST_IN | {"select": {"k": 2}}, "select has k: 2, but the indices of that axis go from 0 to 1."),
        (FIRST_IN | {"select": {"k": -1}}, "-1 is not an index."),
        (FIRST_IN | {"select": {"k": "one"}}, "'one' is not an index."),
        (FIRST_IN | {"select": {"kk": 0}}, "select has the axis 'kk', which rearrange does not have."),
        (FIRST_IN | {"select": {"k": 0, "r": 0}}, "select has the axis r, which stands on both sides of the arrow."),
        (FIRST_IN | {"select": {"k": "*"}}, "what a * of at or same_as has matched, and they have none."),
        (FIRST_OUT | {"axes": {"r": 4, "c": 8}}, "rearrange does not give the size of k."),
        ({"at": "dout", "same_as": "din", "select": {"k": 0}}, "select: this applies only with rearrange."),
        (SPLIT | {"at": "m*.in[0]"}, "select needs a number for k, but in mm_0.in[0] the * matches 'm_0'."),
        (JOIN | {"select": {"k": "*", "r": "*"}}, "select has more stars than same_as"),
        (JOIN | {"same_as": "nn_*.out[0]"}, "'nn_*.out[0]' matches nothing."),
    ],
)
def test_refusals(check, message, tmp_path):
    design = Saved(halves(check), tmp_path)
    with pytest.raises(aiesim.InputError) as error:
        design.run()
    assert str(error.value).startswith(design.at("expect[0]"))
    assert message in str(error.value)


@pytest.mark.parametrize("seed", range(30))
def test_a_slice_holds_the_places_whose_indices_are_chosen(seed):
    rng = random.Random(seed)
    sizes, parts = {name: rng.choice([1, 2, 3, 7, 20]) for name in "abc"}, rng.choice([1, 2, 4])
    select = {name: rng.randrange(sizes[name]) for name in rng.sample("abc", 2)}
    picked = slice_of(tuple(NamedAxis(*each) for each in sizes.items()), select)
    indices = [dict(zip("abc", each, strict=True)) for each in itertools.product(*map(range, sizes.values()))]
    block = [select.items() <= each.items() for each in indices for _ in range(parts)]
    for _ in range(30):
        start, count = rng.randrange(3 * len(block)), rng.choice([0, 1, 5, rng.randrange(2 * len(block))])
        assert picked.holds(start, count, parts).tolist() == [
            block[n % len(block)] for n in range(start, start + count)
        ]
