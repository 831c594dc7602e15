"""The θ-fold: 128 instances of a 1024-point FFT at 125 MSa/s."""

from functools import cache

import numpy as np
import pytest

import aiesim
from tests.designs.graphs import failure

ONE_LANE = {"interleave.instances": 8}


@cache
def flagship(name):
    return aiesim.run(name, keep_data=True, iterations=2)


@pytest.mark.parametrize("name", ["fft128_3d", "fft128_4d"])
def test_every_instance_holds_its_rate(name):
    result = flagship(name)
    assert (result.verdict, result.unchecked, result.warnings) == ("pass", [], [])
    instances = result.instances
    assert (instances.count, instances.met, instances.slowest_msps, instances.total_msps) == (128, 128, 125, 16000)
    assert result.headline.startswith("PASS: 128 of 128 instances hold 125 MSa/s (16 GSa/s in all); samples arrive in")
    assert {port.mb_per_s for port in result.ports.values()} == {4000}
    assert (result.resources.plio_in, result.resources.plio_out) == (16, 16)


def test_the_4d_design_needs_a_quarter_of_the_kernels():
    flat, folded = flagship("fft128_3d"), flagship("fft128_4d")
    assert len(flat.kernels) == flat.resources.kernels == 64
    assert all(0.2 < kernel.busy < 0.25 for kernel in flat.kernels.values())
    assert len(folded.kernels) == 16
    assert all(0.9 < kernel.busy < 1 for kernel in folded.kernels.values())
    assert folded.resources.memory_tiles == 6


@pytest.mark.parametrize("name", ["fft128_3d", "fft128_4d"])
def test_each_instance_gets_the_fft_of_its_own_input(name):
    def by_instance(prefix):
        return np.concatenate([data[f"{prefix}{lane}"].reshape(2, 1024, 8).transpose(2, 0, 1) for lane in range(16)])

    data = flagship(name).data
    sent, received = by_instance("din"), by_instance("dout")
    assert len({block.tobytes() for block in sent.reshape(256, 1024)}) == 256
    wanted = np.fft.fft(sent)
    assert np.abs([wanted.real, wanted.imag]).max() < 32767
    assert np.abs([(received - wanted).real, (received - wanted).imag]).max() <= 0.5 + 1e-6


def test_a_slow_kernel_is_named(cli):
    result = aiesim.run("fft128_slow_kernel")
    assert (result.verdict, result.instances.met) == ("fail", 0)
    assert result.instances.slowest_msps == pytest.approx(125 * 10240 / (4 * (2700 + 44)))
    assert result.bottleneck.startswith("fft")
    assert {check.kind for check in result.checks if not check.ok} == {"budget"}
    printed = cli("run", "fft128_slow_kernel", "--set", "interleave.instances=8")
    assert printed.status == 1
    assert "gets 116.62 MSa/s of the 125 MSa/s required" in " ".join(printed.out.split())


def test_a_wrong_tiling_fails_its_order_and_the_tiling_in_its_comment_passes():
    result = aiesim.run("wrong_tiling")
    assert [check.kind for check in result.checks if not check.ok] == ["order"]
    assert "expected din instance 0 sample 1, got din instance 1 sample 0" in failure(result, "order")
    loops = [{"dimension": 0, "stride": 1, "wrap": 2}, {"dimension": 1, "stride": 1, "wrap": 4}]
    right = {"connections.columns.read": {"tiling_dimension": [1, 1, 1024], "tile_traversal": loops}}
    assert aiesim.run("wrong_tiling", set=right).ok


@pytest.mark.parametrize("iterations", [1, 3, 1000])
@pytest.mark.parametrize(("cycles", "shortfall"), [(2568, 0.02), (2519, 0.0012), (2517, 0.0004)])
def test_a_small_shortfall_fails_however_short_the_run(iterations, cycles, shortfall):
    """A call has 2560 cycles, of which 44 are overhead."""
    result = aiesim.run("fft128_4d", set=ONE_LANE | {"kernels.fft0.cycles": cycles}, iterations=iterations)
    assert (result.verdict, result.instances.met, result.bottleneck) == ("fail", 0, "fft0")
    assert result.instances.margin == pytest.approx(-shortfall, rel=0.05)
    assert result.budgets["din0"].fifo_depth_needed is None


def test_a_kernel_that_only_just_fits_passes_with_a_caution():
    result = aiesim.run("fft128_4d", set=ONE_LANE | {"kernels.fft0.cycles": 2490}, iterations=1)
    assert result.ok
    assert "The margin, 1.0%, is smaller than the model's validated error of 4%." in result.headline
    assert "validated error" not in flagship("fft128_4d").headline
