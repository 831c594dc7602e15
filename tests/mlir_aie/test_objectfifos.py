"""The buffers, locks and BD rings that objectFIFOs become."""

from tests.mlir_aie.programs import (
    ROUND_TRIP,
    TILES,
    acquire,
    block,
    changed,
    core,
    device,
    fifo,
    forever,
    function,
    link,
    memcpy,
    passing,
    release,
    sequence,
    wait,
)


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
