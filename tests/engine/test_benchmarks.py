"""The designs that the speed benchmark runs are what it says they are."""

from pathlib import Path

import pytest

import aiesim
from aiesim.checks.endless.probes import iteration_words
from aiesim.engine.islands import islands, signature
from benchmarks import designs, plain_simpy
from tests.engine.agreement import compiled


def test_the_benchmarks_block_filters_pass():
    assert aiesim.run(designs.block_filters(2, 3)).ok


@pytest.mark.parametrize("path", sorted(Path(designs.__file__).parent.glob("workloads/*/*.yaml")), ids=lambda p: p.stem)
def test_the_benchmarks_workloads_pass(path):
    assert aiesim.run(path, nominal=True).ok


def test_the_benchmarks_lanes_all_differ_and_share_tiles():
    program = compiled(designs.differing_lanes(12))
    parts = islands(program.machine)
    assert len({signature(island, program.conditions) for island in parts}) == len(program.tiles) == 4
    assert set(map(iteration_words, parts)) == {3 * plain_simpy.STREAMS * plain_simpy.FRAME}


def test_the_benchmarks_full_device_is_full():
    program = compiled(designs.full_device())
    assert not program.problems
    assert [tile.bytes for tile in program.tiles] == [512 * 1024] * 76
    assert len(program.machine.cores) == 304
