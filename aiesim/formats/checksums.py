"""Tells aiesim's own files from all others, by a checksum that is taken when a file is written.

It is a comment on the file's last line. Where the format has no comments it is an extended attribute of the file, and
where the file system has none of those, a line in the folder's LISTING.
"""

import hashlib
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Literal

Mark = Literal["yaml", "cpp", "xml", "vcd", "listed", "none"]  # "none" hands the file over to the user
LISTING = ".aiesim-written"

_ATTRIBUTE = "user.aiesim.checksum"
_COMMENTS = {"yaml": "# {}\n", "cpp": "// {}\n", "xml": "<!-- {} -->\n", "vcd": "$comment {} $end\n"}
_NOTE = "aiesim wrote this file, and may replace it unless it is edited. Checksum"
_COMMENT = re.compile(rf"^\S+ {re.escape(_NOTE)} ([0-9a-f]+)(?: \S+)?\s*\Z".encode(), re.MULTILINE)
_TAIL_BYTES = 256
_BLOCK_BYTES = 1 << 20


def mark_as_ours(draft: Path, name: str, mark: Mark) -> None:
    """`draft` is complete, and is about to be given this name."""
    if mark in _COMMENTS:
        if not _tail(draft).endswith(b"\n"):
            append(draft, b"\n")
        append(draft, _COMMENTS[mark].format(f"{_NOTE} {checksum(draft)}").encode())
    elif mark == "listed":
        entry = _entry(name, draft)
        try:
            os.setxattr(draft, _ATTRIBUTE, entry)
        except (OSError, AttributeError):
            if entry not in _listing(draft.parent):
                append(draft.parent / LISTING, entry + b"\n")  # only added to, so that parallel runs lose nothing


def is_ours(path: Path) -> bool:
    """Whether aiesim wrote the file, and nobody has changed it since."""
    if comment := _COMMENT.search(_tail(path)):
        return comment[1].decode() == checksum(path, path.stat().st_size - len(comment[0]))
    entries = _listing(path.parent)
    with suppress(OSError, AttributeError):
        entries.append(os.getxattr(path, _ATTRIBUTE))
    return bool(entries) and _entry(path.name, path) in entries


def append(path: Path, data: bytes) -> None:
    with path.open("ab") as file:
        file.write(data)


def checksum(path: Path, size: int | None = None) -> str:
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
    """With the name, since an output that a user has renamed is one that they mean to keep."""
    return os.fsencode(f"{checksum(content)} {name}")


def _listing(folder: Path) -> list[bytes]:
    listing = folder / LISTING
    return listing.read_bytes().splitlines() if listing.is_file() else []
