"""Verdicts that hold for any kernel times."""

import re

import pytest

from aiesim.checks.dispatch import examination, runs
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
    fifo,
    flow,
    forever,
    function,
    give,
    line_of,
    link,
    lock,
    loop,
    memcpy,
    packet_flow,
    passing,
    pipeline,
    release,
    ring,
    sequence,
    take,
    task,
    wait,
)
from tests.oracles.schedules import goes_wrong

TOKEN = "{issue_token = true}"


def first(result, verdict, kind):
    assert (result.verdict, result.checks[0].kind) == (verdict, kind), result.checks[0].message
    return result.checks[0].message


def test_a_sound_pipeline_passes(run):
    for text in (pipeline(), explicit()):
        result = run(text)
        assert result.headline.startswith("PASS: each dispatch finishes for any kernel times")
        assert {check.kind for check in result.checks} == {"deadlock", "race", "queue", "descriptor", "unfinished"}


def test_a_hang_gives_its_chain_of_waits_with_lines(run):
    text = pipeline(body=forever(changed(passing("in", "out"), release("out", "Produce"))))
    result = run(text)
    message = first(result, "deadlock", "deadlock")
    assert result.deadlock[:3] == ["the host", "out.cons", "out.prod"]
    assert f"waits for out.cons to finish a task ({line_of(text, 'aiex.npu.dma_wait')})" in message
    assert "Nothing ever releases out_cons_lock_0" in message


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        (pipeline(*ROUND_TRIP[1:]), "The host gives in.prod 0 tasks"),
        (pipeline(*ROUND_TRIP, wait("in")), "This is wait 1 on in.prod, whose tasks give 0 tokens"),
        (pipeline(*ROUND_TRIP[1:], ROUND_TRIP[0]), "starts the next transfer of in.prod only after this wait"),
        (pipeline(body=loop(3, passing("in", "out"))), "core(0,2) has ended"),
        (changed(explicit(), flow("%core", 0, "%shim", 0)), "No flow joins out to another channel"),
        (changed(explicit(), "aie.dma(MM2S, 0)", "aie.dma(MM2S, 0) {loop = false}"), "MM2S0 has run all its BDs"),
        (changed(explicit(), lock("in_free", "%core", 2), lock("in_free", "%core", 0)), "wait for each other"),
    ],
)
def test_a_hang_says_what_lies_behind_it(run, text, advice):
    assert advice in first(run(text), "deadlock", "deadlock")


def test_a_program_that_rests_on_its_streams_is_unknown(run):
    host = memcpy("%a", "in", 0, 2048, token=True), wait("in"), memcpy("%b", "out", 1, 2048), wait("out")
    result = run(pipeline(*host, a=2048, b=2048))
    assert "only if words can wait in its streams" in first(result, "unknown", "deadlock")
    assert "is blocked" not in result.headline
    longer = [line.replace("2048", "8192") for line in host]
    assert run(pipeline(*longer, a=8192, b=8192)).verdict == "deadlock"


def skip_connection(depth):
    """The last core needs the first object of a broadcast again once the other path has given all eight."""
    summing = acquire("%s", "sum", "Produce"), loop(8, acquire("%x", "w", "Consume"), release("w", "Consume"))
    return device(
        fifo("w", "%shim", "%core, %core5", depth),
        fifo("sum", "%core", "%core5"),
        fifo("out", "%core5", "%shim"),
        function("work"),
        core("%core", forever(*summing, release("sum", "Produce"))),
        core(
            "%core5", forever(acquire("%s", "sum", "Consume"), loop(8, passing("w", "out")), release("sum", "Consume"))
        ),
        sequence(memcpy("%a", "w", 0, 2048), memcpy("%b", "out", 1, 2048), wait("out"), a=2048, b=2048),
    )


def test_a_broadcast_that_lacks_depth_gets_the_least_that_clears_it(run):
    result = run(skip_connection(2))
    assert "wait for each other" in first(result, "deadlock", "deadlock")
    assert "w needs 8, holds 2: give it the depth [2, 2, 8]" in result.fixes[0].why
    assert run(skip_connection(2), **result.fixes[0].overlay).ok
    assert run(skip_connection("[2, 2, 8]")).ok
    assert not run(skip_connection("[2, 2, 7]")).ok


def test_replayed_weights_that_lack_depth(run):
    replayed = fifo("w", "%mem", "%core, %core5", attributes="{repeat_count = 8 : i32}")
    text = changed(
        skip_connection(2),
        fifo("w", "%shim", "%core, %core5"),
        f"{replayed}\n{fifo('in', '%shim', '%mem', 1)}\n{link('@in', '@w')}",
    )
    result = run(changed(text, memcpy("%a", "w", 0, 2048), memcpy("%a", "in", 0, 256)))
    assert "wait for each other" in first(result, "deadlock", "deadlock")
    assert "w needs 8, holds 2" in result.fixes[0].why


def test_weights_that_are_never_released_may_still_lack_depth(run):
    body = acquire("%w0, %w1, %w2", "w", "Consume", 3), forever(passing("in", "out"))
    host = memcpy("%a", "w", 2, 768), *ROUND_TRIP
    text = pipeline(*host, body="\n".join(body), parts=[fifo("w", "%shim", "%core", "[2, 2]")])
    assert "w needs 3, holds 2" in first(run(text), "deadlock", "deadlock")


def test_a_lock_of_ones_own_that_nothing_releases(run):
    text = pipeline(body=forever(take("gate"), passing("in", "out")), parts=[lock("gate", "%core", 0)])
    assert "Add the release, or correct its initial value." in first(run(text), "deadlock", "deadlock")


def test_a_missing_wait_leaves_the_output_in_flight(run):
    result = run(pipeline(*ROUND_TRIP[:2]))
    assert result.verdict == "fail"
    assert {check.kind for check in result.checks} == {"unfinished"}
    assert any("can return while out.cons is still writing b" in check.message for check in result.checks)
    assert any("depends on all of this input. Await one that does" in check.message for check in result.checks)


def test_input_that_no_output_needs_is_in_flight(run):
    text = pipeline(memcpy("%a", "in", 0, 1280), *ROUND_TRIP[1:], a=1280)
    assert "No awaited output depends on all of this input" in first(run(text), "fail", "unfinished")
    text = pipeline(memcpy("%a", "in", 0, 8192), *ROUND_TRIP[1:], a=8192)
    assert "that task never ends" in first(run(text), "fail", "unfinished")


def test_a_leak_shows_in_a_later_dispatch(run):
    text = changed(explicit(copies=4, blocks=1), give("in_free"), count=4)
    message = first(run(text), "fail", "unfinished")
    assert "dispatch 5 hangs, since the array is not left as it was found" in message


def test_a_core_that_ends_serves_so_many_dispatches(run):
    once = pipeline(body=loop(4, passing("in", "out")))
    assert "PASS: the dispatch finishes" in run(once).headline
    assert "It serves only one dispatch for each load: by then core(0,2) has ended." in run(once).headline
    assert "dispatch 2 hangs, since core(0,2) has ended" in first(
        run(once, host={"dispatches": 2}), "fail", "unfinished"
    )
    assert "core(0,2) ends after about 16 dispatches" in run(pipeline(body=loop(64, passing("in", "out")))).headline


def test_a_core_that_is_left_in_mid_loop(run):
    def text(calls):
        return pipeline(body=forever(call("clear"), loop(calls, passing("in", "out"))), parts=[function("clear")])

    assert run(text(2)).ok
    assert "in the middle of its loop" in first(run(text(16)), "fail", "unfinished")
    assert run(text(16), host={"dispatches": 4}).ok


def pushes(count, words=256):
    inputs = (task(f"%t{n}", "in", "%a", words, n * words) for n in range(count))
    out = task("%out", "out", "%b", count * words, attributes=TOKEN)
    return pipeline(out, *inputs, "aiex.dma_await_task(%out)", a=count * words, b=count * words)


def test_the_push_that_can_overflow_the_queue(run):
    assert run(pushes(5)).ok
    text = pushes(6)
    message = first(run(text), "fail", "queue")
    assert message.startswith(f"{line_of(text, 'aiex.dma_start_task(%t5)')}: this push can overflow")
    assert f"wait for the task from line {line_of(text, 'aiex.dma_start_task(%t0)').partition(':')[2]}" in message
    assert run(text, host={"waits_for_queue": True}).ok
    waiting = changed(text, "} \naiex.dma_start_task(%t0)", f"}} {TOKEN}\naiex.dma_start_task(%t0)")
    assert run(changed(waiting, "aiex.dma_start_task(%t5)", "aiex.dma_await_task(%t0)\naiex.dma_start_task(%t5)")).ok


def forwarding(*host, **sizes):
    parts = fifo("in", "%shim", "%mem", words=64), fifo("out", "%mem", "%shim", words=64), link("@in", "@out")
    return device(*parts, sequence(*host, **sizes))


def test_short_pushes_without_a_kernel_are_undecided(run):
    inputs = (memcpy("%a", "in", 1 + n, 128, 128 * n) for n in range(8))
    assert "how fast the host pushes" in first(
        run(forwarding(memcpy("%b", "out", 0), *inputs, wait("out"))), "unknown", "queue"
    )


def test_a_wait_for_an_output_implies_the_end_of_its_input(run):
    steps = [
        line
        for n in range(8)
        for line in (memcpy("%a", "in", 0, 256, 256 * n), memcpy("%b", "out", 1, 256, 256 * n), wait("out"))
    ]
    assert run(pipeline(*steps, a=2048, b=2048)).ok


def test_a_bd_that_is_rewritten_in_flight(run):
    halves = memcpy("%a", "in", 0, 4096), memcpy("%a", "in", 0, 4096, 4096), memcpy("%b", "out", 1, 8192), wait("out")
    assert "rewrites BD 0" in first(run(pipeline(*halves, a=8192, b=8192)), "fail", "descriptor")
    freed = task("%t", "in", "%a", 8192), "aiex.dma_free_task(%t)", task("%u", "out", "%b", 8192, attributes=TOKEN)
    assert "dma_free_task waits for nothing" in first(
        run(pipeline(*freed, wait("out"), a=8192, b=8192)), "fail", "descriptor"
    )
    short = memcpy("%a", "in", 1, 1024), *ROUND_TRIP[1:]
    assert "harmless only if" in first(run(pipeline(*short)), "unknown", "descriptor")


def test_a_task_that_starts_after_its_bd_was_given_away(run):
    early = task("%t", "in", "%a").replace("aiex.dma_start_task", "aiex.dma_free_task")
    text = pipeline(early, task("%u", "out", "%b", attributes=TOKEN), "aiex.dma_start_task(%t)", wait("out"))
    assert "has overwritten its BD" in first(run(text), "fail", "descriptor")


def test_bds_run_out_in_a_host_loop(run):
    message = first(run(pushes(16)), "illegal", "resources")
    assert "need 17 BDs at once, but it has 16" in message
    assert "repeat_count" in message
    pattern = "sizes = [16, 1, 1, 256] strides = [256, 0, 0, 1]"
    repeated = task("%t", "in", "%a", 256, attributes="{repeat_count = 15 : i32}", pattern=pattern)
    text = pipeline(repeated, memcpy("%b", "out", 1, 4096), wait("out"), a=4096, b=4096)
    assert run(text, expect=[{"at": "b", "same_as": "a"}]).ok


def test_offsets_are_multiplied_by_their_strides(run):
    rows = changed(
        ROUND_TRIP[0], "[0, 0, 0, 0][1, 1, 1, 1024][0, 0, 0, 1]", "[0, 0, 512, 0][1, 1, 4, 256][0, 0, 256, 1]"
    )
    message = first(run(pipeline(rows, *ROUND_TRIP[1:], a=2048)), "illegal", "tiling")
    assert "It starts at element 131,072, since each offset is multiplied by its stride: 512 × 256." in message


def test_host_buffers_that_are_unwritten_or_written_twice(run):
    assert "no transfer writes element 1,024 of b, nor 1,023 more" in first(run(pipeline(b=2048)), "fail", "unfinished")
    assert run(pipeline(b=2048), host={"partly_written": ["b"]}).ok
    assert "Only part of b is written." in run(pipeline(a=2048, b=2048)).headline
    twice = memcpy("%b", "out", 1, 512), memcpy("%b", "out", 2, 512, 256), wait("out"), wait("out")
    assert "element 256 of b is written twice" in first(run(pipeline(ROUND_TRIP[0], *twice)), "fail", "hazard")
    assert "words that aiesim follows" in first(run(pipeline(b=2**27)), "unknown", "hazard")


def test_arguments_whose_types_give_no_size(run):
    host = memcpy("%a", "in", 0, 4096), memcpy("%b", "out", 1, 4096), wait("out")
    assert "must allocate elements: 4,096 for a, 4,096 for b" in run(pipeline(*host, a=256, b=256)).headline
    assert "must allocate elements: 4,096 for a." in run(pipeline(*host, a="?", b=4096)).headline
    assert run(pipeline(*host, a=256, b=4096)).verdict == "illegal"
    assert run(pipeline(*host, a=256, b=4096), host={"arguments": {"a": 4096}}).ok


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


def test_readers_that_are_chained_wait_in_a_circle(run):
    """The second reader may begin only when the first is done, but the core takes their halves the other way round."""
    text = device(
        buffer("m", "%mem", 1024),
        *(lock(name, "%mem", int(name == "free")) for name in ("free", "first", "second")),
        *(
            each
            for n in "01"
            for each in (buffer(f"x{n}", "%core"), lock(f"room{n}", "%core", 1), lock(f"came{n}", "%core", 0))
        ),
        flow("%shim", 0, "%mem", 0),
        flow("%mem", 0, "%core", 0),
        flow("%mem", 1, "%core", 1),
        allocation("in", "MM2S", 0),
        fifo("out", "%core", "%shim"),
        dma(
            "%mem",
            ring("S2MM", 0, bd("m", "free", "first", 1024)),
            ring("MM2S", 0, bd("m", "first", "second", 512)),
            ring("MM2S", 1, bd("m", "second", "free", 512, 512)),
        ),
        dma("%core", *(ring("S2MM", n, bd(f"x{n}", f"room{n}", f"came{n}")) for n in range(2))),
        core(
            "%core",
            forever(
                take("came1"),
                take("came0"),
                acquire("%y", "out", "Produce"),
                give("room0"),
                give("room1"),
                release("out", "Produce"),
            ),
        ),
        sequence(ROUND_TRIP[0], memcpy("%b", "out", 1, 512), wait("out"), b=512),
    )
    message = first(run(text), "deadlock", "deadlock")
    assert "lock second holds 0" in message
    assert "Steps 4 to 8 wait for each other" in message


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


def two_packets(words):
    """The first packet's receiver holds one word, and makes room only after the second packet."""
    parts = [
        each
        for n in "01"
        for each in (buffer(f"x{n}", "%core", 1), lock(f"room{n}", "%core", 1), lock(f"came{n}", "%core", 0))
    ]
    drain = take("came1"), give("room1"), loop(words, take("came0"), give("room0"))
    return device(
        *parts,
        *(packet_flow(n, "%shim", 0, "%core", n) for n in range(2)),
        allocation("in", "MM2S", 0),
        fifo("out", "%core", "%shim", words=1),
        dma("%core", *(ring("S2MM", n, bd(f"x{n}", f"room{n}", f"came{n}", 1)) for n in range(2))),
        core("%core", forever(*drain, acquire("%y", "out", "Produce"), release("out", "Produce"))),
        sequence(
            *(
                memcpy("%a", "in", n, size, extra=f", packet = <pkt_id = {n}, pkt_type = 0>")
                for n, size in enumerate((words, 1))
            ),
            memcpy("%b", "out", 2, 1),
            wait("out"),
            b=1,
        ),
        name="npu2",
    )


def test_a_packet_path_holds_the_eight_words_that_were_measured(run):
    assert run(two_packets(9)).ok
    assert "is full (8 of 8 words)" in first(run(two_packets(10)), "deadlock", "deadlock")


def merging(rest="", words=512):
    parts = [function("work"), allocation("out", "S2MM", 0)]
    for n, tile in enumerate(("%core", "%core3")):
        parts += [
            buffer(f"y{n}", tile),
            lock(f"room{n}", tile, 1),
            lock(f"made{n}", tile, 0),
            packet_flow(n, tile, 0, "%shim", 0, rest),
        ]
        parts += [core(tile, take(f"room{n}"), call("work", f"%y{n}"), give(f"made{n}"))]
        header = f"{{packet = #aie.packet_info<pkt_type = 0, pkt_id = {n}>}}"
        parts += [dma(tile, ring("MM2S", 0, bd(f"y{n}", f"made{n}", f"room{n}", rest=header)))]
    return device(*parts, sequence(memcpy("%b", "out", 0, words), wait("out"), b=words))


def test_packets_merge_with_or_without_their_headers(run):
    assert run(merging(), functions={"work": {"cycles": 10}}).dispatch.cycles > 512
    assert "one arbiter" in run(merging()).headline
    assert run(merging("{keep_pkt_header = true}", 514)).ok
    assert run(merging(words=514)).verdict == "deadlock"


def test_what_takes_too_long_is_unknown(run, monkeypatch):
    monkeypatch.setattr(runs, "MAX_STEPS_AT_LOAD", 1000)
    free = [buffer("m", "%mem"), buffer("z", "%core3"), flow("%mem", 0, "%core3", 0)]
    free += [dma("%mem", ring("MM2S", 0, bd("m", "", ""))), dma("%core3", ring("S2MM", 0, bd("z", "", "")))]
    assert "part of it never waits" in first(run(pipeline(parts=free)), "unknown", "unknown")
    monkeypatch.setattr(runs, "MAX_STEPS", 40)
    monkeypatch.setattr(examination, "MAX_STEPS", 40)
    assert "steps that aiesim follows" in first(run(pipeline()), "unknown", "unknown")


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
