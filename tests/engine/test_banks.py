"""Channels that meet at the banks of a memory tile."""

import pytest

from aiesim.api.run import run
from tests.engine.agreement import same_cycles
from tests.engine.designs import FAST, INT32, scenario

FULL_RATE = 2000  # MB/s: a word in each cycle of 500 MHz


def read_rates(*patterns, **placement):
    names = [f"dout{number}" for number in range(len(patterns))]
    design = scenario(
        *((f"table.out[{n}]", name, {"read": patterns[n]}) for n, name in enumerate(names)),
        buffers={"table": {**INT32, "shape": [64, 1000], "initial_value": 1, **placement}},
        sinks=dict.fromkeys(names, FAST),
    )
    result = run(design)
    return [result.ports[name].mb_per_s for name in names], result


def column(number):
    """Rows are as long as the interleave, so a column lies in one bank."""
    return {"tiling_dimension": [1, 1000], "offset": [number, 0]}


@pytest.mark.parametrize("channels", [2, 3, 4])
def test_single_word_strides_on_one_bank_share_it_evenly(channels):
    rates, result = read_rates(*map(column, range(channels)))
    assert rates == pytest.approx([FULL_RATE / channels] * channels, rel=0.002)
    assert [bank for bank, conflicts in enumerate(result.tiles[0].conflicts) if conflicts] == [0]


def test_a_stride_alone_costs_nothing():
    assert read_rates(column(0))[0] == read_rates({"tiling_dimension": [40, 25]})[0] == [FULL_RATE * 1000 / 1001]


def test_strides_on_two_banks_do_not_meet():
    rates, result = read_rates(column(3), column(4))
    assert rates == [FULL_RATE * 1000 / 1001] * 2
    assert not any(result.tiles[0].conflicts)


@pytest.mark.parametrize(("channels", "share"), [(4, 1), (5, 4 / 5), (6, 4 / 6)])
def test_a_bank_feeds_four_contiguous_channels(channels, share):
    rates, _ = read_rates(*[{"tiling_dimension": [64, 100]}] * channels, banks="linear")
    assert rates == pytest.approx([FULL_RATE * share] * channels, rel=0.002)


def test_two_reads_of_a_neighbour_share_one_interface():
    rates, _ = read_rates(column(4), column(8), tile=[0, 0], address=512 * 1024 - 16)
    assert rates == pytest.approx([FULL_RATE / 2] * 2, rel=0.002)


@pytest.mark.parametrize("words", [1, 2, 3, 5, 6])
def test_rivals_whose_last_access_is_short_equal_the_model(words):
    design = scenario(
        ("din", "mem"),
        ("mem", "dout"),
        sources={"din": FAST},
        buffers={"mem": {**INT32, "shape": [words], "num_buffers": 2}},
        sinks={"dout": FAST},
    )
    same_cycles(design)


def test_an_island_of_more_than_64_channels_equals_the_model():
    """Each buffer runs on into the next tile, which ties the whole row together."""
    table = {**INT32, "shape": [64, 4], "initial_value": 1, "address": 512 * 1024 - 512}
    ports = [(tile, number) for tile in range(17) for number in range(4)]
    read = {"tiling_dimension": [1, 4]}
    design = scenario(
        *((f"table{tile}.out[{number}]", f"dout{tile}_{number}", {"read": read}) for tile, number in ports),
        buffers={f"table{tile}": table | {"tile": [tile + 5, 0]} for tile in range(17)},
        sinks={f"dout{tile}_{number}": {**INT32, "clock": "500 MHz"} for tile, number in ports},
    )
    same_cycles(design)
