"""The faults of sources, sinks and buffers."""

import math

import numpy as np

from aiesim.device.dtypes import DTYPES
from aiesim.formats.yaml.tree import shown
from aiesim.formats.yaml.validation import Invalid
from aiesim.phrases import apart, duration
from aiesim.scenario import limits
from aiesim.scenario.checks.faults import Faults, idle_keys
from aiesim.scenario.model import Buffer, Source, Terminal


def terminal_faults(terminal: Terminal) -> Faults:
    if terminal.interface == "plio":
        yield from idle_keys(terminal, "bandwidth latency", "to a GMIO", "add interface: gmio")
    else:
        yield from idle_keys(terminal, "width clock", "to a PLIO")
    if isinstance(terminal, Source):
        if terminal.file is None:
            yield from idle_keys(terminal, "hex", "to a source with a file")
        yield from _bursts(terminal)
        yield from _discards(terminal)
        if terminal.unused >= terminal.instances:
            yield Invalid(f"it leaves none of the {terminal.instances} instances in use.", "Make it smaller.", "unused")


def _bursts(source: Source) -> Faults:
    if source.sample_rate is None:
        yield from idle_keys(source, "bursts", "to a real-time source", "add its sample_rate")
    elif bursts := source.bursts:
        if (length := bursts.samples / source.sample_rate) > bursts.period:
            takes, period = apart(length, bursts.period, duration, 4)
            cause = f"{bursts.samples:,} samples take {takes}, which is longer than the period of {period}."
            yield Invalid(cause, "Lengthen the period, or send fewer samples.", "bursts")
        bits = source.instances * DTYPES[source.dtype].bytes * 8
        if bursts.samples % (least := math.lcm(source.group, source.width // math.gcd(bits, source.width))):
            cause = f"a burst of {bursts.samples:,} samples ends within a beat or a group."
            yield Invalid(cause, f"Use a multiple of {least}.", "bursts", "samples")


def _discards(source: Source) -> Faults:
    if source.sample_rate is None:
        yield from idle_keys(source, "discards", "to a real-time source", "add its sample_rate")
    elif discards := source.discards:
        if discards.samples >= discards.every:
            cause = f"dropping {discards.samples:,} samples in every {discards.every:,} leaves none."
            yield Invalid(cause, "Count the dropped and the kept samples together in `every`.", "discards", "samples")
        if discards.offset >= discards.every:
            cause = f"an offset of {discards.offset:,} lies beyond the {discards.every:,} samples of `every`."
            yield Invalid(
                cause, f"Count from the start of a frame: {discards.offset % discards.every}.", "discards", "offset"
            )
        if (total := math.lcm(discards.every, source.group) * source.instances) > limits.MAX_DISCARD_CYCLE:
            cause = f"the drops repeat after {total:,} samples of the source, and the limit is "
            yield Invalid(f"{cause}{limits.MAX_DISCARD_CYCLE:,}.", "Use a shorter frame.", "discards", "every")


def buffer_faults(buffer: Buffer) -> Faults:
    if buffer.external:
        yield from idle_keys(buffer, "tile address banks", "to a buffer in a memory tile")
        size = math.prod(buffer.shape) * DTYPES[buffer.dtype].bytes * buffer.num_buffers
        if size > limits.MAX_EXTERNAL_BYTES:
            cause = f"the buffer has {size:,} bytes, and the limit is {limits.MAX_EXTERNAL_BYTES:,}."
            yield Invalid(cause, "Simulate a part of it.", "shape")
    else:
        yield from idle_keys(buffer, "bandwidth latency file column", "to an external buffer", "add external: true")
    if buffer.tile is None:
        yield from idle_keys(buffer, "address", "to a buffer with a pinned tile", "add tile: [column, row]")
    if buffer.file is not None:
        yield from idle_keys(buffer, "initial_value", "to a buffer without a file")
    if buffer.initial_value is not None:
        yield from _initial_value(buffer, buffer.initial_value)
    else:
        yield from idle_keys(buffer, "initial_fills", "to a buffer with an initial_value", "add initial_value: 0")
    if buffer.initial_fills > buffer.num_buffers:
        cause = f"{buffer.initial_fills} copies cannot start full, since the buffer has {buffer.num_buffers}."
        yield Invalid(cause, f"Set num_buffers: {buffer.initial_fills} or more.", "initial_fills")


def _initial_value(buffer: Buffer, given: int | float | tuple[int | float, ...]) -> Faults:
    dtype = DTYPES[buffer.dtype]
    needed = math.prod(buffer.shape) * dtype.components
    if isinstance(given, tuple) and len(given) != needed:
        fix = f"Give one number for all, or {needed:,}{': real and imaginary in turn' if dtype.components > 1 else ''}."
        yield Invalid(f"it has {len(given):,} numbers, but the buffer holds {needed:,}.", fix, "initial_value")
    if dtype.is_float:
        import ml_dtypes

        high: float = float(ml_dtypes.finfo(dtype.component).max)  # type: ignore[no-untyped-call]
        low, fix = -high, f"Use numbers from {-high:g} to {high:g}."
    else:
        low, high = np.iinfo(dtype.component).min, np.iinfo(dtype.component).max
        fix = f"Use whole numbers from {low} to {high}."
    for index, value in enumerate(given if isinstance(given, tuple) else [given]):
        if not low <= value <= high or (value % 1 and not dtype.is_float):
            item = [index] if isinstance(given, tuple) else []
            yield Invalid(f"{buffer.dtype} cannot hold {shown(value)}.", fix, "initial_value", *item)
