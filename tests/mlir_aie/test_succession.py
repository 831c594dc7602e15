"""What one dispatch leaves behind for the next, and loops whose counts do not suit what the host moves."""

import random
import re
from itertools import islice

import pytest

from aiesim.checks.dispatch.positions import Positions
from aiesim.machine.core import Core, Step, StepLoop
from tests.mlir_aie.programs import (
    acquire,
    bd,
    call,
    changed,
    core,
    device,
    explicit,
    fifo,
    first,
    forever,
    function,
    line_of,
    link,
    loop,
    memcpy,
    passing,
    pipeline,
    release,
    sequence,
    wait,
)
from tests.oracles.schedules import goes_wrong


def with_gains(*counts, blocks=16, gains=2):
    """Each core holds a gain for so many of its blocks."""
    tiles, size = ("%core", "%core3", "%core5")[: len(counts)], 4 * len(counts)
    parts = [fifo("in", "%shim", "%mem", words=size), fifo("out", "%mem", "%shim", words=size), function("work")]
    parts.append(fifo("gain", "%shim", ", ".join(tiles), words=4))
    for n, (tile, count) in enumerate(zip(tiles, counts, strict=True)):
        body = acquire(f"%g{n}", "gain", "Consume"), loop(count, passing(f"x{n}", f"y{n}")), release("gain", "Consume")
        parts += [
            fifo(f"x{n}", "%mem", tile, words=4),
            fifo(f"y{n}", tile, "%mem", words=4),
            core(tile, forever(*body)),
        ]
    xs, ys = (", ".join(f"@{side}{n}" for n in range(len(counts))) for side in "xy")
    offsets, words = str(list(range(0, size, 4)))[1:-1], blocks * size
    host = memcpy("%w", "gain", 2, 4 * gains), memcpy("%a", "in", 0, words), memcpy("%b", "out", 1, words), wait("out")
    links = link("@in", xs, distributed=offsets), link(ys, "@out", joined=offsets)
    return device(*parts, *links, sequence(*host, a=words, b=words, more=f", %w : memref<{4 * gains}xi32>"))


@pytest.mark.parametrize("counts", [(8, 8, 9), (9, 9, 9), (8, 10, 8)], ids=str)
def test_a_loop_that_is_a_little_too_long_is_left_midway(run, counts):
    result = run(with_gains(*counts))
    assert f"The loop has {max(counts)} objects of x" in first(result, "fail", "unfinished")
    assert goes_wrong(result.machine, range(2), 2, dispatches=24)
    assert not run(with_gains(*counts), host={"dispatches": 24}).ok


@pytest.mark.parametrize(("count", "blocks", "gains"), [(8, 16, 2), (3, 3, 1), (5, 15, 3), (1, 7, 7)])
def test_a_loop_that_suits_the_host_passes_however_its_objects_go_round(run, count, blocks, gains):
    result = run(with_gains(count, count, blocks=blocks, gains=gains))
    assert result.ok and not goes_wrong(result.machine, range(2), 2, dispatches=12)


@pytest.mark.parametrize("count", [7, 16])
def test_a_core_whose_counts_differ_from_its_neighbours_is_named_first(run, count):
    text = with_gains(8, 8, count)
    where = line_of(text, "%g2 =").replace("design.mlir:", "line ")
    assert (
        f"Check the loop counts of core(0,5): it uses {count} objects of x2.cons for 1 object of gain.cons[2] "
        f"({where}), but core(0,3) uses 8 for 1."
    ) in run(text).checks[0].message


@pytest.mark.parametrize("count", [7, 16])
def test_loop_counts_are_the_other_suspect_where_the_host_moves_too_much_or_too_little(run, count):
    message = run(with_gains(count, count)).checks[0].message
    assert f"Or correct the loop counts of core(0,2), which uses {count} objects of x0.cons for 1 object" in message


def test_a_mistake_in_a_bd_that_only_a_later_dispatch_runs(run):
    sound = explicit(copies=4, words=4, blocks=1)
    assert run(sound).ok
    result = run(changed(sound, bd("y3", "out_full", "out_free", 4), bd("y3", "out_full", "out_free", 2)))
    assert "dispatch 4 hangs" in first(result, "fail", "unfinished")
    assert "hang" in goes_wrong(result.machine, range(2), 2, dispatches=4)


@pytest.mark.parametrize(("side", "reader"), [("x", "core(0,2) reads x1"), ("y", "tile(0,2).MM2S0 reads y0")])
def test_a_core_and_a_dma_that_begin_with_different_buffers(run, side, reader):
    """One block to a dispatch, so that the two never race."""
    sound = explicit(words=4, blocks=1)
    text = re.sub(rf"(@work\(.*%{side})([01])", lambda found: f"{found[1]}{1 - int(found[2])}", sound)
    result = run(text, expect=[{"at": "b", "same_as": "a"}])
    assert f"{reader} before anything has written it." in first(result, "fail", "hazard")
    assert goes_wrong(result.machine, range(2), 2, like=run(sound).machine) == {"data"}


def test_what_follows_a_first_loop_is_followed_too(run):
    later = forever(changed(passing("in", "out"), release("out", "Produce")))
    text = pipeline(body=f"{loop(16, passing('in', 'out'))}\n{later}")
    assert "dispatch 5 hangs" in first(run(text), "fail", "unfinished")


@pytest.mark.parametrize("times", [16_777_215, 1_000_000])
def test_a_long_loop_that_only_repeats_itself_needs_no_more_dispatches(run, times):
    inner = f"%many = arith.constant {times} : index\n" + loop(1, passing("in", "out"), call("work"))
    inner = changed(inner, "to %c1", "to %many")
    assert run(pipeline(body=forever(inner))).ok
    assert f"ends after about {times // 4:,} dispatches" in run(pipeline(body=inner)).headline


def random_loop(chance, depth):
    body = [
        random_loop(chance, depth - 1) if depth and chance.random() < 0.4 else Step(chance.choice("ab"))
        for _ in range(chance.randint(1, 4))
    ]
    return StepLoop(tuple(body * chance.randint(1, 2)), chance.randint(1, 3))


@pytest.mark.parametrize("seed", range(40))
def test_the_same_steps_follow_equal_positions(seed):
    chance = random.Random(seed)
    start, body = random_loop(chance, 1), random_loop(chance, 2)
    program = StepLoop((start, StepLoop((body,), None)))
    lead, period = len(list(start.steps())), len(list(body.steps()))
    steps = [step.routine for step in islice(program.steps(), lead + 4 * period)]
    positions, futures = Positions(Core("core", (), program), None), {}
    for done in range(lead + 2 * period):
        future = steps[done : done + 2 * period]
        assert futures.setdefault(positions.after(done), future) == future
    assert positions.after(lead + period) == positions.after(lead + 2 * period)
