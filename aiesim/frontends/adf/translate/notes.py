"""What an import had to assume, and what it could not keep."""

from dataclasses import dataclass, field

from aiesim.phrases import listed

DEFAULT_MEMORY = "external memory has the device's default bandwidth and latency"
_NAMES_SHOWN = 4


@dataclass
class Notes:
    """Things that earn the same remark at the same line share one note."""

    _subjects: dict[tuple[str, str], dict[str, None]] = field(default_factory=dict)

    def add(self, subject: str, remark: str, where: str = "") -> None:
        self._subjects.setdefault((remark, where), {})[subject] = None

    def lines(self) -> tuple[str, ...]:
        return tuple(
            f"{where + ': ' if where else ''}{listed(list(subjects), _NAMES_SHOWN)}: {remark}"
            for (remark, where), subjects in self._subjects.items()
        )
