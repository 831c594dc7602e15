"""Which of a source's interleaved instances an origin belongs to, and where it lies in that instance's signal."""

import math

import numpy as np
from numpy.typing import NDArray

from aiesim.checks.order.check import Numbering
from aiesim.engine.values.origins import MAKER_SHIFT, POSITION_MASK, Origins, parts_from
from aiesim.machine.interface import Endpoint

NO_INSTANCE = -1


def instance_period(source: Endpoint, frame: int = 1) -> int:
    """The iterations in which a source sends whole groups and frames of each of its instances."""
    samples = source.instances * math.lcm(source.group, frame)
    return samples // math.gcd(samples, source.samples)


class InstanceOrigins:
    """Tells which instance a sample belongs to. An instance goes by the origin of its first sample."""

    def __init__(self, numbering: Numbering, sample_bytes: int) -> None:
        self.sample_bytes = sample_bytes
        self._counts = np.array([maker.instances for maker in numbering.makers.all])
        self._groups = np.array([maker.group for maker in numbering.makers.all])

    def of(self, origins: Origins) -> Origins:
        makers, positions = origins >> MAKER_SHIFT, origins & POSITION_MASK
        group_bytes = self._groups[makers] * self.sample_bytes
        return np.asarray(origins - positions + positions // group_bytes % self._counts[makers] * group_bytes)

    def positions(self, origins: Origins) -> Origins:
        """In bytes, counting only the samples of the same instance."""
        makers = origins >> MAKER_SHIFT
        group_bytes = self._groups[makers] * self.sample_bytes
        turns, within = np.divmod(origins & POSITION_MASK, group_bytes)
        return np.asarray(turns // self._counts[makers] * group_bytes + within)

    def origins(self, instances: Origins, firsts: Origins, run: int, step: int = 1) -> Origins:
        """Of a run of each of these instances, from these samples on: a run in each row, with every `step`th sample."""
        makers, samples = instances >> MAKER_SHIFT, np.arange(0, run, step)
        if (makers == makers[0]).all() and not (firsts % self._groups[makers[0]]).any():
            starts = instances + self._bytes(makers[0], firsts)  # then all the runs have the same steps
            return starts[:, None] + self._bytes(makers[0], samples)
        return instances[:, None] + self._bytes(makers[:, None], firsts[:, None] + samples)

    def is_one_run(self, origins: Origins, unit: int) -> bool:
        """Whether these parts of `unit` bytes are whole samples of one instance, each straight after the last."""
        first, samples = origins[:1], len(origins) * unit // self.sample_bytes
        if first[0] < 0 or not samples:
            return False
        run = self.origins(self.of(first), self.positions(first) // self.sample_bytes, samples)
        return np.array_equal(parts_from(run, self.sample_bytes, unit), origins)

    def _bytes(self, makers: Origins, samples: Origins) -> Origins:
        """From an instance's first sample to these."""
        count, group = self._counts[makers], self._groups[makers]
        if (count == 1).all() or (group == 1).all():
            return np.asarray(samples * (count * self.sample_bytes))
        return np.asarray((samples + samples // group * group * (count - 1)) * self.sample_bytes)


def sample_instances(origins: Origins, instances: InstanceOrigins) -> Origins:
    """NO_INSTANCE for what is no sample."""
    return np.where(origins < 0, NO_INSTANCE, instances.of(np.maximum(origins, 0)))


def after_gaps(positions: Origins, earlier: Origins, unit: int) -> NDArray[np.bool_]:
    """Marks what does not come straight after the part that its instance had `earlier`."""
    return np.asarray((earlier >= 0) & (positions != positions[np.maximum(earlier, 0)] + unit))


def neighbours(instances: Origins) -> tuple[Origins, Origins]:
    """For each sample, the places of the one before and the one after it of its instance; far off if there is none."""
    order = np.argsort(instances, kind="stable")
    same = instances[order[1:]] == instances[order[:-1]]
    far = 4 * len(instances)
    earlier, later = np.full(len(instances), -far), np.full(len(instances), far)
    earlier[order[1:][same]], later[order[:-1][same]] = order[:-1][same], order[1:][same]
    return earlier, later
