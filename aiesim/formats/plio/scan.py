"""The quick way through a data file: whole chunks at once. Each gives None where a chunk needs a closer look."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aiesim.formats.plio.values import Numbers

_CHUNK = 1 << 18  # characters
_DATA_LINE_END = re.compile(r"[^sT\s][ \t]*\n")  # never cut between TLAST and the beat that it marks
_MARKS = re.compile(rb"(?:T [0-9]++ [pnum]s *+\n|TLAST *+\n)*+")
_NEWLINE, _BLANK, _COMMA, _ZERO, _MARK = b"\n ,0T"
Bytes = NDArray[np.uint8]


def _bytes(text: str) -> Bytes:
    return np.frombuffer(text.encode(), np.uint8)


def chunks(text: str, start: int, end: int) -> Iterator[tuple[int, str]]:
    """Pieces of whole lines, each with the number of its first line."""
    line = text.count("\n", 0, start) + 1
    while start < end:
        cut = _DATA_LINE_END.search(text, start + _CHUNK, end)
        chunk = text[start : cut.end() if cut else end]
        yield line, chunk
        line, start = line + int(np.count_nonzero(_bytes(chunk) == _NEWLINE)), start + len(chunk)


def _ranges(size: int, starts: NDArray[np.intp], ends: NDArray[np.intp]) -> NDArray[np.bool_]:
    """A mask that is true from each start up to its end."""
    lengths = np.diff(np.column_stack((starts, ends)).ravel(), prepend=0, append=size)
    return np.repeat(np.arange(len(lengths)) & 1 == 1, lengths)


def _per_line(items: NDArray[np.bool_], newlines: NDArray[np.bool_]) -> NDArray[np.intp]:
    return np.diff(np.flatnonzero(newlines.compress(items | newlines)), prepend=-1) - 1


def _parsed(line: bytes, numbers: Numbers, delimiter: str | None) -> NDArray[Any] | None:
    """NumPy parses one long line at twice the speed of many short ones."""
    plain = b"0123456789+- \t," + (b".eE" if numbers.dtype.is_float else b"")
    if numbers.hex or line.translate(None, plain) or not line.strip():
        return None
    if not delimiter and not numbers.dtype.is_float and numbers.bits < 64:
        # Quicker still, but it takes a stray sign for a 0; and it clamps to 64 bits, which narrower types catch.
        data = np.frombuffer(line, np.uint8)
        signs = (data > _BLANK) & (data < _ZERO)
        stray = signs[1:-1] & ((data[:-2] > _BLANK) | (data[2:] < _ZERO))
        return None if stray.any() or _COMMA in line else np.fromstring(line, np.int64, sep=" ")
    try:
        return np.loadtxt([line.decode()], numbers.wide, comments=None, delimiter=delimiter, ndmin=1)
    except ValueError:
        return None


def plain_lines(chunk: str, numbers: Numbers, count: int | None) -> NDArray[Any] | None:
    """The values of text in which every line is blank, a time stamp, TLAST, or `count` numbers."""
    data = _bytes(f"\n{chunk}\n")
    if "T" in chunk:
        starts = np.flatnonzero(data == _NEWLINE) + 1
        marked = data[starts[:-1]] == _MARK
        marks = _ranges(len(data), starts[:-1][marked], starts[1:][marked])
        if not _MARKS.fullmatch(data[marks].tobytes()):
            return None
        data = data[~marks]
    newlines, filled = data == _NEWLINE, data > _BLANK
    if count:
        found = _per_line(filled[1:] > filled[:-1], newlines[1:])
        if ((found != count) & (found != 0)).any():
            return None
    values = _parsed((data + newlines * np.uint8(_BLANK - _NEWLINE)).tobytes(), numbers, None)
    return None if values is None else numbers.narrowed(values)


def plain_rows(chunk: str, numbers: Numbers, columns: list[str]) -> NDArray[Any] | None:
    """The values of CSV in which every row is one whole beat. `columns` is the header."""
    data = _bytes(f"{chunk.rstrip()}\n")
    ends, found = np.flatnonzero(data == _NEWLINE), np.flatnonzero(data == _COMMA)
    if len(found) != len(ends) * (len(columns) - 1):
        return None
    commas = found.reshape(len(ends), -1)
    if (commas[1:, 0] < ends[:-1]).any() or (commas[:, -1] > ends).any():
        return None
    dropped = _ranges(len(data), np.append(0, ends[:-1]), commas[:, 0])
    command = b"\nDATA:1" if chunk.startswith("DATA:") else b"\nDATA"
    if b"\n" + data[dropped].tobytes() != command * len(ends):
        return None
    columns = columns[1:]
    if columns[-1] == "TIME_NS":
        dropped, columns = dropped | _ranges(len(data), commas[:, -1], ends), columns[:-1]
    if (cells := _parsed(data[~dropped][1:-1].tobytes(), numbers, ",")) is None:
        return None
    table, names = cells.reshape(len(ends), -1), np.array(columns)
    last, keep = table[:, names == "TLAST"], table[:, names == "TKEEP"]
    whole_beats = ((last == 0) | (last == 1)).all() and (keep == -1).all()
    return numbers.narrowed(table[:, names == "D"].ravel()) if whole_beats else None
