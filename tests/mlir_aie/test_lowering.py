"""What BDs, sequences and the code of cores become, in each of their spellings."""

import numpy as np
import pytest

from aiesim.access.descriptor import Addressing
from aiesim.frontends.mlir_aie.dma.addressing import last_word
from tests.mlir_aie.programs import (
    FOREVER,
    ROUND_TRIP,
    acquire,
    bd,
    block,
    call,
    changed,
    explicit,
    forever,
    loop,
    memcpy,
    passing,
    pipeline,
    release,
    ring,
    wait,
)

TRANSPOSE = "[<size = 16, stride = 1>, <size = 16, stride = 16>]"


@pytest.mark.parametrize(
    "spelling",
    [
        f"(%x0 : memref<256xi32>, 0, 256, {TRANSPOSE})",
        "(%x0 : memref<256xi32> offset = 0 len = 256 sizes = [16, 16] strides = [1, 16])",
        "(%x0 : memref<16x16xi32, 2 : i32> sizes = [16, 16] strides = [1, 16])",
        "(%x0 : memref<1024xi8>, 0, 1024, [<size = 16, stride = 4>, <size = 16, stride = 64>, <size = 4, stride = 1>])",
    ],
)
def test_bds_count_words_whatever_their_elements(run, spelling):
    text = changed(explicit(1), "(%x0 : memref<256xi32>, 0, 256)", spelling)
    offsets = run(text).machine.actor["tile(0,2).S2MM0"].bds[0].addressing.offsets()
    assert offsets.tolist() == np.arange(256).reshape(16, 16).T.ravel().tolist()


def test_the_last_word_is_the_highest_address():
    random = np.random.default_rng(1)
    for _ in range(300):
        steps, wraps = random.integers(1, 30, 3).tolist(), [*random.integers(1, 5, 2).tolist(), 0]
        addressing = Addressing(3, int(random.integers(1, 60)), tuple(steps), tuple(wraps), ((0, 0),) * 3, 7, 4)
        assert last_word(addressing, 3) == 3 + 14 + addressing.offsets().max()


def test_the_spellings_of_2024(run):
    text = pipeline()
    for new, old in [
        ("aie.device(npu1)", "aie.device(ipu)"),
        ("aie.runtime_sequence ", "func.func @sequence"),
        ("aiex.npu.dma_memcpy_nd(", "aiex.ipu.dma_memcpy_nd(0, 0, "),
        ("[0, 0, 0, 1])", "[0, 0, 0])"),
        (
            wait("out"),
            "aiex.ipu.sync {column = 0 : i32, row = 0 : i32, direction = 0 : i32, "
            "channel = 0 : i32, column_num = 1 : i32, row_num = 1 : i32}\nreturn",
        ),
        (
            acquire("%x", "in", "Consume"),
            "%v = aie.objectfifo.acquire @in(Consume, 1) : !aie.objectfifosubview<memref<256xi32>>\n"
            "%x = aie.objectfifo.subview.access %v[0] : !aie.objectfifosubview<memref<256xi32>> -> memref<256xi32>",
        ),
    ]:
        text = changed(text, new, old, 2)
    assert run(text, expect=[{"at": "b", "same_as": "a"}]).ok
    assert run(changed(explicit(), "@in(%shim, MM2S, 0)", "@in(MM2S, 0, 0)")).ok


def test_chains_of_blocks_and_values_as_operands(run):
    rings = ring("S2MM", 0, bd("x0", "in_free", "in_full"))
    blocks = "%one = arith.constant 1 : i32\naie.dma_start(S2MM, 0, ^first, ^rest)\n^first:\n"
    blocks += bd("x0", "in_free", "in_full", counts="%one") + "\naie.next_bd ^first\n^rest:"
    assert run(changed(explicit(1), rings, blocks)).machine.channels == run(explicit(1)).machine.channels


def test_a_sequence_with_loops_chains_views_and_arguments(run):
    chain = f"aie.bd_chain @half(%to : {block(512)}) {{\naie.dma_bd(%to : {block(512)}, 0, 512)\naie.end\n}}"
    body = (
        "%c0 = arith.constant 0 : index\n%c512 = arith.constant 512 : index",
        "scf.for %at = %c0 to %n step %c512 {",
        f"%part = memref.subview %b[%at] [512] [1] : {block(1024)} to memref<512xi32, strided<[1], offset: ?>>",
        memcpy("%a", "in", 15, 512, "%at"),
        f"%t = aiex.dma_start_bd_chain_for @half(%part) : ({block(512)}) for @out {{issue_token = true}}",
        "aiex.dma_await_task(%t)\n}",
    )
    text = pipeline(*body, parts=[chain], more=", %n : index")
    assert "--set host.arguments.NAME=4" in run(text).headline
    assert run(text, host={"arguments": {"n": 1024}}, expect=[{"at": "b", "same_as": "a"}]).ok


def test_trace_set_up_is_passed_over(run):
    traced = "aie.packet_flow(1) {\naie.packet_source<%core, Trace : 0>\naie.packet_dest<%shim, DMA : 1>\n}"
    set_up = (
        "aiex.npu.write32 {address = 0x340D0 : ui32, column = 0 : i32, row = 2 : i32, value = 1 : ui32}",
        "aiex.npu.writebd {bd_id = 13 : i32, column = 0 : i32, row = 0 : i32}",
        "aiex.npu.address_patch {addr = 0x1D1A4 : ui32, arg_idx = 2 : i32, arg_plus = 0 : i32}",
        "aiex.npu.write32 {address = 0x1D20C : ui32, column = 0 : i32, row = 0 : i32, value = 13 : ui32}",
    )
    assert run(pipeline(*set_up, *ROUND_TRIP, parts=[traced])).ok


def test_a_program_that_loads_itself_starts_afresh(run):
    once = pipeline("aiex.npu.load_pdi {device_ref = @main}", *ROUND_TRIP, body=loop(4, passing("in", "out")))
    assert run(once).ok
    assert "serves only" not in run(once).headline


def test_a_sliding_window_sees_the_right_objects(machine):
    window = acquire("%x:2", "in", "Consume", 2), call("work", "%x#0", "%x#1"), release("in", "Consume")
    (reader,) = machine(pipeline(body=loop(8, *window))).cores
    steps = list(reader.program.steps())
    assert [[touch.buffer[-1] for touch in step.touches] for step in steps] == [
        [str(n % 3), str((n + 1) % 3)] for n in range(8)
    ]
    assert [step.acquires[0].value for step in steps] == [-2, *[-1] * 7]


@pytest.mark.parametrize(
    "body",
    [
        f"cf.br ^again\n^again:\n{passing('in', 'out')}\ncf.br ^again",
        f"cf.br ^head(%c0 : index)\n^head(%n : index):\n%more = arith.cmpi slt, %n, %c{FOREVER} : index\n"
        f"cf.cond_br %more, ^body, ^done\n^body:\n{passing('in', 'out')}\n%next = arith.addi %n, %c1 : index\n"
        "cf.br ^head(%next : index)\n^done:",
        forever(
            "scf.while (%n = %c0) : (index) -> index {\n%more = arith.cmpi ult, %n, %c2 : index\n"
            f"scf.condition(%more) %n : index\n}} do {{\n^bb0(%m : index):\n{passing('in', 'out')}\n"
            "%next = arith.addi %m, %c1 : index\nscf.yield %next : index\n}"
        ),
        forever(
            loop(
                8,
                "%odd = arith.remui %i, %c2 : index",
                f"scf.index_switch %odd\ncase 1 {{\n{passing('in', 'out')}\nscf.yield\n}}\ndefault {{\nscf.yield\n}}",
            )
        ),
        f"%sum = scf.for %i = %c0 to %c{FOREVER} step %c1 iter_args(%n = %c0) -> (index) {{\n{passing('in', 'out')}\n"
        "%next = arith.addi %n, %c1 : index\nscf.yield %next : index\n}",
        forever(call("helper")),
    ],
)
def test_control_flow_in_a_core(run, body):
    helper = f"func.func @helper() {{\n{passing('in', 'out')}\nreturn\n}}"
    result = run(pipeline(body=body, parts=[helper]), expect=[{"at": "b", "same_as": "a"}])
    assert result.headline.startswith("PASS: each dispatch")
    assert result.kernels["core(0,2).work"].calls == 4


def test_loads_and_stores_touch_only_their_cells(machine):
    copying = loop(
        16,
        "%at = arith.addi %i, %c64 : index",
        "%v = memref.load %x[%at] : memref<256xi32>",
        "memref.store %v, %y[%i] : memref<256xi32>",
    )
    text = pipeline(body=forever(changed(passing("in", "out"), call("work", "%x", "%y"), copying)))
    step = next(machine(text, functions={"inline": {"cycles": 3}}).cores[0].program.steps())
    assert [(each.writes, each.start, each.stop) for each in step.touches] == [(False, 64, 80), (True, 0, 16)]
    assert step.cycles == 2 * 16 * 3
