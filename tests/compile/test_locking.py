"""The lowered locks, BD chains and core programs, run in random orders by plain loops."""

import random
from collections import Counter
from itertools import chain as joined
from itertools import cycle, islice

import numpy as np
import pytest

import aiesim
from aiesim.access.order import element_order
from aiesim.compile.chains import STYLES, program_buffer
from aiesim.compile.lower.loops import rolled
from aiesim.compile.netlist.build import build_netlist
from aiesim.device.catalog import load_device
from aiesim.machine.core import Step, StepLoop
from aiesim.machine.dma import Channel
from tests.compile.common import compiled, in_order
from tests.designs.graphs import buffer, chain, changed, graph, kernel, plio, port, tiles, wire

DEVICE = load_device()
PATTERNS = [
    {},
    tiles([8], repetition=3),
    tiles([8], repetition=200),
    [tiles([3], offset=[5]), tiles([2])],
    [tiles([2], offset=[1]), tiles([4], repetition=40), tiles([1], offset=[6])],
]


def random_buffer(rng):
    writers, readers = rng.choice([(0, 3), (3, 0), (0, 2), *((w, r) for w in (1, 2, 4) for r in (1, 2, 3))])
    copies = rng.randint(1, 3)
    fields = {"external": True} if not (writers and readers) else {"initial_value": 0}
    if writers and readers:
        fields["initial_fills"] = rng.randint(0, copies)
    nodes = {"mem": buffer(8, num_buffers=copies, **fields)}
    nodes |= {f"w{n}": plio() for n in range(writers)} | {f"r{n}": plio() for n in range(readers)}
    wires = [wire(f"w{n}", f"mem.in[{n}]", write=rng.choice(PATTERNS) or None) for n in range(writers)]
    wires += [wire(f"mem.out[{n}]", f"r{n}", read=rng.choice(PATTERNS) or None) for n in range(readers)]
    return build_netlist(aiesim.load(graph(nodes, wires)), DEVICE).netlist.buffers["mem"]


def bd_runs(chains):
    channel = Channel("", "memory", False, chains.bds)
    tasks = cycle(chains.tasks) if chains.requeued else chains.tasks
    return (chains.bds[place] for task in tasks for place in channel.chain(task))


def run_at_random(memory, program, rng, fills):
    """Yields each port and the fill that it works on, as it moves words, with the fills that all have finished."""
    locks, moved = dict(program.locking.locks), Counter()
    runs = {each: bd_runs(chains) for each, chains in program.chains.items()}
    current = {each: next(run) for each, run in runs.items()}
    holding, speeds = set(), {each: rng.choice([1, 5, 200]) for each in runs}

    def can_go(each):
        acquire = current[each].acquire
        if each in holding or not acquire:
            return True
        return locks[acquire.lock] >= -acquire.value if acquire.value < 0 else locks[acquire.lock] == acquire.value

    while min(moved[each] // each.transfer.words for each in runs) < fills:
        ready = list(filter(can_go, runs))
        assert ready, "the locks alone made a deadlock"
        (each,) = rng.choices(ready, [speeds[each] for each in ready])
        bd = current[each]
        if each not in holding:
            holding.add(each)
            if bd.acquire:
                locks[bd.acquire.lock] += min(bd.acquire.value, 0)
            if bd.addressing.length:
                yield each, bd, {other: moved[other] // other.transfer.words for other in runs}
            continue
        moved[each] += bd.addressing.length
        if bd.release:
            locks[bd.release.lock] += bd.release.value
            assert 0 <= locks[bd.release.lock] <= 63
        holding.remove(each)
        current[each] = next(runs[each])


@pytest.mark.parametrize("style", STYLES, ids=str)
@pytest.mark.parametrize("seed", range(24))
def test_readers_and_writers_never_overlap_in_any_order(seed, style):
    rng = random.Random(seed)
    memory = random_buffer(rng)
    program = program_buffer(memory, style, DEVICE)
    for each, bd, done in run_at_random(memory, program, rng, fills=4 * memory.copies + 2):
        fill = done[each] + (memory.initial_fills if each.writes else 0)
        assert bd.buffer == f"mem#{fill % memory.copies}"
        if memory.hosted:
            assert all(count > fill - memory.copies for count in done.values())
        elif each.writes:
            assert all(done[reader] > fill - memory.copies for reader in memory.readers)
        else:
            assert all(done[writer] + memory.initial_fills > fill for writer in memory.writers)


@pytest.mark.parametrize("style", STYLES, ids=str)
@pytest.mark.parametrize("pattern", [*PATTERNS[1:], tiles([1], (0, 1, 2), (0, 2, 2), (0, 1, 2), (0, 2, 2), (0, 1, 2))])
def test_every_pass_gives_the_patterns_addresses_in_the_same_number_of_runs(pattern, style):
    nodes = {"din": plio(), "mem": buffer(8, num_buffers=2), "a": plio(), "b": plio()}
    scenario = aiesim.load(graph(nodes, ["din > mem", wire("mem.out[0]", "a", read=pattern), "mem.out[1] > b"]))
    memory = build_netlist(scenario, DEVICE).netlist.buffers["mem"]
    chains = program_buffer(memory, style, DEVICE).chains[memory.readers[0]]
    counters, runs = Counter(), bd_runs(chains)
    for _ in range(5):
        addresses = []
        for bd in islice(runs, chains.runs):
            own = bd.addressing
            addresses += (
                list(own.base + counters[bd] % own.iteration_wrap * own.iteration_step + own.offsets())
                if own.length
                else []
            )
            counters[bd] += 1
        assert np.array_equal(addresses, element_order(scenario.connections[1].read, (8,)))


def test_a_repeat_is_a_ring_where_that_fits_and_else_needs_a_host():
    def reading(times):
        top = {"expect": [{"at": "dout", "min_mb_per_s": 4000}]}
        return changed(chain(top, mem=buffer(64, num_buffers=2)), to_dout={"read": tiles([64], repetition=times)})

    few, many = compiled(reading(12)), compiled(reading(13))
    assert (len(few.machine.actor["mem.out[0]"].bds), few.caveats) == (24, ())
    assert len(many.machine.actor["mem.out[0]"].bds) == 6
    result = aiesim.run(reading(13))
    assert result.ok
    assert "A host must keep the task queue of mem.out[0] full" in result.headline


def test_a_lock_for_each_port_takes_over_where_a_barrier_has_too_many_bds():
    six, seven = (in_order("mem", 3, buffer(64, num_buffers=copies)) for copies in (6, 7))
    assert [(sum(tile.bds), tile.locks) for tile in compiled(six).tiles] == [(48, 12)]
    assert [(sum(tile.bds), tile.locks) for tile in compiled(seven).tiles] == [(42, 10)]
    assert aiesim.run(seven).ok


def test_kernels_on_one_core_need_no_locks_unless_their_order_is_unsafe():
    safe = chain(a=kernel(9, 8, core="c"), b=kernel(9, 8, core="c"))
    assert {lock.label for lock in compiled(safe).machine.locks} == {"a.in[0]", "b.out[0]"}
    nodes = {"din": plio(), "a": kernel(9, [8, 8], 8, core="c"), "b": kernel(9, 8, [8, 8], core="c"), "dout": plio()}
    loop = graph(nodes, ["din > a.in[0]", "a > b", "b.out[0] > a.in[1]", "b.out[1] > dout"])
    assert aiesim.run(loop).verdict == "deadlock"


@pytest.mark.parametrize("seed", range(20))
def test_rolled_loops_run_the_same_steps(seed):
    rng = random.Random(seed)
    bodies = [tuple(Step("k", cycles=10 * n + part) for part in range(rng.randint(1, 2))) for n in range(3)]
    order = [
        *joined.from_iterable(rng.choices(range(3), k=rng.randint(1, 4)) * rng.randint(1, 5) for _ in range(4))
    ] * 3
    assert list(StepLoop(rolled(order, bodies)).steps()) == [step for number in order for step in bodies[number]]


def test_a_program_stays_small_however_many_calls_it_makes():
    scenario = chain(a=kernel(9, 4, port(4, every=4096), core="c"), b=kernel(9, 4, core="c"))
    (core,) = compiled(scenario).machine.cores
    assert core.steps == 4097
    assert len(list(core.program.written())) <= 4


def test_a_tile_can_run_out_of_locks():
    nodes = {"a": plio(), "b": plio(), "mem": buffer(8, num_buffers=33), "x": plio(), "y": plio()}
    (problem,) = compiled(graph(nodes, ["a > mem.in[0]", "b > mem.in[1]", "mem.out[0] > x", "mem.out[1] > y"])).problems
    assert str(problem) == "mem fits no memory tile: that takes 66 locks, and a tile has 64.\nLower num_buffers."
