"""`aiesim machine`."""

import json

import pytest

import aiesim
from tests.designs.graphs import buffer, chain, changed, kernel, port, tiles


def test_the_listing_gives_each_bd_with_its_locks_and_each_cores_program():
    nodes = {
        "mem": buffer(8, 4, num_buffers=2, tile=[6, 0]),
        "k": kernel(40, port(8, window=2), port(8, kind="stream")),
    }
    padded = tiles([10, 4], offset=[-2, 0])
    lines = [
        line.strip()
        for line in str(aiesim.machine_program(changed(chain(**nodes), to_k={"read": padded}))).splitlines()
    ]
    for line in (
        "Memory tile [6, 1]",
        "buffer mem#1: 32 words at 64",
        "lock mem.free = 2",
        "BD 1: acquire mem.free >= 1; 32 words of mem#1; release mem.full +1; next 0",
        "call k; acquire k.in[0].full >= 2; 40 cycles; 8 words on k.out[0]; release k.in[0].free +1",
        "for ever:",
        "call k; acquire k.in[0].full >= 1; 40 cycles; 8 words on k.out[0]; release k.in[0].free +1",
    ):
        assert line in lines
    assert any("40 words of mem#0, steps [1, 8], wraps [8, 0], pads [[2, 0], [0, 0]]" in line for line in lines)


@pytest.mark.parametrize("name", ["beamformer", "validation/normalization_v3"])
def test_the_json_is_whole_and_agrees_with_the_run(name, cli):
    outcome = cli("machine", name, "--json")
    program, result = json.loads(outcome.out), aiesim.run(name)
    assert outcome.status == 0
    assert {c["name"]: len(c["bds"]) for c in program["channels"]} == {n: c.bds for n, c in result.channels.items()}
    bds = [bd for channel in program["channels"] for bd in channel["bds"]]
    assert {bd["buffer"] for bd in bds} <= {buffer["name"] for buffer in program["buffers"]}
    assert {bd["acquire"]["lock"] for bd in bds if bd["acquire"]} <= {lock["name"] for lock in program["locks"]}


def test_an_illegal_design_has_its_reasons_in_place_of_a_program(cli):
    outcome = cli("machine", "fft128_4d", "--set", "aie_clock=2 GHz")
    assert outcome.status == 1
    assert "There is no program for xcve2802." in outcome.out and "the array runs at 2000 MHz" in outcome.out
    assert json.loads(cli("machine", "fft128_4d", "--set", "aie_clock=2 GHz", "--json").out)["problems"]
