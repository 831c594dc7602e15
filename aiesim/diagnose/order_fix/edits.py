"""The smallest changes of a user's pattern: one number, or one loop, axis or component that changes its place."""

import math
import re
from collections.abc import Iterator
from itertools import combinations, permutations
from typing import Any, NamedTuple

import numpy as np
from pydantic import BaseModel, ValidationError

from aiesim.access.lowering import lower
from aiesim.access.order import element_order, stream_length
from aiesim.access.spellings import PAD, Domain, Order, Pattern, Rearrange, Tiling
from aiesim.diagnose.order_fix.orders import FREE, NeededOrder
from aiesim.diagnose.order_fix.ports import PatternedPort
from aiesim.errors import InputError
from aiesim.formats.yaml.tree import dotted

_MOST_PATTERNS = 8  # in a list whose numbers are tried
_NOT_ADDRESSES = ("packet_port_id", "phase")
_BY_DIMENSION = ("offset", "tiling_dimension", "buffer_dimension")
FieldPath = tuple[str | int, ...]


class Edit(NamedTuple):
    what: str
    patterns: tuple[Pattern, ...]


def smallest_edit(port: PatternedPort, needed: NeededOrder) -> Edit | None:
    """One that is legal, and gives the needed order."""
    shape, write, found = port.port.shape, port.port.write, []
    for edit in _edits(port, needed) if len(port.patterns) <= _MOST_PATTERNS else ():
        try:
            length = stream_length(edit.patterns, shape, write)
            if length < len(needed.cells) or length > needed.longest * (8 if needed.without_padding else 1):
                continue
            if needed.allows(element_order(edit.patterns, shape, write)) and (valid := _legal(edit, port)):
                if length == len(port.order) or not needed.without_padding:
                    return valid
                found.append((length, valid))
        except InputError:
            continue
    return min(found, key=lambda each: each[0])[1] if found else None


def _legal(edit: Edit, port: PatternedPort) -> Edit | None:
    try:
        patterns = tuple(type(each).model_validate(each.model_dump()) for each in edit.patterns)
    except ValidationError:
        return None
    on = port.port
    # Only the addresses need fit, but nobody means a view that outgrows the buffer.
    if _largest_view(patterns) > max(math.prod(on.shape), _largest_view(port.patterns)):
        return None
    lowered = lower(patterns, on.shape, on.dtype, on.dma, on.write, on.name)
    return None if lowered.problems else Edit(edit.what, patterns)


def _largest_view(patterns: tuple[Pattern, ...]) -> int:
    views = (each.buffer_dimension for each in patterns if isinstance(each, Tiling | Domain))
    return max((math.prod(view) for view in views if view), default=0)


def _edits(port: PatternedPort, needed: NeededOrder) -> Iterator[Edit]:
    likely = _likely_numbers(port, needed)
    for number, pattern in enumerate(port.patterns):
        if isinstance(pattern, Order):
            continue
        within: FieldPath = (port.key, number) if len(port.patterns) > 1 else ()
        for text in _axes_moved(pattern.rearrange, port.port.write) if isinstance(pattern, Rearrange) else ():
            changed = _replaced(port.patterns, (number, "rearrange"), text)
            yield Edit(f'set {dotted([*within, "rearrange"])} to "{text}"', changed)
        for steps, old in _numbers(pattern, ()):
            near = {old - 2, old - 1, old + 1, old + 2, old * 2, old * len(needed.cells) // len(port.order)}
            lowest = -math.inf if steps[0] in ("offset", "domain_offset") else 0 if "stride" in steps else 1
            values = {value for value in likely | near if value >= lowest and value != old}
            for value in sorted(range(len(port.port.shape) + 4) if steps[-1] == "dimension" else values, key=abs):
                changed = _replaced(port.patterns, (number, *steps), value)
                yield Edit(f"set {dotted([*within, *steps])} to {value}", changed)
        loops = pattern.tile_traversal if isinstance(pattern, Tiling) else ()
        for first, second in combinations(range(len(loops)), 2):
            what = f"swap loops {first} and {second} of {dotted([*within, 'tile_traversal'])}"
            yield Edit(what, _replaced(port.patterns, (number, "tile_traversal"), _swapped(loops, first, second)))
        for key in _BY_DIMENSION:
            numbers = getattr(pattern, key) if isinstance(pattern, Tiling) else None
            for first, second in combinations(range(len(numbers or ())), 2):
                swapped = _swapped(tuple(numbers or ()), first, second)
                what = f"set {dotted([*within, key])} to {list(swapped)}"
                yield Edit(what, _replaced(port.patterns, (number, key), swapped))


def _swapped(items: tuple[Any, ...], first: int, second: int) -> tuple[Any, ...]:
    swapped = list(items)
    swapped[first], swapped[second] = items[second], items[first]
    return tuple(swapped)


def _axes_moved(text: str, write: bool) -> Iterator[str]:
    """With two axes of one side swapped, or one of them moved. The brackets stay where they are.

    The stream's side comes first, since the names on the memory's side stand for the buffer's dimensions.
    """
    sides = text.split("->")
    for side in (0, 1) if write else (1, 0):
        pieces = re.split(r"(\w+)", sides[side])
        names = pieces[1::2]
        for start, end in permutations(range(len(names)), 2):
            swapped, moved = names.copy(), names.copy()
            swapped[start], swapped[end] = names[end], names[start]
            moved.insert(end, moved.pop(start))
            for order in (swapped, moved):
                pieces[1::2] = order
                yield "->".join("".join(pieces) if number == side else each for number, each in enumerate(sides))


def _likely_numbers(port: PatternedPort, needed: NeededOrder) -> set[int]:
    """The divisors of the buffer's size, and where the needed order begins and first parts from the present one."""
    shape, size = port.port.shape, math.prod(port.port.shape)
    small = [number for number in range(1, math.isqrt(size) + 1) if size % number == 0]
    numbers = {*range(-8, 0), -16, 0, 3, *small, *(size // number for number in small)}
    cells = needed.cells[(needed.cells != FREE) & (needed.cells != PAD)]
    count = min(len(cells), len(port.order))
    for cell in cells[[0, int(np.argmax(cells[:count] != port.order[:count])), -1]].tolist() if count else ():
        for flat in (cell, cell + 1, abs(cell - int(cells[0]))):
            numbers |= {flat, *map(int, np.unravel_index(flat % size, shape[::-1]))}
    return numbers


def _numbers(value: Any, steps: FieldPath) -> Iterator[tuple[FieldPath, int]]:
    if isinstance(value, int):
        yield steps, value
    elif isinstance(value, BaseModel | dict | tuple):
        fields = enumerate(value) if isinstance(value, tuple) else dict(value).items()
        for key, item in fields:
            if key not in _NOT_ADDRESSES:
                yield from _numbers(item, (*steps, key))


def _replaced(value: Any, steps: FieldPath, new: Any) -> Any:
    if not steps:
        return new
    step = steps[0]
    if isinstance(step, int):
        return (*value[:step], _replaced(value[step], steps[1:], new), *value[step + 1 :])
    if isinstance(value, dict):
        return value | {step: _replaced(value[step], steps[1:], new)}
    return value.model_copy(update={step: _replaced(getattr(value, step), steps[1:], new)})
