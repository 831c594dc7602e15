# Vitis_Libraries, dsp/docs/src/csv_data_files/L2/fft_ifft_dit_1ch_benchmark.csv.
# The placement is not published. `interval` is the published one, and 18 is the model's cost of entering a kernel.
description: An FFT that reads a frame from a stream, computes, and then writes it to a stream
iterations: 16
params: {n: 128, interval: 539}
sources:
  din: {dtype: cint16, width: 64, clock: 625 MHz}
kernels:
  fft:
    function: fft
    inputs: [{dtype: cint16, size: $n, kind: stream}]
    outputs: [{dtype: cint16, size: $n, kind: stream}]
    steps:
      - {ports: ["in[0]"], cycles: $n}
      - {cycles: $(interval - 2 * n - 18)}
      - {ports: ["out[0]"], cycles: $n}
sinks:
  dout: {dtype: cint16, width: 64, clock: 625 MHz}
connections:
  - {from: din, to: fft}
  - {from: fft, to: dout}
