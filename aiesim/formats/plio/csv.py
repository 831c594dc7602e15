"""The CSV form of a PLIO data file: a header, then DATA, STALL and COMMENT rows."""

import csv
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aiesim.errors import InputError, suggest
from aiesim.formats.plio.scan import chunks, plain_rows
from aiesim.formats.plio.values import Numbers
from aiesim.formats.yaml.tree import shown

MAX_VALUES = 1 << 27  # with every DATA:n written out
MAX_COLUMNS = 64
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
    """`count` is the numbers in a beat; None trusts the header."""

    def __init__(self, name: str, numbers: Numbers, count: int | None) -> None:
        self.name, self.numbers, self.count = name, numbers, count
        self.columns: list[str] = []
        self.data_columns: list[int] = []
        self.stalls: dict[int, int] = {}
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
                if (plain := plain_rows(chunk, self.numbers, self.columns)) is None:
                    parts += self._rows(first, chunk)
                else:
                    parts.append(plain)
                    self.total += plain.size
                    self.last_line = first + plain.size // len(self.data_columns) - 1
        except InputError as error:
            raise InputError(error.cause, error.fix, f"{self.name}:{self.line}") from None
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
                if any(cells[index] for index in self.data_columns if index < len(cells)):
                    raise InputError("a STALL row has data.", "Write the count as STALL:n, and leave D empty.")
                index = -(-self.total // len(self.data_columns))
                self.stalls[index] = self.stalls.get(index, 0) + times
                continue
            beat = self._beat(cells)
            self.total, self.last_line = self.total + len(beat) * times, self.line
            if self.total > MAX_VALUES:
                raise InputError(f"the file gives more than the limit of {MAX_VALUES:,} numbers.", "Repeat less.")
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
        kept = [cells[index] for index in self._kept(row.get("TKEEP", ""))]
        if not all(kept):
            raise InputError("a D cell is empty.", "Fill it, or mark a short beat with TKEEP (one bit for each byte).")
        return list(map(self.numbers.read, kept))

    def _kept(self, keep: str) -> list[int]:
        """The columns whose bytes TKEEP keeps."""
        if keep in ("", "-1"):
            return self.data_columns
        dtype = self.numbers.dtype
        size, mask = (
            dtype.component_bytes,
            int(keep, 16 if "x" in keep.lower() else 10) if _KEEP.fullmatch(keep) else -1,
        )
        kept, rest = divmod(mask.bit_length(), size)
        if mask <= 0 or mask & (mask + 1) or rest or kept % dtype.components or kept > len(self.data_columns):
            raise InputError(
                f"TKEEP {shown(keep)} does not keep the first whole {dtype.name} samples of the beat.",
                f"It has one bit for each byte: {(1 << dtype.bytes) - 1:#x} keeps one sample, and -1 keeps all.",
            )
        return self.data_columns[:kept]
