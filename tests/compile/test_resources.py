"""Clocks, interfaces, cores and kernel memory against the device."""

import pytest

import aiesim
from tests.compile.common import compiled, stream
from tests.designs.graphs import (
    Saved,
    buffer,
    chain,
    changed,
    failure,
    gmio,
    graph,
    kernel,
    lanes,
    plio,
    port,
    tiles,
    wire,
)

MEMORY = 16384  # words in a compute tile


def joining(inputs, top=None, **fields):
    """A kernel with these inputs, each from a source, and a small output."""
    nodes = {f"s{n}": plio() for n in range(len(inputs))} | {"k": kernel(9, inputs, 4, **fields), "dout": plio()}
    return graph(nodes, [*(f"s{n} > k.in[{n}]" for n in range(len(inputs))), "k > dout"], **top or {})


def single(size):
    return port(size, single_buffer=True)


def kernels(count, size=8):
    return chain({"device": "xcve2302"}, **{f"k{n}": kernel(9, size) for n in range(count)})


def inputs(count, **fields):
    return lanes(count, graph({"din": plio(**fields), "k": kernel(9, [8], [])}, ["din > k"]))


def cascade(first, second):
    link = port(16, kind="cascade")
    return chain(a=kernel(9, 16, link, **first), b=kernel(9, link, 16, **second))


SMALL = {"device": "xcve2302"}
STREAM, SLICES = stream(8), [tiles([n]) for n in range(1, 10)]
JOINING = graph(
    {"din": plio(), "k": kernel(9, 8, [8, 8, 8]), "mem": buffer(8, 3), "dout": plio()},
    [
        "din > k",
        *(wire(f"k.out[{n}]", f"mem.in[{n}]", write=tiles([8, 1], offset=[0, n])) for n in range(3)),
        "mem > dout",
    ],
)
# name: (scenario, the entry that the message points at, its start, a scenario that follows the fix)
ILLEGAL = {
    "array clock": (
        chain({"aie_clock": "1300 MHz"}), "aie_clock", "the array runs at 1300 MHz, but grade -2M allows 1250 MHz.",
        chain({"aie_clock": "1300 MHz", "speed_grade": "-2H"}),
    ),
    "PL clock": (
        chain({"speed_grade": "-1L"}, dout=plio(clock="500 MHz")), "din",
        "din runs at 625 MHz, but grade -1L allows 500 MHz.",
        chain({"speed_grade": "-1L"}, din=plio(width=128, clock="312.5 MHz"), dout=plio(clock="500 MHz")),
    ),
    "a narrow PLIO": (
        chain(din=plio(dtype="cfloat", width=32)), "din", "din is 32 bits wide, less than one cfloat sample.",
        chain(din=plio(dtype="cfloat")),
    ),
    "a PLIO on an NPU": (
        chain({"device": "npu2"}, dout=gmio()), "din", "din is a PLIO, but npu2 has no programmable logic.",
        chain({"device": "npu2"}, din=gmio(), dout=gmio()),
    ),
    "too many PLIOs": (
        lanes(37, chain(SMALL, dout=plio(width=128))), "dout_36",
        "37 PLIOs lead out of the array and need 74 ports (a pair for each of 128 bits), and the 12 columns that they "
        "can use have 72: dout_0, dout_1",
        lanes(36, chain(SMALL, dout=plio(width=128))),
    ),
    "too many streams to the PL": (
        lanes(57, chain(SMALL, mem=buffer(8))), "connections[113]",
        "57 streams must enter the tiles of columns 2 to 13 in the interface row, and only 56 wires lead in",
        lanes(56, chain(SMALL, mem=buffer(8))),
    ),
    "fast inputs of 128 bits": (
        inputs(25, width=128) | SMALL, "din_24",
        "25 PLIOs lead into the array and need 50 ports (a pair for each of 128 bits), and the 12 columns that they "
        "can use have 48 with registers for a fast clock",
        inputs(25, width=128) | SMALL | {"pl_register_threshold": "625 MHz"},
    ),
    "fast inputs": (
        inputs(7) | {"pl_columns": [9, 9]}, "din_6",
        "7 PLIOs lead into the array, and column 9 has 6 with registers for a fast clock: din_0, din_1, din_2, din_3, "
        "din_4, din_5, din_6.\nPin some to other columns, or leave them unpinned. Or raise the compiler's --pl-reg",
        inputs(7, clock="156.25 MHz") | {"pl_columns": [9, 9]},
    ),
    "too many GMIOs": (
        lanes(25, chain(din=gmio())), "din_24",
        "25 interface DMA channels lead into the array, and the 12 columns that they can use have 24",
        lanes(24, chain(din=gmio())),
    ),
    "too many external buffers": (
        lanes(25, chain(dout=buffer(8, external=True))), "dout_24",
        "25 interface DMA channels lead out of the array", lanes(24, chain(dout=buffer(8, external=True))),
    ),
    "an external buffer's BDs": (
        chain(dout=buffer(8, external=True, num_buffers=17)), "connections[0]",
        "dout.in[0] needs 17 BDs for its copies, and an interface tile has 16.",
        chain(dout=buffer(8, external=True, num_buffers=16)),
    ),
    "too many streams down": (
        lanes(51, JOINING), "connections[253]",
        "153 streams must enter the tiles of columns 0 to 37 from the interface row to memory row 1, and only 152",
        lanes(50, JOINING),
    ),
    "too many cores": (
        kernels(35), "k34", "the kernels need 35 cores, and xcve2302 has 34.",
        changed(kernels(35), k0={"core": "both"}, k1={"core": "both"}),
    ),
    "the array's memory": (
        kernels(34, MEMORY // 2), "k33",
        "k0.in[0], k0.out[0], k1.out[0], k2.out[0], k3.out[0], k4.out[0], k5.out[0], k6.out[0] and 27 more need "
        "2,293,760 bytes, and the array has 2,228,224.",
        kernels(33, MEMORY // 2),
    ),
    "a buffer larger than a memory": (
        joining([single(MEMORY + 4)]), "k", "k.in[0] is 65,552 bytes, and a compute tile's memory has 65,536.",
        joining([single(MEMORY)]),
    ),
    "a margin counts": (
        joining([port(MEMORY // 2, margin=4)]), "k", "k.in[0] is 32,784 bytes, its DMA needs both copies in one tile",
        joining([port(MEMORY // 2, margin=4, single_buffer=True)]),
    ),
    "more than four memories": (
        joining([MEMORY // 2] * 4), "k",
        "k.in[0], k.in[1], k.in[2], k.in[3], k.out[0] need 262,176 bytes, and the 4 tiles that k addresses have "
        "262,144.",
        joining([MEMORY // 2] * 3 + [single(MEMORY // 2)]),
    ),
    "buffers that add up but do not pack": (
        joining([single(9000)] * 5), "k",
        "k.in[0], k.in[1], k.in[2], k.in[3], k.in[4], k.out[0] cannot be packed into the 4 tiles that k addresses",
        joining([single(8000)] * 5),
    ),
    "a core in a corner": (
        joining([MEMORY // 2] * 2, tile=[0, 0]), "k",
        "k.in[0], k.in[1], k.out[0] need 131,104 bytes, and the 2 tiles that k addresses have 131,072.",
        joining([MEMORY // 2] * 2, tile=[1, 0]),
    ),
    "a device with two rows": (
        joining([MEMORY // 2] * 3, {"device": "xcve2302"}), "k",
        "k.in[0], k.in[1], k.in[2], k.out[0] need 196,640 bytes, and the 3 tiles that k addresses",
        joining([MEMORY // 2] * 3),
    ),
    "nine input DMAs": (
        joining([8] * 9), "k",
        "k.in[0], k.in[1], k.in[2], k.in[3], k.in[4], k.in[5], k.in[6], k.in[7] and 1 more need 9 input DMA channels",
        joining([8] * 8),
    ),
    "a kernel port's BDs": (
        changed(chain(k=kernel(9, 16)), to_dout={"read": SLICES}), "k",
        "k.out[0] needs 18 BDs for its copies, and a compute tile has 16.",
        changed(chain(k=kernel(9, 16, single(16))), to_dout={"read": SLICES}),
    ),
    "two stream inputs": (
        joining([STREAM, STREAM]), "k", "k has 2 stream inputs (k.in[0], k.in[1]), and a core has 1.",
        joining([STREAM, 8]),
    ),
    "two stream inputs on a shared core": (
        chain(a=kernel(9, STREAM, 8, core="c"), b=kernel(9, STREAM, 8, core="c")), "b",
        "a+b has 2 stream inputs (a.in[0], b.in[0]), and a core has 1.",
        chain(a=kernel(9, STREAM, 8), b=kernel(9, STREAM, 8)),
    ),
    "a cascade across the array": (
        cascade({"tile": [1, 1]}, {"tile": [3, 1]}), "b",
        "a cascade joins neighbouring cores, and those of a and b are not neighbours.",
        cascade({"tile": [1, 1]}, {"tile": [2, 1]}),
    ),
    "a cascade to the west": (
        cascade({"tile": [2, 1]}, {"tile": [1, 1]}), "b",
        "a cascade leaves a core only to the south or east, and b is west of a.", cascade({"tile": [2, 1]}, {}),
    ),
    "a cascade to the north": (
        cascade({"tile": [1, 1]}, {"tile": [1, 2]}), "b",
        "a cascade leaves a core only to the south or east, and b is north of a.",
        cascade({"tile": [1, 1]}, {"tile": [1, 0]}),
    ),
    "many copies in one tile": (
        joining([port(MEMORY // 2, num_buffers=3)]), "k",
        "k.in[0] is 32,768 bytes, its DMA needs all 3 copies in one tile", joining([port(MEMORY // 2, num_buffers=2)]),
    ),
    "a cascade within a core": (cascade({"core": "c"}, {"core": "c"}), "b", "a cascade joins", cascade({}, {})),
    "a core that is not there": (
        joining([8], tile=[0, 8]), "k",
        "k is pinned to compute tile [0, 8], which xcve2802 lacks.\nChoose one from [0, 0] to [37, 7].",
        joining([8], tile=[37, 7]),
    ),
    "a buffer to the east": (
        joining([port(8, tile=[3, 2])], tile=[2, 2]), "k",
        "k.in[0] is pinned to tile [3, 2], out of reach of its core at [2, 2].",
        joining([port(8, tile=[1, 2])], tile=[2, 2]),
    ),
    "half a word": (
        joining([port(3, dtype="int16")]), "k",
        "k.in[0] moves 3 int16 samples (6 bytes), but streams carry 32-bit words.\nMake its size a multiple of 2.",
        joining([port(4, dtype="int16")]),
    ),
    "an odd margin": (
        joining([port(8, margin=3)]), "k", "k.in[0] has 32 bytes and a margin of 12; both must be multiples of 16.",
        joining([port(8, margin=4)]),
    ),
}  # fmt: skip


@pytest.mark.parametrize(("scenario", "entry", "text", "fixed"), ILLEGAL.values(), ids=ILLEGAL)
def test_what_the_device_cannot_run(scenario, entry, text, fixed, tmp_path):
    design = Saved(scenario, tmp_path)
    result = design.run()
    assert result.headline.startswith(f"ILLEGAL: {result.device} cannot run this design.")
    assert result.checks[0].message.startswith(design.at(entry) + text)
    assert not compiled(fixed).problems


def test_plios_beyond_the_columns_that_are_known_are_unknown_until_the_columns_are_stated():
    scenario = inputs(49, width=128) | {"device": "xc2ve3858"}
    result = aiesim.run(scenario)
    assert result.verdict == "unknown"
    assert "More than these 24 columns may reach the PL: state them as pl_columns" in result.checks[0].message
    assert compiled(scenario | {"pl_columns": [2, 30]}).machine
    assert aiesim.run(scenario | {"pl_columns": [4, 19]}).verdict == "illegal"


@pytest.mark.parametrize(
    ("top", "text"),
    [
        ({"device": "xcvc1902"}, "'xcvc1902' has the first AI Engine, which has no memory tiles and is not modelled."),
        ({"device": "VCK190"}, "has the first AI Engine"),
        ({"device": "xcvc2802"}, "unknown device"),
        ({"pl_columns": [9, 38]}, "xcve2802 has no columns from 9 to 38."),
        ({"pl_columns": [0, 28]}, "these are 29 columns, and 28 of xcve2802 reach the PL."),
        ({"pl_columns": [0, 1], "device": "npu1"}, "npu1 has no programmable logic."),
    ],
)
def test_devices_that_cannot_be_meant(top, text):
    with pytest.raises(aiesim.InputError, match=text):
        aiesim.load(chain(top))


@pytest.mark.parametrize(("device", "clock"), [("npu1", "1796 MHz"), ("npu2", "1810 MHz")])
def test_the_npu_clocks_that_users_measured_are_legal(device, clock):
    assert compiled(chain({"device": device, "aie_clock": clock}, din=gmio(), dout=gmio())).machine


def test_a_deep_fifo_takes_a_compute_tile_then_a_memory_tile_and_no_more(tmp_path):
    def with_fifo(words):
        return changed(chain(), to_dout={"fifo_depth": words})

    assert not compiled(with_fifo(MEMORY)).caveats
    assert "fits only a memory tile" in " ".join(compiled(with_fifo(MEMORY + 1)).caveats)
    design = Saved(with_fifo(8 * MEMORY + 1), tmp_path)
    text = "the fifo_depth of 131,073 words into dout takes 524,292 bytes of one tile"
    assert failure(design.run(), "resources").startswith(design.at("connections[0]") + text)


def test_deep_fifos_compete_with_buffers_for_memory():
    lane = changed(chain(mem=buffer(5 * MEMORY)), to_dout={"fifo_depth": 4 * MEMORY})
    assert compiled(lanes(11, lane) | {"device": "xcve2302"}).machine
    (doubt,) = compiled(lanes(12, lane) | {"device": "xcve2302"}).undecided  # buffers that spill might make room
    assert "no tile was found with that much left" in doubt.cause
    (problem,) = compiled(lanes(16, lane) | {"device": "xcve2302"}).problems
    assert "no tile was found with that much left" in problem.cause


@pytest.mark.parametrize("device", ["xcve2802", "xc2ve3858"])
@pytest.mark.parametrize("rate", ["500.00005 MSa/s", "500.000000000000001 MSa/s"])
def test_a_rate_just_above_the_plios_is_never_rounded_to_a_pass(rate, device):
    scenario = chain({"device": device}, din=plio(width=32, clock="500 MHz", sample_rate=rate))
    assert aiesim.run(scenario).verdict == "fail"
    assert aiesim.run(changed(scenario, din={"sample_rate": "500 MSa/s"})).ok


def test_an_odd_clock_at_its_full_rate_passes_and_a_slower_sink_does_not():
    clock = "333.33333331 MHz"
    scenario = chain(din=plio(width=32, clock=clock, sample_rate=clock), dout=plio(width=32, clock=clock))
    paces = [port.pace for port in compiled(scenario).machine.pl_ports]
    assert paces[0].due_cycles(1) == paces[0].cycles(1) == paces[1].cycles(1)
    paces = [port.pace for port in compiled(changed(scenario, dout={"clock": "333.3333333 MHz"})).machine.pl_ports]
    assert paces[0].due_cycles(1) < paces[1].cycles(1)


def test_a_message_about_a_port_points_at_the_port(tmp_path):
    path = tmp_path / "design.yaml"
    path.write_text(
        "sources: {din: {dtype: int32}}\nconnections: [{from: din, to: k}]\n"
        "kernels:\n  k:\n    cycles: 1\n    inputs:\n      - {dtype: int32, size: 20000}\n"
    )
    assert aiesim.run(path).checks[0].message.startswith(f"{path}:7: k.in[0] is 80,000 bytes")
