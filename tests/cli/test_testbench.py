"""`aiesim testbench`."""

import csv
import json
import shutil
import subprocess

import numpy as np
import pytest

import aiesim


def transposer(dtype="cint16", width=64, size=(4, 4), **source):
    port = {"dtype": dtype, "width": width}
    return {
        "iterations": 2,
        "sources": {"din": port | source},
        "buffers": {"mem": {"dtype": dtype, "shape": list(size)}},
        "sinks": {"dout": port},
        "connections": [
            {"from": "din", "to": "mem"},
            {"from": "mem", "to": "dout", "read": {"rearrange": "r c -> c r"}},
        ],
    }


def lines(path):
    return path.read_text().splitlines()


def test_the_earliest_sample_is_in_the_lowest_bits_and_the_real_part_below_the_imaginary(tmp_path):
    samples = np.arange(32) - 1j * np.arange(32)
    bench = aiesim.write_testbench(transposer(), tmp_path, inputs={"din": samples})
    assert [(port.name, port.beats) for port in bench.ports] == [("din", 16), ("dout", 16)]
    assert lines(tmp_path / "din.hex")[:2] == ["ffff000100000000", "fffd0003fffe0002"]
    assert lines(tmp_path / "dout.hex")[:2] == ["fffc000400000000", "fff4000cfff80008"]
    assert [line.split() for line in lines(tmp_path / "dout.txt")[:2]] == [
        ["0", "0", "4", "-4"],
        ["8", "-8", "12", "-12"],
    ]


@pytest.mark.parametrize(
    ("dtype", "samples", "first"),
    [
        ("int8", [1, -2, 3, -128], "8003fe01"),
        ("bfloat16", [1.0, -2.0], "c0003f80"),
        ("float", [-0.5], "bf000000"),
        ("uint32", [0xFEDCBA98], "fedcba98"),
    ],
)
def test_bit_patterns(tmp_path, dtype, samples, first):
    design = transposer(dtype, 32)
    del design["connections"][1]["read"]
    aiesim.write_testbench(design, tmp_path, inputs={"din": np.resize(samples, 32)})
    assert set(lines(tmp_path / "din.hex")) == set(lines(tmp_path / "dout.hex")) == {first}


@pytest.mark.parametrize(
    ("dtype", "width", "size"), [("cint16", 64, (4, 4)), ("cfloat", 128, (2, 6)), ("int32", 128, (3, 3))]
)
def test_the_text_files_are_a_stimulus_and_a_reference_for_another_run(tmp_path, dtype, width, size):
    aiesim.write_testbench(transposer(dtype, width, size), tmp_path)
    again = transposer(dtype, width, size, file=tmp_path / "din.txt")
    again["expect"] = [{"at": "dout", "file": tmp_path / "dout.txt"}]
    assert aiesim.run(again).ok
    del again["connections"][1]["read"]
    assert not aiesim.run(again).ok
    assert {len(line) for line in lines(tmp_path / "din.hex")} == {width // 4}


VERILOG = """
module bench;
  reg [63:0] din [0:15], dout [0:15];
  integer beat, slot, from, wrong;
  initial begin
    $readmemh("din.hex", din);
    $readmemh("dout.hex", dout);
    wrong = 0;
    for (beat = 0; beat < 16; beat = beat + 1) begin
      $display("%0d %0d %0d %0d", $signed(din[beat][15:0]), $signed(din[beat][31:16]),
               $signed(din[beat][47:32]), $signed(din[beat][63:48]));
      for (slot = 2 * beat; slot < 2 * beat + 2; slot = slot + 1) begin
        from = slot / 16 * 16 + slot % 4 * 4 + slot % 16 / 4;
        if (dout[beat][32 * (slot % 2) +: 32] !== din[from / 2][32 * (from % 2) +: 32]) wrong = wrong + 1;
      end
    end
    $display("wrong %0d", wrong);
  end
endmodule
"""


@pytest.mark.skipif(not shutil.which("iverilog"), reason="needs Icarus Verilog")
def test_verilog_reads_the_hex_files_and_finds_the_transpose(tmp_path):
    aiesim.write_testbench(transposer(), tmp_path)
    (tmp_path / "bench.v").write_text(VERILOG)
    subprocess.run(["iverilog", "-o", "bench.vvp", "bench.v"], cwd=tmp_path, check=True)
    printed = subprocess.run(["vvp", "bench.vvp"], cwd=tmp_path, check=True, text=True, capture_output=True).stdout
    assert printed.splitlines() == [*(line.strip() for line in lines(tmp_path / "din.txt")), "wrong 0"]
    assert len(set(lines(tmp_path / "din.hex"))) == 16


def test_lanes_say_which_instance_rides_where(tmp_path):
    block = {"instances": 2, "unused": 1, "sample_rate": "10 MSa/s", "dtype": "int16", "points": 16, "group": 2}
    block |= {"plio_width": 64, "pl_clock": "100 MHz", "theta": 0.75, "kernel": {"cycles_per_instance": 10}}
    aiesim.write_testbench({"interleave": block}, tmp_path)
    with (tmp_path / "lanes.csv").open() as file:
        rows = list(csv.DictReader(file))
    for port, direction in ("din0", "in"), ("dout0", "out"):
        own = [row for row in rows if (row["port"], row["direction"], row["source"]) == (port, direction, "din0")]
        assert ["{beat}[{msb}:{lsb}] {instance}.{sample} {used}".format(**row) for row in own] == [
            *("0[15:0] 0.0 1", "0[31:16] 0.1 1", "0[47:32] 1.0 1", "0[63:48] 1.1 1"),
            *("1[15:0] 2.0 0", "1[31:16] 2.1 0", "1[47:32] 0.2 1", "1[63:48] 0.3 1"),
            *("2[15:0] 1.2 1", "2[31:16] 1.3 1", "2[47:32] 2.2 0", "2[63:48] 2.3 0"),
        ]


def test_a_sink_in_another_order_has_no_lane(tmp_path):
    aiesim.write_testbench(
        transposer() | {"expect": [{"at": "dout", "same_as": "din", "transposed": [4, 4]}]}, tmp_path
    )
    assert {line.split(",")[0] for line in lines(tmp_path / "lanes.csv")[1:]} == {"din"}


def kernel(**port):
    return {"cycles": 10, "inputs": [{"dtype": "int32", "size": 8} | port], "outputs": [{"dtype": "int32", "size": 8}]}


@pytest.mark.parametrize(
    ("output", "same_as", "ports"),
    [
        ({"dtype": "int32", "size": 8}, "din.out[0]", {"din", "dout"}),
        ({"dtype": "int16", "size": 8, "origins": "keep"}, "din", {"din", "dout"}),
        ({"dtype": "int16", "size": 16}, "din", {"din"}),
    ],
    ids=["the source's port", "narrowed samples", "samples in halves"],
)
def test_a_sink_has_a_lane_only_if_each_of_its_samples_is_one_of_the_sources(tmp_path, output, same_as, ports):
    design = {
        "sources": {"din": {"dtype": "int32", "instances": 2}},
        "kernels": {"k": kernel() | {"outputs": [output]}},
        "sinks": {"dout": {"dtype": output["dtype"]}},
        "connections": [{"from": "din", "to": "k"}, {"from": "k", "to": "dout"}],
        "expect": [{"at": "dout", "same_as": same_as}],
    }
    aiesim.write_testbench(design, tmp_path)
    assert {line.split(",")[0] for line in lines(tmp_path / "lanes.csv")[1:]} == ports


def test_the_stimulus_fills_the_window_of_the_last_call(tmp_path):
    design = {"sources": {"din": {"dtype": "int32", "data": "ramp"}}, "sinks": {"dout": {"dtype": "int32"}}}
    design |= {
        "kernels": {"k": kernel(window=3)},
        "connections": [{"from": "din", "to": "k"}, {"from": "k", "to": "dout"}],
    }
    aiesim.write_testbench(design, tmp_path, iterations=2)
    assert [int(line, 16) for line in lines(tmp_path / "din.hex")] == list(range(4 * 8))
    assert [int(line, 16) for line in lines(tmp_path / "dout.hex")] == list(range(2 * 8))


def test_packets_are_refused(tmp_path):
    design = {"sources": {"din": {"dtype": "int32"}}, "kernels": {"a": kernel(), "b": kernel()}}
    design["sinks"] = {"a_out": {"dtype": "int32"}, "b_out": {"dtype": "int32"}}
    design["connections"] = [{"from": "din", "to": name, "packet_id": number} for number, name in enumerate("ab")]
    design["connections"] += [{"from": name, "to": f"{name}_out"} for name in "ab"]
    with pytest.raises(aiesim.InputError, match="din carries packets, and a testbench has no signal for their TLAST"):
        aiesim.write_testbench(design, tmp_path)


def test_the_command_replaces_only_its_own_files_and_never_an_input(cli, tmp_path):
    design, folder = tmp_path / "s.json", tmp_path / "tb"
    design.write_text(json.dumps(transposer()))
    for iterations in 2, 3:
        outcome = cli("testbench", design, "-o", folder, "--iterations", iterations)
        assert outcome.status == 0 and f"Stimulus, {8 * iterations} beats of 64 bits: din" in outcome.out
    (folder / "dout.hex").write_text("mine")
    assert cli("testbench", design, "-o", folder).status == 2 and lines(folder / "dout.hex") == ["mine"]
    assert cli("testbench", design, "-o", folder, "--force").status == 0
    outcome = cli("testbench", design, "-o", folder, "--force", "--set", f"sources.din.file={folder / 'din.txt'}")
    assert outcome.status == 2 and "is an input of this command" in outcome.err


@pytest.mark.parametrize(
    ("change", "status", "message"),
    [
        ("expect=[{at: dout, same_as: din}]", 1, "Wrote nothing, since the design does not pass"),
        ("buffers.mem.shape=[1024, 1024]", 1, "ILLEGAL"),
        ("iterations=10000000", 2, "would have 320,000,000 samples, and the limit is"),
        ("sources.din={instances: 4096, group: 4096}", 2, "lanes.csv would have 16,777,216 rows"),
    ],
)
def test_nothing_is_written_for(cli, tmp_path, change, status, message):
    (tmp_path / "s.json").write_text(json.dumps(transposer()))
    outcome = cli("testbench", tmp_path / "s.json", "-o", tmp_path / "tb", "--set", change)
    assert outcome.status == status and message in outcome.out + outcome.err
    assert not (tmp_path / "tb").exists()
