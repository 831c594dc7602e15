"""Patterns as they stand in mlir-aie programs, in MLIR and in Python."""

import json
import random

import pytest

from aiesim import InputError, explain_tiling

TRANSPOSED = [0, 4, 1, 5, 2, 6, 3, 7]
DIMS = "[<size = 4, stride = 1>, <size = 2, stride = 4>]"
FIFO = f"""
aie.objectfifo @turn(%mem_tile_0_1 dimensionsToStream {DIMS},
    {{%tile_0_2 dimensionsFromStream [<size = 2, stride = 1>, <size = 4, stride = 2>]}}, 2 : i32)
    : !aie.objectfifo<memref<2x4xf32>>
"""
PING_PONG = f"""
%0 = aie.mem(%tile_0_2) {{
  %1 = aie.dma_start(S2MM, 0, ^ping, ^end)
^ping:
  aie.use_lock(%free, AcquireGreaterEqual, 1)
  aie.dma_bd(%a : memref<8xi32>, 0, 8, {DIMS})
  aie.next_bd ^pong
^pong:
  aie.dma_bd(%b : memref<8xi32>, 0, 8, {DIMS})
  aie.next_bd ^ping
^end:
  aie.end
}}
"""
IRON = """
    ROWS, COLS = 2, 4  # of a block
    block = np.ndarray[(ROWS, COLS), np.dtype[np.float32]]
    turned = [(COLS, 1), (ROWS, COLS)]
    out = source.cons().forward(
        obj_type=block, dims_to_stream=turned, dims_from_stream=None
    )
"""
MEMCPY = "aiex.npu.dma_memcpy_nd(%arg0[0, 0, 0, 0][1, 1, 4, 2][0, 0, 1, 4]) {metadata = @in} : memref<8xi32>"
SPELLINGS = [
    (DIMS, "memory read int32"),
    (f"dimensionsToStream {DIMS}", "memory read int32"),
    (f"%tile_1_3 dimensionsFromStream {DIMS}", "compute write int32"),
    (f"aie.objectfifo @f(%t toStream {DIMS}, {{%u}}, 2 : i32) : !aie.objectfifo<memref<8xui32>>", "memory read uint32"),
    (f"aie.dma_bd(%b : memref<8xf32>, 0, 8, {DIMS})", "memory read float"),
    ("dma_bd(%b : memref<8xi32> offset = 0 len = 8 sizes = [4, 2] strides = [1, 4])", "memory read int32"),
    (f"aie.dma_bd(%arg1 : memref<8xi32>, 0, 8, {DIMS})", "shim read int32"),
    (PING_PONG, "compute write int32"),
    (MEMCPY, "shim read int32"),
    (f"aie.shim_dma_allocation @in(S2MM, 0, 0)\n{MEMCPY}", "shim write int32"),
    (MEMCPY.replace("(", "(0, 0, ").replace("4, 2]", "%n, %c2_i64]").replace("aiex", "%n = arith.constant 4\naiex"),
     "shim read int32"),
    ("%arg0[0, 0, 0, 0][1, 1, 4, 2][0, 0, 1, 4]", "shim read int32"),
    ("dims_to_stream=[(4, 1), (2, 4)],", "memory read int32"),
    ("dims_from_stream = [(4, 1), (2, 4)]", "memory write int32"),
    ("[(4, 1), (2, 4)]", "memory read int32"),
    ("sizes=[4, 2], strides=[1, 4]", "memory read int32"),
    ("n = 2\nsizes=[2 * n, n], strides=[1, n**2]", "memory read int32"),
    ("sizes = [4, 2]\n\nstrides = [1, 4]", "memory read int32"),
    ("sizes = [4, 2]\n    strides = [1, 4]\n    x = f(sizes=sizes, strides=strides)", "memory read int32"),
    (IRON, "memory read float"),
    ('object_fifo("f", a, b, 2, ty, [], [[(4, 1), (2, 4)]])', "memory write int32"),
    ("dma_bd(b, len=8, dimensions=[bd_dim_layout(size=4, stride=1), bd_dim_layout(2, 4)])", "memory read int32"),
    ("tap = TensorAccessPattern((2, 4), 0, [4, 2], [1, 4])", "shim read int32"),
    ("TensorAccessPattern([2, 4] offset=0, sizes=[1, 1, 4, 2], strides=[0, 0, 1, 4])", "shim read int32"),
    ("npu_dma_memcpy_nd(metadata=f, bd_id=0, mem=A, sizes=[1, 1, 4, 2], strides=[0, 0, 1, 4])", "shim read int32"),
]  # fmt: skip


@pytest.mark.parametrize(("text", "port"), SPELLINGS)
def test_each_spelling_of_a_transpose(text, port):
    for saved in text, text.replace("\n", "\r\n") + "\r\n":
        result = explain_tiling(saved)
        assert result.legal and result.order.tolist() == TRANSPOSED
        assert f"{result.port.dma.tile} {'write' if result.port.write else 'read'} {result.port.dtype.name}" == port


def test_the_direction_chooses_an_end_of_a_fifo():
    sender, receiver = explain_tiling(FIFO, write=False), explain_tiling(FIFO, write=True)
    assert (sender.order.tolist(), sender.port.shape) == (TRANSPOSED, (4, 2))
    assert (receiver.order.tolist(), receiver.port.dma.tile) == ([0, 2, 4, 6, 1, 3, 5, 7], "compute")


@pytest.mark.parametrize(
    "text",
    [
        "aiex.npu.dma_memcpy_nd(%a[0, 1, 2, 0][1, 1, 2, 2][0, 64, 8, 1]) {id = 1 : i64} : memref<128xi32>",
        "offsets=[0, 1, 2, 0], sizes=[1, 1, 2, 2], strides=[0, 64, 8, 1]",
    ],
)
def test_offsets_are_multiplied_by_their_strides(cli, tmp_path, text):
    (tmp_path / "pasted").write_text(text)
    assert json.loads(cli("tiling", tmp_path / "pasted", "--json").out)["order"] == [80, 81, 88, 89]
    rule = "The first index is 80 = 1 x 64 + 2 x 8: each of the offsets [0, 1, 2, 0] is multiplied by the stride"
    assert rule in cli("tiling", tmp_path / "pasted").out


@pytest.mark.parametrize(
    ("text", "order"),
    [
        ("dims_to_stream=[(2, 1)], pad_dimensions=[(1, 2)]", [-1, 0, 1, -1, -1]),
        (
            "aie.dma_bd(%b : memref<8xi32>, 0, 3, [<2, 1>], [<const_pad_before = 1, const_pad_after = 0>])",
            [-1, 0, 1],
        ),
        (
            "aie.objectfifo @f(%t dimensionsToStream [<size = 2, stride = 1>], {%u}, 2 : i32) {padDimensions = "
            "#aie<bd_pad_layout_array[<const_pad_before = 0, const_pad_after = 1>]>} : !aie.objectfifo<memref<3xi32>>",
            [0, 1, -1],
        ),
        (f"aie.dma_bd(%b : memref<8xi32>, 0, 4, {DIMS})", [0, 4, 1, 5]),
        ("aie.dma_bd(%b : memref<8xi32>, 6, 2)\naie.dma_bd(%b : memref<8xi32>, 0, 1)", [6, 7, 0]),
        ("dma_bd(b, len=2, dimensions=[(3, 0), (1, 0), (1, 0), (2, 1)])", [0, 1, 0, 1, 0, 1]),
        ("npu_dma_memcpy_nd(metadata=f, mem=A, sizes=[2, 1, 1, 2])", [0, 1, 0, 1]),
    ],
)
def test_padding_lengths_chains_and_repeats(text, order):
    result = explain_tiling(text)
    assert result.legal and result.order.tolist() == order


def test_the_pasted_type_is_judged():
    problem, *_ = explain_tiling(f"\naie.dma_bd(%b : memref<8xbf16>, 0, 8, {DIMS})").lowered.problems
    assert problem.where == "<input>:2" and "moves single bfloat16 samples" in problem.cause


def test_a_define_gives_a_loops_variable_its_value():
    text = "for row in range(4):\n    tap = TensorAccessPattern((4, 2), offset=2 * row, sizes=[2], strides=[1])\n"
    assert explain_tiling(text, defines={"row": 3}).order.tolist() == [6, 7]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (FIFO, "second port or buffer; the first is at <input>:2.\nPaste only the lines of one, or choose with --read"),
        ("aie.use_lock(%a, Release, 1)", "there is no access pattern in this MLIR"),
        (MEMCPY.replace("4, 2]", "%n, 2]"), "uses %n, whose value is not known"),
        (f"aie.dma_bd(%b : memref<8xi32>, 0, 7, {DIMS})", "the length is 7, but the dimensions give 8"),
        ("taps = TensorTiler2D.simple_tiler((8, 8), (4, 4))", "there is no access pattern in this Python"),
        ("sizes=[4, 2, strides=[1]", "<input>:1: this is not valid Python"),
        ("sizes=[m], strides=[1]", "unknown name 'm'.\nGive a number with -D m=VALUE"),
        ("if wide:\n  m = 8\nelse:\n  m = 4\nf(sizes=[m], strides=[1])", "<input>:5: 'm' has no one value here"),
        ("m = 4\nm += 4\nf(sizes=[m], strides=[1])", "'m' has no one value"),
        ("sizes = [4]\nsizes.insert(0, 2)\nf(sizes=sizes, strides=[1])", "'sizes' has no one value"),
        ("sizes = [4]\nstrides = [1]\nsizes = [8]", "'sizes' has no one value"),
        ("a = b\nb = a\nf(sizes=[a], strides=[1])", "has no one value"),
        ("sizes=[7 / 2], strides=[1]", "is 7/2, which is not a whole number"),
        ("sizes=list(range(4)), strides=[1]", "is not a plain list, and Python is not run"),
        ("dims_to_stream=[(4, 1, 2)]", "this is not a list of pairs"),
        ("offsets=[1], sizes=[2, 2], strides=[2, 1]", "there are 1 offsets but 2 strides"),
        ("sizes=[1" + " + 1" * 5000 + "], strides=[1]", "nested too deeply"),
        ("{offsets: [1, 2], sizes: [2, 2], strides: [8, 1]}", "sum of each offset x its stride.\nWrite offset: 10"),
    ],
    ids=lambda value: value[:30],
)
def test_input_that_is_not_understood(text, message):
    with pytest.raises(InputError) as raised:
        explain_tiling(text + "\n")
    assert message in str(raised.value)


def test_python_is_not_run(tmp_path):
    with pytest.raises(InputError, match="not plain arithmetic"):
        explain_tiling(f"sizes=[open({str(tmp_path / 'made')!r}, 'w').write('x')], strides=[1]")
    assert not (tmp_path / "made").exists()


def test_damaged_text_gives_a_result_or_a_message():
    rng, results = random.Random(5), 0
    for _ in range(200):
        text = rng.choice(SPELLINGS)[0]
        cut = rng.randrange(len(text))
        text = text[:cut] + rng.choice(["", "0", "-", ",", "[]", "x", "\n"]) + text[cut + rng.choice([0, 1, 1, 4]) :]
        try:
            results += explain_tiling(text + "\n").order is not None
        except InputError as error:
            assert error.where
    assert results > 20
