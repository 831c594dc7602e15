"""A core's control flow. Loops with locks are run until they repeat; those without are looked at once."""

from collections.abc import Hashable, Sequence
from contextlib import suppress

from aiesim.formats.mlir.syntax import Op
from aiesim.frontends.mlir_aie.arithmetic import ENDLESS, Bounds
from aiesim.frontends.mlir_aie.blocks import block_named, blocks_of
from aiesim.frontends.mlir_aie.code.interpreter import Interpreter
from aiesim.frontends.mlir_aie.code.steps import StepWriter
from aiesim.frontends.mlir_aie.code.structure import assigned, index_use, parameters, successors
from aiesim.frontends.mlir_aie.design import ProgramDesign
from aiesim.frontends.mlir_aie.refusals import Undecidable

_PATIENCE = 128  # iterations of a loop, after which the numbers that still change count as unknown
_UNROLLED = 256  # the most iterations that are run one by one only to know which cells they touch


class NeverEnds(Exception):
    """The code that follows cannot be reached."""


class CoreControl(Interpreter):
    unknown_fix = "Locks may depend on constants, loop indices and run-time parameters that the host sets to one value."

    def __init__(self, design: ProgramDesign, locking: set[Op]) -> None:
        super().__init__(design)
        self.locking, self.steps = locking, StepWriter()
        self.memory: dict[tuple[str, int], int] = {}  # known elements of buffers that only this core uses
        self.times = 0  # within code that is looked at once: how often it runs
        self.certain = True  # that it runs at all
        self._unrolled = 1

    def held(self) -> Hashable:
        """Where it stands in each objectFIFO."""
        raise NotImplementedError

    def run_body(self, ops: Sequence[Op]) -> list[object]:
        """A region, which may have several blocks. Gives what it returns."""
        blocks, seen = blocks_of(ops), dict[Hashable, int]()
        names = [name for op in ops for name in (parameters(op) if op.name[0] == "^" else op.results)]
        ending = self.run(next(iter(blocks.values()), ()))
        while ending and ending.name.startswith("cf."):
            chosen = int(ending.name == "cf.cond_br" and not self.known(ending, (ending.operand(),)))
            label, given = next(iter(successors(ending)[chosen:]), ("", []))
            block = blocks[block_named(ending, blocks, label or None)]
            passed = [self.value(ending, (name,)) for name in given]
            self.values.update(zip(parameters(block[0]), passed, strict=False))
            state = (label, self._state([self.values.get(name) for name in names]))
            if state in seen:
                self.steps.repeat_from(seen[state], None)
                raise NeverEnds
            seen[state] = self.steps.close()
            ending = self.run(block)
        return self.operands(ending) if ending else []

    def arithmetic(self, op: Op) -> object:
        if op.name == "arith.cmpi" and op.items[:1] in (("slt",), ("ult",)) and len(op.operands) == 2:
            bound = self.operands(op)[1]
            if isinstance(bound, int) and bound >= ENDLESS and isinstance(self.values[op.operand()], int | None):
                self.values[op.operand()] = None  # an endless loop's counter must not keep it from repeating
                return 1
        return super().arithmetic(op)

    def loop(self, op: Op) -> list[object]:
        if op not in self.locking:
            return self._loop_without_locks(op)
        indices, use = self.indices(op), index_use(op, self.locking)
        iterations = None if indices.stop >= ENDLESS else max(0, -((indices.start - indices.stop) // indices.step))
        if iterations is None and use == "steers":
            cause = "the locks that this endless loop takes depend on its index."
            raise Undecidable(cause, "Put the part that differs in a loop of its own.", op.where)
        if iterations is None or not (use == "steers" or (use and iterations * self._unrolled <= _UNROLLED)):
            return self._until_it_repeats(op, iterations)
        outer, self._unrolled = self._unrolled, self._unrolled * iterations
        carried = super().loop(op)
        self._unrolled = outer
        return carried

    def while_loop(self, op: Op) -> list[object]:
        if op in self.locking:
            return self._until_it_repeats(op, None)
        self.values.update(dict.fromkeys(assigned(op.items)))
        return self._look_at(op, 1, certain=False)

    def branch(self, op: Op) -> list[object]:
        if op in self.locking or isinstance(self.value(op, (op.operand(),)), int):
            return super().branch(op)
        return self._look_at(op, 1, certain=False)

    def _until_it_repeats(self, op: Op, iterations: int | None) -> list[object]:
        carried, iteration = self.first_carried(op), 0
        seen: dict[Hashable, tuple[int, int]] = {}  # the iteration and the place among the steps
        while iteration != iterations:
            state = self._state(carried)
            if state in seen:
                first, place = seen[state]
                repeats = None if iterations is None else (iterations - first) // (iteration - first)
                self.steps.repeat_from(place, repeats)
                if repeats is None:
                    raise NeverEnds
                iteration, seen = first + repeats * (iteration - first), {}
                continue
            seen[state] = iteration, self.steps.close()
            before, memory = carried, dict(self.memory)
            if op.name == "scf.while":
                goes_on, carried = self.while_iteration(op, carried)
                if not goes_on:
                    break
            else:
                carried = self.for_iteration(op, None, carried)
            iteration += 1
            if len(seen) == _PATIENCE and op.name != "scf.while":
                carried = [new if new == old else None for new, old in zip(carried, before, strict=False)]
                self.memory = dict(self.memory.items() & memory.items())
        return carried

    def _state(self, values: list[object]) -> Hashable:
        return tuple(values), self.held(), frozenset(self.memory.items())

    def _loop_without_locks(self, op: Op) -> list[object]:
        index, iterations = None, 1
        with suppress(Undecidable):
            if not (indices := self.indices(op)):
                return self.first_carried(op)
            index, iterations = Bounds(indices[0], indices[-1]), (indices[-1] - indices[0]) // indices.step + 1
        endless = index is not None and index.high >= ENDLESS - 1
        self.values[op.operand()] = index
        self._look_at(op, 1 if endless else iterations, certain=index is not None)
        if endless:
            raise NeverEnds
        return []

    def _look_at(self, op: Op, times: int, certain: bool) -> list[object]:
        """Goes through each region once. Nothing that it loads or gives back is known."""
        outer = self.times, self.certain
        self.times, self.certain = (self.times or 1) * times, self.certain and certain
        for region in op.regions:
            arguments = [name for each in region if each.name[0] == "^" for name in parameters(each)]
            carried = [name for group in op.groups("(") for name in group.fields]
            self.values.update(dict.fromkeys([*arguments, *carried]))
            self.run(region)
        self.times, self.certain = outer
        return []
