"""Finds the pairs of locks at which two sides of channels take turns, whatever their timing.

Each channel of one side waits for a value of its own lock, and then counts the other lock on. Only when the last has
done so does that lock have the value for which the other side waits. So no order of events changes who is granted what.
"""

from collections.abc import Collection, Mapping
from itertools import cycle, islice
from typing import NamedTuple

from aiesim.machine.dma import Channel
from aiesim.machine.lock_users import LockUsers
from aiesim.machine.memory import LockOp
from aiesim.machine.program import Machine

Operations = list[tuple[bool, LockOp]]  # as `Channel.lock_operations` gives them


class _Turn(NamedTuple):
    """Of a whole side."""

    awaits: int  # this value of its own lock
    adds: int  # this much to the other's


def barrier_locks(machine: Machine, users: Mapping[str, LockUsers]) -> set[str]:
    found: set[str] = set()
    for name, own in users.items():
        if own.counts_up or name in found or not own.takers:
            continue
        first = _operations(machine, next(iter(own.takers)))
        taken = next((place for place, (acquires, op) in enumerate(first) if acquires and op.lock == name), len(first))
        other = next((op.lock for acquires, op in first[taken:] if not acquires), name)
        if other != name and _are_a_barrier(machine, users, name, other):
            found |= {name, other}
    return found


def _are_a_barrier(machine: Machine, users: Mapping[str, LockUsers], one: str, other: str) -> bool:
    sides = []
    for own, counted in (one, other), (other, one):
        if users[own].set_by_host or users[own].takers.keys() != users[counted].releasers.keys():
            return False
        sides.append((machine.lock[own].initial, _turns(machine, users[own].takers, own, counted)))
    return _alternate(*sides[0], *sides[1]) or _alternate(*sides[1], *sides[0])


def _alternate(first_value: int, first: list[_Turn], second_value: int, second: list[_Turn]) -> bool:
    """Whether, from these values of their locks on, each side's turn ends with what lets the other begin."""
    if not first or len(first) != len(second):
        return False
    for leading, following in islice(cycle(zip(first, second, strict=True)), len(first) + 1):
        second_value += leading.adds
        if (first_value, second_value) != (leading.awaits, following.awaits):
            return False
        first_value += following.adds
    return True


def _turns(machine: Machine, side: Collection[str], own: str, counted: str) -> list[_Turn]:
    """Those that the side goes round and round. Empty unless all its channels do the same with the two locks."""
    rounds = [[each for each in _operations(machine, name) if each[1].lock in (own, counted)] for name in side]
    operations = rounds[0] if rounds else []
    if [(acquires, op.lock) for acquires, op in operations] != [(True, own), (False, counted)] * (len(operations) // 2):
        return []
    values = [op.value for _, op in operations]
    turns = [_Turn(awaits, adds * len(side)) for awaits, adds in zip(values[::2], values[1::2], strict=True)]
    alike = all(each == operations for each in rounds)
    return turns if alike and all(turn.awaits >= 0 and turn.adds for turn in turns) else []


def _operations(machine: Machine, name: str) -> Operations:
    """Those that a channel repeats for ever, in order. Empty for any other actor."""
    channel, operations = machine.actor[name], Operations()
    if isinstance(channel, Channel):
        for bd in map(channel.bds.__getitem__, channel.loop() or ()):
            operations += [(acquires, op) for acquires, op in ((True, bd.acquire), (False, bd.release)) if op]
    return operations
