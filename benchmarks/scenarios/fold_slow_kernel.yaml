description: Misses its budget, because the kernel has more work than time
interleave:
  instances: 24
  sample_rate: 125 MSa/s
  dtype: cint16
  points: 1024
  plio_width: 64
  pl_clock: 500 MHz
  theta: 4
  batch: 2
  kernel_interleave: 4
  kernel: {function: fft, cycles_per_instance: 1400}
