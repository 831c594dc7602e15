"""Reading users' text files."""

import io
from pathlib import Path

from aiesim.errors import InputError


def read_text(path: Path, max_bytes: int, where: str = "") -> str:
    """The text of a UTF-8 file, with plain newlines. `where` is the place that named the file."""
    try:
        with path.open("rb") as file:
            raw = file.read(max_bytes + 1)
    except (OSError, ValueError) as error:
        reason = error.strerror if isinstance(error, OSError) else error
        raise InputError(f"cannot read {path}: {reason}.", "Check the path.", where) from None
    if len(raw) > max_bytes:
        raise InputError(f"the file is larger than the limit of {max_bytes:,} bytes.", "Make it smaller.", str(path))
    try:
        return io.IncrementalNewlineDecoder(None, translate=True).decode(raw.decode("utf-8-sig"), final=True)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError("the file is not UTF-8 text.", "Save it as UTF-8.", f"{path}:{line}") from None
