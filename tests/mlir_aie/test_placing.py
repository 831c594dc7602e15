"""Logical tiles, and programs that are only placed and routed."""

from tests.mlir_aie.programs import (
    TILES,
    acquire,
    buffer,
    changed,
    core,
    device,
    fifo,
    flow,
    forever,
    function,
    loop,
    memcpy,
    passing,
    release,
    sequence,
    wait,
)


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
