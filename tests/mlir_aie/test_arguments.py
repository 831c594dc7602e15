"""Which of its arguments a kernel writes."""

import pytest

from aiesim import InputError
from tests.mlir_aie.programs import call, changed, explicit, line_of, pipeline

SAME = [{"at": "b", "same_as": "a"}]
SWAPPED = changed(pipeline(), call("work", "%x", "%y"), call("work", "%y", "%x"))


def test_a_call_with_its_output_first_is_not_vouched_for(run):
    assert not run(pipeline(), expect=SAME, functions={"work": {"cycles": 9}}).unchecked
    result = run(SWAPPED, expect=SAME, functions={"work": {"cycles": 9}})
    assert result.unchecked == ["the order of the arguments of work (output first; state functions.work.writes)"]


def test_a_kernel_may_take_its_output_first(run):
    result = run(SWAPPED, expect=SAME, functions={"work": {"cycles": 9, "writes": [0]}})
    assert result.ok and not result.unchecked


@pytest.mark.parametrize("more", [{}, {"origins": "keep"}])
def test_a_call_that_writes_its_input_and_not_its_output_fails(run, more):
    result = run(SWAPPED, expect=SAME, functions={"work": {"writes": [1], **more}})
    assert result.verdict == "fail"
    assert result.checks[0].message == (
        f"{line_of(SWAPPED, 'call @work')}: work writes its argument 1, which here is an object of in.cons. It only "
        "reads that of out.prod, which is argument 0.\nSwap the two in this call."
    )


def test_one_swapped_call_among_others_is_found_with_locks_of_your_own(run):
    text = changed(explicit(), call("work", "%x1", "%y1"), call("work", "%y1", "%x1"))
    (failed,) = (check for check in run(text, functions={"work": {"writes": [1]}}).checks if not check.ok)
    assert failed.message.startswith(f"{line_of(text, '@work(%y1')}: work writes its argument 1")


def test_a_kernel_may_also_write_its_input(run):
    assert run(pipeline(), expect=SAME, functions={"work": {"writes": [0, 1]}}).ok


def test_no_order_is_followed_through_an_output_that_is_only_read(run):
    with pytest.raises(InputError, match="no order can be followed to b"):
        run(pipeline(), expect=SAME, functions={"work": {"writes": []}})


@pytest.mark.parametrize(
    ("functions", "message"),
    [
        ({"work": {"writes": [2]}}, r"argument 2 of the call at design.mlir:\d+ is not a buffer.\n.* buffers are 0, 1"),
        ({"inline": {"writes": [0]}}, "functions.inline.writes has no effect"),
    ],
)
def test_only_a_kernels_buffers_can_be_written(run, functions, message):
    with pytest.raises(InputError, match=message):
        run(pipeline(), functions=functions)
