"""`aiesim tiling -D` on a pattern in YAML."""

import pytest

import aiesim


@pytest.mark.parametrize("half", ["N / 2", "$(N/2)", "$H", "H"])
def test_macros_stand_for_numbers(half):
    text = f"buffer_dimension: [N]\ntiling_dimension: [{half}]\noffset: [{half}]\n"
    assert aiesim.tiling_order(text, defines={"N": "2*4", "H": 4}).tolist() == [4, 5, 6, 7]


def test_a_name_without_a_macro_says_how_to_give_one():
    with pytest.raises(aiesim.InputError, match="give -D N=VALUE"):
        aiesim.tiling_order("buffer_dimension: [N]\n")
    with pytest.raises(aiesim.InputError, match=r"must be a whole number, not 3\.5"):
        aiesim.tiling_order("buffer_dimension: [N / 2]\n", defines={"N": 7})
