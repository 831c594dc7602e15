"""The bundled radar, GEMM and beamformer. The first two are held to NumPy with real values."""

import numpy as np
import pytest

import aiesim


@pytest.mark.parametrize("name", ["radar", "gemm"])
def test_it_passes_without_a_warning_and_with_its_whole_order_checked(name):
    result = aiesim.run(name, strict=True)
    assert result.ok and "samples arrive in order" in result.headline and "Not checked: order" not in result.headline


def test_the_radar_gives_each_channels_range_doppler_map():
    rng = np.random.default_rng(1)
    frame = rng.integers(-100, 100, (32, 256, 4, 2)) @ [1, 1j]  # chirp, sample, channel
    inputs = {"adc0": frame.ravel()}
    result = aiesim.run("radar", set={"params.lanes": 1}, iterations=1, inputs=inputs, keep_data=True)
    expected = np.fft.fft2(frame, axes=(0, 1)).transpose(2, 1, 0)
    assert np.abs(result.data["map0"] - expected.ravel()).max() < 16  # the range FFT's rounding, over 32 chirps


def multiply(a, b):
    """A kernel's call, on blocks as aie::mmul<4, 8, 8> takes and gives them."""
    return np.einsum("mkrs,nkst->mnrt", a.reshape(16, 16, 4, 8).astype(int), b.reshape(8, 16, 8, 8).astype(int))


def test_the_gemm_gives_the_product():
    rng = np.random.default_rng(2)
    a, b = rng.integers(-9, 10, (512, 128)), rng.integers(-9, 10, (128, 256))
    inputs = {f"A{core}": rows.ravel() for core, rows in enumerate(np.split(a, 4))} | {"B": b.ravel()}
    kernels = {"kernels": {"mmul*": {"function": multiply}}}
    result = aiesim.run("gemm", [kernels], iterations=1, inputs=inputs, keep_data=True)
    assert np.concatenate([result.data[f"C{core}"] for core in range(4)]).tolist() == (a @ b).ravel().tolist()


def test_the_beamformer_follows_its_parameters():
    six, slow = (aiesim.run("beamformer", set=[setting]) for setting in ("params.beams=6", "params.cycles=2100"))
    assert aiesim.run("beamformer", strict=True).ok
    assert (six.verdict, len(six.kernels), six.ports["dout"].mb_per_s) == ("pass", 12, 3000)
    assert (slow.verdict, slow.bottleneck) == ("fail", "steer0")
