# Vitis-Tutorials, AIE-ML design tutorial 02 (Prime Factor FFT), aie/transpose0. The PLIO clock is inferred.
description: A 7 x 9 x 16 transpose whose writer and reader seldom meet at a bank
iterations: 2
sources:
  din: {dtype: cint16, width: 64, clock: 625 MHz}
buffers:
  mem: {dtype: cint16, shape: [8, 16, 16], num_buffers: 2, repetition_count: 4}
sinks:
  dout: {dtype: cint16, width: 64, clock: 625 MHz}
connections:
  - from: din
    to: mem
    write:
      tiling_dimension: [1, 1, 1]
      tile_traversal:
        - {dimension: 0, stride: 1, wrap: 7}
        - {dimension: 1, stride: 1, wrap: 9}
        - {dimension: 2, stride: 1, wrap: 16}
  - from: mem
    to: dout
    read:
      tiling_dimension: [1, 1, 1]
      tile_traversal:
        - {dimension: 1, stride: 1, wrap: 9}
        - {dimension: 2, stride: 1, wrap: 16}
        - {dimension: 0, stride: 1, wrap: 7}
expect:
  - {at: dout, same_as: din, transposed: [144, 7]}
