"""What a kernel's call does to values: copy, fft, or a Python callable."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aiesim.device.dtypes import WORD_BYTES, DType
from aiesim.errors import InputError
from aiesim.machine.core import CorePort, Routine

CallWords = NDArray[np.uint32]  # one row a call
_FFT_SAMPLES = 1 << 13  # at once, so that the copies in double precision stay in the processor's cache


def resizes(source: CorePort, output: CorePort) -> bool:
    """Whether an output keeps the samples of the first input at another size, as cint16 to cint32 does."""
    kept = source.samples if output.order is None else len(output.order)
    return output.keeps_origins and kept * source.dtype.bytes != output.words * WORD_BYTES


def reorder(blocks: NDArray[Any], order: NDArray[np.int64], samples: int, pad: int) -> NDArray[Any]:
    """Each row's `samples` equal pieces in a new order, with `pad` where the order says -1."""
    pieces = blocks.reshape(len(blocks), samples, -1).take(order, axis=1)
    pieces[:, order < 0] = pad
    return pieces.reshape(len(blocks), -1)


def copy(source: CorePort, output: CorePort, first: CallWords) -> CallWords:
    """An output's blocks from those of the first input."""
    if output.order is not None:
        first = reorder(np.ascontiguousarray(first).view(np.uint8), output.order, source.samples, 0)
    if resizes(source, output):
        samples = source.dtype.to_samples(np.ascontiguousarray(first).view(source.dtype.component))
        return output.dtype.from_samples(samples if output.dtype.components == 2 else samples.real).view(np.uint32)
    first = first.view(np.uint32)
    return first if first.shape[1] == output.words else first.take(np.arange(output.words), axis=1, mode="wrap")


def fft(source: DType, output: DType, points: int, first: CallWords) -> tuple[CallWords, float]:
    """The unscaled spectra, and the largest size of any of their components."""
    frames = np.ascontiguousarray(first).view(source.component).reshape(-1, 2 * points)
    spectra, peak = np.empty(frames.shape, output.component), 0.0
    rows = max(1, _FFT_SAMPLES // points)
    for row in range(0, len(frames), rows):
        samples = source.to_samples(frames[row : row + rows])
        components = np.fft.fft(samples, out=samples).view(np.float64)
        peak = max(peak, components.max(), -components.min() - 1)  # an integer's range has one more below zero
        spectra[row : row + rows] = output.from_samples(samples)
    return spectra.view(np.uint32).reshape(len(first), -1), float(peak)


def call(routine: Routine, inputs: list[CallWords]) -> Sequence[Any]:
    """One call of a Python function: what it returns for each output."""
    assert callable(routine.function)
    ports = zip(routine.inputs, inputs, strict=True)
    returned = routine.function(
        *(port.dtype.to_samples(block.flatten().view(port.dtype.component)) for port, block in ports)
    )
    outputs = routine.outputs
    results = [returned] if len(outputs) == 1 else returned if outputs else []
    if not isinstance(results, list | tuple) or len(results) != len(outputs):
        cause = f"the function of {routine.name} did not return {len(outputs)} arrays."
        raise InputError(cause, "Return a tuple with one array for each output.", routine.where)
    return results


def returned_block(routine: Routine, port: CorePort, result: Any) -> CallWords:
    samples, size = np.asarray(result).reshape(-1), port.samples
    kinds = "biufVc" if port.dtype.components == 2 else "biufV"  # NumPy's letters; c is complex
    if len(samples) != size or samples.dtype.kind not in kinds:
        cause = f"the function of {routine.name} returned {len(samples)} {samples.dtype} values for {port.name}."
        raise InputError(cause, f"Return {size} samples that fit {port.dtype.name}.", routine.where)
    return port.dtype.from_samples(samples).view(np.uint32).reshape(1, -1).copy()
