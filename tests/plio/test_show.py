import pytest

from aiesim.api.tiling import tiling_order
from tests.access.ports import tiling


@pytest.fixture
def show(cli, tmp_path):
    def show(values, *arguments):
        (tmp_path / "d.txt").write_text("".join(f"T {800 * n} ps\n{value} \n" for n, value in enumerate(values)))
        return cli("show", tmp_path / "d.txt", *arguments)

    return show


def test_the_4d_layout_puts_layers_side_by_side(show):
    order = tiling_order(tiling([4, 4, 4, 4], [4, 1, 1, 4], (), (2, 1, 4), (1, 1, 4))).tolist()
    lines = show(order * 2, "4D", 4, 4, 4, 4, 0).out.splitlines()
    assert lines[:3] == [
        "4D tiles: columns = 4, rows = 4, layers = 4, images = 4",
        "Tile: 0",
        "  0   1   2   3     16  17  18  19     32  33  34  35     48  49  50  51",
    ]
    assert [list(map(int, line.split())) for line in lines[2:] if line] == [
        [order[((image * 4 + layer) * 4 + row) * 4 + column] for layer in range(4) for column in range(4)]
        for image in range(4)
        for row in range(4)
    ]


def test_the_3d_layout_indents_each_layer(show):
    lines = show(range(16), "3D", 2, 2, 2, 1).out.splitlines()
    assert lines[1:] == ["Tile: 1", "Layer = 0", " 8  9", "10 11", "\tLayer = 1", "\t12 13", "\t14 15", "-" * 40]


@pytest.mark.parametrize(
    ("selection", "tiles"), [([], "0123"), (["*"], "0123"), ([2], "2"), ([1, 9], "123"), ([4], "")]
)
def test_selection(show, selection, tiles):
    outcome = show(range(16), "2D", 2, 2, *selection)
    assert "".join(line[6] for line in outcome.out.splitlines() if line.startswith("Tile:")) == tiles
    assert ("The file ends before tile 4" in outcome.out) == (not tiles)


@pytest.mark.parametrize(
    ("mode", "columns", "shown"), [("1Do", 50, 50), ("1Do", 51, 41), ("1DO", 31, 21), ("1D", 99, 99)]
)
def test_long_rows_are_shortened_on_request(show, mode, columns, shown):
    assert len(show(range(columns), mode, columns).out.splitlines()[2].split()) == shown


def test_a_last_tile_that_is_not_full_says_so_whatever_its_size(show):
    assert "Tile: 0 (only 3 of" in show(range(3), "4D", *[10**12] * 4).out


def test_floats_complex_and_hexadecimal(show):
    assert "\n 0.1 -2.0\n" in show(["1.000000015e-01", "-2"], "1D", 2).out
    assert "\n1-2j 3+4j\n" in show([1, -2, 3, 4], "1D", 2, "--dtype", "cint16").out
    assert "\n-1 16\n" in show(["ff", "10"], "1D", 2, "--dtype", "int8", "--hex").out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["5D", 1], "unknown mode '5D'"),
        (["2D", 4], "2D takes 2 to 4 numbers, not 1"),
        (["1D", 0], "'0' is not a size"),
        (["1D", 4, "x"], "'x' is not the number of a tile"),
        (["1D", 4, 3, 1], "the last tile, 1, comes before the first, 3"),
        (["1D", 4, "--dtype", "int"], "unknown type 'int'"),
        (["1D", 4, "--hex"], "Give --dtype"),
        (["1D", 4], "d.txt:4: 'oops' is not a decimal number"),
    ],
)
def test_messages(show, arguments, message):
    outcome = show([1.5, "oops"], *arguments)
    assert (outcome.status, outcome.out, message in outcome.err) == (2, "", True)


def test_tkeep_without_a_dtype(cli, tmp_path):
    path = tmp_path / "d.csv"
    path.write_text("CMD, D, D, TLAST, TKEEP\nDATA, 7, 8, 0, 0\nDATA, 9, 0, 1, 0x0F\n")
    assert "\n7 8 9\n" in cli("show", path, "1D", 3).out
    path.write_text(f"CMD{', D' * 8}, TLAST, TKEEP\nDATA, 1, 2, 0, 0, 0, 0, 0, 0, 1, 0xF\n")
    assert "depends on their type.\nGive --dtype." in cli("show", path, "1D", 2).err
    assert "\n1 2\n" in cli("show", path, "1D", 2, "--dtype", "std::int16_t").out
