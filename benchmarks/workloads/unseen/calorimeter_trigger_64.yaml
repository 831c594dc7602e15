# A calorimeter trigger: each patch of 6 x 6 towers gets a border of zeros, and is broadcast to an electron finder and
# a jet finder, whose maps are ranked together. The kernels' cycles are estimates.
description: Finds electrons and jets in five calorimeter regions, at a million events a second
params: {regions: 5, patches: 4, map: {dtype: int32, size: 64}, found: {dtype: int32, size: 64, origins: new}}
repeat:
  - for: {r: $regions}
    sources:
      towers$r:
        dtype: int32
        width: 64
        clock: 320 MHz
        sample_rate: 480 MSa/s
        bursts: {samples: $(36 * patches), period: 1 us}
        fifo_depth: 8
    buffers:
      event$r: {dtype: int32, shape: [6, 6, $patches], num_buffers: 2}
    kernels:
      electron$r: {cycles: 130, inputs: [$map], outputs: [$found]}
      jet$r: {cycles: 170, inputs: [$map], outputs: [$found]}
      rank$r:
        cycles: 150
        inputs: [$map, $map]
        outputs: [{dtype: int32, size: 8, kind: stream, origins: new}]
    sinks:
      objects$r: {dtype: int32, clock: 320 MHz}
    connections:
      - from: towers$r    # the fibres send one tower of every patch at a time
        to: event$r
        write: {rearrange: "eta phi patch -> patch eta phi"}
      - from: event$r
        to: electron$r
        read: {tiling_dimension: [8, 8, $patches], offset: [-1, -1, 0]}
      - {from: event$r, to: jet$r}
      - {from: electron$r, to: "rank$r.in[0]"}
      - {from: jet$r, to: "rank$r.in[1]"}
      - {from: rank$r, to: objects$r}
    expect:
      - {at: electron$r, same_as: towers$r, transposed: [36, $patches], ignore_padding: true}
      - {at: jet$r, same_as: towers$r, transposed: [36, $patches], ignore_padding: true}
      - {at: objects$r, max_latency: 2 us}
