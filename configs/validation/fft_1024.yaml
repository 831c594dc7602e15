# Vitis_Libraries, dsp/docs/src/csv_data_files/L2/fft_ifft_dit_1ch_benchmark.csv.
# The kernel's cycles are the published interval, 1648, less the model's overhead of a call.
description: A 1024-point FFT that sets the rate of its graph
iterations: 16
sources:
  din: {dtype: cint16, width: 64, clock: 625 MHz}
kernels:
  fft:
    function: fft
    cycles: 1604
    inputs: [{dtype: cint16, size: 1024}]
    outputs: [{dtype: cint16, size: 1024}]
sinks:
  dout: {dtype: cint16, width: 64, clock: 625 MHz}
connections:
  - {from: din, to: fft}
  - {from: fft, to: dout}
