"""Follows a lock through a run: what its acquires must follow, and where its value could depend on timing."""

from collections import defaultdict, deque
from typing import NamedTuple

import numpy as np

from aiesim.checks.dispatch.findings import Findings
from aiesim.checks.dispatch.supply import Gift, Needs, Supply, VectorClock
from aiesim.errors import Problem
from aiesim.machine.core import Core
from aiesim.machine.dma import Channel
from aiesim.machine.host import HOST, SetLock
from aiesim.machine.memory import Lock, LockOp
from aiesim.machine.program import Machine
from aiesim.scenario.limits import MAX_LOCK_VALUE


class LockParties(NamedTuple):
    givers: set[str]
    takers: set[str]  # that count it down
    testers: set[str]  # that wait for an exact value


def lock_parties(machine: Machine) -> dict[str, LockParties]:
    users: dict[str, LockParties] = defaultdict(lambda: LockParties(set(), set(), set()))
    actors: list[Channel | Core] = [*machine.channels, *machine.cores]
    for actor in actors:
        for acquires, op in actor.lock_operations():
            own = users[op.lock]
            (own.takers if op.value < 0 else own.testers if acquires else own.givers).add(actor.name)
    for each in machine.host:
        if isinstance(each, SetLock):
            users[each.lock].givers.add(HOST)
    return users


class _LockEvent(NamedTuple):
    actor: int
    time: int
    value: int


class FollowedLock:
    """Each method is given the actor's clock, which it moves on."""

    def __init__(self, lock: Lock, users: LockParties, needs: Needs | None, findings: Findings, actors: int) -> None:
        self.lock, self.users, self.findings, self.value = lock, users, findings, lock.initial
        self.overwritten = HOST in users.givers
        several = len(users.givers - {HOST}) > 1 or len(users.takers) > 1
        self.supply = Supply(lock.initial, several and not self.overwritten, needs)
        if several and self.overwritten:
            self._doubt("several actors count it, and the host sets it too", lock.where)
        self._changed: VectorClock = np.zeros(actors, np.int64)  # after every change that others must not overtake
        self._touched: VectorClock = np.zeros(actors, np.int64)  # after every change at all
        self._unseen: deque[_LockEvent] = deque()  # takes that no giver is known to follow yet
        self._unseen_count = 0
        self._tests: dict[int, _LockEvent] = {}  # each tester's latest wait for the present value
        self.missable: list[_LockEvent] = []  # waits that a slower tester would have found the value gone for

    def acquire(self, actor: int, op: LockOp, clock: VectorClock, asked: VectorClock) -> None:
        if op.value >= 0:
            np.maximum(clock, self._touched, out=clock)
            self._tests[actor] = _LockEvent(actor, int(clock[actor]), op.value)
            return
        parts, time = self.supply.take(-op.value), int(clock[actor])
        if self.supply.shared:
            for given in self.supply.must_follow(parts, actor, time, asked):
                np.maximum(clock, given, out=clock)
        else:
            for part in parts:
                np.maximum(clock, part.gift.clock, out=clock)
        self._unseen.append(_LockEvent(actor, time, -op.value))
        self._unseen_count -= op.value
        self._change(self.value + op.value, clock, op.where)

    def release(self, actor: int, op: LockOp, clock: VectorClock) -> None:
        if not op.value:
            return
        if op.value > 0:
            self.supply.give(Gift(actor, op.value, clock.copy()))
        elif len(self.users.takers) > 1:
            self._doubt("a release lowers it while others count it down", op.where)
        else:
            self.supply.take(-op.value)
        while self._unseen and clock[self._unseen[0].actor] >= self._unseen[0].time:
            self._unseen_count -= self._unseen.popleft().value
        self._change(self.value + op.value, clock, op.where)
        if self.value < 0 or self.value + self._unseen_count > MAX_LOCK_VALUE:
            cause = f"this release can take lock {self.lock.name} out of its range, 0 to {MAX_LOCK_VALUE}."
            fix = "Release it only as often as it is acquired."
            self.findings.add(Problem("race", cause, fix, self.lock.name, op.where))

    def overwrite(self, actor: int, op: SetLock, clock: VectorClock) -> None:
        if np.any(self._touched > clock):
            self._doubt("the host sets it without having waited for the last change to it", op.where)
        self.supply = Supply(0, shared=False)
        if op.value:
            self.supply.give(Gift(actor, op.value, clock.copy()))
        self._unseen.clear()
        self._unseen_count = 0
        self._change(op.value, clock, op.where)
        self._changed = clock.copy()
        self.missable = [test for test in self.missable if test.value != op.value]

    def check_missed(self, host: VectorClock) -> None:
        """The host must not depend on a wait that could have come too late."""
        if any(host[test.actor] >= test.time for test in self.missable):
            self._doubt(
                "its value changes while a core may not yet have seen the one that it waits for", self.lock.where
            )

    def _change(self, value: int, clock: VectorClock, where: str) -> None:
        if self.users.testers or self.overwritten:
            if np.any(self._changed > clock):
                self._doubt("nothing orders this change to it after the one before", where)
            np.maximum(self._touched, clock, out=self._touched)
            if self.users.testers:
                self._changed = clock.copy()
            if value != self.value:
                self.missable += [test for test in self._tests.values() if clock[test.actor] < test.time]
                self._tests.clear()
        self.value = value

    def _doubt(self, reason: str, where: str) -> None:
        cause = f"the value of lock {self.lock.name} depends on timing: {reason}."
        fix = "Order the two with a token or another lock."
        self.findings.add(Problem("race", cause, fix, self.lock.name, where), certain=False)
