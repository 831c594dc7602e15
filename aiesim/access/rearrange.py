"""Orders with named axes, in einops' notation."""

import warnings
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache
from math import prod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aiesim.access.fitting import largest_divisor
from aiesim.access.spellings import MAX_LOOPS, Rearrange
from aiesim.errors import InputError, suggest

_EXAMPLE = 'Write it as in "(n i) -> (i n)": names, outermost first, with one level of brackets.'
_ROW = 4096  # elements
_ELLIPSIS = "..."
_Side = list[list[str]]  # groups of names, outermost first


class NamedAxis(NamedTuple):
    name: str
    size: int


@dataclass(frozen=True)
class Rearrangement:
    """Both sides of the arrow, outermost axis first. An axis that only the target has is a repeat."""

    source: tuple[NamedAxis, ...]
    target: tuple[NamedAxis, ...]
    memory_shape: tuple[int, ...] = ()
    """The sizes of the groups on the memory's side, fastest first."""

    @property
    def source_size(self) -> int:
        return prod(axis.size for axis in self.source)

    @property
    def size(self) -> int:
        """The target's elements."""
        return prod(axis.size for axis in self.target)

    def inverse(self) -> "Rearrangement":
        """Of one without repeats."""
        return Rearrangement(self.target, self.source, self.memory_shape)

    def strides(self) -> list[int]:
        """For each axis of the target, the distance between its neighbours in the source; 0 for a repeat."""
        pitches = {axis: prod(each.size for each in self.source[place + 1 :]) for place, axis in enumerate(self.source)}
        return [pitches.get(axis, 0) for axis in self.target]

    def _section(self, start: int, stop: int) -> NDArray[np.int64]:
        """One row of the innermost axes is made once, and added to the start of each row that is needed."""
        sizes, strides, row = [1, *(axis.size for axis in self.target)], [0, *self.strides()], np.zeros(1, np.int64)
        for place in reversed(range(len(sizes))):
            part = largest_divisor(sizes[place], _ROW // len(row))
            row = np.add.outer(np.arange(part) * strides[place], row).ravel()
            sizes[place], strides[place] = sizes[place] // part, strides[place] * part
            if sizes[place] > 1:
                break
        first = start // len(row)
        counters = np.unravel_index(np.arange(first, -(-stop // len(row))), sizes)
        rows: NDArray[np.int64] = np.add.outer(np.dot(strides, counters), row).ravel()
        return rows[start - first * len(row) : stop - first * len(row)]

    def order(self, start: int = 0, stop: int | None = None) -> NDArray[np.int64]:
        """For each position of the target, the position in the source. Only the slice asked for is made."""
        stop = self.size if stop is None else min(stop, self.size)
        if stop - start < self.size:
            return self._section(min(start, stop), stop)
        import einops

        # Numbered names, since a user's own could clash with the parameters of `repeat`.
        names = {axis: f"a{number}" for number, axis in enumerate(dict.fromkeys(self.source + self.target))}
        source, target = (" ".join(names[axis] for axis in side) for side in (self.source, self.target))
        sizes = {name: axis.size for axis, name in names.items()}
        order = einops.repeat(np.arange(self.source_size), f"({source}) -> ({target})", **sizes)
        return np.ascontiguousarray(order)


def _side(text: str, sizes: dict[str, int]) -> _Side:
    """An axis that is written as a number gets a name, and its size goes into `sizes`."""
    from einops import EinopsError
    from einops.parsing import AnonymousAxis, ParsedExpression

    try:
        with warnings.catch_warnings(action="ignore"):  # of names such as `in`, which are of no harm here
            parsed = ParsedExpression(" ".join(text.split()))
    except EinopsError as error:
        raise InputError(f"rearrange is not understood: {str(error).splitlines()[0]}.", _EXAMPLE) from None

    def named(axis: object) -> str:
        if not isinstance(axis, AnonymousAxis):
            return str(axis) if str(axis).isidentifier() else _ELLIPSIS
        name = "repeat"
        while name in sizes or name in parsed.identifiers:
            name += "s"
        sizes[name] = axis.value
        return name

    return [[named(axis) for axis in group] for group in parsed.composition]


def _sides(
    pattern: Rearrange, write: bool, selected: Collection[str] | None = None
) -> tuple[_Side, _Side, dict[str, int]]:
    """The source, the target, and the sizes that are stated. Only an order check has `selected` axes."""
    if pattern.rearrange.count("->") != 1:
        raise InputError("rearrange needs one arrow, ->, between the order before and the order after.", _EXAMPLE)
    before, after = pattern.rearrange.split("->")
    numbers: dict[str, int] = {}
    source = _side(before, numbers)
    if numbers:
        cause = "rearrange has a number before the arrow, so it cannot say where that axis goes."
        raise InputError(cause, "Give the axis a name, and its size under axes.")
    sizes = dict(pattern.axes)
    target = _side(after, sizes)
    old, new = ([name for group in side for name in group] for side in (source, target))
    if len(new) > MAX_LOOPS:
        raise InputError(f"rearrange has {len(new)} axes, and the limit is {MAX_LOOPS}.", "Join some of them.")
    for name in pattern.axes:
        if name not in old + new:
            raise InputError(
                f"axes gives a size for {name[:100]!r}, which rearrange does not have.", suggest(name, new)
            )
    for name in selected or ():
        if name not in old + new:
            cause = f"select has the axis {name[:100]!r}, which rearrange does not have."
            raise InputError(cause, suggest(name, dict.fromkeys(old + new)))
        if name in old and name in new:
            cause = f"select has the axis {name}, which stands on both sides of the arrow."
            raise InputError(cause, "Keep it only before the arrow for a split, or only after it for a join.")
    for name in old:
        if name not in new and sizes.get(name) != 1 and name not in (selected or ()):
            cause = f"rearrange has the axis {name} only before the arrow, but it cannot drop data."
            part = "To take a part of a buffer, use a tiling or a domain."
            if selected is not None:
                part = f"If this port gets one slice along it, say which, as in select: {{{name}: 0}}."
            raise InputError(cause, f"Put it on both sides. {part}")
    for name in new:
        if name not in old and write and sizes.get(name) != 1:
            cause = f"rearrange repeats along the axis {name}, but a write stores each element once."
            raise InputError(cause, "A write reads stream -> memory. Repeat the data in a read.")
        if name not in old and name not in sizes and name not in (selected or ()):
            cause = f"rearrange has the axis {name} only after the arrow, so it is a repeat, and its size is not given."
            raise InputError(cause, f"Check the name, or add it to axes, as in axes: {{{name}: 2}}.")
    return source, target, sizes


def _infer(names: list[str], sizes: dict[str, int], elements: int) -> bool:
    """Gives the one axis without a size what is left of `elements`. Returns whether the sizes then multiply to it."""
    missing = [name for name in names if name not in sizes]
    known = prod(sizes.get(name, 1) for name in names)
    if len(missing) == 1 and elements % known == 0:
        sizes[missing[0]] = elements // known
        return True
    return not missing and known == elements


@lru_cache(maxsize=256)
def bind(pattern: Rearrange, shape: tuple[int, ...] = (), write: bool = False) -> Rearrangement:
    """`shape` is the memory's, fastest dimension first. Without it, every axis needs a stated size."""
    source, target, sizes = _sides(pattern, write)
    memory = target if write else source
    names = [name for group in memory for name in group]
    if sum(name not in sizes for name in names) > 1 and shape:
        # As in einops, each group then stands for one dimension. An ellipsis takes the outer ones that are left.
        groups = memory[1:] if memory[0] == [_ELLIPSIS] else memory
        if len(groups) == len(shape) or (groups != memory and len(groups) < len(shape)):
            for group, size in zip(reversed(groups), shape, strict=False):
                _infer(group, sizes, size)
    missing = [name for name in names if name not in sizes]
    if len(missing) > (1 if shape else 0):
        raise _without_sizes(missing)
    if shape and not _infer(names, sizes, prod(shape)):
        stated = [name for name in names if name in sizes]
        product = " x ".join(f"{sizes[name]} ({name})" for name in stated) or "1"
        relation = "does not divide" if missing else "is not"
        raise InputError(
            f"the axes of rearrange give {product} = {prod(sizes[name] for name in stated):,} elements, "
            f"which {relation} the {prod(shape):,} that it applies to.",
            "Change a size. If the order applies to block after block, put one more axis first on both sides.",
        )
    memory_shape = tuple(prod(sizes[name] for name in group) for group in reversed(memory))
    old, new = _axes(source, sizes), _axes(target, sizes)
    return Rearrangement(tuple(axis for axis in old if axis in new), new, memory_shape or (1,))


def stated_axes(
    pattern: Rearrange, selected: Collection[str]
) -> tuple[list[tuple[NamedAxis, ...]], tuple[NamedAxis, ...]]:
    """Of an order check: each bracket before the arrow, and the axes after it, with the `selected` ones among them."""
    source, target, sizes = _sides(pattern, False, selected)
    if missing := list(dict.fromkeys(name for group in source + target for name in group if name not in sizes)):
        raise _without_sizes(missing)
    return [_axes([group], sizes) for group in source], _axes(target, sizes)


def _axes(side: _Side, sizes: dict[str, int]) -> tuple[NamedAxis, ...]:
    return tuple(NamedAxis(name, sizes[name]) for group in side for name in group)


def _without_sizes(names: list[str]) -> InputError:
    example = ", ".join(f"{name}: 8" for name in names if name != _ELLIPSIS) or "n: 8"
    fix = f"Name each axis, and give the sizes as in axes: {{{example}}}."
    return InputError(f"rearrange does not give the size of {' and '.join(names)}.", fix)
