"""Every way of saying no: what cannot be read, what is not modelled, what is illegal, and what cannot be decided."""

import random
import re

import pytest

import aiesim
from aiesim.errors import InputError
from aiesim.formats.mlir.parse import MAX_BYTES
from aiesim.frontends.mlir_aie.code import interpreter
from tests.mlir_aie.programs import (
    CONSTANTS,
    ROUND_TRIP,
    acquire,
    allocation,
    bd,
    block,
    buffer,
    call,
    changed,
    core,
    device,
    dma,
    explicit,
    fifo,
    flow,
    forever,
    link,
    lock,
    loop,
    memcpy,
    packet_flow,
    passing,
    pipeline,
    release,
    ring,
    sequence,
    take,
    task,
    wait,
)

X0 = "(%x0 : memref<256xi32>, 0, 256)"
IN = fifo("in", "%shim", "%core")
MEM = fifo("in", "%shim", "%mem"), fifo("p", "%mem", "%core"), fifo("q", "%mem", "%core3")
PAD = "pad [<const_pad_before = {}, const_pad_after = 0>]"


def with_bd(spelling):
    return changed(explicit(), X0, spelling)


def memory_bd(rest, direction="MM2S", number=0):
    return device(buffer("m", "%mem"), dma("%mem", ring(direction, number, f"aie.dma_bd(%m : {block(256)} {rest})")))


def in_core(*body, parts=()):
    return pipeline(body="\n".join(body), parts=parts)


def in_task(pattern="", words=1024, attributes=""):
    return pipeline(task("%t", "in", "%a", words, attributes=attributes, pattern=pattern))


UNREADABLE = {
    "the text ends before a bracket is closed": pipeline()[:-4],
    "']' cannot stand here": changed(pipeline(), "aie.tile(0, 0)", "aie.tile(0, 0]"),
    "nested over 48 deep": "(" * 60 + ")" * 60,
    "holds no aie.device": "module {}",
    "generic form": '"aie.device"() ({}) : () -> ()',
    "unknown device 'npu3'": device(name="npu3"),
    "first generation": device(name="xcvc1902"),
    "limit of 512 tiles": device("%t = aie.tile(0, 0)\n" * 600),
    "the limit is 32": device(*(sequence(name=f"@s{n}") for n in range(33))),
    "unknown type 'Big'": device("%t = aie.logical_tile<Big>(?, ?)"),
    "lacks argument 2": device("%t = aie.tile(0)"),
    "lacks operand 1": device("%l = aie.lock()"),
    "lacks a @name": device("aie.objectfifo (%a)"),
    "'x' where a whole number belongs": device("%t = aie.tile(x, 0)"),
    "lacks a memref type": device("%b = aie.buffer(%core)"),
    "memref<4xi3>, which aiesim does not read": device("%b = aie.buffer(%core) : memref<4xi3>"),
    "which holds nothing": device("%b = aie.buffer(%core) : memref<4x0xi32>"),
    "%nope, which is not a tile": device(fifo("f", "%nope", "%core")),
    "declares @in a second time": device(IN, IN),
    "needs (producer, {consumers}, depth)": device(fifo("f", "%core", "")),
    "its attribute out_of_order": changed(explicit(), "dma(S2MM, 0)", "dma(S2MM, 0) {out_of_order}"),
    "its attribute novel": device(fifo("f", "%shim", "%core", attributes="{novel = 1}")),
    "Did you mean 'in'?": device(IN, link("@inn", "@in")),
    "needs [inputs] -> [outputs]": device(IN, link("", "@in")),
    "not an aie.external_buffer": device(IN, "aie.objectfifo.register_external_buffers @in(%shim, {%core})"),
    "stands on tile(0,0), which is a shim tile": device(dma("%shim")),
    "the direction 'UP'": changed(explicit(), "dma(S2MM", "dma(UP"),
    "^nowhere, which is not a block": device(dma("%core", "aie.dma_start(S2MM, 0, ^nowhere, ^end)")),
    "%core, which is not a buffer": with_bd("(%core : memref<256xi32>)"),
    "%x0, which is not a lock": changed(explicit(), take("in_free"), take("x0")),
    "the action 'Grab'": changed(explicit(), "AcquireGreaterEqual", "Grab"),
    "acquires that do not wait": changed(explicit(), "Equal, 1)", "Equal, 1, NonBlocking)"),
    "1 sizes but 2 strides": with_bd("(%x0 : memref<256xi32> sizes = [4] strides = [1, 2])"),
    "not <size = n, stride = m>": with_bd("(%x0 : memref<256xi32>, 0, 4, [<4>])"),
    "`current` other than 0": with_bd(X0 + " {iteration = #aie.bd_iteration<size = 2, stride = 1, current = 1>}"),
    "offset_parameter": with_bd(X0 + " {offset_parameter = @p}"),
    "needs a source and a destination": device("aie.packet_flow(1) {\n}"),
    "A packet flow holds": device("aie.packet_flow(1) {\naie.rule(1)\n}"),
    "ports of the kind PLIO": device("aie.flow(%shim, PLIO : 0, %core, DMA : 0)"),
    "not an interface tile's DMA": device("aie.shim_dma_allocation @x(%core, MM2S, 0)"),
    "aie.switchbox is not supported: aiesim does not model switches set by hand": device("aie.switchbox(%core) {}"),
    "aiex.npu.write32 is not supported: aiesim does not model raw register writes": pipeline(
        "aiex.npu.write32 {address = 0x1D214 : ui32, column = 0 : i32, row = 0 : i32, value = 1 : ui32}"
    ),
    "aiex.npu.writebd is not supported": pipeline("aiex.npu.writebd {bd_id = 1, column = 0, row = 0}"),
    "aiex.configure is not supported: aiesim does not model reconfiguration": pipeline("aiex.configure @x {}"),
    "aiex.npu.load_pdi is not supported": pipeline("aiex.npu.load_pdi {device_ref = @other}"),
    "control port is not supported": pipeline(parts=["aie.flow(%shim, DMA : 1, %core, TileControl : 0)"]),
    "which has no flow, is not supported": pipeline(
        memcpy("%a", "ctrl", 0, extra=", packet = <pkt_id = 1, pkt_type = 1>"),
        parts=[allocation("ctrl", "MM2S", 1)],
    ),
    "no objectFIFO at an interface tile": pipeline(wait("nope")),
    "lacks the attribute id": pipeline(changed(ROUND_TRIP[0], "id = 0 : i64, ")),
    "[offsets][sizes][strides]": pipeline("aiex.npu.dma_memcpy_nd(%a) {metadata = @in}"),
    "Give four of each": pipeline("aiex.npu.dma_memcpy_nd(%a[0][4][1]) {metadata = @in}"),
    "needs (tile, direction, channel)": pipeline("%t = aiex.dma_configure_task(%shim) {}"),
    "needs one chain of BDs": pipeline("%t = aiex.dma_configure_task_for @in {\naie.end\n}"),
    "no aie.bd_chain": pipeline("%t = aiex.dma_start_bd_chain @nope(%a) on (%shim, MM2S, 0)"),
    "%a, which is not a task": pipeline("aiex.dma_start_task(%a)"),
    "tile(3,0), which is not declared": pipeline("aiex.npu.sync(3, 0, 0, 0, 1, 1)"),
    "@nope, which is not a buffer": pipeline("aiex.npu.rtp_write(@nope, 0, 1)"),
    "needs a lock, and a value": pipeline("aiex.set_lock(%a, 1)"),
    "this view": pipeline("%v = memref.subview %a[0, 0] [1, 1] [1, 1] : memref<1024xi32> to memref<1xi32>"),
    "%nope, which is not defined before it": in_core(loop(1, passing("in", "out")).replace("%c0", "%nope")),
    "has the step 0": in_core(loop(2, passing("in", "out")).replace("step %c1", "step %c0")),
    "needs %index = start to stop": in_core("scf.for %i {\n}"),
    "ends in scf.condition": in_core(f"scf.while () {{\n{release('in', 'Consume', 0)}\n}}"),
    "needs (Produce or Consume": in_core(acquire("%x", "in", "Borrow")),
    "@nope, which is not an objectFIFO": in_core(acquire("%x", "nope", "Consume")),
    "takes object 1, which was not acquired": in_core(
        "%v = aie.objectfifo.acquire @in(Consume, 1) : !aie.objectfifosubview<memref<256xi32>>",
        "%x = aie.objectfifo.subview.access %v[1]",
    ),
    "@nope, which is not declared": in_core(call("nope")),
    "calls nested over 8 deep": in_core(call("f"), parts=[f"func.func @f() {{\n{call('f')}\nreturn\n}}"]),
    "lock operations within it": in_core(f"scf.forall (%i) in (2) {{\n{passing('in', 'out')}\n}}"),
}

ILLEGAL = {
    "no such tile in column 1, row 2": device("%t = aie.tile(1, 2)", name="npu1_1col"),
    "no free compute tile": device("%t = aie.logical_tile<CoreTile>(0, ?)\n" * 2),
    "has no core": device(core("%mem")),
    "has a core already": device(core("%core"), core("%core")),
    "tile(0,0) has no DMA for in.prod": device(
        IN, sequence(), name="xcve2302", tiles="\n%shim = aie.tile(0, 0)\n%core = aie.tile(0, 2)\n"
    ),
    "S2MM channel 2 of tile(0,2), which has 2: a.cons, b.cons, c.cons compete": device(
        *(fifo(n, "%mem", "%core") for n in "abc")
    ),
    "even channels of tile(0,1) need 25 BDs, but have 24": device(fifo("f", "%mem", "%shim", 25)),
    "is started 6 times": device(buffer("x", "%core"), dma("%core", *[ring("MM2S", 0, bd("x", "", ""))] * 6)),
    "needs 17 locks, but has 16": device(*(lock(f"l{n}", "%core", 0) for n in range(17))),
    "starts at 64": device(lock("l", "%core", 64)),
    "has the id 1, which a has too": device("%a = aie.lock(%core, 1)", "%b = aie.lock(%core, 1)"),
    "has ids 0 to 15": device("%a = aie.lock(%core, 16)"),
    "more than a lock can count": changed(explicit(), take("in_full"), take("in_full", 64)),
    "needs 66,560 bytes, but has 65,536": device(buffer("x", "%core", 16384), core("%core")),
    "not that of a 32-bit word": device("%x = aie.buffer(%core) {address = 2} : memref<4xi8>"),
    "overlaps the stack": device("%x = aie.buffer(%core) {address = 0} : memref<4xi8>", core("%core")),
    "its address 0 is in another": device("%x = aie.buffer(%core) {address = 0, mem_bank = 1} : memref<4xi8>"),
    "bank 4, which tile(0,2) lacks": device("%x = aie.buffer(%core) {mem_bank = 4} : memref<4xi8>"),
    "a length of 3 int8 elements, which is 3 bytes": with_bd("(%x0 : memref<1024xi8>, 0, 3)"),
    "length in words of 16,384, but a compute tile allows 1 to 16,383": with_bd("(%x0 : memref<256xi32>, 0, 16384)"),
    "the offset -1": with_bd("(%x0 : memref<256xi32>, -1, 4)"),
    "goes up to element 256 of x0, which has 256": with_bd("(%x0 : memref<256xi32>, 1, 256)"),
    "has 4 dimensions, but a compute tile has 3": with_bd(
        "(%x0 : memref<256xi32> sizes = [2,2,2,2] strides = [1,2,4,8])"
    ),
    "a size of 0": memory_bd("sizes = [0] strides = [1]"),
    "innermost stride of 2 on int16": with_bd("(%x0 : memref<512xi16> sizes = [4] strides = [2])"),
    "use a repeat count": memory_bd("sizes = [2, 4] strides = [0, 1]"),
    "Split it into two dimensions, of 4 and 512": in_task("sizes = [2048, 1] strides = [2, 1]", 2048).replace(
        "[2048, 1] strides = [2, 1]", "[1, 2048, 1] strides = [0, 2, 1]"
    ),
    "only a memory tile's MM2S can pad": memory_bd(f"sizes = [4] strides = [1] {PAD.format(1)}", "S2MM"),
    "padding for 1 dimensions, but sizes and strides for 0": memory_bd(PAD.format(1)),
    "257 elements with its padding": memory_bd(f"sizes = [256] strides = [1] {PAD.format(1)}"),
    "padding in dimension 0 of 64": memory_bd(f"sizes = [4] strides = [1] {PAD.format(64)}"),
    "has a pad_value": changed(explicit(), "dma(S2MM, 0)", "dma(S2MM, 0) {pad_value = 1}"),
    "iteration size of 65": in_task("sizes = [65, 1, 1, 4] strides = [4, 0, 0, 1]", 4),
    "starts at 2, but has the size 2": with_bd(
        X0 + " {iteration = #aie.bd_iteration<size = 2, stride = 1, current = 2>}"
    ),
    "a task's BD has 5 dimensions": in_task("sizes = [1, 1, 1, 1, 4] strides = [0, 0, 0, 0, 1]", 4),
    "its inner three sizes make 256": in_task("sizes = [4, 1, 1, 256] strides = [256, 0, 0, 1]"),
    "runs 257 times": in_task(attributes="{repeat_count = 256}"),
    "has no BD 16": pipeline(memcpy("%a", "in", 16)),
    "Use an id from 24 to 47": memory_bd(") {bd_id = 3} (", number=1),
    "has no BD -1": pipeline(memcpy("%a", "in", -1)),
    "runs 0 times": in_task(attributes="{repeat_count = -1}"),
    "BD 3 of tile(0,0) still belongs": pipeline(*[task("%t", "in", "%a", pattern=") {bd_id = 3} (")] * 2),
    "2 acquires and 1 releases": changed(explicit(), take("in_free"), take("in_free") * 2),
    "S2MM0 cannot address m": device(buffer("m", "%mem"), dma("%core", ring("S2MM", 0, bd("m", "", "")))),
    "MM2S4 cannot address m": changed(
        memory_bd("", number=4), "%m = aie.buffer(%mem)", "%e = aie.tile(1, 1)\n%m = aie.buffer(%e)"
    ),
    "core(0,2) cannot address far": in_core(call("work", "%far"), parts=[buffer("far", "%core5")]),
    "a packet has the id 32": device(packet_flow(32, "%shim", 0, "%core", 0)),
    "the id 2, which no flow from it has": changed(
        explicit(host=[memcpy("%a", "in", 0, extra=", packet = <pkt_id = 2, pkt_type = 0>")]),
        flow("%shim", 0, "%core", 0),
        packet_flow(1, "%shim", 0, "%core", 0),
    ),
    "writes word 4 of rtp": pipeline("aiex.npu.rtp_write(@rtp, 4, 1)", parts=[buffer("rtp", "%core", 4)]),
    "begins at byte 2 of a": pipeline("%v = memref.subview %a[2] [4] [1] : memref<64xi8> to memref<4xi8>"),
    "releases 2 of in, but holds 1": in_core(acquire("%x", "in", "Consume"), release("in", "Consume", 2)),
    "cannot produce in": in_core(acquire("%x", "in", "Produce")),
    "has 3 depths": device(fifo("f", "%shim", "%core", "[1, 2, 3]")),
    "its locks cannot count": device(fifo("f", "%shim", "%core", 64)),
    "dimensions at an interface tile": device(fifo("f", "%shim dimensionsToStream [<size = 4, stride = 1>]", "%core")),
    "its producer is an interface tile": device(fifo("f", "%shim", "%core", attributes="{repeat_count = 2}")),
    "initial values for 1 objects": device(fifo("f", "%mem", "%core") + " = [dense<1> : memref<256xi32>]"),
    "no padDimensions": device(fifo("f", "%mem", "%core", attributes="{padValue = 1}")),
    "does not divide the producer's": device(fifo("f", "%mem", "%core") + " -> !aie.objectfifo<memref<7xi32>>"),
    "names one consumer twice": device(fifo("f", "%mem", "%core, %core")),
    "is allocated twice": device(fifo("f", "%core", "%core3"), "aie.objectfifo.allocate @f(%core)\n" * 2),
    "cannot both address": device(fifo("f", "%core", "%core3"), "aie.objectfifo.allocate @f(%core5)"),
    "is pinned to MM2S channel 0": device(
        *(fifo(n, "%mem", "%core", attributes="{prod_dma_channel = 0}") for n in "ab")
    ),
    "no channel that addresses it": device(fifo("f", "%mem", "%shim", 3, 50_000, "{prod_dma_channel = 4}")),
    "both joins and distributes": device(*MEM, link("@in, @p", "@p, @q")),
    "has the offsets [0, 256].\nGive one for each of its 2 parts": device(
        *MEM, link("@in", "@p, @q", distributed="0, 256")
    ),
    "distributes, but has offsets in its first list": device(*MEM, link("@in", "@p, @q", joined="0, 128")),
    "is a join, but has offsets in its second list": device(
        fifo("p", "%core", "%mem"),
        fifo("q", "%core3", "%mem"),
        fifo("out", "%mem", "%shim", words=512),
        link("@p, @q", "@out", distributed="0, 256"),
    ),
    "on a compute tile": device(
        IN, *(fifo(n, "%core", "%core5") for n in "pq"), link("@in", "@p, @q", distributed="0, 4")
    ),
    "different repeat counts": device(
        *MEM[:2],
        fifo("q", "%mem", "%core3", attributes="{repeat_count = 2}"),
        link("@in", "@p, @q", distributed="0, 4"),
    ),
    "is in two links": device(*MEM, link("@in", "@p"), link("@in", "@q")),
    "do not all meet on one tile": device(*MEM, link("@p", "@q")),
    "they apply to each part of its link": device(
        fifo("in", "%shim", "%mem dimensionsFromStream [<size = 256, stride = 1>]"),
        *MEM[1:],
        link("@in", "@p, @q", distributed="0, 128"),
    ),
}

LOADED = "%n = memref.load %data[%c0] : memref<4xindex>"
UNDECIDED = {
    "scf.for depends on %n": in_core(
        LOADED, loop(1, passing("in", "out")).replace("to %c1", "to %n"), parts=[buffer("data", "%core")]
    ),
    "depend on its index": in_core(
        forever("%first = arith.cmpi eq, %turn, %c0 : index", f"scf.if %first {{\n{passing('in', 'out')}\n}}")
    ),
    "kernels use a cascade": pipeline(parts=["aie.cascade_flow(%core3, %core)"]),
    "uses aie.get_stream": in_core("%v = aie.get_stream(%c0 : i32) : i32"),
    "runs code.elf": pipeline(parts=['aie.core(%core3) {\naie.end\n} {elf_file = "code.elf"}']),
    "ends at a PLIO or a core's stream port": device(
        fifo("f", "%mem", "%core", attributes="{aie_stream = 1, aie_stream_port = 0}")
    ),
    "has an end whose use is not in the file": pipeline(parts=["aie.flow(%mem, DMA : 0, %core, Core : 0)"]),
    "this BD adds no header": changed(explicit(), flow("%shim", 0, "%core", 0), packet_flow(1, "%shim", 0, "%core", 0)),
    "whether a kernel writes them": pipeline(
        body=forever(passing("in", "out"), call("work", "%both")),
        parts=[buffer("both", "%core"), core("%core3", call("work", "%both"))],
    ),
    "mlir-aie may do better": device(
        *(fifo(f"f{n}", f"%s{n}", "%mem") for n in range(3)),
        name="npu1_1col",
        tiles="\n%mem = aie.tile(0, 1)\n" + "".join(f"%s{n} = aie.logical_tile<ShimNOCTile>(?, ?)\n" for n in range(3)),
    ),
}


@pytest.mark.parametrize("message", UNREADABLE)
def test_what_cannot_be_read_or_is_not_modelled(run, message):
    with pytest.raises(InputError, match=re.escape(message)) as caught:
        run(UNREADABLE[message])
    assert caught.value.where.startswith("design.mlir")
    assert caught.value.fix


@pytest.mark.parametrize("message", ILLEGAL)
def test_what_the_hardware_cannot_run(run, message):
    result = run(ILLEGAL[message])
    assert result.verdict == "illegal", result.headline
    assert re.match(r"design\.mlir:\d+: ", result.checks[0].message)
    assert message in result.checks[0].message


@pytest.mark.parametrize("message", UNDECIDED)
def test_what_cannot_be_decided(run, message):
    result = run(UNDECIDED[message])
    assert result.verdict == "unknown", result.headline
    assert message in result.headline


@pytest.mark.parametrize(
    ("overlay", "message"),
    [
        ({"functions": {"wrok": {"cycles": 1}}}, "no function wrok.\nDid you mean 'work'?"),
        ({"objectfifos": {"inn": {"depth": 1}}}, "no objectFIFO inn"),
        ({"host": {"sequence": "other"}}, "no runtime sequence other"),
        ({"host": {"arguments": {"n": 1}}}, "has no argument n"),
        ({"kernels": {}}, "kernels"),
        ({"timing": {"nope": 1}}, "no such timing constant"),
        ({"expect": [{"at": "b", "max_latency": "1 us"}]}, "max_latency does not apply"),
        ({"expect": [{"at": "in.cons", "min_mb_per_s": 1}]}, "only at a buffer that the host moves"),
        ({"expect": [{"at": "in.cons[*]", "same_as": "a"}]}, "matches nothing"),
        ({"host": {"time_error": "1 us"}}, "host.time_error applies only with a limit"),
        ({"objectfifos": {"in": {}}}, "Give depth, dimensions or parts"),
        ({"objectfifos": {"in": {"dimensions": {"cons[1]": []}}}}, "in has no end cons[1].\nDid you mean 'cons'?"),
        ({"expect": [{"at": "b"}]}, "expects nothing"),
        ({"expect": [{"at": "c", "same_as": "a"}]}, "there is no port c"),
    ],
)
def test_overlays_are_checked(run, overlay, message):
    with pytest.raises(InputError, match=re.escape(message)):
        run(pipeline(), **overlay)


def test_limits(run, monkeypatch):
    with pytest.raises(InputError, match="larger than the limit"):
        run(" " * (MAX_BYTES + 1))
    with pytest.raises(InputError, match="limit of 4,096 buffers"):
        run(device(*(fifo(f"f{n}", "%mem", "%core", 63, 1) for n in range(33))))
    with pytest.raises(InputError, match="words that a timed run follows"):
        run(pipeline(a=2**27), functions={"work": {"cycles": 1}})
    huge = task("%t", "in", "%a", 2**27, pattern="sizes = [512, 512, 512] strides = [1, 1024, 1]")
    assert "this BD reorders more than" in run(pipeline(huge, a=2**28)).headline
    monkeypatch.setattr(interpreter, "MAX_OPS", 10)
    assert "runs over 10 ops" in run(pipeline()).headline


def test_a_program_is_no_scenario(saved):
    with pytest.raises(InputError, match="this is an mlir-aie program"):
        aiesim.run("fft128_4d", [saved(pipeline())])
    with pytest.raises(InputError, match="has no iterations"):
        aiesim.run(saved(pipeline()), iterations=2)


def test_files_as_people_save_them(run):
    clean = run(pipeline()).machine
    for text in (
        "\ufeff" + pipeline(),
        pipeline().replace("\n", "\r\n"),
        pipeline().replace(" ", "\t"),
        pipeline().replace("\n", " // {\n\n"),
    ):
        assert run(text).machine == clean
    located = '#loc = loc("design.py":3:0)\n' + pipeline().replace("aie.end", "aie.end loc(#loc)").replace(
        ": index", ": index loc(#loc)"
    )
    assert run(located).machine == clean


@pytest.mark.parametrize("seed", range(4))
def test_damaged_programs_give_a_message_or_a_verdict(run, seed):
    chance = random.Random(seed)
    samples = [pipeline(), explicit(), *UNDECIDED.values(), *chance.sample(sorted(ILLEGAL.values()), 10)]
    for _ in range(50):
        tokens = re.findall(r"[%@^]?[\w.]+|\s+|.", chance.choice(samples).replace(CONSTANTS, CONSTANTS[:240]))
        for _ in range(chance.randint(1, 3)):
            tokens[chance.randrange(len(tokens))] = chance.choice(
                ["", "-1", "0", "9" * 30, "?", "()", chance.choice(tokens)]
            )
        try:
            assert run("".join(tokens)).headline
        except InputError as error:
            assert error.cause
