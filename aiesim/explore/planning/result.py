"""What planning found. Field names are those of `aiesim plan --json`."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal, NamedTuple

from aiesim.checks.result import Resources, Result
from aiesim.scenario.model import Scenario


class Cost(NamedTuple):
    kernels: int
    memory_tiles: int
    plios: int


@dataclass(frozen=True)
class PlannedDesign:
    """One that was simulated, and passed with the margin."""

    choices: dict[str, Any]  # the keys that complete the `interleave` block
    resources: Resources
    margin: float
    latency_ns: float
    warnings: list[str]
    result: Result = field(repr=False, compare=False)

    @property
    def cost(self) -> Cost:
        used = self.resources
        return Cost(used.kernels, used.memory_tiles, used.plio_in + used.plio_out)

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "result"} | {
            "resources": asdict(self.resources)
        }


@dataclass(frozen=True)
class Limit:
    """Why nothing fits. `needs` and `has` are given where the limit is a number."""

    name: str
    message: str
    needs: float | None = None
    has: float | None = None


@dataclass(frozen=True, repr=False)
class Plan:
    designs: list[PlannedDesign]  # the winner, and then those that are better than it in some way
    limit: Limit | None
    min_margin: float
    simulated: int = 0
    complete: bool = True  # no design that might be cheaper was left untried
    yaml: str = ""  # the winner, as a scenario file

    @property
    def ok(self) -> bool:
        return bool(self.designs)

    @property
    def verdict(self) -> Literal["pass", "fail"]:
        return "pass" if self.ok else "fail"

    @property
    def best(self) -> PlannedDesign | None:
        return self.designs[0] if self.designs else None

    @property
    def scenario(self) -> Scenario | None:
        return self.best.result.scenario if self.best else None

    def to_dict(self) -> dict[str, Any]:
        """The object that `aiesim plan --json` prints."""
        return {
            "verdict": self.verdict,
            "best": self.best and self.best.to_dict(),
            "designs": [design.to_dict() for design in self.designs],
            "limit": self.limit and asdict(self.limit),
            "min_margin": self.min_margin,
            "simulated": self.simulated,
            "complete": self.complete,
        }
