"""Iterations and buffers that are too large to move at once."""

import tracemalloc

import numpy as np
import pytest

import aiesim
from aiesim.checks.contents import untimed_failures
from aiesim.compile.pipeline import compile_scenario
from aiesim.engine.values import buffers
from tests.designs.graphs import buffer, columns, graph, kernel, plio, tiles, wire

WIDE, TALL = 1024, 512
FRAME = buffer(WIDE, TALL, external=True)
TURNED = {"rearrange": "(row column) -> (column row)", "axes": {"row": TALL, "column": WIDE}}


def by_columns(wide=WIDE, tall=TALL):
    nodes = {"a": buffer(wide, tall, external=True), "b": plio()}
    return graph(nodes, [wire("a", "b", read=columns(wide, tall))])


def by_tiles():
    nodes = {"a": FRAME, "m": buffer(64, 64), "b": buffer(TALL, WIDE, external=True)}
    read, write = tiles([64, 64], (0, 64, 16), (1, 64, 8)), tiles([64, 64], (1, 64, 16), (0, 64, 8))
    return graph(nodes, [wire("a", "m", read=read), wire("m", "b", read=columns(64, 64), write=write)])


def through_external_memory():
    nodes = {"a": plio(), "m": FRAME, "k": kernel(9, 64), "b": buffer(TALL, WIDE, external=True)}
    return graph(nodes, ["a > m", wire("m", "k", read=columns(WIDE, TALL)), "k > b"])


def failures(scenario, **check):
    loaded = aiesim.load(scenario | {"expect": [{"at": "b", "same_as": "a", **check}]})
    return [each.message for each in untimed_failures(loaded, compile_scenario(loaded).machine)]


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("design", [by_columns, by_tiles, through_external_memory])
def test_a_large_transpose_is_told_from_other_orders(design, packed, monkeypatch):
    if packed:
        monkeypatch.setattr(buffers, "MAX_HELD_WORDS", 1 << 16)
    assert not failures(design(), **TURNED)
    assert failures(design())[0].startswith("sample 1 at b is wrong")
    (message,) = failures(design(), rearrange=TURNED["rearrange"], axes={"row": WIDE, "column": TALL})
    assert message.startswith("sample 1 at b is wrong: expected row=1 column=0 [")
    assert "got row=2 column=0 [" in message


@pytest.mark.parametrize("design", [by_columns, by_tiles, through_external_memory])
def test_its_values_arrive(design):
    data = aiesim.run(design(), keep_data=True, iterations=2, nominal=True).data
    assert np.array_equal(data["b"], data["a"].reshape(2, TALL, WIDE).transpose(0, 2, 1).ravel())


def test_a_mistake_near_the_end_is_found():
    last_two = tiles([1, TALL], offset=[WIDE - 1, 0]), tiles([1, TALL], offset=[WIDE - 2, 0])
    scenario = by_columns()
    scenario["connections"][0]["read"] = [columns(WIDE - 2, TALL), *last_two]
    assert failures(scenario, **TURNED)[0].startswith(f"sample {(WIDE - 2) * TALL} at b is wrong")


def test_an_unwritten_cell_near_the_end_is_found():
    scenario = through_external_memory()
    scenario["connections"][0]["write"] = tiles([WIDE * TALL - 1], buffer_dimension=[WIDE * TALL])
    scenario["sources"]["a"]["width"], scenario["sources"]["a"]["clock"] = 32, "300 MHz"
    assert f"m.out[0] reads cell {WIDE * TALL - 1} of m" in failures(scenario, **TURNED)[0]


def test_memory_does_not_grow_with_a_frame():
    tracemalloc.start()
    assert not failures(by_columns(4096, 2048), transposed=[2048, 4096])
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 16 << 20  # its origins alone would take 64 MiB


class SimulatedError(Exception):
    pass


@pytest.fixture
def no_timed_run(monkeypatch):
    def time_design(*_):
        raise SimulatedError

    monkeypatch.setattr("aiesim.diagnose.judge.time_design", time_design)


def turned_on_the_way(tall, checked=True):
    nodes = {"a": plio(), "m": buffer(8192, tall, external=True), "b": plio()}
    expect = [{"at": "b", "same_as": "a", "transposed": [tall, 8192]}] if checked else []
    return graph(nodes, ["a > m", wire("m", "b", read=columns(8192, tall))], expect=expect)


def turned_into_a_buffer(tall):
    nodes = {"a": plio(), "b": buffer(8192, tall, external=True)}
    expect = [{"at": "b", "same_as": "a", "transposed": [8192, tall]}]
    return graph(nodes, [wire("a", "b", write=columns(8192, tall))], expect=expect)


@pytest.mark.usefixtures("no_timed_run")
@pytest.mark.parametrize(
    ("scenario", "keep_data", "held"),
    [
        (by_columns(8192, 4096), True, "33,554,432 words of a"),
        (turned_on_the_way(4096), True, "33,554,432 words of m"),
        (turned_on_the_way(32768), False, "268,435,456 words of m"),
        (turned_into_a_buffer(32768), False, "268,435,456 words of b"),
    ],
)
def test_what_cannot_be_held_is_refused_before_the_timed_run(scenario, keep_data, held):
    with pytest.raises(aiesim.InputError, match=rf"must hold the {held}\. The limit is 16,777,216, or 134,217,728"):
        aiesim.run(scenario, keep_data=keep_data)


@pytest.mark.usefixtures("no_timed_run")
@pytest.mark.parametrize(
    "scenario", [turned_on_the_way(4096), turned_into_a_buffer(4096), turned_on_the_way(32768, checked=False)]
)
def test_a_large_buffer_that_need_not_be_held_in_full_is_simulated(scenario):
    with pytest.raises(SimulatedError):
        aiesim.run(scenario)
