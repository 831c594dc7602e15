# A Shack-Hartmann sensor of 512 x 512 pixels at 1 kHz: each quadrant's spots become slopes, and all the slopes become
# commands for a deformable mirror. The kernels' cycles are estimates.
description: Centroids of 64 x 64 subapertures from a four-port camera, joined for one wavefront reconstructor
buffers:
  slopes: {dtype: float, shape: [2, 64, 64], num_buffers: 2}
kernels:
  reconstruct:
    cycles: 90000
    inputs: [{dtype: float, size: 4096}, {dtype: float, size: 4096}]
    outputs: [{dtype: bfloat16, size: 4096, origins: new}]
  servo:
    cycles: 3000
    inputs: [{dtype: bfloat16, size: 4096}]
    outputs: [{dtype: int16, size: 4096, origins: keep}]
sinks:
  mirror: {dtype: int16, width: 64, clock: 250 MHz}
connections:
  - {from: "slopes.out[0]", to: "reconstruct.in[0]", read: {tiling_dimension: [1, 64, 64], offset: [0, 0, 0]}}
  - {from: "slopes.out[1]", to: "reconstruct.in[1]", read: {tiling_dimension: [1, 64, 64], offset: [1, 0, 0]}}
  - {from: reconstruct, to: servo}
  - {from: servo, to: mirror}
expect:
  - {at: mirror, same_as: "reconstruct.out[0]", max_latency: 1.5 ms}
repeat:
  - for: {v: 2, h: 2}
    sources:                  # the four ports start together
      camera$(v)_$h: {dtype: uint16, clock: 100 MHz, sample_rate: 65.536 MSa/s, fifo_depth: 16, start: 0 ns}
    buffers:
      band$(v)_$h: {dtype: uint16, shape: [256, 8], num_buffers: 2}
    kernels:
      centroid$(v)_$h:        # one row of 32 subapertures in a call
        cycles: 2600
        inputs: [{dtype: uint16, size: 2048}]
        outputs: [{dtype: float, size: 64, kind: stream, origins: new}]
    connections:
      - {from: camera$(v)_$h, to: band$(v)_$h}
      - {from: band$(v)_$h, to: centroid$(v)_$h, read: {rearrange: "y (spot x) -> spot y x", axes: {x: 8}}}
      - from: centroid$(v)_$h
        to: slopes.in[$(2 * v + h)]
        write: {tiling_dimension: [2, 32, 32], offset: [0, $(32 * h), $(32 * v)]}
    expect:
      - at: centroid$(v)_$h
        same_as: camera$(v)_$h
        rearrange: "y (spot x) -> spot y x"
        axes: {y: 8, spot: 32, x: 8}
    repeat:
      - for: {a: 2}
        expect:
          - at: reconstruct.in[$a]
            same_as: centroid$(v)_$h.out[0]
            rearrange: "row spot axis -> v row h spot"
            axes: {v: 2, h: 2, row: 32, spot: 32, axis: 2}
            select: {axis: $a, v: $v, h: $h}
