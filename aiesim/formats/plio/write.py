"""Writes PLIO data files as aiesimulator does."""

from itertools import pairwise
from typing import Any, TextIO

import numpy as np
from numpy.typing import NDArray

from aiesim.device.dtypes import DType
from aiesim.formats.plio.values import per_beat

_UNITS = np.array(["ps", "ns", "us", "ms", "s"], object)
_BEATS_AT_ONCE = 1 << 14


def write_csv_header(file: TextIO, dtype: DType, width: int, stamps: bool) -> None:
    columns = ["CMD", *["D"] * per_beat(dtype, width), "TLAST", "TKEEP"]
    file.write(", ".join([*columns, "TIME_NS"] if stamps else columns) + "\n")


def write_beats(
    file: TextIO,
    values: NDArray[Any],
    dtype: DType,
    width: int,
    times_ps: NDArray[np.int64] | None,
    last: NDArray[np.bool_] | None,
    csv: bool,
) -> None:
    """Appends components, of which the final beat may have too few. `times_ps` and `last` (TLAST) are per beat."""
    count = per_beat(dtype, width)
    full = len(values) // count
    edges = [*range(0, full, _BEATS_AT_ONCE), full]
    if len(values) % count:
        edges.append(full + 1)
    for start, end in pairwise(edges):
        beats = values[start * count : end * count].reshape(end - start, -1)
        with np.errstate(invalid="ignore"):  # a signalling NaN is still written as nan
            columns = list((beats.astype(np.float64) if dtype.is_float else beats).T)
        times = None if times_ps is None else times_ps[start:end]
        flags = np.zeros(end - start, bool) if last is None else last[start:end]
        line, columns = _csv_row(columns, dtype, count, times, flags) if csv else _lines(columns, dtype, times, flags)
        cells = np.empty((end - start, len(columns)), object)
        for index, column in enumerate(columns):
            cells[:, index] = column
        file.write(line * len(cells) % tuple(cells.ravel().tolist()))


def _number(dtype: DType) -> str:
    return "%.9e" if dtype.is_float else "%d"


def _lines(
    columns: list[NDArray[Any]], dtype: DType, times: NDArray[np.int64] | None, last: NDArray[np.bool_]
) -> tuple[str, list[NDArray[Any]]]:
    """The format of one beat, and the columns that fill it."""
    line = f"{_number(dtype)} " * len(columns) + "\n"
    if last.any():
        line, columns = f"%s{line}", [np.array(["", "TLAST\n"], object)[last.astype(int)], *columns]
    if times is not None:
        # The largest unit that keeps the number whole.
        unit = np.sum([times % 1000**power == 0 for power in range(1, len(_UNITS))], axis=0) * (times > 0)
        line, columns = f"T %d %s\n{line}", [times // 1000**unit, _UNITS[unit], *columns]
    return line, columns


def _csv_row(
    columns: list[NDArray[Any]], dtype: DType, count: int, times: NDArray[np.int64] | None, last: NDArray[np.bool_]
) -> tuple[str, list[NDArray[Any]]]:
    if missing := count - len(columns):
        last = np.ones_like(last)  # without TLAST, TKEEP does not count
    keep = f"{(1 << len(columns) * dtype.component_bytes) - 1:#x}" if missing else "-1"
    line = ", ".join(["DATA:1", *[_number(dtype)] * len(columns), *[""] * missing, "%d", keep])
    return (f"{line}\n", [*columns, last]) if times is None else (f"{line}, %.15g\n", [*columns, last, times / 1000])
