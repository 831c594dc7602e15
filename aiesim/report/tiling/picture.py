"""The order of access as an SVG picture of the buffer."""

from collections.abc import Iterator

import numpy as np

from aiesim.access.explanation import Explanation
from aiesim.report.tiling.layout import CellGrid, lay_out
from aiesim.report.tiling.text import heading

_WINDOW = 64
_MARGIN, _TOP, _GAP, _HEIGHT, _MIN_WIDTH = 16, 84, 12, 24, 760
_SHADES = np.array([(255, 247, 188), (161, 218, 180), (65, 182, 196), (34, 94, 168)])  # early to late


def _colour(fraction: float) -> str:
    stops = np.linspace(0, 1, len(_SHADES))
    return "#" + "".join(f"{round(np.interp(fraction, stops, channel)):02x}" for channel in _SHADES.T)


def _cells(layout: CellGrid, width: int) -> Iterator[str]:
    _, rows, _, columns = layout.cells.shape
    # Shade by rank, so that a window of a large buffer still uses the whole scale.
    ranks = np.sort(layout.first_visit[layout.visits > 0])
    for at in np.ndindex(layout.cells.shape):
        image, row, layer, column = at
        visits, first = layout.visits[at], layout.first_visit[at]
        if visits < 0:
            continue
        x = _MARGIN + layer * (columns * width + _GAP) + column * width
        y = _TOP + image * (rows * _HEIGHT + _GAP) + row * _HEIGHT
        fraction = float(np.searchsorted(ranks, first)) / max(len(ranks) - 1, 1)
        fill = _colour(fraction) if visits else "#eee"
        yield f"<g><title>cell {layout.cells[at]}, visits: {visits}</title>"
        yield f'<rect x="{x}" y="{y}" width="{width}" height="{_HEIGHT}" fill="{fill}" stroke="#fff"/>'
        if visits:
            ink = "#fff" if fraction > 0.8 else "#111"
            yield f'<text x="{x + width / 2}" y="{y + 16}" text-anchor="middle" fill="{ink}">{first}</text>'
        if visits > 1:
            yield f'<path d="M{x + width - 1} {y + 1}h-7l7 7z" fill="#d7301f"/>'
        yield "</g>\n"


def picture(explanation: Explanation) -> str:
    explanation.needed_order("draw")
    coverage = explanation.coverage
    assert coverage
    layout = lay_out(explanation, coverage, _WINDOW, _WINDOW)
    images, rows, layers, columns = layout.cells.shape
    cell = max(8 + 7 * len(str(layout.first_visit[layout.visits > 0].max(initial=0))), _HEIGHT)
    width = max(2 * _MARGIN + layers * (columns * cell + _GAP) - _GAP, _MIN_WIDTH)
    height = _TOP + _MARGIN + images * (rows * _HEIGHT + _GAP) - _GAP
    captions = (
        heading(explanation),
        f"Each cell shows its first place in the stream. Grey: skipped. Red corner: visited again. "
        f"Pad zeros: {coverage.padding}.",
        f"Layout: {layout.caption}.",
    )
    return "".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
            f'viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="11">\n'
            '<rect width="100%" height="100%" fill="#fff"/>\n',
            *(
                f'<text x="{_MARGIN}" y="{26 + 20 * line}" font-size="{12 if line else 14}">{text}</text>\n'
                for line, text in enumerate(captions)
            ),
            *_cells(layout, cell),
            "</svg>\n",
        ]
    )
