"""What an import had to assume, and what it could not keep."""

from collections.abc import Iterable
from dataclasses import dataclass, field

_NAMES_SHOWN = 4


@dataclass
class Notes:
    """Things that earn the same remark at the same line share one note."""

    _subjects: dict[tuple[str, str], dict[str, None]] = field(default_factory=dict)

    def add(self, subject: str, remark: str, where: str = "") -> None:
        self._subjects.setdefault((remark, where), {})[subject] = None

    def lines(self) -> tuple[str, ...]:
        return tuple(
            f"{where + ': ' if where else ''}{_listed(subjects)}: {remark}"
            for (remark, where), subjects in self._subjects.items()
        )


def _listed(subjects: Iterable[str]) -> str:
    names = list(subjects)
    if len(names) <= _NAMES_SHOWN:
        return ", ".join(names)
    return f"{names[0]}, {names[1]}, ..., {names[-1]} ({len(names)} in all)"
