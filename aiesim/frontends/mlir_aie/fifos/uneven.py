"""Finds the parts of joins and distributes that are not the size of their objectFIFO's objects."""

from collections.abc import Iterable, Iterator

from aiesim.frontends.mlir_aie.fifos.declared import FifoLink, ObjectFifo


def uneven_parts(fifos: Iterable[ObjectFifo]) -> Iterator[str]:
    """A sentence for each such link. They are legal, since a stream knows no objects, but seldom meant."""
    for link in {fifo.link.op: fifo.link for fifo in fifos if fifo.link and fifo.link.offsets[1:]}.values():
        if sizes := list(_sizes(link)):
            yield f"Check the offsets of the link at {link.op.where}: {'; '.join(sizes)}."


def _sizes(link: FifoLink) -> Iterator[str]:
    parts, whole = (link.inputs, link.outputs[0]) if link.inputs[1:] else (link.outputs, link.inputs[0])
    ends = [*link.offsets[1:], whole.type.elements]
    for part, start, end in zip(parts, link.offsets, ends, strict=True):
        own = part.type.bytes // whole.type.dtype.bytes
        if own != end - start and not part.pads:
            yield f"{part.name} has {end - start:,} elements of {whole.name}, but its own objects hold {own:,}"
