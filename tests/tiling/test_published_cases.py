"""Orders and refusals published by AMD and by mlir-aie. The files are not part of the project."""

import json
from pathlib import Path

import numpy as np
import pytest

from aiesim.api.tiling import explain_tiling, tiling_order
from tests.oracles.patterns import assert_in_range, elements, walk

CASES = Path(__file__).parents[3] / "shared" / "cases"
REASONS = {
    "int16_single_element_transpose": "single int16 samples",
    "int8_odd_offset": "offset[0] = 1",
    "int8_row_not_whole_words": "buffer_dimension[0] = 6",
    "pad_on_write": "only reads",
    "pad_on_compute": "only a memory tile can pad",
    "four_dims_on_compute": "at most 3 dimensions",
    "four_dims_on_shim": "at most 3 dimensions",
    "five_dims_on_memory": "at most 4 dimensions",
    "pad_dim0_65": "65 words of padding",
    "pad_dim2_17": "17 planes of padding",
    "pad_dim3": "in dimension 3",
    "driver_pad_d0_64": "at most 63",
    "driver_pad_d2_16": "at most 15",
    "mlir_int8_half_word_pad": "pad[0][0] = 2",
    "mlir_int16_inner_stride": "innermost stride of 1",
    "mlir_out_of_bounds": "reaches index 128",
    "mlir_shim_repeat_128": "at most 64",
    "mlir_shim_int16_wrap_1024_words": "wrap of 1024 words",
    "mlir_shim_int8_size_2_bytes": "runs of 2 int8",
    "mlir_shim_int8_inner_stride_2": "innermost stride of 1",
    "mlir_zero_inner_stride": "strides[0] = 0",
    "mlir_three_bytes": "runs of 3 int8",
    "mlir_offset_3": "offset = 3",
    "mlir_pad_on_write": "only reads",
}


def cases(name):
    path = CASES / name
    return [pytest.param(case, id=case["name"]) for case in json.loads(path.read_text())] if path.exists() else []


def explained(case):
    keys = ("tiling", "tilings", "pattern", "dtype", "tile", "direction")
    return explain_tiling({key: case[key] for key in keys if key in case})


@pytest.mark.parametrize("case", cases("tiling_orders.json"))
def test_published_order(case):
    result = explained(case)
    order = result.order.tolist()
    assert order == case["expected"] if "expected" in case else order[:128] == case["expected_prefix"]
    if "tile" in case:
        assert (result.lowered.problems, result.lowered.warnings) == ((), ())
        assert_in_range(result.lowered.transfer, result.port.dma, result.port.write)
        assert elements(walk(result.lowered.transfer), result.port.dtype.bytes) == order
    if "published_bd_count" in case:
        assert result.lowered.compiler_bds == case["published_bd_count"]
    if "write_tiling" in case:
        assert result.order[np.argsort(tiling_order(case["write_tiling"]))].tolist() == case["expected_after_write"]


@pytest.mark.parametrize("case", cases("tiling_orders.json"))
def test_the_order_alone_gives_a_tiling_as_good_as_the_published_one(case):
    published = explained(case)
    port = {key: case[key] for key in ("dtype", "tile", "direction") if key in case}
    order = case.get("expected", published.order.tolist())
    found = explain_tiling({"order": order} | port)
    assert found.legal and not found.lowered.warnings
    assert elements(walk(found.lowered.transfer), found.port.dtype.bytes) == order
    assert explain_tiling({"tilings": found.tilings} | port).order.tolist() == order
    assert found.lowered.transfer.bd_count <= published.lowered.transfer.bd_count
    assert found.lowered.compiler_bds <= (published.lowered.compiler_bds or 2)


@pytest.mark.parametrize("case", cases("tiling_refusals.json"))
def test_published_refusal(case):
    result = explained(case)
    if count := case.get("published_bd_count"):
        assert result.legal and result.lowered.compiler_bds == count
        assert f"{count} BDs" in result.lowered.warnings[0].cause
    else:
        assert REASONS[case["name"]] in result.lowered.problems[0].cause
