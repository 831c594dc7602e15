"""`aie.objectfifo.link`, and the offsets of its parts."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate

from aiesim.errors import InputError
from aiesim.formats.mlir.syntax import Op, groups
from aiesim.frontends.mlir_aie.fifos.declared import FifoLink, ObjectFifo, links_of, numbers_in
from aiesim.frontends.mlir_aie.refusals import Illegal
from aiesim.phrases import listed


def add_link(op: Op, inputs: list[ObjectFifo], outputs: list[ObjectFifo]) -> None:
    if len(inputs) > 1 and len(outputs) > 1:
        raise _illegal(op, "both joins and distributes.", "Use one link for each.")
    link = FifoLink(op, inputs, outputs, [0])
    if len(link.parts) > 1:
        link = replace(link, offsets=_offsets(link))
    if len(link.offsets) != len(link.parts) or min(link.lengths) < 1:
        size = f"the {link.whole.type.elements:,} elements of {link.whole.name}"
        fix = f"Give one for each of its {len(link.parts)} parts, in rising order. They count elements, and stay below"
        raise _illegal(op, f"has the offsets {link.offsets}.", f"{fix} {size}.")
    if len(link.parts) > 1 and link.tile.kind != "memory":
        raise _illegal(op, f"joins or distributes on a {link.tile.kind} tile.", "Do that on a memory tile.")
    if len({output.repeat for output in outputs}) > 1:
        raise _illegal(op, "has outputs with different repeat counts.", "Give them all the same.")
    for fifo in (*inputs, *outputs):
        if fifo.link:
            raise fifo.illegal("is in two links.", "An objectFIFO can be in only one.", op.where)
        fifo.link = link


def _illegal(op: Op, predicate: str, fix: str) -> Illegal:
    return Illegal("resources", f"this link {predicate}", fix, op.where)


def _offsets(link: FifoLink) -> list[int]:
    op = link.op
    if not op.groups("(") or not op.arguments:  # until August 2024 the parts lay one after another
        return [0, *accumulate(part.type.elements for part in link.parts[:-1])]
    # mlir-aie's verifier takes a join's offsets only in the first list, and a distribute's only in the second.
    lists = [numbers_in(group.items) for entry in op.arguments for group in groups(entry, "[")]
    if len(lists) == 2 and lists[1 if link.joins else 0]:
        does, wrong = ("is a join", "second") if link.joins else ("distributes", "first")
        fix = "Write ([offsets] []) for a join, and ([] [offsets]) to distribute."
        raise _illegal(op, f"{does}, but has offsets in its {wrong} list.", fix)
    return [number for entry in op.arguments for number in numbers_in(entry)]


def reorder_parts(whole: ObjectFifo, names: Sequence[str], where: str) -> None:
    """Each part keeps its length."""
    link = whole.link
    if not link or link.whole is not whole or len(link.parts) == 1:
        cause = f"no link joins several objectFIFOs into {whole.name}, or distributes it."
        raise InputError(cause, "Give parts to the objectFIFO that stands alone on its side of the link.", where)
    own = [part.name for part in link.parts]
    if sorted(names) != sorted(own):
        raise InputError(f"these are not the parts of {whole.name}.", f"Name each once: {listed(own)}.", where)
    places = [own.index(name) for name in names]
    offsets = list(accumulate((link.lengths[place] for place in places[:-1]), initial=link.offsets[0]))
    parts = [link.parts[place] for place in places]
    reordered = FifoLink(link.op, parts, [whole], offsets) if link.joins else FifoLink(link.op, [whole], parts, offsets)
    for fifo in (whole, *parts):
        fifo.link = reordered


def uneven_parts(fifos: Iterable[ObjectFifo]) -> Iterator[str]:
    """A sentence for each link whose parts are not the size of their objects. That is legal, but seldom meant."""
    for link in links_of(fifos):
        if len(link.parts) > 1 and (sizes := list(_uneven_sizes(link))):
            yield f"Check the offsets of the link at {link.op.where}: {'; '.join(sizes)}."


def _uneven_sizes(link: FifoLink) -> Iterator[str]:
    for part, length in zip(link.parts, link.lengths, strict=True):
        own = part.type.bytes // link.whole.type.dtype.bytes
        if own != length and not part.pads:
            yield f"{part.name} has {length:,} elements of {link.whole.name}, but its own objects hold {own:,}"
