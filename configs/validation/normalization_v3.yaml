# Vitis-Tutorials, AIE-ML feature tutorial 13 (performance analysis), Normalization v3.
# Six kernels pass partial sums along a cascade, and the last sends the result back to the others on a stream: once for
# the mean, and once for the deviation. How a call's cycles divide among its three passes is not published, and nor are
# the sizes of these messages. Neither limits the rate.
description: Six kernels with a loop of partial sums, between two single buffers that are filled and read in turn
params:
  block: {dtype: bfloat16, size: 16384}
  sums: {dtype: float, size: 32, kind: cascade}   # two beats
  totals: {dtype: float, size: 2, kind: stream}
  third: 7000                                     # a third of the slowest call that was published
sources:
  din: {dtype: bfloat16, width: 128, clock: 312.5 MHz}
buffers:
  a: {dtype: bfloat16, shape: [256, 384]}
  b: {dtype: bfloat16, shape: [256, 384]}
kernels:
  norm0:
    inputs: [$block, $totals]
    outputs: [$block, $sums]
    steps:
      - {cycles: $third}
      - {ports: ["out[1]"]}
      - {ports: ["in[1]"]}
      - {cycles: $third}
      - {ports: ["out[1]"]}
      - {ports: ["in[1]"]}
      - {cycles: $third}
  norm5:
    inputs: [$block, $sums]
    outputs: [$block, $totals]
    steps:
      - {cycles: $third}
      - {ports: ["in[1]", "out[1]"]}
      - {cycles: $third}
      - {ports: ["in[1]", "out[1]"]}
      - {cycles: $third}
sinks:
  dout: {dtype: bfloat16, width: 128, clock: 312.5 MHz}
connections:
  - {from: din, to: a}
  - {from: b, to: dout}
  - {from: "norm4.out[1]", to: "norm5.in[1]"}
expect:
  - {at: dout, same_as: din}
repeat:
  - for: {i: 4}
    kernels:
      norm$(i + 1):
        inputs: [$block, $totals, $sums]
        outputs: [$block, $sums]
        steps:
          - {cycles: $third}
          - {ports: ["in[2]", "out[1]"]}
          - {ports: ["in[1]"]}
          - {cycles: $third}
          - {ports: ["in[2]", "out[1]"]}
          - {ports: ["in[1]"]}
          - {cycles: $third}
    connections:
      - {from: "norm$i.out[1]", to: "norm$(i + 1).in[2]"}
  - for: {i: 5}
    connections:
      - {from: "norm5.out[1]", to: "norm$i.in[1]"}
  - for: {i: 6}
    connections:
      - from: a.out[$i]
        to: norm$i.in[0]
        read: {tiling_dimension: [256, 64], offset: [0, $(64 * i)]}
      - from: norm$i.out[0]
        to: b.in[$i]
        write: {tiling_dimension: [256, 64], offset: [0, $(64 * i)]}
