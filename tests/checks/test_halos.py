"""Order checks on overlapping, padded and cropped tiles."""

import random
from itertools import product

import numpy as np
import pytest

import aiesim
from aiesim.access.rearrange import NamedAxis
from aiesim.checks.halos import halo_order
from aiesim.checks.order import same_as
from tests.designs.graphs import buffer, chain, changed, failure, graph, kernel, plio, port, tiles, wire

AXES = {"i": 2, "j": 3, "y": 4, "x": 8}
CHECK = {"at": "dout", "same_as": "din", "rearrange": "(i y) (j x) -> i j y x", "axes": AXES}


def tiled(read=None, dtype="int32", **check):
    """An image of 24 x 8, read in tiles of 8 x 4 with a border of 4 and 1."""
    nodes = {"din": plio(dtype=dtype), "mem": buffer(24, 8, dtype=dtype), "dout": plio(dtype=dtype)}
    design = chain({"expect": [CHECK | {"halo": {"x": 4, "y": 1}} | check]}, **nodes)
    return changed(design, to_dout={"read": tiles([16, 6], (0, 8, 3), (1, 4, 2), offset=[-4, -1]) | (read or {})})


@pytest.mark.parametrize("seed", range(30))
def test_the_order_is_that_of_plain_loops_over_a_padded_image(seed):
    pick = random.Random(seed)
    i, y, j, x = (NamedAxis(name, pick.randint(1, 4)) for name in "iyjx")
    ys, xs = (range(pick.randint(-3, 0), axis.size + pick.randint(0, 3)) for axis in (y, x))
    image = np.arange(i.size * y.size * j.size * x.size).reshape(i.size * y.size, -1)
    padded, band = np.pad(image, 3, constant_values=-1), pick.randrange(i.size)
    loops = product(range(j.size), range(2), xs, ys)
    wanted = [padded[3 + band * y.size + row, 3 + tile * x.size + column] for tile, _, column, row in loops]
    ranges = {"j": range(j.size), "again": range(2), "x": xs, "y": ys}
    assert halo_order([(i, y), (j, x)], ranges, {"i": band}).tolist() == wanted


@pytest.mark.parametrize("dtype", ["int8", "int16", "int32", "cint32"])
@pytest.mark.parametrize("ignore_padding", [False, True])
def test_tiles_with_their_halo_pass(dtype, ignore_padding):
    assert aiesim.run(tiled(dtype=dtype, ignore_padding=ignore_padding)).headline.startswith(
        "PASS: samples arrive in order."
    )


@pytest.mark.parametrize(
    ("read", "text"),
    [
        ({"offset": [-3, -1]}, "sample 19 at dout is wrong: expected padding, got i=0 y=0 j=0 x=0"),
        ({"offset": [-4, 0]}, "sample 4 at dout is wrong: expected padding, got i=0 y=0 j=0 x=0"),
        ({"boundary_dimension": [24, 7]}, "got padding"),
        (tiles([16, 6], (1, 4, 2), (0, 8, 3)), "with a halo on x, y"),
    ],
)
def test_a_slip_in_the_tiling_fails_and_is_mended(read, text):
    result = aiesim.run(tiled(read))
    assert text in failure(result, "order")
    assert result.fixes


def test_a_missing_border_is_mended_in_its_one_number():
    assert aiesim.run(tiled({"offset": [0, -1]})).fixes[0].why.startswith("Set offset[0] to -4 in the read pattern")


@pytest.mark.parametrize("seed", range(30))
def test_narrow_samples_get_the_same_verdict_together_as_one_by_one(seed, monkeypatch):
    pick = random.Random(seed)
    read = pick.choice([{}, {}, {"offset": [0, -1]}, {"boundary_dimension": [20, 8]}, {"offset": [-4, 0]}])
    halo = {"x": pick.choice([4, 4, 4, [2, 6], [3, 5], [0, 8]]), "y": 1}
    design = tiled(read, pick.choice(["int8", "int16"]), halo=halo, ignore_padding=pick.random() < 0.3)
    together = aiesim.run(design, nominal=True, fixes=False).checks
    monkeypatch.setattr(same_as, "_move_together", lambda *_: False)
    assert together == aiesim.run(design, nominal=True, fixes=False).checks


def test_a_halo_may_differ_at_its_ends():
    one_sided = {"tiling_dimension": [12, 6], "offset": [0, -1]}
    assert aiesim.run(tiled(one_sided, halo={"x": [0, 4], "y": 1})).ok
    assert not aiesim.run(tiled(one_sided, halo={"x": [4, 0], "y": 1}), fixes=False).ok


def test_the_halo_of_a_split_reaches_into_the_next_slice_also_through_a_kernel_that_widens():
    widening = kernel(9, port(24, dtype="int16"), port(24, origins="keep"))
    nodes = {"din": plio(dtype="int16"), "mem": buffer(16, 2, dtype="int16")}
    nodes |= {"k0": widening, "k1": widening, "dout0": plio(), "dout1": plio()}
    reads = [wire(f"mem.out[{n}]", f"k{n}", read=tiles([12, 2], offset=[8 * n - 2, 0])) for n in range(2)]
    check = {"at": "dout*", "same_as": "din", "rearrange": "y (k x) -> y x", "axes": {"y": 2, "k": 2, "x": 8}}
    check |= {"halo": {"x": 2}, "select": {"k": "*"}}
    design = graph(nodes, ["din > mem", *reads, "k0 > dout0", "k1 > dout1"], expect=[check])
    assert aiesim.run(design).headline.startswith("PASS: samples arrive in order.")


@pytest.mark.parametrize(("offset", "ok"), [(4, True), (3, False), (0, False)])
def test_a_crop_checks_what_is_left_after_a_prefix(offset, ok):
    din = plio(sample_rate="10 MSa/s", discards={"samples": 4, "every": 20})
    check = {"at": "dout", "same_as": "din", "rearrange": "n -> n", "axes": {"n": 20}, "crop": {"n": [4, 0]}}
    design = chain({"expect": [check]}, din=din, mem=buffer(20, 2, num_buffers=2))
    result = aiesim.run(changed(design, to_dout={"read": tiles([16, 2], offset=[offset, 0])}))
    assert {check.kind: check.ok for check in result.checks if check.kind != "hazard"} == {"order": ok, "budget": ok}


@pytest.mark.parametrize(
    ("check", "text"),
    [
        ({"halo": {"z": 1}}, "halo has the axis 'z', which does not stand on both sides of the arrow."),
        ({"crop": {"y": [3, 3]}}, "crop leaves nothing of the axis y."),
        ({"halo": {"i": [0, 2]}, "crop": {"i": [2, 0]}}, "this check expects nothing but padding."),
        ({"halo": {"x": 1 << 30}}, "samples, and the limit is 16,777,216."),
        ({"rearrange": None, "axes": {}}, "this applies only with rearrange"),
        ({"halo": {"x": -1}}, "halo"),
    ],
)
def test_what_cannot_be_meant(check, text):
    with pytest.raises(aiesim.InputError, match=text):
        aiesim.run(tiled(**check))
