import pytest

from aiesim.api.run import run
from aiesim.formats.plio.packets import header_word
from aiesim.frontends.adf.importing import import_graph
from tests.adf.sources import GRAPHS


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    """The data file has ids that are not the branches' numbers."""
    folder = tmp_path_factory.mktemp("data")
    packets = [f"{header_word(packet_id, None)}\n1\n2\n3\nTLAST\n4\n" for packet_id in (5, 9)]
    (folder / "packets.txt").write_text("".join(packets) * 8)
    return import_graph(GRAPHS / "packets.h", includes=[folder])


def keys(imported, *names, start=""):
    connections = [each for each in imported.scenario.connections if each.from_.startswith(start)]
    return {each.to: tuple(getattr(each, name) for name in names) for each in connections}


def test_it_runs_and_keeps_the_orders_that_are_fixed(imported):
    pairs = ("rows_out", "rows_in"), ("lanes_out_0", "lanes_in_0"), ("lanes_out_1", "lanes_in_1")
    result = run(imported.scenario, [{"expect": [{"at": at, "same_as": source} for at, source in pairs]}])
    assert result.verdict == "pass", result.headline
    assert [check.ok for check in result.checks if check.kind == "order"] == [True] * 3


def test_branches_become_ids(imported):
    assert keys(imported, "packet_id", start="pair_in") == {"mixed_0.in[0]": (0,), "mixed_1.in[0]": (1,)}
    assert keys(imported, "packet_id", "merge_order", start="row_2") == {"after.in[0]": (2, 2)}
    assert keys(imported, "packet_id", "merge_order", start="mixed_1") == {"pair_out": (1, None)}
    assert keys(imported, "packet_id", "shared_stream", start="left") == {
        "right_0.in[0]": (0, "wire"),
        "right_1.in[0]": (1, "wire"),
    }
    assert imported.scenario.sources["pair_in"].dtype == "int32"


def test_a_data_file_tells_ids_and_sizes(imported):
    assert keys(imported, "packet_id", start="filed_in") == {"reader_0.in[0]": (5,), "reader_1.in[0]": (9,)}
    reader = imported.scenario.kernels["reader_1"]
    assert [(port.kind, port.size) for port in reader.inputs + reader.outputs] == [("stream", 4)] * 2
    assert any("filed_in: the ids of its data file, 5, 9, are" in note for note in imported.assumed)


def test_branches_that_take_more_get_longer_packets(imported):
    assert imported.scenario.kernels["dealer"].outputs[0].size == 16 + 48
    assert keys(imported, "packet_size", start="dealer") == {"dealt_0.in[0]": (16,), "dealt_1.in[0]": (48,)}
    assert keys(imported, "packet_size", start="uneven_in") == {"often.in[0]": (48,), "seldom.in[0]": (16,)}
