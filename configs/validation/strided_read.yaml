# xdna-emu, findings of 2026-07-15 on the memory tile's bank access width. Measured on Phoenix silicon.
description: One memory-tile read of 256 words, each `step` words after the last
params: {step: 1}
device: npu1
buffers:
  mem: {dtype: int32, shape: [16384], initial_value: 0}
sinks:
  dout: {dtype: int32, interface: gmio}
connections:
  - from: mem
    to: dout
    read: {sizes: [256], strides: [$step]}
