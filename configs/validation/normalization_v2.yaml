# Vitis-Tutorials, AIE-ML feature tutorial 13 (performance analysis), Normalization v2.
description: Three kernels that work on a frame in turn, each with its own read port
sources:
  din: {dtype: bfloat16, width: 128, clock: 312.5 MHz}
buffers:
  frame: {dtype: bfloat16, shape: [256, 384]}
kernels:                  # a frame is six calls; the small results are asynchronous, once a frame
  mean:
    cycles: 2088
    inputs: [{dtype: bfloat16, size: 16384}]
    outputs: [{dtype: bfloat16, size: 32, every: 6, at_call: 5}]
  deviation:
    cycles: 4921
    inputs: [{dtype: bfloat16, size: 16384}, {dtype: bfloat16, size: 32, every: 6}]
    outputs: [{dtype: bfloat16, size: 32, every: 6, at_call: 5}]
  norm:
    cycles: 3296
    inputs: [{dtype: bfloat16, size: 16384}, {dtype: bfloat16, size: 32, every: 6}]
    outputs: [{dtype: bfloat16, size: 16384}]
sinks:
  dout: {dtype: bfloat16, width: 128, clock: 312.5 MHz}
connections:
  - {from: din, to: frame}
  - {from: "frame.out[0]", to: mean}
  - {from: "frame.out[1]", to: "deviation.in[0]"}
  - {from: "frame.out[2]", to: "norm.in[0]"}
  - {from: mean, to: "deviation.in[1]"}
  - {from: deviation, to: "norm.in[1]"}
  - {from: norm, to: dout}
expect:
  - {at: dout, same_as: din}
