"""Data in and out of a run: files, references, arrays and Python kernels."""

import numpy as np
import pytest

import aiesim
from tests.designs.graphs import Saved, buffer, chain, changed, columns, failure, graph, kernel, plio, port

RAMP = plio(data="ramp")


def numbers(path, values):
    path.write_text("".join(f"{a} {b}\n" for a, b in np.reshape(values, (-1, 2))))
    return str(path)


def beats(path):
    """(picoseconds, TLAST, values) for each beat of an output file."""
    found, last = [], False
    for words in map(str.split, path.read_text().splitlines()):
        if words[0] == "T":
            time, last = int(words[1]) * {"ps": 1, "ns": 10**3, "us": 10**6}[words[2]], False
        elif words == ["TLAST"]:
            last = True
        else:
            found.append((time, last, list(map(int, words))))
    return found


@pytest.mark.parametrize("node", [buffer(16, num_buffers=2), kernel(100, 16)], ids=["buffer", "kernel"])
def test_out_has_the_values_their_times_and_tlast_after_each_block(node, tmp_path):
    result = aiesim.run(chain(din=RAMP, node=node), iterations=50, out=tmp_path)
    times, lasts, values = zip(*beats(tmp_path / "dout.txt"), strict=True)
    assert np.array_equal(np.ravel(values), np.arange(800))
    assert list(lasts) == ([False] * 7 + [True]) * 50
    assert set(np.diff(times) % 1600) == {0}  # edges of the 625 MHz clock
    assert np.diff(times).min() == 1600
    assert 3200 / (times[-1] - times[0] + 1600) * 1e6 == pytest.approx(result.ports["dout"].average_mb_per_s)


def test_out_is_the_same_whether_later_iterations_are_computed_or_simulated(tmp_path):
    scenario = chain(din=plio(clock="417 MHz"), mem=buffer(6, 7, num_buffers=2), k=kernel(90, 21))
    for full in (False, True):
        aiesim.run(changed(scenario, to_k={"read": columns(6, 7)}), iterations=400, full=full, out=tmp_path / str(full))
    assert (tmp_path / "True/dout.txt").read_text() == (tmp_path / "False/dout.txt").read_text()


def test_out_as_csv_can_be_read_back(tmp_path):
    aiesim.run(chain(din=RAMP, mem=buffer(4), dout=plio(format="csv")), iterations=2, out=tmp_path)
    header, *rows = [line.replace(" ", "").split(",") for line in (tmp_path / "dout.csv").read_text().splitlines()]
    assert header == ["CMD", "D", "D", "TLAST", "TKEEP", "TIME_NS"]
    assert [row[:5] for row in rows] == [["DATA:1", str(2 * n), str(2 * n + 1), str(n % 2), "-1"] for n in range(4)]
    again = aiesim.run(chain(din=plio(file=str(tmp_path / "dout.csv")), mem=buffer(4)), keep_data=True)
    assert list(again.data["dout"]) == list(range(8))


def test_a_deadlock_writes_what_had_arrived(tmp_path):
    nodes = {"din": RAMP, "mem": buffer(512), "k": kernel(1, [8, 8], 8), "dout": plio(), "tap": plio()}
    wires = ["din > mem", "din > k.in[0]", "mem > k.in[1]", "k > dout", "din > tap"]
    result = aiesim.run(graph(nodes, wires), out=tmp_path)
    arrived = [value for _, _, values in beats(tmp_path / "tap.txt") for value in values]
    assert result.verdict == "deadlock"
    assert 16 < len(arrived) == result.ports["tap"].samples < 512
    assert arrived == list(range(len(arrived)))
    assert (tmp_path / "dout.txt").read_text() == ""


@pytest.fixture
def transposing(tmp_path):
    """A design with two 4 x 4 blocks of input, against a reference with these values."""

    def build(values, top=None, **expectation):
        expect = [{"at": "dout", "file": numbers(tmp_path / "golden.txt", values), **expectation}]
        din = plio(file=numbers(tmp_path / "in.txt", range(32)))
        scenario = chain({"expect": expect, **(top or {})}, din=din, mem=buffer(4, 4))
        return Saved(changed(scenario, to_dout={"read": columns(4, 4)}), tmp_path)

    return build


GOLDEN = np.arange(32).reshape(2, 4, 4).transpose(0, 2, 1).ravel()


def test_a_reference_that_matches(transposing):
    result = transposing(GOLDEN).run()
    assert result.headline.startswith("PASS: values match the reference.")
    assert result.checks[0].message == "32 samples match golden.txt"


def test_a_wrong_value_and_a_tolerance(transposing):
    wrong = GOLDEN + 2 * (np.arange(32) == 31)
    design = transposing(wrong)
    text = "sample 31 at dout is wrong: expected 33, as in golden.txt, got 31."
    assert failure(design.run(), "values").startswith(design.at("expect[0]") + text)
    assert not transposing(wrong, tolerance=1.5).run().ok
    assert transposing(wrong, tolerance=2).run().ok


@pytest.mark.parametrize(
    ("sent", "wanted", "ok"),
    [(1 << 60, (1 << 60) + 3, False), (1 << 60, (1 << 60) - 2, True), (-1, 1, True), ((1 << 63) - 1, -1 << 63, False)],
)
def test_a_tolerance_is_exact_for_the_largest_integers(sent, wanted, ok, tmp_path):
    for name, value in ("in.txt", sent), ("golden.txt", wanted):
        (tmp_path / name).write_text(f"{value}\n")
    expect = [{"at": "dout", "file": str(tmp_path / "golden.txt"), "tolerance": 2}]
    din = plio(dtype="int64", file=str(tmp_path / "in.txt"))
    assert aiesim.run(chain({"expect": expect}, din=din, dout=plio(dtype="int64"))).ok == ok


def test_a_reference_that_is_too_short(transposing, tmp_path):
    with pytest.raises(aiesim.InputError, match="it has 30 samples, and the run gives 32 samples") as error:
        transposing(GOLDEN[:30]).run()
    assert error.value.where == f"{tmp_path / 'golden.txt'}:15"


def test_a_reference_longer_than_the_whole_run_fails_unless_iterations_are_stated(transposing):
    longer = [*GOLDEN, *GOLDEN]
    assert "the whole input gives 32 samples at dout, but golden.txt has 64." in failure(
        transposing(longer).run(), "values"
    )
    assert (
        transposing(longer, {"iterations": 2}).run().checks[0].message == "the first 32 of 64 samples match golden.txt"
    )


def test_a_reference_covers_the_patterns_before_it(tmp_path):
    expect = [{"at": "mem.in[0]", "same_as": "din"}, {"at": "dout", "file": numbers(tmp_path / "golden.txt", GOLDEN)}]
    scenario = chain({"expect": expect}, din=RAMP, k=kernel(9, 16), mem=buffer(4, 4))
    result = aiesim.run(changed(scenario, to_dout={"read": columns(4, 4)}), iterations=2)
    assert result.unchecked == ["rate"]


def test_the_host_fills_and_empties_external_buffers(tmp_path):
    nodes = {"a": buffer(4, 4, external=True, file=numbers(tmp_path / "in.txt", range(32)))}
    nodes |= {"k": kernel(5, 8), "b": buffer(16, external=True)}
    result = aiesim.run(graph(nodes, [{"from": "a", "to": "k", "read": columns(4, 4)}, "k > b"]), keep_data=True)
    assert np.array_equal(result.data["b"], GOLDEN)


def test_the_hosts_side_of_an_external_buffer_can_be_checked():
    nodes = {"a": buffer(4, 4, external=True), "b": buffer(16, external=True)}
    scenario = graph(nodes, [{"from": "a", "to": "b", "read": columns(4, 4)}])
    assert aiesim.run(scenario | {"expect": [{"at": "b", "same_as": "a", "max_latency": "1 us"}]}).verdict == "fail"
    assert aiesim.run(
        scenario | {"expect": [{"at": "b", "same_as": "a", "transposed": [4, 4], "max_latency": "1 us"}]}
    ).ok


def test_a_python_kernel_sees_its_margin():
    taps = np.array([1, -2, 3, 4, -5])
    fir = kernel(50, port(16, margin=4), 16, function=lambda window: np.convolve(window, taps, "valid"))
    data = aiesim.run(chain(fir=fir), keep_data=True, iterations=5000).data
    assert np.array_equal(data["dout"], np.convolve(data["din"], taps)[:80000])


def test_a_python_kernel_with_several_ports_of_each_kind():
    inputs = [port(8), port(1, kind="parameter"), port(4, kind="stream")]
    both = kernel(9, inputs, [port(4, dtype="float"), 8], function=lambda a, b: (b / 2, a[::-1]))
    nodes = {"a": plio(), "b": plio(), "k": both, "half": plio(dtype="float"), "back": plio()}
    wires = ["a > k.in[0]", "b > k.in[2]", "k.out[0] > half", "k.out[1] > back"]
    data = aiesim.run(graph(nodes, wires), keep_data=True).data
    assert np.array_equal(data["half"], data["b"] / 2)
    assert np.array_equal(data["back"], data["a"].reshape(8, 8)[:, ::-1].ravel())


def test_a_python_kernel_with_asynchronous_ports():
    """The offset is acquired in the second call of each three, and the result is given in the third."""
    ports = [4, port(1, every=3, at_call=1)], [4, port(1, every=3, at_call=2)]
    nodes = {"din": plio(), "offset": plio(), "dout": plio(), "first": plio()}
    nodes["k"] = kernel(9, *ports, function=lambda block, offset: (block + offset, block[:1]))
    wires = ["din > k.in[0]", "offset > k.in[1]", "k.out[0] > dout", "k.out[1] > first"]
    data = aiesim.run(graph(nodes, wires), keep_data=True).data
    blocks = data["din"].reshape(24, 4)
    assert np.array_equal(data["dout"].reshape(24, 4), blocks + np.r_[0, data["offset"].repeat(3)][:24, None])
    assert np.array_equal(data["first"], blocks[2::3, 0])


def test_a_python_kernel_that_returns_the_wrong_size():
    with pytest.raises(aiesim.InputError, match=r"returned 7 int32 values for k.out\[0\]"):
        aiesim.run(chain(k=kernel(9, 8, function=lambda block: block[1:])))


@pytest.mark.parametrize("sink", [{"interface": "gmio"}, {"shape": [4], "external": True}], ids=["GMIO", "external"])
def test_out_writes_64_bit_samples_that_leave_by_dma(sink, tmp_path):
    scenario = chain(
        din=plio(dtype="int64", data="ramp"), k=kernel(9, port(4, dtype="int64")), dout={"dtype": "int64", **sink}
    )
    aiesim.run(scenario, iterations=2, out=tmp_path)
    lines = (tmp_path / "dout.txt").read_text().splitlines()
    assert [int(line) for line in lines if "T" not in line] == list(range(8))


def test_a_gmio_writes_wide_samples_one_to_a_line(tmp_path):
    nodes = {"din": plio(dtype="int64", width=64, data="ramp"), "dout": {"dtype": "int64", "interface": "gmio"}}
    aiesim.run(graph(nodes, ["din > dout"]), iterations=3, out=tmp_path)
    assert (tmp_path / "dout.txt").read_text().split("\n")[1::2] == ["0 ", "1 ", "2 "]
