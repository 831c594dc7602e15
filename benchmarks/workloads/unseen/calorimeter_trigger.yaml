# A collider's calorimeter trigger: the towers of three layers are calibrated and summed along a cascade, and four jet
# finders each search a range of eta. The kernels' cycles are estimates.
description: Jet finding on 64 x 64 towers in three layers, at 100,000 events a second
params: {eta: 64, phi: 64, towers: $(eta * phi), finders: 4, part: $(eta / finders),
         sum: {dtype: int32, size: $towers, kind: cascade}, layer: {dtype: int16, size: $towers}}
buffers:
  grid: {dtype: int16, shape: [$phi, $eta], num_buffers: 2}
kernels:
  weigh0: {cycles: 1500, inputs: [$layer], outputs: [$sum]}
  weigh1: {cycles: 1500, inputs: [$layer, $sum], outputs: [$sum]}
  weigh2: {cycles: 1800, inputs: [$layer, $sum], outputs: [$layer]}
sinks:
  jets: {dtype: uint32, width: 64, clock: 320 MHz}
connections:
  - {from: weigh0, to: "weigh1.in[1]"}
  - {from: weigh1, to: "weigh2.in[1]"}
  - {from: weigh2, to: grid}
expect:
  - at: "find*.in[0]"
    same_as: "weigh2.out[0]"
    rearrange: "(k e) p -> e p"
    axes: {k: $finders, e: $part, p: $phi}
    halo: {e: 4}
    select: {k: "*"}
  - {at: jets, same_as: "find*.out[0]", rearrange: "w -> k w", axes: {k: $finders, w: 32}, select: {k: "*"}}
  - {at: jets, min_mb_per_s: 51}
repeat:
  - for: {l: 3}
    sources:
      link$l: {dtype: int16, width: 64, clock: 240 MHz, sample_rate: 409.6 MSa/s, fifo_depth: 64}
    buffers:
      crate$l: {dtype: int16, shape: [$phi, $eta], num_buffers: 2}
    connections:              # a front-end board sends a patch of 8 x 16 towers
      - {from: link$l, to: crate$l, write: {rearrange: "i j e p -> (i e) (j p)", axes: {e: 8, p: 16}}}
      - {from: crate$l, to: "weigh$l.in[0]"}
    expect:
      - at: weigh$l.in[0]
        same_as: link$l
        rearrange: "i j e p -> (i e) (j p)"
        axes: {i: $(eta / 8), j: $(phi / 16), e: 8, p: 16}
  - for: {k: $finders}
    kernels:
      find$k:                 # windows of 9 x 9 towers, wrapped in phi by the kernel
        cycles: 7000
        inputs: [{dtype: int16, size: $((part + 8) * phi)}]
        outputs: [{dtype: uint32, size: 32, kind: stream, origins: new}]
    connections:
      - from: grid.out[$k]
        to: find$k
        read: {tiling_dimension: [$phi, $(part + 8)], offset: [0, $(k * part - 4)]}
      - {from: find$k, to: jets, packet_id: $k, merge_order: $k}
