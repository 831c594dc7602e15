"""A failed order check comes with the pattern that mends it."""

import random

import pytest

import aiesim
from tests.designs.graphs import (
    SAME,
    Saved,
    buffer,
    chain,
    changed,
    columns,
    failure,
    graph,
    kernel,
    lanes,
    plio,
    tiles,
    wire,
)
from tests.diagnose.mistakes import DESIGNS, mistaken
from tests.engine.seeds import seeds

TRANSPOSING = chain({"expect": [SAME | {"transposed": [6, 4]}]}, mem=buffer(4, 6))


def mended(scenario):
    """The failed result, once its first fix has been seen to pass."""
    result = aiesim.run(scenario)
    assert result.verdict == "fail"
    assert aiesim.run(scenario, [result.fixes[0].overlay]).ok
    return result


@pytest.mark.parametrize("design", DESIGNS, ids=lambda design: design.__name__)
def test_the_designs_are_right_before_a_mistake(design):
    assert aiesim.run(design(random.Random(0))).ok


def test_random_mistakes_in_one_field_are_mended_where_they_were_made():
    failed = 0
    for seed in seeds(0, 50):
        scenario, port = mistaken(random.Random(seed))
        try:
            result = aiesim.run(scenario, nominal=True)
        except aiesim.InputError:
            continue
        if wrong := [check for check in result.checks if check.kind == "order" and not check.ok]:
            failed += 1
            assert result.fixes, seed
            assert port in wrong[0].nodes, seed
    assert failed > 15


def test_the_bundled_mistake_is_mended_through_a_file(tmp_path):
    result = aiesim.run("wrong_tiling", fix=tmp_path / "fix.yaml")
    assert ".tiling_dimension = {1, 1, 1024}," in failure(result, "order")
    assert aiesim.run("wrong_tiling", [tmp_path / "fix.yaml"]).ok


def test_a_slip_is_mended_in_the_users_own_spelling_and_at_their_line(tmp_path):
    design = Saved(changed(TRANSPOSING, to_dout={"read": tiles([1, 6], (0, 1, 3))}), tmp_path)
    lines = failure(mended(design.path), "order").splitlines()
    told = "to mend it, set tile_traversal[0].wrap to 4 in the read pattern of mem.out[0]. In C++:"
    assert lines[1] == design.at("connections[1]") + told
    assert lines[2] == "  adf::read_access(mem.out[0]) = adf::tiling({"


def test_a_view_with_its_dimensions_swapped_is_not_mended_by_one_larger_than_the_buffer():
    read = tiles([2, 4], (0, 2, 8)) | {"buffer_dimension": [4, 16]}
    blocks = SAME | {"rearrange": "(r b c) -> (b r c)", "axes": {"r": 4, "b": 8, "c": 2}}
    scenario = changed(chain({"expect": [blocks]}, mem=buffer(16, 4)), to_dout={"read": read})
    assert mended(scenario).fixes[0].why.startswith("Set buffer_dimension to [16, 4] in the read pattern")


def test_the_line_is_that_of_the_cpp_after_an_import():
    scenario = changed(TRANSPOSING, to_dout={"read": tiles([1, 6], (0, 1, 3)), "declared_at": "graph.h:42"})
    assert "\ngraph.h:42: to mend it" in failure(mended(scenario), "order")


@pytest.mark.parametrize(
    ("pattern", "why"),
    [
        (tiles([1, 1], (0, 1, 4), (1, 1, 6)), "Swap loops 0 and 1 of tile_traversal in the read pattern"),
        ({"sizes": [4, 6], "strides": [1, 2]}, "Set strides[1] to 4 in the read pattern"),
        ({"rearrange": "row column -> row column"}, 'Set rearrange to "row column -> column row" in the read pattern'),
        (None, "Give mem.out[0] read: {buffer_dimension: [4, 6], tiling_dimension: [1, 6],"),
        ({"order": list(range(23, -1, -1))}, "Give mem.out[0] read: {buffer_dimension: [4, 6],"),
    ],
)
def test_every_spelling_and_none(pattern, why):
    scenario = changed(TRANSPOSING, to_dout={"read": pattern})
    assert mended(scenario).fixes[0].why.startswith(why)


def test_the_pattern_at_fault_is_blamed_and_not_the_nearest():
    scenario = chain({"expect": [SAME]}, a=buffer(4, 6), b=buffer(4, 6))
    scenario = changed(scenario, to_b={"read": tiles([1, 6], (0, 0, 4)), "write": columns(4, 6)})
    assert mended(scenario).checks[0].nodes == ("a", "a.out[0]")


BY_ROWS, BY_COLUMNS = tiles([1, 1], (0, 1, 4), (1, 1, 4)), tiles([1, 1], (1, 1, 4), (0, 1, 4))


def two_reads(first, second, *expect):
    scenario = chain({"expect": list(expect)}, a=buffer(4, 4), k=kernel(9, 16), b=buffer(4, 4))
    return changed(scenario, to_k={"read": first}, to_dout={"read": second})


@pytest.mark.parametrize(
    ("first", "second", "blamed"),
    [(BY_COLUMNS, BY_ROWS, "a"), (columns(4, 4), BY_ROWS, "a"), (BY_ROWS, BY_COLUMNS, "b")],
)
def test_a_buffer_that_keeps_the_order_is_not_made_to_undo_the_mistake_of_another(first, second, blamed):
    (check,) = mended(two_reads(first, second, SAME)).checks
    assert check.nodes == (blamed, f"{blamed}.out[0]")
    assert "as right" not in check.message


def test_where_either_of_two_buffers_may_be_wrong_the_message_says_which_is_taken_as_right():
    transposed = SAME | {"transposed": [4, 4]}
    message = failure(mended(two_reads(BY_COLUMNS, BY_COLUMNS, transposed)), "order")
    assert "in the read pattern of a.out[0]" in message
    assert "\nThis takes the pattern of b.out[0] as right. If the mistake is there, this only makes up" in message
    message = failure(mended(two_reads(BY_COLUMNS, BY_COLUMNS, transposed, transposed | {"at": "k"})), "order")
    assert "in the read pattern of b.out[0]" in message and "as right" not in message


def two_transposes(first_read, *expect):
    scenario = chain({"expect": list(expect)}, din=plio(instances=4), a=buffer(4, 8), k=kernel(9, 8), b=buffer(8, 4))
    linear = {"write": tiles([8, 4])}
    return changed(scenario, to_k={"read": first_read}, to_b=linear, to_dout={"read": columns(8, 4)})


def test_a_linear_write_is_not_made_to_undo_a_read_of_the_instances_in_the_wrong_order():
    swapped = tiles([1, 8], (0, 2, 2), (0, 1, 2))
    (check,) = [c for c in mended(two_transposes(swapped, {"at": "k", "contiguous": 8}, SAME)).checks if not c.ok]
    assert check.nodes == ("a", "a.out[0]")
    assert "This takes the pattern of b.out[0] as right." in check.message


def test_one_mistake_on_every_lane_is_one_fix():
    result = mended(lanes(5, changed(TRANSPOSING, to_dout={"read": tiles([1, 6], (0, 1, 3))})))
    assert result.fixes[0].why.endswith("pattern of mem_0.out[0], mem_1.out[0], mem_2.out[0] and 2 more.")


def test_readers_that_all_take_the_same_instance():
    nodes = {"din": plio(instances=4), "mem": buffer(4, 8)} | {f"k{n}": kernel(9, 8, []) for n in range(4)}
    wires = [wire(f"mem.out[{n}]", f"k{n}", read=tiles([1, 8], offset=[0, 0])) for n in range(4)]
    result = mended(graph(nodes, ["din > mem", *wires], expect=[{"at": "k*", "contiguous": 8}]))
    assert failure(result, "order").endswith("Also change mem.out[3], as the fix does.")


def test_a_second_check_points_at_the_first():
    scenario = chain({"expect": [{"at": "k", "contiguous": 8}, SAME]}, mem=buffer(8), k=kernel(9, 8))
    result = mended(changed(scenario, to_k={"read": tiles([1], (0, 0, 8))}))
    assert result.checks[1].message.endswith("The change that mends the order at k.in[0] mends this too.")


def test_a_broadcast_gets_the_pattern_on_each_connection_that_states_it():
    nodes = {"din": plio(), "mem": buffer(4, 6), "dout": plio(), "copy": plio()}
    wires = [wire("mem", sink, read=tiles([1, 6], (0, 1, 3))) for sink in ("dout", "copy")]
    result = mended(graph(nodes, ["din > mem", *wires], expect=TRANSPOSING["expect"]))
    assert list(result.fixes[0].overlay["connections"]) == ["1", "2"]


def test_an_order_that_no_dma_can_give_is_explained():
    half = {"dtype": "int16"}
    scenario = chain({"expect": TRANSPOSING["expect"]}, din=plio(**half), mem=buffer(4, 6, **half), dout=plio(**half))
    result = aiesim.run(changed(scenario, to_dout={"read": tiles([2, 6], (0, 2, 2))}))
    assert "For that order, mem.out[0] needs the int16 samples [0, 4] in one word" in failure(result, "order")
    assert not result.fixes


def test_a_wrong_order_and_a_missed_rate_are_mended_together():
    scenario = chain({"expect": [SAME]}, din=plio(sample_rate="800 MSa/s"), mem=buffer(64, 8))
    result = mended(changed(scenario, to_dout={"read": tiles([32, 1], (1, 1, 8), (0, 32, 2))}))
    assert result.fixes[0].why.startswith("Swap loops 0 and 1 of tile_traversal in the read pattern of mem.out[0] and")
    assert result.fixes[0].overlay["buffers"] == {"mem": {"num_buffers": 2}}


def test_the_names_on_the_memorys_side_of_a_write_stay_on_their_dimensions():
    check = {"at": "dout", "same_as": "din", "rearrange": "coil tone -> tone coil", "axes": {"coil": 6, "tone": 4}}
    design = changed(
        chain({"expect": [check]}, mem=buffer(6, 4)), to_mem={"write": {"rearrange": "tone coil -> tone coil"}}
    )
    assert '"coil tone -> tone coil"' in aiesim.run(design).fixes[0].why


def test_a_constant_table_on_the_way_of_a_failed_check_is_passed_over():
    nodes = {"din": plio(), "table": buffer(8, initial_value=0), "mem": buffer(16), "dout": plio()}
    wires = [wire("din", "mem.in[0]", write=tiles([8])), wire("table", "mem.in[1]", write=tiles([8], offset=[8]))]
    result = aiesim.run(graph(nodes, [*wires, "mem > dout"], expect=[{"at": "dout", "contiguous": 8}]))
    assert "got a buffer's initial value" in failure(result, "order")


def test_two_swapped_writers_are_mended_rather_than_their_four_readers():
    nodes = {"a": plio(), "b": plio(), "mem": buffer(8, 4), **{f"dout{n}": plio() for n in range(4)}}
    writes = [wire(name, f"mem.in[{n}]", write=tiles([4, 4], offset=[4 - 4 * n, 0])) for n, name in enumerate("ab")]
    reads = [wire(f"mem.out[{n}]", f"dout{n}", read=tiles([2, 4], offset=[2 * n, 0])) for n in range(4)]
    halves = {"rearrange": "(t k c) -> (t c)", "axes": {"t": 4, "k": 2, "c": 2}}
    expect = [{"at": f"dout{n}", "same_as": "ab"[n // 2], **halves, "select": {"k": n % 2}} for n in range(4)]
    result = mended(graph(nodes, [*writes, *reads], expect=expect))
    assert result.fixes[0].why == (
        "Set offset[0] to 0 in the write pattern of mem.in[0] and set offset[0] to 4 in the write pattern of mem.in[1]."
    )
