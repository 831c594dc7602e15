"""A huge iteration is simulated in slices, which give what simulating all of it gives."""

import pytest

import aiesim
from aiesim.engine import slices
from aiesim.engine.options import Options
from aiesim.engine.simulate import simulate
from benchmarks import designs
from tests.engine.agreement import compiled
from tests.engine.designs import INT32, port, scenario


@pytest.fixture(autouse=True)
def small_frames_are_huge(monkeypatch):
    monkeypatch.setattr(slices, "HUGE_WORDS", 1 << 12)
    monkeypatch.setattr(slices, "SLICE_WORDS", 1 << 8)


def frames(clock, through=()):
    lines = {**INT32, "shape": [64, 2], "num_buffers": 2}
    return scenario(
        *through,
        ("frame", "lines"),
        ("lines", "k", {"read": {"sizes": [64, 2], "strides": [1, 64]}}),
        ("k", "dout"),
        sources={"din": INT32} if through else {},
        buffers={"frame": {**INT32, "shape": [64, 120], "external": True}, "lines": lines},
        kernels={"k": {"cycles": 40, "inputs": [port(32)], "outputs": [port(32)]}},
        sinks={"dout": {**INT32, "width": 64, "clock": clock}},
    )


def both_ways(design):
    program = compiled(design)
    runs = [simulate(program.machine, program.conditions, Options(full=full)) for full in (False, True)]
    assert runs[0].words < runs[1].words / 2
    return [record for run in runs for record in run.graphs.values()]


@pytest.mark.parametrize("clock", ["250 MHz", "80 MHz", "75 MHz"])
def test_slices_that_repeat_give_the_same_cycles(clock):
    quick, whole = both_ways(frames(clock))
    assert quick.outcome == whole.outcome == "proved" and quick.period == whole.period
    for name, seen in whole.actors.items():
        assert [quick.span((name,), n) for n in (0, 1, 7, 1000)] == [whole.span((name,), n) for n in (0, 1, 7, 1000)]
        assert (quick.actors[name].moving, quick.actors[name].computing) == (seen.moving, seen.computing)


def test_slices_that_never_repeat_give_the_same_rate_and_no_less_latency():
    quick, whole = both_ways(frames("77.7777 MHz"))
    assert quick.outcome == "measured" and quick.period == pytest.approx(whole.period, rel=1e-5)
    assert quick.span(("dout",), 7) == pytest.approx(whole.span(("dout",), 7), abs=8)
    ends = ("frame.out[0]",), ("dout",)
    assert 0 <= quick.delay(*ends).cycles - whole.delay(*ends).cycles + 2 < 16


def test_a_frame_that_is_written_and_then_read_is_not_sliced():
    assert slices.slice_counts(compiled(frames("250 MHz")).machine) == {"frame": 60}
    assert not slices.slice_counts(compiled(frames("250 MHz", [("din", "frame")])).machine)


def test_a_frame_in_slices_is_judged_under_other_conditions():
    result = aiesim.run(designs.frame(128, 256) | {"expect": [{"at": "dout", "min_mb_per_s": 1000}]})
    assert result.ok and result.steady_state == "proved" and result.conditions.tried > 1
