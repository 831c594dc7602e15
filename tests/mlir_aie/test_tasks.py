"""The host's tasks, their BDs and queues, and its buffers."""

from tests.mlir_aie.programs import (
    ROUND_TRIP,
    TOKEN,
    changed,
    device,
    fifo,
    first,
    line_of,
    link,
    memcpy,
    pipeline,
    sequence,
    task,
    wait,
)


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
