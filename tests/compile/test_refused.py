"""Input that cannot be compiled."""

import pytest

import aiesim
from tests.designs.graphs import Saved, buffer, chain, changed, gmio, kernel, plio, port, tiles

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
