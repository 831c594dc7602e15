import math
import random

import pytest

from aiesim.api.tiling import explain_tiling
from aiesim.errors import InputError


def words_of(length, offset, steps, wraps):
    """The counters of a BD, word by word."""
    counters, words = [0] * len(steps), []
    for _ in range(length):
        words.append(offset + sum(count * step for count, step in zip(counters, steps, strict=True)))
        dimension = 0
        while dimension < len(wraps) and counters[dimension] + 1 == wraps[dimension]:
            counters[dimension] = 0
            dimension += 1
        counters[dimension] += 1
    return words


def braces(values):
    return "{" + ", ".join(map(str, values)) + "}"


@pytest.mark.parametrize(("dtype", "per_word"), [("int32", 1), ("int16", 2), ("uint8", 4)])
def test_random_descriptors_are_legal_and_give_the_counters_order(dtype, per_word):
    rng = random.Random(per_word)
    for _ in range(60):
        wraps = [rng.randint(1, 4) for _ in range(rng.randint(0, 3))]
        steps = [rng.choice([1, 1, 2, 5, 16]) for _ in range(len(wraps) + 1)]
        length, offset = rng.choice([rng.randint(1, 90), 3 * math.prod(wraps)]), rng.randint(0, 9)
        text = f"read_access(m.out[0]) = adf::buffer_descriptor({length}, {offset}, {braces(steps)}, {braces(wraps)});"
        explained = explain_tiling(text, dtype=dtype, shape=[8192])
        wanted = [word * per_word + part for word in words_of(length, offset, steps, wraps) for part in range(per_word)]
        assert (explained.order.tolist(), explained.lowered.problems) == (wanted, ()), text


def test_wide_samples_and_named_fields():
    text = "buffer_descriptor({.length = 8, .offset = 2, .stepsize = {1, 8}, .wrap = {4}})"
    assert explain_tiling(text, dtype="cint32").order.tolist() == [1, 2, 5, 6]


def test_a_list_may_mix_descriptors_and_tilings():
    text = "{buffer_descriptor(2, 6, {1}, {}), tiling({.buffer_dimension = {8}, .tiling_dimension = {2}})}"
    assert explain_tiling(text, shape=[8]).order.tolist() == [6, 7, 0, 1]


def test_reading_past_the_buffer_is_illegal_and_not_padding():
    for dtype, steps in (("int32", "{1}"), ("int16", "{3}")):
        assert explain_tiling(f"buffer_descriptor(9, 0, {steps}, {{}})", dtype=dtype, shape=[8]).lowered.problems


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("8, 1, {1}, {}", "<input>:1: this buffer_descriptor moves the words of a cint32 sample apart"),
        ("8, 0, {1}, {4}", "runs into dimension 1, which has no step"),
        ("0, 0, {}, {}", "buffer_descriptor.length must be at least 1"),
        ("8, 0, {1}, {}, 4", "hold 5 values without names"),
    ],
)
def test_faults(arguments, message):
    with pytest.raises(InputError, match=message):
        explain_tiling(f"buffer_descriptor({arguments})", dtype="cint32")
