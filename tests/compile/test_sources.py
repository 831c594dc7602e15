"""What sources send, and when: their data, their start, their bursts and their files' pauses."""

import numpy as np
import pytest

import aiesim
from tests.designs.graphs import buffer, chain, changed, kernel, plio

# 512 words in 1,280 cycles, once in 12,500.
CHIRPS = plio(instances=4, sample_rate="125 MSa/s", bursts={"samples": 128, "period": "10 us"})


def test_a_kernel_needs_only_the_mean_rate_if_a_buffer_takes_each_burst():
    def verdict(cycles, words):
        return aiesim.run(chain(din=CHIRPS, mem=buffer(words, num_buffers=2), k=kernel(cycles, 32))).verdict

    assert verdict(700, 512) == "pass"
    assert verdict(760, 512) == "fail"  # 16 calls take longer than the period
    assert verdict(700, 32) == "fail"


def test_the_fifo_that_a_burst_needs_is_what_arrives_less_what_leaves():
    scenario = chain(din=CHIRPS | {"bursts": {"samples": 256, "period": "25 us"}}, dout=plio(clock="62.5 MHz"))
    depth = aiesim.run(scenario, nominal=True, fixes=False).budgets["din"].fifo_depth_needed
    assert depth == pytest.approx(512 * 3 / 4 - 25, abs=25)  # the stream's own FIFOs hold the rest
    assert aiesim.run(changed(scenario, din={"fifo_depth": depth}), nominal=True).ok
    assert not aiesim.run(changed(scenario, din={"fifo_depth": depth - 1}), nominal=True, fixes=False).ok


def test_bursts_set_the_steady_rate():
    assert aiesim.run(chain(din=CHIRPS, mem=buffer(512))).ports["dout"].mb_per_s == pytest.approx(512 * 4 / 10)


@pytest.mark.parametrize(
    ("change", "text"),
    [
        ({"sample_rate": None, "discards": {"samples": 1, "every": 4}}, "this applies only to a real-time source."),
        ({"discards": {"samples": 4, "every": 4}}, "dropping 4 samples in every 4 leaves none."),
        ({"discards": {"samples": 1, "every": 4, "offset": 6}}, "an offset of 6 lies beyond the 4 samples"),
        ({"discards": {"samples": 1, "every": 1 << 25}}, "the drops repeat after 33,554,432 samples of the source"),
    ],
)
def test_discards_that_cannot_be_meant(change, text):
    with pytest.raises(aiesim.InputError, match=text):
        aiesim.run(changed(chain(din=plio(sample_rate="1 MSa/s"), mem=buffer(64)), din=change))


@pytest.mark.parametrize(
    ("change", "text"),
    [
        ({"sample_rate": None}, "this applies only to a real-time source."),
        ({"sample_rate": "10 MSa/s"}, "128 samples take 12.8 us, which is longer than the period of 10 us."),
        ({"instances": 1, "bursts": {"samples": 3, "period": "1 us"}}, "a burst of 3 samples ends within a beat"),
        ({"group": 3}, "Use a multiple of 3."),
    ],
)
def test_bursts_that_cannot_be_meant(change, text):
    with pytest.raises(aiesim.InputError, match=text):
        aiesim.load(changed(chain(din=CHIRPS), din=change))


def test_start_delays_the_first_beat(tmp_path):
    def first_stamp(start):
        aiesim.run(chain(din=plio(start=start)), out=tmp_path)
        _, number, unit = (tmp_path / "dout.txt").read_text().splitlines()[0].split()
        return float(number) * {"ps": 1e-3, "ns": 1}[unit]

    assert first_stamp("400 ns") - first_stamp("0 ns") == pytest.approx(400)


@pytest.mark.parametrize("iterations", [1, 2])
def test_a_files_pauses_count_in_the_steady_rate_even_at_its_end(iterations, tmp_path):
    path = tmp_path / "in.csv"
    path.write_text("CMD,D,D\nDATA:16,1,2\nSTALL:32\nDATA:16,3,4\nSTALL:64\n")
    result = aiesim.run(chain(din=plio(file=str(path)), mem=buffer(32, num_buffers=2)), iterations=iterations)
    assert result.ports["dout"].mb_per_s == pytest.approx(5000 / 4)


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
