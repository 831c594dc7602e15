# Vitis-Tutorials, AIE-ML feature tutorial 13 (performance analysis), Normalization v3.
description: Six kernels between two single buffers, which are filled and read in turn
sources:
  din: {dtype: bfloat16, width: 128, clock: 312.5 MHz}
buffers:
  a: {dtype: bfloat16, shape: [256, 384]}
  b: {dtype: bfloat16, shape: [256, 384]}
sinks:
  dout: {dtype: bfloat16, width: 128, clock: 312.5 MHz}
connections:
  - {from: din, to: a}
  - {from: b, to: dout}
expect:
  - {at: dout, same_as: din}
repeat:
  - for: {i: 6}
    kernels:
      norm$i:
        cycles: 21100     # the slowest that was published; the kernels do not limit the rate
        inputs: [{dtype: bfloat16, size: 16384}]
        outputs: [{dtype: bfloat16, size: 16384}]
    connections:
      - from: a.out[$i]
        to: norm$i
        read: {tiling_dimension: [256, 64], offset: [0, $(64 * i)]}
      - from: norm$i
        to: b.in[$i]
        write: {tiling_dimension: [256, 64], offset: [0, $(64 * i)]}
