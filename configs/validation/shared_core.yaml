# Vitis_Libraries, dsp/docs/src/csv_data_files/L2/hadamard_benchmark.csv.
# The placement is not published, and the product is left out. The kernel's cycles are the published interval of one
# kernel alone, less the model's overhead of a call.
description: Like kernels on one core, each with two input buffers and one output buffer
iterations: 16
params: {kernels: 1, n: 64, cycles: 16}
repeat:
  - for: {i: $kernels}
    sources:
      a$i: {dtype: int16, width: 64, clock: 625 MHz}
      b$i: {dtype: int16, width: 64, clock: 625 MHz}
    kernels:
      product$i:
        core: all
        cycles: $cycles
        inputs: [{dtype: int16, size: $n}, {dtype: int16, size: $n}]
        outputs: [{dtype: int16, size: $n}]
    sinks:
      dout$i: {dtype: int16, width: 64, clock: 625 MHz}
    connections:
      - {from: a$i, to: "product$i.in[0]"}
      - {from: b$i, to: "product$i.in[1]"}
      - {from: product$i, to: dout$i}
