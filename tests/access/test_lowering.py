import pytest

from aiesim.access.descriptor import Addressing
from aiesim.access.order import element_order
from aiesim.access.respell import as_tilings
from tests.access.ports import lowered, strided, tiling
from tests.access.random_patterns import parse
from tests.oracles.patterns import pattern_order

Z = -1
FIVE_LOOPS = tiling([8, 8, 16], [4, 4, 1], [0, 0, 0], (0, 4, 2), (1, 4, 2), (2, 1, 16))
PADDED_COLUMNS = tiling([64, 512], [8, 4], [0, -4], (1, 4, 130), (0, 8, 8))


def test_a_descriptor_generates_addresses_from_its_fields():
    transposed = Addressing(0, 8, (4, 1), (2, 0), ((0, 0), (0, 0)))
    assert transposed.offsets().tolist() == [0, 4, 1, 5, 2, 6, 3, 7]
    padded = Addressing(0, 12, (1, 4, 1), (2, 2, 0), ((1, 1), (1, 0), (0, 0)))
    assert padded.offsets().tolist() == [Z, Z, Z, Z, Z, 0, 1, Z, Z, 4, 5, Z]
    assert Addressing(0, 3, (4, 1), (2, 0), ((0, 0), (0, 0))).offsets().tolist() == [0, 4, 1]


@pytest.mark.parametrize(
    ("raw", "settings", "bds", "runs"),
    [
        pytest.param([], {"shape": (2, 3, 4, 5, 6)}, 1, 1, id="linear, of any rank"),
        pytest.param([], {"shape": (131071,)}, 1, 1, id="the longest BD"),
        pytest.param([], {"shape": (131072,)}, 1, 2, id="a whole memory tile iterates"),
        pytest.param([], {"shape": (16384,), "tile": "compute"}, 1, 2, id="a whole compute memory iterates"),
        pytest.param([], {"shape": (16411,), "tile": "compute"}, 2, 2, id="a long prime leaves a remainder"),
        pytest.param(tiling([2, 4, 1024], [1, 1, 1024], (), (0, 1, 2), (1, 1, 4)), {}, 1, 1, id="wrap 1024 is split"),
        pytest.param(tiling([2, 1031], [1, 1031], (), (0, 1, 2)), {}, 1, 2, id="a prime wrap ends the BD"),
        pytest.param(tiling([16, 512], [1, 512], (), (0, 1, 16)), {"tile": "compute"}, 1, 1, id="on a compute tile"),
        pytest.param(tiling([4096, 1024], [1, 1024], (), (0, 1, 9)), {"tile": "shim"}, 1, 1, id="the step still fits"),
        pytest.param(FIVE_LOOPS, {}, 1, 1, id="contiguous loops merge"),
        pytest.param(PADDED_COLUMNS, {}, 1, 1, id="a loop merges with the padded tile"),
        pytest.param(tiling([64], [64], repetition=256), {}, 1, 256, id="repeat count"),
        pytest.param(tiling([4], [4], repetition=1000), {}, 1, 1000, id="tasks share a chain"),
        pytest.param(tiling([4], [4], repetition=2048), {}, 2, 2048, id="more repeats than the queue holds"),
        pytest.param(tiling([64], [64], repetition=300), {"device": "xc2ve3858"}, 1, 1, id="outer step 0"),
        pytest.param(tiling([64], [8], (), (0, 0, 3), (0, 8, 8)), {}, 3, 24, id="each tile replayed"),
        pytest.param(tiling([2048], [2056], [-4]), {}, 1, 1, id="a long padded run is factored"),
        pytest.param(tiling([1031], [1033], [-1]), {}, 2, 2, id="a long padded prime is cut"),
        pytest.param(tiling([8, 16, 16], [8, 3, 3], [0, -1, -1], (1, 1, 16), (2, 1, 16)), {}, 9, 48, id="3x3 windows"),
        pytest.param([tiling([4096], [16], [64 * n]) for n in range(40)], {}, 1, 1, id="a regular list is a loop"),
        pytest.param([strided([4], [1]), strided([4], [1], offset=4)], {}, 2, 2, id="mlir-aie stays as written"),
        pytest.param(strided([3, 1, 1, 8], [0, 0, 0, 1]), {"tile": "shim"}, 1, 3, id="the shim's fourth dimension"),
        pytest.param([tiling([8], [4000], [8]), tiling([8], [8])], {}, 2, 2, id="a tile of only zeros"),
    ],
)
def test_the_fewest_descriptors(raw, settings, bds, runs):
    transfer = lowered(raw, **settings).transfer
    assert (transfer.bd_count, len(list(transfer.runs()))) == (bds, runs)


@pytest.mark.parametrize(
    ("raw", "count", "factors", "rewrite"),
    [
        (FIVE_LOOPS, 32, ["16 (the wrap of tile_traversal[2]", "x 2 (phases)"], ((8, 128), (4, 4))),
        (PADDED_COLUMNS, 48, ["3 (runs of equal padding", "x 8 (the wrap", "x 2 (phases)"], ((64, 512), (8, 520))),
    ],
)
def test_what_the_compiler_is_known_to_refuse_gets_its_count_and_a_rewrite(raw, count, factors, rewrite):
    result = lowered(raw)
    (warning,), (better,) = result.warnings, result.rewrite
    assert (result.compiler_bds, warning.kind) == (count, "bds")
    assert all(part in warning.cause for part in [f"probably take {count} BDs", "can reach 24", *factors])
    assert (better.buffer_dimension, better.tiling_dimension) == rewrite
    assert f"buffer_dimension: {list(rewrite[0])}" in warning.fix
    assert pattern_order([better.model_dump()], ()) == pattern_order([raw], ())
    assert not lowered(better.model_dump()).warnings


@pytest.mark.parametrize(
    "raw",
    [
        tiling([8, 8, 12], [4, 4, 1], (), (0, 4, 2), (1, 4, 2), (2, 1, 12)),
        tiling([64, 512], [16, 4], [0, -4], (1, 4, 130), (0, 16, 4)),
    ],
)
def test_a_count_that_just_fits_is_no_warning(raw):
    assert (lowered(raw).compiler_bds, lowered(raw).warnings) == (24, ())


def test_no_rewrite_is_offered_when_none_fits():
    (warning,) = lowered([tiling([4096], [16], [64 * n]) for n in range(13)]).warnings
    assert "the sum over a list of 13 tilings" in warning.cause
    assert warning.fix.startswith("No spelling with the same order was found")


def test_a_domain_is_clipped_and_odd_unused_components_earn_a_warning():
    box = {"domain_offset": [6, -1, 2, 0], "domain_size": [4, 3, 1, 5]}
    assert element_order(parse([box]), (8, 8)).tolist() == [6, 7, 14, 15]
    (warning,) = lowered(box, shape=(8, 8)).warnings
    assert "domain_offset[2] = 2 and domain_size[3] = 5, ignored" in warning.cause
    assert "offset 0 and size 1" in warning.fix
    assert not lowered({"domain_offset": [1, 1, 0, 0], "domain_size": [4, 4, 1, 1]}, shape=(8, 8)).warnings


def test_reading_only_zeros_earns_a_warning():
    assert "reads only padding" in lowered(tiling([8], [4], [8])).warnings[0].cause


def test_what_amd_graphs_leave_out_or_add():
    loose = {"tiling_dimension": [], "offset": [0, 0, 0], "tile_traversal": [{"order": 2, "stride": 1, "wrap": 1}]}
    assert element_order(parse([loose]), (2, 2)).tolist() == [0, 1, 2, 3]


def test_padded_strides_become_a_tiling_only_where_adf_can_say_them():
    (pattern,) = parse([strided([3, 4], [8, 1], pad=[[1, 0], [2, 2]])])
    (same,) = as_tilings(pattern, (32,))
    assert (same.buffer_dimension, same.offset, same.boundary_dimension) == ((8, 4), (-2, -1), (4, 4))
    assert as_tilings(pattern.model_copy(update={"offset": 1}), (32,)) is None
