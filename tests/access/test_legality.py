import re

import pytest

import aiesim
from aiesim.access.order import element_order
from aiesim.errors import InputError
from tests.access.ports import lowered, strided, tiling
from tests.access.random_patterns import parse
from tests.designs.graphs import Saved, buffer, chain, changed
from tests.oracles.patterns import pattern_order

INT8, INT16, COMPUTE, SHIM = {"dtype": "int8"}, {"dtype": "int16"}, {"tile": "compute"}, {"tile": "shim"}


@pytest.mark.parametrize(
    ("make", "most", "settings", "message"),
    [
        (lambda n: strided([n], [1]), 131071, {}, "length of 131072 words, but the length field of a memory tile"),
        (lambda n: strided([n], [1]), 16383, COMPUTE, "length field of a compute tile holds at most 16383"),
        (lambda n: strided([2, n], [2048, 1]), 1023, {}, "wrap of 1024 words, but the D0 wrap field of a memory tile"),
        (lambda n: strided([n, 2], [4, 1]), 255, COMPUTE, "sizes[0] = 256, a wrap of 256, but the D1 wrap field"),
        (lambda n: strided([2, 4 * n], [8192, 1]), 1023, INT8 | SHIM, "sizes[1] = 4096, a wrap of 1024 words"),
        (lambda n: strided([2, 2], [n, 1]), 131072, {}, "D1 step field of a memory tile holds at most 131072"),
        (lambda n: strided([2, 2], [n, 1]), 8192, COMPUTE, "a step of 8193 words"),
        (lambda n: strided([2, 1, 1, 2], [n, 0, 0, 1]), 1 << 20, SHIM, "iteration step field of an interface (shim)"),
        (lambda n: strided([n, 2, 2, 2], [0, 8, 4, 1]), 64, SHIM, "sizes[0] = 65, the iteration"),
        (lambda n: strided([8], [1], pad=[[n, 0]]), 63, {}, "64 words of padding before the data in pad[0]"),
        (lambda n: tiling([8], [8 + 2 * n]), 63, INT16, "Pad by at most 126 elements"),
        (lambda n: tiling([8, 8], [4, 8 + n], [0, -n]), 31, {}, "32 rows of padding before the data in dimension 1"),
        (lambda n: tiling([8, 8, 2], [4, 4, 2 + n]), 15, {}, "D2 pad field of a memory tile holds at most 15"),
        (lambda n: tiling([8, 8, 2], [4, 4, 2 + n]), 63, {"device": "xc2ve3858"}, "64 planes of padding after"),
        (lambda n: tiling([4, 4, 2], [4, 2, 2 + n]), 31, {}, "32 planes of padding after"),
        (lambda n: tiling([200], [n + 1], [-n - 1], (0, 1, 2)), 63, {}, "64 words of padding before"),
        (lambda n: tiling([4, 4], [4, n]), 4, {"write": True}, "coordinates 0 to 4 of dimension 1"),
        (lambda n: tiling([8, 8], [8, n]), 4, {"shape": (32,)}, "reaches index 39, outside a buffer of 32 elements"),
        (lambda n: strided([n], [1], buffer_length=8), 8, {"shape": (32,)}, "outside a buffer of 8 elements"),
        (lambda n: [strided([2], [1])] * n, 24, {}, "needs 25 BDs, but a channel of a memory tile can reach 24"),
        (lambda n: [strided([2], [1])] * n, 16, COMPUTE, "needs 17 BDs, but a channel of a compute tile can reach 16"),
    ],
)
def test_each_limit_and_one_past_it(make, most, settings, message):
    assert not lowered(make(most), **settings).problems
    refused = lowered(make(most + 1), **settings)
    assert refused.transfer is None
    assert message in str(refused.problems[0])


@pytest.mark.parametrize(
    ("raw", "settings", "message"),
    [
        (
            tiling([8, 8], [1, 8], (), (0, 1, 8)),
            INT16,
            "p moves single int16 samples (tiling_dimension[0] = 1), but the DMA moves 32-bit words.\n"
            "Make tiling_dimension[0] a multiple of 2, and finish the transpose in the kernel.",
        ),
        (strided([4, 2], [8, 1]), INT8, "moves runs of 2 int8 samples (sizes[1] = 2), but the DMA moves 32-bit words"),
        (strided([4, 4], [6, 1]), INT8, "strides[0] = 6, which is 48 bits of int8"),
        (strided([4], [2]), {"dtype": "cint32"}, "other widths need an innermost stride of 1"),
        (strided([4], [1], offset=1), INT16, "offset = 1, which is 16 bits of int16"),
        (strided([4], [1], pad=[[0, 2]]), INT8, "pad[0][1] = 2"),
        (tiling([6, 4], [4, 4]), INT8, "buffer_dimension[0] = 6"),
        (tiling([16], [4], [-2]), INT8, "offset[0] = -2"),
        (tiling([16], [4], (), (0, 2, 3)), INT8, "tile_traversal[0].stride = 2"),
        (tiling([16], [16], boundary_dimension=[6]), INT8, "boundary_dimension[0] = 6"),
        ([], INT16 | {"shape": (3, 3)}, "the buffer's size = 9"),
        ({"domain_offset": [-1], "domain_size": [4]}, INT16 | {"shape": (8,)}, "the clipped domain_size[0] = 3"),
        ({"domain_offset": [8], "domain_size": [4]}, {"shape": (8,)}, "moves nothing"),
        (tiling([8], [12]), COMPUTE, "only a memory tile can pad, and this is a compute tile"),
        (strided([4], [1], pad=[[1, 0]]), {"write": True}, "only reads can be padded"),
        (tiling([8, 8, 8, 4], [4, 4, 4, 5]), {}, "in dimension 3, but a memory tile pads only in D0 to D2"),
        (tiling([2, 2, 2, 2], [2, 2, 2, 2]), SHIM, "addresses at most 3 dimensions"),
        (strided([2, 2, 2, 2], [64, 16, 2, 1]), COMPUTE, "Merge the contiguous ones: sizes [2, 2, 4], strides [64, 16"),
        (strided([2, 2, 2, 2], [64, 16, 4, 1]), COMPUTE, "has 4 dimensions larger than 1, but a BD of a compute"),
        (strided([4], [-1], offset=3), {}, "A DMA cannot run backwards"),
        (strided([4], [-1], buffer_length=4), {}, "must be positive"),
        (strided([2, 4], [0, 1]), {}, "strides[0] = 0, but the D1 step of a memory tile must be positive"),
        (strided([2, 4], [0, 1]), {"device": "xc2ve3858", "write": True}, "must be positive"),
        (strided([2, 2048], [2048, 1]), {}, "one contiguous run, which needs no wrap: write sizes [4096], strides [1]"),
        (strided([2, 1031], [2048, 1]), {}, "No split of it fits the same BD"),
        ([tiling([8], [8]), tiling([8], [3])], INT16, "p (pattern 2 of 2) moves runs of 3"),
    ],
)
def test_refusals_give_the_field_and_a_fix(raw, settings, message):
    problem = lowered(raw, **settings).problems[0]
    assert message in str(problem)
    assert problem.fix


def test_padding_that_changes_too_often_is_refused_at_once():
    (problem,) = lowered(tiling([3000], [1], [-3000], (0, 1, 3000), (0, 1, 3000))).problems
    assert (problem.kind, "changes its shape or padding more than 512 times" in problem.cause) == ("bds", True)


def test_a_wrap_that_overflows_gets_a_split_that_is_legal_and_the_same():
    raw = strided([4, 2048], [4096, 1])
    (problem,) = lowered(raw).problems
    assert "sizes[1] = 2048" in problem.cause and "at most 1023" in problem.cause
    assert problem.fix == "Split it into 4 x 512: sizes [4, 4, 512], strides [4096, 512, 1]."
    split = strided([4, 4, 512], [4096, 512, 1])
    assert not lowered(split).problems
    assert pattern_order([split], ()) == pattern_order([raw], ())


def test_a_fully_covered_dimension_folds_so_that_dimension_3_can_be_padded():
    assert not lowered(tiling([4, 8, 2, 8], [4, 18, 2, 18], [0, -5, 0, -5]), dtype="int8").problems


@pytest.mark.parametrize(
    ("raw", "message"),
    [
        (tiling([8, 8], [8]), "tiling_dimension [8] has rank 1, but the buffer [8, 8] has rank 2"),
        (tiling([8], [8], [0, 1]), "offset [0, 1] has rank 2"),
        ({"domain_size": [4]}, "domain_size [4] has rank 1"),
        (tiling([8], [8], boundary_dimension=[9]), "boundary_dimension [9] is larger than the buffer [8]"),
        (tiling([8], [8], (), (1, 1, 2)), "tile_traversal[0] moves along dimension 1"),
        (tiling([1 << 20], [1 << 20], repetition=1 << 30), "more than the limit of 67,108,864"),
        (tiling([1 << 40, 1 << 40], [1, 1]), "pass the limit of 2^56"),
        (tiling([1 << 40, 1 << 40, 1], [1, 1, 1], [0, 0, -(1 << 40)]), "pass the limit of 2^56"),
        (strided([4], [-1]), "reaches index -3"),
    ],
)
def test_malformed_patterns(raw, message):
    with pytest.raises(InputError, match=re.escape(message)):
        element_order(parse([raw]), (8, 8))


@pytest.mark.parametrize("unused", [0, -3, 9])
def test_a_domains_unused_components_may_hold_anything(unused):
    box = aiesim.explain_tiling({"domain_offset": [2, 1, 7, 0], "domain_size": [2, 2, unused, 1]}, shape=[4, 4])
    assert box.order.tolist() == [6, 7, 10, 11]
    assert f"domain_size[2] = {unused}, ignored" in box.lowered.warnings[0].cause


@pytest.mark.parametrize(
    ("raw", "field", "written"),
    [
        (tiling([8, 8], [8, 4]), "buffer_dimension", "buffer_dimension [8, 8] of 64 elements"),
        ({"buffer_dimension": [64], "domain_size": [32]}, "buffer_dimension", "buffer_dimension [64] of 64 elements"),
        (strided([32], [1], buffer_length=64), "buffer_length", "buffer_length = 64"),
    ],
)
def test_a_pattern_that_takes_its_buffer_to_be_larger_passes_with_a_warning(raw, field, written, tmp_path):
    design = Saved(changed(chain(mem=buffer(4, 8)), to_dout={"read": raw}), tmp_path)
    result = design.run()
    assert result.ok
    assert result.warnings == [
        f"{design.at('connections[1]')}mem.out[0] has {written}, but the buffer [4, 8] has only 32. No access leaves "
        f"the buffer, so the hardware can run it.\nMake {field} cover at most 32 elements, or give the buffer 64."
    ]
    assert not design.run(strict=True).ok


@pytest.mark.parametrize("view", [[32], [2, 16], [4, 4]])
def test_another_shape_of_at_most_the_buffers_size_earns_no_warning(view):
    assert not lowered(tiling(view, view), shape=(4, 8)).warnings


def test_a_pattern_that_does_leave_its_buffer_is_illegal_without_that_warning():
    result = lowered(tiling([8, 8], [8, 8]), shape=(4, 8))
    assert (len(result.problems), result.warnings) == (1, ())
