"""What the hardware or AMD's compiler refuses in a tiling or a domain as written, and what earns a warning."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from math import prod

from aiesim.access.fitting import pad_limit
from aiesim.access.nest import Nest
from aiesim.access.spellings import Addressed, Domain, Strided, Tiling
from aiesim.device.dtypes import WORD_BYTES, DType
from aiesim.device.model import Dma
from aiesim.errors import Problem

TILE_NAMES = {"memory": "a memory tile", "compute": "a compute tile", "shim": "an interface (shim) tile"}


@dataclass(frozen=True)
class Port:
    """Where a pattern runs. `name` is the subject of its messages."""

    name: str
    shape: tuple[int, ...]
    dtype: DType
    dma: Dma
    write: bool

    @property
    def tile(self) -> str:
        return TILE_NAMES[self.dma.tile]

    @property
    def per_word(self) -> int:
        return self.dtype.per_word

    def words(self, elements: int) -> int:
        return -(-elements * self.dtype.bytes // WORD_BYTES)

    def problem(self, predicate: str, fix: str, kind: str = "tiling") -> Problem:
        return Problem(kind, f"{self.name} {predicate}", fix)


def piece_problems(port: Port, field: str, value: int) -> Iterator[Problem]:
    """For the length of the contiguous pieces that a pattern moves."""
    if value % port.per_word:
        samples = f"{port.dtype.name} samples"
        grouped = f"Or, to sort instances, give their source or the interleave block group: {port.per_word}."
        yield port.problem(
            f"moves {f'single {samples}' if value == 1 else f'runs of {value} {samples}'} ({field} = {value}), "
            "but the DMA moves 32-bit words.",
            f"Make {field} a multiple of {port.per_word}"
            + (f", and finish the transpose in the kernel. {grouped}" if value < port.per_word else "."),
        )


def word_problems(port: Port, field: str, value: int) -> Iterator[Problem]:
    """For a distance, which must be whole words."""
    if value % port.per_word:
        yield port.problem(
            f"has {field} = {value}, which is {abs(value) * port.dtype.bytes * 8} bits of {port.dtype.name}, "
            "but the DMA addresses whole 32-bit words.",
            f"Make {field} a multiple of {port.per_word}.",
        )


def no_padding_problems(port: Port, how: str, fix: str) -> Iterator[Problem]:
    if port.write:
        yield port.problem(f"{how}, but only reads can be padded, and this is a write.", fix)
    elif not port.dma.max_pad:
        yield port.problem(f"{how}, but only a memory tile can pad, and this is {port.tile}.", fix)


def pool_problem(port: Port, need: str) -> Problem:
    return port.problem(
        f"{need}, but a channel of {port.tile} can reach {port.dma.pool_bds}.",
        "Use fewer loops, fewer different paddings or a shorter list, or share the pattern between ports.",
        kind="bds",
    )


def range_problems(port: Port, nest: Nest, length: int | None = None) -> Iterator[Problem]:
    size = min(prod(port.shape), length or prod(port.shape))
    low, high = nest.index_range() or (0, 0)
    if low < 0 or high >= size:
        yield port.problem(
            f"reaches index {low if low < 0 else high}, outside a buffer of {size} elements.",
            "Keep the pattern inside the buffer" + ("." if low < 0 else f", or give the buffer {high + 1} elements."),
        )


def oversize_warnings(port: Port, pattern: Addressed) -> Iterator[Problem]:
    """For a legal pattern. AMD's own graphs take a buffer to be smaller than it is, but none to be larger."""
    if isinstance(pattern, Strided):
        field, stated = "buffer_length", pattern.buffer_length or 0
        written = f"buffer_length = {stated}"
    else:
        field, view = "buffer_dimension", list(pattern.buffer_dimension or port.shape)
        stated, written = prod(view), f"buffer_dimension {view} of {prod(view)} elements"
    if stated > (size := prod(port.shape)):
        yield port.problem(
            f"has {written}, but the buffer {list(port.shape)} has only {size}. "
            "No access leaves the buffer, so the hardware can run it.",
            f"Make {field} cover at most {size} elements, or give the buffer {stated}.",
        )


def _rank_problems(port: Port, view: tuple[int, ...]) -> Iterator[Problem]:
    if len(view) > port.dma.dimensions:
        yield port.problem(
            f"sees a buffer of {len(view)} dimensions {list(view)}, "
            f"but the DMA of {port.tile} addresses at most {port.dma.dimensions} dimensions.",
            "Merge two neighbouring dimensions in buffer_dimension, and step through them with tile_traversal.",
        )


def linear_problems(port: Port) -> Iterator[Problem]:
    return word_problems(port, "the buffer's size", prod(port.shape))


def domain_problems(port: Port, domain: Domain, nest: Nest, view: tuple[int, ...]) -> Iterator[Problem]:
    if not nest.length:
        yield port.problem(
            f"moves nothing: the box of size {list(domain.domain_size)} at {list(domain.domain_offset)} "
            f"lies wholly outside the buffer {list(view)}.",
            "Move domain_offset inside the buffer.",
        )
        return
    yield from _rank_problems(port, view)
    yield from word_problems(port, "buffer_dimension[0]", view[0])
    yield from word_problems(port, "domain_offset[0]", nest.axes[0].start)
    clipped = "" if nest.axes[0].tile == domain.domain_size[0] else "the clipped "
    yield from piece_problems(port, f"{clipped}domain_size[0]", nest.axes[0].tile)
    yield from range_problems(port, nest)


def domain_warnings(port: Port, domain: Domain, view: tuple[int, ...]) -> Iterator[Problem]:
    fields = (("domain_offset", domain.domain_offset, 0), ("domain_size", domain.domain_size, 1))
    odd = [
        f"{name}[{index}] = {value}"
        for name, values, usual in fields
        for index, value in enumerate(values)
        if index >= len(view) and value != usual
    ]
    if odd:
        yield port.problem(
            f"has {' and '.join(odd)}, ignored because the buffer {list(view)} has rank {len(view)}.",
            "By convention an unused component has offset 0 and size 1.",
        )


def tiling_problems(port: Port, tiling: Tiling, nest: Nest, view: tuple[int, ...]) -> Iterator[Problem]:
    yield from _rank_problems(port, view)
    first = nest.axes[0]
    yield from piece_problems(port, "tiling_dimension[0]", first.tile)
    yield from word_problems(port, "buffer_dimension[0]", view[0])
    yield from word_problems(port, "offset[0]", first.start)
    if first.extent != view[0]:
        yield from word_problems(port, "boundary_dimension[0]", first.extent)
    if not first.tile % port.per_word:  # else the strides follow from the tile, and would only repeat its message
        for number, loop in enumerate(tiling.tile_traversal):
            if loop.dimension == 0 and loop.wrap > 1:
                yield from word_problems(port, f"tile_traversal[{number}].stride", loop.stride)
    yield from _padding_problems(port, nest, view)
    yield from range_problems(port, nest)


def _padding_problems(port: Port, nest: Nest, view: tuple[int, ...]) -> Iterator[Problem]:
    leaving = [index for index in range(len(view)) if nest.leaves_data(index)]
    if not leaving:
        return
    index, axis = leaving[0], nest.axes[leaving[0]]
    how = (
        f"covers coordinates {axis.start} to {nest.last_start(index) + axis.tile - 1} of dimension {index}, "
        f"where the data is 0 to {axis.extent - 1}. That needs padding"
    )
    fix = "Change offset, tiling_dimension or tile_traversal so that every tile stays inside the data."
    if refused := list(no_padding_problems(port, how, fix)):
        yield from refused
        return
    pads = {}
    for index in leaving:
        if not (starts := nest.data_starts(index)):
            return
        axis = nest.axes[index]
        pads[index] = max(-starts[0], 0), max(starts[1] + axis.tile - axis.extent, 0)
    # A dimension that the tile covers exactly may fold into the next, which moves the padding to a lower field.
    covered = [index not in leaving and nest.axes[index].tile == size for index, size in enumerate(view)]
    choices = [(False, True) if may_fold else (False,) for may_fold in covered]
    attempts = (list(_pad_limit_problems(port, view, pads, folds)) for folds in product(*choices))
    as_written = next(attempts)
    if as_written and all(attempts):
        yield from as_written


def _pad_limit_problems(
    port: Port, view: tuple[int, ...], pads: dict[int, tuple[int, int]], folds: tuple[bool, ...]
) -> Iterator[Problem]:
    field, scale = 0, 1
    for index, size in enumerate(view):
        limit = pad_limit(port.dma, field)
        for side, amount in zip(("before", "after"), pads.get(index, (0, 0)), strict=True):
            if (amount * scale if field else port.words(amount * scale)) > limit:
                yield pad_limit_problem(port, f"dimension {index}", field, side, amount)
        field, scale = (field, scale * size) if folds[index] else (field + 1, 1)


def pad_limit_problem(port: Port, where: str, field: int, side: str, amount: int) -> Problem:
    limit = pad_limit(port.dma, field)
    if not limit:
        return port.problem(
            f"needs padding of {amount} {side} the data in {where}, but {port.tile} pads only in D0 to "
            f"D{len(port.dma.max_pad) - 1}.",
            "Read the zeros with a tiling of their own that lies wholly outside the data.",
        )
    unit = ("words", "rows", "planes")[field]
    most = limit if field else port.dtype.samples_in(limit)
    return port.problem(
        f"needs {amount if field else port.words(amount)} {unit} of padding {side} the data in {where}, "
        f"but the D{field} pad field of {port.tile} holds at most {limit}.",
        f"Pad by at most {most} {unit if field else 'elements'} here, "
        "and read the other zeros with a tiling of their own that lies wholly outside the data.",
    )
