"""A message about a value says how to write one that will do."""

import pytest


@pytest.mark.parametrize(
    ("setting", "fix"),
    [
        ("iterations=0", "Give a larger number, or leave the key out. How many iterations"),
        ("buffers.mem.shape=[0]", "Give a larger number. "),
        ("iterations=1,000", "Write it without commas or spaces."),
        ("iterations=true", "Write it in digits alone, such as 1024."),
        ("sources.din.hex=maybe", "Write true or false, without quotes."),
        ("description=[1]", "Write one word, or put the text in quotes."),
        ("sources.din.file=7", "Write its path, such as data/input.txt."),
    ],
)
def test_a_value_of_the_wrong_kind(setting, fix, cli):
    outcome = cli("expand", "wrong_tiling", "--set", setting)
    assert outcome.status == 2 and outcome.err.splitlines()[1].startswith(fix)


def test_a_thousands_comma_in_a_shape(cli):
    outcome = cli("tiling", "-", "--shape", "2,1,024")
    assert outcome.status == 2 and "a comma in --shape 2,1,024 separates two sizes." in outcome.err
