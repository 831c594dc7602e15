"""Every field of the engine's state is perturbed: the fingerprint must see it, or else the future must not."""

import random
from collections import deque
from dataclasses import fields

import numpy as np
import pytest

from aiesim.engine.control.alarms import Alarm
from aiesim.engine.control.arbiter import ArbiterProcess
from aiesim.engine.control.core import CoreProcess
from aiesim.engine.control.dma import ChannelProcess
from aiesim.engine.control.host import HostProcess
from aiesim.engine.control.island import ControlPlane
from aiesim.engine.control.locks import BarrierLock, PrivateLock, SharedLock
from aiesim.engine.control.pl import PlProcess
from aiesim.engine.counts import IGNORED, NEVER, Counts
from aiesim.engine.stepper import records
from tests.engine.designs import dealing
from tests.oracles.random_machines import random_machine

NOW = 120
# All that the fingerprint may leave out. A field that is added here needs as good a reason as these have.
LEFT_OUT = {
    Counts.LAG: "lag lag_part",
    Counts.FIXED: "name actor context port log_start in_iteration ahead bds code loaded channels delay delays takers"
    " alarms accesses shares rests jobs rounds",
    Counts.RECORD: "watched began log lost max_lag max_lag_part overrun_at waits conflicts collisions record first"
    " asked lock_cycles held calls taken grants busy",
    Counts.SCRATCH: "peer_needs peer_wakes claimed_in port before done woken next_access next_burst horizon eager posts"
    " host alarm waiting",
}
CONTROL = PlProcess, ChannelProcess, CoreProcess, HostProcess, ArbiterProcess, PrivateLock, BarrierLock, SharedLock
RECORDS = {"shared": records.SHARED, "ports": records.PORT, "ends": records.END, "arbiters": records.ARBITER}
RECORD_FIELDS = [(array, name, records.MARKS[kind].get(name)) for array, kind in RECORDS.items() for name in kind.names]
CONTROL_FIELDS = [(kind, field.name, field.metadata.get("counts")) for kind in CONTROL for field in fields(kind)]


class Uncounted:
    def ends_by_the_clock(self, process):
        return True

    def iteration_ends(self, process, cycle):
        pass


def stopped(seed):
    program = dealing(random.Random(seed)) if seed % 10 == 9 else random_machine(seed)
    control = ControlPlane(*program, logged=(), trace=False, counter=Uncounted())
    control.run(lambda now: False, NOW)
    control.settle(int(control.env.now))
    return control


def fingerprint(control):
    return control.fingerprint(int(control.env.now), dict.fromkeys(control.processes, 0))


def test_only_the_listed_fields_are_left_out():
    marks = [(name, mark) for _, name, mark in (*RECORD_FIELDS, *CONTROL_FIELDS)] + list(records.ARRAY_MARKS.items())
    for kind in IGNORED:
        assert {name for name, mark in marks if mark is kind} == set(LEFT_OUT[kind].split())


@pytest.mark.parametrize(("array", "name"), [(a, name) for a, name, mark in RECORD_FIELDS if mark not in IGNORED])
def test_it_sees_each_field_of_the_stepper(array, name):
    control = stopped(1)
    before, values = fingerprint(control), getattr(control.layout.state, array)[name]
    if name == "count":
        values[::2] += 1
    elif name in ("ring", "mask"):
        values[0] ^= 1
    else:
        values[:] = np.where(values == NEVER, NOW + 1, values + (NOW + 1 if name in ("ready", "memory_free") else 1))
    assert fingerprint(control) != before


def test_it_sees_when_a_channel_asks_for_its_bank():
    control = next(c for c in map(stopped, range(30)) if len(c.layout.state.dues))
    before = fingerprint(control)
    control.layout.state.dues[0] = NOW + 9
    assert fingerprint(control) != before


def test_it_sees_when_each_word_in_flight_arrives():
    control, seen = stopped(1), 0
    state = control.layout.state
    for link, consumer in state.ends.reshape(-1, 2):
        for word in range(consumer["count"], link["count"]):
            before = fingerprint(control)
            state.ring[link["ring"] + (word & link["mask"])] += 1
            assert fingerprint(control) != before
            seen += 1
    assert seen > 10


def perturb(part, name):
    value = getattr(part, name)
    if isinstance(value, Alarm):
        value.at = NOW + 77
    elif hasattr(value, "kind"):
        value.kind += 1
    elif name == "watchers":
        value[0].at = NOW + 77
    elif name == "coming":
        value[0].append("another")
    elif isinstance(value, list | deque):
        setattr(part, name, type(value)([*value, NOW + 77]))
    elif isinstance(value, dict):
        value[-1] = 1
    else:
        setattr(part, name, value + NOW + 77 if isinstance(value, int) else "another")


@pytest.mark.parametrize(("kind", "name"), [(k, name) for k, name, mark in CONTROL_FIELDS if mark not in IGNORED])
def test_it_sees_each_field_of_the_processes_and_locks(kind, name):
    for seed in range(30):
        control = stopped(seed)
        parts = [p for p in (*control.processes.values(), *control.context.locks.values()) if type(p) is kind]
        if parts := [part for part in parts if name != "bd" or part.bd]:
            before = fingerprint(control)
            perturb(parts[0], name)
            assert fingerprint(control) != before
            return
    raise AssertionError("no program has one")


def test_it_sees_when_a_lock_was_released():
    control = next(c for c in map(stopped, range(30)) if any(getattr(k, "units", 0) for k in c.context.locks.values()))
    before, lock = fingerprint(control), next(k for k in control.context.locks.values() if getattr(k, "units", 0))
    lock.units[-1] = max(lock.units[-1], int(control.env.now)) + 1
    assert fingerprint(control) != before


@pytest.mark.parametrize("seed", range(12))
def test_what_it_leaves_out_as_a_record_has_no_effect(seed):
    plain, perturbed = stopped(seed), stopped(seed)
    for array, name, mark in RECORD_FIELDS:
        if mark is Counts.RECORD and name != "log":
            getattr(perturbed.layout.state, array)[name] += 5
    for process in perturbed.processes.values():
        for kind, name, mark in CONTROL_FIELDS:
            if type(process) is kind and mark is Counts.RECORD and isinstance(getattr(process, name), int):
                perturb(process, name)
    for control in (plain, perturbed):
        control.run(lambda now: False, 5 * NOW)
        control.settle(int(control.env.now))
    assert fingerprint(plain) == fingerprint(perturbed)
