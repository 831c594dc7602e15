"""All that decides an island's future, with times counted from now. Every field counts unless it is marked."""

import hashlib
from collections import deque
from collections.abc import Iterable
from dataclasses import fields
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aiesim.engine.control.alarms import Alarm
from aiesim.engine.counts import IGNORED, NEVER, Counts
from aiesim.engine.stepper.records import ARRAY_MARKS, MARKS, State

_COLLECTIONS = (list, deque, dict)


@cache
def _counted(kind: type) -> list[tuple[str, Counts | None]]:
    marks = [(field.name, field.metadata.get("counts")) for field in fields(kind)]
    return [(name, mark) for name, mark in marks if mark not in IGNORED]


def control_state(part: Any, now: int, completed: int) -> Iterable[object]:
    """Of a process or a lock, whose graph has `completed` so many iterations."""
    for name, mark in _counted(part.__class__):
        value = getattr(part, name)
        if mark is None and value.__class__ is int:  # as most are
            yield value
        elif mark is Counts.KIND:
            yield value and value.kind
        else:
            yield value - completed if mark is Counts.ITERATION else _frozen(value, now, mark is Counts.NOT_BEFORE)


def _frozen(value: Any, now: int, time: bool) -> object:
    if isinstance(value, Alarm):
        value, time = value.at, True
    if isinstance(value, _COLLECTIONS):
        return tuple(_frozen(item, now, time) for item in (value.items() if isinstance(value, dict) else value))
    return max(value - now, 0) if time and value != NEVER else value


class StepperFingerprint:
    def __init__(self, state: State) -> None:
        self.state = state
        capacities = state.ends["lead"][::2]
        self._link = np.repeat(np.arange(len(capacities)), capacities)  # of each place that a word can be in
        self._age = np.arange(len(self._link)) - (np.cumsum(capacities) - capacities)[self._link]
        self._arrays = [name for name in State._fields if ARRAY_MARKS.get(name) not in IGNORED]

    def at(self, now: int) -> bytes:
        digest = hashlib.blake2b(digest_size=16)
        for name in self._arrays:
            array = getattr(self.state, name)
            if name == "ring":
                array = self._ring(now)
            elif ARRAY_MARKS.get(name) is Counts.TIME:
                array = np.where(array == NEVER, NEVER, array - now)
            else:
                array = self._records(array, now)
            digest.update(array.view(np.uint8).data)
        return digest.digest()

    def _records(self, array: NDArray[Any], now: int) -> NDArray[Any]:
        copy = array.view(np.uint8).copy().view(array.dtype)  # as bytes, so that the gaps between fields are kept
        for name, mark in MARKS.get(array.dtype, {}).items():
            values = array[name]
            if mark in IGNORED:
                copy[name] = 0
            elif mark is Counts.WORDS:
                copy[name] = values - np.repeat(values[1::2], 2)
            elif mark is Counts.NOT_BEFORE:
                copy[name] = np.maximum(values - now, 0)
            else:
                origin = now << int(self.state.shared["shift"][0]) if mark is Counts.SLOT else now
                copy[name] = np.where(values == NEVER, NEVER, values - origin)
        return copy

    def _ring(self, now: int) -> NDArray[np.int64]:
        """Each link's places from its newest word back: when a word arrives, or when a free place became free."""
        producers, link = self.state.ends[::2], self._link
        sent, taken = producers["count"], self.state.ends["count"][1::2]
        places = producers["ring"][link] + ((sent[link] - 1 - self._age) & producers["mask"][link])
        times = self.state.ring[places] - now
        # Room that is free already is simply free, since whenever.
        in_flight = self._age < (sent - taken)[link]
        return np.asarray(np.where(in_flight, times, np.maximum(times, 0)), np.int64)
