"""Locks at which two sides take turns need no arbitration. Any that are nearly such still get it."""

import random
from dataclasses import replace

import pytest

from aiesim.engine.control.barriers import barrier_locks
from aiesim.machine.host import HOST, SetLock
from aiesim.machine.lock_users import lock_users
from tests.engine.designs import dealing
from tests.engine.seeds import seeds
from tests.engine.twins import agrees_with_the_model

CYCLES = 900


def barriers(machine):
    return barrier_locks(machine, lock_users(machine))


def uses(machine):
    operations = {(c.name, op.lock, (n, op)) for c in machine.channels for n, op in numbered(c)}
    return operations | {("", lock.name, lock.initial) for lock in machine.locks}


def numbered(channel):
    return [(n, op) for n, op in enumerate(op for bd in channel.bds for op in (bd.acquire, bd.release)) if op]


def with_a_slip(machine, rng):
    """In one initial value, or in one lock operation of one channel or of its whole side."""
    names = sorted(barriers(machine))
    if rng.random() < 0.2:
        name, by = rng.choice(names), rng.choice([1, 2])
        locks = (replace(lock, initial=lock.initial + by * (lock.name == name)) for lock in machine.locks)
        return replace(machine, locks=tuple(locks))
    channel, kind = rng.choice([c for c in machine.channels if c.tile == "memory"]), rng.choice(["acquire", "release"])
    old, whole_side = getattr(rng.choice(channel.bds), kind), rng.random() < 0.5
    new = rng.choice(
        [None, replace(old, lock=rng.choice(names)), *(replace(old, value=old.value + n) for n in (1, -1))]
    )

    def changed(each):
        bds = (replace(bd, **{kind: new}) if getattr(bd, kind) == old else bd for bd in each.bds)
        return replace(each, bds=tuple(bds)) if whole_side or each is channel else each

    return replace(machine, channels=tuple(map(changed, machine.channels)))


@pytest.mark.parametrize("seed", seeds(0, 12))
def test_those_of_a_split_and_a_join_are_found_and_keep_their_timing(seed):
    machine, conditions = dealing(random.Random(seed))
    assert (
        barriers(machine) == {lock.name for lock in machine.locks if lock.name.endswith((".written", ".read"))} != set()
    )
    agrees_with_the_model(machine, conditions, CYCLES)


@pytest.mark.parametrize("seed", seeds(0, 20))
def test_a_program_with_a_slip_in_them_keeps_its_timing(seed):
    rng = random.Random(seed)
    machine, conditions = dealing(rng)
    agrees_with_the_model(with_a_slip(machine, rng), conditions, CYCLES)


def test_no_pair_with_a_slip_is_taken_for_one():
    rng = random.Random(0)
    for machine, _ in (dealing(rng) for _ in range(5)):
        for slipped in (with_a_slip(machine, rng) for _ in range(100)):
            touched = {lock for _, lock, _ in uses(machine) ^ uses(slipped)}
            assert barriers(slipped).isdisjoint(touched) and bool(touched) == (slipped != machine)


def test_one_that_the_host_sets_is_none():
    machine, _ = dealing(random.Random(0))
    (graph,), name = machine.graphs, min(barriers(machine))
    hosted = replace(machine, host=(SetLock(name, 1),), graphs=(replace(graph, actors=(*graph.actors, HOST)),))
    assert len(barriers(machine) - barriers(hosted)) == 2 and name not in barriers(hosted)
