"""The parts of loops and functions, and what can be told of them without running them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from aiesim.formats.mlir.syntax import Group, Items, Op, after, groups

LOCKING = ("aie.use_lock", "aie.objectfifo.acquire", "aie.objectfifo.release")
CALLS = ("func.call", "call")
_STEERING = (*LOCKING, "scf.if", "scf.for", "scf.index_switch", "scf.while", "scf.condition", "cf.cond_br")


class ForLoop(NamedTuple):
    variable: str
    start: Items
    stop: Items
    step: Items
    carried: dict[str, Items]  # the first value of each


def for_loop(op: Op) -> ForLoop:
    start, stop = after(op.items, "=")[:1], after(op.items, "to")[:1]
    if not start or not stop:
        raise op.error("needs %index = start to stop.")
    return ForLoop(
        op.operand(), start, stop, after(op.items, "step")[:1] or (1,), assigned(after(op.items, "iter_args"))
    )


def assigned(items: Items) -> dict[str, Items]:
    """Of `(%a = %b, ...)` at the start of the items."""
    return next((group.fields for group in groups(items[:1], "(")), {})


def parameters(op: Op) -> list[str]:
    """Of a function, a sequence or a block."""
    return [entry[0] for entry in op.arguments if isinstance(entry[0], str) and entry[0][0] == "%"]


def successors(op: Op) -> list[tuple[str, list[str]]]:
    """Each block that a branch names, with the values that it is given."""
    found = []
    for item, following in zip(op.items, (*op.items[1:], ""), strict=True):
        if isinstance(item, str) and item[0] == "^":
            given = following.items if isinstance(following, Group) else ()
            found.append((item, [name for name in given if isinstance(name, str) and name[0] == "%"]))
    return found


def locking_ops(roots: Iterable[Op], functions: Mapping[str, Op]) -> set[Op]:
    """Those that hold a lock operation, or call a function that does."""
    found: set[Op] = set()
    seen: set[Op] = set()

    def visit(op: Op) -> bool:
        if op not in seen:
            seen.add(op)
            inner = [each for region in op.regions for each in region]
            if op.name in CALLS and op.symbol() in functions:
                inner.append(functions[op.symbol()])
            if sum(map(visit, inner)) or op.name in LOCKING:
                found.add(op)
        return op in found

    for root in roots:
        visit(root)
    return found


def index_use(loop: Op, locking: set[Op]) -> Literal["steers", "addresses", ""]:
    """Whether the loop's index decides which locks are taken, or at least which cells are touched."""
    tainted, uses = {loop.operand()}, set()

    def visit(ops: Sequence[Op]) -> None:
        for op in ops:
            hit = not tainted.isdisjoint(_inputs(op))
            if hit and op in locking and (op.name in _STEERING or op.name in CALLS):
                uses.add("steers")
            elif op.name.startswith(("memref.", "affine.", "vector.")) and not tainted.isdisjoint(_subscripts(op)):
                uses.add("addresses")
            for region in op.regions:
                visit(region)
            if hit and op.name.startswith(("arith.", "index.", "scf.")):
                tainted.update(op.results)
            else:
                tainted.difference_update(op.results)
            if hit and op.name in ("scf.condition", "cf.cond_br"):
                uses.add("steers")

    visit(loop.body)
    return "steers" if "steers" in uses else "addresses" if uses else ""


def _inputs(op: Op) -> list[str]:
    return op.operands[1:] if op.name == "scf.for" else op.operands


def _subscripts(op: Op) -> list[str]:
    return [item for group in op.groups("[") for item in group.items if isinstance(item, str)]
