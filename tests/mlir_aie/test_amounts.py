"""The advice on a hang says how much is lacking, and the program runs with just that."""

import pytest

from aiesim.diagnose.dispatch import shortfall
from tests.mlir_aie.programs import (
    ROUND_TRIP,
    acquire,
    changed,
    core,
    device,
    explicit,
    fifo,
    forever,
    function,
    give,
    line_of,
    lock,
    loop,
    memcpy,
    passing,
    pipeline,
    release,
    sequence,
    task,
    wait,
)


def advice(result):
    check = result.checks[0]
    return check.message.splitlines()[1 + len(check.waits)]


def line(text, part):
    return line_of(text, part).replace("design.mlir:", "line ")


@pytest.mark.parametrize(("words", "arrived"), [(256, 256), (600, 512), (1023, 768)])
def test_an_input_that_is_too_short(run, words, arrived):
    text = pipeline(short := memcpy("%a", "in", 0, words), *ROUND_TRIP[1:])
    said = advice(run(text))
    assert f"1 task of {words:,} words, and the dispatch needs it to move {1024 - words} more word" in said
    assert f"On {line(text, short)}, change the length from {words:,} to 1,024 elements" in said
    assert f"Or ask out.cons for the {arrived} words that it gets, not 1,024." in said


def test_lengths_are_in_the_programs_elements(run):
    text = pipeline(memcpy("%a", "in", 0, 600), *ROUND_TRIP[1:]).replace("xi32", "xi16")
    assert "212 more words. On line 41, change the length from 600 to 1,024 elements." in advice(run(text))


def with_gains(rows, gains):
    body = acquire("%g", "gain", "Consume"), passing("in", "out"), release("gain", "Consume")
    host = memcpy("%a", "in", 0, rows), gains, *ROUND_TRIP[1:]
    return device(
        fifo("in", "%shim", "%core"),
        fifo("gain", "%shim", "%core", words=16),
        fifo("out", "%core", "%shim"),
        function("work"),
        core("%core", forever(*body)),
        sequence(*host, more=", %w : memref<16xi32>"),
    )


def test_one_object_where_each_call_takes_one(run):
    once = memcpy("%w", "gain", 2, 16)
    said = advice(run(with_gains(1024, once)))
    assert "from 16 to 64 elements, and enlarge w, which has 16; or send the same data 4 times" in said
    assert run(with_gains(1024, changed(once, "[1, 1, 1, 16]", "[4, 1, 1, 16]"))).ok


def test_the_amount_is_exact_where_two_inputs_are_short(run):
    assert "needs it to move 48 more words" in advice(run(with_gains(512, memcpy("%w", "gain", 2, 16))))


def test_an_output_that_is_too_short_for_an_awaited_input(run):
    def text(words):
        host = memcpy("%b", "out", 1, words), memcpy("%a", "in", 0, 4096, token=True), wait("in"), wait("out")
        return pipeline(*host, a=4096, b=4096)

    assert "change the length from 512 to 4,096 elements." in advice(run(text(512)))
    assert run(text(4096)).ok


def ending(direction):
    return changed(explicit(), f"aie.dma({direction}, 0)", f"aie.dma({direction}, 0) {{loop = false}}")


UNEVEN = changed(explicit(blocks=3), "%c9223372036854775807 step", "%c1 step")
AMOUNTS = {
    "0 tasks, and the dispatch needs it to move 1,024 more words. Add a transfer.": pipeline(*ROUND_TRIP[1:]),
    "Start it before. The wait needs it to move 1,024 more words": pipeline(*ROUND_TRIP[1:], ROUND_TRIP[0]),
    "needs 3 more releases of out.prod like that on line 36": pipeline(body=loop(1, passing("in", "out"))),
    "needs 1 more count of out_full": changed(
        UNEVEN, give("out_full"), f"{give('out_full', 2)}\n{give('out_full', -1)}"
    ),
    "has run all its BDs, and the dispatch needs it to move 1,536 more words": ending("MM2S"),
    "has run all its BDs, and the dispatch needs 6 more releases of in_full": ending("S2MM"),
    "of which the dispatch needs 8 more counts": changed(explicit(), give("out_full"), count=2),
    "sends less than the task asks for: 512 of 1,024 words, which is 512 too few": pipeline(
        memcpy("%a", "in", 0, 512, token=True), ROUND_TRIP[1], wait("in")
    ),
    "takes less than the task sends: 2,048 of 8,192 words, which is 6,144 too few": pipeline(
        memcpy("%a", "in", 0, 8192), *ROUND_TRIP[1:], a=8192
    ),
}


@pytest.mark.parametrize("amount", AMOUNTS)
def test_each_kind_of_hang_has_its_amount(run, amount):
    assert amount in advice(run(AMOUNTS[amount]))


@pytest.mark.parametrize("name", ["in_free", "out_free"])
def test_a_lock_of_free_buffers_that_starts_too_low(run, name):
    def text(initial):
        return changed(explicit(), lock(name, "%core", 2), lock(name, "%core", initial))

    where = line(text(0), lock(name, "%core", 0))
    assert f"Lock {name} starts at 0 ({where}), and needs at least 1." in advice(run(text(0)))
    assert run(text(1)).ok


def test_no_initial_value_is_offered_for_a_missing_release(run):
    assert "Look there for a missing release" in advice(run(changed(explicit(), give("in_free"))))


def test_an_experiment_that_is_cut_short_gives_a_lower_bound(run, monkeypatch):
    monkeypatch.setattr(shortfall, "_MOST_WAITS", 1)
    said = advice(run(pipeline(memcpy("%a", "in", 0, 256), *ROUND_TRIP[1:])))
    assert "needs it to move at least 256 more words. Add a transfer, or enlarge one." in said


def in_four_runs(attributes=""):
    pattern = "sizes = [4, 1, 16, 16] strides = [256, 0, 1, 16]"
    return pipeline(task("%t", "in", "%a", 256, attributes=attributes, pattern=pattern), *ROUND_TRIP[1:])


def test_a_forgotten_repeat_count(run):
    result, bd = run(in_four_runs()), line(in_four_runs(), "aie.dma_bd")
    assert "repeat_count = 3." in advice(result)
    [warning] = result.warnings
    assert "an outermost size of 4, but a dispatch gives it 1 run." in str(warning)
    assert bd.replace("line ", "design.mlir:") in str(warning)
    mended = run(in_four_runs("{repeat_count = 3 : i32}"))
    assert mended.ok
    assert not mended.warnings
