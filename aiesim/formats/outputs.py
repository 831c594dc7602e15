"""Decides which files a command may write, before its work starts, and writes each whole or not at all.

A file is aiesim's own while it matches the checksum that was taken when it was written. The checksum is a comment on
its last line. Where the format has no comments, it is a line in the folder's LISTING.
"""

import hashlib
import os
import re
import stat
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TextIO

from aiesim.errors import InputError, SystemFailure

Mark = Literal["yaml", "cpp", "xml", "vcd", "listed", "none"]  # "none" hands the file over to the user
LISTING = ".aiesim-written"

_COMMENTS = {"yaml": "# {}\n", "cpp": "// {}\n", "xml": "<!-- {} -->\n", "vcd": "$comment {} $end\n"}
_NOTE = "aiesim wrote this file, and may replace it unless it is edited. Checksum"
_MARKED = re.compile(rf"^\S+ {re.escape(_NOTE)} ([0-9a-f]+)(?: \S+)?\s*\Z".encode(), re.MULTILINE)
_TAIL_BYTES = 256
_BLOCK_BYTES = 1 << 20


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
                with draft.open("w", encoding="utf-8", newline="\n") as file:
                    yield file
                self._mark(draft)
                os.replace(draft, self.target)
            finally:
                draft.unlink(missing_ok=True)

    def append(self, text: str) -> None:
        with self._writing():
            _append(self.target, text.encode())

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            self.target.parent.mkdir(parents=True, exist_ok=True)
            yield
        except OSError as error:
            raise SystemFailure(f"cannot write {self.path}: {error.strerror}.") from error

    def _mark(self, draft: Path) -> None:
        if self.mark == "listed":
            if (entry := _entry(self.target.name, draft)) not in _listed(draft.parent):
                _append(draft.parent / LISTING, entry + b"\n")  # only added to, so that parallel runs lose nothing
        elif self.mark != "none":
            if not _tail(draft).endswith(b"\n"):
                _append(draft, b"\n")
            _append(draft, _COMMENTS[self.mark].format(f"{_NOTE} {_checksum(draft)}").encode())


class OutputGuard:
    """One for each command. It raises InputError for a file that must not be written, and creates nothing."""

    def __init__(self, inputs: Iterable[str | Path] = (), force: bool = False) -> None:
        self._force = force
        self._inputs: dict[object, str | Path] = {}
        self._claimed: dict[object, Path] = {}
        self.add_inputs(inputs)

    def add_inputs(self, inputs: Iterable[str | Path]) -> None:
        """For those that come to light later, such as included headers."""
        for path in dict.fromkeys(inputs):
            self._inputs[_identity(path)] = path
        for identity, output in self._claimed.items():
            self._refuse_input(identity, output)

    def claim(self, path: str | Path, mark: Mark) -> OutputFile:
        output = self._free(Path(path), mark)
        if not self._force and not _replaceable(output.target):
            cause = f"{path} exists, and aiesim did not write it, or it was changed since."
            raise InputError(cause, "Choose another path, or give --force to replace it.")
        return output

    def claim_to_update(self, path: str | Path) -> OutputFile:
        """For a baseline or a journal. The caller reads it first, refuses anything else, and keeps users' edits."""
        return self._free(Path(path), "none")

    def _free(self, path: Path, mark: Mark) -> OutputFile:
        target = _writable(path)
        identity = _identity(target)
        self._refuse_input(identity, path)
        if identity in self._claimed:
            raise InputError(f"two outputs would be written to {path}.", "Give each its own file.")
        self._claimed[identity] = path
        for other in self._claimed.values():
            if _resolved(other) in target.parents or target in _resolved(other).parents:
                raise InputError(f"{other} and {path} cannot both be written: one lies in the other.", "Rename one.")
        return OutputFile(path, target, mark)

    def _refuse_input(self, identity: object, output: Path) -> None:
        if (given := self._inputs.get(identity)) is not None:
            alias = "" if os.path.abspath(given) == os.path.abspath(output) else f" ({given})"
            cause = f"{output} is an input of this command{alias}, and would be lost."
            raise InputError(cause, "Choose another path. Even --force does not replace an input.")


def _resolved(path: str | Path) -> Path:
    return Path(os.path.realpath(os.path.expanduser(path)))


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
    if not found.st_mode & stat.S_IWUSR or not os.access(path, os.R_OK):
        return False
    if marked := _MARKED.search(_tail(path)):
        return marked[1].decode() == _checksum(path, found.st_size - len(marked[0]))
    return bool(listed := _listed(path.parent)) and _entry(path.name, path) in listed


def _checksum(path: Path, size: int | None = None) -> str:
    """Of the first `size` bytes. Carriage returns do not count, since Git adds them on Windows."""
    digest, left = hashlib.sha256(), path.stat().st_size if size is None else size
    with path.open("rb") as file:
        while block := file.read(min(left, _BLOCK_BYTES)):
            digest.update(block.replace(b"\r", b""))
            left -= len(block)
    return digest.hexdigest()[:16]


def _tail(path: Path) -> bytes:
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - _TAIL_BYTES))
        return file.read()


def _entry(name: str, content: Path) -> bytes:
    return os.fsencode(f"{_checksum(content)} {name}")


def _listed(folder: Path) -> list[bytes]:
    listing = folder / LISTING
    return listing.read_bytes().splitlines() if listing.is_file() else []


def _append(path: Path, data: bytes) -> None:
    with path.open("ab") as file:
        file.write(data)
