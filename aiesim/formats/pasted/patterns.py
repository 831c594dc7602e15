"""What both readers find, and how it becomes the tree that the same patterns give in YAML."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from math import prod

from aiesim.errors import InputError
from aiesim.formats.yaml.tree import Map, Seq

HOST_DIMENSIONS = 4  # of a transfer on the interface tile, whose outermost is the number of runs


@dataclass(frozen=True)
class PastedPattern:
    """In elements, outermost dimension first. What the text does not say is empty."""

    sizes: tuple[int, ...]
    strides: tuple[int, ...]
    offset: int = 0
    pad: tuple[tuple[int, ...], ...] = ()
    shape: tuple[int, ...] = ()
    dtype: str = ""
    tile: str = ""
    direction: str = ""
    where: str = field(default="", compare=False)
    port: str = field(default="", compare=False)
    """Patterns with the same name here run one after another. One without a name stands alone."""
    notes: tuple[str, ...] = field(default=(), compare=False)


def with_offsets(pattern: PastedPattern, offsets: Sequence[int]) -> PastedPattern:
    """Each offset counts steps of its own dimension."""
    if len(offsets) != len(pattern.strides):
        cause = f"there are {len(offsets)} offsets but {len(pattern.strides)} strides."
        raise InputError(cause, "Give one of each for every dimension.", pattern.where)
    terms = [(offset, stride) for offset, stride in zip(offsets, pattern.strides, strict=True) if offset]
    if not terms:
        return pattern
    start = sum(offset * stride for offset, stride in terms)
    note = (
        f"The first index is {start} = {' + '.join(f'{offset} x {stride}' for offset, stride in terms)}: "
        f"each of the offsets {list(offsets)} is multiplied by the stride of its dimension."
    )
    return replace(pattern, offset=start, notes=(*pattern.notes, note))


def with_length(pattern: PastedPattern, length: int | None) -> PastedPattern:
    """A BD's length, not its outermost size, decides where it ends."""
    pads = pattern.pad if len(pattern.pad) == len(pattern.sizes) else [()] * len(pattern.sizes)
    extents = [size + sum(pad) for size, pad in zip(pattern.sizes, pads, strict=True)]
    if length is None or length == prod(extents) or min(extents, default=0) < 1:
        return pattern
    wrap, rest = divmod(length, prod(extents[1:]))
    if pattern.tile in ("shim", "") and len(extents) == HOST_DIMENSIONS and (wrap, rest) == (1, 0) and not pattern.pad:
        note = f"The length is one run's. The order is that of {extents[0]} runs: repeat_count = {extents[0] - 1}."
        return replace(pattern, tile="shim", notes=(*pattern.notes, note))
    if rest or not 0 < wrap < extents[0] or any(pads[0]):
        cause = f"the length is {length:,}, but the dimensions give {prod(extents):,} elements."
        raise InputError(cause, "Make them agree. The length counts elements, padding included.", pattern.where)
    note = f"The length of {length:,} ends the BD after {wrap} of the {extents[0]} steps of its outermost dimension."
    return replace(pattern, sizes=(wrap, *pattern.sizes[1:]), notes=(*pattern.notes, note))


def _of_one_port(found: list[PastedPattern], direction: str | None) -> list[PastedPattern]:
    found = [each for each in found if each.direction == direction] or found
    first = found[0]
    if first.port and all((each.port, each.direction) == (first.port, first.direction) for each in found):
        return found
    if other := next((each for each in found if each != first), None):
        choose = ", or choose with --read or --write" if other.direction != first.direction else ""
        cause = f"this is the pattern of a second port or buffer; the first is at {first.where}."
        raise InputError(cause, f"Paste only the lines of one{choose}.", other.where)
    return [first]  # such as the two BDs of a ping-pong


def pasted_tree(found: list[PastedPattern], direction: str | None) -> tuple[Map, tuple[str, ...]]:
    """The tree, and notes on how the text was read. `direction` chooses between a sender and a receiver."""
    chosen = _of_one_port(found, direction)
    first = chosen[0]
    tree, patterns = Map(first.where), Seq(first.where)
    for each in chosen:
        entry = {"offset": each.offset, "sizes": each.sizes, "strides": each.strides, "pad": each.pad or None}
        patterns.add(entry, each.where)
    tree.put("patterns", patterns, first.where)
    settings = {"dtype": first.dtype, "tile": first.tile, "direction": first.direction, "shape": first.shape[::-1]}
    for key, value in settings.items():
        if value:
            tree.put(key, value, first.where)
    return tree, tuple(note for each in chosen for note in each.notes)
