"""ADF's buffer_descriptor, which counts 32-bit words, as patterns that count elements."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import Field

from aiesim.access.respell import as_tilings
from aiesim.access.spellings import MAX_RANK, Count, Index, Record, Signed, Strided, Tiling
from aiesim.device.dtypes import WORD_BYTES, DType
from aiesim.errors import InputError


class BufferDescriptor(Record):
    """Dimension 0, the fastest, comes first. The last dimension has no wrap: the length ends it."""

    length: Count
    offset: Index = 0
    stepsize: Annotated[tuple[Signed, ...], Field(max_length=MAX_RANK - 1)] = ()
    wrap: Annotated[tuple[Index, ...], Field(max_length=MAX_RANK - 1)] = ()


def descriptor_patterns(descriptor: BufferDescriptor, dtype: DType, where: str = "") -> list[Strided | Tiling]:
    """One pattern, or several if the length ends part of the way through a dimension."""
    return [_in_elements(box, dtype, where) for box in _boxes(descriptor, where)]


def _boxes(descriptor: BufferDescriptor, where: str) -> Iterator[Strided]:
    """In words: as many whole turns of the last dimension as the length has, then of the one inside it, and so on."""
    steps, wraps, volumes = descriptor.stepsize or (1,), descriptor.wrap, [1]
    for wrap in wraps:
        if not wrap or volumes[-1] * wrap >= descriptor.length:
            break
        volumes.append(volumes[-1] * wrap)
    if len(volumes) > len(steps):
        cause = f"this buffer_descriptor runs into dimension {len(steps)}, which has no step."
        raise InputError(cause, "Give one more step than wraps, or a shorter length.", where)
    offset, left = descriptor.offset, descriptor.length
    for dimension in reversed(range(len(volumes))):
        turns, left = divmod(left, volumes[dimension])
        if turns:
            yield Strided.model_construct(
                offset=offset, sizes=(turns, *reversed(wraps[:dimension])), strides=steps[dimension::-1]
            )
        offset += turns * steps[dimension]


def _in_elements(box: Strided, dtype: DType, where: str) -> Strided | Tiling:
    def elements(words: int) -> int:
        if words * WORD_BYTES % dtype.bytes:
            cause = f"this buffer_descriptor moves the words of a {dtype.name} sample apart, which is not modelled."
            raise InputError(cause, "Declare the buffer with a 32-bit type.", where)
        return dtype.samples_in(words)

    dims = [(size, stride) for size, stride in zip(box.sizes, box.strides, strict=True) if size > 1] or [(1, 1)]
    if dtype.bytes == WORD_BYTES:
        return box.model_copy(update={"sizes": tuple(s for s, _ in dims), "strides": tuple(s for _, s in dims)})
    contiguous = dims[-1][1] == 1
    run = dims.pop()[0] if contiguous else 1
    pattern = Strided.model_construct(
        offset=elements(box.offset),
        sizes=(*(size for size, _ in dims), elements(run)),
        strides=(*(elements(stride) for _, stride in dims), 1),
    )
    # The samples within a word take no dimension of a BD. Sizes and strides cannot say that, and a tiling can.
    tilings = None if contiguous else as_tilings(pattern, (1,))
    return tilings[0] if tilings else pattern
