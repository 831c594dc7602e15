# C = A x B, for kernels that use aie::mmul<4, 8, 8, int8, int8>. The matrices lie row by row in external memory. Each
# core has its own rows of A and C, and one stream takes B to all of them.
#
#   A -> a (a panel of m rows) -> mmul -> c (a panel of m rows) -> C
#   B -> b (all of it) --(broadcast)--^
#
# A call multiplies m rows of A by n columns of B. The axes are:
#   i, j         the panel of rows, and the panel of columns
#   mb, kb, nb   the block within a call
#   r, s, t      the place in a block: A's are r x s, B's are s x t, and C's are r x t
#
# The bandwidth is an assumption, and so are the kernel's cycles: 256 products a cycle, and 250 cycles of overhead.
description: A tiled matrix product on four cores, with aie::mmul blocks and the order checked from end to end
params: {cores: 4, M: 512, K: 128, N: 256, m: 64, n: 64, r: 4, s: 8, t: 8, rows: $(M / cores)}
external_memory: {bandwidth: 40 GB/s}
buffers:
  B: {dtype: int8, shape: [$N, $K], external: true}
  b: {dtype: int8, shape: [$N, $K], num_buffers: 2}
connections:
  - {from: B, to: b}
repeat:
  - for: {c: $cores}
    buffers:
      A$c: {dtype: int8, shape: [$K, $rows], external: true}
      a$c: {dtype: int8, shape: [$K, $m], num_buffers: 2}
      c$c: {dtype: int16, shape: [$N, $m], num_buffers: 2}
      C$c: {dtype: int16, shape: [$N, $rows], external: true}
    kernels:
      mmul$c:
        cycles: $(m * K * n / 256 + 250)
        inputs: [{dtype: int8, size: $(m * K)}, {dtype: int8, size: $(K * n)}]
        outputs: [{dtype: int16, size: $(m * n), origins: new}]
    connections:
      - {from: A$c, to: a$c}
      - name: a_blocks$c
        from: a$c
        to: mmul$c.in[0]
        read: {rearrange: "(mb r) (kb s) -> j mb kb r s", axes: {j: $(N / n), r: $r, s: $s}}
      - name: b_blocks$c
        from: b
        to: mmul$c.in[1]
        read: {rearrange: "(kb s) (nb t) -> i nb kb s t", axes: {i: $(rows / m), s: $s, t: $t}}
      - name: c_blocks$c
        from: mmul$c
        to: c$c
        write: {rearrange: "j mb nb r t -> (mb r) (j nb t)", axes: {j: $(N / n), r: $r, t: $t}}
      - {from: c$c, to: C$c}
    expect:
      - at: mmul$c.in[0]
        same_as: A$c
        rearrange: "(i mb r) (kb s) -> i j mb kb r s"
        axes: {i: $(rows / m), j: $(N / n), mb: $(m / r), kb: $(K / s), r: $r, s: $s}
      - at: mmul$c.in[1]
        same_as: B
        rearrange: "(kb s) (j nb t) -> i j nb kb s t"
        axes: {i: $(rows / m), j: $(N / n), nb: $(n / t), kb: $(K / s), s: $s, t: $t}
      - at: C$c
        same_as: mmul$c.out[0]
        rearrange: "i j mb nb r t -> (i mb r) (j nb t)"
        axes: {i: $(rows / m), j: $(N / n), mb: $(m / r), nb: $(n / t), r: $r, t: $t}
        min_mb_per_s: 4000
