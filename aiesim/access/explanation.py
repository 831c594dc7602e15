"""Everything that can be said about the patterns of one port without running them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from math import prod

import numpy as np
from numpy.typing import NDArray

from aiesim.access.legality import Port
from aiesim.access.lowering import Lowered, lower
from aiesim.access.nest import PAD, element_order, to_nest, to_nests
from aiesim.access.respell import as_domain, as_strided, as_tilings
from aiesim.access.spellings import Pattern, Strided
from aiesim.device.model import Device
from aiesim.errors import InputError, Problem

MAX_EXPLAINED = 1 << 24  # elements: the whole order is held, and may be printed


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
    """Flat indices in stream order, -1 for padding; None if the pattern reaches below index 0."""

    @property
    def legal(self) -> bool:
        return not self.lowered.problems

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
        if not self.lowered.transfer or self.port.dma.tile != "memory":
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

    @cached_property
    def spellings(self) -> dict[str, tuple[Pattern, ...] | None]:
        """The same order as ADF tilings, as mlir-aie patterns and as domains; None where there is no such spelling."""

        def whole(parts: list[tuple[Pattern, ...] | None]) -> tuple[Pattern, ...] | None:
            return tuple(pattern for part in parts if part for pattern in part) if all(parts) else None

        shape = self.port.shape
        boxes = [as_domain(pattern, shape) for pattern in self.patterns]
        return {
            "adf": whole([as_tilings(pattern, shape) for pattern in self.patterns]),
            "mlir-aie": whole([as_strided(pattern, shape) for pattern in self.patterns]),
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
    if first.order is None or second.order is None:
        raise InputError("a pattern that reaches below index 0 has no order to compare.", "Raise its offset.")
    shared = min(len(first.order), len(second.order))
    differs = np.append(first.order[:shared] != second.order[:shared], len(first.order) != len(second.order))
    return Comparison(first, second, int(differs.argmax()) if differs.any() else None)


def implied_shape(patterns: tuple[Pattern, ...]) -> tuple[int, ...]:
    """The smallest buffer that every pattern's own view fits, for patterns that come without one."""
    shapes = [each.buffer_dimension for each in patterns if not isinstance(each, Strided) and each.buffer_dimension]
    shapes += [(each.buffer_length,) for each in patterns if isinstance(each, Strided) and each.buffer_length]
    if not shapes and not all(isinstance(pattern, Strided) for pattern in patterns):
        raise InputError("the buffer's shape is not known.", "Add buffer_dimension, or give --shape.")
    return max(shapes or [(max((to_nest(each, ()).reach() or (0, 0))[1] + 1 for each in patterns),)], key=prod)


def _memory_findings(port: Port, patterns: tuple[Pattern, ...]) -> Iterator[tuple[bool, Problem]]:
    """Whether the buffer is too large for the tile (True), or only needs its neighbour (False)."""
    size, own = prod(port.shape) * port.dtype.bytes, port.dma.memory_bytes
    # A memory tile's DMA reaches both neighbours, but an ADF buffer may use only one of them.
    tiles = 1 if port.dma.tile != "memory" else 3 if all(isinstance(each, Strided) for each in patterns) else 2
    uses = f"uses a buffer of {size:,} bytes"
    if own and size > tiles * own:
        reach = f"{own:,}" + f", or {tiles * own:,} with its neighbours' memory" * (tiles > 1)
        yield True, port.problem(f"{uses}, but {port.tile} holds {reach}.", "Split the data between several buffers.")
    elif own and size > own:
        fix = "Fix the buffer's location so that it extends into a neighbour, and use one of the first channels."
        yield False, port.problem(f"{uses}, more than the {own:,} of one memory tile.", fix)


def _lowered(patterns: tuple[Pattern, ...], port: Port) -> Lowered:
    return lower(patterns, port.shape, port.dtype, port.dma, port.write, port.name)


def explain(patterns: tuple[Pattern, ...], port: Port, device: Device, where: str) -> Explanation:
    nests = to_nests(patterns, port.shape, MAX_EXPLAINED)
    lowered = _lowered(patterns, port)
    findings = [*((True, each) for each in lowered.problems), *((False, each) for each in lowered.warnings)]
    findings += _memory_findings(port, patterns)
    problems = tuple(replace(each, where=where) for fatal, each in findings if fatal)
    warnings = tuple(replace(each, where=where) for fatal, each in findings if not fatal)
    lowered = replace(lowered, transfer=None if problems else lowered.transfer, problems=problems, warnings=warnings)
    defined = all((nest.reach() or (0, 0))[0] >= 0 for nest in nests)
    return Explanation(patterns, port, device, lowered, element_order(patterns, port.shape) if defined else None)
