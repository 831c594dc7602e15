"""How a field of the engine's state counts when two moments are compared. An unmarked field counts as it is."""

from dataclasses import field
from enum import Enum, auto
from typing import Any

NEVER = 1 << 62


class Counts(Enum):
    TIME = auto()  # a cycle, counted from now
    NOT_BEFORE = auto()  # the same, where any cycle in the past is as good as now
    SLOT = auto()  # a time in words of a stream, counted from now
    WORDS = auto()  # of a link, counted from those that have been taken
    ITERATION = auto()  # counted from those that the whole graph has finished
    KIND = auto()  # a BD, by its kind
    LAG = auto()  # compared apart, since a backlog that never empties makes no difference
    FIXED = auto()  # set up once
    RECORD = auto()  # written down for the result, and never acted on
    SCRATCH = auto()  # decides in which order the work is done, and not when anything happens


IGNORED = (Counts.LAG, Counts.FIXED, Counts.RECORD, Counts.SCRATCH)


def counts(how: Counts, **default: Any) -> Any:
    return field(metadata={"counts": how}, **default)
