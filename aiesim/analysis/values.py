"""Compares a sink's values with a reference file, and notes which samples of a source get anywhere."""

import math

import numpy as np

from aiesim.analysis.expectations import Expected
from aiesim.checks.result import Check
from aiesim.device.dtypes import WORD_BYTES
from aiesim.engine.data.words import POSITION_BITS, Words
from aiesim.errors import InputError, Problem
from aiesim.formats.plio.read import read_plio
from aiesim.mapping.program import Endpoint, Graph
from aiesim.phrases import plural


class Reference:
    def __init__(self, expected: Expected, graph: Graph, whole: bool) -> None:
        """With `whole`, the run covers all of its input, so it must give all of the reference."""
        assert expected.sink and expected.stated.file
        self.expected, self.path, dtype = expected, expected.stated.file, expected.dtype
        data = read_plio(self.path, dtype, None, where=expected.where)
        count = graph.iterations * expected.sink.words * WORD_BYTES // dtype.component_bytes
        if len(data.values) < count:
            has, needs = (plural(n // dtype.components, "sample") for n in (len(data.values), count))
            cause = f"the reference for {expected.sink.name} is too short: it has {has}, and the run gives {needs}."
            raise InputError(cause, "Add samples, or run fewer iterations.", f"{self.path}:{data.lines}")
        self.values, self.checked, self.failure = data.values[:count], 0, ""
        self.whole, self.samples = whole, len(data.values) // dtype.components

    def arrive(self, words: Words) -> None:
        dtype, tolerance = self.expected.dtype, self.expected.stated.tolerance
        got = words.values.view(dtype.component)[: len(self.values) - self.checked]
        wanted = self.values[self.checked : self.checked + len(got)]
        wrong = (got != wanted) & ((got == got) | (wanted == wanted))  # one NaN matches another
        if tolerance:
            with np.errstate(invalid="ignore"):
                wrong &= ~(np.abs(got.astype(np.float64) - wanted.astype(np.float64)) <= tolerance)
        if not self.failure and wrong.any():
            start = int(wrong.argmax()) // dtype.components * dtype.components
            pair = [" ".join(map(str, values[start : start + dtype.components])) for values in (wanted, got)]
            sample, at = (self.checked + start) // dtype.components, self.expected.place.name
            self.failure = (
                f"sample {sample} at {at} is wrong: expected {pair[0]}, as in {self.path.name}, got {pair[1]}."
            )
        self.checked += len(got)

    def result(self) -> Check:
        at = self.expected.place.name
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


class Reach:
    """The bytes of a source's first iteration that have reached a kernel or a sink. Later iterations are alike."""

    def __init__(self, source: Endpoint, number: int, part_bytes: int) -> None:
        self.source, self.first, self.part_bytes = source, number << POSITION_BITS, part_bytes
        self.seen = np.zeros(source.words * WORD_BYTES // part_bytes, bool)

    def arrive(self, words: Words) -> None:
        parts = (words.origins.ravel() - self.first) >> (self.part_bytes.bit_length() - 1)
        self.seen[parts[parts.view(np.uint64) < len(self.seen)]] = True

    def shares(self) -> list[float]:
        """For each instance in use, the share of its samples that arrive whole."""
        source, size = self.source, self.source.dtype.bytes
        used = source.instances - source.unused
        if self.seen.all():
            return [1.0] * used
        whole = np.asarray(np.repeat(self.seen, self.part_bytes).reshape(-1, size).all(axis=1))
        # Over many iterations, an instance takes every place of the iteration that is congruent to it.
        classes = math.gcd(len(whole), source.instances)
        return [float(share) for share in np.resize(whole.reshape(-1, classes).mean(axis=0), used)]
