"""Everything that can be said about the patterns of one port without running them."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import prod
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from aiesim.access.legality import Port
from aiesim.access.lowering import Lowered, lower
from aiesim.access.nest import to_nest, to_nests
from aiesim.access.order import element_order, stream_length
from aiesim.access.rearrange import bind
from aiesim.access.respell import as_domain, as_strided, as_tilings, bd_as_strided
from aiesim.access.spellings import PAD, Addressed, Order, Pattern, Rearrange, Strided, Tiling
from aiesim.device.model import Device
from aiesim.errors import InputError

MAX_EXPLAINED = 1 << 24  # elements of an order that is held, and may be printed


@dataclass(frozen=True)
class Coverage:
    """Which cells a pattern visits. The arrays are parallel, and sorted by cell."""

    cells: NDArray[np.int64]
    first_visit: NDArray[np.int64]
    visits: NDArray[np.int64]
    padding: int
    skipped: int

    @property
    def repeated(self) -> int:
        return int(np.count_nonzero(self.visits > 1))


@dataclass(frozen=True)
class Banks:
    accesses: tuple[int, ...]
    """For each bank of a memory tile. Consecutive words in one bank word share an access."""
    longest_run: int
    """The most accesses in a row that go to one bank."""


@dataclass(frozen=True)
class Explanation:
    patterns: tuple[Pattern, ...]
    port: Port
    device: Device
    lowered: Lowered
    order: NDArray[np.int64] | None
    """Flat indices in stream order, -1 for padding; None if it is too long, or reaches below index 0."""
    notes: tuple[str, ...] = ()
    """How pasted text was read, where that is not plain."""
    file: Path | None = None
    """That the patterns were read from."""

    @property
    def legal(self) -> bool:
        return not self.lowered.problems

    @property
    def length(self) -> int:
        """The elements in the stream, padding included."""
        return stream_length(self.patterns, self.port.shape, self.port.write)

    def needed_order(self, purpose: str) -> NDArray[np.int64]:
        """The order, or an error that says why there is none to `purpose`."""
        if self.length > MAX_EXPLAINED:
            cause = f"the pattern moves {self.length:,} elements, and the limit to {purpose} it is {MAX_EXPLAINED:,}."
            raise InputError(cause, "Try the same loops on a smaller buffer.")
        if self.order is None:
            raise InputError(f"a pattern that reaches below index 0 has no order to {purpose}.", "Raise its offset.")
        return self.order

    @property
    def synthesised(self) -> bool:
        """Whether aiesim chose any of the tilings."""
        return not all(isinstance(pattern, Addressed) for pattern in self.patterns)

    @property
    def tilings(self) -> tuple[Tiling, ...]:
        """The order as ADF tilings with every shape filled in; empty where ADF has no spelling for it."""
        return tuple(each for each in self.spellings["adf"] or () if isinstance(each, Tiling))

    @cached_property
    def coverage(self) -> Coverage | None:
        if self.order is None:
            return None
        cells, first, visits = np.unique(self.order, return_index=True, return_counts=True)
        size = prod(self.port.shape)
        inside = (cells != PAD) & (cells < size)
        padding = int(visits[cells == PAD].sum())
        return Coverage(cells[inside], first[inside], visits[inside], padding, size - int(inside.sum()))

    @cached_property
    def banks(self) -> Banks | None:
        """For a legal pattern on a memory tile, with the buffer starting in bank 0."""
        if not self.lowered.transfer or self.port.dma.tile != "memory" or self.order is None:
            return None
        words = self.lowered.transfer.addresses()
        words = words[words != PAD]
        starts_access = (np.diff(words, prepend=words[:1]) != 1) | (words % self.device.bank_words == 0)
        banks = words[starts_access] // self.device.bank_words % self.device.banks
        changes = np.flatnonzero(np.diff(banks, prepend=-1, append=-1))
        accesses = np.bincount(banks, minlength=self.device.banks)
        return Banks(tuple(accesses.tolist()), int(np.diff(changes).max(initial=0)))

    def allows(self, patterns: tuple[Pattern, ...]) -> bool:
        """Whether other patterns would be legal on the same port."""
        return not _lowered(patterns, self.port).problems

    def _bds_as_strided(self) -> tuple[Pattern, ...] | None:
        """mlir-aie does not split a loop that overflows a field, so it is given the BDs as they are programmed."""
        transfer, port = self.lowered.transfer, self.port
        if not transfer or any(task.repeat > 1 for task in transfer.tasks):
            return None
        bds = [bd_as_strided(bd, port.dtype.bytes, prod(port.shape)) for bd, _ in transfer.runs()]
        patterns = tuple(bd for bd in bds if bd)
        return patterns if len(patterns) == len(bds) and self.allows(patterns) else None

    @cached_property
    def spellings(self) -> dict[str, tuple[Pattern, ...] | None]:
        """The same order as ADF tilings, as mlir-aie patterns and as domains; None where there is no such spelling."""

        def whole(parts: list[tuple[Pattern, ...] | None]) -> tuple[Pattern, ...] | None:
            return tuple(pattern for part in parts if part for pattern in part) if parts and all(parts) else None

        shape, patterns = self.port.shape, self.lowered.patterns
        boxes = [as_domain(pattern, shape) for pattern in patterns]
        strided = whole([as_strided(pattern, shape) for pattern in patterns])
        if self.synthesised and not (strided and len(strided) == 1 and self.allows(strided)):
            strided = self._bds_as_strided() or strided
        return {
            "adf": whole([as_tilings(pattern, shape) for pattern in patterns]),
            "mlir-aie": strided,
            "domain": whole([(box,) if box else None for box in boxes]),
        }


@dataclass(frozen=True)
class Comparison:
    first: Explanation
    second: Explanation
    position: int | None
    """The first place in the stream at which the orders differ; None if they are equal."""

    @property
    def equal(self) -> bool:
        return self.position is None


def compare(first: Explanation, second: Explanation) -> Comparison:
    one, other = first.needed_order("compare"), second.needed_order("compare")
    shared = min(len(one), len(other))
    differs = np.append(one[:shared] != other[:shared], len(one) != len(other))
    return Comparison(first, second, int(differs.argmax()) if differs.any() else None)


def _own_shape(pattern: Pattern, write: bool) -> tuple[int, ...] | None:
    if isinstance(pattern, Strided):
        return (pattern.buffer_length,) if pattern.buffer_length else None
    if isinstance(pattern, Rearrange):
        return bind(pattern, (), write).memory_shape
    return (max(int(pattern.order.max()), 0) + 1,) if isinstance(pattern, Order) else pattern.buffer_dimension


def implied_shape(patterns: tuple[Pattern, ...], write: bool = False) -> tuple[int, ...]:
    """The smallest buffer that every pattern's own view fits, for patterns that come without one."""
    shapes = [shape for pattern in patterns if (shape := _own_shape(pattern, write))]
    strided = [pattern for pattern in patterns if isinstance(pattern, Strided)]
    if not shapes and len(strided) < len(patterns):
        raise InputError("the buffer's shape is not known.", "Add buffer_dimension, or give --shape.")
    return max(shapes or [(max((to_nest(each, ()).index_range() or (0, 0))[1] + 1 for each in strided),)], key=prod)


def _with_memory_checked(lowered: Lowered, port: Port, patterns: tuple[Pattern, ...]) -> Lowered:
    """A buffer that is too large for the tile is illegal, and one that only needs a neighbour earns a warning."""
    size, own = prod(port.shape) * port.dtype.bytes, port.dma.memory_bytes
    if not own or size <= own:
        return lowered
    tiles, uses = 1, f"uses a buffer of {size:,} bytes"
    if port.dma.tile == "memory":  # its DMA addresses both neighbours, but an ADF buffer may use only one of them
        tiles = 3 if all(isinstance(each, Strided) for each in patterns) else 2
    if size <= tiles * own:
        fix = "Fix the buffer's location so that it extends into a neighbour, and use one of the first channels."
        warning = port.problem(f"{uses}, more than the {own:,} of one memory tile.", fix)
        return replace(lowered, warnings=(*lowered.warnings, warning))
    holds = f"{own:,}, or {tiles * own:,} with its neighbours' memory" if tiles > 1 else f"{own:,}"
    problem = port.problem(f"{uses}, but {port.tile} holds {holds}.", "Split the data between several buffers.")
    return replace(lowered, transfer=None, problems=(*lowered.problems, problem))


def _lowered(patterns: tuple[Pattern, ...], port: Port) -> Lowered:
    return lower(patterns, port.shape, port.dtype, port.dma, port.write, port.name)


def explain(patterns: tuple[Pattern, ...], port: Port, device: Device, where: str) -> Explanation:
    """A port without a shape gets the one that its patterns imply, or that suits its lists of indices best."""
    if not port.shape and not all(isinstance(pattern, Order) for pattern in patterns):
        port = replace(port, shape=implied_shape(patterns, port.write))
    lowered = _lowered(patterns, port)
    port = replace(port, shape=port.shape or implied_shape(lowered.patterns or patterns))
    lowered = _with_memory_checked(lowered, port, patterns)
    problems = tuple(replace(each, where=where) for each in lowered.problems)
    warnings = tuple(replace(each, where=where) for each in lowered.warnings)
    lowered = replace(lowered, problems=problems, warnings=warnings)
    nests = to_nests(tuple(each for each in patterns if isinstance(each, Addressed)), port.shape)
    defined = all((nest.index_range() or (0, 0))[0] >= 0 for nest in nests)
    short = stream_length(patterns, port.shape, port.write) <= MAX_EXPLAINED
    order = element_order(patterns, port.shape, port.write) if defined and short else None
    return Explanation(patterns, port, device, lowered, order)
