"""Reads the PLIO data files of AMD's simulators: text, or CSV."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aiesim.device.dtypes import DType
from aiesim.errors import InputError, Problem
from aiesim.formats.files import read_text
from aiesim.formats.plio.csv import CsvReader
from aiesim.formats.plio.scan import chunks, plain_lines
from aiesim.formats.plio.values import Numbers, PacketEnd, per_beat
from aiesim.formats.yaml.tree import shown
from aiesim.phrases import plural

MAX_BYTES = 256 << 20
_MARK_LINE = re.compile(r"[ \t]*T(?:LAST|[ \t]+[0-9]+(?:\.[0-9]+)?[ \t]*[fpnum]?s)[ \t]*")  # a time stamp, or TLAST


@dataclass(frozen=True)
class PlioData:
    values: NDArray[Any]
    """Components in stream order: a complex sample is two, real then imaginary."""
    lines: int
    """The number of the last line that holds data; 0 if none does."""
    stalls: dict[int, int] = field(default_factory=dict)
    """Beat index -> idle PL cycles before that beat. Those after the last beat have the index `beats`."""
    beats: int = 0
    """That the values fill, if a width or a CSV header says how many make one."""
    warnings: tuple[Problem, ...] = ()
    """For a file that AMD's simulator is to read as well."""
    missing: int = 0
    """The values by which beats with TLAST are short."""
    ends: tuple[PacketEnd, ...] = ()
    """Of each packet, in a file of packets."""


def read_plio(
    path: Path,
    dtype: DType,
    width: int | None,
    hex: bool = False,
    where: str = "",
    guessed: bool = False,
    packets: bool = False,
) -> PlioData:
    """`width` is the PLIO's, in bits; None accepts any count of numbers on a line. `where` named the file.

    A dtype that is only `guessed` holds the values, but does not tell their size.
    """
    count = per_beat(dtype, width, where) if width else None
    text, numbers = read_text(path, MAX_BYTES, where), Numbers(dtype, hex, packets)
    numbers.headers = "TLAST" in text
    if path.suffix.lower() == ".csv":
        reader = CsvReader(str(path), numbers, count, guessed)
        values = _joined(reader.read(text), dtype)
        data = PlioData(values, reader.last_line, reader.stalls, missing=reader.missing, ends=tuple(reader.ends))
        count = len(reader.data_columns)
    else:
        data = _read_lines(text, str(path), numbers, count)
    if data.values.size % dtype.components:
        raise InputError(
            f"the last {dtype.name} sample has no imaginary part.",
            "A complex sample is two numbers: real, then imaginary.",
            f"{path}:{data.lines}",
        )
    beats = -(-(data.values.size + data.missing) // count) if count else 0
    return replace(data, beats=beats, warnings=_warnings(path, numbers))


def _warnings(path: Path, numbers: Numbers) -> tuple[Problem, ...]:
    if not numbers.not_plain:
        return ()
    token, line = numbers.not_plain
    cause = (
        f"{shown(token)} has a decimal point or an exponent, but the file holds {numbers.dtype.name}. aiesim reads "
        "its value; AMD's simulator has been reported to skip such lines."
    )
    return (Problem("data", cause, "Write whole numbers in digits alone.", where=f"{path}:{line}"),)


def _joined(parts: list[NDArray[Any]], dtype: DType) -> NDArray[Any]:
    return np.concatenate(parts) if parts else np.empty(0, dtype.component)


def _end_of_data(text: str) -> int:
    """Where the last line that holds data ends."""
    end = len(text)
    while end > 0:
        start = text.rfind("\n", 0, end) + 1
        if text[start:end].strip() and not _MARK_LINE.fullmatch(text, start, end):
            return end
        end = start - 1
    return 0


def _read_lines(text: str, name: str, numbers: Numbers, count: int | None) -> PlioData:
    parts, last_line, left = [], 0, _end_of_data(text)
    total, missing, ends = 0, 0, list[PacketEnd]()
    for first, chunk in chunks(text, 0, left):
        if not (left := left - len(chunk)):
            last_line = first + chunk.count("\n")
        if not numbers.packets and (plain := plain_lines(chunk, numbers, count)) is not None:
            parts.append(plain)
            continue
        values: list[float] = []
        ends_packet = False
        for number, line in enumerate(chunk.split("\n"), first):
            if "T" in line and _MARK_LINE.fullmatch(line):
                ends_packet |= "TLAST" in line
            elif tokens := line.split():
                numbers.line = number
                try:
                    values += _beat(tokens, numbers, count, may_be_short=ends_packet or number == last_line)
                except InputError as error:
                    raise error.at(f"{name}:{number}") from None
                total += len(tokens)
                missing += (count or len(tokens)) - len(tokens) if ends_packet else 0
                ends += [PacketEnd(total, number)] if ends_packet and numbers.packets else []
                ends_packet = False
        parts.append(numbers.array(values))
    return PlioData(_joined(parts, numbers.dtype), last_line, missing=missing, ends=tuple(ends))


def _beat(tokens: list[str], numbers: Numbers, count: int | None, may_be_short: bool) -> list[float]:
    if tokens[0] in ("T", "TLAST"):
        raise InputError(
            f"{shown(' '.join(tokens[:8]))} is neither a time stamp nor TLAST.",
            "Write a stamp as 'T 3912 ns', and give it, and TLAST, a line of its own.",
        )
    if tokens[0].startswith("CMD"):
        raise InputError("this is a CSV header, but the file is read as text.", "End the file's name in .csv.")
    values = list(map(numbers.read, tokens))
    dtype, found = numbers.dtype, len(values)
    if count and found != count and not (may_be_short and found < count and found % dtype.components == 0):
        raise InputError(
            f"this line has {plural(found, 'number')}, "
            f"but a beat of a {count * numbers.bits}-bit PLIO of {dtype.name} has {count}.",
            "Put one beat on each line, or correct the width or the dtype. Only a line after TLAST, or the last, "
            "may hold fewer samples.",
        )
    return values
