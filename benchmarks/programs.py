"""mlir-aie programs for the speed benchmark, at any size."""

_BLOCK = "memref<1024xi32>"
_FIFO = f"2 : i32) : !aie.objectfifo<{_BLOCK}>"


def _column(n):
    return f"""
    %shim{n} = aie.tile({n}, 0)
    %mem{n} = aie.tile({n}, 1)
    %core{n} = aie.tile({n}, 2)
    aie.objectfifo @in{n}(%shim{n}, {{%mem{n}}}, {_FIFO}
    aie.objectfifo @turned{n}(%mem{n} dimensionsToStream [<size = 32, stride = 1>, <size = 32, stride = 32>],
      {{%core{n}}}, {_FIFO}
    aie.objectfifo.link [@in{n}] -> [@turned{n}] ([] [])
    aie.objectfifo @out{n}(%core{n}, {{%shim{n}}}, {_FIFO}
    aie.core(%core{n}) {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %forever = arith.constant 9223372036854775807 : index
      scf.for %i = %c0 to %forever step %c1 {{
        %x = aie.objectfifo.acquire @turned{n}(Consume, 1) : {_BLOCK}
        %y = aie.objectfifo.acquire @out{n}(Produce, 1) : {_BLOCK}
        func.call @scale(%x, %y) : ({_BLOCK}, {_BLOCK}) -> ()
        aie.objectfifo.release @turned{n}(Consume, 1)
        aie.objectfifo.release @out{n}(Produce, 1)
      }}
      aie.end
    }}"""


def transposing_columns(columns, blocks):
    """Each column takes its share of a host buffer through a transpose and a kernel, block by block."""
    words = 1024 * blocks
    host = f"memref<{columns * words}xi32>"
    transfers = [
        f"aiex.npu.dma_memcpy_nd(%{buffer}[0, 0, 0, {n * words}][1, 1, 1, {words}][0, 0, 0, 1]) "
        f"{{id = {number} : i64, metadata = @{fifo}{n}}} : {host}"
        for n in range(columns)
        for number, (buffer, fifo) in enumerate([("a", "in"), ("b", "out")])
    ]
    waits = [f"aiex.npu.dma_wait {{symbol = @out{n}}}" for n in range(columns)]
    lines = [
        "module { aie.device(npu1) {",
        f"func.func private @scale({_BLOCK}, {_BLOCK})",
        *map(_column, range(columns)),
        f"aie.runtime_sequence(%a : {host}, %b : {host}) {{",
        *transfers,
        *waits,
        "} } }",
    ]
    return "\n".join(lines) + "\n"
