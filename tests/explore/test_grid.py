import itertools
import random

import numpy as np
import pytest

from aiesim import InputError
from aiesim.explore.sweeping.grid import points, read_axes


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("1,2, 3", [1, 2, 3]),
        ("1..4", [1, 2, 3, 4]),
        ("7,10..35:10, 50..60:10", [7, 10, 20, 30, 50, 60]),
        ("1..16:x2", [1, 2, 4, 8, 16]),
        ("0.1..0.3:0.1", [0.1, 0.2, 0.3]),
        ("400..500:50 MHz", ["400 MHz", "450 MHz", "500 MHz"]),
        ("1GHz .. 1.25GHz:0.25GHz", ["1 GHz", "1.25 GHz"]),
        ("100 MSa/s..150 MSa/s:50", ["100 MSa/s", "150 MSa/s"]),
        ("500MHz,625 MHz", ["500MHz", "625 MHz"]),
        ("[2,4],[4, 2]", [[2, 4], [4, 2]]),
        ("{every: 4, cycles: 1},null,true", [{"every": 4, "cycles": 1}, None, True]),
        ("-1L,-2M", ["-1L", "-2M"]),
        ("../a.txt,2024-01.txt", ["../a.txt", "2024-01.txt"]),
    ],
)
def test_values(text, values):
    assert read_axes([f"a.b={text}"]) == {"a.b": values}


def test_the_last_axis_changes_fastest():
    grid = points(read_axes({"a": np.arange(2), "b": "5,6"}))
    assert [tuple(point.values()) for point in grid] == [(0, 5), (0, 6), (1, 5), (1, 6)]
    assert type(grid[0]["a"]) is int


@pytest.mark.parametrize(
    ("vary", "message"),
    [
        ([], "nothing to vary"),
        (["a"], "no values"),
        (["a=1", "a=2"], "varied twice"),
        (["a=5..1"], "does not rise"),
        (["a=1..5:0"], "does not rise"),
        (["a=0..5:x2"], "does not rise"),
        (["a=500 MHz..1 GHz"], "mixes units"),
        (["a=1:10:2"], "is not a range"),
        (["a=1-10"], "is not a range"),
        (["a=1...5"], "is not a range"),
        (["a=1,024"], "separates two values"),
        (["a=[1"], "not valid YAML"),
        ({"a": 5}, "not a list of values"),
        (["a=1..999999999999999"], "limit of 100,000 points"),
        (["a=1..1000", "b=1..1000"], "limit of 100,000 points"),
        ({"a": itertools.count()}, "limit of 100,000 points"),
    ],
)
def test_bad_grids(vary, message):
    with pytest.raises(InputError, match=message):
        read_axes(vary)


def test_any_text_gives_values_or_a_message():
    pick, understood = random.Random(0), 0
    pieces = ["1", "20", "0.5", "..", ".", ":", "x", ",", " ", "MHz", "-", "[", "]", "{", "}", '"', "#", "\n", "é", "*"]
    for _ in range(1500):
        try:
            assert read_axes(["a=" + "".join(pick.choices(pieces, k=pick.randint(1, 7)))])["a"]
            understood += 1
        except InputError as error:
            assert str(error).startswith("--vary a")
    assert understood > 100
