"""Pasted text in which a name has no one value, or a list has no entry."""

import pytest

import aiesim

COLUMNS = "tiling_parameters t = {{2, 2}, {1, 2}, {0, 0}, {{0, 1, 2}}};\n"
ROWS = "tiling_parameters t = {{2, 2}, {2, 2}, {0, 0}};\n"
PYTHON = "sizes = [2, 2]\nstrides = [1, 2]\n"


def test_a_cpp_variable_that_is_defined_twice():
    with pytest.raises(aiesim.InputError, match=":2: 't' is defined a second time"):
        aiesim.tiling_order(COLUMNS + ROWS)
    assert aiesim.tiling_order(COLUMNS + COLUMNS).tolist() == [0, 2, 1, 3]


@pytest.mark.parametrize(
    "text",
    [
        PYTHON + "offset = 1\noffset += 2\n",
        PYTHON + "for offset in range(3):\n    pass\n",
        "for offset in range(3):\n    pass\nsizes=[2, 2], strides=[1, 2], offset=offset\n",
    ],
)
def test_a_python_offset_that_changes_is_not_taken_as_0(text):
    with pytest.raises(aiesim.InputError, match="'offset' has no one value here"):
        aiesim.tiling_order(text)
    assert aiesim.tiling_order(text, defines={"offset": 3}).tolist() == [3, 5, 4, 6]


def test_a_python_argument_whose_value_was_not_pasted():
    with pytest.raises(aiesim.InputError, match="unknown name 'offset'"):
        aiesim.tiling_order("sizes=[2, 2], strides=[1, 2], offset=offset\n")


def test_an_empty_list_of_dimensions_is_no_pattern():
    text = (
        "aie.objectfifo @f(%a dimensionsToStream [], {%b dimensionsFromStream [<2, 1>, <2, 2>]}, 2 : i32)"
        " : !aie.objectfifo<memref<4xi32>>"
    )
    assert aiesim.tiling_order(text).tolist() == [0, 2, 1, 3]
