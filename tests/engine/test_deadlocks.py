"""Streams that are too short for what waits in them, and branches that wait for themselves."""

import pytest

from aiesim.api.run import run
from tests.engine.agreement import advice_is_exact, advised_depths, same_cycles
from tests.engine.designs import FAST, INT32, port, scenario


def stream_beside_a_buffer(words, kind="stream"):
    """The second kernel reads the stream only once the first has ended its call, so the stream must hold it all."""
    kernels = {
        "first": {"outputs": [port(words, kind=kind), port(4)]},
        "second": {"inputs": [port(words, kind=kind), port(4)]},
    }
    return scenario(("first.out[0]", "second.in[0]"), ("first.out[1]", "second.in[1]"), kernels=kernels)


def test_a_stream_between_kernels_holds_only_what_its_switches_do():
    assert run(stream_beside_a_buffer(14)).verdict == "pass"
    assert advised_depths(stream_beside_a_buffer(15)) == {("first.out[0]", "second.in[0]"): 1}
    assert advice_is_exact(stream_beside_a_buffer(50))


def test_no_fifo_is_advised_for_a_cascade():
    design = stream_beside_a_buffer(96, "cascade")
    assert run(design).verdict == "deadlock"
    assert not advised_depths(design)


@pytest.mark.parametrize("buffer", [{"initial_value": 1}, {"external": True}])
def test_a_branch_deadlocks_while_another_could_go_on(buffer):
    design = scenario(
        ("table.out[0]", "k.in[0]"),
        ("k", "k.in[1]"),
        ("table.out[1]", "dout"),
        buffers={"table": {**INT32, "shape": [64], **buffer}},
        kernels={"k": {"inputs": [port(64), port(64)], "outputs": [port(64)]}},
        sinks={"dout": FAST},
    )
    same_cycles(design)
    assert "k" in run(design).deadlock
