"""Stars in `at`, and what is said of an order that fails."""

import re
from itertools import permutations

import pytest

import aiesim
from aiesim import InputError
from tests.mlir_aie.programs import (
    FROM,
    ROUND_TRIP,
    TO,
    changed,
    core,
    device,
    explicit,
    fifo,
    flow,
    forever,
    function,
    line_of,
    link,
    memcpy,
    packet_flow,
    passing,
    pipeline,
    sequence,
    split,
    wait,
)

SAME = [{"at": "b", "same_as": "a"}]
SIDES = (("%a", "in", 0), ("%b", "out", 1))
TILED = "[<size = 4, stride = 64>, <size = 4, stride = 4>, <size = 4, stride = 16>, <size = 4, stride = 1>]"
TURNED = "[<size = 8, stride = 1>, <size = 32, stride = 8>]"


def ends(text, *names):
    return ", ".join(f"{name} ({line_of(text, 'objectfifo @' + name.partition('.')[0] + '(')})" for name in names)


def test_a_star_matches_part_of_a_name_and_carries_it_over(run):
    result = run(split(y=("", TURNED)), expect=[{"at": "y*.prod", "same_as": "x*.prod"}, *SAME])
    assert {c.at: c.ok for c in result.checks if c.kind == "order"} == {"y0.prod": True, "y1.prod": True, "b": False}


def test_a_star_matches_each_consumer_and_a_fix_changes_only_the_wrong_one(saved, cli):
    consumers = fifo("in", "%shim", f"%core, %mem {FROM} {TURNED}")
    drain = fifo("copy", "%mem", "%core5"), link("@in", "@copy"), fifo("back", "%core5", "%shim")
    host = memcpy("%c", "back", 2), *ROUND_TRIP, wait("back")
    text = pipeline(
        *host, parts=[*drain, core("%core5", forever(passing("copy", "back")))], more=", %c : memref<1024xi32>"
    )
    program = saved(changed(text, fifo("in", "%shim", "%core"), consumers))
    facts = saved('expect:\n  - {at: "in.cons[*]", same_as: a}\n  - {at: c, same_as: a}\n', "facts.yaml")
    done = cli("run", program, facts, "--fix", "fix.yaml")
    assert "facts.yaml:3: sample 1 at c is wrong" in done.out
    assert cli("run", program, facts, "fix.yaml").status == 0
    removed = cli("run", program, facts, "--set", 'objectfifos={in: {dimensions: {"cons[1]": []}}}', "--json")
    assert removed.status == 0
    assert '"at": "in.cons[0]"' in removed.out


@pytest.mark.parametrize(
    ("x", "y", "wrong", "dimensions"),
    [
        ((TILED, TILED), ("", ""), ("y0.cons", "y1.cons"), TILED),
        ((TURNED, TURNED), ("", ""), ("y0.cons", "y1.cons"), TURNED),
        ((TURNED, TURNED), (TURNED, ""), ("y1.cons",), TURNED),
        ((TURNED, TURNED), (TILED, TILED), ("y0.cons", "y1.cons"), TURNED),
    ],
    ids=["missing", "not its own inverse", "missing in one branch", "wrong"],
)
def test_the_dimensions_that_undo_a_pattern_are_given(run, x, y, wrong, dimensions):
    text = split(x, y)
    result = run(text, expect=SAME)
    assert f"To mend it, give {ends(text, *wrong)} {FROM} {dimensions}." in result.checks[0].message
    assert re.search(r"patterns on its way are those of .*x0\.prod", result.checks[0].message)
    assert run(text, expect=SAME, **result.fixes[0].overlay).ok
    assert run(split(x, (dimensions, dimensions)), expect=SAME).ok


def test_dimensions_count_elements_and_one_change_may_mend_several_checks(run):
    text = split().replace("xi32>", "xi16>")
    wanted = {"rearrange": "(r c w) -> (c r w)", "axes": {"r": 8, "c": 8, "w": 4}}
    result = run(text, expect=[{"at": "y*.prod", "same_as": "x*.prod", **wanted}])
    dimensions = "[<size = 8, stride = 4>, <size = 8, stride = 32>, <size = 4, stride = 1>]"
    assert result.fixes[0].why == f"give {ends(text, 'x0.cons', 'x1.cons')} {FROM} {dimensions}"
    assert "The same change mends this too." in result.checks[1].message


def test_a_pattern_is_removed_if_nothing_else_will_do(run):
    text = split(y=(TILED, TILED))
    result = run(text, expect=[{"at": "out.prod", "contiguous": 512}])
    assert result.fixes[0].why == f"remove the {FROM} of {ends(text, 'y0.cons', 'y1.cons')}"


def test_a_stray_pattern_in_one_branch_is_removed_however_many_other_changes_were_tried(run):
    text = split(x=("", TURNED))
    assert run(text, expect=SAME).fixes[0].why == f"remove the {TO} of {ends(text, 'x1.prod')}"


@pytest.mark.parametrize(
    ("y", "wrong"),
    [(("", ""), ("y0.cons", "y1.cons")), ((TURNED, ""), ("y1.cons",))],
    ids=["both branches", "the second branch"],
)
def test_the_fix_follows_the_select_of_a_join(run, y, wrong):
    """Each core makes new data, in columns, and the join is to lay its slice down in rows."""
    joined = {"rearrange": "(c r) -> (k r c)", "axes": {"k": 2, "r": 32, "c": 8}, "select": {"k": "*"}}
    facts = {"functions": {"work": {"origins": "new"}}, "expect": [{"at": "b", "same_as": "y*.prod", **joined}]}
    text = split(y=y)
    (fix,) = run(text, **facts).fixes
    assert fix.why == f"give {ends(text, *wrong)} {FROM} {TURNED}"
    assert run(text, **facts, **fix.overlay).ok


def test_a_change_that_breaks_another_check_is_not_offered(run):
    result = run(
        pipeline(), expect=[{"at": "b", "same_as": "a", "transposed": [16, 16]}, {"at": "b", "contiguous": 256}]
    )
    assert result.verdict == "fail"
    assert not result.fixes
    assert "To mend it" not in result.checks[0].message


def test_a_change_is_no_fix_while_the_verdict_stays_unknown(run):
    result = run(split((TILED, TILED)), expect=SAME, host={"max_time": "1 s"})
    assert "To mend it" in result.checks[0].message
    assert not result.fixes


def test_without_a_change_the_likeliest_places_come_first(run):
    text = split((TILED, TURNED))
    result = run(text, expect=SAME)
    patterns, writes, reads, links, transfers = result.checks[0].message.splitlines()[1:]
    assert not result.fixes
    assert patterns == f"Check the pattern of {ends(text, 'x0.prod', 'x1.prod')}."
    assert writes.startswith(f"A {FROM} may be missing at {ends(text, 'y0.cons', 'y1.cons', 'in.cons')}")
    assert reads.startswith(f"A {TO} may be missing at {ends(text, 'out.prod')}")
    assert f"in the link at {line_of(text, 'link [@y0')}" in links
    assert f"linear transfers of out.cons ({line_of(text, 'memcpy_nd(%b')})" in transfers


def fanned(distributed, joined, words=(256,) * 4, columns=1):
    """Each column distributes its blocks to four cores, and joins them again. The orders list the cores."""
    tiles, parts, host, whole = [], [function("work")], [], sum(words)
    for c in range(columns):
        tiles += [f"%t{c}_{row} = aie.tile({c}, {row})" for row in range(6)]
        parts += [fifo(f"in{c}", f"%t{c}_0", f"%t{c}_1", 2, whole), fifo(f"out{c}", f"%t{c}_1", f"%t{c}_0", 2, whole)]
        for n, size in enumerate(words):
            tile, x, y = f"%t{c}_{n + 2}", f"x{c}_{n}", f"y{c}_{n}"
            parts += [fifo(x, f"%t{c}_1", tile, 2, size), fifo(y, tile, f"%t{c}_1", 2, size)]
            parts.append(core(tile, forever(passing(x, y))))
        xs, ys = (", ".join(f"@{side}{c}_{n}" for n in order) for side, order in (("x", distributed), ("y", joined)))
        starts = [str([sum(words[n] for n in order[:at]) for at in range(4)])[1:-1] for order in (distributed, joined)]
        parts += [link(f"@in{c}", xs, distributed=starts[0]), link(ys, f"@out{c}", joined=starts[1])]
        host += [memcpy(buffer, f"{name}{c}", number, 2 * whole, 2 * c * whole) for buffer, name, number in SIDES]
    waits, size = [wait(f"out{c}") for c in range(columns)], 2 * whole * columns
    return device(*parts, sequence(*host, *waits, a=size, b=size), tiles="\n".join(["", *tiles, ""]))


@pytest.mark.parametrize("wrong", list(permutations(range(4)))[1::3], ids=str)
@pytest.mark.parametrize("side", ["in0", "out0"])
def test_a_link_with_its_parts_in_another_order_is_the_one_that_is_mended(run, side, wrong):
    text = fanned(wrong, range(4)) if side == "in0" else fanned(range(4), wrong)
    (fix,) = run(text, expect=SAME).fixes
    parts = [f"{'x' if side == 'in0' else 'y'}0_{n}" for n in range(4)]
    assert fix.overlay == {"objectfifos": {side: {"parts": parts}}}
    assert fix.why.endswith(f"as [{', '.join('@' + part for part in parts)}]")
    assert run(text, expect=SAME, **fix.overlay).ok


def test_a_join_follows_a_distribute_that_is_not_in_the_order_of_its_names(run):
    text = fanned((2, 0, 3, 1), (1, 2, 3, 0))
    result = run(text, expect=SAME)
    assert result.fixes[0].overlay == {"objectfifos": {"out0": {"parts": ["y0_2", "y0_0", "y0_3", "y0_1"]}}}
    links = f"{line_of(text, 'link [@y')}, {line_of(text, 'link [@in')}"
    assert result.checks[0].message.endswith(f"The links on its way are at {links}.")


def test_the_links_of_all_columns_are_mended_together(run):
    text = fanned(range(4), (1, 0, 2, 3), columns=2)
    (fix,) = run(text, expect=SAME).fixes
    assert set(fix.overlay["objectfifos"]) == {"out0", "out1"}
    assert ", and likewise at design.mlir:" in fix.why


def test_unequal_parts_are_given_their_new_offsets(run):
    words = (64, 128, 256, 64)
    (fix,) = run(fanned(range(4), (1, 0, 2, 3), words), expect=SAME).fixes
    assert fix.why.endswith("as [@y0_0, @y0_1, @y0_2, @y0_3], with the offsets [0, 64, 192, 448]")
    assert run(fanned(range(4), range(4), words), expect=SAME).ok


@pytest.mark.parametrize(
    ("fifos", "message"),
    [
        ({"y0": {"parts": ["y1"]}}, "no link joins several objectFIFOs into y0, or distributes it"),
        ({"out": {"parts": ["y1", "y1"]}}, "these are not the parts of out.\nName each once: y0, y1."),
    ],
)
def test_parts_must_be_those_of_a_link(run, fifos, message):
    with pytest.raises(InputError, match=message):
        run(split(), objectfifos=fifos)


def test_without_fixes_swapped_branches_point_at_the_links_and_not_at_dimensions(saved):
    text = split(joined="@y1, @y0")
    message = aiesim.run(saved(text), [{"expect": SAME}], fixes=False).checks[0].message
    assert message.splitlines()[1].startswith(
        "A whole object arrives in the place of another. Check the order of the objectFIFOs and their offsets in the "
        f"link at {line_of(text, 'link [@y1')}"
    )
    assert "may be missing" not in message


def test_padding_is_checked_as_a_halo(run):
    rows = "[<size = 14, stride = 14>, <size = 14, stride = 1>]"
    pads = "{padDimensions = #aie<bd_pad_layout_array[<const_pad_before = 1, const_pad_after = 1>, %s]>}"
    parts = [fifo("in", "%shim", "%mem", words=196), link("@in", "@x"), fifo("out", "%core", "%shim"), function("work")]
    host = sequence(memcpy("%a", "in", 0, 784), *ROUND_TRIP[1:], a=784)
    framed = {"at": "x.cons", "same_as": "a", "rearrange": "y x -> y x", "axes": {"y": 14, "x": 14}}
    for before, after, verdict in ((1, 1, "pass"), (2, 0, "fail")):
        attributes = pads % f"<const_pad_before = {before}, const_pad_after = {after}>"
        padded = fifo("x", f"%mem {TO} {rows}", "%core", attributes=attributes)
        text = device(padded, *parts, core("%core", forever(passing("x", "out"))), host)
        assert run(text, expect=[framed | {"halo": {"y": 1, "x": 1}}]).verdict == verdict


def test_a_gap_in_the_output_points_at_the_transfers_alone(run):
    result = run(changed(split(), memcpy("%b", "out", 1), memcpy("%b", "out", 1, 512)), expect=SAME)
    (check,) = (check for check in result.checks if check.kind == "order")
    (advice,) = check.message.splitlines()[1:]
    assert advice.startswith("Check the offsets and the order of the linear transfers of out.cons")


def test_a_hosts_pattern_and_a_kernels_are_suspects(run):
    text = changed(pipeline(), "[1, 1, 1, 1024][0, 0, 0, 1]", "[1, 1, 32, 32][0, 0, 1, 32]")
    backwards = {"work": {"origins": {"order": list(range(255, -1, -1))}}}
    assert run(text, functions=backwards, expect=SAME).checks[0].message.splitlines()[1:3] == [
        f"Check the pattern of in.prod ({line_of(text, 'memcpy_nd(%a')}).",
        "Check the `origins` of out.prod.",
    ]


def test_packets_are_suspects(run):
    sent = memcpy("%a", "in", 0, extra=", packet = <pkt_id = 1, pkt_type = 0>")
    text = explicit(blocks=4, host=(sent, *ROUND_TRIP[1:]))
    text = changed(text, flow("%shim", 0, "%core", 0), packet_flow(1, "%shim", 0, "%core", 0))
    result = run(text, expect=[SAME[0] | {"transposed": [16, 16]}])
    assert "Check the ids and the lengths of the packets of in (" in result.checks[0].message
