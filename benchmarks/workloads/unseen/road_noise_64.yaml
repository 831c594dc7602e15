# A car's road-noise canceller: eight accelerometers are broadcast to a filter for each of four seats, and their
# loudspeaker signals are joined into one TDM frame. The kernels' cycles are estimates.
description: Cancels road noise at four seats, in blocks of eight samples
params: {sensors: 8, block: 8, seats: 4, speakers: 8}
device: xcve2302
sources:
  accel: {dtype: int32, clock: 49.152 MHz, instances: $sensors, sample_rate: 0.384 MSa/s}
buffers:
  refs: {dtype: int32, shape: [$sensors, $block], num_buffers: 2}
  frame: {dtype: int32, shape: [$speakers, $seats, $block], num_buffers: 2}
kernels:
  whiten: {cycles: 1900, inputs: [{dtype: int32, size: 64}], outputs: [{dtype: float, size: 64}]}
sinks:
  amplifier: {dtype: int32, clock: 49.152 MHz}
connections:
  - {from: accel, to: refs}
  - {from: refs, to: whiten, read: {rearrange: "sample sensor -> sensor sample"}}
  - {from: frame, to: amplifier}
expect:
  - {at: "cancel*.in[0]", contiguous: $block}
  - at: amplifier
    same_as: "limit*.out[0]"
    rearrange: "(speaker sample) -> (sample seat speaker)"
    axes: {speaker: $speakers, sample: $block, seat: $seats}
    select: {seat: "*"}
  - {at: amplifier, max_latency: 50 us}
repeat:
  - for: {s: $seats}
    kernels:
      cancel$s:
        cycles: 17000
        core: seat$s
        inputs: [{dtype: float, size: 64}]
        outputs: [{dtype: float, size: 64, origins: new}]
      limit$s: {cycles: 900, core: seat$s, inputs: [{dtype: float, size: 64}], outputs: [{dtype: int32, size: 64}]}
    connections:
      - {from: whiten, to: cancel$s}
      - {from: cancel$s, to: limit$s}
      - from: limit$s
        to: frame.in[$s]
        write:
          tiling_dimension: [1, 1, $block]
          offset: [0, $s, 0]
          tile_traversal: [{dimension: 0, stride: 1, wrap: $speakers}]
