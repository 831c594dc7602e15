"""What a kernel's calls do to values: copy, fft, or a Python callable."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aiesim.device.dtypes import WORD_BYTES
from aiesim.errors import InputError
from aiesim.mapping.program import Kernel, KernelPort

Blocks = NDArray[np.uint32]  # one row a call
_FFT_SAMPLES = 1 << 13  # at once, so that the copies in double precision stay in the processor's cache


def reorder(blocks: NDArray[Any], order: NDArray[np.int64], samples: int, pad: int) -> NDArray[Any]:
    """Each row's `samples` equal pieces in a new order, with `pad` where the order says -1."""
    pieces = blocks.reshape(len(blocks), samples, -1).take(order, axis=1)
    pieces[:, order < 0] = pad
    return pieces.reshape(len(blocks), -1)


def built_in(kernel: Kernel, output: KernelPort, first: Blocks) -> Blocks:
    """An output's blocks from those of the first input."""
    source = kernel.inputs[0]
    if kernel.function == "fft":
        frames = first.view(source.dtype.component).reshape(-1, 2 * kernel.points)
        spectra = np.empty(frames.shape, output.dtype.component)
        rows = max(1, _FFT_SAMPLES // kernel.points)
        for row in range(0, len(frames), rows):
            samples = source.dtype.to_samples(frames[row : row + rows])
            spectra[row : row + rows] = output.dtype.from_samples(np.fft.fft(samples, out=samples))
        return spectra.view(np.uint32).reshape(len(first), -1)
    if output.order is not None:
        samples_in = source.words * WORD_BYTES // source.dtype.bytes
        return reorder(first.view(np.uint8), output.order, samples_in, 0).view(np.uint32)
    return first if output.words == source.words else first.take(np.arange(output.words), axis=1, mode="wrap")


def call(kernel: Kernel, inputs: list[Blocks], number: int) -> Iterator[tuple[KernelPort, Blocks]]:
    """One call of a Python function: a block for each output that this call uses."""
    assert callable(kernel.function)
    ports = zip(kernel.inputs, inputs, strict=True)
    returned = kernel.function(
        *(port.dtype.to_samples(block.copy().view(port.dtype.component)) for port, block in ports)
    )
    outputs = kernel.outputs
    results = [returned] if len(outputs) == 1 else returned if outputs else []
    if not isinstance(results, list | tuple) or len(results) != len(outputs):
        cause = f"the function of {kernel.name} did not return {len(outputs)} arrays."
        raise InputError(cause, "Return a tuple with one array for each output.", kernel.where)
    for port, result in zip(outputs, results, strict=True):
        if port.used_in(number):
            samples, size = np.asarray(result).reshape(-1), port.words * WORD_BYTES // port.dtype.bytes
            if len(samples) != size or samples.dtype.kind not in "biufV" + "c" * (port.dtype.components == 2):
                cause = f"the function of {kernel.name} returned {len(samples)} {samples.dtype} values for {port.name}."
                raise InputError(cause, f"Return {size} samples that fit {port.dtype.name}.", kernel.where)
            yield port, port.dtype.from_samples(samples).view(np.uint32).copy()
