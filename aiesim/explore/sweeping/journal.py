"""Keeps each row as it is finished, so that a sweep can resume."""

import hashlib
import json
from contextlib import suppress
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

from pydantic import TypeAdapter

from aiesim.errors import InputError
from aiesim.explore.sweeping.point import PointRun
from aiesim.explore.sweeping.result import Row
from aiesim.formats.files import read_text
from aiesim.formats.outputs import OutputFile

MAX_BYTES = 256 << 20
_HEADER = '{"aiesim sweep journal": 1}'


class Journal:
    """JSON lines, only ever added to. A row is filed under a digest of all that decides it, so none can be stale."""

    def __init__(self, file: OutputFile, tasks: list[PointRun]) -> None:
        self.file, self.tasks, path = file, tasks, file.path
        self._files: dict[Path, str] = {}
        documents = [(each.tree, str(each.folder)) for each in tasks[0].documents]
        self._common = _digest((version("aiesim"), documents, tasks[0].strict, tasks[0].nominal))
        text = read_text(file.target, MAX_BYTES) if file.target.exists() else ""
        if text and not text.startswith(_HEADER):
            raise InputError("this is not the journal of a sweep.", "Name a file that does not exist yet.", str(path))
        self._lines = text.split("\n")[1:]
        self._append("" if text else _HEADER)  # also ends a line that a crash cut short
        # What a Python function does can change, and no digest would show it.
        knowable = not _holds_function([tree for tree, _ in documents])
        self._keys = [self._key(task) if knowable and not _holds_function(task.point) else None for task in tasks]

    def _key(self, task: PointRun) -> str:
        for path in set(task.files) - self._files.keys():
            self._files[path] = ""
            with suppress(OSError):
                if path.is_file():
                    with path.open("rb") as file:
                        self._files[path] = hashlib.file_digest(file, "sha256").hexdigest()
        return _digest((self._common, task.point, [self._files[path] for path in task.files]))

    def finished(self) -> dict[int, Row]:
        """The rows of earlier runs, by their place in the grid."""
        places = {key: place for place, key in enumerate(self._keys) if key}
        rows, adapter = {}, TypeAdapter(Row)
        for line in self._lines:
            with suppress(ValueError, TypeError, KeyError, RecursionError):  # a damaged line is only run again
                key, row = json.loads(line)
                rows[places[key]] = adapter.validate_python(row | {"set": {}})
        return {place: replace(row, set=self.tasks[place].point) for place, row in rows.items()}

    def add(self, place: int, row: Row) -> None:
        if self._keys[place] and row.verdict != "error":  # which may have been the computer's fault
            self._append(json.dumps([self._keys[place], row.to_dict()], default=str))

    def _append(self, line: str) -> None:
        self.file.append(f"{line}\n")


def _holds_function(tree: object) -> bool:
    if isinstance(tree, dict | list):
        return any(map(_holds_function, tree.values() if isinstance(tree, dict) else tree))
    return callable(tree)


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:32]
