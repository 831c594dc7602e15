# Pansharpening of satellite scenes: four colour bands are enlarged four times, and take on the fine detail of the
# panchromatic image. The kernels' cycles are estimates.
description: High-pass pansharpening of 256 x 256 chips in external memory, one band to each chain of two kernels
params: {N: 256, n: 64, bands: 4, chips: 8}
external_memory: {bandwidth: 20 GB/s}
buffers:
  pan: {dtype: uint16, shape: [$N, $N, $chips], external: true}
  colour: {dtype: uint16, shape: [$n, $n, $(bands * chips)], external: true}
  fine: {dtype: uint16, shape: [$N, $N], num_buffers: 2}
  coarse: {dtype: uint16, shape: [$n, $n, $bands], num_buffers: 2}
kernels:
  detail: {cycles: 3400, inputs: [{dtype: uint16, size: 4624}], outputs: [{dtype: int16, size: 4096, origins: new}]}
connections:
  - {from: pan, to: fine}
  - {from: colour, to: coarse}
  - from: fine
    to: detail
    read:
      tiling_dimension: [68, 68]
      offset: [-2, -2]
      tile_traversal: [{dimension: 0, stride: 64, wrap: 4}, {dimension: 1, stride: 64, wrap: 4}]
expect:
  - {at: detail, same_as: pan, rearrange: "(i y) (j x) -> i j y x", axes: {i: 4, j: 4, y: 64, x: 64},
     halo: {y: 2, x: 2}}
  - {at: "enlarge*.in[0]", same_as: colour, rearrange: "b (i y) x -> i y x", axes: {b: $bands, i: 4, y: 16, x: $n},
     halo: {y: 2, x: 2}, select: {b: "*"}}
  - {at: "inject*.in[1]", same_as: "detail.out[0]"}
  - {at: "inject*.in[0]", same_as: "enlarge*.out[0]"}
  - {at: "product*", same_as: "inject*.out[0]", rearrange: "i j y x -> (i y) (j x)",
     axes: {i: 4, j: 4, y: 64, x: 64}, min_mb_per_s: 1200}
repeat:
  - for: {b: $bands}
    buffers:
      rows$b: {dtype: uint16, shape: [$N, 64], num_buffers: 2}
      product$b: {dtype: uint16, shape: [$N, $N, $chips], external: true}
    kernels:
      enlarge$b:              # one strip of 16 coarse rows gives four tiles of 64 x 64
        cycles: 2600
        inputs: [{dtype: uint16, size: 1360, every: 4, hold: 4}]
        outputs: [{dtype: uint16, size: 4096, origins: new}]
      inject$b:
        cycles: 1100
        inputs: [{dtype: uint16, size: 4096}, {dtype: int16, size: 4096}]
        outputs: [{dtype: uint16, size: 4096}]
    connections:
      - from: coarse.out[$b]
        to: enlarge$b
        read:
          tiling_dimension: [68, 20, 1]
          offset: [-2, -2, $b]
          tile_traversal: [{dimension: 1, stride: 16, wrap: 4}]
      - {from: enlarge$b, to: "inject$b.in[0]"}
      - {from: detail, to: "inject$b.in[1]"}
      - {from: inject$b, to: rows$b, write: {rearrange: "j y x -> y (j x)", axes: {x: 64}}}
      - {from: rows$b, to: product$b}
