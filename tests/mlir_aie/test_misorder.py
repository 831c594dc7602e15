"""Stars in `at`, and what is said of an order that fails."""

import re

import pytest

from tests.mlir_aie.programs import (
    FROM,
    ROUND_TRIP,
    TO,
    changed,
    core,
    explicit,
    fifo,
    flow,
    forever,
    line_of,
    link,
    memcpy,
    packet_flow,
    passing,
    pipeline,
    split,
    wait,
)

SAME = [{"at": "b", "same_as": "a"}]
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


def test_swapped_branches_point_at_the_links_and_not_at_dimensions(run):
    text = split(joined="@y1, @y0")
    message = run(text, expect=SAME).checks[0].message
    assert message.splitlines()[1].startswith(
        "A whole object arrives in the place of another. Check the order of the objectFIFOs and their offsets in the "
        f"link at {line_of(text, 'link [@y1')}"
    )
    assert "may be missing" not in message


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
