"""All that decides an island's future, with times counted from now. Every field counts unless it is marked."""

import hashlib
from collections import deque
from collections.abc import Callable, Hashable
from dataclasses import fields
from functools import cache
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aiesim.engine.control.alarms import Alarm
from aiesim.engine.counts import IGNORED, NEVER, Counts
from aiesim.engine.stepper.records import ARRAY_MARKS, MARKS, State

_COLLECTIONS = (list, deque, dict)
_PLAIN = (int, bool, int | None)


@cache
def _counted(kind: type) -> tuple[Callable[[Any], tuple[Any, ...]], list[tuple[str, Counts | None]]]:
    """What gets all the fields that count as they are, and the other fields that count."""
    marks = {field.name: field.metadata.get("counts") for field in fields(kind)}
    plain = [field.name for field in fields(kind) if marks[field.name] is None and field.type in _PLAIN]
    others = [(name, mark) for name, mark in marks.items() if mark not in IGNORED and name not in plain]
    return attrgetter("__class__", *plain), others


def control_state(part: Any, now: int, completed: int) -> Hashable:
    """Of a process or a lock, whose graph has `completed` so many iterations."""
    plain, others = _counted(part.__class__)
    state: list[object] = [plain(part)]
    for name, mark in others:
        value = getattr(part, name)
        if mark is Counts.ITERATION:
            state.append(value - completed)
        elif mark is Counts.KIND:
            state.append(value and value.kind)
        else:
            state.append(_frozen(value, now, mark is Counts.NOT_BEFORE))
    return tuple(state)


def _frozen(value: Any, now: int, time: bool) -> object:
    if isinstance(value, Alarm):
        value, time = value.at, True
    if isinstance(value, _COLLECTIONS):
        return tuple([_frozen(item, now, time) for item in (value.items() if isinstance(value, dict) else value)])
    if time and value != NEVER:
        return value - now if value > now else 0
    return value


@cache
def _columns(record: np.dtype[np.void]) -> tuple[NDArray[np.int64], dict[Counts, NDArray[np.bool_]]]:
    """For a record seen as 64-bit numbers: the bits that count, and the numbers that have each of the other marks."""
    counting, marked = np.zeros(1, record), {mark: np.zeros(1, record) for mark in Counts}
    for name in record.names or ():
        mark = MARKS[record].get(name)
        counting[name] = 0 if mark in IGNORED else np.int64(-1).astype(record[name])
        if mark:
            marked[mark][name] = 1
    return counting.view(np.int64), {mark: ones.view(np.int64) != 0 for mark, ones in marked.items()}


class StepperFingerprint:
    """It works on all records at once, since they are small and each call of NumPy costs more than its work."""

    def __init__(self, state: State) -> None:
        self.state = state
        capacities = state.ends["lead"][::2]
        self._link = np.repeat(np.arange(len(capacities)), capacities)  # of each place that a word can be in
        self._age = np.arange(len(self._link)) - (np.cumsum(capacities) - capacities)[self._link]
        records = [getattr(state, name) for name in State._fields if name not in ARRAY_MARKS]
        self._numbers = [array.view(np.int64) for array in records]
        columns = [(_columns(array.dtype), len(array)) for array in records]
        self._counting = np.concatenate([np.tile(counting, rows) for (counting, _), rows in columns])
        self._places = {
            mark: np.flatnonzero(np.concatenate([np.tile(marked[mark], rows) for (_, marked), rows in columns]))
            for mark in (Counts.TIME, Counts.NOT_BEFORE, Counts.SLOT, Counts.WORDS)
        }

    def at(self, now: int) -> bytes:
        numbers, places = np.concatenate(self._numbers) & self._counting, self._places
        for mark, origin in (Counts.TIME, now), (Counts.SLOT, now << int(self.state.shared["shift"][0])):
            numbers[places[mark]] = _since(numbers[places[mark]], origin)
        numbers[places[Counts.NOT_BEFORE]] = np.maximum(numbers[places[Counts.NOT_BEFORE]] - now, 0)
        sent, taken = numbers[places[Counts.WORDS]].reshape(-1, 2).T
        numbers[places[Counts.WORDS]] -= taken.repeat(2)
        parts = numbers, _since(self.state.dues, now), self._ring(sent, taken, now)
        return hashlib.sha256(np.concatenate(parts).data).digest()

    def _ring(self, sent: NDArray[np.int64], taken: NDArray[np.int64], now: int) -> NDArray[np.int64]:
        """Each link's places from its newest word back: when a word arrives, or when a free place became free."""
        producers, link = self.state.ends[::2], self._link
        places = producers["ring"][link] + ((sent[link] - 1 - self._age) & producers["mask"][link])
        times = self.state.ring[places] - now
        # Room that is free already is simply free, since whenever.
        return np.where(self._age < (sent - taken)[link], times, np.maximum(times, 0))


def _since(times: NDArray[np.int64], origin: int) -> NDArray[np.int64]:
    return np.where(times == NEVER, NEVER, times - origin)
