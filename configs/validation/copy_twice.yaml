# Vitis_Libraries, dsp/docs/src/csv_data_files/L2/widget_api_cast_benchmark.csv.
# The bench pins its kernel. The kernel's code is left out: it is taken to read one sample a cycle.
description: A kernel that copies n samples from a stream into two buffers
iterations: 16
params: {n: 256}
sources:
  din: {dtype: cint16, width: 64, clock: 625 MHz}
kernels:
  copy:
    tile: [1, 1]
    cycles: $n
    inputs: [{dtype: cint16, size: $n, kind: stream}]
    outputs: [{dtype: cint16, size: $n}, {dtype: cint16, size: $n}]
sinks:
  dout: {dtype: cint16, width: 64, clock: 625 MHz}
  clone: {dtype: cint16, width: 64, clock: 625 MHz}
connections:
  - {from: din, to: copy}
  - {from: "copy.out[0]", to: dout}
  - {from: "copy.out[1]", to: clone}
