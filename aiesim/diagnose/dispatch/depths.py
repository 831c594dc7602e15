"""Finds the objectFIFO depths that clear a hang."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping

from aiesim.checks.dispatch.runs import Hang
from aiesim.checks.result import Fix
from aiesim.diagnose.deadlock.waits import chain_of_waits
from aiesim.engine.events import Wait
from aiesim.frontends.mlir_aie.design import PoolDepth
from aiesim.machine.core import Core
from aiesim.machine.program import Machine
from aiesim.scenario.limits import MAX_LOCK_VALUE

Depths = dict[str, list[int]]  # by objectFIFO: the producer's, and each consumer's
_POOLS = 4  # that are tried alone


def deeper_fifos(hang: Hang, pools: Mapping[str, PoolDepth], outcome: Callable[[Depths], bool | None]) -> Iterator[Fix]:
    """`outcome` says whether the hang is gone with some depths; None if they do not fit."""
    machine = hang.machine
    chain = chain_of_waits(machine, hang.halt)
    if _lacks_a_release(chain, machine):  # which a depth that holds the whole dispatch would only hide
        return
    locks = [wait.acquire.lock for wait in chain if wait.acquire]
    full = [pools[lock] for lock in locks if lock in pools]
    alone = full[::-1][:_POOLS]
    # A broadcast may be held up by several of its consumers.
    waited = [
        pools[wait.acquire.lock] for wait in hang.halt.waits.values() if wait.acquire and wait.acquire.lock in pools
    ]
    consumers = [[each for each in waited if each.fifo == pool.fifo and each.place] for pool in alone]
    trials = [*([pool] for pool in alone), *(several for several in consumers if len(several) > 1)]
    for trial in trials:
        if depth := _least_depth(trial, outcome):
            name, (depths,) = trial[0].fifo, _with_depth(trial, depth).values()
            spelt = f"{depth}" if trial[0].shared else f"{depths} (the producer's, then each consumer's)"
            why = f"{name} needs {depth}, holds {trial[0].depths[trial[0].place]}: give it the depth {spelt}."
            yield Fix(why, {"objectfifos": {name: {"depth": depth if trial[0].shared else depths}}})


def _lacks_a_release(chain: list[Wait], machine: Machine) -> bool:
    """Objects that nothing frees may be meant to stay, as weights are. Their core then waits for more of them."""
    wanted_by_core = any(isinstance(machine.actor.get(wait.actor), Core) for wait in chain[-2:-1])
    return not chain[-1].blockers and not wanted_by_core


def _with_depth(pools: list[PoolDepth], depth: int) -> Depths:
    places, first = {pool.place for pool in pools}, pools[0]
    return {first.fifo: [max(old, depth) if place in places else old for place, old in enumerate(first.depths)]}


def _least_depth(pools: list[PoolDepth], outcome: Callable[[Depths], bool | None]) -> int | None:
    """As depths grow they first hang, and then either run or do not fit."""
    depths = range(pools[0].depths[pools[0].place] + 1, MAX_LOCK_VALUE + 1)
    place = bisect_left(depths, True, key=lambda depth: outcome(_with_depth(pools, depth)) is not False)
    return depths[place] if place < len(depths) and outcome(_with_depth(pools, depths[place])) else None
