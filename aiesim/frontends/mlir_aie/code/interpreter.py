"""Runs `scf`, `cf` and `arith` over whole numbers. The cores and the host add what their own ops do."""

from collections import ChainMap
from collections.abc import Sequence

from aiesim.formats.mlir.syntax import Items, Op, after, spelt
from aiesim.frontends.mlir_aie.arithmetic import evaluate
from aiesim.frontends.mlir_aie.code.structure import assigned, for_loop, parameters
from aiesim.frontends.mlir_aie.design import ProgramDesign
from aiesim.frontends.mlir_aie.refusals import Undecidable

MAX_OPS = 400_000  # that are interpreted for one program
_ENDINGS = ("aie.end", "scf.yield", "affine.yield", "scf.condition", "return", "func.return", "cf.br", "cf.cond_br")


class Interpreter:
    unknown_fix = ""

    def __init__(self, design: ProgramDesign) -> None:
        self.design = design
        self.values: ChainMap[str, object] = ChainMap({}, design.values)  # None stands for what is not known

    def effect(self, op: Op) -> list[object]:
        """Any op that is not control flow or arithmetic. Gives its results, as far as they are known."""
        raise NotImplementedError

    def run(self, ops: Sequence[Op]) -> Op | None:
        """Up to the op that ends the block, which it gives."""
        for op in ops:
            self.design.interpreted += 1
            if self.design.interpreted > MAX_OPS:
                cause = f"the program runs over {MAX_OPS:,} ops before its loops repeat."
                raise Undecidable(cause, "Check it with shorter loops.", op.where)
            if op.name in _ENDINGS:
                return op
            if op.name[0] != "^":
                results = self._results(op)
                for place, name in enumerate(op.results):
                    self.values[name] = results[place] if place < len(results) else None
        return None

    def _results(self, op: Op) -> list[object]:
        if op.name.startswith(("arith.", "index.")):
            return [self.arithmetic(op)]
        if op.name in ("scf.for", "affine.for"):
            return self.loop(op)
        if op.name == "scf.while":
            return self.while_loop(op)
        if op.name in ("scf.if", "scf.index_switch"):
            return self.branch(op)
        return self.effect(op)

    def arithmetic(self, op: Op) -> object:
        return evaluate(op, self.operands(op))

    def operands(self, op: Op) -> list[object]:
        return [self.value(op, (name,)) for name in op.operands]

    def value(self, op: Op, items: Items) -> object:
        first = items[0] if items else ""
        if not isinstance(first, str) or first[:1] != "%":
            return first if isinstance(first, int) else None
        if first not in self.values:
            raise op.error(f"uses {first}, which is not defined before it.", "Check the name.")
        return self.values[first]

    def known(self, op: Op, items: Items) -> int:
        if not isinstance(value := self.value(op, items), int):
            cause = f"{op.name} depends on {spelt(items[:1])}, whose value is not in the file."
            raise Undecidable(cause, self.unknown_fix, op.where)
        return value

    def yielded(self, ops: Sequence[Op]) -> list[object]:
        ending = self.run(ops)
        return self.operands(ending) if ending else []

    def indices(self, op: Op) -> range:
        loop = for_loop(op)
        start, stop, step = (self.known(op, items) for items in (loop.start, loop.stop, loop.step))
        if step < 1:
            raise op.error(f"has the step {step}.", "Make it 1 or more.")
        return range(start, stop, step)

    def first_carried(self, op: Op) -> list[object]:
        carried = assigned(op.items) if op.name == "scf.while" else for_loop(op).carried
        return [self.value(op, first) for first in carried.values()]

    def for_iteration(self, op: Op, index: object, carried: list[object]) -> list[object]:
        """One iteration of a `for` loop."""
        loop = for_loop(op)
        self.values.update(zip((loop.variable, *loop.carried), (index, *carried), strict=False))
        return self.yielded(op.body)

    def loop(self, op: Op) -> list[object]:
        carried = self.first_carried(op)
        for index in self.indices(op) if op.body else ():
            carried = self.for_iteration(op, index, carried)
        return carried

    def while_loop(self, op: Op) -> list[object]:
        carried, goes_on = self.first_carried(op), True
        while goes_on:
            goes_on, carried = self.while_iteration(op, carried)
        return carried

    def while_iteration(self, op: Op, carried: list[object]) -> tuple[bool, list[object]]:
        """Whether the body ran, and the values that are carried on or given back."""
        self.values.update(zip(assigned(op.items), carried, strict=False))
        if len(op.regions) != 2 or not (condition := self.run(op.regions[0])):
            raise op.error("needs a region that ends in scf.condition, and a body.")
        passed, body = self.operands(condition)[1:], op.regions[1]
        if not self.known(condition, (condition.operand(),)):
            return False, passed
        self.values.update(zip(parameters(body[0]) if body and body[0].name[0] == "^" else (), passed, strict=False))
        return True, self.yielded(body)

    def branch(self, op: Op) -> list[object]:
        value = self.known(op, (op.operand(),))
        if op.name == "scf.if":
            chosen = 0 if value else 1
        else:
            cases = [op.integer(after(op.items[at:], "case")) for at, item in enumerate(op.items) if item == "case"]
            chosen = cases.index(value) if value in cases else len(cases)
        return self.yielded(op.regions[chosen]) if chosen < len(op.regions) else []
