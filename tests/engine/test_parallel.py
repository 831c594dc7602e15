"""A long run on several cores, and the designs that the speed benchmark runs."""

import aiesim
from aiesim.engine import old_islands as islands
from aiesim.mapping.build import map_scenario
from benchmarks import designs, plain_simpy


def test_several_cores_give_the_same_result_and_files(monkeypatch, tmp_path):
    design = designs.differing_lanes(4, iterations=5)
    serial = aiesim.run(design, full=True, out=tmp_path / "serial")
    calls, in_parallel = [], islands._in_parallel
    monkeypatch.setattr(islands, "PARALLEL_WORDS", 0)
    monkeypatch.setattr(islands, "_in_parallel", lambda *arguments: calls.append(1) or in_parallel(*arguments))
    assert aiesim.run(design, full=True, out=tmp_path / "parallel") == serial and calls
    for lane in range(4):
        assert len({(tmp_path / way / f"dout{lane}.txt").read_text() for way in ("serial", "parallel")}) == 1


def test_the_benchmarks_lanes_all_differ_and_share_tiles():
    program = map_scenario(aiesim.load(designs.differing_lanes(12)))
    assert len(set(map(islands.signature, program.islands))) == len(program.tiles) == 4
    assert {graph.stream_words for graph in program.graphs()} == {plain_simpy.STREAMS * plain_simpy.FRAME}


def test_the_benchmarks_full_device_is_full():
    program = map_scenario(aiesim.load(designs.full_device()))
    assert not program.problems
    assert [tile.bytes for tile in program.tiles] == [512 * 1024] * 76
    assert sum(len(graph.cores) for graph in program.graphs()) == 304
