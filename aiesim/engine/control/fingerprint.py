"""All that decides an island's future, with times counted from now. Every field counts unless it is marked."""

import hashlib
from collections import deque
from collections.abc import Callable, Hashable, Sequence
from dataclasses import fields
from functools import cache
from itertools import chain
from operator import attrgetter, sub
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aiesim.engine.control.alarms import Alarm
from aiesim.engine.counts import IGNORED, NEVER, Counts
from aiesim.engine.stepper.records import ARRAY_MARKS, MARKS, State


@cache
def _counted(kind: type) -> list[tuple[Callable[[Any], Any], Counts | None]]:
    marks = [(field.name, field.metadata.get("counts")) for field in fields(kind)]
    return [(attrgetter(name), mark) for name, mark in marks if mark not in IGNORED]


def control_state(parts: Sequence[Any], now: int, completed: Sequence[int] = ()) -> Hashable:
    """Of processes or locks of one class, field by field. The graph of each has `completed` so many iterations."""
    state: list[object] = []
    for field, mark in _counted(parts[0].__class__):
        values = tuple(map(field, parts))
        if mark is Counts.ITERATION:
            state.append(tuple(map(sub, values, completed)))
        elif mark is Counts.KIND:
            state.append(tuple([bd and bd.kind for bd in values]))
        else:
            state.append(_frozen(values, now, mark is Counts.NOT_BEFORE))
    return tuple(state)


def _frozen(values: tuple[Any, ...], now: int, times: bool) -> Hashable:
    """Of values that are all of one type, or None."""
    first = values[0] if values else None
    if isinstance(first, list | deque | dict):
        items = chain.from_iterable(map(dict.items, values) if isinstance(first, dict) else values)
        return tuple(map(len, values)), _frozen(tuple(items), now, times)
    if isinstance(first, Alarm):
        values, times = tuple([alarm.at for alarm in values]), True
    return tuple([0 if time <= now else time if time == NEVER else time - now for time in values]) if times else values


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
        times = (name for name, mark in ARRAY_MARKS.items() if mark not in IGNORED and name != "ring")
        self._times = [getattr(state, name) for name in times]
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
        parts = numbers, *(_since(times, now) for times in self._times), self._ring(sent, taken, now)
        return hashlib.sha256(np.concatenate(parts).data).digest()

    def _ring(self, sent: NDArray[np.int64], taken: NDArray[np.int64], now: int) -> NDArray[np.int64]:
        """Each link's places from its newest word back: when a word arrives, or when a free place became free."""
        producers, link = self.state.ends[::2], self._link
        places = producers["ring"][link] + ((sent[link] - 1 - self._age) & producers["mask"][link])
        times = self.state.ring[places] - now
        # Room that is free already is simply free, since whenever.
        return np.asarray(np.where(self._age < (sent - taken)[link], times, np.maximum(times, 0)))


def _since(times: NDArray[np.int64], origin: int) -> NDArray[np.int64]:
    return np.where(times == NEVER, NEVER, times - origin)
