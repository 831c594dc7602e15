"""What the machine program leaves open: the timing of the hardware, of the kernels, and of the PL's start."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction

from aiesim.device.model import Timing


@dataclass(frozen=True)
class Conditions:
    timing: Timing
    starts: Mapping[str, int] = field(default_factory=dict)  # by PL port: the cycle of its clock's first edge
    speeds: Mapping[str, Fraction] = field(default_factory=dict)  # by routine: the share of its cycles that it takes
    slowest_banks: bool = False  # in place of arbitration, every access waits as long as round robin could make it
