"""Gathers a core's lock operations and work into the steps of the machine program."""

from dataclasses import replace

from aiesim.machine.core import Move, Step, StepLoop, Touch
from aiesim.machine.memory import LockOp


class StepWriter:
    """A step is acquires, then work, then releases. Whatever comes out of that order begins the next."""

    def __init__(self) -> None:
        self.items: list[Step | StepLoop] = []
        self._step = Step("")

    def acquire(self, operation: LockOp | None, moves: tuple[Move, ...], where: str) -> None:
        if self._step.routine or self._step.releases:
            self.close()
        step, acquires = self._step, (operation,) if operation else ()
        self._step = replace(
            step, acquires=step.acquires + acquires, moves=step.moves + moves, where=step.where or where
        )

    def work(self, routine: str, cycles: int, touches: tuple[Touch, ...], where: str, enters: bool) -> None:
        if self._step.releases or (self._step.routine and (enters or self._step.routine != routine)):
            self.close()
        step = self._step
        touches = tuple(dict.fromkeys(step.touches + touches))
        cycles += step.cycles
        self._step = replace(step, routine=routine, enters=enters, cycles=cycles, touches=touches, where=where)

    def release(self, operation: LockOp | None, moves: tuple[Move, ...], where: str) -> None:
        step, releases = self._step, (operation,) if operation else ()
        self._step = replace(
            step, releases=step.releases + releases, moves=step.moves + moves, where=step.where or where
        )

    def close(self) -> int:
        """Ends the open step, and gives the place of the next."""
        if self._step != Step(""):
            self.items.append(self._step)
        self._step = Step("")
        return len(self.items)

    def repeat_from(self, place: int, times: int | None) -> None:
        """Makes a loop of all that was written from a place."""
        self.close()
        body = tuple(self.items[place:])
        locks = any(step.acquires or step.releases for step in StepLoop(body).written())
        if body and times != 1 and (locks or times):  # a core that spins for ever without locks has as good as ended
            self.items[place:] = [StepLoop(body, times)]
