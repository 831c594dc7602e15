"""Accesses and lock values that depend on timing."""

import re

import pytest

from tests.mlir_aie.programs import (
    ROUND_TRIP,
    acquire,
    allocation,
    bd,
    buffer,
    call,
    changed,
    core,
    device,
    dma,
    explicit,
    first,
    flow,
    forever,
    function,
    give,
    lock,
    loop,
    memcpy,
    passing,
    pipeline,
    release,
    ring,
    sequence,
    take,
    wait,
)
from tests.oracles.schedules import goes_wrong


def test_working_in_place_is_safe_only_behind_the_reader(run):
    assert run(pipeline(ROUND_TRIP[0], memcpy("%a", "out", 1), wait("out"))).ok
    ahead = pipeline(ROUND_TRIP[0], memcpy("%a", "out", 1, offset=256), wait("out"), a=1280)
    assert "out.cons writes element 256 of a while in.prod still reads it" in first(run(ahead), "fail", "race")


@pytest.mark.parametrize("name", ["in_free", "out_free"])
def test_a_lock_that_starts_one_too_high_is_a_race(run, name):
    text = changed(explicit(), lock(name, "%core", 2), lock(name, "%core", 3))
    assert f"{name} starts at 3" in first(run(text), "fail", "race")


def test_an_object_that_is_used_after_its_release(run):
    late = changed(passing("in", "out"), call("work", "%x", "%y")) + "\n" + call("work", "%x", "%y")
    assert "no lock, stream or token orders the two" in first(run(pipeline(body=forever(late))), "fail", "race")


def test_a_buffer_without_locks(run):
    text = changed(pipeline(), "{%core}, 2 : i32)", "{%core}, 2 : i32) {disable_synchronization = true}")
    assert any("No lock lies between them" in check.message for check in run(text).checks)


def joined(depth, own_pairs=False):
    """Two cores each fill half of a memory tile's buffers."""
    pairs = ["0", "1"] if own_pairs else ["0", "0"]
    counts, cores = 1 if own_pairs else 2, ("%core", "%core3")
    reads = [(n, half) for n in range(depth) for half in (range(2) if own_pairs else [0])]
    parts = [buffer(f"m{n}", "%mem", 512) for n in range(depth)]
    parts += [
        each
        for pair in set(pairs)
        for each in (lock(f"free{pair}", "%mem", depth * counts), lock(f"full{pair}", "%mem", 0))
    ]
    for half, tile in enumerate(cores):
        parts += [
            buffer(f"y{half}", tile),
            lock(f"room{half}", tile, 1),
            lock(f"made{half}", tile, 0),
            flow(tile, 0, "%mem", half),
        ]
        parts += [core(tile, forever(take(f"room{half}"), call("work", f"%y{half}"), give(f"made{half}")))]
        parts += [dma(tile, ring("MM2S", 0, bd(f"y{half}", f"made{half}", f"room{half}")))]
    writers = [
        ring("S2MM", half, *(bd(f"m{n}", f"free{pair}", f"full{pair}", 256, 256 * half) for n in range(depth)))
        for half, pair in enumerate(pairs)
    ]
    reader = ring("MM2S", 0, *(bd(f"m{n}", f"full{h}", f"free{h}", 256 * counts, 256 * h, counts) for n, h in reads))
    host = sequence(memcpy("%b", "out", 0, 2048), wait("out"), b=2048)
    return device(
        function("work"),
        *parts,
        dma("%mem", *writers, reader),
        flow("%mem", 0, "%shim", 0),
        allocation("out", "S2MM", 0),
        host,
    )


def test_writers_that_share_a_lock_pair_race(run):
    result = run(joined(2))
    assert re.search("Several actors share .*full0.*so a fast one can stand in", first(result, "fail", "race"))
    assert goes_wrong(result.machine, range(8), 8) == {"data"}
    assert run(joined(2, own_pairs=True)).ok


def test_a_shared_pair_is_sound_where_no_writer_can_get_ahead(run):
    assert run(joined(1)).ok


def test_a_lock_that_two_cores_compete_for_is_undecided(run):
    guarded = take("mutex"), give("mutex")
    body = forever(
        acquire("%x", "in", "Consume"),
        *guarded,
        acquire("%y", "out", "Produce"),
        release("in", "Consume"),
        release("out", "Produce"),
    )
    text = pipeline(body=body, parts=[lock("mutex", "%core", 1), core("%core3", loop(4, call("work"), *guarded))])
    assert "both count down lock mutex" in first(run(text), "unknown", "race")


def test_a_lock_that_counts_past_its_range(run):
    text = pipeline(body=forever(passing("in", "out"), give("count")), parts=[lock("count", "%core", 0)])
    result = run(text, host={"dispatches": 20})
    assert "out of its range, 0 to 63" in first(result, "fail", "race")
    assert "out of its range, 0 to 63" in first(run(text), "fail", "race")


def parameterised(*before, host=(), after=()):
    count = "%n = memref.load %rtp[%c0] : memref<4xi32>\n%count = arith.index_cast %n : i32 to index"
    body = forever(*before, count, loop(4, passing("in", "out")).replace("%c4", "%count"), *after)
    parts = buffer("rtp", "%core", 4), lock("barrier", "%core", 0)
    return pipeline("aiex.npu.rtp_write(@rtp, 0, 4)", *host, *ROUND_TRIP, body=body, parts=parts)


def test_a_run_time_parameter_needs_its_barrier(run):
    barrier, opening = "aie.use_lock(%barrier, Acquire, 1)", ["aiex.set_lock(%barrier, 1)"]
    assert run(parameterised(barrier, host=opening)).ok
    assert run(parameterised(barrier, host=opening, after=[give("barrier")])).ok
    assert "Read the parameter after an acquire" in first(run(parameterised()), "fail", "race")
    late = parameterised(barrier, host=opening, after=[call("work"), give("barrier")])
    assert "the value of lock barrier depends on timing" in first(run(late), "unknown", "race")
    brief = parameterised(barrier, host=[*opening, "aiex.set_lock(%barrier, 0)"])
    assert not run(brief).ok


def mistakes(text):
    for found in re.finditer(r"aie.use_lock\(\S+ Release.*|aiex.npu.dma_.*", text):
        yield text[: found.start()] + text[found.end() :]
    for found in re.finditer(r"init = (\d+)", text):
        for value in {0, int(found[1]) + 1} - {int(found[1])}:
            yield text[: found.start(1)] + str(value) + text[found.end(1) :]


@pytest.mark.parametrize(("copies", "blocks"), [(1, 1), (1, 3), (2, 5)])
def test_a_one_token_mistake_fails_just_if_some_order_of_events_goes_wrong(run, copies, blocks):
    sound = run(explicit(copies, 4, blocks))
    assert sound.ok
    assert not goes_wrong(sound.machine, range(10), 1, 4)
    for text in mistakes(explicit(copies, 4, blocks)):
        result = run(text)
        wrong = any(goes_wrong(result.machine, range(n, n + 5), 2, 8, sound.machine) for n in range(0, 40, 5))
        assert result.ok != wrong, text
