"""The balance equations, the data that sources send, and input that cannot be compiled."""

import numpy as np
import pytest

import aiesim
from tests.designs.graphs import Saved, buffer, chain, changed, failure, gmio, graph, kernel, plio, port, tiles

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


COMPLEX = port(8, dtype="cint16")
REFUSED = {
    "no cycles after a real-time source": (
        chain(din=plio(sample_rate="1 MSa/s"), mem=buffer(8), k=kernel(None, 8)),
        "k", "k has no cycles, but it lies downstream of the real-time source din.",
    ),
    "a real fft": (chain(k=kernel(9, 8, function="fft")), "k", "k is an fft, which needs a complex input"),
    "points that do not divide": (
        chain(k=kernel(9, COMPLEX, function="fft", points=3)),
        "k", "k takes 8 samples a call, which is not a whole number of 3-point FFTs.",
    ),
    "origins of another size": (
        chain(k=kernel(9, 8, port(4, origins="keep"))),
        "k", "the origins of k.out[0] cover 8 samples (32 bytes) of k.in[0], but the port has 4 (16 bytes).",
    ),
    "origins outside the input": (
        chain(k=kernel(9, 8, port(8, origins=tiles([8], buffer_dimension=[16], offset=[4])))),
        "k", "the origins of k.out[0] reach sample 11, but k.in[0] has 8.",
    ),
    "origins of another rank": (
        chain(k=kernel(9, 8, port(8, origins=tiles([4, 2])))), "k", "tiling_dimension [4, 2] has rank 2",
    ),
    "a pattern of another rank": (
        changed(chain(mem=buffer(8)), to_dout={"read": tiles([4, 2])}), "connections[1]", "tiling_dimension [4, 2] has",
    ),
    "one core in two places": (
        chain(a=kernel(9, 8, core="c", tile=[1, 1]), b=kernel(9, 8, core="c", tile=[2, 1])),
        "b", "a and b share the core c, but are pinned to tiles [1, 1] and [2, 1].",
    ),
    "a file for a buffer that is written": (
        chain(mem=buffer(8, external=True, file="in.txt")),
        "mem", "mem has a file, but the host fills only a buffer that no port writes.",
    ),
    "a huge iteration": (
        chain(a=buffer(100003), b=buffer(100019)), "din",
        "one iteration is 10,002,200,057 words at din, past the limit of 268,435,456.",
    ),
    "too many calls": (
        chain(k=kernel(1, 1, repetition_count=9_000_000)), "k", "one iteration is 9,000,000 calls at k, past the limit",
    ),
    "a huge latency": (chain(din=gmio(latency="1 s")), "connections[0]", "the stream into dout holds 1,250,000,"),
}  # fmt: skip


@pytest.mark.parametrize(("scenario", "entry", "text"), REFUSED.values(), ids=REFUSED)
def test_input_that_cannot_be_mapped(scenario, entry, text, tmp_path):
    design = Saved(scenario, tmp_path)
    with pytest.raises(aiesim.InputError) as error:
        design.run()
    assert str(error.value).startswith(design.at(entry) + text)
    assert error.value.fix


@pytest.mark.parametrize(
    ("inputs", "text"),
    [
        ({"dim": range(8)}, "there is data for 'dim', which is not a source.\nDid you mean 'din'?"),
        ({"din": np.arange(8) / 2}, "the data for din has values that are not int32."),
        ({"din": [1 << 31] * 8}, "the data for din has values that are not int32."),
        ({"din": np.ones(8) * 1j}, "the data for din has values that are not int32."),
        ({"din": [np.nan] * 8}, "the data for din has values that are not int32."),
        ({"din": np.zeros(8, [("real", "i2"), ("imag", "i2")])}, "the data for din has values that are not int32."),
        ({"din": [[1, 2], [3]]}, "the data for din has rows of different lengths."),
        ({"din": range(7)}, "the data for din is too short: it has 7 samples, and an iteration takes 8."),
    ],
)
def test_arrays_that_a_source_cannot_send(inputs, text):
    with pytest.raises(aiesim.InputError) as error:
        aiesim.run(chain(mem=buffer(8)), inputs=inputs)
    assert str(error.value).startswith(text)


def test_the_data_sets_the_iterations_and_a_remainder_warns():
    result = aiesim.run(chain(mem=buffer(8)), inputs={"din": range(27)})
    assert result.ports["dout"].samples == 24
    assert result.warnings == [
        "the end of the data for din is not used: it has 27 samples, and 3 iterations of 8 take 24."
    ]


def test_a_files_stalls_delay_a_source_but_a_real_time_one_refuses_them(tmp_path):
    path = tmp_path / "in.csv"
    path.write_text("CMD,D,D\nDATA:4,1,2\nSTALL:1000\nDATA:4,3,4\n")
    scenario = chain(din=plio(file=str(path)), mem=buffer(8))
    assert aiesim.run(scenario).ports["din"].average_mb_per_s == pytest.approx(64 / (1008 * 1.6e-3))
    with pytest.raises(aiesim.InputError, match="has STALL rows, but din is real-time"):
        aiesim.run(changed(scenario, din={"sample_rate": "1 MSa/s"}))
