"""What the dispatch checks find, each thing once."""

from aiesim.checks.result import Check
from aiesim.errors import Problem


class Findings:
    def __init__(self) -> None:
        self._checks: dict[tuple[str, str], Check] = {}

    @property
    def checks(self) -> list[Check]:
        return list(self._checks.values())

    @property
    def failed(self) -> bool:
        return any(check.decided for check in self._checks.values())

    def has(self, kind: str, at: str) -> bool:
        """Whether that failure is certain already."""
        return (kind, at) in self._checks and self._checks[kind, at].decided

    def add(self, problem: Problem, certain: bool = True) -> None:
        self.keep(Check.failed(problem) if certain else Check.undecided(problem))

    def keep(self, check: Check) -> None:
        if (check.kind, check.at) not in self._checks or (check.decided and not self.has(check.kind, check.at)):
            self._checks[check.kind, check.at] = check


def line_of(where: str) -> str:
    return f"line {where.rpartition(':')[2]}"
