"""What goes wrong for people who program these DMAs, each ending in its answer; and habits that are no errors."""

import re

import numpy as np
import pytest

import aiesim
from tests.designs.graphs import (
    Saved,
    buffer,
    chain,
    changed,
    columns,
    failure,
    gmio,
    graph,
    kernel,
    plio,
    port,
    tiles,
    wire,
)


def reading(memory, pattern, **top):
    dtype = {"dtype": memory["dtype"]}
    scenario = chain(top, din=plio(data="ramp", **dtype), mem=memory, dout=plio(**dtype))
    return changed(scenario, to_dout={"read": pattern})


def test_a_broadcast_to_kernels_that_wait_for_each_other():
    result = aiesim.run("validation/normalization_v1")
    lines = failure(result, "deadlock").splitlines()
    assert result.verdict == "deadlock"
    assert result.deadlock == ["mean", "mean.in[0]", "frame.out[0]", "norm.in[0]", "norm", "deviation"]
    assert [bool(re.match(rf"{n}\. .* is blocked because ", lines[n])) for n in range(1, 7)] == [True] * 6
    assert "norm.in[0] is full (2 of 2 blocks)" in lines[4]
    assert "deviation.in[0] needs 6, holds 2 (blocks of 16,384 samples)" in lines[7]
    assert lines[-1].startswith("Give each kernel its own read port of frame")


def test_a_finished_run_a_short_file_and_a_deadlock_are_told_apart(cli, tmp_path):
    (tmp_path / "in.txt").write_text("1 2\n" * 16)
    design = Saved(chain(din=plio(file="in.txt"), k=kernel(9, 16)), tmp_path)
    finished, short = cli("run", design.path), cli("run", design.path, "--iterations", 3)
    assert (finished.status, finished.out[:5]) == (0, "PASS:")
    assert short.status == 2
    assert "in.txt:16: the data for din is too short: it has 32 samples, and 3 iterations of 16 take 48." in short.err
    loop = graph({"din": plio(), "k": kernel(9, [8, 8], 8)}, ["din > k.in[0]", "k > k.in[1]"])
    hung = cli("run", Saved(loop, tmp_path).path)
    assert (hung.status, hung.out[:9]) == (1, "DEADLOCK:")


def test_tiles_arrive_intact_but_evens_first(tmp_path):
    expect = [{"at": "dout", "same_as": "din"}]
    design = Saved(reading(buffer(16, 8), tiles([16, 1], (1, 2, 4), (1, 1, 2)), expect=expect), tmp_path)
    message = failure(design.run(), "order")
    wrong = "sample 16 at dout is wrong: expected din instance 0 sample 16, got din instance 0 sample 32"
    assert message.startswith(design.at("expect[0]") + wrong)
    mend = "to mend it, swap loops 0 and 1 of tile_traversal in the read pattern of mem.out[0]."
    assert design.at("connections[1]") + mend in message


def test_a_reader_sees_cells_that_nobody_wrote(tmp_path):
    scenario = changed(chain(mem=buffer(8, 8)), to_mem={"write": tiles([8, 5])})
    design = Saved(scenario, tmp_path)
    message = failure(design.run(), "hazard")
    assert message.startswith(design.at("connections[1]") + "mem.out[0] reads cell 40 of mem (at [0, 5], dimension 0")
    assert 40 + 24 < int(re.search(r"in cycle (\d+)", message)[1]) < 40 + 40 + 40  # a write, then most of a read
    assert aiesim.run(changed(scenario, mem={"initial_value": 0})).ok


def test_a_port_never_gets_as_many_samples_as_it_needs(tmp_path):
    design = Saved(chain(mem=buffer(96, repetition_count=1), k=kernel(9, 64, repetition_count=2)), tmp_path)
    text = "mem.out[0] supplies 96 samples an iteration, but k.in[0] needs 128."
    assert failure(design.run(), "rates").startswith(design.at("connections[1]") + text)


def test_out_of_bds_with_fewer_than_48_in_use():
    scenario = chain(mem=buffer(64, num_buffers=13))
    message = failure(
        aiesim.run(changed(scenario, to_mem={"write_channel": 0}, to_dout={"read_channel": 2})), "resources"
    )
    assert "even channels need 26 of 24 (mem.in[0] 13, mem.out[0] 13); odd channels need 0 of 24" in message
    assert aiesim.run(changed(scenario, to_mem={"write_channel": 0}, to_dout={"read_channel": 1})).ok
    assert aiesim.run(scenario).tiles[0].bds == (13, 13)


def test_a_3d_tiling_that_compiles_only_as_2d():
    scenario = reading(buffer(8, 8, 16), tiles([4, 4, 1], (0, 4, 2), (1, 4, 2), (2, 1, 16)))
    result = aiesim.run(scenario, keep_data=True)
    (warning,) = result.warnings
    assert "will probably take 32 BDs" in warning
    assert "buffer_dimension: [8, 128]" in warning
    assert not aiesim.run(scenario, strict=True).ok
    rewrite = f"connections.to_dout.read={warning[warning.index('{') :]}"
    rewritten = aiesim.run(scenario | {"connections": chain(mem={})["connections"]}, set=[rewrite], keep_data=True)
    assert not rewritten.warnings
    assert np.array_equal(rewritten.data["dout"], result.data["dout"])


def test_padded_rows_that_take_48_bds():
    (warning,) = aiesim.run(reading(buffer(64, 512), tiles([8, 4], (1, 4, 130), (0, 8, 8), offset=[0, -4]))).warnings
    assert re.search(r"take 48 BDs.* 3 \(runs of equal padding.* x 8 \(.* x 2 \(phases\)", warning)


@pytest.mark.parametrize("pin", [{}, {"tile": [3, 1]}])
def test_three_input_buffers_on_one_compute_tile(pin):
    nodes = {"a": plio(), "b": plio(), "c": plio(), "k": kernel(9, [port(8, **pin)] * 3, 8), "dout": plio()}
    result = aiesim.run(graph(nodes, ["a > k.in[0]", "b > k.in[1]", "c > k.in[2]", "k > dout"]))
    assert result.verdict == ("illegal" if pin else "pass")
    if pin:
        text = "k.in[0], k.in[1], k.in[2] need 3 input DMA channels, and compute tile [3, 1] has 2."
        assert text in failure(result, "resources")


@pytest.mark.parametrize(
    ("memory", "pattern", "parts"),
    [
        (buffer(131072), {"sizes": [131072], "strides": [1]}, ["length", "131072", "131071", "memory tile"]),
        (buffer(4096), {"sizes": [2, 2048], "strides": [1, 2]}, ["2048", "1023", "Split it into 4 x 512"]),
        (buffer(8, 8, dtype="int8"), tiles([2, 8], (0, 2, 4)), ["int8", "32-bit words", "multiple of 4"]),
    ],
    ids=["an over-long length", "a wrap that overflows", "16-bit pieces of int8"],
)
def test_a_pattern_that_the_fields_cannot_hold(memory, pattern, parts, tmp_path):
    design = Saved(reading(memory, pattern), tmp_path)
    result = design.run()
    assert result.verdict == "illegal"
    assert result.checks[0].message.startswith(design.at("connections[1]") + "mem.out[0]")
    assert [part for part in parts if part not in re.sub(r"(?<=\d),(?=\d)", "", result.checks[0].message)] == []


def test_half_of_peak_and_nobody_knows_why():
    path = gmio(bandwidth="4096 MB/s")  # a word a cycle
    scenario = chain({"device": "npu1"}, din=path, mem=buffer(4096), k=kernel(200, 1024), dout=path)
    result = aiesim.run(scenario)
    assert result.ports["dout"].mb_per_s == pytest.approx(4096 / 2, rel=0.01)
    assert result.kernels["k"].busy == pytest.approx(4 * 244 / 8192, rel=0.01)
    for name in ("mem.in[0]", "mem.out[0]"):
        assert result.channels[name].transferring == pytest.approx(0.5, abs=0.01)
        assert result.channels[name].lock_stall == pytest.approx(0.5, abs=0.01)
    assert result.bottleneck == "mem"
    assert result.bottleneck_reason.endswith("Give it num_buffers: 2.")
    assert aiesim.run(changed(scenario, mem={"num_buffers": 2})).ports["dout"].mb_per_s > 0.99 * 4096


CELLS = np.arange(64)
HABITS = {
    "written in 1D, read in 3D": (tiles([1, 4, 4], (0, 1, 4), buffer_dimension=[4, 4, 4]), CELLS.reshape(16, 4).T),
    "only part is used": (tiles([16], offset=[8]), CELLS[8:24]),
    "reads overlap": (tiles([32], (0, 16, 3)), [CELLS[:32], CELLS[16:48], CELLS[32:]]),
    "a tile larger than the buffer": (tiles([72], offset=[-4]), np.pad(CELLS, 4)),
    "a list of tilings": ([tiles([32], offset=[32]), tiles([32])], np.roll(CELLS, 32)),
}


@pytest.mark.parametrize(("pattern", "wanted"), HABITS.values(), ids=HABITS)
def test_legal_habits(pattern, wanted):
    result = aiesim.run(reading(buffer(64), pattern), iterations=1, keep_data=True, strict=True)
    assert result.ok
    assert np.array_equal(result.data["dout"], np.ravel(wanted))


def test_rates_follow_from_the_balance_equations():
    nodes = {"din": plio(), "mem": buffer(6, 10), "k": kernel(9, 8, 12), "join": buffer(45), "dout": plio()}
    wires = ["din > mem", wire("mem", "k", read=columns(6, 10)), "k > join", "join > dout"]
    result = aiesim.run(graph(nodes, wires), iterations=1, strict=True)
    assert result.ok
    assert (result.ports["din"].samples, result.kernels["k"].calls, result.ports["dout"].samples) == (120, 15, 180)
