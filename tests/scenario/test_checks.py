"""Faults that the scenario alone shows, and port names."""

import pytest

from aiesim.errors import InputError
from aiesim.scenario.load import load
from aiesim.scenario.ports import PortRef, Wiring
from tests.scenario.designs import FORMAT_1, PLAIN, edited, loaded, refusal

SECOND_SINK = "sinks: {more: {dtype: cint16}}\nconnections: "


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("speed_grade=-9", "xcve2802 has no speed grade '-9'.\nChoose from: "),
        ("timing.lock_cycle=1", "no such timing constant.\nDid you mean 'lock_cycles'?"),
        ("timing.lock_cycles=100001", "Use 0 to 100,000."),
        ("timing.switch_words=0", "Use 1 to 4,096."),
        ("sinks.mem={dtype: int32}", "sinks.mem: the name is also used in buffers."),
        ("sinks.DOUT={dtype: int32}", "differs from dout only in case"),
        ("sinks.Aux={dtype: int32}", "on Windows, an output file of this name is a device."),
        ("connections.2.name=columns", "another connection is also named 'columns'."),
        ("sources.din.bandwidth=1 GB/s", "sources.din.bandwidth: this applies only to a GMIO.\nRemove it, or add"),
        ("sources.din.interface=gmio", "sources.din.width: this applies only to a PLIO."),
        ("sources.din.hex=true", "only to a source with a file."),
        ("sources.din.unused=1", "leaves none of the 1 instances in use."),
        ("buffers.mem.file=a.txt", "only to an external buffer."),
        ("buffers.mem.address=0", "only to a buffer with a pinned tile."),
        ("buffers.mem={external: true, tile: [0, 0]}", "only to a buffer in a memory tile."),
        ("buffers.mem={external: true, file: a, initial_value: 0}", "only to a buffer without a file."),
        ("buffers.mem={external: true, shape: [65536, 65536]}", "has 17,179,869,184 bytes, and the limit is"),
        ("buffers.mem.initial_value=[1, 2]", "it has 2 numbers, but the buffer holds 16."),
        ("buffers.mem.initial_value=32768", "cint16 cannot hold 32768.\nUse whole numbers from -32768 to 32767."),
        ("buffers.mem={shape: [1], initial_value: [0, 0.5]}", "initial_value[1]: cint16 cannot hold 0.5."),
        ("buffers.mem={dtype: float16, initial_value: 1e5}", "Use numbers from -65504 to 65504."),
        ("kernels.k={inputs: [], outputs: []}", "has no port that carries data."),
        ("kernels.k={inputs: [], outputs: {0: {origins: keep}}}", "no input whose origins to keep."),
        ("kernels.k.inputs.0.origins=keep", "kernels.k.inputs[0].origins: this applies only to an output."),
        ("kernels.k.outputs.0.margin=2", "only to an input."),
        ("kernels.k.inputs.0={kind: stream, margin: 2}", "only to a buffer port, and this is a stream."),
        ("kernels.k.inputs.0={kind: parameter, every: 2}", "only to a port that carries data."),
        ("kernels.k.inputs.0={every: 2, at_call: 2}", "with every: 2 there is no call 2."),
        ("kernels.k.inputs.0={every: 2, hold: 3}", "held for 3 calls, but is acquired again after 2."),
        ("expect=[{at: dout}]", "expect[0]: this expects nothing."),
        ("expect=[{at: dout, contiguous: 2, transposed: [2, 2]}]", "only with same_as."),
        ("expect=[{at: dout, min_mb_per_s: 1, ignore_padding: true}]", "only with contiguous or same_as."),
        ("expect.0.tolerance=1", "only with a file of expected values."),
        ("expect.0={at: k, max_latency: 1 us}", "only at a sink, which k.in[0] is not."),
        ("expect.0.same_as=dout.in[0]", "dout is compared with itself."),
        ("expect.0.at=mem.out[1]", "there is no port mem.out[1].\nChoose from: mem.out[0]."),
        ("connections.0.to=mme", "there is no node 'mme'.\nDid you mean 'mem'?"),
        ("connections.0.to=mem[0]", "'mem[0]' is not a port.\nWrite node, node.in[0] or node.out[0]."),
        ("connections.0.to=mem.out[0]", "`to` takes an input, but mem.out[0] is an output."),
        ("connections.0.from=dout", "dout has no output."),
        ("connections.1.to=k.in[1]", "there is no port k.in[1]."),
        ("connections.1.from=mem.out[1]", "mem.out[1] is connected, but mem.out[0] is not."),
        ("connections.2.to=mem", "two connections lead into mem.in[0], from din and k.out[0].\nGive each its own port"),
        ("connections.2.to=k", "Merge streams in a buffer"),
        ("connections.2.to=mem.in[1]", "mem is ambiguous: it has 2 inputs.\nChoose from: mem.in[0], mem.in[1]."),
        ("kernels.k.inputs=[{dtype: int32}, {dtype: int32}]", "k is ambiguous: it has 2 inputs."),
        ("connections.0.read={sizes: [8], strides: [1]}", "`read` is a pattern at din, but a source has no buffer"),
        ("kernels.k.inputs.0.kind=cascade", "mem.out[0] is a shared buffer, and k.in[0] is a cascade port."),
        ("connections.1.write_channel=0", "pins a memory tile's channel, but k.in[0] is a buffer port."),
        ("connections.2=null", "d.yaml:9: k.out[0] is not connected.\nAdd a connection from it"),
        ("sinks.spare={dtype: int32}", "spare is not connected."),
        ("buffers.spare={dtype: int32, shape: [4], external: true}", "spare is not connected."),
        ("connections.1={from: din, read: null}", "d.yaml:4: nothing reads mem."),
    ],
)
def test_faults(setting, message):
    assert message in refusal(set=[setting])


@pytest.mark.parametrize(
    ("overlay", "message"),
    [
        ("connections: [{from: mem, to: 'mix.in[2]'}]", "mix.in[2] is a run-time parameter"),
        ("buffers: {table: {initial_value: null}}", "nothing writes table.\nAdd a connection to it, or give it an"),
        ("connections: [{from: 'mix.out[1]', to: tail, fifo_depth: 2}]", "a cascade cannot have a FIFO."),
        ("connections: [{from: tail, to: spectrum, read: {sizes: [1], strides: [1]}}]", "a stream port has no buffer"),
        (
            "kernels: {k: {inputs: [{dtype: int32, kind: cascade}]}}\nconnections: [{from: 'mix.out[1]', to: k}]",
            "mix.out[1] is a cascade, which cannot be broadcast.",
        ),
        (SECOND_SINK + "[{from: mem, to: more, read: {sizes: [8], strides: [1]}}]", "o1.yaml:2: the connections from"),
        (SECOND_SINK + "[{from: mem, to: more, read_channel: 0}]", "differ in `read_channel`."),
        ("expect: [{at: mix, contiguous: 2}]", "o1.yaml:1: mix is ambiguous: it has 2 inputs."),
        ("expect: [{at: table, contiguous: 2}]", "table has no input."),
    ],
)
def test_faults_of_wiring(overlay, message):
    assert message in refusal(FORMAT_1.read_text(), overlay)


@pytest.mark.parametrize(
    "setting",
    [
        "kernels.k.inputs.0={every: 2, at_call: 1, hold: 2}",
        "buffers.mem={shape: [1], initial_value: [-32768, 32767.0]}",
        "buffers.mem={dtype: uint64, initial_value: 18446744073709551615}",
        "timing={lock_cycles: 100000, chain_cycles: 0, switch_words: 1}",
    ],
)
def test_the_edge_of_each_range_is_accepted(setting):
    assert loaded(set=[setting]) != loaded()


def test_ports_resolve_and_print():
    wiring = Wiring(loaded(PLAIN, SECOND_SINK + "[{from: mem, to: 'more.in[0]'}]"))
    assert wiring.ends[1] == (PortRef("mem", "out", 0), PortRef("k", "in", 0))
    assert [" > ".join(map(wiring.name, ends)) for ends in wiring.ends] == [
        "din > mem.in[0]",
        "mem.out[0] > k.in[0]",
        "k.out[0] > dout",
        "mem.out[0] > more",
    ]
    names = {"din": "din", "dout": "dout", "k": "k.in[0]", "mem": "mem.in[0]", "k.out": "k.out[0]"}
    assert {text: wiring.name(wiring.port(text, "")) for text in names} == names


def test_a_bare_name_passes_over_parameter_ports():
    scenario = loaded(edited("inputs: [", "inputs: [{dtype: int32, kind: parameter}, "))
    assert Wiring(scenario).ends[1][1] == PortRef("k", "in", 1)


def test_a_scenario_object_is_checked_too():
    with pytest.raises(InputError, match="din is not connected"):
        load(loaded().model_copy(update={"connections": ()}))


def test_a_sample_rate_or_an_fft_can_be_switched_off_by_itself():
    paced = {"sources.din0.fifo_depth": 16}
    scenario = load("fft128_4d", set=paced | {"sources.din0.sample_rate": None, "kernels.fft0.function": "copy"})
    assert (scenario.sources["din0"].fifo_depth, scenario.kernels["fft0"].points) == (16, 1024)
