# Vitis_Libraries, dsp/docs/src/csv_data_files/L2/widget_api_cast_benchmark.csv.
# The bench pins its kernel. The kernel's code is left out: a copy is taken to move 8 samples a cycle between
# buffers, and one through a stream.
description: A kernel that copies n samples, from a buffer or a stream into a buffer or a stream
iterations: 16
params: {n: 256, input: buffer, output: buffer, device: xcve2802, clock: 1250 MHz}
device: $device
aie_clock: $clock
sources:
  din: {dtype: cint16, width: 64, clock: 625 MHz}
kernels:
  copy:
    tile: [1, 1]
    cycles: $(n / 8)
    inputs: [{dtype: cint16, size: $n, kind: $input}]
    outputs: [{dtype: cint16, size: $n, kind: $output}]
sinks:
  dout: {dtype: cint16, width: 64, clock: 625 MHz}
connections:
  - {from: din, to: copy}
  - {from: copy, to: dout}
