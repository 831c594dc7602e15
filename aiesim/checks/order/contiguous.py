"""`contiguous`: each run of samples is the next run of one instance."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import partial

import numpy as np

from aiesim.checks.expectations import Expected
from aiesim.checks.order.arbitration import Arbitration
from aiesim.checks.order.check import Numbering, OrderCheck, OriginStream
from aiesim.checks.order.instances import InstanceOrigins, instance_period
from aiesim.checks.result import Check
from aiesim.engine.values.origins import MAKER_SHIFT, POSITION_MASK, Origins, parts_from
from aiesim.engine.values.parts import Place, endpoint_place
from aiesim.engine.values.words import Observer, Words
from aiesim.errors import Problem
from aiesim.machine.interface import Endpoint
from aiesim.phrases import listed


def _together(samples: int, sources: Sequence[Endpoint], *lengths: int) -> int:
    """So many samples count as one, which is that many times as quick, if no group or run ends between them."""
    groups = [source.group for source in sources if source.instances > 1]
    return 1 if any(length % samples for length in (*lengths, *groups)) else samples


class Contiguous(OrderCheck):
    def __init__(self, expected: Expected, numbering: Numbering) -> None:
        stated, path = expected.stated, expected.contiguous
        assert stated.contiguous and path
        super().__init__(expected, path, numbering)
        source = path.sources[0]
        self.sample_bytes = size = int(source.dtype.bytes * 2.0 ** path.scales[endpoint_place(source)])
        # In the sources' samples, where the port may have another type.
        self.run, self.hop, self.frame = (
            samples * expected.dtype.bytes // size
            for samples in (stated.contiguous, stated.hop or stated.contiguous, stated.frame or 0)
        )
        self.together = _together(max(1, numbering.part_bytes // size), path.sources, self.run, self.hop, self.frame)
        self.unit = unit = min(numbering.part_bytes, self.together * size)
        self.stream = OriginStream(numbering.part_bytes, unit, self.run * size // unit, stated.ignore_padding)
        self.instances = InstanceOrigins(numbering, size)
        self.runs: Counter[int] = Counter()  # seen so far of each instance
        merges = Arbitration(numbering.parts).merges
        # For each merge on its way that has no order, the instances that each of its senders has sent.
        self._merged = [
            {numbering.parts.end_place(sender): set[int]() for sender in merges[name]}
            for name in dict.fromkeys(name for _, name in path.scales if name in merges)
        ]
        self.rule = f"each run of {stated.contiguous} is{{}} one instance's next samples"
        if stated.hop:
            self.rule = f"each run of {stated.contiguous} is{{}} of one instance, {stated.hop} samples on from its last"
            self.rule += f", afresh in each frame of {stated.frame}" if stated.frame else ""

    def observers(self) -> dict[Place, Observer]:
        senders = {place: partial(self._sent, place) for merge in self._merged for place in merge}
        return senders | {self.expected.place: self._arrive}

    def needs_merge_order(self) -> bool:
        """Whether an instance comes through two branches of a merge, so that one of its runs can overtake another."""
        return any(sum(map(len, merge.values())) > len(set().union(*merge.values())) for merge in self._merged)

    def period(self) -> int:
        periods = (instance_period(source, self.frame or 1) for source in self.path.sources)
        return math.lcm(self.stream.period(), *periods)

    def run_origins(self, instances: Origins, numbers: Origins) -> Origins:
        """What these runs of these instances are to hold, a run in each row."""
        firsts = numbers * self.hop
        if self.frame:
            frames, within = np.divmod(numbers, (self.frame - self.run) // self.hop + 1)
            firsts = frames * self.frame + within * self.hop
        samples = self.instances.origins(instances, firsts, self.run, self.together)
        return parts_from(samples, self.together * self.sample_bytes, self.unit).reshape(len(samples), -1)

    def result(self) -> Check:
        if not self.failure and self.checked and self.stream.received > self.checked:
            self.failure = f"the last run of {self.expected.stated.contiguous} at {self.expected.at} is cut short."
        return self._check(self.rule.format(""))

    def _sent(self, place: Place, words: Words) -> None:
        instances = np.unique(self.instances.of(words.origins[words.origins >= 0])).tolist()
        for merge in self._merged:
            merge.get(place, set()).update(instances)

    def _arrive(self, words: Words) -> None:
        if self.failure or not len(runs := self.stream.blocks(words)):
            return
        sent = (runs[:, 0] >= 0) & (runs[:, 0] >> MAKER_SHIFT < len(self.numbering.parts.endpoints))
        instances = self.instances.of(np.where(sent, runs[:, 0], 0))
        numbers = self._earlier_runs(instances)
        wanted = self.run_origins(instances, numbers)
        if not np.array_equal(runs, wanted):
            place, describe = int(np.argmax(runs != wanted)), self.numbering.describe
            text = describe(int(wanted.flat[place])) if sent[place // runs.shape[1]] else "the first sample of a run"
            byte = (self.checked + place) * self.stream.unit
            self._fail(byte, text, describe(int(runs.flat[place])), self.rule.format(" to be"))
            row, within = divmod(place, runs.shape[1])
            if not within and numbers[row] and not self.expected.stated.hop:
                self._mention_hop(self.run_origins(instances[[row]], numbers[[row]] - 1)[0], runs[row])
        self.checked += runs.size

    def _mention_hop(self, before: Origins, run: Origins) -> None:
        """`before` is the instance's last run."""
        start = int(np.argmax(before == run[0]))
        if start and np.array_equal(before[start:], run[:-start]):
            hop = start * self.unit // self.expected.dtype.bytes
            self.failure += f" If the runs are meant to overlap, state hop: {hop}, and the `frame` if there is one."

    def _earlier_runs(self, instances: Origins) -> Origins:
        order = np.argsort(instances, kind="stable")
        keys, starts, counts = np.unique(instances[order], return_index=True, return_counts=True)
        before = np.array([self.runs[key] for key in keys.tolist()])
        self.runs.update(dict(zip(keys.tolist(), counts.tolist(), strict=True)))
        earlier = np.empty_like(instances)
        earlier[order] = np.arange(len(instances)) + np.repeat(before - starts, counts)
        return earlier


def coverage(checks: list[Contiguous]) -> list[Check]:
    """A source's `contiguous` checks must together see every instance."""
    found = []
    for number, source in enumerate(checks[0].numbering.parts.graph.endpoints if checks else ()):
        own = [check for check in checks if source in check.path.sources]
        seen = {
            (instance & POSITION_MASK) // (check.sample_bytes * source.group)
            for check in own
            for instance in check.runs
            if instance >> MAKER_SHIFT == number
        }
        missing = [instance for instance in range(source.instances - source.unused) if instance not in seen]
        if seen and missing and not any(check.failure for check in own):
            cause = f"no `contiguous` check sees instance {listed(missing)} of {source.name}."
            fix = "Check the read patterns, or add a check at the port that takes them."
            found.append(Check.failed(Problem("order", cause, fix, source.name, own[0].expected.where)))
    return found
