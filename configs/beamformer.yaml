# Written once with `params` and `repeat`. Try --set params.beams=6, or --set params.cycles=2100, which is too slow.
#
#   antennas -> samples --(broadcast)--> steer0 -> detect0 -> beams -> dout
#               weights ---------------> steer0    (one core for both)
description: Forms several beams from eight interleaved antennas, with read-only weights and shared cores
params:
  antennas: 8
  beams: 4
  block: 256              # samples of each antenna in one call
  cycles: 1500
sources:
  din: {dtype: cint16, width: 64, clock: 625 MHz, instances: $antennas, sample_rate: 125 MSa/s}
buffers:
  samples: {dtype: cint16, shape: [$antennas, $block], num_buffers: 2}
  weights: {dtype: cint16, shape: [$antennas, $beams], initial_value: 1}
  beams: {dtype: int32, shape: [$block, $beams], num_buffers: 2}
sinks:
  dout: {dtype: int32, width: 64, clock: 625 MHz}
connections:
  - {from: din, to: samples}
  - {from: beams, to: dout}
expect:
  - {at: dout, max_latency: 10 us}
repeat:
  - for: {b: $beams}
    kernels:
      steer$b:
        cycles: $cycles
        core: beam$b
        inputs: [{dtype: cint16, size: $(antennas * block)}, {dtype: cint16, size: $antennas}]
        outputs: [{dtype: cint16, size: $block}]
      detect$b:
        cycles: 500
        core: beam$b
        inputs: [{dtype: cint16, size: $block}]
        outputs: [{dtype: int32, size: $block}]
    connections:
      - from: samples     # one port for all beams: antenna after antenna
        to: steer$b.in[0]
        read:
          tiling_dimension: [1, $block]
          tile_traversal: [{dimension: 0, stride: 1, wrap: $antennas}]
      - from: weights.out[$b]
        to: steer$b.in[1]
        read: {tiling_dimension: [$antennas, 1], offset: [0, $b]}
      - {from: steer$b, to: detect$b}
      - from: detect$b
        to: beams.in[$b]
        write: {tiling_dimension: [$block, 1], offset: [0, $b]}
    expect:
      - {at: "steer$b.in[0]", contiguous: $block}
