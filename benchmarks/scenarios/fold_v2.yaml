description: Two-word samples on AIE-ML v2
device: xc2ve3858
interleave:
  instances: 16
  sample_rate: 100 MSa/s
  dtype: cint32
  points: 512
  plio_width: 128
  pl_clock: 400 MHz
  theta: 4
  batch: 1
  kernel_interleave: 4
  kernel: {function: fft, cycles_per_instance: 1000}
