"""Data files that hold packets."""

import numpy as np
import pytest

from aiesim.api.run import run
from aiesim.errors import InputError
from aiesim.formats.plio.packets import header_word, read_packets
from tests.packets.designs import INT32, WIDE, fan


def text_of(packets, per_line=4):
    lines = []
    for packet_id, data in packets:
        words = [header_word(packet_id, None), *data]
        beats = [" ".join(map(str, words[at : at + per_line])) for at in range(0, len(words), per_line)]
        lines += [*beats[:-1], "TLAST", beats[-1]]
    return "\n".join(lines) + "\n"


def contents(path):
    file = read_packets(path, 128)
    parts = np.split(file.payload.view(np.int32), np.cumsum(file.sizes)[:-1])
    return [(packet_id, part.tolist()) for packet_id, part in zip(file.ids, parts, strict=True)]


PACKETS = [(packet_id, [-n, n, n, n, n + 1]) for n, packet_id in enumerate([1, 0, 0, 1] * 2)]


@pytest.fixture
def fed(tmp_path):
    def design(text, name="in.txt", **options):
        (tmp_path / name).write_text(text)
        return fan(2, source={"file": tmp_path / name}, size=5, **options)

    return design


def test_headers_are_those_of_amds_guide():
    assert header_word(0, None) == 0x8FFF0000 == 2415853568
    assert header_word(1, None) == 0x0FFF0001
    assert header_word(2, (3, 4)) == 2 | 4 << 16 | 3 << 21 | 1 << 31


@pytest.mark.parametrize("form", ["txt", "csv"])
def test_a_file_decides_the_branches_and_packets_come_out_whole(fed, tmp_path, form):
    result = run(fed(text_of(PACKETS), sink={"format": form}), out=tmp_path / "out")
    assert result.verdict == "pass"
    branches = [[packet for packet in PACKETS if packet[0] == branch] for branch in (0, 1)]
    assert contents(tmp_path / "out" / f"dout.{form}") == [
        each for turn in zip(*branches, strict=True) for each in turn
    ]


def test_an_output_is_an_input_and_a_reference(fed, tmp_path):
    run(fed(text_of(PACKETS), sink={"format": "csv"}), out=tmp_path / "out")
    output = tmp_path / "out" / "dout.csv"
    expect = [{"at": "dout", "file": output}]
    assert run(fed(output.read_text(), "again.csv", expect=expect)).verdict == "pass"
    assert run(fed(text_of(PACKETS).replace("-7", "-8"), expect=expect)).verdict == "fail"


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    (tmp_path / "in.txt").write_text(
        "\ufeff" + text_of(PACKETS).replace(" ", "\t").replace("\n", " \r\n\r\n"), newline=""
    )
    assert contents(tmp_path / "in.txt") == PACKETS


def test_the_pauses_of_a_packet_file_count(fed):
    rows = [f"DATA, {header_word(n, None)}, 1, 2, 3, 0, -1\nDATA, 4, 5, , , 1, 0xff\nSTALL:98\n" for n in (0, 1)]
    design = fed("CMD, D, D, D, D, TLAST, TKEEP\n" + "".join(rows) * 4, "in.csv")
    result = run(design, set=["sources.din.clock=100 MHz"]).to_dict()
    assert result["ports"]["din"]["mb_per_s"] == pytest.approx(4 * 5 * 100 / 100, rel=0.01)


def plain(tmp_path, text):
    (tmp_path / "in.txt").write_text(text)
    return {
        "sources": {"din": WIDE | {"file": tmp_path / "in.txt", "clock": "20 MHz"}},
        "buffers": {"mem": INT32 | {"shape": [6], "num_buffers": 2}},
        "sinks": {"dout": WIDE},
        "connections": [{"from": "din", "to": "mem"}, {"from": "mem", "to": "dout"}],
    }


def test_a_circuit_carries_a_packet_file_as_it_is(tmp_path):
    result = run(plain(tmp_path, text_of(PACKETS)), out=tmp_path / "out")
    assert contents(tmp_path / "out" / "dout.txt") == PACKETS
    assert result.to_dict()["ports"]["din"]["mb_per_s"] == pytest.approx(4 * 6 * 20 / 2)
    with pytest.raises(InputError, match="'2415853569' does not fit int32"):
        run(plain(tmp_path, text_of(PACKETS).replace("2415853568", "2415853569")))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 2 3 4\n", r"in.txt:1: this file feeds or checks packets, but has no TLAST"),
        (text_of(PACKETS) + "1 2 3 4\n", r"in.txt:25: .* but its last has no TLAST"),
        (text_of([(0, [])]), r"in.txt:2: this packet has a header and no data"),
        (text_of([*PACKETS, (7, [1])]), r"in.txt:26: this packet has the id 7, but din has connections only for 0, 1"),
        (text_of(PACKETS[:1]), r"no packet of in.txt has the id 0, so k0.in\[0\] starves"),
        (text_of([(0, [1 << 32])]), r"in.txt:2: '4294967296' does not fit"),
    ],
)
def test_faults_of_a_file(fed, text, message):
    with pytest.raises(InputError, match=message):
        run(fed(text))


def test_a_file_has_its_own_sizes(fed):
    with pytest.raises(InputError, match="have the sizes that its file gives them"):
        run(fed(text_of(PACKETS)), set=["connections.0.packet_size=5"])
