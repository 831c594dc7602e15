"""Small designs for the reports' tests, each run once."""

from functools import cache
from itertools import pairwise

import aiesim
from tests.designs.graphs import columns

PORT = {"dtype": "int32", "size": 64}


def chain(*names):
    return [{"from": tail, "to": head} for tail, head in pairwise(names)]


def fold(cycles=100, dtype="int32", function="copy"):
    """Four instances are written in rows and read in columns, and a mirror buffer puts them back."""
    port, buffer = {"dtype": dtype, "size": 64}, {"dtype": dtype, "shape": [4, 16], "num_buffers": 2}
    connections = chain("din", "mem", "work", "mirror", "dout")
    connections[1]["read"] = connections[2]["write"] = columns(4, 16)
    return {
        "sources": {"din": {"dtype": dtype, "instances": 4, "sample_rate": "50 MSa/s", "clock": "250 MHz"}},
        "buffers": {"mem": buffer, "mirror": buffer},
        "kernels": {"work": {"cycles": cycles, "function": function, "inputs": [port], "outputs": [port]}},
        "sinks": {"dout": {"dtype": dtype}},
        "connections": connections,
        "expect": [{"at": "work", "contiguous": 16}, {"at": "dout", "same_as": "din"}],
    }


LOOP = {
    "sources": {"din": {"dtype": "int32", "sample_rate": "100 MSa/s", "fifo_depth": 16}},
    "kernels": {
        "acc": {"cycles": 50, "inputs": [PORT, PORT], "outputs": [PORT, PORT]},
        "delay": {"cycles": 50, "inputs": [PORT], "outputs": [PORT]},
    },
    "sinks": {"dout": {"dtype": "int32"}},
    "connections": [
        *chain("din", "acc.in[0]"),
        *chain("acc.out[1]", "delay", "acc.in[1]"),
        *chain("acc.out[0]", "dout"),
    ],
}
DESIGNS = {
    "pass": fold(),
    "fail": fold(cycles=600),
    "deadlock": LOOP,
    "illegal": fold(dtype="int16"),
    "flagship": "fft128_4d",
}
VERDICTS = ("pass", "fail", "deadlock", "illegal")


@cache
def traced(name):
    result = aiesim.run(DESIGNS[name], trace=True)
    assert result.verdict == name.replace("flagship", "pass"), result.headline
    return result


_PROGRAM = """aie.device(npu1) {
  %shim = aie.tile(0, 0)
  %tile = aie.tile(0, 2)
  aie.objectfifo @in(%shim, {%tile}, 2 : i32) : !aie.objectfifo<memref<16xi32>>
  aie.objectfifo @out(%tile, {%shim}, 2 : i32) : !aie.objectfifo<memref<16xi32>>
  aie.core(%tile) {
    %a = aie.objectfifo.acquire @in(Consume, 1) : !aie.objectfifosubview<memref<16xi32>>
    %b = aie.objectfifo.acquire @out(Produce, 1) : !aie.objectfifosubview<memref<16xi32>>
    aie.objectfifo.release @in(Consume, 1)
    aie.objectfifo.release @out(Produce, 1)
    aie.end
  }
  aiex.runtime_sequence(%x: memref<16xi32>, %y: memref<WORDSxi32>) {
    aiex.npu.dma_memcpy_nd(%x[0, 0, 0, 0][1, 1, 1, 16][0, 0, 0, 1]) {id = 0 : i64, metadata = @in} : memref<16xi32>
    aiex.npu.dma_memcpy_nd(%y[0, 0, 0, 0][1, 1, 1, WORDS][0, 0, 0, 1]) {id = 1 : i64, metadata = @out}
      : memref<WORDSxi32>
    aiex.npu.dma_wait {symbol = @out}
  }
}"""


def mlir_program(words=16):
    """It copies 16 words, and its host waits for `words`."""
    return _PROGRAM.replace("WORDS", str(words))
