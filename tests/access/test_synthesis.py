"""From an order to its tilings."""

import itertools
import random
from math import prod

import numpy as np
import pytest

from aiesim.access.lowering import lower
from aiesim.access.nest import to_nest
from aiesim.access.order import element_order
from aiesim.access.rearrange import bind
from aiesim.api.tiling import explain_tiling
from aiesim.device.catalog import load_device
from aiesim.device.dtypes import DTYPES
from tests.access.ports import strided, tiling
from tests.access.random_patterns import parse, random_port
from tests.oracles.patterns import assert_in_range, elements, walk

MEMORY = load_device("xcve2802").memory


def found(pattern, **port):
    """The tilings, after their BDs have been walked word by word."""
    result = explain_tiling(pattern, **port)
    assert result.legal, result.lowered.problems
    assert_in_range(result.lowered.transfer, result.port.dma, result.port.write)
    assert elements(walk(result.lowered.transfer), result.port.dtype.bytes) == result.order.tolist()
    assert element_order(result.tilings, result.port.shape).tolist() == result.order.tolist()
    return result.tilings


def order_of(*patterns):
    return {"order": explain_tiling(list(patterns)).order}


BLOCKS = tiling([16, 12], [8, 4], [0, 0], (0, 8, 2), (1, 4, 3))


@pytest.mark.parametrize(
    "wanted",
    [
        {"rearrange": "(r h) (c w) -> r c h w", "axes": {"r": 3, "h": 4, "c": 2, "w": 8}},
        {"rearrange": "(r h c w) -> (r c h w)", "axes": {"r": 3, "h": 4, "c": 2, "w": 8}},
        {"rearrange": "(r h) (c w) -> (r c h w)", "axes": {"h": 4, "w": 8}, "shape": [16, 12]},
        {"rearrange": "r c h w -> (r h) (c w)", "axes": {"r": 3, "h": 4, "c": 2, "w": 8}, "direction": "write"},
        {"order": np.arange(192).reshape(3, 4, 2, 8).transpose(0, 2, 1, 3).ravel().tolist()},
    ],
)
def test_blocks_of_a_matrix_are_written_as_a_person_would(wanted):
    assert found(wanted) == parse([BLOCKS])


@pytest.mark.parametrize(
    "written",
    [
        tiling([8, 64], [1, 64], [0, 0], (0, 1, 8)),
        tiling([8, 8], [10, 10], [-1, -1]),
        tiling([64, 16], [64, 24], [0, -4]),  # as one row, the padding would overflow its field
        tiling([32], [12], [-2], (0, 8, 4)),
        tiling([256], [128], [-16], (0, 144, 2), boundary_dimension=[96]),
        tiling([16], [16], [0], repetition=5),
    ],
)
def test_a_natural_tiling_comes_back_as_it_was_written(written):
    (pattern,) = found(order_of(written), shape=written["buffer_dimension"])
    new, old = explain_tiling(pattern).lowered, explain_tiling(written).lowered
    assert pattern == parse([written])[0] or new.compiler_bds < old.compiler_bds


def test_the_buffers_own_dimensions_are_kept():
    wanted = {"rearrange": "(n i) -> (i n)", "axes": {"i": 8}}
    assert found(wanted, shape=[2, 4, 64]) == parse([tiling([2, 4, 64], [1, 1, 64], [0, 0, 0], (0, 1, 2), (1, 1, 4))])


def test_dimensions_are_joined_where_that_saves_the_compilers_bds():
    result = explain_tiling({"rearrange": "l (r h) (c w) -> l r c h w", "axes": {"h": 4, "w": 4}}, shape=[8, 8, 16])
    assert result.tilings == parse([tiling([8, 128], [4, 4], [0, 0], (0, 4, 2), (1, 4, 32))])


def test_a_list_has_the_fewest_tilings():
    halves = [tiling([32], [16], [16]), tiling([32], [16], [0])]
    assert found(order_of(*halves)) == parse(halves)
    # The first run goes on into the second tiling's first row, so the longest first piece is the wrong one.
    assert len(found(order_of(tiling([64], [5], [3]), tiling([8, 8], [3, 6], [0, 1])))) == 2
    assert len(found({"order": [*[-1] * 300, *range(8), *[-1] * 300]})) <= 3


def test_padding_inside_a_buffer_takes_one_bd_but_two_tilings():
    result = explain_tiling({"order": [-1, -1, 1, 2, 3, -1]}, shape=[16])
    assert (len(result.tilings), result.lowered.compiler_bds, result.lowered.transfer.bd_count) == (2, 4, 1)
    assert result.spellings["mlir-aie"] == parse([strided([3], [1], offset=1, pad=[[2, 1]], buffer_length=16)])


def padded_nest(rng):
    rank = rng.randint(1, 3)
    shape = [rng.randint(2, [40, 12, 6][rank - 1]) for _ in range(rank)]
    tile = [rng.randint(1, size + 2) for size in shape]
    offset = [rng.randint(-2, 1) for _ in shape]
    loops = []
    for axis in rng.sample(range(rank), rng.randint(0, rank)):
        stride = rng.choice([1, tile[axis], max(tile[axis] - 2, 1)])
        loops.append((axis, stride, max((shape[axis] + 2 - offset[axis] - tile[axis]) // stride + 1, 1)))
    return [tiling(shape, tile, offset, *loops)], tuple(shape), DTYPES["int32"], MEMORY, False


@pytest.mark.parametrize(("make", "count"), [(padded_nest, 40), (random_port, 150)])
def test_random_nests_need_no_more_bds_than_they_were_written_with(make, count):
    rng, compared = random.Random(15), 0
    for _ in range(count):
        raw, shape, dtype, dma, write = make(rng)
        patterns = parse(raw[:1])
        old = lower(patterns, shape, dtype, dma, write, "p")
        if not old.transfer or not old.compiler_bds or old.compiler_bds > 24 or dma.bds > 48:
            continue
        order = element_order(patterns, shape)
        new = lower(parse([{"order": order}]), shape, dtype, dma, write, "p")
        assert elements(walk(new.transfer), dtype.bytes) == order.tolist(), raw
        assert new.compiler_bds <= old.compiler_bds and new.transfer.bd_count <= old.transfer.bd_count, raw
        compared += 1
    assert compared >= 25


def random_rearrange(rng, write):
    sizes = {name: rng.choice([1, 2, 2, 3, 4, 8]) for name in "abcde"[: rng.randint(1, 5)]}
    memory, stream = list(sizes), rng.sample(list(sizes), len(sizes))
    if not write and rng.random() < 0.3:
        sizes["again"] = 2
        stream.insert(rng.randint(0, len(stream)), "again")
    order = []
    for counters in itertools.product(*(range(sizes[name]) for name in stream)):
        index = 0
        for name in memory:
            index = index * sizes[name] + counters[stream.index(name)]
        order.append(index)
    sides = [" ".join(memory), f"({' '.join(stream)})"]
    return {"rearrange": " -> ".join(sides[::-1] if write else sides), "axes": sizes}, order


def test_random_rearranges_are_given_exactly_or_finished_by_the_kernel():
    rng, finished = random.Random(3), 0
    for _ in range(150):
        write, dtype = rng.random() < 0.4, rng.choice(["int8", "int16", "int32", "cfloat"])
        wanted, order = random_rearrange(rng, write)
        result = explain_tiling(rng.choice([wanted, {"order": order}]), dtype=dtype, write=write)
        assert result.order.tolist() == order
        if result.legal:
            assert elements(walk(result.lowered.transfer), DTYPES[dtype].bytes) == order
        elif (nearest := result.lowered.nearest) and nearest.kernel:
            dma = explain_tiling(nearest.tilings, dtype=dtype, write=write)
            within = explain_tiling(nearest.kernel).order
            before, after = (np.array(order), dma.order) if write else (dma.order, np.array(order))
            assert dma.legal and before.reshape(-1, within.max() + 1)[:, within].ravel().tolist() == after.tolist()
            finished += 1
        else:
            assert DTYPES[dtype].bytes < 4 and (nearest or (max(order) + 1) * DTYPES[dtype].bytes % 4)
    assert finished > 15


BIT_REVERSAL = {
    "rearrange": "a b c d e f g h i j k l -> l k j i h g f e d c b a",
    "axes": dict.fromkeys("abcdefghijkl", 2),
}


@pytest.mark.parametrize(
    ("wanted", "port", "cause", "fix"),
    [
        (
            {"rearrange": "n i -> i n", "axes": {"i": 8, "n": 64}},
            {"dtype": "int16"},
            "needs the int16 samples [0, 8] in one word, at position 0 of the stream",
            'after it must reorder each block of 128 samples by {rearrange: "(n i) -> (i n)", axes: {i: 2, n: 64}}',
        ),
        ({"order": [0, 1, 2]}, {"dtype": "int8"}, "moves 3 int8 samples, which is not whole", "pick its samples"),
        ({"order": [0, 2, 4, 6]}, {"dtype": "int16"}, "samples [0, 2] in one word", "pick its samples out of"),
        ({"order": [0, 1, -1, 2]}, {"dtype": "int16"}, "[a zero, 2] in one word, at position 2", "add the zeros"),
        ({"order": [0, 1, -1]}, {"write": True}, "has padding at position 2, but only reads", "drop the padding"),
        ({"order": [-1, 0]}, {"tile": "compute"}, "only a memory tile can pad", "must add the zeros"),
        ({"order": [0, 9]}, {"shape": [8]}, "has index 9 at position 1, outside a buffer of 8", "give the buffer 10"),
        ({"rearrange": "n -> n", "axes": {"n": 3}}, {"dtype": "int8"}, "moves 3 int8", "or use a wider type"),
        (BIT_REVERSAL, {}, "has 12 loops and needs 128 BDs", "must reorder each block of"),
        ({"order": range(99, -1, -1)}, {}, "it needs about 100 BDs", "all the reordering of those 100 samples"),
    ],
)
def test_what_no_dma_can_do_says_why_and_what_is_left_for_the_kernel(wanted, port, cause, fix):
    (problem,) = explain_tiling(wanted, **port).lowered.problems
    assert cause in problem.cause and fix in problem.fix


def test_any_short_list_is_given_exactly_or_refused():
    rng, legal = random.Random(4), 0
    for _ in range(80):
        order = [rng.randint(-1, rng.choice([1, 9])) for _ in range(rng.randint(1, 10))]
        port = {"tile": rng.choice(["memory", "memory", "compute"]), "shape": rng.choice([None, [10], [2, 5]])}
        if explain_tiling({"order": order}, **port).legal:
            legal += bool(found({"order": order}, **port))
        else:
            assert -1 in order and port["tile"] == "compute"
    assert legal > 40


def test_one_wrong_index_in_a_long_order_is_not_passed_over():
    order = np.arange(1 << 18).reshape(512, 512).T.ravel()
    order[123_457] += 1
    result = explain_tiling({"order": order}, tile="shim")
    assert len(result.tilings) > 1 and np.array_equal(element_order(result.tilings, result.port.shape), order)


def test_sections_and_single_positions_of_a_nest_agree_with_its_order():
    rng = random.Random(8)
    for _ in range(60):
        raw, shape, *_ = random_port(rng)
        nest = to_nest(parse(raw)[0], shape)
        if nest.length and prod(shape) > 1:
            order = nest.order().tolist()
            assert nest.at(np.arange(nest.length)).tolist() == order
            for start in rng.choices(range(nest.length), k=5):
                stop = start + rng.choice([0, 1, 7, 100])
                assert nest.section(start, stop).tolist() == order[start:stop]


def test_slices_of_a_rearrangement_and_of_its_bds_agree_with_the_whole():
    rng = random.Random(9)
    for _ in range(30):
        axes = {name: rng.choice([1, 2, 6, 35]) for name in "abr"} | {"c": rng.choice([3, 64, 4099])}
        if prod(axes.values()) > 1 << 18:
            continue
        (pattern,) = parse([{"rearrange": f"a b c -> {' '.join(rng.sample('abcr', 4))}", "axes": axes}])
        transfer = explain_tiling(pattern, tile="shim").lowered.transfer
        for make in bind(pattern).order, *([transfer.chains[0][0].offsets] if transfer else []):
            whole = make()
            for start in rng.choices(range(len(whole)), k=4):
                stop = start + rng.choice([0, 1, 100, 9000])
                assert make(start, stop).tolist() == whole[start:stop].tolist()
