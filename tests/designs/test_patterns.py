"""Access patterns, run through the engine on the ports of a scenario."""

import json
import math
import re
from pathlib import Path

import numpy as np
import pytest

import aiesim
from tests.designs.graphs import buffer, chain, changed, kernel, plio

CASES = Path(__file__).parents[3] / "shared" / "cases" / "tiling_orders.json"
PUBLISHED = [case for case in json.loads(CASES.read_text()) if case.get("tile") == "memory"] if CASES.exists() else []
BOX = np.arange(64).reshape(8, 8)[2:5, 4:8].ravel()
SPELLINGS = {
    "tiling": {"tiling_dimension": [4, 3], "offset": [4, 2]},
    "strides": {"offset": 20, "sizes": [3, 4], "strides": [8, 1]},
    "domain": {"domain_offset": [4, 2, 0, 0], "domain_size": [4, 3, 1, 1]},
}


def output(scenario, **options):
    result = aiesim.run(scenario, keep_data=True, **options)
    assert result.ok, result.checks
    return result.data["dout"]


@pytest.mark.parametrize("case", PUBLISHED, ids=lambda case: case["name"])
def test_published_orders(case):
    patterns = case.get("tilings") or [case.get("tiling") or case["pattern"]]
    size = max(math.prod(p.get("buffer_dimension") or [p["buffer_length"]]) for p in patterns)
    order, dtype = np.array(case.get("expected") or case["expected_prefix"]), {"dtype": case["dtype"]}
    scenario = chain(din=plio(**dtype), mem=buffer(size, initial_value=0, **dtype), dout=plio(**dtype))
    if case["direction"] == "write":
        received = output(changed(scenario, to_mem={"write": patterns}), inputs={"din": np.arange(len(order)) + 1})
        assert np.array_equal(received[order], np.arange(len(order)) + 1)
        return
    # Samples of 8 bits cannot hold an index, so it goes through in digits.
    received = 0
    for digit in range(math.ceil(math.log(size + 1, 100))):
        digits = (np.arange(size) + 1) // 100**digit % 100
        received += (
            output(changed(scenario, to_dout={"read": patterns}), inputs={"din": digits}).astype(int) * 100**digit
        )
    assert np.array_equal((received - 1)[: len(order) if "expected_prefix" in case else None], order)


@pytest.mark.parametrize("write", SPELLINGS)
@pytest.mark.parametrize("read", SPELLINGS)
@pytest.mark.parametrize("external", [False, True])
def test_every_spelling_from_buffer_to_buffer(read, write, external):
    scenario = chain(din=plio(data="ramp"), a=buffer(8, 8, external=external), b=buffer(8, 8, initial_value=-1))
    received = output(changed(scenario, to_b={"read": SPELLINGS[read], "write": SPELLINGS[write]}), iterations=2)
    wanted = np.full((2, 64), -1)
    wanted[:, BOX] = BOX, BOX + 64
    assert np.array_equal(received, wanted.ravel())


@pytest.mark.parametrize("pattern", SPELLINGS.values(), ids=SPELLINGS)
def test_every_spelling_next_to_a_plio_and_a_kernel(pattern):
    scenario = chain(din=plio(data="ramp"), a=buffer(8, 8), k=kernel(9, 12), b=buffer(8, 8))
    ports = {"to_a": {"write": pattern}, "to_k": {"read": pattern}, "to_b": {"write": pattern}}
    assert np.array_equal(output(changed(scenario, **ports, to_dout={"read": pattern}), iterations=3), np.arange(36))


def test_the_4d_tiling_prints_the_grid_of_the_tutorial(cli, tmp_path):
    assert cli("run", "tiling_4d", "--out", tmp_path).status == 0
    printed = cli("show", tmp_path / "dout.txt", "4D", 4, 4, 4, 4, 0).out.splitlines()
    rows = [row for line in printed if len(row := list(map(int, re.findall(r"\d+", line)))) == 16]
    cells = [(image, row) for image in range(4) for row in range(4)]
    assert rows == [[64 * row + 16 * z + 4 * image + x for z in range(4) for x in range(4)] for image, row in cells]
    for case in PUBLISHED:
        assert case["name"] != "doc_4d" or rows == case["printed_rows"]


@pytest.mark.parametrize(
    ("settings", "box", "warns"),
    [
        ({}, np.s_[1:5, 1:5], False),
        ({"params.offset": [6, 5, 0, 0]}, np.s_[5:, 6:], False),
        ({"params.offset": [1, 1, 3, 0], "params.size": [4, 4, 1, 2]}, np.s_[1:5, 1:5], True),
    ],
    ids=["as bundled", "overhanging", "odd unused components"],
)
def test_the_domain_copy(settings, box, warns):
    result = aiesim.run("domain_copy", set=settings, keep_data=True)
    wanted = np.zeros((8, 8))
    wanted[box] = np.add.outer(np.arange(8), 0.1 * np.arange(8))[box]
    assert result.ok
    assert np.allclose(result.data["dout"].reshape(8, 8), wanted)
    assert bool(result.warnings) == warns
    assert all("ignored" in warning for warning in result.warnings)
