import io
import random
import re

import numpy as np
import pytest

from aiesim.device.dtypes import DTYPES
from aiesim.errors import InputError
from aiesim.formats.plio import csv as plio_csv
from aiesim.formats.plio import read as plio_read
from aiesim.formats.plio import scan as plio_scan
from aiesim.formats.plio.read import read_plio
from aiesim.formats.plio.write import write_beats, write_csv_header

HEADER = "CMD, D, D, TLAST, TKEEP\n"


@pytest.fixture
def read(tmp_path):
    def read(text, dtype="int16", width=32, hex=False, suffix=None):
        path = tmp_path / f"d{suffix or ('.csv' if 'CMD' in text.upper() else '.txt')}"
        path.write_text(text, newline="")
        return read_plio(path, DTYPES[dtype], width, hex)

    return read


def written(values, dtype, width, times=None, last=None, csv=False):
    file, dtype = io.StringIO(), DTYPES[dtype]
    if csv:
        write_csv_header(file, dtype, width, times is not None)
    arrays = (None if each is None else np.array(each) for each in (times, last))
    write_beats(file, np.array(values, dtype.component), dtype, width, *arrays, csv)
    return file.getvalue()


def test_text_is_written_as_aiesimulator_does():
    text = written([1, -2, 3, 4, 5], "int32", 64, [3910400, 3912000, 4000000], [False, False, True])
    assert text == "T 3910400 ps\n1 -2 \nT 3912 ns\n3 4 \nT 4 us\nTLAST\n5 \n"
    assert written([5.610785961], "float", 32) == "5.610785961e+00 \n"


def test_csv_is_written_as_aiesimulator_does():
    assert written([1, -2, 3], "int32", 64, [3910400, 3912000], [False, True], csv=True) == (
        "CMD, D, D, TLAST, TKEEP, TIME_NS\nDATA:1, 1, -2, 0, -1, 3910.4\nDATA:1, 3, , 1, 0xf, 3912\n"
    )


@pytest.mark.parametrize("csv", [False, True])
@pytest.mark.parametrize("name", DTYPES)
def test_every_type_survives_a_round_trip_in_many_chunks(read, monkeypatch, name, csv):
    monkeypatch.setattr(plio_scan, "_CHUNK", 300)
    dtype, rng = DTYPES[name], np.random.default_rng(0)
    values = np.frombuffer(rng.bytes(16 * 50 + dtype.bytes), dtype.component).copy()
    with np.errstate(invalid="ignore"):
        values[values != values] = 0
    data = read(written(values, name, 128, np.arange(51) * 800, rng.random(51) < 0.2, csv), name, 128)
    assert data.values.dtype == dtype.component
    assert data.values.tobytes() == values.tobytes()


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("1 2\n3 4\n5 6", 3),
        ("\ufeff1\t2\r\n\r\n 3  +4 \r\n5 6\r\n\r\n", 4),
        ("T 10 ns\n1 2 \nT 10800 ps\nTLAST\n3 4 \nT 1 s\n5 6 \nTLAST\n", 7),
        ("1 2\nTLAST\n3\n4 5\n6\n", 5),
        ("1.0 2.000e+00\n3 4\n5 6\n", 3),
        (f"{HEADER}DATA, 1, 2, 0, -1\nDATA, 3, 4, 0, -1\nDATA, 5, 6, 1, -1\n\n", 4),
        ('COMMENT, x\ncmd,TLAST,D,D\n"DATA",0,"1",2\n,,,\nDATA:1,,3,4\nDATA,1,5,6\n', 6),
        (f"{HEADER}DATA, 1, 2\nDATA, 3, , 1, 0x3\nDATA, 4, , 1, 3\nDATA, 5, 6, 0, 0xF", 5),
        (f"{HEADER}DATA, 1, 2, 0, 0x0\nDATA, 3, 4, 1, 0x3\nDATA, 5, 6, 1, 0\n", 4),
    ],
)
def test_files_as_people_save_them(read, text, lines):
    data = read(text)
    assert (data.values.tolist(), data.lines) == ([1, 2, 3, 4, 5, 6], lines)


def test_csv_repeats_and_stalls(read):
    data = read(f"{HEADER}STALL\nDATA:2, 1, 2, 0, -1\nSTALL:10\nCOMMENT, x\nSTALL:5,,,\nDATA, 3, 4, 1, -1\n")
    assert (data.values.tolist(), data.stalls) == ([1, 2, 1, 2, 3, 4], {0: 1, 2: 15})


def test_stalls_may_be_padded_with_zeros_and_may_end_the_file(read):
    data = read(f"{HEADER}STALL:7,0,0,0,-1\nDATA:3,1,2,0,-1\nSTALL:4,0,0,0,-1\nSTALL\n")
    assert (data.values.tolist(), data.beats, data.stalls) == ([1, 2] * 3, 3, {0: 7, 3: 5})


def test_tkeep_counts_only_with_tlast_and_in_whole_words(read):
    rows = "CMD,D,D,D,D,TKEEP,TLAST\nDATA,1,2,3,4,0x0F,0\nDATA,5,6,0,0,0x0F,1\nDATA,7,8,9,10,0x1F,1\n"
    assert read(rows, width=64).values.tolist() == list(range(1, 11))


def test_a_short_last_beat_is_written_with_tlast():
    assert written([1, 2, 3], "int32", 64, csv=True).endswith("DATA:1, 1, 2, 0, -1\nDATA:1, 3, , 1, 0xf\n")


@pytest.mark.parametrize(("text", "line"), [("1 +2\n3.0 4\n5e0 6\n", 2), (f"{HEADER}DATA, 1, 2\nDATA, 3.0, 4\n", 3)])
def test_a_decimal_point_in_whole_numbers_earns_one_warning(read, text, line):
    (warning,) = read(text).warnings
    assert warning.where.endswith(f":{line}") and warning.cause.startswith("'3.0' has a decimal point")
    assert "AMD's simulator has been reported to skip such lines" in warning.cause
    assert read(text, "float", 64).warnings == read(text.replace(".0", "").replace("e0", "")).warnings == ()


def test_hexadecimal_is_the_bit_pattern(read):
    assert read("0xffff 10\n8000 7FFF\n", hex=True).values.tolist() == [-1, 16, -32768, 32767]
    assert read("3f800000\n", "float", hex=True).values.tolist() == [1.0]


def test_no_width_accepts_any_line_and_an_empty_file_has_no_values(read):
    assert read("1 2 3\n4\n", width=None).values.tolist() == [1, 2, 3, 4]
    for text, suffix in (("", ".txt"), ("\n\nTLAST\n", ".txt"), ("", ".csv"), (HEADER, ".csv")):
        assert (read(text, suffix=suffix).values.size, read(text, suffix=suffix).lines) == (0, 0)


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        ("1 2\n3 32768\n", {}, "d.txt:2: '32768' does not fit int16, which holds -32768 to 32767"),
        ("-1\n", {"dtype": "uint32"}, "'-1' does not fit uint32"),
        ("18446744073709551617 1\n", {}, "does not fit int16"),
        ("9223372036854775808\n", {"dtype": "int64", "width": 64}, "does not fit int64"),
        ("-1\n", {"dtype": "uint64", "width": 64}, "does not fit uint64"),
        ("1\n4e38\n", {"dtype": "float"}, ":2: '4e38' does not fit float"),
        ("1 70000\n", {"dtype": "float16"}, "does not fit float16"),
        ("1 2.5\n", {}, "'2.5' is not a whole number, as int16 needs"),
        ("1 -\n", {}, "'-' is not a decimal number"),
        ("1 2-3\n", {}, "'2-3' is not a decimal number"),
        ("1 ff\n", {}, "If the file is hexadecimal"),
        ("1,5 2\n", {}, "Use a decimal point"),
        ("1 -2\n", {"hex": True}, "'-2' is not a hexadecimal number"),
        ("1 10000\n", {"hex": True}, "which holds 16 bits a component"),
        ("1 2\n3\n4 5\n", {}, ":2: this line has 1 number, but a beat of a 32-bit PLIO of int16 has 2"),
        ("TLAST\n1 2 3\n", {}, ":2: this line has 3 numbers"),
        ("1 2\n3\n", {"dtype": "cint16", "width": None}, ":2: the last cint16 sample has no imaginary part"),
        ("T 10 weeks\n1 2\n", {}, ":1: 'T 10 weeks' is neither a time stamp nor TLAST"),
        ("1 2\n", {"dtype": "cint32"}, "a cint32 sample has 64 bits, so a 32-bit PLIO cannot carry it"),
        (HEADER, {"suffix": ".txt"}, "this is a CSV header"),
        ("\nCMD;D;D\n", {}, "d.csv:2: a CSV data file starts with a header of CMD"),
        ("CMD, D, D, TLST\n", {}, "unknown column 'TLST'.\nDid you mean 'TLAST'?"),
        ("CMD, D, D, TLAST, TLAST\n", {}, "the column TLAST is given twice"),
        ("CMD, D\n", {}, "the header has 1 D columns, but a beat of this PLIO has 2"),
        (f"{HEADER}DATA, 1, 2, 0, -1\nDATA, 1, 99999, 0, -1\n", {}, "d.csv:3: '99999' does not fit"),
        (f"{HEADER}WAIT, 1, 2, 0, -1\n", {}, "unknown command 'WAIT'"),
        (f"{HEADER}STALL, 100\n", {}, "a STALL row has data"),
        (f"{HEADER}DATA, 1, 2, 3, 0, -1\n", {}, "this row has 6 cells, but the header has 5"),
        (f"{HEADER}DATA, 1, 2, 3, -1\n", {}, "TLAST is '3'"),
        (f"{HEADER}DATA, 1, , 0, -1\n", {}, "a D cell is empty"),
        (f"{HEADER}DATA, 1, , 0, 0x3\n", {}, "mark a short beat with TLAST 1"),
        (f"{HEADER}DATA, 1, 2, 0, all\n", {}, "TKEEP is 'all'"),
        (f"{HEADER}DATA, 1, 2, 1, 0xc\n", {}, "TKEEP '0xc' does not keep the first whole int16 samples"),
        (f"{HEADER}DATA, 1, 2, 1, 0xf\n", {"dtype": "cint32", "width": 64}, "first whole cint32 samples"),
        (f"{HEADER}DATA, 1, 2, 1, 0\n", {"dtype": "int32", "width": 64}, "TKEEP 0 with TLAST keeps no byte"),
        (f"{HEADER}DATA:99999999999, 1, 2\n", {}, "more than the limit of 134,217,728 numbers"),
        pytest.param(f'{HEADER}DATA, "{"1" * 200_000}"\n', {}, "this is not a CSV row", id="long cell"),
    ],
)
def test_messages(read, text, settings, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read(text, **settings)


def test_on_damaged_files_the_quick_way_agrees_with_the_careful_one(read, monkeypatch):
    def outcome(*arguments, **settings):
        try:
            data = read(*arguments, **settings)
        except InputError as error:
            return str(error)
        return data.values.tobytes(), data.lines, data.stalls

    rng, understood = random.Random(0), 0
    pieces = [*"0123456789 \t\n\n,,.-+eT:x\0\x0c", "TLAST\n", "STALL:2\n", "9" * 20, "é"]
    for _ in range(500):
        dtype, csv = rng.choice(["int16", "cint16", "uint64", "float"]), rng.random() < 0.5
        times = rng.choice([None, np.arange(8) * 500])
        text = list(written(rng.choices(range(100), k=8), dtype, 64, times, np.arange(8) % 3 == 1, csv))
        for _ in range(rng.randint(0, 2)):
            at = rng.randrange(len(text))
            text[at : at + rng.randint(0, 2)] = rng.choices(pieces, k=rng.randint(0, 2))
        case = {"text": "".join(text), "dtype": dtype, "width": rng.choice([64, None]), "suffix": ".csv" * csv}
        with monkeypatch.context() as patch:
            patch.setattr(plio_scan, "_CHUNK", rng.choice([1, 20, 1000]))
            quick = outcome(**case)
        with monkeypatch.context() as patch:
            patch.setattr(plio_read, "plain_lines", lambda *_: None)
            patch.setattr(plio_csv, "plain_rows", lambda *_: None)
            assert quick == outcome(**case), case
        understood += not isinstance(quick, str)
    assert 150 < understood < 450
