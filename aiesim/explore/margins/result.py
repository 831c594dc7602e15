"""How far a design is from failing. Field names are those of `aiesim margins --json`."""

from dataclasses import asdict, dataclass, field
from typing import Any

from aiesim.checks.result import Result, Verdict


@dataclass(frozen=True)
class KernelMargin:
    """None stands for a kernel that no budget, rate or latency depends on."""

    cycles: int
    max_cycles: int | None  # while the other kernels stay as they are
    max_cycles_together: int | None  # while all kernels grow in proportion


@dataclass(frozen=True, repr=False)
class Margins:
    """A design that does not pass has no margins."""

    result: Result  # of the design as it stands
    kernels: dict[str, KernelMargin] = field(default_factory=dict)
    min_aie_clock_mhz: int | float | None = None
    simulated: int = 1

    @property
    def ok(self) -> bool:
        return self.result.ok

    @property
    def verdict(self) -> Verdict:
        return self.result.verdict

    def to_dict(self) -> dict[str, Any]:
        """The object that `aiesim margins --json` prints."""
        return {
            "verdict": self.verdict,
            "headline": self.result.headline,
            "kernels": {name: asdict(kernel) for name, kernel in self.kernels.items()},
            "aie_clock_mhz": self.result.aie_clock_mhz,
            "min_aie_clock_mhz": self.min_aie_clock_mhz,
            "simulated": self.simulated,
        }
