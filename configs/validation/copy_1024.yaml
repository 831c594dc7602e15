# Vitis_Libraries, dsp/docs/src/csv_data_files/L2/widget_api_cast_benchmark.csv.
# The bench pins its kernel. The kernel's code is left out: a copy is taken to move 8 samples a cycle.
description: A kernel that copies 1024 samples between ping-pong buffers
iterations: 16
sources:
  din: {dtype: cint16, width: 64, clock: 625 MHz}
kernels:
  copy:
    tile: [1, 1]
    cycles: 128
    inputs: [{dtype: cint16, size: 1024}]
    outputs: [{dtype: cint16, size: 1024}]
sinks:
  dout: {dtype: cint16, width: 64, clock: 625 MHz}
connections:
  - {from: din, to: copy}
  - {from: copy, to: dout}
