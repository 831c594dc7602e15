"""For an order that no DMA can give: the nearest one that it can, and what is left for the kernel."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from math import prod
from string import ascii_lowercase
from typing import NamedTuple

import numpy as np

from aiesim.access.legality import Port
from aiesim.access.nest import PART_ELEMENTS, Axis, Nest
from aiesim.access.spellings import MAX_LOOPS, PAD, Rearrange, Tiling
from aiesim.access.synthesis.loops import Indices, outlines
from aiesim.access.synthesis.single import outline_of, tiling_for_loops
from aiesim.access.synthesis.views import BufferView
from aiesim.formats.yaml.write import flow, flow_patterns


class NamedLoop(NamedTuple):
    name: str
    wrap: int
    stride: int


@dataclass(frozen=True)
class Nearest:
    tilings: tuple[Tiling, ...]
    work: str
    """What is left for the kernel, as in "The kernel must ..."."""
    kernel: Rearrange | None = None
    """That work on each block of the kernel's input, where it is only a change of order."""

    def advice(self, port: Port) -> str:
        pattern = flow_patterns(self.tilings)
        verb, kernel = ("write", "before") if port.write else ("read", "after")
        return f"The nearest order that it can {verb} is {pattern}. The kernel {kernel} it must {self.work}."


def _blocks(loops: list[NamedLoop], per_word: int) -> Iterator[tuple[list[NamedLoop], list[NamedLoop]]]:
    """The loops of ever larger blocks, each with those outside it. A block may end where a loop leaves its word."""
    for depth, loop in enumerate(loops[:MAX_LOOPS]):
        inner, outer = loops[:depth], loops[depth + 1 :]
        turns = per_word // loop.stride if 0 < loop.stride < per_word else 1
        if 1 < turns < loop.wrap and loop.wrap % turns == 0:
            words = loop._replace(wrap=loop.wrap // turns, stride=turns * loop.stride)
            yield [*inner, loop._replace(wrap=turns)], [words, *outer]
        yield [*inner, loop], outer


def _kernel_order(wanted: list[NamedLoop], moved: list[NamedLoop], write: bool) -> Rearrange:
    names = {loop.name: loop.name if loop.name.isidentifier() else "outermost" for loop in wanted}
    stream, dma = (" ".join(names[loop.name] for loop in reversed(side)) for side in (wanted, moved))
    text = f"({stream}) -> ({dma})" if write else f"({dma}) -> ({stream})"
    return Rearrange(rearrange=text, axes={names[loop.name]: loop.wrap for loop in reversed(wanted)})


def nearest_to_loops(loops: list[NamedLoop], base: int, port: Port, hints: Sequence[BufferView] = ()) -> Nearest | None:
    """The DMA keeps as many of the outer loops as it can, so that the kernel works on the smallest block."""
    for block, outer in _blocks(loops, port.per_word):
        moving = [loop for loop in block if loop.stride]
        if port.write and moving != block:
            return None
        words_first = sorted(moving, key=lambda loop: min(loop.stride, port.per_word))
        for moved in (words_first, sorted(moving, key=lambda loop: loop.stride)):
            found = tiling_for_loops(
                outline_of([(loop.wrap, loop.stride) for loop in moved + outer], base), port, hints
            )
            if found and found.fits and found.compiles:
                kernel = _kernel_order(block, moved, port.write)
                work = f"reorder each block of {prod(loop.wrap for loop in moved):,} samples by {flow(kernel)}"
                return Nearest(found.tilings, work, kernel)
    return None


def _exact_loops(order: Indices) -> list[NamedLoop] | None:
    """Of an order without padding, if it is one nest."""
    if not (outline := next(outlines(order), None)) or len(outline.loops) > len(ascii_lowercase):
        return None
    names = ascii_lowercase[: len(outline.loops)][::-1]
    loops = [NamedLoop(name, loop.wrap, loop.stride or 0) for name, loop in zip(names, outline.loops, strict=True)]
    nest = Nest(tuple(Axis(0, loop.wrap, loop.wrap, loop.stride) for loop in loops), base=int(order[0]))
    return loops if nest.first_difference(order) is None else None


def _whole_words(order: Indices, per_word: int) -> Indices:
    """The words that hold the samples, without taking a word again for its next sample."""
    words = order // per_word
    words = words[np.diff(words, prepend=-1) != 0]
    return np.ravel(words[:, None] * per_word + np.arange(per_word))


def nearest_to_order(
    order: Indices, port: Port, search: Callable[[Indices], tuple[Tiling, ...] | None]
) -> Nearest | None:
    """`search` gives the tilings for another order, if the port can have it."""
    padded = order.min() == PAD
    data = order[order != PAD] if padded else order
    if not len(data):
        return None
    zeros = "drop the padding" if port.write else "add the zeros"
    if padded and (tilings := search(data)):
        return Nearest(tilings, zeros)
    also = f", and {zeros}" if padded else ""
    if (loops := _exact_loops(data)) and (nearest := nearest_to_loops(loops, int(data[0]), port)):
        return replace(nearest, work=nearest.work + also, kernel=None) if padded else nearest
    promising = loops or len(data) <= PART_ELEMENTS
    if port.per_word > 1 and promising and (tilings := search(_whole_words(data, port.per_word))):
        work = "fill the rest of each word" if port.write else "pick its samples out of those words"
        return Nearest(tilings, work + also)
    first, last = (int(index) // port.per_word * port.per_word for index in (data.min(), data.max()))
    span = last + port.per_word - first
    found = tiling_for_loops(outline_of([(span, 1)], first), port)
    return Nearest(found.tilings, f"do all the reordering of those {span:,} samples{also}") if found else None
