"""The labelled blocks of a region."""

from collections.abc import Sequence

from aiesim.formats.mlir.syntax import Op

Blocks = dict[str, list[Op]]


def blocks_of(ops: Sequence[Op]) -> Blocks:
    """By label, in order. A block keeps its label as its first op; the first may have none, and is then ''."""
    blocks: Blocks = {}
    for op in ops:
        if op.name[0] == "^" or not blocks:
            current = blocks.setdefault(op.name if op.name[0] == "^" else "", [])
        current.append(op)
    return blocks


def block_named(op: Op, blocks: Blocks, label: object) -> str:
    if label not in blocks:
        raise op.error(f"leads to {label or 'nothing'}, which is not a block here.", "Check the label.")
    return str(label)
