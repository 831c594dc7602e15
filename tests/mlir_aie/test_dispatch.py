"""Whether dispatches finish, for any kernel times."""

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
    first,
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
    wait,
)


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
