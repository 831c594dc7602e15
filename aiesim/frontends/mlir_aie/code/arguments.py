"""Which of its arguments a kernel writes. The file does not say, so a call with two of them swapped looks right."""

from collections.abc import Sequence
from dataclasses import replace

from aiesim.errors import InputError, Problem
from aiesim.frontends.mlir_aie.code.views import View
from aiesim.frontends.mlir_aie.overlay import ProgramOverlay
from aiesim.machine.core import CorePort
from aiesim.phrases import listed


class KernelArguments:
    """It is told each call of one core."""

    def __init__(self, overlay: ProgramOverlay) -> None:
        self.overlay = overlay
        self.swapped: dict[str, Problem] = {}  # by the line of the call
        self.in_doubt: dict[str, None] = {}  # functions that are given an input after their outputs, as few kernels are

    def call(
        self, function: str, views: Sequence[View | None], ports: Sequence[CorePort | None], where: str
    ) -> list[View | None]:
        """Gives the arguments, with what the overlay says of them. `ports` are those of which they are objects."""
        objects = {place: port for place, port in enumerate(ports) if port}
        if (writes := self.overlay.writes(function)) is None:
            outputs = [port.output for port in objects.values()]
            if any(outputs) and not outputs[-1]:
                self.in_doubt[function] = None
            return list(views)
        self._check_are_buffers(function, writes, views, where)
        inputs_written = [place for place, port in objects.items() if not port.output and place in writes]
        written = {objects[place].name for place in writes if place in objects}
        outputs_left = [place for place, port in objects.items() if port.output and port.name not in written]
        if inputs_written and outputs_left:
            wrong, right = inputs_written[0], outputs_left[0]
            cause = (
                f"{function} writes its argument {wrong}, which here is an object of {objects[wrong].name}. "
                f"It only reads that of {objects[right].name}, which is argument {right}."
            )
            self.swapped[where] = Problem("hazard", cause, "Swap the two in this call.", objects[right].name, where)
        return [view and replace(view, written=place in writes) for place, view in enumerate(views)]

    def _check_are_buffers(
        self, function: str, writes: Sequence[int], views: Sequence[View | None], where: str
    ) -> None:
        buffers = [place for place, view in enumerate(views) if view]
        if others := [place for place in writes if place not in buffers]:
            cause = f"functions.{function}.writes: argument {others[0]} of the call at {where} is not a buffer."
            fix = f"They count from 0, and its buffers are {listed(buffers)}." if buffers else "Remove writes."
            raise InputError(cause, fix, self.overlay.where("functions", function, "writes"))
