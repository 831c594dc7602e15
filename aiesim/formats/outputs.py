"""Decides which files a command may write, before its work starts, and writes each whole or not at all."""

import os
import stat
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from aiesim.errors import InputError, SystemFailure
from aiesim.formats.checksums import Mark, append, is_ours, mark_as_ours


@dataclass(frozen=True)
class OutputFile:
    """A file that `OutputGuard` has allowed."""

    path: Path  # as the user named it
    target: Path  # behind any links, so that a link is written through and not replaced
    mark: Mark

    def write(self, text: str) -> None:
        with self.open() as file:
            file.write(text)

    @contextmanager
    def open(self) -> Iterator[TextIO]:
        """The text takes the file's place only once the block has ended without an error."""
        draft = self.target.parent / f".{uuid.uuid4().hex}.part"
        with self._writing():
            try:
                # A file's name, which a report may quote, need not be UTF-8.
                with draft.open("w", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
                    yield file
                mark_as_ours(draft, self.target.name, self.mark)
                os.replace(draft, self.target)
            finally:
                draft.unlink(missing_ok=True)

    def append(self, text: str) -> None:
        with self._writing():
            append(self.target, text.encode())

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            self.target.parent.mkdir(parents=True, exist_ok=True)
            yield
        except OSError as error:
            raise SystemFailure(f"cannot write {self.path}: {error.strerror}.") from error


class OutputGuard:
    """One for each command. It raises InputError for a file that must not be written, and creates nothing."""

    def __init__(self, inputs: Iterable[str | Path] = (), force: bool = False) -> None:
        self._force = force
        self._inputs: dict[object, str | Path] = {}
        self._claimed: dict[object, Path] = {}
        self._folders: set[Path] = set()
        self.add_inputs(inputs)

    def add_inputs(self, inputs: Iterable[str | Path]) -> None:
        """For those that come to light later, such as included headers."""
        for path in dict.fromkeys(inputs):
            self._inputs[_identity(path)] = path
        for identity, output in self._claimed.items():
            self._refuse_input(identity, output)

    def claim(self, path: str | Path, mark: Mark) -> OutputFile:
        output = self._free(path, mark)
        if not self._force and not _replaceable(output.target):
            cause = f"{path} exists, and aiesim did not write it, or it was changed since."
            raise InputError(cause, "Choose another path, or give --force to replace it.")
        return output

    def claim_to_update(self, path: str | Path) -> OutputFile:
        """For a baseline or a journal. The caller reads it first, refuses anything else, and keeps users' edits."""
        return self._free(path, "none")

    def _free(self, given: str | Path, mark: Mark) -> OutputFile:
        path = Path(os.path.expanduser(given))
        target = _writable(path)
        identity = _identity(target)
        self._refuse_input(identity, path)
        if identity in self._claimed:
            raise InputError(f"two outputs would be written to {self._claimed[identity]}.", "Give each its own file.")
        self._claimed[identity] = path
        self._folders.update(target.parents)
        if target in self._folders or not self._claimed.keys().isdisjoint(target.parents):
            raise InputError(f"cannot write {path}: one output would be the folder of another.", "Rename one of them.")
        return OutputFile(path, target, mark)

    def _refuse_input(self, identity: object, output: Path) -> None:
        if (given := self._inputs.get(identity)) is not None:
            alias = "" if os.path.abspath(given) == os.path.abspath(output) else f" ({Path(given)})"
            cause = f"{output} is an input of this command{alias}, and would be lost."
            raise InputError(cause, "Choose another path. Even --force does not replace an input.")


def _resolved(path: str | Path) -> Path:
    return Path(os.path.realpath(path))


def _identity(path: str | Path) -> object:
    """Equal for all names of one file, also if it does not exist yet."""
    try:
        found = os.stat(path)
    except OSError:
        return _resolved(path)
    except ValueError:  # no file can have this name, and its reader will say so
        return path
    return found.st_dev, found.st_ino


def _writable(path: Path) -> Path:
    try:
        target = _resolved(path)
        if target.is_dir():
            reason = "it is a folder"
        elif os.path.lexists(target) and not target.is_file():
            reason = "it is not an ordinary file"
        else:
            tempfile.TemporaryFile(dir=next(folder for folder in target.parents if folder.exists())).close()
            return target
    except ValueError as error:
        reason = str(error)
    except OSError as error:
        if error.errno in SystemFailure.ERRNOS:
            raise SystemFailure(f"cannot write {path}: {error.strerror}.") from error
        reason = str(error.strerror)
    raise InputError(f"cannot write {path}: {reason}.", "Choose another path.")


def _replaceable(path: Path) -> bool:
    """Nothing would be lost that aiesim could not write again. To make a file read-only is to change it."""
    if not path.exists() or not (found := path.stat()).st_size:
        return True
    return bool(found.st_mode & stat.S_IWUSR) and os.access(path, os.R_OK) and is_ours(path)
