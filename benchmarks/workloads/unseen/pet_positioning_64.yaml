# Event positioning in a PET scanner: four readout chips each see a quadrant of a crystal's 8 x 8 photosensor, and a
# small network finds where the gamma ray struck. The kernels' cycles are estimates.
description: Positions gamma events in six monolithic PET crystals, at two million events a second each
params: {modules: 6}
repeat:
  - for: {m: $modules}
    sources:
      charge$m: {dtype: int32, width: 32, clock: 160 MHz, sample_rate: 128 MSa/s, fifo_depth: 8}
    buffers:
      light$m: {dtype: int32, shape: [8, 8], num_buffers: 4}
    kernels:
      gain$m:
        cycles: 110
        inputs: [{dtype: int32, size: 64}]
        outputs: [{dtype: float, size: 64}]
      hidden$m:
        cycles: 380
        inputs: [{dtype: float, size: 64}]
        outputs: [{dtype: bfloat16, size: 128, origins: new}]
      locate$m:           # x, y, depth and energy
        cycles: 240
        inputs: [{dtype: bfloat16, size: 128}]
        outputs: [{dtype: int32, size: 4, kind: stream, origins: new}]
    sinks:
      singles$m: {dtype: int32, clock: 160 MHz}
    connections:
      - from: charge$m
        to: light$m
        write: {rearrange: "qy qx y x -> (qy y) (qx x)", axes: {qy: 2, qx: 2}}
      - {from: light$m, to: gain$m}
      - {from: gain$m, to: hidden$m}
      - {from: hidden$m, to: locate$m}
      - {from: locate$m, to: singles$m}
    expect:
      - at: hidden$m
        same_as: charge$m
        rearrange: "qy qx y x -> qy y qx x"
        axes: {qy: 2, qx: 2, y: 4, x: 4}
      - {at: singles$m, max_latency: 2.5 us}
