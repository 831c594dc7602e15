"""Lays a buffer's cells out on a page, for the text map and for the picture."""

from dataclasses import dataclass
from math import prod

import numpy as np
from numpy.typing import NDArray

from aiesim.access.explanation import Coverage, Explanation
from aiesim.access.spellings import Domain, Tiling

ROW_OF_1D = 16


@dataclass(frozen=True)
class CellGrid:
    """Arrays indexed [image, row, layer, column]: layers stand side by side, and images below each other."""

    cells: NDArray[np.int64]
    first_visit: NDArray[np.int64]
    visits: NDArray[np.int64]
    """0 for a cell that is skipped, and -1 where the page has no cell."""
    caption: str


def _view(explanation: Explanation) -> tuple[int, ...]:
    first, shape = next(iter(explanation.lowered.patterns), None), explanation.port.shape
    view = first.buffer_dimension if isinstance(first, Tiling | Domain) else None
    return view if view and prod(view) == prod(shape) else shape


def lay_out(explanation: Explanation, coverage: Coverage, max_columns: int, max_rows: int) -> CellGrid:
    """A window of the buffer that holds the first cell visited."""
    view = _view(explanation)
    size = prod(view)
    if len(view) == 1:
        sizes = [min(size, ROW_OF_1D), -(-size // ROW_OF_1D), 1, 1]
        caption = f"{sizes[0]} cells a row"
    else:
        sizes = [*(*view, 1)[:3], prod(view[3:])]
        caption = ", ".join(["dimension 0 across", "1 down", "2 side by side", "3 in paragraphs"][: len(view)])
    columns, rows = min(sizes[0], max_columns), min(sizes[1], max_rows)
    window = [columns, rows, min(sizes[2], max_columns // columns), min(sizes[3], max_rows // rows)]
    start = int(coverage.cells[coverage.first_visit.argmin()]) if coverage.cells.size else 0
    offsets, corner = [], 0
    for index, (whole, part) in enumerate(zip(sizes, window, strict=True)):
        pitch = prod(sizes[:index])
        low = min(start // pitch % whole // part * part, whole - part)
        offsets.append((low + np.arange(part)) * pitch)
        corner += low * pitch
    if window != sizes:
        caption += f"; only {' x '.join(map(str, window[: max(len(view), 2)]))} cells from cell {corner}"
    cells: NDArray[np.int64] = sum(np.ix_(offsets[3], offsets[1], offsets[2], offsets[0]), np.zeros((), np.int64))
    place = np.searchsorted(coverage.cells, cells)
    found = np.append(coverage.cells, -1)[place] == cells
    visits = np.where(cells < size, np.append(coverage.visits, 0)[place] * found, -1)
    return CellGrid(cells, np.append(coverage.first_visit, 0)[place], visits, caption)
