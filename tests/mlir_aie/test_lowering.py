"""What programs become, in each of their spellings."""

import numpy as np
import pytest

from aiesim.access.descriptor import Addressing
from aiesim.frontends.mlir_aie.dma.addressing import last_word
from tests.mlir_aie.programs import (
    FOREVER,
    ROUND_TRIP,
    TILES,
    acquire,
    bd,
    block,
    buffer,
    call,
    changed,
    core,
    device,
    explicit,
    fifo,
    flow,
    forever,
    function,
    link,
    loop,
    memcpy,
    passing,
    pipeline,
    release,
    ring,
    sequence,
    wait,
)

TRANSPOSE = "[<size = 16, stride = 1>, <size = 16, stride = 16>]"


def pools(machine):
    counts = {}
    for each in machine.buffers:
        if each.site:
            key = each.name.rpartition("_buff_")[0], tuple(each.site)
            counts[key] = counts.get(key, 0) + 1
    return counts


def values(machine):
    return {each.name: each.initial for each in machine.locks}


def ring_of(machine, name):
    return [(each.buffer[-1], each.addressing.base, each.addressing.length) for each in machine.actor[name].bds]


def test_neighbours_share_one_pool(machine):
    shared = machine(device(fifo("f", "%core", "%core3", 4)))
    assert (pools(shared), values(shared), shared.channels) == (
        {("f", (0, 2)): 4},
        {"f_prod_lock_0": 4, "f_cons_lock_0": 0},
        (),
    )
    assert len(machine(device(fifo("f", "%core", "%core3", attributes="{via_DMA = true}"))).channels) == 2
    eastward = device(fifo("f", "%east", "%core"), tiles=f"{TILES}%east = aie.tile(1, 2)\n")
    assert pools(machine(eastward)) == {("f", (0, 2)): 2}
    assert pools(machine(device(fifo("f", "%core", "%core3"), "aie.objectfifo.allocate @f(%core3)"))) == {
        ("f", (0, 3)): 2
    }


def test_a_core_holds_its_largest_acquire_and_one_more(machine):
    window = core("%core5", acquire("%x:3", "f", "Consume", 3), release("f", "Consume", 3))
    assert pools(machine(device(fifo("f", "%core", "%core5", 7), window))) == {("f", (0, 2)): 7, ("f_cons", (0, 5)): 4}
    assert pools(machine(device(fifo("f", "%core", "%core5", "[1, 6]"), window))) == {
        ("f", (0, 2)): 1,
        ("f_cons", (0, 5)): 6,
    }


def test_a_distribute_and_a_join_have_a_lock_pair_for_each_part(run):
    text = device(
        fifo("in", "%shim", "%mem", words=512),
        fifo("out", "%mem", "%shim", words=512),
        function("work"),
        *(
            part
            for n, tile in enumerate(("%core", "%core3"))
            for part in (
                fifo(f"i{n}", "%mem", tile),
                fifo(f"o{n}", tile, "%mem"),
                core(tile, forever(passing(f"i{n}", f"o{n}"))),
            )
        ),
        link("@in", "@i0, @i1", distributed="0, 256"),
        link("@o0, @o1", "@out", joined="0, 256"),
        sequence(*ROUND_TRIP),
    )
    result = run(text, expect=[{"at": "b", "same_as": "a"}])
    assert result.ok
    assert ring_of(result.machine, "in.cons") == [("0", 0, 256), ("0", 256, 256), ("1", 0, 256), ("1", 256, 256)]
    assert ring_of(result.machine, "o1.cons") == [("0", 256, 256), ("1", 256, 256)]
    assert values(result.machine)["in_cons_prod_lock_1"] == 2
    crossed = changed(text, "[@o0, @o1]", "[@o1, @o0]")
    assert (
        "expected a sample 0, got a sample 256" in run(crossed, expect=[{"at": "b", "same_as": "a"}]).checks[0].message
    )

    # Until August 2024 a link had no offsets, and one BD reordered the whole object.
    older = changed(changed(text, " ([0, 256] [])", " ()"), "aie.runtime_sequence", "aiex.runtime_sequence")
    older = changed(older, "@out(%mem,", "@out(%mem toStream [<size = 256, stride = 1>, <size = 2, stride = 256>],")
    assert run(older, expect=[{"at": "b", "same_as": "a", "transposed": [2, 256]}]).ok


def test_a_repeat_sends_each_object_again(run):
    parts = fifo("in", "%shim", "%mem"), fifo("out", "%mem", "%shim", attributes="{repeat_count = 3 : i32}")
    result = run(
        device(*parts, link("@in", "@out"), sequence(ROUND_TRIP[0], memcpy("%b", "out", 1, 3072), wait("out"), b=3072))
    )
    assert result.ok
    assert [name for name, _, _ in ring_of(result.machine, "out.prod")] == list("000111")
    assert values(result.machine)["in_cons_prod_lock_0"] == 6
    assert result.machine.actor["in.cons"].bds[0].acquire.value == -3


def test_initial_values_start_full_and_are_used_up(run):
    filled = fifo("out", "%mem", "%shim") + f" = [dense<1> : {block(256)}, dense<2> : {block(256)}]"
    host = sequence(memcpy("%b", "out", 1, 256), wait("out"), b=256)
    result = run(device(filled, host))
    assert values(result.machine) == {"out_prod_lock_0": 0, "out_cons_lock_0": 2}
    assert "serves only 2 dispatches for each load: by then out.prod has used up the initial values" in result.headline
    replayed = run(device(changed(filled, "i32) ", "i32) {iter_count = 3 : i32}"), host))
    assert (replayed.machine.locks, replayed.machine.actor["out.prod"].tasks[0].repeat) == ((), 3)
    assert "out.prod ends after about 6 dispatches" in replayed.headline


def test_padding(machine):
    pads = "[<const_pad_before = 1, const_pad_after = 0>, <const_pad_before = 0, const_pad_after = 2>]"
    padded = fifo(
        "out",
        "%mem dimensionsToStream [<size = 2, stride = 2>, <size = 2, stride = 1>]",
        "%shim",
        words=12,
        attributes=f"{{padDimensions = #aie<bd_pad_layout_array{pads}>}}",
    )
    lowered = machine(device(fifo("in", "%shim", "%mem", words=4), padded, link("@in", "@out")))
    assert lowered.actor["out.prod"].bds[0].addressing.offsets().tolist() == [
        -1,
        -1,
        -1,
        -1,
        0,
        1,
        -1,
        -1,
        2,
        3,
        -1,
        -1,
    ]


def test_a_full_memory_tile_spills_into_its_neighbour(machine):
    lowered = machine(device(fifo("f", "%mem", "%shim", 3, 50_000)))
    assert [tuple(each.site) for each in lowered.buffers] == [(0, 1), (0, 1), (1, 1)]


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


def logical(text):
    for name, kind in (
        ("shim", "ShimNOCTile"),
        ("mem", "MemTile"),
        ("core", "CoreTile"),
        ("core3", "CoreTile"),
        ("core5", "CoreTile"),
    ):
        line = next(line for line in TILES.splitlines() if line.startswith(f"%{name} "))
        text = changed(text, line, f"%{name} = aie.logical_tile<{kind}>(?, ?)")
    return text


def two_stages(depth, held):
    """The first core sends `held` objects before the signal at which the second begins to take them."""
    sending = loop(held, passing("in", "mid")), acquire("%s", "go", "Produce"), release("go", "Produce")
    taking = acquire("%s", "go", "Consume"), release("go", "Consume"), loop(held, passing("mid", "out"))
    words = 256 * held
    return device(
        fifo("in", "%shim", "%core"),
        fifo("mid", "%core", "%core3", depth),
        fifo("go", "%core", "%core3", attributes="{via_DMA = true}"),
        fifo("out", "%core3", "%shim"),
        function("work"),
        core("%core", forever(*sending)),
        core("%core3", forever(*taking)),
        sequence(memcpy("%a", "in", 0, words), memcpy("%b", "out", 1, words), wait("out"), a=words, b=words),
    )


def test_logical_tiles_are_placed_and_a_verdict_holds_for_any_placement(run):
    result = run(logical(two_stages(2, 2)))
    assert result.ok
    assert "aiesim placed the logical tiles." in result.headline
    assert "mid.prod" not in [channel.name for channel in result.machine.channels]
    assert run(two_stages(8, 8)).ok
    assert run(two_stages(2, 4)).verdict == "deadlock"
    for doubtful in (two_stages(8, 8), two_stages(2, 4)):
        assert run(logical(doubtful)).headline.startswith("UNKNOWN: whether it hangs depends on the placer: mid")


def test_logical_tiles_share_a_site_only_with_channels_apart(run):
    tiles = (
        "\n%a = aie.logical_tile<ShimNOCTile>(?, ?)\n%b = aie.logical_tile<ShimNOCTile>(?, ?)\n%t = aie.tile(0, 2)\n"
    )
    assert run(device(flow("%a", 0, "%t", 0), flow("%b", 1, "%t", 1), name="npu1_1col", tiles=tiles)).ok
    clashing = device(flow("%a", 0, "%t", 0), flow("%b", 0, "%t", 1), name="npu1_1col", tiles=tiles)
    assert "no shim tile has the channels free" in run(clashing).headline


def test_a_program_of_flows_alone_is_routed(run):
    tiles = "\n" + "".join(f"%t{row} = aie.tile(0, {row})\n" for row in range(6))
    downward = [flow(f"%t{2 + n // 2}", n % 2, "%t1", n) for n in range(5)]
    routed = run(device(*downward[:4], name="npu1_1col", tiles=tiles))
    assert routed.headline == "PASS: 4 streams can be routed. The program runs nothing."
    assert [len(route["wires"]) for route in routed.to_dict()["routes"]] == [1, 1, 2, 2]
    crowded = run(device(*downward, name="npu1_1col", tiles=tiles))
    assert (crowded.verdict, crowded.checks[0].kind) == ("illegal", "routing")
    assert run(device(*downward, name="npu1_2col", tiles=tiles)).ok


def test_programs_without_a_sequence(run):
    assert run(device(buffer("x", "%core"))).headline.startswith("PASS: its buffers and locks fit")
    making = core("%core", acquire("%x", "f", "Produce"), release("f", "Produce"))
    assert run(device(fifo("f", "%core", "%core3"), making)).headline.startswith("PASS: every core comes to its end")
    assert "no runtime sequence starts anything" in run(device(fifo("f", "%shim", "%core"))).headline
