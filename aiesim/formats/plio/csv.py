"""The CSV form of a PLIO data file: a header, then DATA, STALL and COMMENT rows."""

import csv
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aiesim.device.dtypes import WORD_BYTES
from aiesim.errors import InputError, suggest
from aiesim.formats.plio.scan import chunks, plain_rows
from aiesim.formats.plio.values import Numbers, PacketEnd
from aiesim.formats.yaml.tree import shown

MAX_VALUES = 1 << 27  # with every DATA:n written out
MAX_COLUMNS = 64
_WIDEST_BEAT_WORDS = 4
_COLUMNS = ("CMD", "D", "TLAST", "TKEEP", "TIME_NS")
_COMMAND = re.compile(r"(DATA|STALL)(?:\s*:\s*([0-9]{1,12}))?")
_NO_ROW = re.compile(r'(?:[ \t,"]*+(?:COMMENT.*)?\n)*+', re.IGNORECASE)
_KEEP = re.compile(r"0[xX][0-9a-fA-F]{1,8}|[0-9]{1,10}")


def _cells(line: str) -> list[str]:
    try:
        cells = next(csv.reader([line], skipinitialspace=True)) if '"' in line else line.split(",")
    except csv.Error as error:
        raise InputError(f"this is not a CSV row: {error}.", "Check its quotes.") from None
    return [cell.strip() for cell in cells]


class CsvReader:
    """`count` is the numbers in a beat; None trusts the header. `guessed` is as in `read_plio`."""

    def __init__(self, name: str, numbers: Numbers, count: int | None, guessed: bool) -> None:
        self.name, self.numbers, self.count, self.guessed = name, numbers, count, guessed
        self.columns: list[str] = []
        self.data_columns: list[int] = []
        self.stalls: dict[int, int] = {}
        self.ends: list[PacketEnd] = []  # of a file of packets
        self.missing = 0  # values by which beats are short
        self.total = self.line = self.last_line = 0

    def read(self, text: str) -> list[NDArray[Any]]:
        text += "\n"
        start = skipped.end() if (skipped := _NO_ROW.match(text)) else 0
        if start == len(text):
            return []
        end, parts = text.index("\n", start), list[NDArray[Any]]()
        try:
            self.line = text.count("\n", 0, start) + 1
            self._header(text[start:end])
            for first, chunk in chunks(text, end + 1, len(text)):
                if self.numbers.packets or (plain := plain_rows(chunk, self.numbers, self.columns)) is None:
                    parts += self._rows(first, chunk)
                else:
                    parts.append(plain)
                    self.total += plain.size
                    self.last_line = first + plain.size // len(self.data_columns) - 1
        except InputError as error:
            raise error.at(f"{self.name}:{self.line}") from None
        return parts

    def _header(self, line: str) -> None:
        self.columns = columns = _cells(line.upper().rstrip(", \t"))
        if columns[0] != "CMD" or "D" not in columns or len(columns) > MAX_COLUMNS:
            raise InputError(
                f"a CSV data file starts with a header of CMD and 1 to {MAX_COLUMNS} columns, not {shown(line)}.",
                "Write it with commas, and one D for each number of a beat: CMD, D, D, TLAST, TKEEP",
            )
        for column in columns:
            if column not in _COLUMNS:
                raise InputError(f"unknown column {shown(column)}.", suggest(column[:100], _COLUMNS))
            if column != "D" and columns.count(column) > 1:
                raise InputError(f"the column {column} is given twice.", "Remove one.")
        self.data_columns = [index for index, column in enumerate(columns) if column == "D"]
        if self.count not in (None, len(self.data_columns)):
            raise InputError(
                f"the header has {len(self.data_columns)} D columns, but a beat of this PLIO has {self.count} "
                f"numbers of {self.numbers.dtype.name}.",
                "Give each number of a beat a D column, or correct the width or the dtype.",
            )

    def _rows(self, first: int, chunk: str) -> list[NDArray[Any]]:
        parts: list[NDArray[Any]] = []
        values: list[float] = []
        for self.line, line in enumerate(chunk.split("\n"), first):
            if _NO_ROW.fullmatch(f"{line}\n"):
                continue
            cells = _cells(line)
            if not (command := _COMMAND.fullmatch(cells[0].upper())):
                fix = "Start each row with DATA, DATA:n, STALL, STALL:n or COMMENT, and then a comma."
                raise InputError(f"unknown command {shown(cells[0])}.", fix)
            times = int(command[2] or 1)
            if command[1] == "STALL":
                if any(cells[index].strip("0.") for index in self.data_columns if index < len(cells)):
                    raise InputError("a STALL row has data.", "Write the count as STALL:n, and leave D empty or 0.")
                index = -(-(self.total + self.missing) // len(self.data_columns))
                self.stalls[index] = self.stalls.get(index, 0) + times
                continue
            self.numbers.line = self.line
            beat = self._beat(cells)
            self.total, self.last_line = self.total + len(beat) * times, self.line
            if self.total > MAX_VALUES:
                raise InputError(f"the file gives more than the limit of {MAX_VALUES:,} numbers.", "Repeat less.")
            self.missing += (len(self.data_columns) - len(beat)) * times
            if self.numbers.packets and "TLAST" in self.columns and cells[self.columns.index("TLAST")] == "1":
                self.ends += [PacketEnd(self.total - len(beat) * n, self.line) for n in reversed(range(times))]
            if times == 1:
                values += beat
            else:
                parts += [self.numbers.array(values), np.tile(self.numbers.array(beat), times)]
                values = []
        return [*parts, self.numbers.array(values)]

    def _beat(self, cells: list[str]) -> list[float]:
        if any(cells[len(self.columns) :]):
            raise InputError(
                f"this row has {len(cells)} cells, but the header has {len(self.columns)}.",
                "Put one beat in each row, and use a decimal point.",
            )
        cells += [""] * (len(self.columns) - len(cells))
        row = dict(zip(self.columns, cells, strict=False))
        if row.get("TLAST", "") not in ("", "0", "1"):
            raise InputError(f"TLAST is {shown(row['TLAST'])}.", "Write 0 or 1, and check the number of D cells.")
        kept, keep = [cells[index] for index in self.data_columns], row.get("TKEEP", "")
        if keep not in ("", "-1"):
            if not _KEEP.fullmatch(keep):
                raise InputError(f"TKEEP is {shown(keep)}.", "Write -1, or a mask with one bit for each byte.")
            if row.get("TLAST") == "1":
                kept = self._kept(kept, keep)
        if not all(kept):
            fix = "Fill it, or mark a short beat with TLAST 1 and a TKEEP that has one bit for each byte."
            raise InputError("a D cell is empty.", fix)
        return list(map(self.numbers.read, kept))

    def _kept(self, cells: list[str], keep: str) -> list[str]:
        """The D cells of a packet's last beat. The stream carries whole words, so TKEEP cannot cut one."""
        mask, dtype = int(keep, 16 if "x" in keep.lower() else 10), self.numbers.dtype
        filled = max((place + 1 for place, cell in enumerate(cells) if cell), default=0)
        if self.guessed and 0 < filled < len(cells):
            return cells[:filled]
        if self.guessed and len(cells) > _WIDEST_BEAT_WORDS:
            raise InputError(f"how many values TKEEP {shown(keep)} keeps depends on their type.", "Give --dtype.")
        size = WORD_BYTES if self.guessed else dtype.component_bytes
        if not mask and filled * size > WORD_BYTES:
            cause = "TKEEP 0 with TLAST keeps no byte, so it is unclear how much of this beat is meant."
            raise InputError(cause, "Write -1 for the whole beat, or 0xf for its first 32 bits.")
        kept_bytes = max(1, -(-mask.bit_length() // WORD_BYTES)) * WORD_BYTES
        if mask & (mask + 1) or kept_bytes % (size * dtype.components):
            raise InputError(
                f"TKEEP {shown(keep)} does not keep the first whole {dtype.name} samples of the beat.",
                f"It has one bit for each byte: {(1 << max(dtype.bytes, WORD_BYTES)) - 1:#x} keeps the least that a "
                "stream can carry, and -1 keeps all.",
            )
        return cells[: min(kept_bytes // size, max(filled, -(-mask.bit_length() // size), 1))]
