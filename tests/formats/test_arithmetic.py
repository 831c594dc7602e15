import contextlib
import random
from fractions import Fraction

import pytest

from aiesim.errors import InputError
from aiesim.formats.arithmetic import evaluate, evaluate_c

NAMES = {"N": 1024, "in": 3, "ns::M": 5, "rate": 0.1, "word": "text", "flag": True}


@pytest.mark.parametrize(
    ("text", "value"),
    [("N / 2", 512), ("7 / 2", Fraction(7, 2)), ("-7 // 2", -4), ("2 ** 10 - N", 0), ("(in + 1) % 3", 1),
     ("rate * 30", 3), ("0.1 + 0.2", Fraction(3, 10)), ("1 << in", 8), ("0x10 + 010", 26), ("1e3", 1000)],
)  # fmt: skip
def test_exact_arithmetic(text, value):
    result = evaluate(text, NAMES)
    assert (result, type(result)) == (value, type(value))


@pytest.mark.parametrize(
    ("text", "value"),
    [("7 / 2 * 2", 6), ("-7 / 2", -3), ("-7 % 2", -1), ("7 % -2", 1), ("1u << 2 + 1", 8), ("010 + 0b11 + 0x1FUL", 42),
     ("1'000 + ns::M", 1005), ("~0 & 6 | 1 ^ 3", 6), ("N\n>> 3", 128), ("0xE + 1", 15)],
)  # fmt: skip
def test_c_arithmetic(text, value):
    assert evaluate_c(text, NAMES) == value


@pytest.mark.parametrize(
    ("function", "text", "message"),
    [
        (evaluate, "NN + 1", "f:1: unknown name 'NN'.\nDid you mean 'N'?"),
        (evaluate, "word + 1", "word is 'text', which is not a number."),
        (evaluate, "flag + 1", "flag is true, which is not a number."),
        (evaluate, "1 % (N - N)", "cannot work out '1 % (N - N)': it divides by zero."),
        (evaluate, "9 ** 9 ** 9", "limit of 128 bits"),
        (evaluate, "1 << N", "limit of 128 bits"),
        (evaluate, "2 ** 0.5", "need whole numbers"),
        (evaluate, "1" + "+1" * 200, "longer than the limit"),
        (evaluate, "2 ^ 10", "For a power, write **"),
        *[(evaluate, text, "not plain arithmetic") for text in ("N.real", "abs(1)", "'a'", "1 < 2", "", "()", "1 2")],
        *[(evaluate_c, text, "not plain arithmetic") for text in ("2 ** 3", "4 // 2", "1.5", "09", "1 && 1")],
        (evaluate_c, "rate * 10", "rate is 0.1, which is not a whole number."),
    ],
)
def test_refusals(function, text, message):
    with pytest.raises(InputError) as caught:
        function(text, NAMES, "f:1")
    assert message in str(caught.value)


def test_any_text_gives_a_number_or_a_message():
    pick = random.Random(1)
    pieces = [*"+-*/%()~^&|.' _é0", "**", "<<", ">>", "//", "N", "rate", "1", "99", "1e99", "0x", "(1)", "\0", "²"]
    numbers = 0
    for _ in range(5000):
        with contextlib.suppress(InputError):
            text = "".join(pick.choices(pieces, k=pick.randint(1, 7)))
            assert isinstance(pick.choice((evaluate, evaluate_c))(text, NAMES), int | Fraction)
            numbers += 1
    assert numbers > 100
