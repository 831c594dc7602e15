"""Counts the iterations that all the processes of a graph have finished."""

import math
from dataclasses import dataclass, field
from fractions import Fraction

from aiesim.engine.control.process import Process
from aiesim.engine.events import GraphRecord
from aiesim.machine.program import Graph

_MOST_AHEAD = 1024  # iterations
_WATCH_EVERY = 64  # iterations, once they are only to be got through


@dataclass
class GraphProgress:
    graph: Graph
    processes: list[Process]
    record: GraphRecord
    due: Fraction | None
    completed: int = 0  # by the clock
    goal: float = math.inf
    head_start: int = 0  # `completed` when the last graph of the island had done its first
    checked: int = -1  # `completed` when it was last checked for a halt
    unwatched: range = range(0)  # iterations of which neither the end nor the next one's start is recorded
    _ends: dict[int, list[int]] = field(default_factory=dict)  # of the iterations that only some have finished

    def next_watched(self, iteration: int) -> int:
        """The first from this one on whose end is counted. Counting costs more than a small iteration does."""
        if iteration not in self.unwatched:
            return iteration
        return min(iteration + -iteration % _WATCH_EVERY, self.unwatched.stop)

    def must_wait(self, iteration: int) -> bool:
        """Whether a process would be the last to finish it, or is one that nothing holds up."""
        is_last = len(self._ends.get(iteration, ())) == len(self.processes) - 1
        return is_last or iteration > self.completed + _MOST_AHEAD

    def finish(self, iteration: int, cycle: int) -> int | None:
        """Once all have, returns the latest cycle, which may be that of a process which has run ahead."""
        ends = self._ends.setdefault(iteration, [])
        ends.append(cycle)
        return max(self._ends.pop(iteration)) if len(ends) == len(self.processes) else None
