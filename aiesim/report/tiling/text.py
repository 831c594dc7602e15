"""An explained pattern, for the terminal."""

from collections.abc import Iterator
from math import prod

import numpy as np
from numpy.typing import NDArray

from aiesim.access.descriptor import Addressing, Transfer
from aiesim.access.explanation import MAX_EXPLAINED, Banks, Comparison, Coverage, Explanation
from aiesim.access.nest import to_nest
from aiesim.access.spellings import PAD, Strided
from aiesim.formats.cpp.write import tilings_cpp
from aiesim.formats.yaml.write import flow
from aiesim.report.tiling.layout import lay_out

_ROWS, _COLUMNS, _EXAMPLES = 16, 16, 8
_SPELLINGS = {
    "adf": "ADF (fastest dimension first)",
    "mlir-aie": "mlir-aie (fastest dimension last)",
    "domain": "Domain (fastest dimension first)",
}


def heading(explanation: Explanation) -> str:
    port = explanation.port
    return (
        f"{'Legal' if explanation.legal else 'Illegal'}: a {'write' if port.write else 'read'} of {port.dtype.name} "
        f"on {port.tile} of {explanation.device.name}, buffer {list(port.shape)}."
    )


def explanation_text(explanation: Explanation, full: bool = False) -> str:
    """`full` prints the whole order, where the default stops after a screenful."""
    lowered = explanation.lowered
    sections = [[heading(explanation), *explanation.notes], *([str(problem)] for problem in lowered.problems)]
    sections += ([f"Warning: {warning}"] for warning in lowered.warnings)
    if explanation.synthesised:  # the tilings are what was asked for
        sections += _found(explanation)
    if explanation.order is not None and explanation.order.size and (coverage := explanation.coverage):
        sections.append(list(_order(explanation, explanation.order, full)))
        sections.append(list(_buffer_map(explanation, coverage)))
        sections.append([*_coverage(explanation, coverage), *_banks(explanation.banks)])
    elif explanation.length > MAX_EXPLAINED:
        sections.append([f"Elements: {explanation.length:,}. An order of more than {MAX_EXPLAINED:,} is not shown."])
    if lowered.transfer:
        sections.append(list(_descriptors(lowered.transfer, explanation)))
    if not explanation.synthesised:
        sections.append(list(_spellings(explanation)))
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def comparison_text(comparison: Comparison) -> str:
    sides = {"first": comparison.first, "second": comparison.second}
    lines = ["Equal: both give the same indices in the same order."]
    if (position := comparison.position) is not None:
        lines = [f"Different, from position {position} of the stream:"]
        for name, side in sides.items():
            assert side.order is not None
            upcoming = " ".join(_indices(side.order[position : position + _EXAMPLES])) or "(ended)"
            lines.append(f"  {name:6}  {upcoming}  ({len(side.order)} elements in all)")
    lines += (f"The {name} is illegal: {side.lowered.problems[0]}" for name, side in sides.items() if not side.legal)
    return "\n".join(lines)


def _indices(order: NDArray[np.int64]) -> list[str]:
    return ["Z" if index == PAD else str(index) for index in order.tolist()]


def _row_length(explanation: Explanation) -> int:
    """Whole turns of the innermost loops, so that the grid's rows follow the pattern."""
    length = 1
    patterns = explanation.lowered.patterns
    for loop in to_nest(patterns[0], explanation.port.shape).loops if patterns else ():
        if length * loop.wrap > _COLUMNS:
            return length * (_COLUMNS // length)
        length *= loop.wrap
    return length * (_COLUMNS // length)


def _order(explanation: Explanation, order: NDArray[np.int64], full: bool) -> Iterator[str]:
    yield f"Stream order, as flat indices{' (Z is a pad zero)' if order.min() == PAD else ''}:"
    length, width, label = _row_length(explanation), len(str(order.max())), len(str(len(order) - 1))
    starts = range(0, len(order), length)
    cut = not full and len(starts) > _ROWS
    for start in (*starts[: _ROWS - 3], *starts[-2:]) if cut else starts:
        if cut and start == starts[-2]:
            yield "  ... (--full prints every row)"
        yield f"  {start:{label}}: " + " ".join(text.rjust(width) for text in _indices(order[start : start + length]))


def _buffer_map(explanation: Explanation, coverage: Coverage) -> Iterator[str]:
    layout = lay_out(explanation, coverage, _COLUMNS, _ROWS)
    yield f"The buffer, with each cell's first place in the stream ({layout.caption}):"
    texts = np.select([layout.visits > 0, layout.visits == 0], [layout.first_visit.astype(str), "."], "")
    width = max(map(len, texts.flat))
    for number, image in enumerate(texts):
        if number:
            yield ""
        for row in image:
            yield "  " + "  | ".join(" ".join(text.rjust(width) for text in layer) for layer in row).rstrip()


def _some(cells: NDArray[np.int64], total: int) -> str:
    examples = ", ".join(map(str, cells[:_EXAMPLES])) + (", ..." if total > _EXAMPLES else "")
    return f"{total} ({examples})" if total else "none"


def _coverage(explanation: Explanation, coverage: Coverage) -> Iterator[str]:
    assert explanation.order is not None
    size, write = prod(explanation.port.shape), explanation.port.write
    skipped = np.setdiff1d(np.arange(min(size, len(coverage.cells) + _EXAMPLES)), coverage.cells, assume_unique=True)
    repeated = _some(coverage.cells[coverage.visits > 1], coverage.repeated)
    yield f"Elements: {len(explanation.order)}, of which {coverage.padding or 'none'} are padding"
    yield f"Cells skipped: {_some(skipped, coverage.skipped)}"
    if write:
        yield f"Cells written more than once: {repeated}{'; the last write wins' if coverage.repeated else ''}"
    else:
        yield f"Cells read more than once: {repeated}"


def _banks(banks: Banks | None) -> Iterator[str]:
    if banks:
        yield (
            f"Banks touched: {np.count_nonzero(banks.accesses)} of {len(banks.accesses)}, "
            f"in {sum(banks.accesses)} accesses; the longest run on one bank is {banks.longest_run}"
        )
        yield "Accesses by bank: " + " ".join(map(str, banks.accesses))


def _dimension(bd: Addressing, index: int) -> str:
    if index >= len(bd.steps):
        return ""
    before, after = bd.pads[index]
    return f"{bd.steps[index]}/{bd.wraps[index]}" + (f" pad {before},{after}" if before or after else "")


def _descriptors(transfer: Transfer, explanation: Explanation) -> Iterator[str]:
    dma, compiler_bds = explanation.port.dma, explanation.lowered.compiler_bds
    compiler = f"; AMD's compiler will probably use {compiler_bds} (inferred)" if compiler_bds else ""
    yield f"BDs: {transfer.bd_count} of the {dma.pool_bds} that a channel can reach{compiler}."
    yield "Fields count 32-bit words, as step/wrap; D0 is fastest, and wrap 0 never wraps."
    bds = [bd for chain in transfer.chains for bd in chain]
    used = range(max(len(bd.steps) for bd in bds))
    rows = [["BD", "base", "length", *(f"D{index}" for index in used), "iteration"]]
    for number, bd in enumerate(bds):
        iteration = f"{bd.iteration_step}/{bd.iteration_wrap}" if bd.iteration_wrap > 1 else "-"
        rows.append([*map(str, (number, bd.base, bd.length)), *(_dimension(bd, index) for index in used), iteration])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    yield from ("  " + "  ".join(map(str.rjust, row, widths)) for row in rows)
    for number, task in enumerate(transfer.tasks):
        first, *more = transfer.bd_numbers(task)
        yield f"  Task {number}: {f'BDs {first}-{more[-1]}' if more else f'BD {first}'}, repeat count {task.repeat}"


def _spellings(explanation: Explanation) -> Iterator[str]:
    for key, patterns in explanation.spellings.items():
        if patterns:
            yield _SPELLINGS[key] + (":" if explanation.allows(patterns) else ", illegal as written:")
            yield from (f"  {'- ' if len(patterns) > 1 else ''}{flow(pattern)}" for pattern in patterns)
        else:
            yield f"{_SPELLINGS[key]}: none found."


def _found(explanation: Explanation) -> Iterator[list[str]]:
    """The tilings for an order, ready to paste; or those for the nearest order."""
    access = "write" if explanation.port.write else "read"
    nearest = explanation.lowered.nearest
    if nearest:
        yield ["The nearest order in ADF C++:", *_indented(tilings_cpp(nearest.tilings))]
    if not (tilings := explanation.tilings):
        return
    yaml = f"{access}: {flow(tilings[0])}"
    if len(tilings) > 1:
        yaml = "\n".join([f"{access}:", *(f"  - {flow(each)}" for each in tilings)])
    yield ["In a scenario (fastest dimension first):", *_indented(yaml)]
    yield ["In ADF C++:", *_indented(f"adf::{access}_access(port) = {tilings_cpp(tilings)};")]
    strided = explanation.spellings["mlir-aie"]
    if not strided:
        yield ["mlir-aie has no spelling for it: one of its BDs holds only zeros, or is played several times."]
        return
    illegal = "" if explanation.allows(strided) else ", where it is too much for one BD"
    lines = (line for each in strided if isinstance(each, Strided) for line in _mlir_aie(each, explanation))
    yield [f"In mlir-aie (fastest dimension last){illegal}:", *_indented("\n".join(lines))]


def _indented(text: str) -> list[str]:
    return [f"  {line}" for line in text.splitlines()]


def _mlir_aie(pattern: Strided, explanation: Explanation) -> Iterator[str]:
    """As the arguments of a BD, and if it can be an objectFIFO's, also as IRON writes those."""
    sizes, strides, pad = list(pattern.sizes), list(pattern.strides), list(pattern.pad or ())
    yield f"offset={pattern.offset}, sizes={sizes}, strides={strides}" + (f", pad_dimensions={pad}" if pad else "")
    if not pattern.offset and len(explanation.spellings["mlir-aie"] or ()) == 1 and explanation.port.dma.tile != "shim":
        keyword = "dims_from_stream" if explanation.port.write else "dims_to_stream"
        yield f"{keyword}={list(zip(sizes, strides, strict=True))}" + (f", pad_dimensions={pad}" if pad else "")
