"""Units, spellings, and files as people save them."""

from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aiesim.scenario.load import load
from aiesim.scenario.units import BANDWIDTH, DURATION, FREQUENCY, SAMPLE_RATE
from tests.scenario.designs import PLAIN, edited, loaded, refusal, saved


@pytest.mark.parametrize(
    ("measure", "amount", "texts"),
    [
        (FREQUENCY, 500_000_000, ["500 MHz", "500MHz", "0.5 GHz", ".5ghz", "500 mhz", "5e8 Hz", "500\u00a0MHZ"]),
        (FREQUENCY, Fraction(10**9, 3), ["1000/3 MHz"]),
        (FREQUENCY, 333_333_333, ["333.333333 MHz"]),
        (SAMPLE_RATE, 125_000_000, ["125 MSa/s", "125 MSPS", "125 MS/s", "125Msps", "0.125 GSa/s", "125 MHz"]),
        (SAMPLE_RATE, 44_100, ["44.1 kSa/s", "44.1 KSPS", "44100 S/s"]),
        (BANDWIDTH, 4 * 10**9, ["4 GB/s", "4000 MBps"]),
        (BANDWIDTH, 2**30, ["1 GiB/s", "1048576 KiB/s"]),
        (DURATION, Fraction(3, 10**7), ["300 ns", "0.3 us", "0.3 \u00b5s", "0.3 \u03bcs", "0.0003 ms", "300000 ps"]),
        (DURATION, 0, ["0 ns"]),
    ],
)
def test_quantities_are_exact(measure, amount, texts):
    assert [measure.parse(text) for text in texts] == [amount] * len(texts)


@given(st.sampled_from([FREQUENCY, SAMPLE_RATE, BANDWIDTH, DURATION]), st.integers(1, 10**6), st.integers(1, 10**4))
def test_a_written_quantity_reads_back(measure, numerator, denominator):
    amount = min(
        measure.highest, max(measure.lowest, Fraction(1, 10**12)) * Fraction(numerator, denominator) + measure.lowest
    )
    assert measure.parse(measure.format(amount)) == amount


def test_quantities_are_written_readably():
    dumped = loaded(set=["aie_clock=1250000 kHz", "sources.din.sample_rate=1000/3 MSPS"]).model_dump(mode="json")
    assert (dumped["aie_clock"], dumped["sources"]["din"]["sample_rate"]) == ("1.25 GHz", "1000/3 MSa/s")


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + PLAIN,
        PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", "  \n\n"),
        PLAIN.replace("[4, 2]", "[4,\t2]").replace("\n", "\t\n"),
        "---\n# Größe, θ\n" + PLAIN + "\t\n",
        PLAIN.replace("buffers:", "\t\n\t# a note\nbuffers:"),
        PLAIN.replace("cint16", "CINT16").replace("width: 64", "width: plio_64_bits").replace("500 MHz", "0.5GHz"),
        PLAIN + "device: XCVE2802\niterations:\n",
    ],
)
def test_other_ways_to_save_it_give_the_same(text):
    assert load(saved(text, "données/é.yaml")) == loaded()


def test_aliases_of_types_and_grades():
    aliases = {"float32": "float", "int32_t": "int32", "std::uint8_t": "uint8", "BF16": "bfloat16"}
    assert {each: loaded(set={"sinks.dout.dtype": each}).sinks["dout"].dtype for each in aliases} == aliases
    assert {loaded(set=[f"speed_grade={grade}"]).speed_grade for grade in ("-2M", "2m", "'-2m'")} == {"-2M"}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("500 MHz", "500", "d.yaml:2: sources.din.clock: 500 has no unit, so it is ambiguous.\nWrite a number and a"),
        ("500 MHz", "'5e8'", "has no unit"),
        ("500 MHz", "2 cycles", "'2 cycles' is not a clock."),
        ("500 MHz", "500 MSa/s", "is not a clock."),
        ("500 MHz", "'1,25 GHz'", "is not a clock."),
        ("500 MHz", "500 Hz", "outside the range of a clock, 1 MHz to 100 GHz."),
        ("width: 64, clock: 500 MHz", "interface: gmio, bandwidth: 4 Gb/s", "(B is bytes)"),
        ("width: 64", "width: 48", "sources.din.width cannot be 48.\nUse 32, 64 or 128."),
        ("width: 64", "widht: 64", "d.yaml:2: unknown key 'widht' in sources.din.\nDid you mean 'width'?"),
        ("width: 64", "width:64", "a space"),
        ("width: 64", "width=64", "Write 'width: 64', with a colon and a space."),
        ("tiling_dimension", "strides: [1, 1], sizes", "'tile_traversal' belongs to another spelling than the other"),
        ("width: 64", "hex: 3", "must be true or false, not 3."),
        ("dtype: cint16, shape", "dtpye: cint16, shape", "d.yaml:4: unknown key 'dtpye'"),
        (
            "dtype: cint16, shape",
            "shape",
            "d.yaml:4: buffers.mem needs the key 'dtype'.\nAdd it. The type of an element.",
        ),
        ("cint16", "cint61", "unknown type 'cint61'.\nDid you mean 'cint16'?"),
        ("[4, 2]", "8", "buffers.mem.shape must be a list, not 8.\nWrite it as [a, b]."),
        ("[4, 2]", "[]", "buffers.mem.shape has too few items."),
        ("[4, 2]", "[4, 0]", "buffers.mem.shape[1] must be at least 1, not 0."),
        ("[4, 2]", str([1] * 9), "more than the limit of 8 items"),
        ("[4, 2]", "[4, 2], tile: [1]", "buffers.mem.tile has too few items."),
        ("[4, 2]", "[4, 2], initial_value: [1, x]", "initial_value[1] must be a"),
        ("cycles: 10", "cycles: N * 2", "d.yaml:7: kernels.k.cycles must be a whole number, not 'N * 2'."),
        ("cycles: 10", "cycles: N * 2", "write $(N * 2)."),
        ("cycles: 10", "cycles: N", "write $N."),
        ("cycles: 10", "cycles: '10'", "Remove the quotes."),
        ("cycles: 10", "cycles: true", "must be a whole number, not true."),
        ("cycles: 10", "function: FFT", "Did you mean 'fft'?"),
        ("cycles: 10", "cycles: {x: null}", "unknown key 'x' in kernels.k.cycles.\nRemove it: no keys belong there."),
        ("cycles: 10", "function: ftt", "kernels.k.function cannot be 'ftt'.\nDid you mean 'fft'?"),
        ("size: 8}]\nsinks", "origins: {size: [8]}}]\nsinks", "unknown key 'size' in kernels.k.outputs[0].origins."),
        ("size: 8}]\nsinks", "origins: kept}]\nsinks", "Did you mean 'keep'?"),
        (
            "wrap: 4",
            "warp: 4",
            "d.yaml:17: unknown key 'warp' in connections[1].read.tile_traversal[0].\nDid you mean 'wrap'?",
        ),
        ("tiling_dimension: [1, 2], tile_traversal", "size: [1, 2], stride", "Did you mean 'sizes'?"),
        ("[1, 2],", "[1, 2], phase: 1,", "d.yaml:17: connections[1].read.phase: a phase other than 0 is not modelled"),
        ("sinks:", "sink:", "d.yaml:10: unknown key 'sink'.\nDid you mean 'sinks'?"),
        ("sinks:", "pktsplit: {}\nsinks:", "a scenario has no 'pktsplit'."),
        ("size: 8}", "kind: pktstream}", "give connections a packet_id."),
        ("to: k", "to: k\n    packet_id: 32", "d.yaml:17: connections[1].packet_id must be at most 31"),
        ("sinks:", "format: 2\nnew_key: 1\nsinks:", "in format 2, and this release reads format 1.\nUpgrade"),
        ("sinks:", "device: xcve2803\nsinks:", "unknown device 'xcve2803'.\nDid you mean 'xcve2802'?"),
        ("dout: {dtype: cint16}", "dout:", "d.yaml:11: sinks.dout is empty."),
        ("dout: {dtype: cint16}", "dout: cint16", "sinks.dout must be a mapping, not 'cint16'."),
        ("dout:", "../out:", "'../out' is not a name."),
        ("dout:", '"a\\e[31m":', "'a\\x1b[31m' is not a name."),
        ("dout:", "7:", "7 is not a name."),
        ("dout:", "switch:", "'switch' is a C++ keyword"),
        ("dout:", "x" * 129 + ":", "longer than the limit of 128 characters"),
        (PLAIN, "- 1", "d.yaml:1: a scenario is a YAML mapping, but this is a list."),
        (PLAIN, "", "d.yaml: the scenario has no nodes."),
    ],
    ids=lambda each: each[:20],
)
def test_bad_values(old, new, message):
    assert message in refusal(edited(old, new))
