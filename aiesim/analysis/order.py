"""Order checks, on the origins that really arrive at a port. They keep nothing but an unfinished block."""

import math

import numpy as np
from numpy.typing import NDArray

from aiesim.analysis.expectations import Expected
from aiesim.checks.result import Check
from aiesim.engine.data.words import INITIAL, PAD, POSITION_BITS, UNWRITTEN, Words, split_origins
from aiesim.errors import Problem
from aiesim.mapping.program import Endpoint, Graph
from aiesim.phrases import listed

Origins = NDArray[np.int64]
_POSITION = (1 << POSITION_BITS) - 1
_NOT_SAMPLES = {PAD: "padding", INITIAL: "a buffer's initial value", UNWRITTEN: "a cell that nothing wrote"}


def describe(origin: int, graph: Graph) -> str:
    if origin < 0:
        return _NOT_SAMPLES[origin]
    source = graph.endpoints[origin >> POSITION_BITS]
    position, byte = divmod(origin & _POSITION, source.dtype.bytes)
    sample, instance = divmod(position, source.instances)
    return f"{source.name} instance {instance} sample {sample}" + (f" (from its byte {byte})" if byte else "")


class _Stream:
    """A port's origins, one for each `unit` bytes, handed out in whole blocks."""

    def __init__(self, part_bytes: int, unit: int, block: int, ignore_padding: bool) -> None:
        self.part_bytes, self.unit, self.block, self.ignore_padding = part_bytes, unit, block, ignore_padding
        self.received = 0
        self._rest: Origins = np.zeros(0, np.int64)

    def blocks(self, words: Words) -> Origins:
        origins = split_origins(words.origins, self.part_bytes, self.unit)
        if self.ignore_padding:
            origins = origins[origins != PAD]
        self.received += len(origins)
        if len(self._rest):
            origins = np.concatenate([self._rest, origins])
        whole = len(origins) - len(origins) % self.block
        self._rest = origins[whole:]
        return origins[:whole].reshape(-1, self.block)

    def period(self) -> int:
        """After one iteration: how many it takes for blocks and iterations to end together."""
        return self.block // math.gcd(self.block, self.received)


class _OrderCheck:
    def __init__(self, expected: Expected, graph: Graph, stream: _Stream) -> None:
        self.expected, self.graph, self.stream = expected, graph, stream
        self.checked = 0
        self.failure = ""

    def _fail(self, offset: int, wanted: str, got: int, rule: str) -> None:
        at, sample = self.expected.place.name, (self.checked + offset) * self.stream.unit // self.expected.dtype.bytes
        self.failure = f"sample {sample} at {at} is wrong: expected {wanted}, got {describe(got, self.graph)} ({rule})."

    def _check(self, success: str) -> Check:
        at, expected = self.expected.place.name, self.expected
        if not self.failure and not self.checked:
            self.failure = f"no samples arrive at {at}."
        if not self.failure:
            return Check("order", at, True, success)
        patterns = [f"{c.name} ({c.where})" if c.where else c.name for c in expected.channels if c.patterned]
        patterns += [f"the `origins` of {port.name}" for port in expected.reordering]
        fix = f"Check the pattern of {listed(patterns, 3)}."
        if not patterns:
            fix = "Every port before it is linear: give one of them a `read` or `write` pattern."
        return Check.failed(Problem("order", self.failure, fix, at, expected.where))


class Contiguous(_OrderCheck):
    def __init__(self, expected: Expected, graph: Graph, part_bytes: int) -> None:
        assert expected.stated.contiguous
        self.sample_bytes = expected.sources[0].dtype.bytes
        unit, run_bytes = min(part_bytes, self.sample_bytes), expected.stated.contiguous * expected.dtype.bytes
        super().__init__(expected, graph, _Stream(part_bytes, unit, run_bytes // unit, expected.stated.ignore_padding))
        self.instances = np.array([endpoint.instances for endpoint in graph.endpoints])
        self.samples = run_bytes // self.sample_bytes
        self.runs: dict[int, int] = {}  # seen so far of each instance, by the origin of the instance's first sample
        self.offsets = self._offsets(expected.sources[0].instances * self.sample_bytes)

    def _offsets(self, step: int | Origins) -> Origins:
        """Where each part of a run lies in its source's stream, from the run's start."""
        sample, byte = np.divmod(np.arange(0, self.samples * self.sample_bytes, self.stream.unit), self.sample_bytes)
        return np.asarray(sample * step + byte, np.int64)

    def period(self) -> int:
        return self.stream.period()

    def arrive(self, words: Words) -> None:
        if self.failure or not len(runs := self.stream.blocks(words)):
            return
        size, starts = self.sample_bytes, np.maximum(runs[:, 0], 0)
        step = self.instances[starts >> POSITION_BITS] * size  # from one sample of an instance to its next
        positions = starts & _POSITION
        instances = starts - positions + positions % step // size * size
        firsts = instances + self._earlier_runs(instances) * self.samples * step
        offsets = self._offsets(step[:, None]) if len(self.expected.sources) > 1 else self.offsets
        if (runs - firsts[:, None] != offsets).any():
            wanted = firsts[:, None] + offsets
            place = int(np.argmax(runs != wanted))
            no_start = runs[place // runs.shape[1], 0] < 0
            text = "the first sample of a run" if no_start else describe(int(wanted.flat[place]), self.graph)
            rule = f"each run of {self.expected.stated.contiguous} is to be one instance's next samples"
            self._fail(place, text, int(runs.flat[place]), rule)
        self.checked += runs.size

    def _earlier_runs(self, instances: Origins) -> Origins:
        order = np.argsort(instances, kind="stable")
        keys, starts, counts = np.unique(instances[order], return_index=True, return_counts=True)
        before = np.array([self.runs.get(key, 0) for key in keys.tolist()])
        self.runs |= zip(keys.tolist(), (before + counts).tolist(), strict=True)
        earlier = np.empty_like(instances)
        earlier[order] = np.arange(len(instances)) + np.repeat(before - starts, counts)
        return earlier

    def result(self) -> Check:
        return self._check(f"each run of {self.expected.stated.contiguous} is one instance's next samples")


class SameAs(_OrderCheck):
    def __init__(self, expected: Expected, graph: Graph, part_bytes: int) -> None:
        assert expected.reference and expected.reference_dtype
        stated, size = expected.stated, expected.reference_dtype.bytes
        unit = min(part_bytes, size) if stated.transposed else part_bytes
        block = math.prod(stated.transposed) * size // unit if stated.transposed else 1
        super().__init__(expected, graph, _Stream(part_bytes, unit, 1, stated.ignore_padding))
        self.upstream = _Stream(part_bytes, unit, block, stated.ignore_padding)
        self.wanted: Origins = np.zeros(0, np.int64)
        self.got: Origins = np.zeros(0, np.int64)
        self.rule = f"the order of {expected.reference.name}"
        self.rule += f", each {list(stated.transposed)} block transposed" if stated.transposed else ""

    def period(self) -> int:
        return self.upstream.period()

    def leave(self, words: Words) -> None:
        if self.failure:
            return
        blocks, shape = self.upstream.blocks(words), self.expected.stated.transposed
        if shape:
            blocks = blocks.reshape(len(blocks), *shape, self.upstream.block // math.prod(shape)).swapaxes(1, 2)
        self.wanted = np.concatenate([self.wanted, blocks.ravel()]) if len(self.wanted) else blocks.ravel()
        self._compare()

    def arrive(self, words: Words) -> None:
        if not self.failure:
            origins = self.stream.blocks(words).ravel()
            self.got = np.concatenate([self.got, origins]) if len(self.got) else origins
            self._compare()

    def _compare(self) -> None:
        count = min(len(self.wanted), len(self.got))
        if not np.array_equal(self.wanted[:count], self.got[:count]):
            place = int(np.argmax(self.wanted[:count] != self.got[:count]))
            wanted = describe(int(self.wanted[place]), self.graph)
            self._fail(place, wanted, int(self.got[place]), f"it is to have {self.rule}")
        self.checked += count
        self.wanted, self.got = self.wanted[count:], self.got[count:]

    def result(self) -> Check:
        if not self.failure and self.stream.received != self.upstream.received:
            more = "more" if self.stream.received > self.upstream.received else "fewer"
            self.failure = f"{more} samples arrive at {self.expected.place.name} than it takes to have {self.rule}."
        return self._check(f"samples arrive in {self.rule}")


def coverage(checks: list[Contiguous], graph: Graph) -> list[Check]:
    """A source's `contiguous` checks must together see every instance."""
    found = []
    for number, source in enumerate(graph.endpoints):
        own = [check for check in checks if source in check.expected.sources]
        seen = {
            (key & _POSITION) // source.dtype.bytes for c in own for key in c.runs if key >> POSITION_BITS == number
        }
        if seen and not any(check.failure for check in own) and (missing := _missing(source, seen)):
            cause = f"no `contiguous` check sees instance {listed(missing)} of {source.name}."
            fix = "Check the read patterns, or add a check at the port that takes them."
            found.append(Check.failed(Problem("order", cause, fix, source.name, own[0].expected.where)))
    return found


def _missing(source: Endpoint, seen: set[int]) -> list[int]:
    return [instance for instance in range(source.instances - source.unused) if instance not in seen]
