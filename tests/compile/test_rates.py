"""The balance equations."""

import pytest

import aiesim
from tests.designs.graphs import Saved, buffer, chain, failure, graph, kernel, plio, port

DIAMOND = ["din > a", "din > j.in[0]", "a > j.in[1]", "j > dout"]
UNBALANCED = {
    "two paths that disagree": (
        graph({"din": plio(), "a": kernel(9, 8, 4), "j": kernel(9, [8, 8], 8), "dout": plio()}, DIAMOND),
        "connections[1]", "din supplies 16 samples an iteration, but j.in[0] needs 8.",
    ),
    "too much for whole calls": (
        chain(mem=buffer(96, repetition_count=1), k=kernel(9, 64)),
        "connections[1]", "mem.out[0] supplies 96 samples an iteration, but k.in[0] needs a multiple of 64.",
    ),
    "too little for whole fills": (
        chain(mem=buffer(96), k=kernel(9, 64, repetition_count=1)),
        "connections[1]", "k.in[0] needs 64 samples an iteration, but mem.out[0] supplies a multiple of 96.",
    ),
    "half a round of an asynchronous port": (
        chain(k=kernel(9, 8, port(8, every=2), repetition_count=3)),
        "k", "k makes 3 calls an iteration, but its asynchronous ports repeat every 2.",
    ),
}  # fmt: skip


@pytest.mark.parametrize(("scenario", "entry", "text"), UNBALANCED.values(), ids=UNBALANCED)
def test_rates_that_cannot_balance(scenario, entry, text, tmp_path):
    design = Saved(scenario, tmp_path)
    result = design.run()
    assert result.verdict == "illegal"
    assert failure(result, "rates").startswith(design.at(entry) + text)


def test_repetition_count_scales_the_iteration():
    result = aiesim.run(chain(mem=buffer(96, repetition_count=4), k=kernel(9, 64)), iterations=1)
    assert (result.ports["din"].samples, result.kernels["k"].calls) == (384, 6)


def test_ports_count_their_own_samples():
    scenario = chain(din=plio(dtype="int8"), k=kernel(9, port(6, dtype="cint32"), 3), dout=plio(dtype="int64"))
    ports = aiesim.run(scenario, iterations=1).ports
    assert (ports["din"].samples, ports["dout"].samples) == (96, 3)
