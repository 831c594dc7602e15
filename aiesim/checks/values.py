"""Compares a sink's values with a reference file, and warns of values that saturate."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aiesim.checks.expectations import Expected
from aiesim.checks.result import Check
from aiesim.device.dtypes import WORD_BYTES
from aiesim.engine.values.flow import Dataflow
from aiesim.engine.values.parts import GraphParts
from aiesim.engine.values.words import Words
from aiesim.errors import InputError, Problem
from aiesim.formats.plio.packets import read_packets
from aiesim.formats.plio.read import read_plio
from aiesim.machine.interface import Endpoint
from aiesim.machine.program import Machine
from aiesim.phrases import plural


def _distance(first: NDArray[Any], second: NDArray[Any]) -> NDArray[Any]:
    if first.dtype.kind == "f":
        with np.errstate(invalid="ignore"):
            return np.abs(first.astype(np.float64) - second.astype(np.float64))
    # A float cannot tell large int64 values apart.
    return np.asarray(np.maximum(first, second).astype(np.uint64) - np.minimum(first, second).astype(np.uint64))


class Reference:
    def __init__(self, expected: Expected, parts: GraphParts, whole: bool) -> None:
        """With `whole`, the run covers all of its input, so it must give all of the reference."""
        assert expected.sink and expected.stated.file
        self.expected, self.path, dtype = expected, expected.stated.file, expected.dtype
        graph = parts.graph
        if takes_packets(expected.sink, parts.machine):
            packets = read_packets(self.path, None, where=expected.where)
            data = replace(packets.data, values=packets.components(dtype.component))
        else:
            data = read_plio(self.path, dtype, None, where=expected.where)
        count = max(1, graph.iterations) * expected.sink.words * WORD_BYTES // dtype.component_bytes
        if len(data.values) < count:
            has, needs = (plural(n // dtype.components, "sample") for n in (len(data.values), count))
            cause = f"the reference for {expected.sink.name} is too short: it has {has}, and the run gives {needs}."
            raise InputError(cause, "Add samples, or run fewer iterations.", f"{self.path}:{data.lines}")
        self.values, self.checked, self.failure = data.values[:count], 0, ""
        self.whole, self.samples = whole, len(data.values) // dtype.components

    def arrive(self, words: Words) -> None:
        dtype, tolerance = self.expected.dtype, self.expected.stated.tolerance
        got = words.values.ravel().view(dtype.component)[: len(self.values) - self.checked]
        wanted = self.values[self.checked : self.checked + len(got)]
        wrong = (got != wanted) & ((got == got) | (wanted == wanted))  # one NaN matches another
        if tolerance:
            wrong &= ~(_distance(got, wanted) <= tolerance)
        if not self.failure and wrong.any():
            start = int(wrong.argmax()) // dtype.components * dtype.components
            pair = [" ".join(map(str, values[start : start + dtype.components])) for values in (wanted, got)]
            sample, at = (self.checked + start) // dtype.components, self.expected.at
            self.failure = (
                f"sample {sample} at {at} is wrong: expected {pair[0]}, as in {self.path.name}, got {pair[1]}."
            )
        self.checked += len(got)

    def result(self) -> Check:
        at = self.expected.at
        if self.failure:
            fix = "Check the patterns and each kernel's function, or allow a `tolerance`."
            return Check.failed(Problem("values", self.failure, fix, at, self.expected.where))
        checked = self.checked // self.expected.dtype.components
        if checked == self.samples:
            return Check("values", at, True, f"{plural(checked, 'sample')} match {self.path.name}")
        if not self.whole:
            return Check(
                "values", at, True, f"the first {checked:,} of {self.samples:,} samples match {self.path.name}"
            )
        cause = f"the whole input gives {plural(checked, 'sample')} at {at}, but {self.path.name} has {self.samples:,}."
        fix = "Check the port sizes and patterns, or state `iterations` to compare only the start."
        return Check.failed(Problem("values", cause, fix, at, self.expected.where))


def takes_packets(sink: Endpoint, machine: Machine) -> bool:
    return any(route.target == sink.name and route.keeps_header for route in machine.routes)


def saturation(flow: Dataflow) -> Iterator[Problem]:
    for calls in flow.calls.values():
        routine = calls.routine
        for port in routine.outputs:
            peak = calls.peaks.get(port.name, 0.0)
            if peak and not port.dtype.is_float and round(peak) > (limit := np.iinfo(port.dtype.component).max):
                cause = f"the fft of {routine.name} saturates: a value at {port.name} reaches {peak:,.0f}, "
                cause += f"and {port.dtype.name} ends at {limit:,}. The built-in fft does not scale."
                fix = "Use smaller inputs or a wider output, or give the kernel a Python function that scales."
                yield Problem("values", cause, fix, routine.name, routine.where)
