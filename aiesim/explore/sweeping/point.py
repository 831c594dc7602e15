"""One point of a sweep, as a task that any process can run."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from aiesim.api.run import run
from aiesim.explore.figures import figures_of, first_failure
from aiesim.explore.sweeping.grid import Point
from aiesim.explore.sweeping.result import Row
from aiesim.formats.yaml.tree import printable
from aiesim.scenario.documents import Document, read_settings
from aiesim.scenario.load import Documents, build
from aiesim.scenario.model import Scenario
from aiesim.workers import NoResult


@dataclass(frozen=True)
class PointRun:
    documents: Documents  # the scenario, its overlays and --set
    point: Point
    folder: Path  # what the point's file names are relative to; a worker's own folder may be another
    strict: bool
    nominal: bool = False

    def scenario(self) -> Scenario:
        varied = tuple(Document(each.tree, self.folder) for each in read_settings(self.point))
        return build(self.documents + varied)

    @cached_property
    def files(self) -> list[Path]:
        """The data files that the run reads."""
        if not _names_file([each.tree for each in self.documents + read_settings(self.point)]):
            return []
        try:
            return self.scenario().data_files
        except Exception:  # the run will say so
            return []

    def worded(self, message: str) -> str:
        """The loader takes a point for so many --set values."""
        for key in map(printable, self.point):
            message = message.replace(f"--set {key}", f"--vary {key}")
        return message

    def error(self, why: NoResult) -> Row:
        return Row(set=self.point, verdict="error", message=self.worded(why.message), crashed=why.crashed)


def _names_file(tree: Any) -> bool:
    if isinstance(tree, dict):
        return any(key == "file" or "$" in str(key) or _names_file(value) for key, value in tree.items())
    return isinstance(tree, list) and any(map(_names_file, tree))


def _relocated(scenario: Scenario, copies: Mapping[Path, Path]) -> Scenario:
    def moved(entry: Any) -> Any:
        return entry.model_copy(update={"file": copies[entry.file]}) if entry.file else entry

    update: dict[str, Any] = {"expect": tuple(map(moved, scenario.expect))}
    for section in ("sources", "buffers"):
        update[section] = {name: moved(entry) for name, entry in getattr(scenario, section).items()}
    return scenario.model_copy(update=update)


def run_point(task: PointRun, copies: Mapping[Path, Path] | None = None) -> Row:
    """`copies` says where this machine has each data file."""

    def worded(message: str) -> str:
        for original, copy in (copies or {}).items():
            message = message.replace(str(copy), str(original))
        return task.worded(message)

    try:
        scenario = task.scenario()
        scenario = _relocated(scenario, copies) if copies else scenario
        result = run(scenario, strict=task.strict, nominal=task.nominal, fixes=False)
    except Exception as error:
        why = NoResult.after(error)
        return task.error(why._replace(message=worded(why.message)))
    figures, message = vars(figures_of(result)), worded(first_failure(result))
    return Row(set=task.point, verdict=result.verdict, warnings=len(result.warnings), message=message, **figures)
