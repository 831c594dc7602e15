# The selective scan of a state-space language model: the channels are dealt to four chains of convolution and scan,
# and each scan hands its state to its next call. The kernels' cycles and the memory's bandwidth are estimates.
description: A bfloat16 state-space scan over 512 channels, from and to external memory
params: {D: 512, T: 1024, chunk: 64, t: 16, chains: 4, d: $(D / chains), states: 16}
external_memory: {bandwidth: 25 GB/s}
buffers:
  X: {dtype: bfloat16, shape: [$D, $T], external: true}
  x: {dtype: bfloat16, shape: [$D, $chunk], num_buffers: 2}
  y: {dtype: bfloat16, shape: [$D, $chunk], num_buffers: 2}
  Y: {dtype: bfloat16, shape: [$D, $T], external: true}
connections:
  - {from: X, to: x}
  - {from: y, to: Y}
expect:
  - at: "conv*.in[0]"
    same_as: X
    rearrange: "token (chain vector lane) -> vector token lane"
    axes: {token: $t, chain: $chains, vector: $(d / 32), lane: 32}
    select: {chain: "*"}
  - {at: Y, same_as: X, min_mb_per_s: 1800}
repeat:
  - for: {c: $chains}
    buffers:
      state$c: {dtype: bfloat16, shape: [$d, $states], num_buffers: 2, initial_value: 0, initial_fills: 1}
    kernels:
      conv$c:
        cycles: 2300
        inputs: [{dtype: bfloat16, size: $(d * t)}]
        outputs: [{dtype: bfloat16, size: $(d * t)}]
      scan$c:
        cycles: 6800
        inputs: [{dtype: bfloat16, size: $(d * t)}, {dtype: bfloat16, size: $(d * states)}]
        outputs: [{dtype: bfloat16, size: $(d * t)}, {dtype: bfloat16, size: $(d * states), origins: new}]
    connections:
      - from: x.out[$c]
        to: conv$c
        read: &blocks
          tiling_dimension: [32, $t]
          offset: [$(c * d), 0]
          tile_traversal: [{dimension: 0, stride: 32, wrap: $(d / 32)}, {dimension: 1, stride: $t, wrap: $(chunk / t)}]
      - {from: conv$c, to: "scan$c.in[0]"}
      - {from: state$c, to: "scan$c.in[1]"}
      - {from: "scan$c.out[1]", to: state$c}
      - {from: "scan$c.out[0]", to: "y.in[$c]", write: *blocks}
