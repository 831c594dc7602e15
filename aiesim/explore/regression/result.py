"""What a regression run found. Field names are those of `aiesim regress --json`."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from aiesim.explore.regression.compare import FigureChange

Status = Literal["same", "improved", "regressed", "updated", "new", "orphan", "error"]


@dataclass(frozen=True)
class Case:
    name: str  # the scenario's path within the folder, without its suffix
    status: Status
    ok: bool
    verdict: str | None = None
    changes: list[FigureChange] = field(default_factory=list)
    message: str = ""
    crashed: bool = False  # the error is a failure of aiesim or its surroundings


@dataclass(frozen=True, repr=False)
class Regression:
    cases: list[Case]

    @property
    def ok(self) -> bool:
        return all(case.ok for case in self.cases)

    def to_dict(self) -> dict[str, Any]:
        """The object that `aiesim regress --json` prints."""
        return {"ok": self.ok, **asdict(self)}
